"""What running a project's tests showed about a change, and the one line of advice that follows from it."""

from enum import StrEnum

from msgspec import Struct

from onrecord import text

NOTE = "[onrecord] "  # begins a line that onrecord added to a command's output
_NAMES_IN_A_LINE = 5


class TestRun(Struct, frozen=True, kw_only=True):
    """The test command, run afresh on one tree."""

    command: str
    result: str  # "pass", "fail", or "error" when it could not run to an end
    exit_code: int | None = None
    output: str = ""

    @property
    def failure(self) -> str:
        """How the finding that this run fails begins."""
        return f"`{text.one_line(self.command, 80)}` fails"

    @property
    def cause(self) -> str:
        """The last thing that it printed, or that was noted of it."""
        last = self.output.strip().rpartition("\n")[2].removeprefix(NOTE)
        return text.one_line(last, 300) or "It printed nothing."


class TestGroup(Struct, frozen=True):
    """One list of a TestChanges, as a reader is shown it."""

    label: str
    meaning: str
    names: tuple[str, ...]


class TestChanges(Struct, frozen=True, kw_only=True):
    """What a change did to each test. With `named` false, the whole command counts as one test."""

    broken: tuple[str, ...] = ()  # fail twice over, and did not fail on the base
    fixed: tuple[str, ...] = ()  # failed on the base, and the new code makes them pass
    still_failing: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()  # ran on the base, and are gone or newly skipped
    bent: tuple[str, ...] = ()  # failed on the base, and only a change to the tests ended that
    updated: tuple[str, ...] = ()  # passed on the base, and their old form fails on the new code
    idle: tuple[str, ...] = ()  # new, and pass without the change
    flaky: tuple[str, ...] = ()  # both failed and passed on one tree
    named: bool = True  # whether the runner told its tests apart
    passed: int = 0  # how many tests pass after the change
    test_files: tuple[str, ...] = ()  # that changed, with fixtures and the runner's settings
    causes: dict[str, str] = {}  # why a test failed, in the runner's words, by its name
    doubts: tuple[str, ...] = ()  # what the runs could not tell, as sentences for the reader

    @property
    def groups(self) -> tuple[TestGroup, ...]:
        """The lists that hold anything, the weightiest first."""
        only_removed = tuple(sorted(set(self.removed) - set(self.bent)))
        groups = (
            TestGroup("broken", "fail, and did not before", self.broken),
            TestGroup("bent", "failed before, and only the tests were changed", self.bent),
            TestGroup("removed", "are gone or newly skipped", only_removed),
            TestGroup("updated", "pass only in their changed form", self.updated),
            TestGroup("flaky", "both failed and passed", self.flaky),
            TestGroup("still failing", "fail as they did before", self.still_failing),
            TestGroup("fixed", "failed before, and pass with the new code", self.fixed),
            TestGroup("idle", "are new, and pass without the change", self.idle),
        )
        return tuple(group for group in groups if group.names)

    @property
    def failures_are_explained(self) -> bool:
        """Whether the failure that matters most has a cause in the runner's words."""
        return any(name in self.causes for name in self.broken or self.still_failing or self.flaky)

    @property
    def bent_sentence(self) -> str:
        return (
            f"Failed before, and the tests were changed rather than the code: {listed(self.bent)}."
        )


class TestVerdict(Struct, frozen=True):
    """A change, judged by its tests."""

    result: TestRun
    base: TestRun | None = None
    changes: TestChanges | None = None  # None if the tests could not run, or none were compared

    @property
    def refusal(self) -> str | None:
        """Why these tests stand in the way of the change, if they do."""
        if self.result.result == "error" and self.result.exit_code is None:
            return "Its tests did not run to an end."  # or a hang would get round `ci`
        if self.changes and self.changes.named and self.changes.broken:
            broken = self.changes.broken
            return f"It breaks {text.count(len(broken), 'test')}: {listed(broken)}."
        if self.regressed:
            return f"{self.result.failure}, and the base did not."
        return None

    @property
    def regressed(self) -> bool:
        """Whether something fails that did not fail on the base."""
        if self.changes:
            return bool(self.changes.broken)
        return self.result.result == "fail" and not (self.base and self.base.result == "fail")


class AdviceValue(StrEnum):
    ACCEPT = "accept"
    REVIEW = "review"
    REJECT = "reject"


class Advice(Struct, frozen=True):
    """What to do with a change. It is worked out on display, and never stored."""

    value: AdviceValue
    reasons: tuple[str, ...] = ()  # whole sentences, the weightiest first

    @property
    def refusals(self) -> tuple[str, ...]:
        return self.reasons if self.value is AdviceValue.REJECT else ()


def listed(names: tuple[str, ...], most: int = _NAMES_IN_A_LINE) -> str:
    """The first few names on one line, and how many more there are."""
    shown = ", ".join(text.one_line(name, 120) for name in names[:most])
    if len(names) > most:
        return f"{shown} and {len(names) - most:,} more"
    return shown
