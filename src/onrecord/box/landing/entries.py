"""Reading and changing git trees by path, without the user's index."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from onrecord import text
from onrecord.box.workspace.submodules import GITLINK
from onrecord.errors import BadInput
from onrecord.git import Repo

PROGRAM, LINK = "100755", "120000"
_FORBIDDEN = {"", ".", "..", ".git"}


class IndexEntry(Struct, frozen=True):
    mode: str
    id: str


class Difference(Struct, frozen=True):
    path: str
    old: IndexEntry | None
    new: IndexEntry | None


def is_submodule(entry: IndexEntry | None) -> bool:
    return entry is not None and entry.mode == GITLINK


def tree_of(repo: Repo, revision: str) -> str:
    return repo.line("rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")


def differences(repo: Repo, before: str, after: str) -> list[Difference]:
    """A path that could reach outside the working tree, or into .git, is refused."""
    if before == after:
        return []
    fields = split(
        repo.run("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", before, after)
    )
    found = []
    for about, path in zip(fields[::2], fields[1::2], strict=True):
        if _FORBIDDEN.intersection(path.lower().split("/")):
            raise BadInput(
                f"The run's commit holds the forbidden path {text.one_line(path)}.",
                "Discard the run.",
            )
        old_mode, new_mode, old, new, _ = about.removeprefix(":").split()
        found.append(Difference(path, _entry(old_mode, old), _entry(new_mode, new)))
    return found


def renames(repo: Repo, before: str, after: str) -> dict[str, str]:
    """New path -> old path."""
    fields = split(
        repo.run("diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", before, after)
    )
    return dict(zip(fields[2::3], fields[1::3], strict=True))


def with_entries(repo: Repo, tree: str, entries: Mapping[str, IndexEntry | None]) -> str:
    """The tree with these paths set, or removed where the entry is None."""
    if not entries:
        return tree
    with TemporaryIndex.of(repo, tree) as index:
        index.put(entries)
        return index.tree()


def stored(repo: Repo, mode: str, content: bytes) -> IndexEntry:
    """The bytes go into git as they are, through no filter."""
    return IndexEntry(mode, repo.line("hash-object", "-w", "--stdin", stdin=content))


def restored(repo: Repo, tree: str, source: str, paths: Iterable[str]) -> str:
    """The tree with these paths as they are in `source`."""
    wanted = set(paths)
    changed = differences(repo, source, tree) if wanted else []
    return with_entries(
        repo, tree, {each.path: each.old for each in changed if each.path in wanted}
    )


class TemporaryIndex:
    """A temporary index."""

    def __init__(self, repo: Repo, folder: Path, tree: str) -> None:
        self._repo, self._env = repo, {"GIT_INDEX_FILE": str(folder / "index")}
        self._no_id = "0" * len(tree)
        self.git("read-tree", tree)

    @classmethod
    @contextmanager
    def of(cls, repo: Repo, tree: str) -> Iterator["TemporaryIndex"]:
        """`tree` is the whole id of a tree or a commit."""
        with tempfile.TemporaryDirectory(prefix="onrecord-index-") as folder:
            yield cls(repo, Path(folder), tree)

    def git(self, *args: str, stdin: bytes = b"") -> bytes:
        settings = ("core.sparseCheckout", "core.splitIndex", "core.safecrlf", "core.ignoreStat")
        options = [word for name in settings for word in ("-c", f"{name}=false")]
        return self._repo.run(*options, *args, stdin=stdin, env=self._env)

    def put(self, entries: Mapping[str, IndexEntry | None]) -> None:
        lines = [f"0 {self._no_id}\t{path}" for path, each in entries.items() if each is None]
        lines += [f"{each.mode} {each.id}\t{path}" for path, each in entries.items() if each]
        if lines:
            self.git("update-index", "-z", "--index-info", stdin=joined(lines))

    def read_files(self, paths: Iterable[str]) -> None:
        """Take these files from the working tree, as `git add` would."""
        if listed := joined(paths):
            self.git("update-index", "--add", "--replace", "-z", "--stdin", stdin=listed)

    def write_files(self, paths: Iterable[str], folder: Path) -> None:
        """Write these files below a folder as `git checkout` would, with the user's line ends and filters."""
        if listed := joined(paths):
            self.git("checkout-index", f"--prefix={folder}/", "-z", "--stdin", stdin=listed)

    def tree(self) -> str:
        """A partial clone lacks some of its files, and need not fetch them for this."""
        return self.git("write-tree", "--missing-ok").decode().strip()


def split(listed: bytes) -> list[str]:
    return os.fsdecode(listed).split("\0")[:-1]


def joined(fields: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{field}\0" for field in fields))


def _entry(mode: str, name: str) -> IndexEntry | None:
    return IndexEntry(mode, name) if int(mode) else None
