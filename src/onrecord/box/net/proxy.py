"""The proxy's decisions: the model's API gets the credential, allowed hosts get a connection, the rest get a reason."""

import re
import socket
from collections.abc import Callable, Iterable, Iterator
from io import BufferedReader
from itertools import chain
from typing import Protocol
from urllib.parse import urlsplit

from msgspec.structs import replace

from onrecord import spelling
from onrecord.box.net import dial, hosts, wire
from onrecord.box.net.wire import hang_up
from onrecord.box.plan import Upstream
from onrecord.errors import OnrecordError

# The credential opens more than these: files, batches, stored conversations, the account.
_MODEL_API = re.compile(
    r"(POST (/v1)?/(messages(/count_tokens)?|responses(/compact)?|alpha/search|chat/completions)"
    r"|POST (/v1beta)?/models/\w[\w.-]*:(streamGenerateContent|generateContent|countTokens)"
    r"|GET (/v1)?/models(/\w[\w.:-]*)?)(\?[!-~]*)?"
)
_REPLACED = ("host", "authorization", "x-api-key", "api-key", "accept-encoding")
# The program's body needs the betas that it names, whatever the user adds to them.
_LISTS = ("anthropic-beta",)
_SIDE_CALLS = ("count_tokens", "countTokens", "alpha/search")  # they may fail without harm
_SHORTEST_KEY = 12  # a shorter one is a dummy, and could be any word


class Routes(Protocol):
    """What the proxy needs of a box's network."""

    model: Upstream | None
    rules: list[hosts.Rule]
    services: dict[int, Callable[[socket.socket], None]]

    def note(self, host: str, port: int, allowed: bool) -> None: ...

    def answered(self, status: int | str) -> None: ...

    def serve(
        self, connection: socket.socket, handler: Callable[[socket.socket], None]
    ) -> None: ...


def model(network: Routes, client: socket.socket) -> None:
    with client.makefile("rb") as reader:
        try:
            head = wire.read_head(reader)
            content = wire.body(head, reader)
        except wire.NotHttp as error:
            return wire.answer(client, "400 Bad Request", f"onrecord: {error}.")
        if any(value.lower() == "websocket" for value in head.values("upgrade")):
            return wire.answer(
                client, "426 Upgrade Required", "onrecord: use HTTP, not a WebSocket."
            )
        if not network.model or not (
            _MODEL_API.fullmatch(" ".join(head.start[:2])) or _page(network.model, head)
        ):
            return wire.answer(
                client, "404 Not Found", "onrecord: only the model's API is passed on."
            )
        return _ask_model(network, network.model, client, head, content)


def _page(upstream: Upstream, head: wire.Head) -> str | None:
    return upstream.pages.get(head.start[1]) if head.start[0] == "GET" else None


def _ask_model(
    network: Routes,
    upstream: Upstream,
    client: socket.socket,
    head: wire.Head,
    content: Iterator[bytes],
) -> None:
    (method, target, _), watcher = head.start, upstream.watcher
    try:
        upstream = upstream.renewed() if upstream.renewed else upstream
        server, request = _open_model(network, upstream, head)
    except (OSError, ValueError, OnrecordError) as error:
        cause = f"cannot reach the model: {getattr(error, 'strerror', None) or error}"
        network.answered(cause)
        return wire.answer(client, "502 Bad Gateway", f"onrecord: {cause}.")
    with server, server.makefile("rb") as reader:
        left = _send(
            client, server, head, request, watcher.request(content) if watcher else content
        )
        try:
            reply = _final_head(reader)
        except OSError as error:
            if not left():
                network.answered(f"the model gave no answer: {error}")
            return hang_up(client)
        status = int(reply.start[1])
        if method == "POST" and not any(call in target for call in _SIDE_CALLS):
            network.answered(status)
        answer: Iterable[bytes] = chain([_reply_head(reply)], wire.pieces(reader))
        for secret in upstream.secrets:  # some services quote a key that they reject
            if len(secret) >= _SHORTEST_KEY:
                answer = _without(secret.encode(), answer)
        return _deliver(client, watcher.response(answer) if watcher else answer)


def _open_model(
    network: Routes, upstream: Upstream, head: wire.Head
) -> tuple[socket.socket, bytes]:
    path, secret = head.start[1], (upstream.secret or "").strip()
    if page := _page(upstream, head):
        upstream, path = replace(upstream, url=page), ""
    url = urlsplit(upstream.url)
    if url.scheme not in ("http", "https") or not url.hostname:
        raise ValueError("its URL must start with http:// or https://")
    if not (secret.isascii() and secret.isprintable()):
        raise ValueError("the key holds characters that a header cannot")
    network.note(url.hostname, dial.port_of(url), True)
    server, target, added = dial.to_server(url, path, variables=upstream.variables)
    added.append(("Accept-Encoding", "identity"))
    for name, value in upstream.fields:
        programs_own = head.values(name.lower()) if name.lower() in _LISTS else []
        added.append((name, ",".join([*programs_own, value])))
    if secret and upstream.header.lower() not in (name.lower() for name, _ in upstream.fields):
        added.append((upstream.header, upstream.prefix + secret))
    replaced = (*_REPLACED, upstream.header.lower(), *(field.lower() for field, _ in added))
    return server, head.passed_on(f"{head.start[0]} {target} HTTP/1.1", replaced, added)


