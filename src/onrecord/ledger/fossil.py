"""Running the Fossil program, apart from the user's own Fossil settings and check-outs."""

import os
import subprocess
from pathlib import Path
from typing import Any

from onrecord import system
from onrecord.errors import Unavailable
from onrecord.ledger import files
from onrecord.text import one_line

SETTINGS = {
    "backoffice-disable": 1,  # it would leave a process behind
    "baseurl:http://localhost": 1,  # else Fossil notes this on the first request, and two first requests collide
}


def program() -> str:
    for folder in os.get_exec_path():
        path = Path(folder, "fossil")
        if path.is_absolute() and os.access(path, os.X_OK) and path.is_file():
            return str(path)
    also = "" if system.has_boxes() else f" {system.needs_linux('A box')}"
    raise Unavailable(
        "Fossil, which keeps the ledger, is not installed.",
        f"Install version 2.21 or later, for example with `{system.install_command('fossil')}`.{also}",
    )


def environment(home: Path | None = None) -> dict[str, str]:
    """Fossil reads CGI and SSH variables as part of a request, so it gets none of ours.

    Only `init` and `clone` need a home for global settings. Requests that had one would race to create that file.
    """
    kept = {
        name: os.environ[name]
        for name in ("PATH", "TMPDIR", "LD_LIBRARY_PATH")
        if name in os.environ
    }
    return kept | {"USER": "onrecord"} | ({"FOSSIL_HOME": str(home)} if home else {})


def start(
    folder: Path, *arguments: str | Path, ca_file: str | None = None, **streams: Any
) -> "subprocess.Popen[bytes]":
    streams = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
    } | streams
    env = environment(None if arguments[0] == "http" else folder)
    if ca_file:
        env["SSL_CERT_FILE"] = str(Path(ca_file).absolute())
    with files.explained(folder):
        return subprocess.Popen([program(), *arguments], cwd="/", env=env, umask=0o077, **streams)


def complaint(process: "subprocess.Popen[bytes]", given: bytes | None = None) -> str | None:
    """Wait for the end. What Fossil said, if it failed."""
    output, errors = process.communicate(given)
    if not process.returncode:
        return None
    return (
        one_line((errors or output).decode("utf-8", "replace"), 300)
        or f"status {process.returncode}"
    )


def answer(repository: Path, origin: str, **streams: Any) -> "subprocess.Popen[bytes]":
    """Answer one HTTP request. Without `--localauth`, Fossil gives nobody a login for being near."""
    return start(
        repository.parent, "http", repository, "--nojail", "--nossl", "--ipaddr", origin, **streams
    )


def exchange(repository: Path, request: bytes) -> bytes:
    """One round of the sync protocol, with no server."""
    head = b"POST /xfer HTTP/1.0\r\nHost: localhost\r\nContent-Type: application/x-fossil-uncompressed\r\n"
    with answer(repository, "local", stdin=subprocess.PIPE, process_group=0) as process:
        output, errors = process.communicate(
            b"%sContent-Length: %d\r\n\r\n%s" % (head, len(request), request)
        )
    return (
        output.partition(b"\r\n\r\n")[2]
        or errors
        or b"Fossil ended with status %d" % process.returncode
    )
