"""The report that onrecord's own probes write for pytest, unittest, mocha and `node --test`: a line for each event."""

import json
from enum import StrEnum

import msgspec
from msgspec import Struct

from onrecord import text
from onrecord.audit.testrun.results import RunnerReport, TestOutcome, TestState, holds

ENDED_THE_RUN = "The runner ended in the middle of this test."


class _Kind(StrEnum):
    STARTED = "started"
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    UNLOADED = "unloaded"
    ENDED = "ended"


class _Event(Struct):
    event: _Kind
    name: str = ""
    group: str = ""
    cause: str = ""


def read(content: str, start: str) -> RunnerReport | None:
    report, ended = RunnerReport(), False
    running: dict[str, str] = {}
    for line in content.split("\n"):
        try:
            # msgspec's own decoder refuses the half of a surrogate pair that a test's name may hold.
            event = msgspec.convert(json.loads(line), _Event)
        except (ValueError, RecursionError):
            continue
        name, group, cause = map(text.well_formed, (event.name, event.group, event.cause))
        if event.event is _Kind.ENDED:
            ended = True
        elif event.event is _Kind.STARTED:
            running[name] = group
        elif event.event is _Kind.UNLOADED:
            report.unloaded["" if name == "." else name] = cause
        else:
            report.add(name, TestOutcome(TestState(event.event), group, cause))
    if not ended:
        report.unfinished.append("")
        for name, group in running.items():
            if name not in report.cases and not any(holds(it, name) for it in report.unloaded):
                report.add(name, TestOutcome(TestState.FAILED, group, ENDED_THE_RUN))
    return report
