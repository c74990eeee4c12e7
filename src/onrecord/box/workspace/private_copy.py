"""A private copy of a commit for a box to work in, and the way back from it."""

import os
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from onrecord import limits
from onrecord.box import folders
from onrecord.box.plan import Layer, Mount
from onrecord.box.workspace import ignored
from onrecord.box.workspace.checkout import Checkout, Collected, check_out, store_mounts
from onrecord.box.workspace.unpacking import CheckoutShape
from onrecord.errors import BadInput, Unavailable
from onrecord.git import Repo, is_whole_id

if TYPE_CHECKING:
    from onrecord.box.workspace.layered import Layered

__all__ = ["Collected", "Workspace"]

_LAYER = "layer"  # in its folder
_LARGE_INDEX = 40_000  # bytes: some 500 files
_CLOCK_STEP_MS = 12  # the longest that is waited for; Linux dates files in steps of up to 10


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
        self._repo, self._folder = repo, folder.resolve()
        self._layered: Layered | None = None
        self._adopted = False
        self._collected = True
        self._rescue: Path | None = None
        self._lock = threading.Lock()
        if self._folder.exists() and any(self._folder.iterdir()):
            raise BadInput(
                f"{folder} is not empty, so it cannot hold a copy of the project.", "Remove it."
            )
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            self._folder.chmod(0o700)
            self.base = base if is_whole_id(base) else repo.commit(base)
            tree, git = self._folder / "tree", self._folder / "git"
            self._copy = check_out(repo, self.base, tree, git, make_layer=self._make_layer)
            self._result, self._clock = Collected(self.base), self._mark()
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise Unavailable(
                    f"Cannot copy the project: {error}.", "Check that path and the free space."
                ) from None
            raise
        self.mounts = (
            Mount(self._copy.tree, self.at, "rw", self._layer),
            *dict.fromkeys(_mounts(self._copy, self.at)),
        )
        # Otherwise `uv run` would rebuild the venv, and need the network.
        self.env = {"UV_NO_SYNC": "1"} if ".venv" in self._copy.overlays else {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def tree(self) -> Path:
        """The copy's files, as seen from outside a box."""
        return self._layer.view if self._layer else self._copy.tree

    def move_out(self, name: str, place: Path) -> None:
        """Take something that a box added. The copy is then fit only to be closed."""
        (self._written / name).rename(place)

    def exclude(self, paths: Sequence[str]) -> None:
        """Never take these paths for the agent's work. Call it before any box has had the copy."""
        if not paths:
            return
        self._copy.given.update(paths)
        lines = os.fsencode("".join(f"{ignored.pattern_for(path)}\n" for path in paths))
        for folder in (self._copy.trusted, self.tree / ".git"):
            with (folder / "info/exclude").open("ab") as file:
                file.write(lines)

    def adopt(self, earlier: Path) -> None:
        """Take the files of an earlier workspace's folder, whose owner died, in place of these."""
        (self._copy.trusted / "info/exclude").write_bytes(
            (earlier / "git/info/exclude").read_bytes()
        )
        self._close_layer()
        self._clock, self._adopted = None, True
        for name in ("tree", _LAYER):
            folders.remove(self._folder / name)
        if not (earlier / _LAYER).exists():
            (earlier / "tree").rename(self._copy.tree)
            return
        from onrecord.box.sandbox.layer import NoLayer
        from onrecord.box.workspace.layered import Layered

        copy = self._copy
        try:
            self._layered = Layered.left_at(earlier / _LAYER, self._repo, copy.shape, copy.tree)
        except NoLayer as error:
            raise Unavailable(
                f"The work that was left cannot be mounted: {error}.",
                f"The files that it changed are in {earlier / _LAYER}.",
            ) from None

    def collect(self) -> Collected:
        """Everything in the copy, as a commit in the user's repository. Later results descend from earlier ones."""
        with self._lock:
            if not self._is_unchanged():
                from onrecord.box.workspace import collector

                self._clock, self._collected, clock = None, False, self._mark()
                self._result = collector.collect(self._copy, self._layer, everywhere=self._adopted)
                self._clock, self._collected, self._rescue = clock, True, None
            return self._result

    @property
    def is_collected(self) -> bool:
        """False if the latest attempt to collect it failed."""
        return self._collected

    def rescue_to(self, place: Path) -> None:
        """On closing, move what the box wrote to this new path, unless it is collected after all."""
        self._rescue = place

    def close(self) -> None:
        written = self._written if self._rescue else None
        self._close_layer()
        if written and self._rescue:
            folders.remove(written / ".git")  # a hook or a filter may be waiting there
            written.rename(self._rescue)
        index = self._folder / "git" / "index"
        if self._trash and index.exists() and index.stat().st_size > _LARGE_INDEX:
            folders.throw_away(self._folder, self._trash)
        else:
            folders.remove(self._folder)

    @property
    def _layer(self) -> Layer | None:
        return self._layered.layer if self._layered else None

    @property
    def _written(self) -> Path:
        """The folder that takes a box's writes."""
        return self._layer.upper if self._layer else self._copy.tree

    def _make_layer(self, shape: CheckoutShape) -> Layer | None:
        """A small project is copied, which is as fast. So is any, where there can be no layer."""
        if _count_files(self._repo, self.base) < limits.LAYERED_FILES:
            return None
        from onrecord.box.sandbox.layer import NoLayer
        from onrecord.box.workspace.layered import Layered

        upper = self._folder / _LAYER
        try:
            self._layered = Layered.new(self._repo, self.base, shape, upper, self._folder / "tree")
        except NoLayer:
            folders.remove(upper)
            return None
        self._layered.fill(self._repo, self.base, self._folder / "git")
        return self._layer

    def _close_layer(self) -> None:
        if self._layered:
            self._layered.close()
            self._layered = None

    def _mark(self) -> float | None:
        """Date a file so that any later change is newer, though a file system's clock moves in steps.

        Returns the wall clock's setting, or None if the steps are too long to wait for.
        """
        mark, probe = self._folder / "mark", self._folder / "probe"
        mark.touch()
        for _ in range(_CLOCK_STEP_MS):
            probe.touch()
            if probe.stat().st_ctime_ns > mark.stat().st_mtime_ns:
                return _clock_setting()
            time.sleep(0.001)
        return None

    def _is_unchanged(self) -> bool:
        """Goes by when each inode last changed, which no box can set. Any doubt counts as a change."""
        if self._clock is None or abs(_clock_setting() - self._clock) > 0.001:
            return False
        newer = ["find", str(self._written), "-cnewer", "mark", "-print", "-quit"]
        try:
            found = subprocess.run(
                newer, cwd=self._folder, stdin=subprocess.DEVNULL, capture_output=True
            )
        except OSError:
            return False
        return not (found.returncode or found.stdout)


def _count_files(repo: Repo, commit: str) -> int:
    """Roughly. An index begins with the number of its entries."""
    with suppress(FileNotFoundError), (repo.common / "index").open("rb") as index:
        return int.from_bytes(index.read(12)[8:])
    return repo.run("ls-tree", "-rz", "--name-only", commit).count(b"\0")


def _clock_setting() -> float:
    """Constant until someone sets the clock, which could make a later change look older."""
    # A pause between the two readings lowers it.
    return max(time.time() - time.monotonic() for _ in range(3))


def _mounts(copy: Checkout, at: Path) -> Iterator[Mount]:
    yield from store_mounts(copy)
    for folder in copy.overlays:
        yield Mount(copy.repo.root / folder, at / folder, "overlay")
    for path, submodule in copy.submodules.items():
        if submodule:
            yield from _mounts(submodule, at / path)
