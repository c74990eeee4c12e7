"""Reading the runners' reports. They were written in a box, so nothing in them is trusted to be well formed."""

import os
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec.structs import replace

from onrecord import limits
from onrecord.audit.testrun.reports import cargo, events, go, jest, junit
from onrecord.audit.testrun.results import RunnerReport, TestState

# By the ending that the probes give a report's file. Each takes its text and the folder that the command ran in.
_READERS: dict[str, Callable[[str, str], RunnerReport | None]] = {
    ".events": events.read,
    ".jest": jest.read,
    ".go": go.read,
    ".cargo": cargo.read,
    ".junit": junit.read,
}


def read_folder(folder: Path, start: str) -> list[RunnerReport]:
    """The reports, in the order of their writing. Past the limit there are none, since some would mislead."""
    files = [(path, path.lstat()) for path in folder.iterdir() if path.suffix in _READERS]
    files = [(path, found) for path, found in files if stat.S_ISREG(found.st_mode)]
    if sum(found.st_size for _, found in files) > limits.TEST_REPORTS:
        return []
    reports = []
    for path, _ in sorted(files, key=lambda file: file[1].st_mtime_ns):
        if os.access(path, os.R_OK):
            content = path.read_text("utf-8-sig", errors="replace")
            reports.append(_READERS[path.suffix](content, start))
    return [report for report in reports if report]


def combine(reports: Iterable[RunnerReport], *, command_passed: bool) -> RunnerReport:
    """A test that failed and then passed, in a command that passed, was retried."""
    combined = RunnerReport()
    for report in reports:
        combined.unloaded |= report.unloaded
        combined.unfinished += report.unfinished
        for name, case in report.cases.items():
            earlier = combined.cases.get(name)
            failed_first = earlier is not None and earlier.state is TestState.FAILED
            if earlier and failed_first and command_passed and case.state is TestState.PASSED:
                combined.cases[name] = replace(earlier, state=TestState.FLAKY)
            else:
                combined.add(name, case)
    return combined
