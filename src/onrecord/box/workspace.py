"""A private copy of a commit for a box to work in, and the way back from it."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from onrecord.box import folders
from onrecord.box.checkout import Checkout, Result, check_out, store_mounts
from onrecord.box.plan import Mount
from onrecord.errors import BadInput, Unavailable
from onrecord.git import Repo

__all__ = ["Result", "Workspace"]

_Stamps = dict[str, tuple[int, int]]  # path -> when its inode last changed, which no box can set; and the inode


class Workspace:
    """`folder` must be new or empty. It is the workspace's own, and goes when that closes."""

    def __init__(self, repo: Repo, base: str, folder: Path, *, at: Path | None = None) -> None:
        self.at = at or repo.root
        self._folder = folder.absolute()
        self._lock = threading.Lock()
        if self._folder.exists() and any(self._folder.iterdir()):
            raise BadInput(f"{folder} is not empty, so it cannot hold a copy of the project.", "Remove it.")
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._folder.chmod(0o700)
            self.base = base if len(base) in (40, 64) and base.isalnum() else repo.commit(base)
            self._copy = check_out(repo, self.base, self._folder / "tree", self._folder / "git")
            self._last = Result(self.base), self._stamps()
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise Unavailable(f"Cannot copy the project: {error}.", "Check that path and the free space.") from None
            raise
        self.mounts = (Mount(self._copy.tree, self.at, "rw"), *dict.fromkeys(_mounts(self._copy, self.at)))
        has_venv = ".venv" in self._copy.overlays
        self.env = {"UV_NO_SYNC": "1"} if has_venv else {}  # or `uv run` would rebuild it, and need the network

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def collect(self) -> Result:
        """Everything in the copy, as a commit in the user's repository. Later results descend from earlier ones."""
        with self._lock:
            result, before = self._last
            if before is None or before != self._read_stamps():
                from onrecord.box import collector

                stamps = self._stamps()
                result = collector.collect(self._copy)
                self._last = result, stamps
            return result

    def close(self) -> None:
        folders.remove(self._folder)

    def _read_stamps(self) -> _Stamps:
        return {path: (found.st_ctime_ns, found.st_ino) for path, found in folders.walk(self._copy.tree)}

    def _stamps(self) -> _Stamps | None:
        """Stamps that any later change must alter, or None: a file system's clock moves in steps."""
        stamps = self._read_stamps()
        newest = max(stamps.values(), default=(0, 0))[0]
        clock = self._folder / "clock"
        for _ in range(12):
            clock.touch()
            if clock.stat().st_ctime_ns > newest:
                return stamps
            time.sleep(0.001)
        return None


def _mounts(copy: Checkout, at: Path) -> Iterator[Mount]:
    yield from store_mounts(copy)
    for folder in copy.overlays:
        yield Mount(copy.repo.root / folder, at / folder, "overlay")
    for path, submodule in copy.submodules.items():
        if submodule:
            yield from _mounts(submodule, at / path)
