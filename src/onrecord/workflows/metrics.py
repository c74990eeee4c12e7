"""What a served hub tells a scheduler: Prometheus metrics at /metrics, and its health at /healthz.

They show counts and the names of nodes, and nothing of any request, so they need no login.
"""

import shutil
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from onrecord import limits
from onrecord.control import listings
from onrecord.errors import Unavailable
from onrecord.tools import reading
from onrecord.tools.caller import Caller

_LEAST_FREE = 8 * limits.MB  # with less, the next record may not fit


class HubHealth:
    """`trouble` is why the hub cannot seal what arrives, if so."""

    def __init__(self, caller: Caller) -> None:
        self._folder = caller.folder
        self.trouble = ""

    @property
    def free_bytes(self) -> int:
        return shutil.disk_usage(self._folder).free

    @property
    def problem(self) -> str:
        return "The hub's disk is full." if self.free_bytes < _LEAST_FREE else self.trouble


def metrics(caller: Caller, health: HubHealth) -> str:
    now = time.time()
    ready, nodes = caller.state.claimable(now), reading.nodes(caller)
    wanted = [run.record.node for run in ready]
    return "".join(
        (
            _gauge("healthy", "1 if the hub can take records.", not health.problem),
            _gauge("queue_depth", "Records that a node could start now.", len(ready)),
            _gauge(
                "queue_oldest_seconds",
                "How long the oldest of them has waited.",
                max((round(now - run.time) for run in ready), default=0),
            ),
            _labelled(
                "node_queue_depth",
                "Those of them that name this node, or none.",
                "node",
                {node.name: wanted.count(None) + wanted.count(node.name) for node in nodes},
            ),
            _labelled(
                "node_running",
                "Records that this node is running.",
                "node",
                {node.name: node.running for node in nodes},
            ),
            _labelled(
                "node_last_seen_timestamp_seconds",
                "When this node's latest message was sealed.",
                "node",
                {node.name: round(node.last_seen or 0) for node in nodes},
            ),
            _labelled(
                "runs_ended_total",
                "Records that have ended.",
                "outcome",
                listings.endings(caller.state),
            ),
            _gauge("disk_free_bytes", "Free space on the hub's disk.", health.free_bytes),
        )
    )


def _gauge(name: str, meaning: str, value: int) -> str:
    return _heading(name, "gauge", meaning) + f"onrecord_{name} {value:d}\n"


def _labelled(name: str, meaning: str, label: str, values: Mapping[str, int]) -> str:
    kind = "counter" if name.endswith("_total") else "gauge"  # as Prometheus names them
    rows = (f"onrecord_{name}{{{label}={_quoted(key)}}} {value}\n" for key, value in values.items())
    return _heading(name, kind, meaning) + "".join(rows)


def _heading(name: str, kind: str, meaning: str) -> str:
    return f"# HELP onrecord_{name} {meaning}\n# TYPE onrecord_{name} {kind}\n"


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


@contextmanager
def served(caller: Caller, health: HubHealth, host: str, port: int) -> Iterator[int]:
    """Answer on that address for the length of the block. Yields the port, which 0 leaves to the system."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, body = _answer(caller, health, self.path.partition("?")[0])
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_: object) -> None:
            """A probe every few seconds would bury the hub's own messages."""

    try:
        server = ThreadingHTTPServer((host, port), Handler)
    except OSError as error:
        raise Unavailable(
            f"The metrics cannot be served on {host}:{port}: {error.strerror}.",
            "Choose another --metrics-port.",
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def _answer(caller: Caller, health: HubHealth, path: str) -> tuple[HTTPStatus, str]:
    if path == "/metrics":
        return HTTPStatus.OK, metrics(caller, health)
    if path != "/healthz":
        return HTTPStatus.NOT_FOUND, "This port serves /metrics and /healthz.\n"
    if problem := health.problem:
        return HTTPStatus.SERVICE_UNAVAILABLE, f"{problem}\n"
    return HTTPStatus.OK, "ok\n"
