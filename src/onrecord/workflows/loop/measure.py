"""What the output of a fresh trial says: which tests fail, or a number. No I/O."""

import math
import re

from msgspec import Struct

from onrecord import text
from onrecord.commands import outcome
from onrecord.witness.report import TestRun

_FAILING = re.compile(
    r"^[ \t]{0,20}(?:"
    r"(?:FAIL|ERROR): (\w{1,200} \([\w.]{1,300}\))"  # unittest
    r"|(?:FAILED|ERROR) ([^\s:]{1,300}::.{1,300}?)(?: - |$)"  # pytest
    r"|--- FAIL: (\S{1,300})"  # go
    r"|test (\S{1,300}) \.\.\. FAILED"  # cargo
    r"|not ok \d{1,9} (?:- )?(.{1,300})"  # TAP
    r"|[●✖✕×] (?!Test suite failed|Console|failing tests)(.{1,300}?)(?: \(?[\d.]{1,20} ?ms\)?)?$"  # jest, node, vitest
    r"|rspec \S{1,300} # (.{1,300})"
    r")",
    re.MULTILINE,
)
_NOT_LOADED = re.compile(
    r"_FailedTest|^[_ ]{0,200}ERROR collecting|Test suite failed to run", re.MULTILINE
)
_NUMBER = re.compile(
    r"(?<![\w.-])-?(?:\d{1,3}(?:,\d{3}){1,6}(?!\d)|\d{1,30}|(?=\.\d))(?:\.\d{1,30})?(?:[eE][+-]?\d{1,3})?"
)


class Tests(Struct, frozen=True, kw_only=True):
    result: str  # "pass", "fail" or "error"
    failed: int | None = None  # None: the output does not say
    total: int | None = None
    failing: tuple[str, ...] = ()  # empty unless the output names them all
    loaded: bool = (
        True  # False: a test file could not be imported, so the counts leave its tests out
    )


class Measurement(Struct, frozen=True):
    tests: Tests | None = None
    number: float | None = None


def tests_of(trial: TestRun) -> Tests:
    output = outcome.plain(trial.output)
    told = outcome.summary("test", trial.output)
    if trial.result != "fail":
        return Tests(result=trial.result, failed=0 if trial.result == "pass" else None)
    names = tuple(
        sorted({found[found.lastindex or 0].strip() for found in _FAILING.finditer(output)})
    )
    whole = text.CUT not in output or len(names) >= told.failed > 0
    failed = told.failed or (len(names) if whole else 0)
    return Tests(
        result="fail",
        failed=failed or None,
        total=told.failed + sum(told.passed) + told.skipped if told.failed else None,
        failing=names if whole else (),
        loaded=not _NOT_LOADED.search(output),
    )


def number_of(trial: TestRun) -> float | None:
    """The one number on the last line. With two there, either could be meant."""
    last = outcome.plain(trial.output).strip().rpartition("\n")[2]
    found = _NUMBER.findall(last) if trial.result == "pass" else []
    number = float(found[0].replace(",", "")) if len(found) == 1 else math.nan
    return number if math.isfinite(number) else None


def broken(before: Tests | None, after: Tests | None) -> str | None:
    """How a change made the tests worse. A test that did not run before is not one that it broke."""
    if before is None or after is None or after.result == "pass":
        return None
    if after.result == "error":
        return "the tests no longer run to an end"
    fresh = [name for name in after.failing if name not in before.failing]
    which = f"{text.one_line(fresh[0], 120)} now fails" if fresh else "a test now fails"
    if before.result == "pass":
        return which
    if not before.loaded:
        return None
    if not after.loaded or (before.failed and not after.failed):
        return "the tests no longer load"
    newly_run = max((after.total or 0) - (before.total or 0), 0)
    more = (
        len(fresh)
        if before.failing and after.failing
        else (after.failed or 0) - (before.failed or 0)
    )
    return which if before.failed and more > newly_run else None


def mended(before: Tests, after: Tests) -> bool:
    """Whether something that failed no longer does. Ask only when nothing is `broken`."""
    if after.result == "pass" or not (before.loaded and after.loaded):
        return before.result != "pass" and after.loaded
    if before.failing and after.failing:
        return not set(before.failing) <= set(after.failing)
    return bool(after.failed and (not before.failed or after.failed < before.failed))
