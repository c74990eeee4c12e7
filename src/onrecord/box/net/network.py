"""A box's only ways out: listeners on its own loopback, served by the node, which notes every host asked for."""

import socket
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

from onrecord import limits
from onrecord.box.net import proxy
from onrecord.box.net.hosts import LOOPBACK, Rule
from onrecord.box.net.wire import hang_up
from onrecord.box.plan import MODEL_PORT, PROXY_PORT, HostRequest, Plan

Handler = Callable[[socket.socket], None]
OTHER_HOSTS = "(other hosts)"  # stands for those past limits.HOSTS


class Network:
    def __init__(self, plan: Plan) -> None:
        self.model = plan.model
        self.rules = [Rule.parse(host) for host in plan.hosts]
        self.model_status: int | str | None = None
        self.on_model_status: Callable[[int | str], None] | None = None
        # Programs reach loopback without asking a proxy, so an allowed port there gets a listener of its own.
        self.handlers: dict[int, Handler] = {
            rule.port: partial(proxy.port, self, rule)
            for rule in self.rules
            if rule.port and rule.host in LOOPBACK
        }
        self.services: dict[int, Handler] = dict(plan.services)
        if plan.model:
            self.services.setdefault(MODEL_PORT, partial(proxy.model, self))
        self.handlers |= {PROXY_PORT: partial(proxy.web, self), **self.services}
        self._asked: dict[tuple[str, int, bool], int] = {}
        self._open: set[socket.socket] = set()
        self._lock, self._room = threading.Lock(), threading.Semaphore(limits.BOX_CONNECTIONS)
        self._closed = False

    @property
    def env(self) -> dict[str, str]:
        whole = {rule.host for rule in self.rules if rule.port is None}
        direct = ",".join(host for host in LOOPBACK if host not in whole)
        url = f"http://127.0.0.1:{PROXY_PORT}"
        env = {"HTTP_PROXY": url, "HTTPS_PROXY": url, "NO_PROXY": direct}
        return env | {name.lower(): value for name, value in env.items()}

    @property
    def hosts(self) -> tuple[HostRequest, ...]:
        with self._lock:
            return tuple(HostRequest(*asked, count) for asked, count in self._asked.items())

    def note(self, host: str, port: int, allowed: bool) -> None:
        with self._lock:
            asked = (host, port, allowed)
            if (
                asked not in self._asked
                and sum(known[2] == allowed for known in self._asked) >= limits.HOSTS
            ):
                asked = (OTHER_HOSTS, 0, allowed)
            self._asked[asked] = self._asked.get(asked, 0) + 1

    def answered(self, status: int | str) -> None:
        self.model_status = status
        if self.on_model_status:
            self.on_model_status(status)

    def listen(self, listeners: Sequence[socket.socket], handlers: Mapping[int, Handler]) -> None:
        for listener in listeners:
            handler = handlers[listener.getsockname()[1]]
            threading.Thread(
                target=self._accept, args=(listener, handler), name="listener", daemon=True
            ).start()

    def serve(self, connection: socket.socket, handler: Handler) -> None:
        """Handle a connection on a thread of its own, or drop it if the box has too many."""

        def handle() -> None:
            try:
                with connection, suppress(OSError):
                    handler(connection)
            finally:
                with self._lock:
                    self._open.discard(connection)
                self._room.release()

        with self._lock:
            if self._closed or not self._room.acquire(blocking=False):
                connection.close()
                return
            self._open.add(connection)
        threading.Thread(target=handle, name="connection", daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            hang_up(*self._open)

    def _accept(self, listener: socket.socket, handler: Handler) -> None:
        with listener, suppress(OSError):
            while True:
                connection, _ = listener.accept()
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.serve(connection, handler)
