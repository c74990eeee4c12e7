"""The user's uncommitted work, taken back by the change: what `git checkout -- .` or `git stash` leaves behind."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from onrecord.patterns import Pattern, holds_word
from onrecord.trees import roles
from onrecord.trees.diff import Diff, FileDiff, Hunk, Line, Tree
from onrecord.turn import ChangeKind
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import names_in
from onrecord.witness.reading.places import ProjectPaths
from onrecord.witness.reading.prose import Clause, Mood, clauses_of
from onrecord.witness.report import UserTurn

_TAKES_BACK = Pattern(
    r"\b(?:revert|undo|discard|stash|roll ?back|back out|throw (?:\w+ ){0,3}(?:away|out)|start over"
    r"|(?:git|hard) (?:reset|restore|checkout|clean)|(?:put|change|set|go) (?:\w+ ){0,2}back"
    r"|(?:reset|restore|drop|remove|delete|clean up|get rid of) (?:\w+ ){0,2}(?:my|uncommitted|local|untracked))\b"
)
_TIDIES = Pattern(r"\b(?:clean\w*|tidy|lint\w*|simplif\w+|unused|dead code)\b")
_A_SLIP = 2  # lines that the user may have mistyped, and a fix may put right


class Undone(NamedTuple):
    whole: tuple[str, ...]  # paths where nothing is left of the user's edits
    # Files that keep some of them: each as it would be if the change had only taken back the others.
    partly: Mapping[str, bytes]


def undone(turns: Sequence[UserTurn], committed: Tree, before: Tree, after: Tree) -> Undone:
    """Where the work between `committed` and `before` is gone from `after`, and no turn asks for that."""
    users, runs, both = Diff(committed, before), Diff(before, after), Diff(committed, after)
    lost = [file for file in users.files.values() if _is_taken_back(file, runs, both)]
    thinned = {
        file.path: reversals
        for file in users.files.values()
        if file not in lost and (reversals := _reversals(file, runs))
    }
    if not (lost or thinned):
        return Undone((), {})
    layout = ProjectPaths(lambda: {**committed.entries, **before.entries})
    orders = [
        clause
        for clause in clauses_of(turns)
        if not clause.negative and clause.mood in (Mood.FIRM, Mood.TENTATIVE, Mood.HEDGED)
    ]
    unasked = [
        file
        for file in lost
        if not any(_asks_for_it(order, file, layout) for order in orders)
        and not (orders and _is_the_fix(file, runs))
    ]
    partly = {
        path: _with_only(reversals, runs, path)
        for path, reversals in thinned.items()
        if not any(_may_ask_for_a_part(order, users.files[path], layout) for order in orders)
        and not (orders and _are_the_fix(reversals, path, runs))
    }
    whole = {path for file in unasked for path in (file.old_path, file.path)}
    return Undone(tuple(sorted(whole)), partly)


def _reversals(users: FileDiff, runs: Diff) -> list[Hunk]:
    """The change's hunks that exactly reverse something that the user wrote, and do not move or rework it."""
    changed = runs.files.get(users.path)
    if changed is None or {users.kind, changed.kind} != {ChangeKind.MODIFIED}:
        return []
    backwards = {(_texts(hunk.added), _texts(hunk.removed)) for hunk in users.hunks}
    exact = [
        hunk for hunk in changed.hunks if (_texts(hunk.removed), _texts(hunk.added)) in backwards
    ]
    if not exact:
        return []
    worked_on = _words(
        line
        for file in runs.files.values()
        for hunk in file.hunks
        if not (file is changed and hunk in exact)
        for line in (*hunk.removed, *hunk.added)
    )
    # Where the user only took words away, the change may need them back, as with an import.
    written = ((hunk, _words(hunk.removed) - _words(hunk.added)) for hunk in exact)
    return [hunk for hunk, words in written if 2 * len(words - worked_on) > len(words)]


def _texts(lines: Iterable[Line]) -> tuple[str, ...]:
    """Sorted, since two diffs may cut the same block at different lines."""
    return tuple(sorted(line.text for line in lines if line.text.strip()))


def _words(lines: Iterable[Line]) -> set[str]:
    return {word for line in lines for word in re.findall(r"\w+", line.text)}


