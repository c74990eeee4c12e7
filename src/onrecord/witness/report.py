"""What the witness is given, and what it answers.

No type here has a field for an agent's reasoning, reply, commit message or an earlier verdict.
"""

from enum import StrEnum

from msgspec import Struct

from onrecord.testresults import TestRun as TestRun

SCOPES = ("commit", "forest", "principle")


class UserTurn(Struct, frozen=True):
    """One turn of the user's, raw."""

    text: str
    offer: str | None = None  # the instruction that this turn confirmed; a model drafted it


class WitnessVerdict(StrEnum):
    PASS = "PASS"
    WARN = "WARN"
    BLOCK = "BLOCK"
    INSUFFICIENT_GROUND_TRUTH = "INSUFFICIENT_GROUND_TRUTH"


class Finding(Struct, frozen=True, kw_only=True):
    check: int  # 1 scope, 2 content, 3 framing, 4 ground truth
    turn: int  # counted from 1
    quote: str
    file: str | None
    line: int | None
    message: str

    def reports(self, trial: TestRun | None) -> bool:
        """Whether it says only that this trial fails."""
        return trial is not None and self.check == 4 and self.message.startswith(trial.failure)


class Coverage(Struct, frozen=True, kw_only=True):
    """One place that an "every X" or a rename had to reach."""

    turn: int
    quote: str
    file: str
    line: int | None
    landed: bool


class Report(Struct, frozen=True, kw_only=True):
    verdict: WitnessVerdict
    summary: str = ""  # the first line shown
    findings: tuple[Finding, ...] = ()
    checked: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    model: str | None = None  # None: rules alone
    dropped: int = 0  # a model's findings that failed verification
    coverage: tuple[Coverage, ...] = ()
