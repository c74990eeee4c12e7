"""One request of an agent program, passed to its model, and the response passed back through the gate."""

import json
import socket
import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, suppress
from http.client import HTTPException, HTTPResponse

from onrecord import limits
from onrecord.agents.gating import messages, responses
from onrecord.agents.gating.exchange import Listener, Request, StreamEvent, events, parsed
from onrecord.box.net import wire

# Sends a request to the model. Raises OSError if that cannot be reached.
Forward = Callable[[Request], AbstractContextManager[HTTPResponse]]
# Who is told of a request's response. None refuses the request.
ListenerFor = Callable[[Request], Listener | None]

KEEP_ALIVE_SECONDS = 5.0
# How long a model may say nothing. Our keep-alives would hide that from the program.
SILENCE_SECONDS = 600

_APIS = {"messages": messages, "responses": responses}
_ONE_HOP = ("host", "connection", "keep-alive", "transfer-encoding", "content-length", "expect")


def serve(client: socket.socket, forward: Forward, listener_for: ListenerFor) -> None:
    """A stream that breaks ends unfinished, with nothing that was held, and the program tries again."""
    with ExitStack() as stack, suppress(OSError, HTTPException):
        request = read_request(client)
        if "upgrade" in request.headers:  # a WebSocket would pass the gate by
            return wire.answer(client, "426 Upgrade Required", "onrecord: use HTTP.")
        if (listener := listener_for(request)) is None:
            return wire.answer(client, "403 Forbidden", "onrecord: only the agent asks the model.")
        try:
            response = stack.enter_context(forward(request))
        except (OSError, ValueError, HTTPException) as cause:
            return wire.answer(
                client, "502 Bad Gateway", f"onrecord: cannot reach the model: {cause}."
            )
        _relay(client, request, response, listener)
    return wire.hang_up(client)


def read_request(client: socket.socket) -> Request:
    with client.makefile("rb") as reader:
        head = wire.read_head(reader)
        if head.values("transfer-encoding"):
            raise wire.NotHttp("the body has no length")
        headers = {name.lower(): value for name, value in head.fields}
        return Request(
            head.start[0],
            head.start[1],
            {name: headers[name] for name in headers.keys() - {*_ONE_HOP, "accept-encoding"}},
            b"".join(wire.body(head, reader)),
        )


def _relay(
    client: socket.socket, request: Request, response: HTTPResponse, listener: Listener
) -> None:
    start = f"HTTP/1.1 {response.status} {response.reason}"
    client.sendall(wire.Head(("", "", ""), response.headers.items()).passed_on(start, _ONE_HOP))
    api = _APIS.get(request.target.partition("?")[0].rpartition("/")[2])
    if api is None or response.status != 200:
        while piece := response.read1(64 * limits.KB):
            client.sendall(piece)
    elif _is_one_object(response):
        client.sendall(json.dumps(api.whole(parsed(response.read()), listener)).encode())
    else:
        _stream(client, api.streamed(events(response), listener), api.KEEP_ALIVE)


def _is_one_object(response: HTTPResponse) -> bool:
    """Some services name no content type, and some send blanks to keep the connection alive."""
    while (head := response.peek(1)).isspace():
        response.read(len(head))
    return head.lstrip().startswith(b"{")


def _stream(client: socket.socket, gated: Iterable[StreamEvent], keep_alive: StreamEvent) -> None:
    """Keep-alives go by the clock, since the gate may take a while after the model's last event."""
    sending, over = threading.Lock(), threading.Event()

    def keep_up() -> None:
        with suppress(OSError):
            while not over.wait(KEEP_ALIVE_SECONDS):
                with sending:
                    client.sendall(keep_alive.raw)

    threading.Thread(target=keep_up, name="keep-alive", daemon=True).start()
    try:
        for event in gated:
            with sending:
                client.sendall(event.raw)
    finally:
        over.set()
