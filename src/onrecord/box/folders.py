"""Folders that a box may have written: walking, copying and removing them without following a link."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

from onrecord import text
from onrecord.errors import Unavailable

_TIME_TO_LOCK = 60  # seconds; a newer folder may be one that its owner has not locked yet
# A box can leave folders without permissions, or nested deeper than Python recurses. Neither tool follows links.
_REMOVE = 'rm -rf -- "$1" || { chmod -R u+rwx -- "$1"; rm -rf -- "$1"; }'


class Scratch:
    """A private temporary folder. It is locked while in use, so that a later one can clear what a crash left."""

    def __init__(self) -> None:
        import fcntl

        parent = Path(os.environ.get("TMPDIR") or "/tmp").resolve()
        prefix = f"onrecord-box-{os.getuid()}-"
        self.path = parent / (prefix + os.urandom(6).hex())
        try:
            self.path.mkdir(0o700)
        except OSError as error:
            raise Unavailable(
                f"Cannot make a temporary folder in {parent}: {error.strerror}.",
                "Free some space, or set TMPDIR.",
            ) from None
        self._lock = os.open(self.path, os.O_RDONLY)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        with suppress(OSError), os.scandir(parent) as entries:
            for entry in entries:
                if entry.name.startswith(prefix):
                    _remove_if_abandoned(Path(entry))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._lock >= 0:
            with suppress(OSError, RecursionError):  # it is seldom worth starting a program
                shutil.rmtree(self.path)
            if os.path.lexists(self.path):
                remove(self.path)
            os.close(self._lock)
            self._lock = -1


def _remove_if_abandoned(path: Path) -> None:
    import fcntl

    with suppress(OSError):
        lock = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            found = os.fstat(lock)
            if found.st_uid == os.getuid() and time.time() - found.st_mtime > _TIME_TO_LOCK:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                remove(path)
        finally:
            os.close(lock)


def is_unlocked(folder: Path) -> bool:
    """Whether the folder is there, and nobody holds a lock on it."""
    import fcntl

    with suppress(OSError):
        lock = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.flock(lock, fcntl.LOCK_UN)
            return True
        finally:
            os.close(lock)
    return False


def copy(source: Path, target: Path) -> None:
    command = ["cp", "-RP", "--preserve=mode,timestamps", "--reflink=auto"]
    done = subprocess.run([*command, source.resolve(), target], capture_output=True)
    if done.returncode:
        cause = text.one_line(text.decode(done.stderr), 300)
        raise Unavailable(f"Cannot copy {source} to {target}: {cause}", "Free some space there.")


def remove(path: Path) -> None:
    _shell(_REMOVE, path)


def throw_away(path: Path, trash: Path) -> None:
    """Move a folder into `trash` and empty that without waiting, along with anything that a crash left there."""
    try:
        trash.mkdir(mode=0o700, exist_ok=True)
        path.rename(trash / os.urandom(8).hex())
    except OSError:
        return remove(path)
    return _shell(f'for each in "$1"/*; do set -- "$each"; {_REMOVE}; done &', trash)


def _shell(script: str, path: Path) -> None:
    subprocess.run(
        ["/bin/sh", "-c", script, "sh", path.absolute()],
        cwd="/",
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # a second Ctrl-C should not leave half a folder
    )


def walk(top: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Everything below a folder, with its own status. What vanishes or cannot be read is passed over."""
    waiting = [str(top)]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                try:
                    yield entry.path, entry.stat(follow_symlinks=False)
                except OSError:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)


def below(path: Path, top: Path) -> bool:
    """`path.is_relative_to(top)` for absolute paths, many times faster."""
    return f"{path}/".startswith(str(top).rstrip("/") + "/")


def through_link(top: Path, relative: Path | str) -> bool:
    """Whether any step from a folder down to a path, the last included, is a symbolic link."""
    return any((top := top / part).is_symlink() for part in Path(relative).parts)
