"""A large project's copy, as a layer over a clean checkout; and which paths that layer holds."""

import os
import stat
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Self

from onrecord import limits
from onrecord.box import folders
from onrecord.box.plan import Layer, Mount, Plan
from onrecord.box.sandbox import layer as layers
from onrecord.box.workspace import clean_checkouts
from onrecord.box.workspace.unpacking import CheckoutShape, Unpacker
from onrecord.errors import Unavailable
from onrecord.git import Repo

_TRIAL = "mkdir a/b && mv a c && rm -r c"


class Layered:
    """Making one raises NoLayer if there can be none here."""

    def __init__(self, lease: clean_checkouts.Lease, upper: Path, root: Path) -> None:
        self._lease = lease
        try:
            _note_of(upper).write_text(lease.commit)
            self.layer = layers.mount(lease.tree, upper, root)
        except BaseException:
            lease.release()
            raise

    @classmethod
    def new(cls, repo: Repo, commit: str, shape: CheckoutShape, upper: Path, root: Path) -> Self:
        if not any(clean_checkouts.folder_of(repo).glob("*/tree")):
            _try_one(upper.with_name("trial"))
        return cls(clean_checkouts.lease(repo, commit, shape), upper, root)

    @classmethod
    def left_at(cls, upper: Path, repo: Repo, shape: CheckoutShape, root: Path) -> Self:
        """A layer whose owner died, over the same commit as before."""
        commit = _note_of(upper).read_text()
        return cls(clean_checkouts.lease(repo, commit, shape, exact=True), upper, root)

    def fill(self, repo: Repo, commit: str, git: Path) -> None:
        """Give `git` an index of the commit. If the checkout is of another, the layer takes the difference."""
        (git / "index").write_bytes(self._lease.index.read_bytes())
        if self._lease.commit != commit:
            Unpacker(repo, self.layer.root, git, self.layer).move(self._lease.commit, commit)

    def close(self) -> None:
        layers.unmount(self.layer)
        self._lease.release()


def touched(layer: Layer, submodules: Container[str]) -> dict[str, bool] | None:
    """Paths that cover every change, each with whether anything is there now. None if they are many, or unknown."""
    with suppress(OSError):
        found = dict(islice(_held(layer, "", submodules), limits.LAYER_PATHS + 1))
        if len(found) <= limits.LAYER_PATHS:
            return found
    return None


def _held(layer: Layer, folder: str, submodules: Container[str]) -> Iterator[tuple[str, bool]]:
    with os.scandir(layer.upper / folder) as found:
        entries = list(found)
    for entry in entries:
        path, mode = folder + entry.name, entry.stat(follow_symlinks=False).st_mode
        lower = layer.lower / path
        if entry.name == ".git" or (path in submodules and stat.S_ISDIR(mode)):
            continue
        if stat.S_ISCHR(mode):  # how an overlay marks what was removed
            yield path, False
        elif stat.S_ISDIR(mode) and lower.is_dir() and not lower.is_symlink():
            if "user.overlay.opaque" in os.listxattr(entry.path, follow_symlinks=False):
                yield path, True
            else:
                yield from _held(layer, f"{path}/", submodules)
        elif entry.name != "__pycache__" or lower.exists():
            yield path, True


def _note_of(upper: Path) -> Path:
    """Names the commit that a layer lies over."""
    return upper.with_suffix(".over")


def _try_one(folder: Path) -> None:
    """Before a checkout is made, see that a box can have a layer at all."""
    from onrecord.box.sandbox.box import Box

    (folder / "lower/a").mkdir(parents=True)
    try:
        layer = layers.mount(folder / "lower", folder / "upper", folder / "tree")
        try:
            mount = Mount(layer.root, Path("/tree"), "rw", layer)
            with Box(Plan(cwd=mount.target, mounts=(mount,), toolchains=False)) as box:
                done = box.run(["/bin/sh", "-c", _TRIAL], timeout=60)
        finally:
            layers.unmount(layer)
    except Unavailable as error:
        raise layers.NoLayer(error.cause) from None
    finally:
        folders.remove(folder)
    if done.exit_code != 0:
        raise layers.NoLayer(done.output)
