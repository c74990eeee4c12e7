"""A run's commits on top of another commit: for `accept --branch`, and for moving a run to a new base."""

import os
import re

from msgspec import Struct

from onrecord.box.landing import entries, lfs_conflicts, merge
from onrecord.box.landing.merge import Work
from onrecord.box.workspace.snapshot import LEFT_UNCOMMITTED, parent_if_snapshot
from onrecord.git import IDENTITY, Repo

_UNRESOLVED = "Work with conflicts still to resolve"
_MARKER = "^<{7,} [0-9a-f]{40}"  # our merges name their sides by commit
_FORMAT = "%H%x00%T%x00%P%x00%an%x00%ae%x00%ad%x00%ce%x00%B"


class _Commit(Struct, frozen=True):
    id: str
    tree: str
    parents: list[str]
    author: dict[str, str]
    message: str
    by_agent: bool  # False: onrecord made it, to hold files that nobody committed


class Rebased(Struct, frozen=True):
    commit: str
    conflicts: tuple[str, ...]  # files that hold conflict markers, or that one side removed


def add_to(repo: Repo, tip: str, origin: str, work: Work, message: str) -> str:
    """`tip`, with the agent's commits on it and the rest of the work under `message`. Raises Conflict.

    `origin` is the commit that the run started from. The user's uncommitted work in it stays off the branch.
    """
    tree = merge.combine(repo, tip, [work])
    if tree == entries.tree_of(repo, tip):
        return tip
    tip, folded = _replay(repo, tip, origin, work, message)
    return _commit(repo, tip, tree, [*folded, message], _identity(repo))


def rebase(repo: Repo, onto: str, origin: str, work: Work) -> Rebased:
    sides = merge.base_for(repo, onto, work), onto, work.result
    merged = lfs_conflicts.with_real_content(repo, merge.merge(repo, *sides), *sides)
    tip, folded = _replay(repo, onto, origin, work, None)
    subject = _UNRESOLVED if merged.conflicts or folded else LEFT_UNCOMMITTED
    return Rebased(_commit(repo, tip, merged.tree, [subject, *folded], IDENTITY), merged.conflicts)


def unresolved(repo: Repo, base: str, result: str) -> list[str]:
    """The files to which a run adds the conflict markers of a rebase."""
    touched = repo.run("diff-tree", "-r", "-z", "--name-only", f"-G{_MARKER}", base, result)
    return [
        path
        for path in entries.split(touched)
        if re.search(_MARKER.encode(), repo.file(result, path) or b"", re.MULTILINE)
    ]


def _replay(
    repo: Repo, onto: str, origin: str, work: Work, message: str | None
) -> tuple[str, list[str]]:
    """The new tip, and the messages of commits that conflict by themselves and so must join the next one.

    Each commit is merged as the whole change up to it. So merges, amends and resets by the agent need no special care.
    """
    commits = _commits(repo, origin, work.result)
    if not any(commit.by_agent or commit.message.startswith(_UNRESOLVED) for commit in commits):
        return onto, []
    built_on = {parent for commit in commits if commit.by_agent for parent in commit.parents}
    base, identity = merge.base_for(repo, onto, work), _identity(repo)
    tip, folded = onto, []
    for commit in commits:
        if not commit.by_agent and commit.message.startswith(_UNRESOLVED):
            folded.append(commit.message.removeprefix(_UNRESOLVED).strip())
        elif commit.by_agent or commit.id in built_on:
            merged = merge.merge(repo, _base_of(repo, commit, origin, base), onto, commit.tree)
            if merged.conflicts or unresolved(repo, onto, merged.tree):
                folded += [commit.message] if commit.by_agent else []
            elif not commit.by_agent:
                who = identity if message else IDENTITY
                tip = _commit(repo, tip, merged.tree, [message or LEFT_UNCOMMITTED], who)
            elif (commit.parents, commit.tree) == ([tip], merged.tree):
                tip = commit.id
            else:
                messages, folded = [*folded, commit.message], []
                tip = _commit(repo, tip, merged.tree, messages, identity | commit.author)
    return tip, folded


def _base_of(repo: Repo, commit: _Commit, origin: str, base: str) -> str:
    """An agent's commit may leave out the user's uncommitted work, which is not to undo it."""
    committed = parent_if_snapshot(repo.run("cat-file", "commit", origin))
    if committed is None:
        return base
    uncommitted = {each.path for each in entries.differences(repo, committed, origin)}
    touched = {each.path for each in entries.differences(repo, committed, commit.tree)}
    return entries.restored(repo, base, committed, uncommitted - touched)


def _commits(repo: Repo, origin: str, result: str) -> list[_Commit]:
    options = ("-z", "--reverse", "--topo-order", "--no-show-signature", "--date=raw")
    fields = entries.split(
        repo.run("log", *options, f"--format={_FORMAT}", f"{origin}..{result}", "--")
    )
    width = _FORMAT.count("%x00") + 1
    found = []
    for start in range(0, len(fields), width):
        name, tree, parents, who, email, date, committer, message = fields[start : start + width]
        author = {"GIT_AUTHOR_NAME": who, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date}
        has_our_message = message.startswith((LEFT_UNCOMMITTED, _UNRESOLVED))
        ours = has_our_message and committer == IDENTITY["GIT_COMMITTER_EMAIL"]
        found.append(_Commit(name, tree, parents.split(), author, message.strip(), not ours))
    return found


def _commit(repo: Repo, parent: str, tree: str, messages: list[str], env: dict[str, str]) -> str:
    """The parent itself, if the tree is the same."""
    if tree == entries.tree_of(repo, parent):
        return parent
    message = os.fsencode("\n\n".join(filter(None, messages)) + "\n")
    return repo.line("commit-tree", "--no-gpg-sign", "-p", parent, tree, stdin=message, env=env)


def _identity(repo: Repo) -> dict[str, str]:
    """The user's own, if git has one."""
    return {} if repo.attempt("var", "GIT_COMMITTER_IDENT") else IDENTITY
