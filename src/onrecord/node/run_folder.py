"""A run's folder on its node: the lock that shows a process has it, its progress, and a response not yet sent."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from onrecord import masking
from onrecord.box import folders
from onrecord.ledger import files
from onrecord.ledger.base import Login
from onrecord.turn import Receipt, Remark
from onrecord.witness.report import UserTurn

_RESERVED = "reserved"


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
            # Its last holder may have just removed it.
            if os.path.samestat(os.fstat(lock), path.stat()):
                return cls(path, lock)
        if lock is not None:
            os.close(lock)
        return None

    def reserve(self) -> None:
        """Mark the record as one that only this process is to run, even once the process is gone."""
        (self.path / _RESERVED).touch()

    def report(self, update: Receipt | Remark) -> None:
        """Add to what `Progress` reads."""
        line = msgspec.json.encode(masking.mask_within(msgspec.to_builtins(update))) + b"\n"
        # A full disk must not end the run here.
        with suppress(OSError), (self.path / "progress").open("ab") as file:
            file.write(line)

    def keep(self, sends: list[PendingSend]) -> None:
        """Save the response and what goes with it, in case this process ends before the hub is back."""
        files.write_private(self.path / "outbox", msgspec.msgpack.encode(sends))

    def kept(self) -> list[PendingSend] | None:
        outbox = self.path / "outbox"
        if not outbox.exists():
            return None
        return msgspec.msgpack.decode(outbox.read_bytes(), type=list[PendingSend])

    def release(self, *, clear: bool) -> None:
        if clear:
            try:
                (self.path / "progress").unlink(missing_ok=True)
                (self.path / _RESERVED).unlink(missing_ok=True)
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
        return (update for update in self.updates() if isinstance(update, Receipt))

    def updates(self) -> Iterator[Receipt | Remark]:
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            file.seek(self._offset)
            for line in file:
                if line.endswith(b"\n"):
                    self._offset += len(line)
                    with suppress(msgspec.DecodeError):
                        fields = msgspec.json.decode(line)
                        if "kind" in fields:
                            yield msgspec.convert(fields, Receipt)
                        else:
                            yield msgspec.convert(fields, Remark)


class Held:
    """What a terminal session has not sent yet, where `accept` can find it, or the node after a crash."""

    def __init__(self, node_folder: Path, run: str) -> None:
        self._folder = _path(node_folder, run)

    def keep_words(self, words: list[UserTurn]) -> None:
        """The user's words in the turn under way."""
        with suppress(OSError):  # a full disk must not end the run here
            self._write("words", words)

    def words(self) -> list[UserTurn]:
        with suppress(FileNotFoundError):
            return msgspec.msgpack.decode(
                (self._folder / "words").read_bytes(), type=list[UserTurn]
            )
        return []

    def keep_order(self, checkin: str, order: PendingSend) -> None:
        """The records that would test and audit a check-in. Sending them twice is sending them once."""
        self._write(f"order-{checkin}", order)

    def order(self, checkin: str | None) -> PendingSend | None:
        with suppress(FileNotFoundError):
            kept = (self._folder / f"order-{checkin}").read_bytes()
            return msgspec.msgpack.decode(kept, type=PendingSend)
        return None

    def _write(self, name: str, value: object) -> None:
        draft = self._folder / f"{name}.new"
        draft.write_bytes(msgspec.msgpack.encode(value))
        draft.rename(self._folder / name)


def runs_with_a_folder(node_folder: Path) -> list[str]:
    return [path.name for path in (node_folder / "runs").glob("*")]


def reserved(node_folder: Path) -> list[str]:
    return [path.parent.name for path in (node_folder / "runs").glob(f"*/{_RESERVED}")]


def _path(node_folder: Path, run: str) -> Path:
    return node_folder / "runs" / run
