"""Connecting out from the node, through its own proxy if it has one."""

import functools
import ipaddress
import os
import socket
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, unquote, urlsplit

from onrecord.box.net import wire

if TYPE_CHECKING:
    import ssl

_PATIENCE = 30  # seconds, to connect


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


def outer_proxy(scheme: str, host: str, port: int) -> SplitResult | None:
    url = os.environ.get(f"{scheme}_proxy") or os.environ.get(f"{scheme.upper()}_PROXY")
    if not url or is_inward(host):
        return None
    import urllib.request

    if urllib.request.proxy_bypass(authority(host, port)):
        return None
    return urlsplit(url if "://" in url else f"http://{url}")


def proxy_fields(proxy: SplitResult) -> list[tuple[str, str]]:
    import base64

    account = f"{unquote(proxy.username or '')}:{unquote(proxy.password or '')}"
    return (
        [("Proxy-Authorization", "Basic " + base64.b64encode(account.encode()).decode())]
        if proxy.username
        else []
    )


def to_proxy(proxy: SplitResult) -> socket.socket:
    if proxy.scheme != "http":
        raise OSError(
            f"this machine's proxy is {proxy.scheme}://, and only an http:// proxy can be used"
        )
    return direct(proxy.hostname or "", proxy.port or 80, trusted=True)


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


def stream(host: str, port: int, *, trusted: bool) -> socket.socket:
    if not (proxy := outer_proxy("https", host, port)):
        return direct(host, port, trusted=trusted)
    server, target = to_proxy(proxy), authority(host, port)
    try:
        server.settimeout(_PATIENCE)
        fields = "".join(
            f"{name}: {value}\r\n" for name, value in [("Host", target), *proxy_fields(proxy)]
        )
        server.sendall(f"CONNECT {target} HTTP/1.1\r\n{fields}\r\n".encode())
        with server.makefile(
            "rb", buffering=1
        ) as reader:  # byte by byte: what follows the head is the tunnel's
            status = wire.read_head(reader).start[1]
        if status != "200":
            raise OSError(f"this machine's proxy answered {status}")
        server.settimeout(None)
    except OSError:
        server.close()
        raise
    return server


def to_server(
    url: SplitResult, target: str, ca_file: str | None = None
) -> tuple[socket.socket, str, list[tuple[str, str]]]:
    """A connection for one request, with its target as that connection needs it, and its first headers."""
    host, port = url.hostname or "", port_of(url)
    name = url.netloc.rpartition("@")[2]
    target = (
        url.path.rstrip("/")
        + target
        + (("&" if "?" in target else "?") + url.query if url.query else "")
    )
    if url.scheme == "https":
        context = tls_context(ca_file)
        return _secure(stream(host, port, trusted=True), host, context), target, [("Host", name)]
    if proxy := outer_proxy("http", host, port):
        return to_proxy(proxy), f"http://{name}{target}", [("Host", name), *proxy_fields(proxy)]
    return direct(host, port, trusted=True), target, [("Host", name)]


def _secure(server: socket.socket, host: str, context: "ssl.SSLContext") -> socket.socket:
    server.settimeout(_PATIENCE)
    secured = context.wrap_socket(server, server_hostname=host)
    secured.settimeout(None)
    return secured


def tls_context(ca_file: str | None = None) -> "ssl.SSLContext":
    """Trusts `ca_file`, or else this machine's authorities, and those that the user has named for an agent program."""
    extras = filter(None, map(os.environ.get, ("NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE")))
    return _context(ca_file, tuple(extras))


@functools.cache
def _context(ca_file: str | None, extras: tuple[str, ...]) -> "ssl.SSLContext":
    import ssl

    context = ssl.create_default_context(cafile=ca_file)
    for extra in extras:
        with suppress(OSError):  # Node too only warns of a file that it cannot load
            context.load_verify_locations(extra)
    return context
