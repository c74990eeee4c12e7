"""Every server here is a mock on this machine's loopback. Names under .invalid resolve nowhere."""

import http.client
import io
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord import limits
from onrecord.box.net import proxy, wire
from onrecord.box.net.hosts import Rule
from onrecord.box.net.network import OTHER_HOSTS, Network
from onrecord.box.plan import (
    MODEL_PORT,
    MODEL_URL,
    PLACEHOLDER,
    PROXY_PORT,
    TOOLS_PORT,
    HostRequest,
    Plan,
    Upstream,
)
from onrecord.errors import BadInput
from tests.box.helpers import python, sh
from tests.support import wait_for

KEY = "dummy-key-0123456789abcdef"


class Mock(BaseHTTPRequestHandler):
    def do_POST(self):
        if self.headers["Transfer-Encoding"]:
            content = b"".join(iter(self.rfile.readline, b"0\r\n"))
        else:
            content = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.seen.append((self.requestline, self.headers, content))
        self.server.act(self)

    def reply(self, status=200, content=b"hello"):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass

    do_GET = do_CONNECT = do_POST  # noqa: N815


@pytest.fixture
def mock():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mock) as server:
        server.seen, server.act, server.port = [], Mock.reply, server.server_address[1]
        server.url = f"http://127.0.0.1:{server.port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def network(stack, tmp_path):
    """`network(**plan)` is a box's network with no box; `send` speaks to one of its ports."""

    def make(**plan):
        stack.callback((made := Network(Plan(cwd=tmp_path, **plan))).close)
        return made

    return make


def connect(network, port, request):
    ours, theirs = socket.socketpair()
    network.serve(theirs, network.handlers[port])
    ours.sendall(request.encode())
    return ours


def send(network, port, request):
    with connect(network, port, request) as ours, ours.makefile("rb") as reader:
        return reader.read().decode()


def post(path, fields="", content="{}"):
    return f"POST {path} HTTP/1.1\r\nHost: box\r\n{fields}Content-Length: {len(content)}\r\n\r\n{content}"


def get(url):
    return f"GET {url} HTTP/1.1\r\nHost: other.invalid\r\n\r\n"


def test_the_credential_replaces_the_placeholder(network, mock):
    net = network(model=Upstream(mock.url + "/base/", "x-api-key", "", KEY))
    assert net.model_status is None
    fields = (
        f"X-Api-Key: {PLACEHOLDER}\r\nAuthorization: Bearer {PLACEHOLDER}\r\nAnthropic-Beta: b\r\n"
    )
    assert send(net, MODEL_PORT, post("/v1/messages?beta=true", fields)).endswith("hello")
    ((line, headers, content),) = mock.seen
    assert (line, content) == ("POST /base/v1/messages?beta=true HTTP/1.1", b"{}")
    assert (headers.get_all("x-api-key"), headers["Authorization"], headers["Anthropic-Beta"]) == (
        [KEY],
        None,
        "b",
    )
    assert net.model_status == 200 and net.hosts == (HostRequest("127.0.0.1", mock.port, True),)


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        (post("/v1/files"), 404),
        (post("/v1/messages/batches"), 404),
        (post("/v1/messages/../files"), 404),
        (get("/v1/models/.."), 404),
        (get("/v1/chat/completions"), 404),
        (post("http://other.invalid/v1/messages"), 404),
        ("GET /responses HTTP/1.1\r\nUpgrade: websocket\r\n\r\n", 426),
        (post("/v1/messages", "Transfer-Encoding: chunked\r\n"), 400),
        (post("/v1/messages", "X: " + "x" * limits.HTTP_HEAD + "\r\n"), 400),
        ("nonsense\r\n\r\n", 400),
    ],
    ids=lambda value: str(value)[:30],
)
def test_nothing_but_the_models_api_gets_the_credential(network, mock, request_, status):
    net = network(model=Upstream(mock.url, secret=KEY))
    assert send(net, MODEL_PORT, request_).startswith(f"HTTP/1.1 {status} ")
    assert not mock.seen and net.model_status is None


def test_a_chunked_body_passes_and_a_second_request_does_not(network, mock):
    chunked = "POST /responses HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n"
    mock.act = lambda handler: (
        handler.reply(),
        handler.connection.shutdown(socket.SHUT_WR),
        rest.append(handler.rfile.read()),
    )
    rest = []
    send(network(model=Upstream(mock.url)), MODEL_PORT, chunked + post("/v1/files"))
    assert mock.seen[0][2] == b"2\r\n{}\r\n" and wait_for(lambda: rest) == [b"\r\n"]


