"""A company's network, on loopback: its own authority, a proxy behind TLS, and a gateway that wants a certificate."""

import socket
import ssl
import subprocess
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from onrecord.box.net import client, dial

pytestmark = pytest.mark.system

BODY = b"x" * 300_000


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """As with common TLS inspectors, the authority's constraints are not marked critical."""
    folder = tmp_path_factory.mktemp("keys")
    new = "openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for words in (
        "-subj /CN=authority -addext basicConstraints=CA:TRUE -keyout ca.key -out ca.pem",
        "-subj /CN=leaf -addext subjectAltName=IP:127.0.0.1,DNS:models.invalid"
        " -CA ca.pem -CAkey ca.key -keyout leaf.key -out leaf.pem",
    ):
        subprocess.run(f"{new} {words}".split(), cwd=folder, check=True, capture_output=True)
    return folder


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def do_CONNECT(self):
        """Whatever is asked for, the tunnel leads to the test's own server."""
        self.send_response(200)
        self.end_headers()
        with socket.create_connection(self.server.leads_to) as onward:
            dial._carry(onward, self.connection)

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(keys, inside):
    def start(wants_certificate=False):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(keys / "leaf.pem", keys / "leaf.key")
        if wants_certificate:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(keys / "ca.pem")
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.url = f"https://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        stack.callback(server.shutdown)
        return server

    with ExitStack() as stack:
        yield start


def echoed(url, **variables):
    given = {name: str(value) for name, value in variables.items()}
    with client.request("POST", url, "/", body=BODY, timeout=30, variables=given) as response:
        return response.read()


@pytest.mark.parametrize("variable", ["NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE"])
def test_a_named_authority_is_trusted_under_the_strictness_of_python_3_13(
    serve, keys, monkeypatch, variable
):
    def strict(real=ssl.create_default_context, **options):
        context = real(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    dial._context.cache_clear()
    server = serve()
    with pytest.raises(ssl.SSLCertVerificationError):
        echoed(server.url)
    monkeypatch.setenv(variable, str(keys / "ca.pem"))
    assert echoed(server.url) == BODY


def test_a_proxy_behind_tls(serve, keys):
    proxy = serve()
    proxy.leads_to = serve().server_address
    trust = {"NODE_EXTRA_CA_CERTS": keys / "ca.pem", "HTTPS_PROXY": proxy.url}
    assert echoed("https://models.invalid", **trust) == BODY
    with pytest.raises(ssl.SSLCertVerificationError, match="mismatch"):
        echoed("https://other.invalid", **trust)


def test_a_client_certificate_is_shown_only_to_the_endpoint_that_it_is_for(
    serve, keys, monkeypatch
):
    server = serve(wants_certificate=True)
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(keys / "ca.pem"))
    own = {
        "CLAUDE_CODE_CLIENT_CERT": keys / "leaf.pem",
        "CLAUDE_CODE_CLIENT_KEY": keys / "leaf.key",
    }
    assert echoed(server.url, **own) == BODY
    for name, path in own.items():
        monkeypatch.setenv(name, str(path))
    with pytest.raises(client.ERRORS):
        echoed(server.url)
