"""A box: where an agent or a test command runs, with what a Plan lists and no more.

Each command gets its own bubblewrap, so its processes and its loopback end with it. Files last: the commands of one box
share its mounts, HOME, /tmp and what was written to its overlays.
"""

import os
import select
import socket
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

from msgspec import Struct

from onrecord import limits, text
from onrecord.box.folders import Scratch
from onrecord.box.net.network import Network
from onrecord.box.net.wire import hang_up
from onrecord.box.plan import OWN_PORTS, CommandGrants, HostRequest, Plan
from onrecord.box.sandbox import layout, support
from onrecord.box.sandbox.process import Process
from onrecord.box.sandbox.published import PublishedPorts
from onrecord.errors import BadInput, Unavailable

__all__ = ["Box", "Finished", "Process", "check", "enforceable"]

_NO_EXTRAS = CommandGrants()


class Finished(Struct, frozen=True):
    exit_code: int | None  # None if it was killed: by its timeout, a breach or Box.kill
    output: str
    timed_out: bool = False


class Box:
    HOME = layout.HOME
    SHELL = layout.SHELL

    def __init__(
        self, plan: Plan, *, on_model_status: Callable[[int | str], None] | None = None
    ) -> None:
        support.bubblewrap()
        from onrecord.box.sandbox.watchdog import Watchdog

        self.plan = plan
        self.on_model_status = on_model_status
        self.breach: str | None = None  # starts with "memory:", "disk:" or "processes:"
        self._network = Network(plan)
        self._network.on_model_status = lambda status: (
            self.on_model_status(status) if self.on_model_status else None
        )
        self._running: list[Process] = []
        self._lock = threading.RLock()
        self._killed = False
        self._scratch = Scratch()
        try:
            self._layout = layout.MountLayout(plan, self._scratch.path)
            self._watchdog = Watchdog(plan, self._layout.writable)
        except BaseException as error:
            self._scratch.close()
            if isinstance(error, OSError):
                raise Unavailable(
                    f"Cannot prepare a box: {error}.", "Check that path and the free space."
                ) from None
            raise
        self._watchdog.start(self._breached)
        self._published = PublishedPorts(self._live_commands)
        try:
            for port in plan.published:
                self._published.add(port, self._unreserved(port))
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def hosts(self) -> tuple[HostRequest, ...]:
        return self._network.hosts

    @property
    def model_status(self) -> int | str | None:
        """The model's last HTTP status, or why it could not be reached. None until either is known."""
        return self._network.model_status

    def exposes(self, path: Path) -> bool:
        """Whether the box can reach this path of the node's, as the path resolves now."""
        return self._layout.exposes(path)

    def listening(self) -> set[int]:
        """The ports on which its commands have servers."""
        return self._published.listening() - self._network.handlers.keys()

    def publish(self, port: int) -> int:
        """Let the user open a port of the box. Returns this machine's port for it: the same, if that is free."""
        try:
            return self._published.add(port, self._unreserved(port))
        except Unavailable:
            return self._published.add(port, 0)

    def spawn(
        self,
        argv: Sequence[str],
        env: Mapping[str, str] = {},
        *,
        merged: bool = False,
        extras: CommandGrants = _NO_EXTRAS,
    ) -> Process:
        """Start a command. In a box that has been killed, it comes back dead without having run."""
        from onrecord.box.sandbox.namespaces import NoOverlay

        with self._lock:
            try:
                return self._start(argv, env, merged, extras)
            except NoOverlay:
                self._layout.copy_overlays()
                return self._start(argv, env, merged, extras)

    def run(
        self,
        argv: Sequence[str],
        *,
        stdin: bytes = b"",
        timeout: float | None = None,
        on_output: Callable[[str], None] | None = None,
        env: Mapping[str, str] = {},
    ) -> Finished:
        """Run a command to its end. Of its stdout and stderr, merged, the head and the tail are kept."""
        process = self.spawn(argv, env, merged=True)
        try:
            output, timed_out = _converse(process, stdin, timeout, on_output)
        finally:
            process.close()
        return Finished(None if timed_out or self._killed else process.wait(), output, timed_out)

    def kill(self) -> None:
        """End every process, now and for good. Any thread may call it."""
        self._killed = True
        with self._lock:
            running = self._running
        for process in running:
            process.kill()

    def close(self) -> None:
        self.kill()
        self._watchdog.close()
        self._published.close()
        self._network.close()
        self._scratch.close()

    def _start(
        self, argv: Sequence[str], env: Mapping[str, str], merged: bool, extras: CommandGrants
    ) -> Process:
        from onrecord.box.sandbox.namespaces import furnish

        options = ["--uid", str(self._layout.uid), "--gid", str(self._layout.gid)]
        options += ["--hostname", layout.HOST_NAME]
        variables = {**self._layout.env, **self._network.env, **self.plan.env, **env}
        for name, value in variables.items():
            options += ["--setenv", name, value]
        options += self._layout.arguments()
        for mount in extras.mounts:
            bind = "--bind" if mount.mode == "rw" else "--ro-bind"
            options += [bind, str(mount.source), str(mount.target)]
        handlers = self._network.handlers | extras.services
        process = self._launch(options, list(map(str, argv)), merged)
        process.on_exit.append(lambda: self._watchdog.forget(process.pid))
        try:
            self._watchdog.restrain(process.pid)
            listeners = furnish(process.pid, list(handlers), self._layout)
        except BaseException as error:
            process.close()
            if isinstance(error, OSError):
                raise support.diagnose(str(error)) from None
            raise

        def ended() -> None:
            hang_up(*listeners)
            # It may have ended between two of the watchdog's looks.
            if breach := self.breach or self._watchdog.disk_breach():
                self.breach, self._killed = breach, True

        self._network.listen(listeners, handlers)
        process.on_exit.append(ended)
        self._running = [*(one for one in self._running if one.poll() is None), process]
        if self._killed:
            process.kill()
        process.release()
        return process

    def _launch(self, options: list[str], argv: list[str], merged: bool) -> Process:
        start = partial(Process, options, self._layout.files, self.plan.cwd, argv, merged=merged)
        layered = [(mount, mount.layer) for mount in self.plan.mounts if mount.layer]
        if not layered:
            return start()
        from onrecord.box.sandbox import namespaces, renames

        mount, layer = layered[0]
        if mount.mode != "rw":
            return start(before_start=lambda: namespaces.enter(layer.namespace))
        ours, theirs = socket.socketpair()

        def enter() -> None:
            namespaces.enter(layer.namespace)
            renames.report_to(theirs)

        with ours, theirs:
            process = start(before_start=enter)
            renames.serve(ours, layer, mount.target)
        return process

    def _live_commands(self) -> list[int]:
        return [process.pid for process in reversed(self._running) if process.poll() is None]

    def _unreserved(self, port: int) -> int:
        """The box's own listeners lead to the model and the tools, which are not for other programs here."""
        if port in self._network.handlers or port in OWN_PORTS:
            raise BadInput(
                f"Port {port} cannot be published: it leads out of the box.", "Choose another."
            )
        return port

    def _breached(self, breach: str) -> None:
        self.breach = self.breach or breach
        self.kill()


