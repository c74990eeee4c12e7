"""Keep, discard or refine: one table, read from the top. No I/O.

A round is compared with the last one kept, not with the goal, so a step on the way is kept. What makes things worse is
discarded. What is merely objected to, or changes nothing measurable, is worked on further.
"""

from collections.abc import Collection
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import asdict

from onrecord import text
from onrecord.testresults import TestChanges
from onrecord.witness.report import Fault
from onrecord.workflows.loop import measure
from onrecord.workflows.loop.definition import LoopDefinition
from onrecord.workflows.loop.measure import Measurement


class RoundDecision(StrEnum):
    BASELINE = "baseline"
    KEEP = "keep"
    DISCARD = "discard"
    REFINE = "refine"


class RoundFacts(Struct, frozen=True, kw_only=True):
    """Each is the sentence that says how it holds, or None."""

    unfinished: str | None = None
    unchanged: str | None = None
    broke: str | None = None
    unmeasured: str | None = None
    worse: str | None = None
    outside: str | None = None
    guard: str | None = None
    witness: str | None = None
    same: str | None = None
    better: str | None = None


TABLE = (
    ("unfinished", RoundDecision.DISCARD),
    ("unchanged", RoundDecision.DISCARD),
    ("broke", RoundDecision.DISCARD),
    ("unmeasured", RoundDecision.DISCARD),
    ("worse", RoundDecision.DISCARD),
    ("outside", RoundDecision.REFINE),
    ("guard", RoundDecision.REFINE),
    ("witness", RoundDecision.REFINE),
    ("same", RoundDecision.REFINE),
    ("better", RoundDecision.KEEP),
)


def decide(facts: RoundFacts) -> tuple[str, RoundDecision, str]:
    """The first fact that holds, its decision and its sentence."""
    said = asdict(facts)
    return next((name, decision, said[name]) for name, decision in TABLE if said[name])


def compare(
    definition: LoopDefinition,
    kept: Measurement,
    now: Measurement,
    changes: TestChanges | None = None,
) -> RoundFacts:
    if how := measure.broken(kept.tests, now.tests, changes):
        return RoundFacts(broke=f"It broke the tests: {how}.")
    if not definition.metric:
        assert kept.tests and now.tests
        left = f"; {now.tests.failed:,} still failing" if now.tests.failed else ""
        if now.tests.result == "pass":
            return RoundFacts(better="The tests pass.")
        if measure.mended(kept.tests, now.tests, changes):
            return RoundFacts(better=f"A failure is fixed{left}.")
        return RoundFacts(same=f"No failure is fixed yet{left}.")
    if now.number is None or kept.number is None:
        return RoundFacts(unmeasured="The measurement failed, or did not end with one number.")
    gain = (now.number - kept.number) * definition.sign
    moved = f"{text.figure(kept.number)} to {text.figure(now.number)}"
    if gain == 0:
        return RoundFacts(same=f"The number is still {text.figure(now.number)}.")
    return (
        RoundFacts(better=f"Better: {moved}.") if gain > 0 else RoundFacts(worse=f"Worse: {moved}.")
    )


def reached(definition: LoopDefinition, now: Measurement) -> bool:
    if not definition.metric:
        return now.tests is not None and now.tests.result == "pass"
    target, number = definition.target, now.number
    return target is not None and number is not None and (number - target) * definition.sign >= 0


def stands(finding: Fault, changed: Collection[str], *, last: bool) -> bool:
    """Whether a finding sends a round back. Until the last round, what is only not done yet does not."""
    return finding.blocks and (last or finding.file in changed)
