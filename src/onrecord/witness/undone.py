"""The user's uncommitted work, taken back by the change: what `git checkout -- .` or `git stash` leaves behind."""

from collections.abc import Sequence

from onrecord.patterns import Pattern, holds_word
from onrecord.trees.diff import Diff, FileDiff, Hunk, Tree
from onrecord.turn import ChangeKind
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import names_in
from onrecord.witness.reading.places import Layout
from onrecord.witness.reading.prose import Clause, Mood, clauses_of
from onrecord.witness.report import UserTurn

_TAKES_BACK = Pattern(
    r"\b(?:revert|undo|discard|stash|roll ?back|back out|throw (?:\w+ ){0,3}(?:away|out)|start over"
    r"|(?:git|hard) (?:reset|restore|checkout|clean)|(?:put|change|set|go) (?:\w+ ){0,2}back"
    r"|(?:reset|restore|drop|remove|delete|clean up|get rid of) (?:\w+ ){0,2}(?:my|uncommitted|local|untracked))\b"
)
_A_SLIP = 2  # lines that the user may have mistyped, and a fix may put right


def undone(
    turns: Sequence[UserTurn], committed: Tree, before: Tree, after: Tree
) -> tuple[str, ...]:
    """The paths where the work between `committed` and `before` is gone from `after`, and no turn asks for that."""
    users, runs, both = Diff(committed, before), Diff(before, after), Diff(committed, after)
    lost = [file for file in users.files.values() if _is_taken_back(file, runs, both)]
    if not lost:
        return ()
    layout = Layout(lambda: {**committed.entries, **before.entries})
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
    return tuple(sorted({path for file in unasked for path in (file.old_path, file.path)}))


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


def _asks_for_it(order: Clause, users: FileDiff, layout: Layout) -> bool:
    named = layout.mentioned(order.text)
    if _TAKES_BACK.search(order.text):
        return not named or users.path in named
    if order.verb not in v.REMOVING | {"restore", "reset", "get", "set", "change"}:
        return False
    changed = "\n".join(line.text for line in (*users.added, *users.removed))
    by_name = any(holds_word(changed, name) for name in names_in(order.text))
    return by_name or (users.path in named and order.verb not in ("set", "change"))
