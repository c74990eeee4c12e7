"""Connecting out from the node, through its own proxy if it has one."""

import functools
import ipaddress
import os
import select
import socket
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, unquote, urlsplit

from onrecord.box.net import wire

if TYPE_CHECKING:
    import ssl

_PATIENCE = 30  # seconds, to connect
_PROBE = 3  # seconds, to learn whether a host can be reached without the proxy
_PROBE_HOLDS = 60  # seconds
_PIECE = 65536
_AUTHORITIES = ("NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE")
PROXIES = ("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY")
# A certificate is shown only where `variables` name it: it is for one endpoint, not for every host.
CLIENT_CERTIFICATE = (
    "CLAUDE_CODE_CLIENT_CERT",
    "CLAUDE_CODE_CLIENT_KEY",
    "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
)

Variables = Mapping[str, str] | None  # those that outrank this process's, for one connection


class LeadsInward(OSError):
    """A name resolves to the node itself, or to a link-local address such as a cloud's metadata service."""


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def port_of(url: SplitResult) -> int:
    return url.port or (443 if url.scheme == "https" else 80)


def is_inward(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_link_local or address.is_unspecified


def outer_proxy(
    scheme: str, host: str, port: int, variables: Variables = None
) -> SplitResult | None:
    url = _variable(variables, f"{scheme}_proxy", f"{scheme.upper()}_PROXY")
    if not url or is_inward(host):
        return None
    import urllib.request

    exempt = {"no": _variable(variables, "no_proxy", "NO_PROXY")}
    if urllib.request.proxy_bypass_environment(authority(host, port), exempt):  # type: ignore[attr-defined]
        return None
    return urlsplit(url if "://" in url else f"http://{url}")


def directly_if_possible(url: SplitResult) -> Variables:
    """For a server that is usually on the user's own network, where a proxy for the internet cannot reach."""
    host, port = url.hostname or "", port_of(url)
    if outer_proxy(url.scheme, host, port) and _answers(host, port, time.time() // _PROBE_HOLDS):
        return {"no_proxy": "*"}
    return None


@functools.lru_cache(maxsize=8)
def _answers(host: str, port: int, _period: float) -> bool:
    try:
        socket.create_connection((host, port), _PROBE).close()
    except (OSError, UnicodeError):
        return False
    return True


def _variable(variables: Variables, *names: str) -> str:
    values = (place.get(name) for place in (variables or {}, os.environ) for name in names)
    return next(filter(None, values), "")


def proxy_fields(proxy: SplitResult) -> list[tuple[str, str]]:
    import base64

    if not proxy.username:
        return []
    account = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
    return [("Proxy-Authorization", "Basic " + base64.b64encode(account.encode()).decode())]


def to_proxy(proxy: SplitResult, variables: Variables = None) -> socket.socket:
    if proxy.scheme not in ("http", "https"):
        raise OSError(
            f"this machine's proxy is {proxy.scheme}://, and only an http:// or https:// proxy can be used"
        )
    host = proxy.hostname or ""
    server = direct(host, port_of(proxy), trusted=True)
    if proxy.scheme == "http":
        return server
    # Python cannot put TLS inside TLS, so a thread stands between the two.
    secured = _secure(server, host, tls_context(variables=variables))
    plain, far_end = socket.socketpair()
    threading.Thread(target=_carry, args=(far_end, secured), name="proxy", daemon=True).start()
    return plain


def _carry(plain: socket.socket, secured: "ssl.SSLSocket") -> None:
    """Pass bytes both ways, on one thread, since a TLS connection may not be shared by two."""
    import ssl

    with plain, secured, suppress(OSError):
        while True:
            ready = [secured] if secured.pending() else select.select([plain, secured], [], [])[0]
            source, sink = (secured, plain) if secured in ready else (plain, secured)
            source.setblocking(False)
            sink.setblocking(True)
            with suppress(ssl.SSLWantReadError):  # what came was TLS's own business
                if not (piece := source.recv(_PIECE)):
                    return
                sink.sendall(piece)


def direct(host: str, port: int, *, trusted: bool) -> socket.socket:
    """Resolves once and connects to that very address, so that a name cannot change in between."""
    addresses = [
        str(found[4][0])
        for found in socket.getaddrinfo(host.encode(), port, type=socket.SOCK_STREAM)
    ]
    if not trusted and not is_inward(host):
        addresses = [address for address in addresses if not is_inward(address)]
    failure: OSError = LeadsInward()
    for address in addresses:
        try:
            server = socket.create_connection((address, port), _PATIENCE)
        except OSError as error:
            failure = error
            continue
        server.settimeout(None)
        server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return server
    raise failure


def stream(host: str, port: int, *, trusted: bool, variables: Variables = None) -> socket.socket:
    if not (proxy := outer_proxy("https", host, port, variables)):
        return direct(host, port, trusted=trusted)
    server, target = to_proxy(proxy, variables), authority(host, port)
    try:
        server.settimeout(_PATIENCE)
        fields = "".join(
            f"{name}: {value}\r\n" for name, value in [("Host", target), *proxy_fields(proxy)]
        )
        server.sendall(f"CONNECT {target} HTTP/1.1\r\n{fields}\r\n".encode())
        # Byte by byte: what follows the head is the tunnel's.
        with server.makefile("rb", buffering=1) as reader:
            status = wire.read_head(reader).start[1]
        if status != "200":
            raise OSError(f"this machine's proxy answered {status}")
        server.settimeout(None)
    except OSError:
        server.close()
        raise
    return server


def to_server(
    url: SplitResult, target: str, ca_file: str | None = None, variables: Variables = None
) -> tuple[socket.socket, str, list[tuple[str, str]]]:
    """A connection for one request, with its target as that connection needs it, and its first headers."""
    host, port = url.hostname or "", port_of(url)
    name = url.netloc.rpartition("@")[2]
    query = f"{'&' if '?' in target else '?'}{url.query}"
    target = url.path.rstrip("/") + target + (query if url.query else "")
    if url.scheme == "https":
        context = tls_context(ca_file, variables)
        server = stream(host, port, trusted=True, variables=variables)
        return _secure(server, host, context), target, [("Host", name)]
    if proxy := outer_proxy("http", host, port, variables):
        server = to_proxy(proxy, variables)
        return server, f"http://{name}{target}", [("Host", name), *proxy_fields(proxy)]
    return direct(host, port, trusted=True), target, [("Host", name)]


def _secure(server: socket.socket, host: str, context: "ssl.SSLContext") -> "ssl.SSLSocket":
    server.settimeout(_PATIENCE)
    secured = context.wrap_socket(server, server_hostname=host)
    secured.settimeout(None)
    return secured


def tls_context(ca_file: str | None = None, variables: Variables = None) -> "ssl.SSLContext":
    """Trusts `ca_file`, or else this machine's authorities, and those that the user has named for an agent program."""
    extras = tuple(filter(None, (_variable(variables, name) for name in _AUTHORITIES)))
    identity = tuple((variables or {}).get(name, "") for name in CLIENT_CERTIFICATE)
    return _context(ca_file, extras, identity)


@functools.cache
def _context(
    ca_file: str | None, extras: tuple[str, ...], identity: tuple[str, ...]
) -> "ssl.SSLContext":
    import ssl

    context = ssl.create_default_context(cafile=ca_file)
    # On since Python 3.13. It refuses the authorities of common TLS inspectors, which the agent programs accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    certificate, key, passphrase = identity
    if certificate:
        context.load_cert_chain(certificate, key or None, passphrase)
    for extra in extras:
        with suppress(OSError):  # Node too only warns of a file that it cannot load
            context.load_verify_locations(extra)
    return context
