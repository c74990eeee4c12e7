"""What one run of the test command said of each test."""

from enum import StrEnum
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from onrecord.testresults import TestRun

_SEPARATORS = ("::", " > ", ".", "/")  # between a file, class or package and what it holds


class TestState(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"  # or expected to fail
    FLAKY = "flaky"
    # No runner reports the rest of a test. They say why it has no result.
    UNLOADED = "unloaded"  # its file, class or package could not be imported, built or set up
    UNREACHED = "unreached"  # the runner died or gave up first
    ABSENT = "absent"

    @property
    def is_red(self) -> bool:
        return self in (TestState.FAILED, TestState.UNLOADED)


class TestOutcome(Struct, frozen=True, array_like=True):
    state: TestState
    group: str = ""  # its file, module or package
    cause: str = ""


class RunnerReport(Struct):
    """What one runner reported. A command may start several."""

    cases: dict[str, TestOutcome] = {}
    unloaded: dict[str, str] = {}  # why each file, class or package failed as a whole. "" is all
    unfinished: list[str] = []  # those in which the runner stopped early. "" is all

    def add(self, name: str, case: TestOutcome) -> None:
        """Of several results under one name, as for a test and its teardown, the worst stands."""
        earlier = self.cases.get(name)
        is_first = earlier is None or earlier.state is TestState.SKIPPED
        was_passing = earlier is not None and earlier.state is not TestState.FAILED
        if is_first or (was_passing and case.state is TestState.FAILED):
            self.cases[name] = case


class Results(Struct, kw_only=True, dict=True):
    run: TestRun
    report: RunnerReport | None = None  # None: no runner that is known here reported anything
    doubt: str | None = None  # a fault of the environment, which may be why the run failed
    stopped: bool = False  # by a person
    flaky: bool = False  # the command failed once and passed once, with no test to blame

    @property
    def cases(self) -> dict[str, TestOutcome]:
        return self.report.cases if self.report else {}

    @property
    def unloaded(self) -> dict[str, str]:
        return self.report.unloaded if self.report else {}

    @cached_property
    def passing(self) -> set[str]:
        return {name for name, case in self.cases.items() if case.state is TestState.PASSED}

    @cached_property
    def failing(self) -> list[str]:
        return [name for name, case in self.cases.items() if case.state is TestState.FAILED]

    @property
    def fails_unexplained(self) -> bool:
        """Whether the command failed with no test to blame, as a coverage threshold or an unknown runner does."""
        has_flaky = any(case.state is TestState.FLAKY for case in self.cases.values())
        return self.run.result != "pass" and not (self.failing or self.unloaded or has_flaky)

    def state(self, name: str) -> TestState:
        if name in self.cases:
            return self.cases[name].state
        if self.report is None:
            return TestState.ABSENT if self.run.result == "pass" else TestState.UNLOADED
        if any(holds(whole, name) for whole in self.report.unloaded):
            return TestState.UNLOADED
        if any(holds(whole, name) for whole in self.report.unfinished):
            return TestState.UNREACHED
        return TestState.ABSENT

    def cause(self, name: str) -> str:
        if name in self.cases:
            return self.cases[name].cause
        return next((why for whole, why in self.unloaded.items() if holds(whole, name)), "")


def with_another_run(first: Results, second: Results) -> Results:
    """Runs of one tree as one. What failed in one and passed in another is flaky."""
    if second.run.result == "error":
        return first
    cases = dict(second.cases)
    for failed, passed in ((first, second), (second, first)):
        for name in passed.passing:
            if failed.state(name).is_red:
                cases[name] = TestOutcome(
                    TestState.FLAKY, passed.cases[name].group, failed.cause(name)
                )
    cases |= {name: case for name, case in first.cases.items() if case.state is TestState.FLAKY}
    report = second.report and replace(second.report, cases=cases)
    is_flaky = second.run.result == "pass" and first.run.result != "pass" and cases == second.cases
    return replace(second, report=report, flaky=is_flaky)


def holds(whole: str, name: str) -> bool:
    """Whether a file, class or package is, or contains, the test of this name."""
    if whole in ("", name):
        return True
    return name.startswith(whole) and name.startswith(_SEPARATORS, len(whole))
