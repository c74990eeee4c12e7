"""A private copy of a commit for a box to work in, and the way back from it."""

import os
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from onrecord.box import folders
from onrecord.box.plan import Mount
from onrecord.box.workspace import ignored
from onrecord.box.workspace.checkout import Checkout, Result, check_out, store_mounts
from onrecord.errors import BadInput, Unavailable
from onrecord.git import Repo

__all__ = ["Result", "Workspace"]

_LARGE_INDEX = 40_000  # bytes: some 500 files


class Workspace:
    """`folder` must be new or empty. It is the workspace's own, and goes when that closes.

    Deleting a large copy takes as long as making it, so with `trash` nobody waits for that.
    """

    def __init__(
        self,
        repo: Repo,
        base: str,
        folder: Path,
        *,
        at: Path | None = None,
        trash: Path | None = None,
    ) -> None:
        self.at = at or repo.root
        self._trash = trash
        self._folder = folder.absolute()
        self._lock = threading.Lock()
        if self._folder.exists() and any(self._folder.iterdir()):
            raise BadInput(
                f"{folder} is not empty, so it cannot hold a copy of the project.", "Remove it."
            )
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._folder.chmod(0o700)
            self.base = base if len(base) in (40, 64) and base.isalnum() else repo.commit(base)
            self._copy = check_out(repo, self.base, self._folder / "tree", self._folder / "git")
            self._result, self._clock = Result(self.base), self._mark()
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise Unavailable(
                    f"Cannot copy the project: {error}.", "Check that path and the free space."
                ) from None
            raise
        self.mounts = (
            Mount(self._copy.tree, self.at, "rw"),
            *dict.fromkeys(_mounts(self._copy, self.at)),
        )
        has_venv = ".venv" in self._copy.overlays
        self.env = (
            {"UV_NO_SYNC": "1"} if has_venv else {}
        )  # or `uv run` would rebuild it, and need the network

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def tree(self) -> Path:
        """The copy's files, as seen from outside a box."""
        return self._copy.tree

    def exclude(self, paths: Sequence[str]) -> None:
        """Never take these paths for the agent's work. Call it before any box has had the copy."""
        if not paths:
            return
        lines = os.fsencode("".join(f"{ignored.pattern_for(path)}\n" for path in paths))
        for folder in (self._copy.trusted, self.tree / ".git"):
            with (folder / "info/exclude").open("ab") as file:
                file.write(lines)

    def adopt(self, earlier: Path) -> None:
        """Take the files of an earlier workspace's folder, whose owner died, in place of these."""
        (self._copy.trusted / "info/exclude").write_bytes(
            (earlier / "git/info/exclude").read_bytes()
        )
        self.tree.rename(self._folder / "unused")
        (earlier / "tree").rename(self.tree)
        self._clock = None

    def collect(self) -> Result:
        """Everything in the copy, as a commit in the user's repository. Later results descend from earlier ones."""
        with self._lock:
            if not self._is_unchanged():
                from onrecord.box.workspace import collector

                self._clock, clock = None, self._mark()
                self._result, self._clock = collector.collect(self._copy), clock
            return self._result

    def close(self) -> None:
        index = self._folder / "git" / "index"
        if self._trash and index.exists() and index.stat().st_size > _LARGE_INDEX:
            folders.throw_away(self._folder, self._trash)
        else:
            folders.remove(self._folder)

    def _mark(self) -> float | None:
        """Date a file so that any later change is newer, though a file system's clock moves in steps.

        Returns the wall clock's setting, or None if the steps are too long to wait for.
        """
        mark, probe = self._folder / "mark", self._folder / "probe"
        mark.touch()
        for _ in range(12):
            probe.touch()
            if probe.stat().st_ctime_ns > mark.stat().st_mtime_ns:
                return _clock_setting()
            time.sleep(0.001)
        return None

    def _is_unchanged(self) -> bool:
        """Goes by when each inode last changed, which no box can set. Any doubt counts as a change."""
        if self._clock is None or abs(_clock_setting() - self._clock) > 0.001:
            return False
        newer = ["find", "tree", "-cnewer", "mark", "-print", "-quit"]
        try:
            found = subprocess.run(
                newer, cwd=self._folder, stdin=subprocess.DEVNULL, capture_output=True
            )
        except OSError:
            return False
        return not (found.returncode or found.stdout)


def _clock_setting() -> float:
    """Constant until someone sets the clock, which could make a later change look older."""
    return max(
        time.time() - time.monotonic() for _ in range(3)
    )  # a pause between the two readings lowers it


def _mounts(copy: Checkout, at: Path) -> Iterator[Mount]:
    yield from store_mounts(copy)
    for folder in copy.overlays:
        yield Mount(copy.repo.root / folder, at / folder, "overlay")
    for path, submodule in copy.submodules.items():
        if submodule:
            yield from _mounts(submodule, at / path)
