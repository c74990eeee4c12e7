"""Keeps a box from taking the machine down, and holds it to its budgets.

An ordinary user has no cgroups to rely on, so this polls: a box can overshoot by what it takes between two looks.
Kernel limits back it up where they exist. Each measure rests in proportion to its cost.

An agent that sets out to can hide use from a budget, in unattached System V memory or in a folder that it makes
unreadable. The floor on free disk space still holds.
"""

import os
import resource
import stat
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from onrecord import limits
from onrecord.box.folders import walk
from onrecord.box.plan import Plan

_INTERVAL = 0.1
_PAGE = resource.getpagesize()


class _View(NamedTuple):
    """Descriptors of a box's folders, opened before it could take away the permission to look."""

    root: int
    dev: int
    proc: int


class Watchdog:
    def __init__(self, plan: Plan, writable: Sequence[Path]) -> None:
        self._plan, self._writable = plan, writable
        self._boxes: dict[int, _View] = {}
        self._memory = plan.memory or int(_machine_memory() * limits.BOX_MEMORY_SHARE)
        self._reserves = {path: min(limits.DISK_RESERVE, _free(path) // 2) for path in writable}
        self._disks = {path.stat().st_dev for path in writable}
        self._stored_before = self._stored() if plan.disk else 0
        self._closed = threading.Event()
        # A closed descriptor's number may come to mean another file system.
        self._looking = threading.Lock()

    def restrain(self, pid: int) -> None:
        """Watch a box, and set the kernel's limits on its first process, from which the rest inherit them."""
        self._boxes[pid] = _View(
            *(os.open(f"/proc/{pid}/root/{name}", os.O_PATH) for name in ("", "dev", "proc"))
        )
        room = max(_free(path) - reserve // 2 for path, reserve in self._reserves.items())
        wanted = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: max(room, limits.MB)}
        if _counts_tasks_by_namespace():
            # Above our own limit, so that the breach is seen and named.
            wanted[resource.RLIMIT_NPROC] = limits.BOX_TASKS + 64
        for kind, value in wanted.items():
            hard = resource.getrlimit(kind)[1]
            value = value if hard == resource.RLIM_INFINITY else min(value, hard)
            resource.prlimit(pid, kind, (value, value))
        with suppress(OSError):
            # Out of memory, the kernel picks the box.
            Path(f"/proc/{pid}/oom_score_adj").write_text("1000")

    def forget(self, pid: int) -> None:
        with self._looking:
            for descriptor in self._boxes.pop(pid, ()):
                os.close(descriptor)

    def start(self, on_breach: Callable[[str], None]) -> None:
        def watch(measure: Callable[[], str | None], rest_factor: int) -> None:
            rest = _INTERVAL
            while not self._closed.wait(rest):
                started = time.thread_time()
                if self._boxes and (breach := measure()):
                    on_breach(breach)
                rest = max(_INTERVAL, (time.thread_time() - started) * rest_factor)

        for measure, rest_factor in ((self._pressure, 2), (self._holdings, 10)):
            threading.Thread(
                target=watch, args=(measure, rest_factor), name="watchdog", daemon=True
            ).start()

    def close(self) -> None:
        self._closed.set()

    def disk_breach(self, unlinked: int = 0) -> str | None:
        if self._plan.disk and self._stored() + unlinked - self._stored_before > self._plan.disk:
            return f"disk: the box wrote more than its budget of {_size(self._plan.disk)}"
        for path, reserve in self._reserves.items():
            if _free(path) < reserve:
                return f"disk: less than {_size(reserve)} was left free on this machine"
        return None

    def _pressure(self, unmapped: int = 0) -> str | None:
        processes = self._processes()
        tasks, resident = len(processes), 0
        for process in processes:
            if tasks > limits.BOX_TASKS:
                break
            if fields := _read(f"{process}/stat").rpartition(b")")[2].split():
                tasks, resident = tasks + int(fields[17]) - 1, resident + int(fields[21]) * _PAGE
        if tasks > limits.BOX_TASKS:
            return f"processes: the box ran more than {limits.BOX_TASKS:,} processes and threads at once"
        with self._looking:
            files = unmapped + sum(
                _used(view.root) + _used(view.dev) for view in list(self._boxes.values())
            )
        # Resident sizes count a shared page once for each process. The exact figure is slow, so it only confirms.
        # It is taken twice, since processes that end while it is being taken inflate the others' shares.
        exact = (sum(map(_proportional, processes)) for _ in range(2))
        if files + resident > self._memory and files + min(exact) > self._memory:
            return f"memory: the box used more than {_size(self._memory)}"
        if any(_free(path) < least for path, least in self._reserves.items()):
            return self.disk_breach()
        return None

    def _holdings(self) -> str | None:
        """Also counts what only open files hold: deleted ones on disk, and those that exist in memory alone."""
        held = {(found.st_dev, found.st_ino): found.st_blocks * 512 for found in self._unlinked()}
        on_disk = sum(size for (device, _), size in held.items() if device in self._disks)
        in_memory = sum(held.values()) - on_disk
        return self.disk_breach(on_disk) or (self._pressure(in_memory) if in_memory else None)

    def _unlinked(self) -> Iterator[os.stat_result]:
        for process in self._processes():
            with suppress(OSError), os.scandir(f"{process}/fd") as entries:
                for status in (entry.stat() for entry in entries):
                    if not status.st_nlink and stat.S_ISREG(status.st_mode):
                        yield status

    def _processes(self) -> list[str]:
        found: list[str] = []
        for view in list(self._boxes.values()):
            with suppress(OSError), os.scandir(f"/proc/self/fd/{view.proc}") as entries:
                found += [entry.path for entry in entries if entry.name.isdigit()]
        return found

    def _stored(self) -> int:
        return sum(
            max(found.st_blocks, 1) * 512 for top in self._writable for _, found in walk(top)
        )


def _read(path: str) -> bytes:
    with suppress(OSError), open(path, "rb", buffering=0) as file:  # noqa: PTH123 - thousands a second
        return file.read(4096)
    return b""


def _proportional(process: str) -> int:
    if words := _read(f"{process}/smaps_rollup").partition(b"\nPss:")[2].split():
        return int(words[0]) * limits.KB
    return int((_read(f"{process}/statm").split() or [b"0", b"0"])[1]) * _PAGE


def _machine_memory() -> int:
    container = (
        _read(f"/sys/fs/cgroup/{name}").strip()
        for name in ("memory.max", "memory/memory.limit_in_bytes")
    )
    physical = os.sysconf("SC_PHYS_PAGES") * _PAGE
    return min([physical, *(int(limit) for limit in container if limit.isdigit())])


def _counts_tasks_by_namespace() -> bool:
    """Before Linux 5.14, RLIMIT_NPROC would count the user's processes outside the box too."""
    major, minor = os.uname().release.replace("-", ".").split(".")[:2]
    return minor.isdigit() and (int(major), int(minor)) >= (5, 14)


def _free(path: Path) -> int:
    with suppress(OSError):
        found = os.statvfs(path)
        return found.f_bavail * found.f_frsize
    return 2**62  # it is gone, so it cannot fill


def _used(descriptor: int) -> int:
    with suppress(OSError):
        found = os.statvfs(descriptor)
        blocks, files = found.f_blocks - found.f_bfree, found.f_files - found.f_ffree
        return blocks * found.f_frsize + files * limits.KB
    return 0


def _size(amount: int) -> str:
    return f"{amount / limits.MB:,.0f} MB" if amount >= limits.MB else f"{amount:,} bytes"
