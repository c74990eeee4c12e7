"""Three-way merges of trees, by git's own merge. No file, index or branch changes."""

import os
from collections.abc import Iterable, Sequence

from msgspec import Struct

from onrecord import text
from onrecord.box.landing import entries
from onrecord.box.landing.entries import Difference, IndexEntry
from onrecord.box.workspace.snapshot import keep
from onrecord.box.workspace.submodules import GITLINK, submodule_repo
from onrecord.errors import BadInput
from onrecord.git import IDENTITY, GitError, Repo

_NAMED = 20  # paths in one message
_EPOCH = {"GIT_AUTHOR_DATE": "@0 +0000", "GIT_COMMITTER_DATE": "@0 +0000"}
_CONFLICTED, _UNKNOWN_OPTION = 1, 129  # exit codes of `git merge-tree`


class Merged(Struct, frozen=True):
    tree: str  # holds conflict markers, if there are conflicts
    conflicts: tuple[str, ...] = ()


class Earlier(Struct, frozen=True):
    """A commit of the same run that was accepted before, and that the tree may or may not still hold."""

    commit: str
    landed_here: bool  # in this working tree, and not undone since


class Work(Struct, frozen=True):
    """One run's changes."""

    base: str
    result: str
    earlier: tuple[Earlier, ...] = ()  # latest first


class Conflict(BadInput):
    """One of several pieces of work cannot be merged."""

    def __init__(self, number: int, paths: Iterable[str]) -> None:
        self.number, self.paths = number, sorted(set(paths))
        super().__init__(f"The changes conflict in {naming(self.paths)}.")


def naming(paths: Sequence[str]) -> str:
    shown = [text.one_line(path) for path in paths[:_NAMED]]
    if len(paths) > _NAMED:
        shown.append("…")
    return f"{text.count(len(paths), 'file')}: {', '.join(shown)}"


def combine(repo: Repo, ours: str, works: Sequence[Work]) -> str:
    """The tree that has each piece of work merged in, in turn."""
    for number, work in enumerate(works):
        merged = merge(repo, base_for(repo, ours, work), ours, work.result)
        if merged.conflicts:
            raise Conflict(number, merged.conflicts)
        ours = merged.tree
    return ours


def base_for(repo: Repo, ours: str, work: Work) -> str:
    """Where the changes that `ours` lacks begin: for each file, the latest earlier commit that it still holds."""
    base = work.base
    for earlier in reversed(work.earlier):
        again = merge(repo, base, ours, earlier.commit)
        lacking = {each.path for each in entries.differences(repo, ours, again.tree)}
        if earlier.landed_here and earlier.commit != work.result:
            lacking -= set(again.conflicts)  # the user has gone on editing what they accepted
        else:
            lacking |= set(again.conflicts)
        changed = {each.path for each in entries.differences(repo, base, earlier.commit)}
        if lacking <= changed:  # otherwise a file that lacks it has been renamed
            base = entries.restored(repo, earlier.commit, base, lacking)
    return base


def merge(repo: Repo, base: str, ours: str, theirs: str) -> Merged:
    trees = repo.line("rev-parse", *(f"{each}^{{tree}}" for each in (base, ours, theirs)))
    base, ours, theirs = trees.split()
    if theirs in (base, ours):
        return Merged(ours)
    if ours == base:
        return Merged(theirs)
    submodules, inner_conflicts = _merge_submodules(repo, base, ours, theirs)
    ours, theirs = (entries.with_entries(repo, side, submodules) for side in (ours, theirs))
    # Before git 2.40 the base cannot be named, so it is made the only ancestor of both sides.
    root = scratch_commit(repo, base)
    sides = (scratch_commit(repo, side, root) for side in (ours, theirs))
    done = repo.call("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *sides)
    if done.returncode == _UNKNOWN_OPTION or b"unknown rev --write-tree" in done.stderr:
        raise GitError("Merging needs git 2.38 or later.", "Upgrade git.")
    if done.returncode not in (0, _CONFLICTED) or not done.stdout:
        raise GitError(f"git merge-tree failed: {text.one_line(os.fsdecode(done.stderr), 600)}")
    tree, *marked = entries.split(done.stdout)
    conflicts = [_without_side(path) for path in marked if path]
    if done.returncode and not conflicts:  # such as a folder that was split in two
        conflicts = [each.path for each in entries.differences(repo, base, theirs)]
    return Merged(tree, (*dict.fromkeys(conflicts), *inner_conflicts))


def scratch_commit(repo: Repo, tree: str, *parents: str) -> str:
    """A commit for git's commands that take no tree. The same tree and parents give the same commit."""
    options = [word for parent in parents for word in ("-p", parent)]
    return repo.line(
        "commit-tree", "--no-gpg-sign", *options, "-m", "Merged", tree, env=IDENTITY | _EPOCH
    )


def _without_side(path: str) -> str:
    """Where a file and a folder clash, git moves the file to PATH~COMMIT."""
    name, _, side = path.rpartition("~")
    return name if name and len(side) in (40, 64) else path


def _merge_submodules(
    repo: Repo, base: str, ours: str, theirs: str
) -> tuple[dict[str, IndexEntry], list[str]]:
    """Git merges a submodule only if one side has the other's commit. Here its files are merged as well."""
    moved = [each for each in entries.differences(repo, base, theirs) if _moves_submodule(each)]
    merged: dict[str, IndexEntry] = {}
    conflicts: list[str] = []
    if not moved:
        return merged, conflicts
    own = {e.path: e.new for e in entries.differences(repo, base, ours) if _moves_submodule(e)}
    for each in moved:
        mine, inner = own.get(each.path), submodule_repo(repo, each.path)
        if not (mine and inner and each.old and each.new) or mine == each.new:
            continue
        if all(inner.resolve(side.id) for side in (each.old, mine, each.new)):
            result = merge(inner, each.old.id, mine.id, each.new.id)
            commit = mine.id
            if result.tree != entries.tree_of(inner, mine.id):
                keep(inner, commit := scratch_commit(inner, result.tree, mine.id))
            merged[each.path] = IndexEntry(GITLINK, commit)
            conflicts += [f"{each.path}/{path}" for path in result.conflicts]
    return merged, conflicts


def _moves_submodule(difference: Difference) -> bool:
    return entries.is_submodule(difference.old) and entries.is_submodule(difference.new)