def web(network: Routes, client: socket.socket) -> None:
    with client.makefile("rb") as reader:
        try:
            head = wire.read_head(reader)
            content = wire.body(head, reader)
            host, number, path = _destination(head)
        except wire.NotHttp as error:
            return wire.answer(client, "400 Bad Request", f"onrecord: {error}.")
        try:
            server, request = _open_host(network, head, host, number, path)
        except PermissionError as error:
            network.note(host, number, False)
            return wire.answer(client, f"403 {error}", f"onrecord: {error}.")
        except OSError as error:
            network.note(host, number, True)
            return wire.answer(
                client,
                "502 Bad Gateway",
                f"onrecord: cannot reach {host}: {error.strerror or error}.",
            )
        with server, server.makefile("rb") as replies:
            if path is None:
                client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
                return wire.tunnel(client, reader, server)
            _send(client, server, head, request, content)
            return _deliver(
                client, chain([_reply_head(_final_head(replies))], wire.pieces(replies))
            )


def port(network: Routes, rule: hosts.Rule, client: socket.socket) -> None:
    """A port of the node's loopback that was allowed by its number."""
    network.note(rule.host, rule.port or 0, True)
    with (
        dial.direct(rule.host, rule.port or 0, trusted=True) as server,
        client.makefile("rb") as reader,
    ):
        wire.tunnel(client, reader, server)


def _destination(head: wire.Head) -> tuple[str, int, str | None]:
    """Host, port and path. A tunnel has no path."""
    method, target, _ = head.start
    if method == "CONNECT" and (found := spelling.split_address(target)):
        return found[0], found[1] or 443, None
    url = re.fullmatch(r"http://(?:[^/?#@]*@)?([^/?#@]*)(?![^/?#])/?(.*)", target, re.IGNORECASE)
    if url and (found := spelling.split_address(url[1])):
        return found[0], found[1] or 80, "/" + url[2]
    raise wire.NotHttp("a proxy takes CONNECT HOST:PORT or an http:// URL")


def _open_host(
    network: Routes, head: wire.Head, host: str, number: int, path: str | None
) -> tuple[socket.socket, bytes]:
    name = dial.authority(host, number).removesuffix(":80")
    added = [("Host", name)]
    if host == "127.0.0.1" and number in network.services:
        server, far_end = socket.socketpair()  # the box's own service, asked for through the proxy
        network.serve(far_end, network.services[number])
        return server, head.passed_on(f"{head.start[0]} {path} HTTP/1.1", ["host"], added)
    if not any(rule.allows(host, number) for rule in network.rules):
        wanted = dial.authority(host, number) if dial.is_inward(host) or ":" in host else host
        raise PermissionError(
            f"{host} is not allowed in this box. To allow it, run again with --allow {wanted}"
        )
    try:
        if path is None:
            server = dial.stream(host, number, trusted=False)
        elif proxy := dial.outer_proxy("http", host, number):
            server, path = dial.to_proxy(proxy), f"http://{name}{path}"
            added += dial.proxy_fields(proxy)
        else:
            server = dial.direct(host, number, trusted=False)
    except dial.LeadsInward:
        raise PermissionError(
            f"{host} leads to this machine. To allow that, use --allow localhost:{number}"
        ) from None
    network.note(host, number, True)
    return server, head.passed_on(f"{head.start[0]} {path} HTTP/1.1", ["host"], added)


def _send(
    client: socket.socket,
    server: socket.socket,
    head: wire.Head,
    request: bytes,
    content: Iterator[bytes],
) -> Callable[[], bool]:
    """Pass a request on. The result tells whether the client has since left."""
    if head.values("expect"):
        client.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
    for piece in chain([request], content):
        try:
            server.sendall(piece)
        except OSError:
            break  # it may have refused the request before reading it all, and its answer says why
    return wire.hang_up_with(client, server).is_set


def _final_head(reader: BufferedReader) -> wire.Head:
    while (reply := wire.read_head(reader)).start[1].startswith("1"):
        pass
    if not re.fullmatch("[0-9]{3}", reply.start[1]):
        raise wire.NotHttp("this is not HTTP")
    return reply


def _reply_head(reply: wire.Head) -> bytes:
    return reply.passed_on(f"HTTP/1.1 {reply.start[1]} {reply.start[2]}")


def _deliver(client: socket.socket, pieces: Iterable[bytes]) -> None:
    try:
        for piece in pieces:
            client.sendall(piece)
    finally:
        hang_up(client)


def _without(secret: bytes, pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Overwrites a secret with as many stars, which keeps the framing. Only a possible start of it is held back."""
    held = b""
    for piece in pieces:
        data = (held + piece).replace(secret, b"*" * len(secret))
        lengths = range(min(len(secret) - 1, len(data)), 0, -1)
        end = len(data) - next((n for n in lengths if data.endswith(secret[:n])), 0)
        held = data[end:]
        yield data[:end]
    yield held
