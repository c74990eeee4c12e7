import errno
import os
import struct

import pytest

from onrecord.box.sandbox import seccomp
from tests.box.helpers import python

ARCHES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}


def judge(machine, number, *arguments, arch=None):
    """Runs the filter as the kernel would. The error that a call gets, or 0."""
    data = struct.pack(
        "<II8x6Q", number, arch or ARCHES[machine], *arguments, *[0] * (6 - len(arguments))
    )
    steps, at, value = list(struct.iter_unpack("<HBBI", seccomp.program(machine))), 0, 0
    while True:
        operation, yes, no, constant = steps[at]
        at += 1
        if operation == 0x06:
            return constant & 0xFFFF
        if operation == 0x20:
            (value,) = struct.unpack_from("<I", data, constant)
        else:
            at += (
                yes
                if {0x15: value == constant, 0x35: value >= constant, 0x45: value & constant}[
                    operation
                ]
                else no
            )


@pytest.mark.parametrize(
    ("machine", "read", "ptrace", "ioctl", "clone"),
    [("x86_64", 0, 101, 16, 56), ("aarch64", 63, 117, 29, 220)],
)
def test_the_filter_on_each_machine(machine, read, ptrace, ioctl, clone):
    assert (
        judge(machine, read) == judge(machine, ioctl, 0, 0x5401) == judge(machine, clone, 17) == 0
    )
    assert judge(machine, ptrace) == judge(machine, clone, 0x10000011) == errno.EPERM
    assert (
        judge(machine, ioctl, 0, 0x5412)
        == judge(machine, ioctl, 0, 1 << 32 | 0x5412)
        == errno.EPERM
    )
    assert (
        judge(machine, read, arch=0x40000003) == judge(machine, 0x40000000 | ptrace) == errno.ENOSYS
    )


@pytest.mark.system
def test_the_kernel_applies_it_and_ordinary_work_passes(box):
    column = seccomp.MACHINES.index(os.uname().machine)
    code = f"""
import ctypes, subprocess, termios, threading
libc = ctypes.CDLL(None, use_errno=True)
def error(result): return ctypes.get_errno() if result < 0 else 0
print(error(libc.syscall({seccomp.DENIED["pidfd_getfd"][column]}, -1, 0, 0)), error(libc.ptrace(0, 0, 0, 0)))
print(error(libc.ioctl(0, termios.TIOCSTI, b"x")), error(libc.unshare(0x10000000)))
threading.Thread(target=lambda: print(subprocess.call(["true"]))).start()
"""
    assert python(box(), code).split() == [str(errno.EPERM)] * 4 + ["0"]
