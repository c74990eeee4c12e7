"""Scratch trees of a user's repository. Neither its index nor its object store is written to."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from onrecord import limits
from onrecord.git import Repo

_MOST = 2000  # changed files that are copied into one tree


@contextmanager
def objects_in(folder: Path, repo: Repo) -> Iterator[None]:
    """While this lasts, every git process writes its objects to the folder, and reads the repository's as well."""
    folder.mkdir(exist_ok=True)
    theirs = str(repo.common / "objects")
    quoted = '"' + theirs.replace("\\", "\\\\").replace('"', '\\"') + '"'  # the variable is a list
    ours = {"GIT_OBJECT_DIRECTORY": str(folder), "GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted}
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in ours:
            del os.environ[name]


def head_of(repo: Repo) -> str:
    """HEAD, which before the first commit is the empty tree."""
    return repo.resolve("HEAD") or repo.line("hash-object", "-t", "tree", "--stdin")


def uncommitted(repo: Repo) -> dict[str, bool]:
    """Each path that differs from HEAD, and whether git tracks it."""
    rows = repo.run(
        "status",
        "--porcelain",
        "-z",
        "--untracked-files=all",
        "--no-renames",
        "--ignore-submodules",
    )
    return {
        os.fsdecode(row[3:]): row[:1] != b"?"
        for row in rows.split(b"\0")
        if row and not row.endswith(b"/")
    }


def differing(repo: Repo, before: str, after: str) -> set[str]:
    names = repo.run("diff-tree", "-r", "-z", "--name-only", "--no-renames", before, after)
    return set(map(os.fsdecode, names.split(b"\0")[:-1]))


class CommitIndex:
    """A throwaway index: of a tree, or else a copy of the user's."""

    def __init__(self, repo: Repo, folder: Path, tree: str | None = None) -> None:
        self.repo, self._file = repo, folder / f"index-{os.urandom(4).hex()}"
        self._env = {"GIT_INDEX_FILE": str(self._file)}
        if tree:
            repo.run("read-tree", tree, env=self._env)
            return
        with suppress(FileNotFoundError):
            shutil.copy2(repo.root / repo.line("rev-parse", "--git-path", "index"), self._file)

    def __enter__(self) -> "CommitIndex":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.unlink(missing_ok=True)

    def git(self, *args: str, stdin: bytes = b"") -> bool:
        quiet = ("-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
        return self.repo.attempt(*quiet, *args, stdin=stdin, env=self._env) is not None

    def take_from_disk(self, paths: Iterable[str]) -> None:
        small = [path for path in paths if _is_small(self.repo.root / path)][:_MOST]
        self.git(
            "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=_listed(small)
        )

    def take_from(self, tree: str, paths: set[str]) -> None:
        rows = self.repo.run("ls-tree", "-r", "-z", "--full-tree", tree).split(b"\0")
        wanted = b"".join(
            row + b"\0" for row in rows if os.fsdecode(row.partition(b"\t")[2]) in paths
        )
        self.git("update-index", "--force-remove", "-z", "--stdin", stdin=_listed(paths))
        self.git("update-index", "--add", "--replace", "-z", "--index-info", stdin=wanted)

    def touch(self, path: str) -> None:
        """Stand in for a change whose content is not known yet."""
        file = self.repo.root / path
        content = file.read_bytes() if file.is_file() and _is_small(file) else b""
        blob = self.repo.line("hash-object", "-w", "--stdin", stdin=content + b"\nchanged\n")
        self.git("update-index", "--add", "--replace", "--cacheinfo", f"100644,{blob},{path}")

    def tree(self) -> str:
        return self.repo.line("write-tree", env=self._env)


def with_files(repo: Repo, folder: Path, tree: str, paths: Iterable[str]) -> str:
    """The tree, with those files as they are on disk."""
    if not (paths := list(paths)):
        return tree
    with CommitIndex(repo, folder, tree) as index:
        index.take_from_disk(paths)
        return index.tree()


def changed_at(path: Path) -> float:
    """When the file last changed; for one that is gone, its folder."""
    for place in (path, *path.parents):
        with suppress(OSError):
            return max((status := place.lstat()).st_mtime, status.st_ctime)
    return 0


def _is_small(path: Path) -> bool:
    try:
        return path.lstat().st_size <= limits.FILE
    except OSError:
        return True  # deleted


def _listed(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
