"""Starting a test command under the probes, and reading what came of it. The same in a box and outside one."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from onrecord import limits, text
from onrecord.audit.testrun import reports
from onrecord.audit.testrun.reports import events, tap
from onrecord.audit.testrun.results import Results, RunnerReport, TestOutcome
from onrecord.testresults import NOTE, TestRun, listed

PROBES = Path(__file__).parent / "probes"
_CANNOT_RUN = (126, 127)  # a shell's codes for a program that is not executable, or not there
_NO_SUCH_MODULE = re.compile(r"\S+: No module named \w+\n")
_MAKE_CANNOT_RUN = re.compile(r"^make.*\*\*\* .* Error 12[67]\n\Z", re.MULTILINE)
_STACK_FRAME = re.compile(r"^\s+at .*", re.MULTILINE)
_CAUSE_WIDTH = 200


class CommandEnd(Struct, frozen=True, kw_only=True):
    exit_code: int | None  # None: it was killed
    output: str
    notes: Sequence[str] = ()  # of what the box refused or did, which may explain a failure
    stopped: bool = False  # by a person


def command_line(shell: str, probes: Path, command: str) -> list[str]:
    return [shell, str(probes / "start.sh"), shell, command]


def variables(probes: Path, folder: Path, junit: str | None) -> dict[str, str]:
    """What start.sh expects. `folder` is for the reports."""
    named = {"ONRECORD_JUNIT": junit} if junit else {}
    return {"ONRECORD_PROBES": str(probes), "ONRECORD_REPORTS": str(folder), **named}


def plain_run(command: str, ended: CommandEnd, mask: Callable[[str], str]) -> TestRun:
    """A run, judged by its exit status alone."""
    if ended.exit_code == 0:
        return _run(command, "pass", ended, (), mask)
    cannot_run = (
        ended.exit_code in (None, *_CANNOT_RUN)
        or _NO_SUCH_MODULE.fullmatch(ended.output)
        or _MAKE_CANNOT_RUN.search(ended.output)
    )
    return _run(command, "error" if cannot_run else "fail", ended, ended.notes, mask)


def read(
    command: str, ended: CommandEnd, folder: Path, start: str, mask: Callable[[str], str]
) -> Results:
    """A run, judged by the reports in `folder` too. `start` is where the command ran."""
    run = plain_run(command, ended, mask)
    found = reports.read_folder(folder, start)
    if found:
        report = _tidied(reports.combine(found, command_passed=ended.exit_code == 0), mask)
    elif printed := tap.read(ended.output):
        report = _tidied(printed, mask)
    else:
        return Results(run=run, stopped=ended.stopped)
    results = Results(run=run, report=report, stopped=ended.stopped)
    under_way = [name for name in results.failing if results.cause(name) == events.ENDED_THE_RUN]
    if ended.exit_code is None and under_way:
        notes = (f"It was running {listed(tuple(under_way))}.", *ended.notes)
        return replace(results, run=_run(command, "error", ended, notes, mask))
    if run.result == "pass" and (results.failing or report.unloaded or report.unfinished):
        fault = "ended before its tests had" if report.unfinished else "reported failures"
        notes = (*ended.notes, f"The command exited with 0, but the runner {fault}.")
        return replace(results, run=_run(command, "fail", ended, notes, mask))
    return results


def _run(
    command: str, result: str, ended: CommandEnd, notes: Sequence[str], mask: Callable[[str], str]
) -> TestRun:
    output = ended.output + "".join(f"\n{NOTE}{note}" for note in notes)
    return TestRun(
        command=command,
        result=result,
        exit_code=ended.exit_code,
        output=text.cut(mask(output), limits.OUTPUT),
    )


def _tidied(report: RunnerReport, mask: Callable[[str], str]) -> RunnerReport:
    """With no secret in it, names of a bounded length, and each cause on one line."""

    def name(raw: str) -> str:
        return text.cut(mask(raw), limits.TEST_NAME)

    def cause(raw: str) -> str:
        return raw and text.one_line(_STACK_FRAME.sub("", mask(raw)), _CAUSE_WIDTH)

    tidied = RunnerReport(
        unloaded={name(whole): cause(why) for whole, why in report.unloaded.items()},
        unfinished=[name(whole) for whole in report.unfinished],
    )
    for raw, case in report.cases.items():
        tidied.add(name(raw), TestOutcome(case.state, name(case.group), cause(case.cause)))
    return tidied
