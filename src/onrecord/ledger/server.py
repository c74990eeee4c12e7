"""Serving a hub: Fossil's own server, with a sealer beside it."""

import errno
import os
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from onrecord.errors import BadInput, Unavailable
from onrecord.ledger import fossil
from onrecord.ledger.hub import Hub
from onrecord.text import one_line

START_SECONDS = 20
_PORT_SECONDS = 2  # for a server that was just killed to let go of its port

# The shell's child reads a pipe that only we hold. When we end, however that happens, it kills Fossil's whole group.
_TETHER = 'exec 3<&0 </dev/null; (read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-'


def serve(
    hub: Hub,
    host: str = "127.0.0.1",
    port: int = 0,
    *,
    cert: Path | None = None,
    key: Path | None = None,
    on_ready: Callable[[str], None] = lambda url: None,
    on_sealed: Callable[[], None] = lambda: None,
    on_trouble: Callable[[Unavailable], None] = lambda error: None,
    on_recovery: Callable[[], None] = lambda: None,
    stop: threading.Event,
) -> None:
    """Serve until `stop` is set. A locked or full disk goes to `on_trouble`, once, and sealing is tried again."""
    options = _tls_options(cert, key)
    hub.seal()
    on_sealed()  # before any request: a crash may have left a run's user with capabilities
    seen = hub.head()
    with _server(hub, host, port, options) as (process, url):
        on_ready(url)
        reported = ""
        while not stop.wait(hub.poll_seconds):
            if process.poll() is not None:
                raise Unavailable(
                    f"Fossil's server ended with status {process.returncode}.", "Start it again."
                )
            try:
                hub.refresh(must_seal=True)
                if (head := hub.head()) != seen:
                    on_sealed()
                    seen = head
                if reported:
                    on_recovery()
                reported = ""
            except Unavailable as error:
                if error.cause != reported:
                    on_trouble(error)
                reported = error.cause
                stop.wait(0.5)


def _tls_options(cert: Path | None, key: Path | None) -> list[str]:
    if cert is None:
        if key is not None:
            raise BadInput("A private key for TLS was given without its certificate.", "Give both.")
        return []
    import ssl

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except OSError as error:
        raise BadInput(
            f"The certificate {cert} and its private key cannot be used: {error}.",
            "Give both as unencrypted PEM files.",
        ) from error
    return ["--cert", str(Path(cert).absolute()), "--pkey", str(Path(key or cert).absolute())]


@contextmanager
def _server(
    hub: Hub, host: str, port: int, options: list[str]
) -> Iterator[tuple["subprocess.Popen[bytes]", str]]:
    # Another program may take a free port between our finding it and Fossil's binding it.
    for tries_left in (2, 1, 0):
        address, bound = _claim(host, port)
        listen = str(bound) if address in ("0.0.0.0", "::") else _authority(address, bound)
        command = [
            fossil.program(),
            "server",
            str(hub.path),
            "--nojail",
            "--port",
            listen,
            *options,
        ]
        with tempfile.TemporaryFile() as output, _tethered(command, output.fileno()) as process:
            if _started(process, output.fileno(), address, bound, tls=bool(options)):
                shown = socket.gethostname() if listen == str(bound) else host
                yield process, f"{'https' if options else 'http'}://{_authority(shown, bound)}"
                return
            if port or not tries_left:
                said = one_line(os.pread(output.fileno(), 2000, 0).decode("utf-8", "replace"), 300)
                raise Unavailable(
                    f"Fossil's server did not start: {said}.", "Check the address and the port."
                )


@contextmanager
def _tethered(command: list[str], output: int) -> Iterator["subprocess.Popen[bytes]"]:
    with subprocess.Popen(
        ["/bin/sh", "-c", _TETHER, "sh", *command],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        cwd="/",
        env=fossil.environment(),
        umask=0o077,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _claim(host: str, port: int) -> tuple[str, int]:
    """The numeric address, and a port that is free on it."""
    deadline = time.monotonic() + _PORT_SECONDS
    while True:
        try:
            found = socket.getaddrinfo(host or "0.0.0.0", None, type=socket.SOCK_STREAM)
            # Fossil 2.21 has only IPv4.
            family, _, _, _, address = min(found, key=lambda one: one[0] != socket.AF_INET)
            with socket.create_server((address[0], port), family=family) as probe:
                return str(address[0]), probe.getsockname()[1]
        except (OSError, OverflowError, UnicodeError) as error:
            if getattr(error, "errno", 0) != errno.EADDRINUSE or time.monotonic() > deadline:
                raise Unavailable(
                    f"The hub cannot listen on {_authority(host, port)}: {error}.",
                    "Choose another address or port.",
                ) from error
            time.sleep(0.02)


def _started(
    process: "subprocess.Popen[bytes]", output: int, address: str, port: int, *, tls: bool
) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if b"Listening" in os.pread(output, 2000, 0):
            with suppress(OSError):  # 2.27 says so a moment before it is true
                _warm_up({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address), port, tls=tls)
                return True
        time.sleep(0.005)
    return False


def _warm_up(address: str, port: int, *, tls: bool) -> None:
    """Fossil notes its own URL on the first request, and several first requests at once fail on that."""
    connection = socket.create_connection((address, port), START_SECONDS)
    if tls:
        import ssl

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # It is our own child, and nothing is sent.
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection = context.wrap_socket(connection)
    with connection:
        connection.sendall(
            b"GET /login HTTP/1.0\r\nHost: %s\r\n\r\n" % _authority(address, port).encode()
        )
        while connection.recv(65536):
            pass


def _authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
