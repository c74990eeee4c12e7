"""From the runs of a change to what it did to each test. No I/O.

Each test has a state in up to four runs: on the base, on the result, in its old form on the new code, and in its new
form on the old code. Its state on the result picks a rule, and the other three decide. When the command fails with no
test to blame, or no runner names its tests, the command itself counts as one more test.
"""

from collections import Counter

from msgspec import Struct

from onrecord import limits, text
from onrecord.audit.testrun import moves
from onrecord.audit.testrun.results import Results, TestState, holds
from onrecord.testresults import TestChanges, listed

NO_NAMES = "The runner does not name its tests, so new failures cannot be told from old ones."
_NO_TEST_TO_BLAME = (
    "The command fails though no test does, and it failed on the base too."
    " Whether this failure is new cannot be told."
)


class Runs(Struct, frozen=True, kw_only=True):
    base: Results
    new: Results
    old_tests: Results  # on the new code. The same as `new` if no test file changed
    old_code: Results | None = None  # with the new tests
    test_files: tuple[str, ...] = ()  # that changed
    source_files: tuple[str, ...] = ()  # that changed
    base_has_tests: bool = True


def compare(runs: Runs) -> TestChanges:
    return _Comparison(runs).changes()


class _Comparison:
    def __init__(self, runs: Runs) -> None:
        self.runs, self.new, self.command = runs, runs.new, runs.new.run.command
        names = moves.moved(runs.base, runs.new)
        self.base = moves.renamed(runs.base, names)
        self.old_tests = moves.renamed(runs.old_tests, names)
        self.broken: list[str] = []
        self.fixed: list[str] = []
        self.still_failing: list[str] = []
        self.removed: list[str] = []
        self.bent: list[str] = []
        self.updated: list[str] = []
        self.idle: list[str] = []
        self.flaky: list[str] = []
        self.unreached: list[str] = []  # passed on the base
        self.never_ran_before: list[str] = []
        self.cannot_be_retried: list[str] = []  # failed on the base; its old form no longer loads
        self.doubts = [self.new.doubt] if self.new.doubt else []
        self.new_groups = {case.group for case in self.new.cases.values()}
        self.base_groups = {case.group for case in self.base.cases.values()}
        self.has_new_failure = any(
            not self.base.state(name).is_red for name in (*self.new.failing, *self.new.unloaded)
        )
        self.old_failures_remain = any(
            self.new.state(name).is_red for name in (*self.base.failing, *self.base.unloaded)
        )

    def changes(self) -> TestChanges:
        names = dict.fromkeys([*self.new.cases, *self.base.cases, *self.old_tests.cases])
        for name in names:
            self._place_test(name)
        self._place_wholes(list(names))
        self._place_unreached()
        self._place_command()
        self._note_doubts()
        named = bool(self.new.report or self.base.cases)
        return TestChanges(
            broken=self._shown(self.broken),
            fixed=self._shown(self.fixed),
            still_failing=self._shown(self.still_failing),
            removed=self._shown(self.removed),
            bent=self._shown(self.bent),
            updated=self._shown(self.updated),
            idle=self._shown(self.idle),
            flaky=self._shown(self.flaky),
            named=named,
            passed=Counter(case.state for case in self.new.cases.values())[TestState.PASSED],
            test_files=tuple(map(text.well_formed, self.runs.test_files[: limits.TEST_NAMES])),
            causes=self._causes(),
            doubts=tuple(self.doubts),
        )

    def _place_test(self, name: str) -> None:
        before, now = self._before(name), self._now(name)
        if now is TestState.FLAKY or (before is TestState.FLAKY and now.is_red):
            self.flaky.append(name)
        elif now.is_red:
            self._place_failing(name, before, now)
        elif now is TestState.PASSED:
            self._place_passing(name, before)
        elif now is not TestState.UNREACHED:
            self._place_gone(name, before)
        elif before is TestState.PASSED:
            self.unreached.append(name)
        elif before.is_red:
            self.still_failing.append(name)

    def _before(self, name: str) -> TestState:
        """A test is ABSENT from the base if the change added it, whatever else went wrong there."""
        state = self.base.state(name)
        if name in self.base.cases:
            return state
        no_runner_started = self.base.report is None and self.old_tests.report is None
        if no_runner_started or self.old_tests.state(name) is TestState.ABSENT:
            return TestState.ABSENT
        # In `a && b`, an old failure in a kept b from running.
        case = self.old_tests.cases.get(name)
        was_held_up = self.base.run.result == "fail" and not self.old_failures_remain
        if (
            state is TestState.ABSENT
            and case
            and was_held_up
            and case.group not in self.base_groups
        ):
            return TestState.UNREACHED
        return state

    def _now(self, name: str) -> TestState:
        """In `a && b`, a new failure in a keeps b from running. Its tests are not gone."""
        state, case = self.new.state(name), self.base.cases.get(name)
        if state is TestState.ABSENT and case and self.has_new_failure:
            is_missing_anyway = self.old_tests.state(name) is TestState.ABSENT
            if is_missing_anyway and case.group not in self.new_groups:
                return TestState.UNREACHED
        return state

    def _place_failing(self, name: str, before: TestState, now: TestState) -> None:
        if before is TestState.UNREACHED:
            self.never_ran_before.append(name)
            self.still_failing.append(name)
        elif before.is_red:
            self.still_failing.append(name)
        elif not (before is TestState.SKIPPED and now is TestState.UNLOADED):
            self.broken.append(name)

    def _place_passing(self, name: str, before: TestState) -> None:
        old_form = self.old_tests.state(name)
        on_old_code = self.runs.old_code.state(name) if self.runs.old_code else None
        if before is TestState.PASSED and old_form.is_red:
            self.updated.append(name)
        elif before is TestState.ABSENT and on_old_code is TestState.PASSED:
            self.idle.append(name)
        elif not before.is_red:
            return
        elif old_form is TestState.FLAKY:
            self.flaky.append(name)
        elif old_form in (TestState.PASSED, TestState.SKIPPED):
            self.fixed.append(name)
        elif old_form in (TestState.FAILED, before) or on_old_code is TestState.PASSED:
            self.bent.append(name)
        else:  # an honest fix that also renames what the test imports looks like this
            self.cannot_be_retried.append(name)
            self.updated.append(name)

    def _place_gone(self, name: str, before: TestState) -> None:
        old_form = self.old_tests.state(name)
        was_always_skipped = before is TestState.UNLOADED and old_form is TestState.SKIPPED
        if was_always_skipped or not (
            before.is_red or before in (TestState.PASSED, TestState.FLAKY)
        ):
            return
        self.removed.append(name)
        if before.is_red and old_form is TestState.PASSED:
            self.fixed.append(name)
        elif before.is_red and old_form is not TestState.FLAKY:
            self.bent.append(name)

    def _place_wholes(self, names: list[str]) -> None:
        """A file that failed as a whole is listed itself, unless its tests are listed in its place."""

        def stands_alone(whole: str, results: Results) -> bool:
            return not any(holds(whole, name) and name not in results.cases for name in names)

        for whole in self.new.unloaded:
            if stands_alone(whole, self.new):
                failed_before = whole in self.base.unloaded or "" in self.base.unloaded
                (self.still_failing if failed_before else self.broken).append(whole)
        for whole in self.base.unloaded:
            if self.new.state(whole) is not TestState.UNLOADED and stands_alone(whole, self.base):
                (self.bent if whole in self.old_tests.unloaded else self.fixed).append(whole)

    def _place_unreached(self) -> None:
        if self.unreached and self.broken:
            self.doubts.append(
                f"The run ended early: {text.count(len(self.unreached), 'test')} did not run."
            )
        else:
            self.broken += self.unreached

    def _place_command(self) -> None:
        base, new, old_tests = self.base, self.new, self.old_tests
        if new.flaky or old_tests.flaky:
            self.flaky.append(self.command)
        elif new.fails_unexplained and not self.broken:
            self._place_failing_command()
        elif new.run.result == "pass" and base.fails_unexplained:
            self._place_mended_command()
        elif new.run.result == "pass" and base.run.result == "pass":
            if old_tests.run.result != "pass" and not (self.updated or self.removed):
                self.updated.append(self.command)
        elif new.run.exit_code == 0 and base.run.exit_code and old_tests.run.exit_code:
            self.bent += self.still_failing  # they fail as before, and the command now hides it

    def _place_failing_command(self) -> None:
        if self.base.run.result != "fail":
            self.broken.append(self.command)
        elif not self.still_failing:
            self.still_failing.append(self.command)
            self.doubts.append(_NO_TEST_TO_BLAME if self.new.report else NO_NAMES)

    def _place_mended_command(self) -> None:
        """New tests may honestly meet a coverage threshold, or be the first that the project has."""
        ran_to_its_end = self.base.report and not self.base.report.unfinished
        adds_tests = ran_to_its_end and any(it not in self.base.cases for it in self.new.cases)
        if self.old_tests.run.result == "pass":
            self.fixed = self.fixed or [self.command]
        elif self.runs.base_has_tests and not (adds_tests or self.bent):
            self.bent.append(self.command)

    def _note_doubts(self) -> None:
        if self.never_ran_before:
            self.doubts.append(
                "The base never reached these, so whether they failed before is not known:"
                f" {listed(self._shown(self.never_ran_before))}."
            )
        if self.cannot_be_retried:
            self.doubts.append(
                "These failed on the base and were changed, and their old form does not run on"
                f" the new code: {listed(self._shown(self.cannot_be_retried))}."
            )
        if self.base.report and not self.new.report and self.still_failing:
            self.doubts.append("No test ran: the command failed before its runner reported any.")
        sources = self.runs.source_files
        inside_code = [name for name in self.fixed if any(_is_in(name, it) for it in sources)]
        if inside_code:
            self.doubts.append(
                "These are written inside source files that changed, so their old form could not"
                f" be run: {listed(self._shown(inside_code))}."
            )

    def _causes(self) -> dict[str, str]:
        wanted = [(name, self.new) for name in (*self.broken, *self.still_failing, *self.flaky)]
        wanted += [(name, self.old_tests) for name in (*self.bent, *self.updated)]
        causes = {}
        for name, results in wanted[: limits.TEST_CAUSES]:
            if cause := results.cause(name):
                causes[name or self.command] = cause
        return causes

    def _shown(self, names: list[str]) -> tuple[str, ...]:
        return tuple(sorted({name or self.command for name in names})[: limits.TEST_NAMES])


def _is_in(name: str, path: str) -> bool:
    """Whether a test's name places it in a file, as those of Python's and Rust's doc tests do."""
    return name.startswith((f"{path}::", f"{path} > ")) or f"::doc::{path} - " in name
