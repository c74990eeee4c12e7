"""The lines that `cargo test` prints for each test. Stable Rust has no other report."""

import re

from onrecord import text
from onrecord.audit.testrun.results import RunnerReport, TestOutcome, TestState

_PROGRAM = re.compile(r"\s+Running (?:unittests )?(\S+) \(\S*/([^/]+)-[0-9a-f]+\)")
_DOC_TESTS = re.compile(r"\s+Doc-tests (\S+)")
_TEST = re.compile(r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (.*)")
_LINE_NUMBER = re.compile(r" ?\(line \d+\)")  # of a doc test, which any edit above it changes
_FAILURE = re.compile(r"---- (.+) stdout ----")
_NOT_BUILT = re.compile(r"^error: could not compile", re.MULTILINE)
_ERROR = re.compile(r"^error(?:\[\w+\])?: .*", re.MULTILINE)
_STATES = {"ok": TestState.PASSED, "FAILED": TestState.FAILED, "ignored": TestState.SKIPPED}


def read(content: str, start: str) -> RunnerReport | None:
    content = text.without_colour(content)
    if _NOT_BUILT.search(content):
        return RunnerReport(unloaded={"": _ERROR.findall(content)[0]})
    programs: list[tuple[str, list[str]]] = []
    for line in content.split("\n"):
        if found := _PROGRAM.fullmatch(line):
            programs.append((_program_name(found[1], found[2]), []))
        elif found := _DOC_TESTS.fullmatch(line):
            programs.append((f"{found[1]}::doc", []))
        elif programs:
            programs[-1][1].append(line)
    report = RunnerReport()
    for group, lines in programs:
        _read_program(report, group, lines)
    return report if programs else None


def _program_name(source: str, program: str) -> str:
    """A crate's library and its binary are built under one name."""
    return f"{program}::main" if source.endswith("src/main.rs") else program


def _read_program(report: RunnerReport, group: str, lines: list[str]) -> None:
    # What follows "failures:" is the tests' own output, which could look like results.
    end = lines.index("failures:") if "failures:" in lines else len(lines)
    causes = _causes(lines[end:])
    waiting = None  # with --nocapture, a test's output comes between its name and its result
    for line in lines[:end]:
        result = line
        if found := _TEST.fullmatch(line):
            waiting, result = found[1], found[2]
        state = _STATES.get(result.partition(",")[0])
        if waiting and state:
            name = f"{group}::{_LINE_NUMBER.sub('', waiting)}"
            report.add(name, TestOutcome(state, group, causes.get(waiting, "")))
            waiting = None
    began = any(re.fullmatch(r"running \d+ tests?", line) for line in lines)
    if began and not any(line.startswith("test result: ") for line in lines):
        report.unfinished.append(group)


def _causes(lines: list[str]) -> dict[str, str]:
    said: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if found := _FAILURE.fullmatch(line):
            current = said.setdefault(found[1], [])
        elif line == "failures:":
            current = []
        elif re.match(r"thread '.*panicked at .*:$", line):
            current.clear()  # the message follows
        elif not line.startswith("note: "):
            current.append(line)
    return {name: "\n".join(own) for name, own in said.items()}
