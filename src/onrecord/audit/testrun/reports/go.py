"""The events of `go test -json`."""

import re
from collections import defaultdict

import msgspec
from msgspec import Struct

from onrecord.audit.testrun.reports.events import ENDED_THE_RUN
from onrecord.audit.testrun.results import RunnerReport, TestOutcome, TestState

_STATES = {"pass": TestState.PASSED, "fail": TestState.FAILED, "skip": TestState.SKIPPED}
_NOT_BUILT = re.compile(r"FAIL\s+(\S+) \[(?:build|setup) failed\]")  # plain text before Go 1.24
_FRAMING = ("=== ", "--- ", "FAIL", "PASS", "ok ", "exit status", "# ")
_DIED = ("panic: ", "fatal error: ")


class _Event(Struct, rename="pascal"):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    import_path: str = ""  # of a package that is being built
    failed_build: str = ""


def read(content: str, start: str) -> RunnerReport | None:
    report = RunnerReport()
    said: defaultdict[str, list[str]] = defaultdict(list)
    started: defaultdict[str, list[str]] = defaultdict(list)
    for line in content.split("\n"):
        try:
            event = msgspec.json.decode(line, type=_Event)
        except (msgspec.DecodeError, RecursionError):
            if found := _NOT_BUILT.match(line):
                report.unloaded[found[1]] = _compiler_error(content, found[1])
            continue
        name = f"{event.package}.{event.test}" if event.test else event.package
        if event.output:
            if event.output.startswith(_DIED) and event.package not in report.unfinished:
                report.unfinished.append(event.package)
            if not event.output.lstrip().startswith(_FRAMING):
                said[event.import_path or name].append(event.output)
        elif event.action == "run":
            started[event.package].append(name)
        elif event.action in _STATES and event.test:
            state = _STATES[event.action]
            cause = "".join(said[name]) if state is TestState.FAILED else ""
            report.add(name, TestOutcome(state, event.package, cause))
        elif event.action in _STATES:
            cause = "".join(said[event.failed_build or name])
            _end_package(report, event, started[event.package], cause)
    return report if started or report.unloaded or said else None


def _compiler_error(content: str, package: str) -> str:
    found = re.search(rf"^# {re.escape(package)}\b.*\n(.+)", content, re.MULTILINE)
    return found[1] if found else "A package that it imports does not build."


def _end_package(report: RunnerReport, event: _Event, started: list[str], cause: str) -> None:
    unended = [name for name in started if name not in report.cases]
    if event.action != "fail":
        return  # a benchmark starts, and never passes
    for name in unended:
        report.add(name, TestOutcome(TestState.FAILED, event.package, ENDED_THE_RUN))
    if unended:
        report.unfinished.append(event.package)
    if not any(report.cases[name].state is TestState.FAILED for name in started):
        report.unloaded[event.package] = cause
