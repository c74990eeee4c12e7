"""Letting a box rename a folder that lies under its layer.

An overlay that an ordinary user mounted refuses that, and `git mv` has no other way. So each rename waits for a thread
here, which first rebuilds such a folder in the layer. The kernel then does the rename itself, with all its checks.

A process that was inside the rebuilt folder must enter it again.
"""

import ctypes
import errno
import fcntl
import os
import select
import socket
import stat
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from onrecord.box.plan import Layer
from onrecord.box.sandbox import seccomp
from onrecord.box.sandbox.kernel import libc, must

_SET_FILTER, _NEW_LISTENER = 1, 8
_RECEIVE, _ANSWER, _CARRY_ON = 0xC0502100, 0xC0182101, 1
_NOTICE = struct.Struct("QIIiIQ6Q")  # struct seccomp_notif
_HERE, _LONGEST_PATH = -100, 4096


def report_to(channel: socket.socket) -> None:
    """In a child that is about to become bubblewrap: make its renames wait, and send the descriptor that hears them."""
    machine = os.uname().machine
    code = seccomp.reporting_renames(machine)
    buffer = ctypes.create_string_buffer(code)
    program = struct.pack("HP", len(code) // seccomp.STEP_BYTES, ctypes.addressof(buffer))
    call = seccomp.SECCOMP[seccomp.MACHINES.index(machine)]
    listener = must(libc.syscall(call, _SET_FILTER, _NEW_LISTENER, program))
    socket.send_fds(channel, [b"ready"], [listener])


def serve(channel: socket.socket, layer: Layer, at: Path) -> None:
    """Answer until the last process of the command has ended. `at` is where the box has the layer."""
    _, (listener,), _, _ = socket.recv_fds(channel, 16, 1)
    os.set_inheritable(listener, False)
    device = layer.view.stat().st_dev

    def answer() -> None:
        poller = select.poll()
        poller.register(listener, select.POLLIN)
        while poller.poll()[0][1] & select.POLLIN:
            with suppress(OSError):  # the process was killed meanwhile
                notice = fcntl.ioctl(listener, _RECEIVE, bytes(_NOTICE.size))
                name, pid, _, call, _, _, first, second, *_ = _NOTICE.unpack(notice)
                with suppress(OSError, ValueError, RecursionError):  # then the rename fails
                    if call == seccomp.PLAIN_RENAME:
                        first, second = _HERE, first
                    _prepare(_source(pid, ctypes.c_int(first).value, second), device, layer, at)
                fcntl.ioctl(listener, _ANSWER, struct.pack("QqiI", name, 0, 0, _CARRY_ON))
        os.close(listener)

    threading.Thread(target=answer, name="renames", daemon=True).start()


def _source(pid: int, folder: int, address: int) -> Path:
    """What a process is renaming, by a path that leads there from outside its box."""
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        data = os.pread(memory.fileno(), _LONGEST_PATH, address % 2**63)
    path = os.fsdecode(data.partition(b"\0")[0])
    start = "cwd" if folder == _HERE else f"fd/{folder}"
    return Path(f"/proc/{pid}/{'root' if path.startswith('/') else start}/{path}")


def _prepare(source: Path, device: int, layer: Layer, at: Path) -> None:
    if source.name == ".." or not stat.S_ISDIR(source.lstat().st_mode):
        return
    with _opened(os.open(source.parent, os.O_PATH | os.O_DIRECTORY)) as parent:
        # The box chose the path, and a link may lead anywhere.
        if os.fstat(parent).st_dev != device:
            return
        inside = Path(f"/proc/self/fd/{parent}").readlink().relative_to(at)
        if (layer.lower / inside / source.name).is_dir():
            _lift(parent, source.name)


def _lift(parent: int, name: str) -> None:
    """Put a new folder, which only the layer has, in this one's place, with all that it holds. No link is followed."""
    spare, flags = f".onrecord-{os.urandom(6).hex()}", os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
    with _opened(os.open(name, flags, dir_fd=parent)) as old:
        before = os.fstat(old)
        os.mkdir(spare, dir_fd=parent)
        with _opened(os.open(spare, flags, dir_fd=parent)) as new:
            try:
                _move_entries(old, new)
                os.rename(spare, name, src_dir_fd=parent, dst_dir_fd=parent)
            except BaseException:
                _move_entries(new, old)
                os.rmdir(spare, dir_fd=parent)
                raise
            os.fchmod(new, stat.S_IMODE(before.st_mode))
            os.utime(new, ns=(before.st_atime_ns, before.st_mtime_ns))


def _move_entries(source: int, target: int) -> None:
    for name in os.listdir(source):
        try:
            os.rename(name, name, src_dir_fd=source, dst_dir_fd=target)
        except OSError as error:
            is_ours = os.lstat(name, dir_fd=source).st_dev == os.fstat(source).st_dev
            if error.errno != errno.EXDEV or not is_ours:
                raise
            _lift(source, name)
            os.rename(name, name, src_dir_fd=source, dst_dir_fd=target)


@contextmanager
def _opened(descriptor: int) -> Iterator[int]:
    try:
        yield descriptor
    finally:
        os.close(descriptor)