def test_events_arrive_as_they_are_sent(network, mock):
    got_first = threading.Event()
    mock.act = lambda handler: (
        handler.reply(content=b"one\n"),
        got_first.wait(60),
        handler.wfile.write(b"two\n"),
    )
    with connect(
        network(model=Upstream(mock.url, secret=KEY)), MODEL_PORT, post("/responses")
    ) as ours:
        ours.settimeout(30)
        (response := http.client.HTTPResponse(ours)).begin()
        assert response.readline() == b"one\n"
        got_first.set()
        assert response.read() == b"two\n"


def test_a_key_that_the_service_quotes_does_not_come_back(network, mock):
    mock.act = lambda handler: handler.reply(401, f"bad key {KEY}!".encode())
    net = network(model=Upstream(mock.url, secret=KEY))
    assert send(net, MODEL_PORT, post("/responses")).endswith(f"bad key {'*' * len(KEY)}!")
    assert net.model_status == 401


@given(st.lists(st.sampled_from([b"s", b"se", b"cret", b"ecret", b"x", b"secret"])))
def test_a_secret_is_overwritten_wherever_the_stream_is_cut(pieces):
    assert b"".join(proxy._without(b"secret", pieces)) == b"".join(pieces).replace(
        b"secret", b"******"
    )


@given(
    st.lists(
        st.sampled_from(
            ["GET / HTTP/1.1", "\r\n", "\n", "\r", "a: b", " ", "\0", "é", "Content-Length: 1"]
        )
    )
)
def test_a_head_is_refused_or_passed_on_with_the_same_lines(parts):
    try:
        head = wire.read_head(io.BufferedReader(io.BytesIO("".join(parts).encode() + b"\r\n\r\n")))
    except wire.NotHttp:
        return
    assert len(head.passed_on("GET / HTTP/1.1").splitlines()) == len(head.fields) + 3


def test_a_model_that_cannot_be_reached_is_explained(network):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        net = network(model=Upstream(f"http://127.0.0.1:{closed.getsockname()[1]}", secret=KEY))
        assert send(net, MODEL_PORT, post("/responses")).startswith("HTTP/1.1 502")
    assert net.model_status == "cannot reach the model: Connection refused"


def test_a_model_that_never_answers_is_let_go_with_the_box(network, mock):
    let_go = threading.Event()
    mock.act = lambda handler: (handler.rfile.read(), let_go.set())
    net = network(model=Upstream(mock.url))
    with connect(net, MODEL_PORT, post("/responses")):
        wait_for(lambda: mock.seen)
        net.close()
        assert let_go.wait(30) and net.model_status is None


def test_only_an_allowed_host_and_port_are_reached(network, mock):
    net = network(hosts=(f"localhost:{mock.port}",))
    assert send(net, PROXY_PORT, get(f"http://LOCALHOST:{mock.port}/a?b")).endswith("hello")
    assert send(
        net, PROXY_PORT, f"CONNECT localhost:{mock.port} HTTP/1.1\r\n\r\n" + get("/c")
    ).endswith("hello")
    assert f"--allow 127.0.0.1:{mock.port}" in send(net, PROXY_PORT, get(mock.url))
    assert "--allow pkg.invalid" in send(
        net, PROXY_PORT, "CONNECT pkg.invalid:443 HTTP/1.1\r\n\r\n"
    )
    assert [line for line, _, _ in mock.seen] == ["GET /a?b HTTP/1.1", "GET /c HTTP/1.1"]
    assert mock.seen[0][1]["Host"] == f"localhost:{mock.port}"
    assert net.hosts == (
        HostRequest("localhost", mock.port, True, 2),
        HostRequest("127.0.0.1", mock.port, False),
        HostRequest("pkg.invalid", 443, False),
    )


def test_an_allowed_name_is_no_way_to_the_nodes_loopback(network, mock, monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda _, *rest, **named: resolve("127.0.0.1", *rest, **named)
    )
    net = network(hosts=("pkg.invalid",))
    assert "leads to this machine" in send(net, PROXY_PORT, get(f"http://pkg.invalid:{mock.port}/"))
    assert not mock.seen and not net.hosts[0].allowed


def test_the_nodes_own_proxy_is_used(network, mock, monkeypatch):
    for name in ("HTTPS_PROXY", "HTTP_PROXY"):
        monkeypatch.setenv(name, f"http://me:pw@127.0.0.1:{mock.port}")
    net = network(hosts=("*.pkg.invalid",), model=Upstream("https://model.invalid", secret=KEY))
    assert send(net, PROXY_PORT, get("http://a.pkg.invalid/x")).endswith("hello")
    mock.act = lambda handler: handler.reply(407)
    send(net, MODEL_PORT, post("/responses"))
    assert [line.split()[1] for line, _, _ in mock.seen] == [
        "http://a.pkg.invalid/x",
        "model.invalid:443",
    ]
    assert all(
        seen["Proxy-Authorization"] == "Basic bWU6cHc=" and KEY not in str(seen)
        for _, seen, _ in mock.seen
    )
    assert "proxy answered 407" in net.model_status


