"""As much HTTP/1.1 as a proxy needs: one request a connection, its head parsed strictly, its body passed on unread."""

import re
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BufferedReader

from msgspec import Struct, json

from onrecord import limits

_PIECE = 64 * limits.KB
_FIELD = re.compile(r"([!#$%&'*+.^_`|~0-9A-Za-z-]+):([^\x00\r\n]*)")
_HOP_BY_HOP = (
    "connection",
    "keep-alive",
    "proxy-connection",
    "proxy-authorization",
    "upgrade",
    "te",
    "expect",
)


class NotHttp(OSError):
    """The other side does not speak HTTP."""


class Head(Struct, frozen=True):
    start: tuple[str, str, str]  # method, target, version; or version, status, reason
    fields: list[tuple[str, str]]

    def values(self, name: str) -> list[str]:
        return [value for key, value in self.fields if key.lower() == name]

    def passed_on(
        self, start: str, without: Iterable[str] = (), added: Iterable[tuple[str, str]] = ()
    ) -> bytes:
        dropped = {*_HOP_BY_HOP, *without}
        fields = [
            *added,
            *(field for field in self.fields if field[0].lower() not in dropped),
            ("Connection", "close"),
        ]
        lines = [start, *(f"{name}: {value}" for name, value in fields), "", ""]
        return "\r\n".join(lines).encode("latin-1")


def read_head(reader: BufferedReader) -> Head:
    lines, room = [], limits.HTTP_HEAD
    while (line := reader.readline(room)) not in (b"\r\n", b"\n"):
        room -= len(line)
        if not line.endswith(b"\n"):
            raise NotHttp(
                "the headers are too long" if room <= 0 else "the connection closed early"
            )
        lines.append(line.decode("latin-1").removesuffix("\n").removesuffix("\r"))
    start = re.fullmatch(r"([!-~]+) ([!-~]+)(?: ([^\x00\r]*))?", lines[0]) if lines else None
    fields = [found for line in lines[1:] if (found := _FIELD.fullmatch(line))]
    if not start or len(fields) != len(lines) - 1:
        raise NotHttp("this is not HTTP")
    return Head(
        (start[1], start[2], start[3] or ""),
        [(found[1], found[2].strip(" \t")) for found in fields],
    )


def body(head: Head, reader: BufferedReader) -> Iterator[bytes]:
    """Exactly one request's body, framed as its head says, so that no second request can ride behind it."""
    codings = [coding.lower() for coding in head.values("transfer-encoding")]
    match head.values("content-length"), codings:
        case [], []:
            return iter(())
        case [length], [] if re.fullmatch("[0-9]{1,15}", length):
            return _exactly(reader, int(length))
        case [], ["chunked"]:
            return _chunks(reader)
    raise NotHttp("the length of the body is unclear")


def _exactly(reader: BufferedReader, length: int) -> Iterator[bytes]:
    while length:
        if not (piece := reader.read1(min(length, _PIECE))):
            raise NotHttp("the body ended early")
        length -= len(piece)
        yield piece


def _chunks(reader: BufferedReader) -> Iterator[bytes]:
    while found := re.fullmatch(rb"([0-9a-fA-F]{1,12})(;[^\r\n]*)?\r\n", reader.readline(256)):
        size = int(found[1], 16)
        yield from (b"%x\r\n%b\r\n" % (len(piece), piece) for piece in _exactly(reader, size))
        if not size:
            yield b"0\r\n\r\n"
            return
        reader.readline(2)
    raise NotHttp("a chunk has no size")


def pieces(reader: BufferedReader) -> Iterator[bytes]:
    return iter(lambda: reader.read1(_PIECE), b"")


def answer(client: socket.socket, status: str, message: str) -> None:
    """The proxy's own answer, in the shape of both model APIs' errors."""
    content = (
        json.encode({"type": "error", "error": {"type": "onrecord", "message": message}}) + b"\n"
    )
    head = f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(content)}\r\nConnection: close"
    client.sendall(head.encode() + b"\r\n\r\n" + content)
    client.shutdown(socket.SHUT_WR)
    client.settimeout(2)
    # Closing with a request unread would reset the connection and lose the answer.
    while client.recv(_PIECE):
        pass


def tunnel(client: socket.socket, reader: BufferedReader, server: socket.socket) -> None:
    """Pass bytes both ways until the server has no more."""

    def upward() -> None:
        with suppress(OSError, ValueError):
            for piece in pieces(reader):
                server.sendall(piece)
            server.shutdown(socket.SHUT_WR)
            if ended.wait(limits.HALF_CLOSED):
                return
        hang_up(server)

    ended = threading.Event()
    threading.Thread(target=upward, name="tunnel", daemon=True).start()
    try:
        while piece := server.recv(_PIECE):
            client.sendall(piece)
    finally:
        ended.set()
        hang_up(client, server)


def hang_up_with(client: socket.socket, server: socket.socket) -> threading.Event:
    """When the client leaves, stop waiting for the server. The event says that it has left."""
    left = threading.Event()

    def watch() -> None:
        with suppress(OSError):
            while client.recv(_PIECE):
                pass
        left.set()
        hang_up(server)

    threading.Thread(target=watch, name="client", daemon=True).start()
    return left


def hang_up(*sockets: socket.socket) -> None:
    """Wake the threads that wait on these sockets. Each closes its own."""
    for one in sockets:
        with suppress(OSError):
            # Beneath TLS, whose state belongs to the reading thread.
            socket.socket.shutdown(one, socket.SHUT_RDWR)
