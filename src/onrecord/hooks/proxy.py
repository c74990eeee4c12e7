"""A loopback proxy between Codex and its model, which puts each reply through the gate.

Requests pass unchanged, with Codex's own credentials; the proxy has none. A response streams through until its final
message begins, and the rest is held. If no tool call follows, that message is the reply. Receipts come from the
rollout, never from the conversation: there, a tool's output is whatever the model's script printed.
"""

import json
import urllib.error
import urllib.request
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from onrecord import limits
from onrecord.hooks import store
from onrecord.hooks.store import Json
from onrecord.logs.calls import text_of

Upstream = Callable[
    [bool], str
]  # whether the request has a ChatGPT sign-in -> the model's base URL
Gate = Callable[
    [Json, str, str], str
]  # the turn's metadata, the last call before the reply, a draft -> the reply

_ONE_HOP = frozenset(
    {"host", "connection", "keep-alive", "transfer-encoding", "content-length", "accept-encoding"}
)
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_SILENCE = 900  # seconds
# Stands for each event that is held. Codex gives up on a stream that has no event for five minutes.
_STILL_THERE = b'event: response.in_progress\ndata: {"type": "response.in_progress"}\n\n'


class Proxy(ThreadingHTTPServer):
    def __init__(self, upstream: Upstream, gate: Gate) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.gate = upstream, gate
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.last_call: dict[str, str] = {}  # a turn -> the latest call that the model made in it

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Codex owns the terminal, and reports a broken request itself."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        """Following one would take the credentials to another host."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def log_message(self, format: str, *args: Any) -> None:  # noqa: A002
        pass

    def forward(self) -> None:
        if self.headers.get(
            "upgrade"
        ):  # a WebSocket would pass the gate by; this makes Codex use HTTP at once
            self._refuse(426, "onrecord's proxy speaks HTTP only.")
            return
        base = self.server.upstream("chatgpt-account-id" in self.headers)
        body = self.rfile.read(int(self.headers.get("content-length") or 0)) or None
        headers = {
            name: value for name, value in self.headers.items() if name.lower() not in _ONE_HOP
        }
        request = urllib.request.Request(
            base.rstrip("/") + self.path, body, headers, method=self.command
        )
        try:
            response = urllib.request.build_opener(_NoRedirects).open(request, timeout=_SILENCE)
        except urllib.error.HTTPError as refusal:
            response = refusal
        except (OSError, HTTPException) as error:
            self._refuse(502, f"onrecord could not reach {base}: {getattr(error, 'reason', error)}")
            return
        with (
            response,
            suppress(OSError, HTTPException),
        ):  # a broken stream ends unfinished, and Codex tries again
            self._relay(response)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward  # noqa: N815

    def _relay(self, response: Any) -> None:
        self.send_response_only(response.status)
        for name, value in response.headers.items():
            if name.lower() not in _ONE_HOP:
                self.send_header(name, value)
        self.send_header("connection", "close")
        self.end_headers()
        about = store.parse(self.headers.get("x-codex-turn-metadata", "{}").encode()) or {}
        about.setdefault(
            "thread_id", self.headers.get("thread-id") or self.headers.get("session_id")
        )
        pieces: Iterable[bytes] = iter(lambda: response.read1(64 * limits.KB), b"")
        if (
            response.status == 200
            and self.path.partition("?")[0].endswith("/responses")
            and self._for_reader(about)
        ):
            pieces = self._gated(_events(response), about)
        for piece in pieces:
            self.wfile.write(piece)

    def _for_reader(self, about: Json) -> bool:
        """Not a title, a summary or a subagent's work."""
        side = "x-openai-subagent" in self.headers or about.get("thread_source") not in (
            None,
            "user",
        )
        return about.get("request_kind", "turn") == "turn" and not side

    def _gated(self, events: Iterator[tuple[bytes, Json]], about: Json) -> Iterator[bytes]:
        turn, called = str(about.get("turn_id")), False
        held: list[tuple[bytes, Json]] = []
        for raw, event in events:
            kind, item = (
                event.get("type"),
                found if isinstance(found := event.get("item"), dict) else {},
            )
            if item.get("type") in _CALLS:
                called, self.server.last_call[turn] = True, str(item.get("call_id"))
            called |= item.get("type") == "tool_search_call" and item.get("execution") != "server"
            if item.get("phase") == "final_answer" and {
                one.get("phase") for one in _messages(held)
            } == {"commentary"}:
                yield from (raw for raw, _ in held)  # remarks on the way: the reply begins here
                held = []
            if held or item.get("type") == "message" or kind == "response.output_text.delta":
                held.append((raw, event))
            else:
                yield raw
            if (
                kind == "response.completed"
                and not called
                and not _goes_on(event)
                and (draft := _draft(held))
            ):
                reply = self.server.gate(about, self.server.last_call.pop(turn, ""), draft)
                held = held if reply == draft else list(_rewritten(held, reply))
            if called or kind == "response.completed":
                yield from (raw for raw, _ in held)
                held = []
            elif held and kind in ("response.failed", "response.incomplete", "error"):
                yield _encoded(_with_message(event, None))  # the gate has not seen the text
            elif held:
                yield _STILL_THERE

    def _refuse(self, status: int, message: str) -> None:
        body = json.dumps({"error": {"message": message}}).encode()
        self.send_response_only(status)
        for name, value in (
            ("content-type", "application/json"),
            ("content-length", len(body)),
            ("connection", "close"),
        ):
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def _events(stream: Iterable[bytes]) -> Iterator[tuple[bytes, Json]]:
    """Server-sent events: each as it came, and its data."""
    lines: list[bytes] = []
    for line in stream:
        lines.append(line)
        if not line.strip():
            yield _event(lines)
            lines = []
    if lines:
        yield _event(lines)