def test_a_model_behind_tls_must_prove_its_name(network, mock, monkeypatch, tmp_path):
    import ssl

    certificate = self_signed(tmp_path / "mock.pem", "localhost")
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate)
    accept = mock.get_request
    mock.get_request = lambda: (
        context.wrap_socket((pair := accept())[0], server_side=True),
        pair[1],
    )
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(certificate))
    wrong, right = (
        network(model=Upstream(f"https://{host}:{mock.port}"))
        for host in ("127.0.0.1", "localhost")
    )
    assert (
        "CERTIFICATE_VERIFY_FAILED" in send(wrong, MODEL_PORT, post("/responses")) and not mock.seen
    )
    assert send(right, MODEL_PORT, post("/responses")).endswith("hello")


def self_signed(path, host):
    from datetime import datetime

    from cryptography import x509
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives import serialization as pem
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={host}")
    draft = x509.CertificateBuilder(
        name, name, key.public_key(), 1, datetime(2020, 1, 1), datetime(2120, 1, 1)
    )
    signed = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), False).sign(
        key, hashes.SHA256()
    )
    private = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
    path.write_bytes(signed.public_bytes(pem.Encoding.PEM) + private)
    return path


def test_the_log_of_hosts_is_bounded(network, monkeypatch):
    monkeypatch.setattr(limits, "HOSTS", 2)
    net = network()
    for number in range(5):
        send(net, PROXY_PORT, get(f"http://h{number}.invalid/"))
    assert [(one.host, one.count) for one in net.hosts] == [
        ("h0.invalid", 1),
        ("h1.invalid", 1),
        (OTHER_HOSTS, 3),
    ]


def test_connections_past_the_limit_are_dropped(network, monkeypatch):
    monkeypatch.setattr(limits, "BOX_CONNECTIONS", 1)
    net = network()
    with connect(net, PROXY_PORT, "GET"):
        ours, theirs = socket.socketpair()
        net.serve(theirs, net.handlers[PROXY_PORT])
        with ours:
            assert ours.recv(1) == b""


def test_rules():
    assert Rule.parse(" https://PyPI.org/ ") == Rule.parse("pypi.org.") == Rule("pypi.org")
    wide = Rule.parse("*.example.com:443")
    assert wide.allows("a.b.example.com", 443)
    assert not any(
        wide.allows(*to)
        for to in [("a.example.com", 80), ("badexample.com", 443), ("example.com", 443)]
    )
    for written in ("", "*", "a b", "a/b", "a:0", "a:99999", "*a.com", "user@a"):
        with pytest.raises(BadInput):
            Rule.parse(written)


FETCH = """
import urllib.request
def fetch(url, data=None):
    try: return urllib.request.urlopen(url, data).read().decode()
    except OSError as error: return getattr(error, "code", None) or type(error.reason).__name__
"""


@pytest.mark.system
def test_from_a_box_the_model_answers_the_key_is_nowhere_and_other_hosts_are_refused(box, mock):
    statuses = []
    opened = box(
        model=Upstream(mock.url, secret=KEY),
        services={TOOLS_PORT: lambda end: end.sendall(b"tools")},
    )
    opened.on_model_status = statuses.append
    asks = f"print(fetch('{MODEL_URL}/v1/messages', b'x'), fetch('http://pkg.invalid/'), fetch('{mock.url}'))"
    assert python(opened, FETCH + asks) == "hello 403 ConnectionRefusedError"
    assert statuses == [200] and mock.seen[0][1]["Authorization"] == f"Bearer {KEY}"
    assert HostRequest("pkg.invalid", 80, False) in opened.hosts
    assert sh(opened, f"cat </dev/tcp/127.0.0.1/{TOOLS_PORT}") == "tools"
    assert KEY not in sh(
        opened,
        "cat /proc/[0-9]*/{environ,cmdline}; grep -rs dummy-key ~ /tmp /run /etc/passwd || :",
    )


@pytest.mark.system
@pytest.mark.parametrize("rule", ["127.0.0.1:{}", "127.0.0.1"])
def test_from_a_box_an_allowed_loopback_address_is_reached(box, mock, rule):
    opened = box(hosts=(rule.format(mock.port),), model=Upstream(mock.url))
    assert (
        python(opened, FETCH + f"print(fetch('{mock.url}'), fetch('{MODEL_URL}/responses', b'x'))")
        == "hello hello"
    )
