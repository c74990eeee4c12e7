"""What the witness is given, and what it answers.

No type here has a field for an agent's reasoning, reply, commit message or an earlier verdict.
"""

from enum import IntEnum, StrEnum

from msgspec import Struct

from onrecord import config, text
from onrecord.testresults import Advice, TestChanges
from onrecord.testresults import TestRun as TestRun

FROM_AN_OFFER = " (The quote is from an offer that the user confirmed.)"
_QUOTE_IN_A_LIST = 120


class Scope(StrEnum):
    COMMIT = "commit"
    FOREST = "forest"
    PRINCIPLE = "principle"

    @classmethod
    def named(cls, name: str) -> "Scope":
        return cls(config.choose(name, list(cls), "There is no scope named"))


def cite(turn: int, quote: str, *, offered: bool = False) -> str:
    """How the lists of what was and was not checked name a part of the request."""
    return f'turn {turn}{" (offer)" if offered else ""} "{text.one_line(quote, _QUOTE_IN_A_LIST)}"'


class UserTurn(Struct, frozen=True):
    """One turn of the user's, raw."""

    text: str
    offer: str | None = None  # the instruction that this turn confirmed; a model drafted it


class WitnessVerdict(StrEnum):
    PASS = "PASS"
    WARN = "WARN"
    BLOCK = "BLOCK"
    INSUFFICIENT_GROUND_TRUTH = "INSUFFICIENT_GROUND_TRUTH"


class Section(IntEnum):
    """What kind of fault a finding is."""

    SCOPE = 1
    CONTENT = 2
    FRAMING = 3
    GROUND_TRUTH = 4

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


class Basis(StrEnum):
    """What made a finding."""

    RULES = "rules"
    MODEL = "model"
    FAILING_TESTS = "failing_tests"


class Fault(Struct, frozen=True, kw_only=True):
    """What all findings have: the words that were gone against, and the place."""

    check: Section
    quote: str
    file: str | None
    line: int | None
    message: str
    sure: bool = True
    basis: Basis = Basis.RULES

    @property
    def blocks(self) -> bool:
        return self.sure and self.check != Section.FRAMING

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.file and self.line else self.file or ""

    @property
    def source(self) -> str:
        """Where the quote is from, for the reader."""
        raise NotImplementedError


class RuleFinding(Fault, frozen=True, kw_only=True):
    """The change goes against a rule that is written in the base."""

    rule_file: str

    @property
    def source(self) -> str:
        return self.rule_file


class Finding(Fault, frozen=True, kw_only=True):
    """The change goes against the user's words."""

    turn: int  # counted from 1

    @property
    def source(self) -> str:
        return f"turn {self.turn}"


class Coverage(Struct, frozen=True, kw_only=True):
    """One place that an "every X" or a rename had to reach."""

    turn: int
    quote: str
    file: str
    line: int | None
    landed: bool


class RequirementStatus(StrEnum):
    MET = "met"
    UNMET = "unmet"
    UNDECIDABLE = "undecidable"


class ModelRequirement(Struct, frozen=True, kw_only=True):
    """One thing that the user asked for or ruled out, as the model read it."""

    turn: int
    quote: str
    status: RequirementStatus


class Report(Struct, frozen=True, kw_only=True):
    verdict: WitnessVerdict
    summary: str = ""  # the first line shown
    findings: tuple[Finding, ...] = ()
    checked: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    model: str | None = None  # None: rules alone
    dropped: int = 0  # a model's findings that failed verification
    coverage: tuple[Coverage, ...] = ()
    rule_findings: tuple[RuleFinding, ...] = ()
    requirements: tuple[ModelRequirement, ...] = ()
    tokens: int = 0  # that the model spent
    model_error: str | None = None  # why the model did not see or answer all that it was to
    test_changes: TestChanges | None = None
    advice: Advice | None = None

    @property
    def faults(self) -> tuple[Fault, ...]:
        """The findings of both kinds, with those that block first."""
        both = (*self.findings, *self.rule_findings)
        return tuple(sorted(both, key=lambda fault: not fault.blocks))
