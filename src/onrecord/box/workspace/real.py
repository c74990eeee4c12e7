"""A change as its reader means it: a submodule's files for its two hashes, and an LFS file's lines for its pointer."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from onrecord import limits
from onrecord.box.workspace import lfs, submodules
from onrecord.box.workspace.submodules import GITLINK
from onrecord.git import Repo
from onrecord.turn import Change

_ABSENT = "000000"


class ChangedPath(Struct, frozen=True):
    """One changed path. Of each pair, the old side comes first."""

    path: str
    modes: tuple[str, str]
    ids: tuple[str, str]


class Sides(Struct, frozen=True):
    repo: Repo  # which has both
    before: str
    after: str
    under: str | None = None


def rows(repo: Repo, before: str, after: str) -> list[ChangedPath]:
    printed = repo.run("diff-tree", "-r", "-z", "--raw", "--ignore-submodules=none", before, after)
    fields = os.fsdecode(printed).split("\0")[:-1]
    described = (about[1:].split() for about in fields[::2])
    return [
        ChangedPath(path, (about[0], about[1]), (about[2], about[3]))
        for about, path in zip(described, fields[1::2], strict=True)
    ]


def patch(repo: Repo, before: str, after: str, paths: Sequence[str] = ()) -> bytes:
    with sides(repo, before, after) as real:
        return real.repo.patch(real.before, real.after, paths)


def changes(repo: Repo, before: str, after: str) -> tuple[Change, ...]:
    with sides(repo, before, after) as real:
        return real.repo.changes(real.before, real.after)


@contextmanager
def sides(repo: Repo, before: str, after: str, under: str | None = None) -> Iterator[Sides]:
    """Two trees with that content, where it changed. They are in a repository that lasts for the block.

    `under` is a third, such as the commit under a snapshot. It gets the same content as `before`.
    """
    found = _StandIns()
    if before != after and (submodules.may_have_any(repo) or lfs.storage(repo).exists()):
        found.add(repo, "", before, after)
    if not any(found.entries) and not any(found.contents):
        yield Sides(repo, before, after, under)
        return
    import tempfile

    with tempfile.TemporaryDirectory(prefix="onrecord-real-") as folder:
        both = Repo(Path(folder), Path(folder))
        kind = repo.line("rev-parse", "--show-object-format")
        both.run("init", "-q", "--bare", "--template=", f"--object-format={kind}", folder)
        stores = "".join(f"{each.common / 'objects'}\n" for each in (repo, *found.repos))
        (both.common / "objects/info/alternates").write_bytes(os.fsencode(stores))

        def tree(side: int, revision: str) -> str:
            return found.tree(both, side, repo.line("rev-parse", f"{revision}^{{tree}}"))

        yield Sides(both, tree(0, before), tree(1, after), tree(0, under) if under else None)


class _StandIns:
    """What each side gets in place of its own entries."""

    def __init__(self) -> None:
        self.repos: list[Repo] = []
        self.entries: tuple[list[str], list[str]] = [], []  # as `update-index` reads them
        self.contents: tuple[list[tuple[str, str, Path]], ...] = [], []  # mode, path and file

    def add(self, repo: Repo, prefix: str, before: str, after: str) -> None:
        changed = rows(repo, before, after)
        for row in changed:
            if row.modes == (GITLINK, GITLINK):
                self._add_submodule(repo, prefix, row)
        if lfs.storage(repo).exists():
            self._add_lfs(repo, prefix, [row for row in changed if GITLINK not in row.modes])

    def tree(self, both: Repo, side: int, start: str) -> str:
        entries = list(self.entries[side])
        for mode, path, file in self.contents[side]:
            is_shown = file.exists() and file.stat().st_size <= limits.DIFF
            # The NUL makes it binary, so that it counts as changed and unread.
            content = file.read_bytes() if is_shown else b"\0" + file.name.encode()
            blob = both.line("hash-object", "-w", "--stdin", stdin=content)
            entries.append(f"{mode} {blob}\t{path}")
        env = {"GIT_INDEX_FILE": str(both.common / f"index-{side}")}
        listed = os.fsencode("".join(f"{entry}\0" for entry in entries))
        both.run("read-tree", start, env=env)
        both.run("update-index", "-z", "--index-info", stdin=listed, env=env)
        return both.line("write-tree", "--missing-ok", env=env)

    def _add_submodule(self, repo: Repo, prefix: str, row: ChangedPath) -> None:
        inner = submodules.submodule_repo(repo, row.path)
        if not (inner and all(map(inner.resolve, row.ids))):
            return
        self.repos.append(inner)
        place = prefix + row.path
        for entries, commit in zip(self.entries, row.ids, strict=True):
            entries.append(f"0 {commit}\t{place}")
            listed = os.fsdecode(inner.run("ls-tree", "-rz", commit)).split("\0")[:-1]
            entries += [entry.replace("\t", f"\t{place}/", 1) for entry in listed]
        self.add(inner, f"{place}/", *row.ids)

    def _add_lfs(self, repo: Repo, prefix: str, changed: list[ChangedPath]) -> None:
        blobs = [row.ids[side] for row in changed for side in (0, 1) if row.modes[side] != _ABSENT]
        pointers = lfs.oids(repo, blobs)
        for row in changed:
            for contents, mode, blob in zip(self.contents, row.modes, row.ids, strict=True):
                if blob in pointers:
                    file = lfs.content_file(repo, pointers[blob])
                    contents.append((mode, prefix + row.path, file))
