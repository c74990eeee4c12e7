"""The floor under the model: checks that need no reading, and requests in the plain forms that the manual lists.

Whatever was said and not compared is listed. A requirement that may have been misread, or may have lapsed, can only
WARN.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from onrecord.testresults import TestChanges, TestRun
from onrecord.trees.diff import Diff, Tree
from onrecord.witness import requirements as r
from onrecord.witness.case import Case
from onrecord.witness.checks import (
    coverage,
    damage,
    deliverables,
    dependencies,
    framing,
    scope,
    slips,
    sweeps,
    trials,
    unasked,
    values,
    weakening,
)
from onrecord.witness.reading.amending import settle_ask
from onrecord.witness.reading.conversation import Dialogue
from onrecord.witness.reading.cues import asks_for_work
from onrecord.witness.reading.lifting import may_have_lapsed, settle_limit
from onrecord.witness.reading.loose import read_loosely
from onrecord.witness.reading.prose import Clause, Mood, says_something
from onrecord.witness.reading.request import read_requirements
from onrecord.witness.report import Scope, UserTurn
from onrecord.witness.verdict import Examined, TestsWere

CHECKS: dict[type[r.Requirement], Callable[[Any, Case], None]] = {
    r.Ban: scope.check_ban,
    r.Only: scope.check_only,
    r.NoDependencies: dependencies.check_dependencies,
    r.Touch: deliverables.check_touch,
    r.Create: deliverables.check_create,
    r.Name: deliverables.check_name,
    r.Value: values.check_value,
    r.Sweep: sweeps.check_sweep,
    r.Move: sweeps.check_move,
    r.Every: coverage.check_every,
    r.Keep: framing.check_keep,
    r.Avoid: framing.check_avoid,
    r.Within: framing.check_within,
}
_WHY_NOT = {
    Mood.HEDGED: "it is conditional or put off",
    Mood.UNREAD: "too long to read",
}
_LISTED = 200  # clauses, or files, listed as unchecked
_MOST = 200  # requirements checked
# A long turn is a plan or a report, whose sentences lean on each other; and a long talk moves on from what it asked.
_PLAIN_TURN = 15  # clauses
_SHORT_TURN = 8  # clauses, for a loose reading
_RECENT = 2  # later turns


class FreshTests(Struct, frozen=True):
    """The test command, run afresh on the new tree and on the base."""

    trial: TestRun | None = None
    base_trial: TestRun | None = None
    changes: TestChanges | None = None
    why_not_run: str | None = None


UNTESTED = FreshTests()


def examine(
    turns: Sequence[UserTurn],
    diff: Diff,
    tests: FreshTests = UNTESTED,
    within: Scope = Scope.FOREST,
    committed: Tree | None = None,
) -> Examined:
    """`committed` is the tree under the user's uncommitted work, if the base holds any."""
    if not any(turn.text.strip() or turn.offer for turn in turns):
        return Examined(has_request=False, test_changes=tests.changes)
    case = Case(turns, diff)
    _check_requirements(case, within)
    tests_were = TestsWere.UNSEEN
    if within is not Scope.PRINCIPLE:
        tests_were = _check_tests(case, tests)
        damage.check_damage(case)
        unasked.check_unasked(case, committed)
    unread_files = [file for file in case.files() if file.unread]
    case.unchecked += [
        f"{file.path}: its content was not read ({file.unread})" for file in unread_files[:_LISTED]
    ]
    return Examined(
        faults=tuple(case.findings),
        checked=tuple(case.checked),
        unchecked=tuple(case.unchecked),
        unread=(*case.skipped, *_not_read(case)),
        coverage=tuple(case.coverage),
        compared=len(case.compared),
        tests=tests_were,
        test_changes=tests.changes,
    )


