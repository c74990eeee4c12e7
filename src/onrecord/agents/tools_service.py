"""A run's tools, as an MCP server on the box's loopback: streamable HTTP, with plain JSON answers and no session."""

import socket
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from io import BufferedReader

from onrecord import limits
from onrecord.box.net import wire

Tools = Callable[[bytes], bytes | None]

_LARGEST = 2 * limits.RECORD  # room for the escapes of the largest message
_PATIENCE = 30  # seconds for a client to send its request, or to take the answer


def service(tools: Tools) -> Callable[[socket.socket], None]:
    def handle(connection: socket.socket) -> None:
        connection.settimeout(_PATIENCE)
        with suppress(OSError), connection.makefile("rb") as incoming:
            status, body = _answer(incoming, connection, tools)
            head = f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n"
            head += "Content-Type: application/json\r\n" if body else "Allow: POST\r\n"
            connection.sendall(head.encode() + b"\r\n" + body)

    return handle


def _answer(
    incoming: BufferedReader, connection: socket.socket, tools: Tools
) -> tuple[HTTPStatus, bytes]:
    try:
        head = wire.read_head(incoming)
    except wire.NotHttp:
        return HTTPStatus.BAD_REQUEST, b""
    (method, target, _), length = head.start, ",".join(head.values("content-length"))
    if target.partition("?")[0].rstrip("/") != "/mcp":
        return HTTPStatus.NOT_FOUND, b""
    if method != "POST":
        return HTTPStatus.METHOD_NOT_ALLOWED, b""
    if not length.isdecimal():
        return HTTPStatus.LENGTH_REQUIRED, b""
    if len(length) > len(str(_LARGEST)) or int(length) > _LARGEST:
        return HTTPStatus.REQUEST_ENTITY_TOO_LARGE, b""
    if head.values("expect"):
        connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
    answer = tools(incoming.read(int(length)))
    return (HTTPStatus.ACCEPTED, b"") if answer is None else (HTTPStatus.OK, answer)
