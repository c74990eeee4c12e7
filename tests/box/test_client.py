"""The HTTP client and the reader of events, and that whatever leaves the node takes the same way out."""

import io
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from onrecord.box.net import client, sse, wire
from onrecord.errors import Unavailable
from onrecord.ledger.remote import Remote
from onrecord.node import services

FAR = "http://hub.invalid:8080/team"  # only ever named to the test's own proxy


@pytest.fixture
def server(monkeypatch):
    """It is this machine's proxy too. Every answer is a redirect."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            asked.append((self.path, self.headers["Host"], body))
            self.send_response(307)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    def resolve(host, *more, real=socket.getaddrinfo, **named):
        """No name is looked up outside. One stands for a machine of the local network."""
        if host not in ("127.0.0.1", b"127.0.0.1", "lan.invalid", b"lan.invalid"):
            raise socket.gaierror("unknown")
        return real("127.0.0.1", *more, **named)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as found:
        found.asked, found.url = asked, f"http://127.0.0.1:{found.server_port}"
        monkeypatch.setenv("http_proxy", found.url)
        monkeypatch.setenv("no_proxy", "other.invalid")
        threading.Thread(target=found.serve_forever, args=(0.01,)).start()
        yield found
        found.shutdown()


def test_loopback_is_reached_directly_and_no_redirect_is_followed(server):
    with client.request("POST", f"{server.url}/v1/", "/chat", body=b"hi", timeout=30) as response:
        assert response.status == 307
    assert [(path, body) for path, _, body in server.asked] == [("/v1/chat", b"hi")]


def test_a_hub_out_of_reach_is_asked_through_the_proxy_and_a_failure_says_so(server):
    with pytest.raises(Unavailable, match="through this machine's proxy"):
        Remote(FAR).project_code()
    assert server.asked[0][:2] == (f"{FAR}/xfer", "hub.invalid:8080")


def test_a_hub_on_the_local_network_is_reached_directly_though_a_proxy_is_set(server):
    with pytest.raises(Unavailable) as refusal:
        Remote(f"http://lan.invalid:{server.server_port}").project_code()
    assert server.asked[0][0] == "/xfer" and "proxy" not in str(refusal.value)


def test_a_boxs_request_to_a_hub_takes_the_same_way(server):
    box, node = socket.socketpair()
    with box, node:
        box.sendall(b"POST /xfer HTTP/1.0\r\nHost: 127.0.0.1\r\nContent-Length: 2\r\n\r\nhi")
        services.relay(node, FAR, None)
        assert b" 307 " in box.recv(1000)
    assert server.asked == [(f"{FAR}/xfer", "hub.invalid:8080", b"hi")]


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_events_are_read_whole_and_can_be_passed_on_unchanged(end):
    stream = b": alive\n\nevent: delta\ndata: a\ndata:b\n\ndata: c\ndata: cut".replace(b"\n", end)
    events = list(sse.events(io.BytesIO(stream)))
    assert [(each.name, each.data) for each in events] == [
        ("", b""),
        ("delta", b"a\nb"),
        ("", b"c"),
    ]
    assert b"".join(each.raw for each in events) == stream


def test_an_endless_event_is_refused(monkeypatch):
    monkeypatch.setattr(sse, "LONGEST_EVENT", 100)
    assert len(list(sse.events(io.BytesIO(b"data: a\n\n" * 100)))) == 100
    with pytest.raises(wire.NotHttp):
        list(sse.events(io.BytesIO(b"data: a\n" * 100)))