def _event(lines: list[bytes]) -> tuple[bytes, Json]:
    data = b"".join(line[5:] for line in lines if line.startswith(b"data:"))
    return b"".join(lines), (store.parse(data) if data else None) or {}


def _messages(held: list[tuple[bytes, Json]]) -> list[Json]:
    done = (
        event.get("item") for _, event in held if event.get("type") == "response.output_item.done"
    )
    return [item for item in done if isinstance(item, dict) and item.get("type") == "message"]


def _draft(held: list[tuple[bytes, Json]]) -> str:
    return "\n\n".join(text_of(message.get("content")) for message in _messages(held)).strip()


def _rewritten(held: list[tuple[bytes, Json]], reply: str) -> Iterator[tuple[bytes, Json]]:
    """One message with the reply, in place of all the events that carried a copy of the draft."""
    part = {"type": "output_text", "text": reply, "annotations": []}
    message = {**_messages(held)[-1], "content": [part]}
    place = {"item_id": message.get("id"), "output_index": 0, "content_index": 0}
    others = [
        event
        for _, event in held
        if event.get("type") == "response.output_item.done"
        and event["item"].get("type") != "message"
    ]
    for event in (
        *others,
        {
            "type": "response.output_item.added",
            "output_index": 0,
            "item": {**message, "content": []},
        },
        {"type": "response.output_text.delta", **place, "delta": reply},
        {"type": "response.output_item.done", "output_index": 0, "item": message},
        _with_message(held[-1][1], message),
    ):
        yield _encoded(event), event


def _goes_on(completed: Json) -> bool:
    """The model has said that its turn is not over, so Codex will ask it again."""
    return (
        isinstance(response := completed.get("response"), dict)
        and response.get("end_turn") is False
    )


def _with_message(last: Json, message: Json | None) -> Json:
    """A response's last event repeats all its output."""
    if not isinstance(response := last.get("response"), dict):
        return last
    kept = [item for item in response.get("output") or () if item.get("type") != "message"]
    return {**last, "response": {**response, "output": [*kept, message] if message else kept}}


def _encoded(event: Json) -> bytes:
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()
