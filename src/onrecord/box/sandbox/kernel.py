"""System calls made through the C library, since conda's builds of Python, among others, leave them out of `os`."""

import ctypes
import os
import signal

_PIDFD_SEND_SIGNAL, _PIDFD_OPEN = 424, 434  # the same on every architecture
_CLOSE_ON_EXEC = 1
# The name for Windows only lets that system import this module.
libc = ctypes.CDLL(None if os.name == "posix" else "msvcrt", use_errno=True)


def must(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def memory_file() -> int:
    return must(libc.memfd_create(b"onrecord", _CLOSE_ON_EXEC))


def process_handle(pid: int) -> int:
    """Unlike its id, a handle never comes to mean another process."""
    return must(libc.syscall(_PIDFD_OPEN, pid, 0))


def kill(handle: int) -> None:
    must(libc.syscall(_PIDFD_SEND_SIGNAL, handle, int(signal.SIGKILL), None, 0))
