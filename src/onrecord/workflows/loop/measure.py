"""What the output of a fresh trial says: how many tests fail, or a number. No I/O."""

import math
import re

from msgspec import Struct

from onrecord.commands import outcome
from onrecord.testresults import TestChanges, TestRun, TestVerdict, listed

_NUMBER = re.compile(
    r"(?<![\w.-])-?(?:\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d{1,30}|(?=\.\d))(?:\.\d{1,30})?(?:[eE][+-]?\d{1,3})?"
)


class TestCount(Struct, frozen=True, kw_only=True):
    result: str  # "pass", "fail" or "error"
    failed: int | None = None  # None: the output does not say
    total: int | None = None


class Measurement(Struct, frozen=True):
    tests: TestCount | None = None
    number: float | None = None


def tests_of(tests: TestVerdict) -> TestCount:
    """Counted by name, or else as the runner's summary counts them."""
    run, changes = tests.result, tests.changes
    if run.result != "fail":
        return TestCount(result=run.result, failed=0 if run.result == "pass" else None)
    if changes and changes.named:
        failed = len(changes.broken) + len(changes.still_failing)
        return TestCount(result="fail", failed=failed, total=failed + changes.passed)
    told = outcome.summary("test", run.output)
    if not told.failed:
        return TestCount(result="fail")
    total = told.failed + sum(told.passed) + told.skipped
    return TestCount(result="fail", failed=told.failed, total=total)


def number_of(trial: TestRun) -> float | None:
    """The one number on the last line. With two there, either could be meant."""
    last = outcome.plain(trial.output).strip().rpartition("\n")[2]
    found = _NUMBER.findall(last) if trial.result == "pass" else []
    number = float(found[0].replace(",", "")) if len(found) == 1 else math.nan
    return number if math.isfinite(number) else None


def broken(
    before: TestCount | None, after: TestCount | None, changes: TestChanges | None
) -> str | None:
    """How a change made the tests worse. `changes` compares them with `before`."""
    if before is None or after is None or after.result == "pass":
        return None
    if after.result == "error":
        return "the tests no longer run to an end"
    if changes and changes.named:
        verb = "fails" if len(changes.broken) == 1 else "fail"
        return f"{listed(changes.broken)} now {verb}" if changes.broken else None
    if before.result == "pass":
        return "a test now fails"
    if not before.failed:
        return None
    if not after.failed:
        return "the tests no longer load"
    # A test that did not run before is not one that it broke.
    newly_run = max((after.total or 0) - (before.total or 0), 0)
    return "a test now fails" if after.failed - before.failed > newly_run else None


def mended(before: TestCount, after: TestCount, changes: TestChanges | None) -> bool:
    """Whether something that failed no longer does. Ask only when nothing is `broken`.

    A bent test counts, since the goal may be to correct the tests. The witness weighs that.
    """
    if after.result == "pass":
        return before.result != "pass"
    if changes and changes.named:
        return bool(changes.fixed or changes.bent)
    return bool(after.failed and (not before.failed or after.failed < before.failed))