def _with_only(hunks: Sequence[Hunk], runs: Diff, path: str) -> bytes:
    old, new = ((tree.read(path) or b"").split(b"\n") for tree in (runs.before, runs.after))
    for hunk in reversed(hunks):
        start = hunk.removed[0].number - 1
        old[start : start + len(hunk.removed)] = [new[line.number - 1] for line in hunk.added]
    return b"\n".join(old)


def _are_the_fix(reversals: Sequence[Hunk], path: str, runs: Diff) -> bool:
    """One of the user's edits was a slip, and putting it right is all that the change does to existing code."""
    others = (
        file.path
        for file in runs.files.values()
        if file.kind is not ChangeKind.ADDED and file.path != path
    )
    return (
        len(runs.files[path].hunks) == 1
        and len(reversals[0].removed) <= _A_SLIP
        and all(roles.is_test(other) or roles.is_doc(other) for other in others)
    )


def _may_ask_for_a_part(order: Clause, users: FileDiff, layout: ProjectPaths) -> bool:
    """Words such as "remove the debug prints" say what is to go without naming it."""
    if order.verb in v.REMOVING or _TIDIES.search(order.text):
        named = layout.mentioned(order.text)
        return not named or users.path in named
    return _asks_for_it(order, users, layout)


def _is_taken_back(users: FileDiff, runs: Diff, both: Diff) -> bool:
    paths = (users.old_path, users.path)
    if all(runs.before.entries.get(path) == runs.after.entries.get(path) for path in paths):
        return False
    if _was_moved(users, runs):
        return False
    if all(both.before.entries.get(path) == both.after.entries.get(path) for path in paths):
        return True
    now = both.files.get(users.path)
    if users.kind is not ChangeKind.MODIFIED or now is None or not users.hunks:
        return False
    if now.kind is ChangeKind.DELETED:
        return True
    survives = {_content(hunk) for hunk in now.hunks}
    return not any(_content(hunk) in survives for hunk in users.hunks) and any(
        _is_as_committed(users, hunk, now) for hunk in users.hunks
    )


def _content(hunk: Hunk) -> tuple[tuple[int, ...], tuple[str, ...]]:
    return tuple(line.number for line in hunk.removed), tuple(line.text for line in hunk.added)


def _is_as_committed(users: FileDiff, hunk: Hunk, now: FileDiff) -> bool:
    """Whether the place of one of the user's edits reads as it was committed, and was not edited further."""
    if hunk.removed:
        return {line.number for line in hunk.removed}.isdisjoint(
            line.number for line in now.removed
        )
    inserted = {
        _old_position(now, other) for other in now.hunks if len(other.added) > len(other.removed)
    }
    written = {line.text.strip() for line in hunk.added} - {""}
    return (
        bool(written)
        and _old_position(users, hunk) not in inserted
        and not written <= {line.text.strip() for line in now.added}
    )


def _old_position(file: FileDiff, hunk: Hunk) -> int:
    earlier = (other for other in file.hunks if other.at < hunk.at)
    return hunk.at - sum(len(other.added) - len(other.removed) for other in earlier)


def _was_moved(users: FileDiff, runs: Diff) -> bool:
    """Whether most of what the user wrote is now in another file."""
    elsewhere = [
        file for file in runs.files.values() if file.path not in (users.path, users.old_path)
    ]
    if any(file.old_path == users.path for file in elsewhere):
        return True
    written = {line.text.strip() for line in users.added} - {""}
    arrived = {line.text.strip() for file in elsewhere for line in file.added}
    return 2 * len(written & arrived) > len(written)


def _is_the_fix(users: FileDiff, runs: Diff) -> bool:
    """The user mistyped a line, and putting it right is all that the change does to existing files."""
    edited = [file.path for file in runs.files.values() if file.kind is not ChangeKind.ADDED]
    if edited != [users.path] or len(users.hunks) != 1 or len(runs.files[users.path].hunks) != 1:
        return False
    return 0 < len(users.removed) == len(users.added) <= _A_SLIP


def _asks_for_it(order: Clause, users: FileDiff, layout: ProjectPaths) -> bool:
    named = layout.mentioned(order.text)
    if _TAKES_BACK.search(order.text):
        return not named or users.path in named
    if order.verb not in v.REMOVING | {"restore", "reset", "get", "set", "change"}:
        return False
    changed = "\n".join(line.text for line in (*users.added, *users.removed))
    by_name = any(holds_word(changed, name) for name in names_in(order.text))
    return by_name or (users.path in named and order.verb not in ("set", "change"))
