"""A run's tools, as an MCP server on the box's loopback: streamable HTTP, with plain JSON answers and no session."""

import socket
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from typing import BinaryIO

from onrecord import limits

Tools = Callable[[bytes], bytes | None]

_HEAD = 64 * limits.KB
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


def _answer(incoming: BinaryIO, connection: socket.socket, tools: Tools) -> tuple[HTTPStatus, bytes]:
    method, _, target = incoming.readline(_HEAD).partition(b" ")
    headers, room = {}, _HEAD
    while (line := incoming.readline(room)).strip():
        name, _, value = line.partition(b":")
        headers[name.lower()] = value.strip()
        room -= len(line)
    length = headers.get(b"content-length", b"")
    if not room:
        return HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, b""
    if target.partition(b" ")[0].partition(b"?")[0].rstrip(b"/") != b"/mcp":
        return HTTPStatus.NOT_FOUND, b""
    if method != b"POST":
        return HTTPStatus.METHOD_NOT_ALLOWED, b""
    if not length.isdigit():
        return HTTPStatus.LENGTH_REQUIRED, b""
    if len(length) > 9 or int(length) > 2 * limits.RECORD:  # room for the escapes of the largest message
        return HTTPStatus.REQUEST_ENTITY_TOO_LARGE, b""
    if headers.get(b"expect", b"").lower() == b"100-continue":
        connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
    answer = tools(incoming.read(int(length)))
    return (HTTPStatus.ACCEPTED, b"") if answer is None else (HTTPStatus.OK, answer)
