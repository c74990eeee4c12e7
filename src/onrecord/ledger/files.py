"""Locks and durable files in a ledger's folder, and what to say when the disk refuses."""

import errno
import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from onrecord import limits, suspension
from onrecord.errors import Unavailable

LOCK_SECONDS = 15.0  # as long as Fossil itself waits


def says_locked(said: str) -> bool:
    return "is locked" in said or "SQLITE_BUSY" in said


def trouble(folder: Path, error: object) -> Unavailable:
    """What Fossil, SQLite or the kernel said, as a cause and a next step."""
    said = str(error)
    if says_locked(said):
        return Unavailable(
            f"The ledger in {folder} is locked by another program.",
            "Close whatever holds it, such as `fossil sql` or `fossil rebuild`, and try again. Nothing is lost.",
        )
    if is_full(folder, said) or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT):
        return Unavailable(
            f"The disk that holds the ledger in {folder} is full.",
            "Free some space and try again. Nothing is lost.",
        )
    return Unavailable(
        f"The ledger in {folder} cannot be used: {said.rstrip('.')}.",
        "Check the folder's owner and permissions; if its files are damaged, restore a backup.",
    )


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise trouble(folder, error) from error


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Excludes other threads and processes. The folder itself is locked, so there is no lock file to lose."""
    with suspension.deferred(), explained(folder):
        deadline = time.monotonic() + LOCK_SECONDS
        handle = os.open(folder, os.O_RDONLY)
        try:
            pause = 0.0002
            while not _try_lock(handle):
                if time.monotonic() > deadline:
                    raise trouble(folder, "it is locked")
                time.sleep(pause := min(pause * 1.5, 0.01))
            try:
                yield
            finally:
                # Closing is not enough if a forked child shares the handle.
                fcntl.flock(handle, fcntl.LOCK_UN)
        finally:
            os.close(handle)


def private_folder(folder: Path) -> None:
    with explained(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)


def write_private(path: Path, data: bytes) -> None:
    """Whole or not at all, and readable by its owner alone."""
    draft = path.with_name(path.name + ".new")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def flush(path: Path) -> None:
    """Never for a database that this process has open: closing any handle on it drops SQLite's locks."""
    handle = os.open(path, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def remove_database(path: Path) -> None:
    for suffix in ("", "-journal", "-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def _try_lock(handle: int) -> bool:
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_full(folder: Path, said: str) -> bool:
    """SQLite reports some failures to grow a file as mere I/O errors, so the disk is asked too."""
    if "disk is full" in said:
        return True
    try:
        disk = os.statvfs(folder)
    except OSError:
        return False
    return disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < limits.MB // 4
