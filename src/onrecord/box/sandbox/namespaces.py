"""Finishing a box from outside, before its command starts: listening sockets on its loopback, and its overlays.

A short-lived child joins the box's namespaces, does both, and passes the sockets back. So a box needs no relay inside,
and overlays work with any bubblewrap. It takes a child because a process with threads cannot join a user namespace.
"""

import fcntl
import os
import socket
import stat
import struct
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from onrecord.box.folders import walk
from onrecord.box.sandbox.kernel import libc, must
from onrecord.box.sandbox.layout import EMPTY, LAYERS, MountLayout, Overlay

_NS_GET_USERNS, _NOSUID_NODEV, _MNT_DETACH = 0xB701, 6, 2
_READ_ONLY, _BIND = 1, 4096
_OPEN_TREE, _MOVE_MOUNT, _HERE, _CLONE_RECURSIVELY, _FROM_DESCRIPTOR = 428, 429, -100, 0x8001, 4


class NoOverlay(Exception):
    """The kernel, or the file system of the temporary folder, refused an overlay."""


def furnish(pid: int, ports: Sequence[int], layout: MountLayout) -> list[socket.socket]:
    """One listening socket for each port, in the network namespace of process `pid`."""
    overlays, sealed, sockets = layout.overlays, layout.sealed, layout.sockets
    ours, theirs = socket.socketpair()

    def child() -> None:
        try:
            _join(pid)
            listeners = [socket.create_server(("127.0.0.1", port), backlog=128) for port in ports]
            numbers = struct.pack(f"{len(ports)}i", *(listener.fileno() for listener in listeners))
            _seal(sealed, sockets)
            answer = b"ready" if _mount(overlays) else b"overlay"
            theirs.sendmsg([answer], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, numbers)])
        except OSError as error:
            theirs.send(str(error).encode())
        finally:
            os._exit(0)

    with ours, theirs:
        # A fork that is safe beside threads; nothing is executed.
        subprocess.run(["/bin/true"], preexec_fn=child)
        theirs.close()
        answer, numbers, _, _ = socket.recv_fds(ours, 1024, len(ports))
    listeners = [socket.socket(fileno=number) for number in numbers]
    for listener in listeners:
        listener.set_inheritable(False)
    if answer == b"ready":
        return listeners
    for listener in listeners:
        listener.close()
    if answer == b"overlay":
        raise NoOverlay
    raise OSError(f"cannot enter the box's namespaces: {answer.decode()}")


def connect_inside(pid: int, port: int) -> socket.socket | None:
    """A connection to a port on the loopback of process `pid`, if anything listens there."""
    ours, theirs = socket.socketpair()

    def child() -> None:
        try:
            _join(pid)
            for family, address in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
                inside = socket.socket(family)
                if inside.connect_ex((address, port)) == 0:
                    socket.send_fds(theirs, [b"ready"], [inside.fileno()])
                    break
        finally:
            os._exit(0)

    with ours, theirs:
        subprocess.run(["/bin/true"], preexec_fn=child)
        theirs.close()
        _, numbers, _, _ = socket.recv_fds(ours, 16, 1)
    if not numbers:
        return None
    os.set_inheritable(numbers[0], False)
    return socket.socket(fileno=numbers[0])


def enter(mounts: int) -> None:
    """Join a mount namespace, and the user namespace that owns it. Only a process with one thread can."""
    for namespace in (fcntl.ioctl(mounts, _NS_GET_USERNS), mounts):
        must(libc.setns(namespace, 0))


def mount_overlay(target: Path, lower: str, upper: str, work: str) -> bool:
    # Without `volatile`, leaving the box would flush the whole file system to disk.
    options = f"lowerdir={lower},upperdir={upper},workdir={work},userxattr,index=off,volatile"
    return not libc.mount(b"overlay", bytes(target), b"overlay", _NOSUID_NODEV, options.encode())


def _join(pid: int) -> None:
    network, mounts = (os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY) for kind in ("net", "mnt"))
    for namespace in (fcntl.ioctl(network, _NS_GET_USERNS), network, mounts):
        must(libc.setns(namespace, 0))


def _seal(folders: Mapping[Path, list[Path]], sockets: Sequence[Path]) -> None:
    """A read-only mount lets a program connect to a socket, and an overlay does not, even to one that is made later.

    Where there can be no overlay, the sockets that are there now are covered.
    """
    found, options = list(sockets), f"lowerdir=.:{EMPTY}".encode()
    for folder, covered in folders.items():
        if not os.access(folder, os.X_OK):
            continue
        with _keeping(covered):
            os.chdir(folder)
            flags = _NOSUID_NODEV | _READ_ONLY
            if libc.mount(b"overlay", bytes(folder), b"overlay", flags, options):
                found += [Path(name) for name, it in walk(folder) if stat.S_ISSOCK(it.st_mode)]
    for path in found:
        if os.access(path, os.F_OK) and path.is_socket():
            libc.mount(b"/dev/null", bytes(path), None, _BIND, None)


def _mount(overlays: Sequence[Overlay]) -> bool:
    for overlay in overlays:
        upper, work = LAYERS / overlay.layer, LAYERS / f"work-{os.urandom(6).hex()}"
        with suppress(FileExistsError):
            upper.mkdir()
        work.mkdir()
        with _keeping(overlay.covered):
            os.chdir(overlay.target)  # so that no path needs escaping among the options
            if not mount_overlay(overlay.target, ".", str(upper), str(work)):
                return False
    if overlays:
        must(libc.umount2(bytes(LAYERS), _MNT_DETACH))
    return True


@contextmanager
def _keeping(covered: Sequence[Path]) -> Iterator[None]:
    """Put these mounts back on top of what is mounted meanwhile."""
    clones = {path: _clone_mount(path) for path in covered if path.exists()}
    yield
    for path, mount in clones.items():
        must(libc.syscall(_MOVE_MOUNT, mount, b"", _HERE, bytes(path), _FROM_DESCRIPTOR))


def _clone_mount(path: Path) -> int:
    return must(libc.syscall(_OPEN_TREE, _HERE, bytes(path), _CLONE_RECURSIVELY))
