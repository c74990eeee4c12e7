"""The system calls that a box may not make, as a classic BPF program.

A deny list: it closes the ways into another process, the terminal, new namespaces and the kernel's rarely used
interfaces, and leaves compilers and test runners alone. Calls of a foreign ABI, numbered otherwise, all fail.
"""

import errno
import struct

MACHINES = ("x86_64", "aarch64")
_AUDIT_ARCH = (0xC000003E, 0xC00000B7)

# name: its number on each of MACHINES
DENIED = {
    "ptrace": (101, 117),
    "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271),
    "pidfd_getfd": (438, 438),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "syslog": (103, 116),
    "acct": (163, 89),
    "quotactl": (179, 60),
    "setns": (308, 268),
    "mount": (165, 40),
    "umount2": (166, 39),
    "pivot_root": (155, 41),
    "open_tree": (428, 428),
    "move_mount": (429, 429),
    "fsopen": (430, 430),
    "fspick": (433, 433),
    "mount_setattr": (442, 442),
    "open_by_handle_at": (304, 265),
    "init_module": (175, 105),
    "finit_module": (313, 273),
    "delete_module": (176, 106),
    "kexec_load": (246, 104),
    "kexec_file_load": (320, 294),
}
# A filter cannot see these calls' arguments. Told that they do not exist, libraries fall back to older calls.
ABSENT = {"clone3": (435, 435), "io_uring_setup": (425, 425)}
_CLONE, _UNSHARE, _IOCTL, _SOCKET = (56, 220), (272, 97), (16, 29), (41, 198)
_CLONE_NEWUSER = 0x10000000
_TIOCSTI, _TIOCLINUX = 0x5412, 0x541C
_AF_ALG, _AF_VSOCK = 38, 40
_X32 = 0x40000000

SECCOMP = (317, 277)
PLAIN_RENAME = 82  # only x86-64 has it; the others take a folder's descriptor before the path
_RENAMES = ((PLAIN_RENAME, 264, 316), (38, 276))  # for each of MACHINES
STEP_BYTES = 8

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_BITS, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCH, _ARGUMENTS = 0, 4, 16  # offsets in struct seccomp_data
_ALLOW, _FAIL, _REPORT = 0x7FFF0000, 0x00050000, 0x7FC00000


def program(machine: str) -> bytes:
    column = MACHINES.index(machine)
    code = (
        _step(_LOAD, _ARCH)
        + _step(_IF_EQUAL, _AUDIT_ARCH[column], yes=1)
        + _step(_RETURN, _FAIL | errno.ENOSYS)
    )
    code += _step(_LOAD, _NUMBER) + _fail(_IF_AT_LEAST, _X32, errno.ENOSYS)
    for calls, error in ((DENIED, errno.EPERM), (ABSENT, errno.ENOSYS)):
        code += b"".join(_fail(_IF_EQUAL, numbers[column], error) for numbers in calls.values())
    for numbers, argument, test, values in (
        (_CLONE, 0, _IF_BITS, (_CLONE_NEWUSER,)),
        (_UNSHARE, 0, _IF_BITS, (_CLONE_NEWUSER,)),
        (_IOCTL, 1, _IF_EQUAL, (_TIOCSTI, _TIOCLINUX)),
        (_SOCKET, 0, _IF_EQUAL, (_AF_ALG, _AF_VSOCK)),  # a vsock ignores network namespaces
    ):
        # The low half, which is all that the kernel reads.
        body = _step(_LOAD, _ARGUMENTS + 8 * argument)
        body += b"".join(_fail(test, value, errno.EPERM) for value in values)
        body += _step(_RETURN, _ALLOW)
        code += _step(_IF_EQUAL, numbers[column], no=len(body) // STEP_BYTES) + body
    return code + _step(_RETURN, _ALLOW)


def reporting_renames(machine: str) -> bytes:
    """A second filter, under which each rename waits for a listener. The first one's refusals prevail."""
    code = _step(_LOAD, _NUMBER)
    for number in _RENAMES[MACHINES.index(machine)]:
        code += _step(_IF_EQUAL, number, no=1) + _step(_RETURN, _REPORT)
    return code + _step(_RETURN, _ALLOW)


def _step(operation: int, value: int, yes: int = 0, no: int = 0) -> bytes:
    return struct.pack("<HBBI", operation, yes, no, value)


def _fail(test: int, value: int, error: int) -> bytes:
    return _step(test, value, no=1) + _step(_RETURN, _FAIL | error)
