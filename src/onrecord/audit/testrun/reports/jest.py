"""Jest's JSON report, which vitest writes too."""

import json
import posixpath

import msgspec
from msgspec import Struct

from onrecord import text
from onrecord.audit.testrun.results import RunnerReport, TestOutcome, TestState

# Every other word is a way to skip.
_STATES = {"passed": TestState.PASSED, "failed": TestState.FAILED}


class _Test(Struct, rename="camel"):
    title: str
    status: str
    ancestor_titles: list[str] = []
    failure_messages: list[str] | None = None


class _File(Struct, rename="camel"):
    name: str
    status: str
    message: str = ""
    assertion_results: list[_Test] = []


class _Run(Struct, rename="camel"):
    test_results: list[_File]


def read(content: str, start: str) -> RunnerReport | None:
    try:
        run = msgspec.convert(json.loads(content), _Run)
    except (ValueError, RecursionError):
        return RunnerReport(unfinished=[""])  # it is written last of all
    report = RunnerReport()
    for file in run.test_results:
        group = text.well_formed(posixpath.relpath(file.name or start, start))
        states = [_STATES.get(test.status, TestState.SKIPPED) for test in file.assertion_results]
        fails_whole = file.status == "failed" and TestState.FAILED not in states
        if fails_whole:
            report.unloaded[group] = _without_heading(file.message)
        for test, state in zip(file.assertion_results, states, strict=True):
            # Vitest's word for one whose hook failed.
            if fails_whole and state is TestState.SKIPPED:
                continue
            name = " > ".join(filter(None, (group, *test.ancestor_titles, test.title)))
            cause = text.well_formed("".join((test.failure_messages or [])[:1]))
            report.add(text.well_formed(name), TestOutcome(state, group, cause))
    return report


def _without_heading(message: str) -> str:
    return text.well_formed(message).rpartition("Test suite failed to run")[2]
