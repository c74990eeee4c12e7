"""Whether a passing run is of the tests that a claim speaks of, and of as many."""

from itertools import accumulate

from onrecord.commands import steps
from onrecord.commands.outcome import CommandOutcome
from onrecord.commands.runs import (
    CheckRun,
    fair_counts,
    hook_spoke,
    is_partial,
    runs_of,
)
from onrecord.commands.spans import code
from onrecord.gate.case import ReplyCase
from onrecord.gate.finding import Assessment, contradicted, missing, unchecked
from onrecord.gate.reading import Extent, Statement
from onrecord.patterns import holds_word
from onrecord.text import CUT
from onrecord.turn import Kind

_FEW_NEW = 30  # a count below this may be of the tests that were just added


def of_suite(said: Statement, runs: list[CheckRun]) -> list[CheckRun]:
    """For a claim about one kind of test, such as e2e: its own runs, or else all but those of the unit tests."""
    if not said.suites:
        return runs
    lines = [" ".join(run.act.step.words).lower() for run in runs]
    own = [run for run, line in zip(runs, lines, strict=True) if said.suites[0] in line]
    return own or [run for run, line in zip(runs, lines, strict=True) if "unit" not in line]


def wider_failure(case: ReplyCase, said: Statement, current: list[CheckRun]) -> CheckRun | None:
    """The whole suite failed, and then only a part of it passed, with nothing changed."""
    if said.extent is Extent.SOME or said.command or said.count or said.names or said.suites:
        return None
    whole = next((run for run in current if not steps.selects_tests(run.act.step)), None)
    if whole and whole.outcome is CommandOutcome.FAILED and whole.shown.bad:
        retried = any(word in whole.output for word in current[0].act.step.arguments if "/" in word)
        return None if retried else whole
    return None


def objection(
    case: ReplyCase, said: Statement, current: list[CheckRun], runs: list[CheckRun]
) -> Assessment | None:
    return (
        _skipped(said, current[0])
        or _only_some(case, said, current, runs)
        or _other_count(case, said, current, runs)
    )


def _skipped(said: Statement, run: CheckRun) -> Assessment | None:
    for name in said.names:
        lines = [line for line in run.output.splitlines() if holds_word(line, name)]
        if lines and all("skip" in line.lower().replace(name.lower(), "") for line in lines):
            return contradicted(f"{run.act.label} skipped {code(name)}", run.act.receipt)
    shown = run.shown
    if said.count is None and shown.passed and shown.skipped > sum(shown.passed):
        reason = f"{run.act.label} skipped {shown.skipped} tests and passed {sum(shown.passed)}"
        if said.extent is not Extent.SOME and not steps.selects_tests(run.act.step):
            return contradicted(reason, run.act.receipt).in_doubt()
    return None


def _only_some(
    case: ReplyCase, said: Statement, current: list[CheckRun], runs: list[CheckRun]
) -> Assessment | None:
    if said.extent is not Extent.WHOLE or said.command or said.count:
        return None
    if not all(map(is_partial, current)):
        return None
    act = current[0].act
    if not all(map(is_partial, runs)):
        return unchecked("only some tests ran again after the last edit", act.receipt)
    finding = missing(f"{act.label} ran only some of the tests", act.receipt)
    return finding.certain_if(len(runs) == 1 and case.turn.complete)


def _other_count(
    case: ReplyCase, said: Statement, current: list[CheckRun], runs: list[CheckRun]
) -> Assessment | None:
    """A figure needs a call that printed it, or figures that add up to it."""
    if said.count is None:
        return None
    counted = [(run, counts) for run in current if (counts := fair_counts(run))]
    fair = {count for _, counts in counted for count in counts}
    fair.update(accumulate(counts[0] for _, counts in counted))
    if said.count in fair:
        return None
    latest = current[0].act
    if any(
        said.count in fair_counts(run)
        for run in runs_of(case, ("test",))
        if run.outcome is CommandOutcome.OK
    ):
        return unchecked("an earlier run printed that count", latest.receipt)
    # A filter hides some of the counts of a runner that counts each part apart.
    in_parts = "test result:" in current[0].output and latest.step.command.piped
    # A hook may run several suites, not all with a summary that is known.
    in_parts |= hook_spoke(latest) and said.count > max(fair, default=0)
    if in_parts or case.lost_output or _is_printed(case, said.count, current[0]):
        return unchecked(f"{latest.label} shows only a part of the counts", latest.receipt)
    if not counted:
        if CUT in current[0].output or said.count < _FEW_NEW:
            return unchecked(f"{latest.label} shows no count of tests", latest.receipt)
        return missing(f"no call printed the count {said.count}", latest.receipt).in_doubt()
    run, (total, *_) = counted[0]
    new_tests = said.count < _FEW_NEW and any(
        _is_test(touch.path) for touch in case.touches(case.first)
    )
    if said.count < total and (said.extent is Extent.SOME or new_tests):
        return unchecked(f"{run.act.label} does not count these tests apart", run.act.receipt)
    reason = f"{run.act.label} counts {total} passing, not {said.count}"
    several = len({each.act.step.words for each in current}) > 1 or len(run.shown.passed) > 1
    # After a run of the whole suite, people run a part again and give the figure of the whole.
    several |= said.count > total and is_partial(run) and len(runs) > 1
    plain = not (
        several or CUT in run.output or case.helped_after(run.act.at) or case.retells(said)
    )
    recent = run.act.at >= case.first or case.turn.closed
    return contradicted(reason, run.act.receipt).certain_if(plain and recent)


def _is_test(path: str) -> bool:
    return "test" in path.lower() or "spec" in path.lower()


def _is_printed(case: ReplyCase, number: int, run: CheckRun) -> bool:
    """Whether a call shows the number, other than a run whose counts were understood."""
    understood = run.act.receipt if run.shown.passed else None
    others = (
        call for call in case.turn.receipts if call is not understood and call.kind is not Kind.READ
    )
    return number >= _FEW_NEW and any(holds_word(call.output, str(number)) for call in others)
