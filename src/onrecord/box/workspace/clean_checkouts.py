"""The clean checkouts that are kept of a large project, for boxes to have layers over.

Whoever uses one holds a shared lock on its folder, and only the holder of an exclusive lock changes or removes it.
It names its commit only while it is whole, so what a kill leaves half done is never used.
"""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from onrecord import config
from onrecord.box import folders
from onrecord.box.workspace.unpacking import CheckoutShape, Unpacker, git_files, write_git
from onrecord.git import GitError, Repo

_KEPT = 3  # of one project, unless more are in use
_STATE = "state.json"


class _State(Struct, frozen=True):
    commit: str
    shape: str  # a digest
    boot: str  # nothing is synced to disk, so after a restart it is checked once


class Lease(Struct, frozen=True):
    """A checkout that will not change until `release`, or the end of this process."""

    folder: Path
    commit: str
    lock: int

    @property
    def tree(self) -> Path:
        return self.folder / "tree"

    @property
    def index(self) -> Path:
        return self.folder / "git/index"

    def release(self) -> None:
        os.close(self.lock)


def top() -> Path:
    return config.home().absolute() / "checkouts"


def folder_of(repo: Repo) -> Path:
    return top() / hashlib.sha256(os.fsencode(repo.common)).hexdigest()[:16]


def lease(repo: Repo, commit: str, shape: CheckoutShape, *, exact: bool = False) -> Lease:
    """A checkout of the commit. If the one that is kept is in use, it comes as it is, unless `exact`."""
    wanted = _State(commit, hashlib.sha256(ascii(shape).encode()).hexdigest(), _boot())
    with _turn(folder_of(repo)) as project:
        kept = _whole(repo, project)
        for folder, state in kept.items():
            if state == wanted:
                return _shared(folder, commit)
        busy = []
        for folder, state in kept.items():
            if state.shape == wanted.shape and _can_move(repo, state.commit, commit):
                if not folders.is_unlocked(folder):
                    busy.append(folder)
                    continue
                (folder / _STATE).unlink()
                (folder / "git/index").touch()  # no file is newer, so git need read none again
                _unpacker(repo, folder).move(state.commit, commit)
                return _finished(folder, wanted)
        if busy and not exact:
            return _shared(busy[0], kept[busy[0]].commit)
        for folder in filter(folders.is_unlocked, list(kept)[_KEPT - 1 :]):
            _discard(folder)
        # A new name, since the git of an owner who was killed may still be writing under an old one.
        folder = project / os.urandom(8).hex()
        try:
            (folder / "tree").mkdir(parents=True)
            write_git(folder / "git", {"HEAD": f"{commit}\n", **git_files(shape, commit)})
            _unpacker(repo, folder).unpack(commit)
        except BaseException:
            folders.remove(folder)
            raise
        return _finished(folder, wanted)


def unused() -> list[Path]:
    """Every project's checkouts that no box has now, and those that were being removed."""
    return [folder for folder in sorted(top().glob("*/*")) if folders.is_unlocked(folder)]


def remove(folder: Path) -> None:
    """Remove a checkout, unless it has come into use."""
    with _turn(folder.parent):
        if not folders.is_unlocked(folder):
            return
        (folder / _STATE).unlink(missing_ok=True)
    folders.remove(folder)


@contextmanager
def _turn(project: Path) -> Iterator[Path]:
    """One process at a time chooses, changes or removes a project's checkouts. So one that is free stays free."""
    top().mkdir(mode=0o700, parents=True, exist_ok=True)
    project.mkdir(exist_ok=True)
    lock = os.open(project, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield project
    finally:
        fcntl.flock(lock, fcntl.LOCK_UN)  # another thread's child may have the descriptor too
        os.close(lock)


def _whole(repo: Repo, project: Path) -> dict[Path, _State]:
    """The checkouts that are complete, the last used first. Incomplete ones are removed."""
    found = {}
    for folder in project.iterdir():
        if folder.name == "trash":
            continue
        if state := _checked_state(repo, folder):
            found[folder] = state
        elif folders.is_unlocked(folder):
            _discard(folder)
    return dict(sorted(found.items(), key=lambda item: -(item[0] / _STATE).stat().st_mtime_ns))


def _checked_state(repo: Repo, folder: Path) -> _State | None:
    with suppress(OSError, msgspec.DecodeError, GitError):
        state = msgspec.json.decode((folder / _STATE).read_bytes(), type=_State)
        if not (folder / "git/index").is_file():
            return None
        if state.boot != _boot():
            _unpacker(repo, folder).run("diff-index", "--quiet", state.commit, "--")
            _record(folder, state := _State(state.commit, state.shape, _boot()))
        return state
    return None


def _can_move(repo: Repo, old: str, new: str) -> bool:
    """Not if attributes differ: they decide the bytes of files that git would not write again."""
    return repo.attempt("diff-tree", "-r", "--quiet", old, new, "--", "*.gitattributes") is not None


def _shared(folder: Path, commit: str) -> Lease:
    (folder / _STATE).touch()
    lock = os.open(folder, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_SH)
    return Lease(folder, commit, lock)


def _finished(folder: Path, state: _State) -> Lease:
    _record(folder, state)
    return _shared(folder, state.commit)


def _record(folder: Path, state: _State) -> None:
    (folder / "state.new").write_bytes(msgspec.json.encode(state))
    (folder / "state.new").replace(folder / _STATE)


def _discard(folder: Path) -> None:
    folders.throw_away(folder, folder.parent / "trash")


def _unpacker(repo: Repo, folder: Path) -> Unpacker:
    return Unpacker(repo, folder / "tree", folder / "git")


def _boot() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text()
