"""Running an interface's commands away from it, where they have no terminal and no way to the model.

The interface starts a stub, which sends the node its streams and its command. The node has an executor run that, in a
box that lasts, so that a server started by one command is there for the next. Output and exit status pass the node.
"""

import fcntl
import json
import os
import select
import socket
import sys
import termios
import threading
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from onrecord import limits
from onrecord.agents.terminal import inside, kit
from onrecord.box.net.wire import hang_up
from onrecord.box.plan import CommandGrants
from onrecord.box.sandbox.box import Box, Process
from onrecord.errors import OnrecordError

_CHUNK = 64 * limits.KB


class ShellRequest(Struct, frozen=True):
    argv: list[str]
    cwd: str
    env: dict[str, str]


class Observer(Protocol):
    def printed(self, output: bytes) -> None: ...

    def ended(self, status: int | None) -> None:
        """None if it was killed."""


class ShellServer:
    def __init__(
        self,
        box: Box,
        extras: CommandGrants,
        observer_for: Callable[[ShellRequest], Observer | None],
        withheld: Collection[str],
    ) -> None:
        """`withheld` names the interface's variables that commands do not inherit."""
        self._box, self._extras = box, extras
        self._observer_for, self._withheld = observer_for, withheld
        self._executor: Process | None = None
        self._lock = threading.Lock()
        self._listener = socket.socket(socket.AF_UNIX)

    def listen(self, folder: Path) -> None:
        handle = os.open(folder, os.O_PATH)  # a socket's path is short, and TMPDIR may not be
        self._listener.bind(f"/proc/self/fd/{handle}/{Path(inside.SOCKET).name}")
        os.close(handle)
        self._listener.listen(limits.BOX_CONNECTIONS)
        threading.Thread(target=self._accept, name="shell", daemon=True).start()

    def close(self) -> None:
        hang_up(self._listener)
        with self._lock:
            if self._executor:
                self._executor.close()

    def _accept(self) -> None:
        with self._listener, suppress(OSError):
            while True:
                stub, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(stub,), daemon=True).start()

    def _serve(self, stub: socket.socket) -> None:
        with stub, ExitStack() as opened, suppress(OSError, ValueError, OnrecordError):
            streams = socket.recv_fds(stub, 1, 3)[1]
            for stream in streams:
                opened.callback(os.close, stream)
            stdin, stdout, stderr = streams
            request = self._read_request(stub)
            observer = self._observer_for(request)
            if observer is None:
                with self._start(request, [stdin, stdout, stderr]) as command:
                    if command in select.select([command, stub], [], [])[0]:
                        stub.send(command.recv(1))
                return
            output, theirs = os.pipe()
            opened.callback(os.close, output)
            status = None
            try:
                with open(theirs, "wb"):  # noqa: PTH123
                    command = self._start(request, [stdin, theirs, theirs])
                with command:
                    status = _follow(command, stub, output, stdout, observer)
            finally:
                observer.ended(status)
            stub.send(bytes([inside.NOT_RUN if status is None else status]))
            while _copy(output, stdout):  # what it left in the background may print on
                pass

    def _read_request(self, stub: socket.socket) -> ShellRequest:
        with stub.makefile("rb") as reader:
            sent = reader.read(int.from_bytes(reader.read(4), "big"))
        count, cwd, *words = os.fsdecode(sent).split("\0")
        variables = (word.partition("=") for word in words[int(count) :])
        env = {name: value for name, _, value in variables if name not in self._withheld}
        return ShellRequest(words[: int(count)], cwd, env)

    def _start(self, request: ShellRequest, streams: list[int]) -> socket.socket:
        """The result gives the exit status as one byte. Closing it kills the command."""
        ours, theirs = socket.socketpair()
        with self._lock, theirs:
            if self._executor is None or self._executor.poll() is not None:
                if self._executor:  # a command killed it
                    self._executor.close()
                self._executor = self._box.spawn([str(kit.BIN / "executor")], extras=self._extras)
            send_streams(self._executor, [theirs.fileno(), *streams])
        described = {"argv": request.argv, "cwd": request.cwd, "env": request.env}
        ours.sendall(json.dumps(described).encode() + b"\n")
        return ours


def send_streams(process: Process, streams: list[int]) -> None:
    with socket.socket(fileno=os.dup(process.stdin.fileno())) as channel:
        socket.send_fds(channel, [b"."], streams)


def _follow(
    command: socket.socket, stub: socket.socket, output: int, stdout: int, observer: Observer
) -> int | None:
    """Pass the output on until the command ends, or the interface kills its stub."""
    watched: list[socket.socket | int] = [command, stub, output]
    while True:
        ready = select.select(watched, [], [])[0]
        if stub in ready:
            return None
        if command in ready:
            waiting = int.from_bytes(fcntl.ioctl(output, termios.FIONREAD, bytes(4)), sys.byteorder)
            observer.printed(_copy(output, stdout, waiting))
            return next(iter(command.recv(1)), None)
        if piece := _copy(output, stdout):
            observer.printed(piece)
        else:
            watched.remove(output)


def _copy(source: int, target: int, most: int = _CHUNK) -> bytes:
    left = piece = os.read(source, most)
    while left:
        select.select([], [target], [])
        with suppress(BlockingIOError):
            left = left[os.write(target, left) :]
    return piece
