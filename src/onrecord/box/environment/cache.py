"""What `setup` made, kept by a key. A box sees it only under an overlay, so nothing that runs later can change it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from onrecord import config
from onrecord.box import folders

_UNUSED_DAYS = 14  # then a result is removed when another is made
_INDEX = "made.json"


class Made(Struct, frozen=True, kw_only=True):
    """Each path is of a file, a link or a whole folder."""

    tree: tuple[str, ...] = ()  # from the project's root
    home: tuple[str, ...] = ()  # from the box's HOME
    variables: dict[str, str] = {}  # with which later commands find it
    run: str | None = None  # the run that it is private to


class CacheEntry(Struct, frozen=True):
    folder: Path  # holds `tree` and `home`
    made: Made


def top() -> Path:
    return config.home() / "setups"


def find(key: str) -> CacheEntry | None:
    index = top() / key / _INDEX
    try:
        made = msgspec.json.decode(index.read_bytes(), type=Made)
        index.touch()
    except (OSError, msgspec.DecodeError):
        return None
    return CacheEntry(index.parent, made)


@contextmanager
def in_use(entry: CacheEntry) -> Iterator[None]:
    """Keep a result from counting as unused. A terminal session may have it for days."""
    import fcntl

    lock = os.open(entry.folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield
    finally:
        os.close(lock)


@contextmanager
def making(key: str) -> Iterator[Path]:
    """A folder to make a result in. Others who want the same key wait. It is removed unless `finish` was called."""
    import fcntl

    top().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = top() / key
    with (top() / f"{key}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            if not find(key):
                folders.remove(folder)  # what a crash left
                folder.mkdir()
            yield folder
        finally:
            if not find(key):
                folders.remove(folder)


def finish(folder: Path, made: Made) -> CacheEntry:
    fresh = folder / "made.new"
    fresh.write_bytes(msgspec.json.encode(made))
    fresh.replace(folder / _INDEX)
    for old in unused(_UNUSED_DAYS):
        remove(old)
    return CacheEntry(folder, made)


def unused(days: float) -> list[Path]:
    """The folders of results that no box has had for so long."""
    found = []
    for lock in top().glob("*.lock"):
        folder = lock.with_suffix("")
        with suppress(OSError):
            latest = (folder / _INDEX if (folder / _INDEX).exists() else lock).stat().st_mtime
            is_in_use = folder.exists() and not folders.is_unlocked(folder)
            if time.time() - latest > days * 86400 and not is_in_use:
                found.append(folder)
    return found


def remove(folder: Path) -> None:
    (folder / _INDEX).unlink(missing_ok=True)  # first, so that nobody finds half a result
    folders.remove(folder)
    with suppress(OSError):
        os.unlink(f"{folder}.lock")  # noqa: PTH108