def check() -> None:
    """Make a box, or say why this machine cannot and how to fix that."""
    with Box(Plan(cwd=Path("/"), toolchains=False)) as box:
        if (done := box.run(["true"], timeout=60)).exit_code != 0:
            raise support.diagnose(done.output)


def enforceable() -> tuple[str, ...]:
    """The budgets that the watchdog can measure here."""
    if not sys.platform.startswith("linux"):
        return ()
    return ("memory", "disk") if Path("/proc/self/statm").exists() else ("disk",)


def _converse(
    process: Process, stdin: bytes, timeout: float | None, on_output: Callable[[str], None] | None
) -> tuple[str, bool]:
    import codecs

    def feed() -> None:
        with suppress(OSError, ValueError), process.stdin:
            process.stdin.write(stdin)

    threading.Thread(target=feed, name="stdin", daemon=True).start()
    deadline = None if timeout is None else time.monotonic() + timeout
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    poller = select.poll()
    poller.register(process.stdout, select.POLLIN)
    kept, timed_out = "", False
    while True:
        left = None if deadline is None or timed_out else deadline - time.monotonic()
        if left is not None and left <= 0:
            timed_out = True
            process.kill()
        elif poller.poll(None if left is None else min(left, 3600) * 1000):
            data = os.read(process.stdout.fileno(), limits.OUTPUT)
            piece = decoder.decode(data, final=not data)
            kept = text.cut(kept + piece, limits.OUTPUT)
            if on_output and piece:
                on_output(piece)
            if not data:  # the box's process 1 holds the pipe, so the command has ended
                process.wait()
                return kept, timed_out
