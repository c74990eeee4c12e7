"""A run's folder on its node: the lock that shows a process has it, its progress, and a response not yet sent."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from onrecord.box import folders
from onrecord.ledger.base import Login
from onrecord.turn import Receipt


class PendingSend(Struct, frozen=True):
    """Artifacts that go to the hub in one request."""

    artifacts: tuple[bytes, ...]
    login: Login | None = None  # None: the node's own
    node_may_send: bool = True  # if the hub refuses that login


class RunFolder:
    def __init__(self, path: Path, lock: int) -> None:
        self.path = path
        self._lock = lock

    @classmethod
    def take(cls, node_folder: Path, run: str) -> "RunFolder | None":
        """None if a live process has it. The kernel frees the lock however that process ends."""
        path = _path(node_folder, run)
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = None
        with suppress(BlockingIOError, FileNotFoundError):
            lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.path.samestat(
                os.fstat(lock), path.stat()
            ):  # its last holder did not just remove it
                return cls(path, lock)
        if lock is not None:
            os.close(lock)
        return None

    def report(self, receipt: Receipt) -> None:
        with (
            suppress(OSError),
            (self.path / "progress").open("ab") as file,
        ):  # a full disk must not end the run here
            file.write(msgspec.json.encode(receipt) + b"\n")

    def keep(self, parcels: list[PendingSend]) -> None:
        draft = self.path / "outbox.new"
        with draft.open("wb") as file:
            file.write(msgspec.msgpack.encode(parcels))
            file.flush()
            os.fsync(file.fileno())
        draft.rename(self.path / "outbox")

    def kept(self) -> list[PendingSend] | None:
        outbox = self.path / "outbox"
        return (
            msgspec.msgpack.decode(outbox.read_bytes(), type=list[PendingSend])
            if outbox.exists()
            else None
        )

    def release(self, *, clear: bool) -> None:
        if clear:
            try:
                (self.path / "progress").unlink(missing_ok=True)
                self.path.rmdir()
            except OSError:  # a crash left its copy of the project, or a response was saved
                folders.remove(self.path)
        os.close(self._lock)


class Progress:
    """Reads the receipts of a run on this machine as they come, before the ledger has them."""

    def __init__(self, node_folder: Path, run: str) -> None:
        self._path = _path(node_folder, run) / "progress"
        self._offset = 0

    def news(self) -> Iterator[Receipt]:
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                if line.endswith(b"\n"):
                    self._offset += len(line)
                    with suppress(msgspec.DecodeError):
                        yield msgspec.json.decode(line, type=Receipt)


def desks(node_folder: Path) -> list[str]:
    return [path.name for path in (node_folder / "runs").glob("*")]


def _path(node_folder: Path, run: str) -> Path:
    return node_folder / "runs" / run