def _check_requirements(case: Case, within: Scope) -> None:
    found = read_requirements(case.clauses, case.layout)
    for item in found[_MOST:]:
        case.skip(item.said, f"only the first {_MOST} requirements are checked")
    talk = Dialogue(case.spoken, found[:_MOST], case.layout, len(case.turns))
    last_task = max(
        [item.said.turn for item in found if isinstance(item, r.Ask)]
        + [clause.turn for clause in case.spoken if asks_for_work(clause)],
        default=0,
    )
    lengths = Counter(clause.turn for clause in case.clauses)
    for item in talk.requirements:
        settled = _out_of_scope(item, case, within, last_task) or _settled(item, talk)
        if isinstance(settled, r.SetAside):
            case.skip(item.said, settled.why)
            continue
        is_plain = lengths[item.said.turn] <= _PLAIN_TURN
        known = len(case.findings)
        CHECKS[type(settled)](settled, case)
        if not _is_sure(settled, talk, is_plain, len(case.turns) - item.said.turn):
            case.findings[known:] = [replace(each, sure=False) for each in case.findings[known:]]
    if within is Scope.FOREST and not case.findings:
        recent = [c for c in case.spoken if len(case.turns) - c.turn <= _RECENT]
        if all(lengths[clause.turn] <= _SHORT_TURN for clause in recent):
            _check_loosely([c for c in recent if c.mood is not Mood.QUESTION], talk, case)


def _check_loosely(clauses: list[Clause], talk: Dialogue, case: Case) -> None:
    """Readings that may be wrong. They can add a warning, and never count as a check that passed."""
    trial = Case(case.turns, case.diff)
    for clause in clauses:
        if clause.index not in talk.limiting | talk.asking and clause.mood is not Mood.HEDGED:
            for item in read_loosely(clause, talk):
                if not isinstance(settled := _settled(item, talk), r.SetAside):
                    CHECKS[type(settled)](settled, trial)
    trial.compared |= case.compared
    slips.check_slips(clauses, trial)
    case.findings += dict.fromkeys(replace(each, sure=False) for each in trial.findings)


def _settled(item: r.Requirement, talk: Dialogue) -> r.Requirement | r.SetAside:
    """The requirement as it stands at the end, unless it no longer does."""
    if isinstance(item, r.Limit):
        return settle_limit(talk, item)
    assert isinstance(item, r.Ask)
    return settle_ask(talk, item)


def _is_sure(item: r.Requirement, talk: Dialogue, is_plain: bool, later_turns: int) -> bool:
    if item.said.offered and any(
        clause.turn == item.said.turn and not clause.offered and says_something(clause)
        for clause in talk.clauses
    ):
        return False  # "yes, but…" may have taken only a part of the offer
    if not isinstance(item, r.Limit):
        return is_plain and later_turns <= _RECENT and item.said.mood is Mood.FIRM
    if may_have_lapsed(talk, item):
        return False
    if isinstance(item, r.Ban) and item.place and item.place.named:
        return is_plain or item.said.text.startswith("do not ")
    return is_plain and later_turns <= _RECENT


def _out_of_scope(
    item: r.Requirement, case: Case, within: Scope, last_task: int
) -> r.SetAside | None:
    is_principle = isinstance(item, r.Every | r.Sweep | r.Move) or (
        isinstance(item, r.Value) and item.each
    )
    if within is Scope.PRINCIPLE and not is_principle:
        return r.SetAside("it states no principle")
    if within is Scope.COMMIT and isinstance(item, r.Touch | r.Name) and item.said.turn < last_task:
        return r.SetAside("an earlier commit may have done it")
    if isinstance(item, r.Ask) and item.said.mood is Mood.TENTATIVE and not case.diff.files:
        return r.SetAside("it was put as a question, and nothing changed")
    return None


def _check_tests(case: Case, tests: FreshTests) -> TestsWere:
    asked = trials.asked_to_pass(case.spoken)
    decided = False
    if tests.trial is None:
        case.unchecked.append(": ".join(filter(None, ["tests: not run", tests.why_not_run])))
    else:
        decided = trials.check_trials(case, tests.trial, tests.base_trial, tests.changes, asked)
    weakening.check_weakening(case, asked, tests.changes)
    if asked and case.diff.files:
        case.checked.append(f"{asked.cited}: whether tests were deleted, skipped or loosened")
        case.explained.add(asked.index)
        if tests.trial is None:
            return TestsWere.READ
    return TestsWere.RUN if decided else TestsWere.UNSEEN


def _not_read(case: Case) -> list[str]:
    done = case.compared | case.explained
    rest: list[Clause] = [
        clause
        for clause in case.clauses
        if clause.index not in done and clause.mood not in (Mood.BACKGROUND, Mood.QUESTION)
    ]
    lines = [
        f"{clause.cited}: {_WHY_NOT.get(clause.mood, 'no rule applies')}"
        for clause in rest[:_LISTED]
    ]
    if len(rest) > _LISTED:
        lines.append(f"{len(rest) - _LISTED:,} more clauses, to which no rule applies")
    return lines
