import socket

import pytest

from onrecord.agents.tools_service import service


@pytest.mark.parametrize(
    ("request_", "status", "calls"),
    [
        (b"POST /mcp HTTP/1.1\r\ncontent-LENGTH: 4\r\n\r\nping", 200, 1),
        (b"POST /mcp HTTP/1.1\r\nContent-Length: 4\r\n\r\nnote", 202, 1),
        (b"GET /mcp HTTP/1.1\r\n\r\n", 405, 0),
        (b"POST /other HTTP/1.1\r\nContent-Length: 4\r\n\r\nping", 404, 0),
        (b"POST /mcp HTTP/1.1\r\nContent-Length: -4\r\n\r\nping", 411, 0),
        (b"POST /mcp HTTP/1.1\r\nContent-Length: 999999999\r\n\r\nping", 413, 0),
        (b"POST /mcp HTTP/1.1\r\n" + b"A: b\r\n" * 11_000, 400, 0),
        (b"", 400, 0),
    ],
    ids=lambda value: repr(value)[:50],
)
def test_only_a_well_formed_post_reaches_the_tools(request_, status, calls):
    seen = []
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 200_000)
        ours.sendall(request_)
        ours.shutdown(socket.SHUT_WR)
        service(lambda message: seen.append(message) or {b"ping": b"pong"}.get(message))(theirs)
        answer = ours.recv(1000)
    assert answer.startswith(b"HTTP/1.1 %d " % status) and len(seen) == calls
    assert answer.endswith(b"\r\n\r\npong") is (status == 200)
