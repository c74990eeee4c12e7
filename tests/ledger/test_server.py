import datetime
import queue
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from onrecord.errors import BadInput, Denied, Unavailable
from onrecord.ledger import server
from onrecord.ledger.base import Login
from onrecord.ledger.clone import Clone
from onrecord.ledger.remote import Remote
from tests.ledger.helpers import Browser, file_card, post, posts, push, python, served
from tests.support import wait_for

pytestmark = pytest.mark.system


def certificate(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject, day = x509.Name.from_rfc4514_string("CN=localhost"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(
        x509.SubjectAlternativeName([x509.DNSName("localhost")]), False
    ).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    (folder / "cert.pem").write_bytes(signed.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return {"cert": folder / "cert.pem", "key": folder / "key.pem"}


def test_it_reports_at_the_start_and_after_each_seal(hub, member):
    push(hub, member, file_card(post("while it was away")))
    heads = queue.Queue()
    with served(hub, on_sealed=lambda: heads.put(hub.head())):
        assert heads.get_nowait() == 2
        push(hub, member, file_card(post("pushed")))
        assert heads.get(timeout=60) == 3
        hub.send(post("sealed by its writer"))
        assert heads.get(timeout=60) == 4


def test_strangers_get_nothing_and_other_addresses_are_closed(hub, url):
    hub.send(post("x"))
    with pytest.raises(Denied):
        Remote(url).check(Login("nobody", ""))
    assert "a thread" not in Browser(url, "stranger").ask("/timeline")
    with socket.socket() as beside:  # possible only if the server holds the port on 127.0.0.1 alone
        beside.bind(("127.0.0.2", urlsplit(url).port))


def test_first_requests_may_come_at_once(hub, member, url):
    with ThreadPoolExecutor(8) as pool:
        assert all(
            reply.problem is None
            for reply in pool.map(lambda _: Remote(url).rows(member, 1), range(8))
        )


def test_fossil_dies_with_us_and_the_port_is_free_at_once(hub, join):
    code = """
import pathlib, sys, threading
from onrecord.ledger.hub import Hub
from onrecord.ledger.server import serve
serve(Hub.open(pathlib.Path(sys.argv[1]), ""), on_ready=lambda url: print(url, flush=True), stop=threading.Event())
"""
    first = python(code, hub.folder)
    try:
        url = first.stdout.readline().strip()
        clone = join(url)
        hanging = socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=60)
        clone.send(post("before"))
    finally:
        first.kill()
        first.communicate()
    with hanging, served(hub, port=urlsplit(url).port):
        assert hanging.recv(1) == b""
        clone.send(post("after"))
    assert posts(clone) == [("node", "before"), ("node", "after")]


def test_a_port_in_use_is_named(hub, monkeypatch):
    monkeypatch.setattr(server, "_PORT_SECONDS", 0.05)
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(Unavailable, match="cannot listen"),
        served(hub, port=taken.getsockname()[1]),
    ):
        pass


def test_a_lost_key_is_reported_and_sealing_resumes(hub, member, tmp_path):
    troubles = queue.Queue()
    with served(hub, on_trouble=troubles.put):
        (hub.folder / "hub.key").rename(tmp_path / "key")
        push(hub, member, file_card(post("x")))
        assert "is missing" in troubles.get(timeout=60).cause
        (tmp_path / "key").rename(hub.folder / "hub.key")
        assert wait_for(lambda: posts(hub)) == [("member", "x")]


def test_tls_works_with_a_trusted_certificate_only(hub, join, tmp_path, monkeypatch):
    files = certificate(tmp_path)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    with served(hub, host="localhost", **files) as url:
        assert url.startswith("https://localhost:")
        with pytest.raises(Unavailable, match="not trusted"):
            join(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(files["cert"]))
        folder = join(url).folder
        monkeypatch.delenv("SSL_CERT_FILE")
        Clone.open(folder).send(post("x"))
    assert posts(hub) == [("node", "x")]


def test_unusable_tls_files_are_refused(hub, tmp_path):
    for files in ({"cert": tmp_path / "absent.pem"}, {"key": tmp_path / "key.pem"}):
        with pytest.raises(BadInput), served(hub, **files):
            pass
