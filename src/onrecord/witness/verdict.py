"""The verdict and the report's first line. Code computes both, from the findings and from what was compared."""

from collections.abc import Sequence
from enum import Enum, auto

from msgspec import Struct

from onrecord import text
from onrecord.testresults import TestChanges
from onrecord.witness.report import (
    Coverage,
    Fault,
    Finding,
    ModelRequirement,
    Report,
    RequirementStatus,
    RuleFinding,
    WitnessVerdict,
)

_RULES_ALONE = "Rules alone; for a model, use `onrecord init` or `witness --runner`."
_REASON = 200  # characters of a model's failure in the first line


class TestsWere(Enum):
    RUN = auto()
    READ = auto()  # only searched for weakening
    UNSEEN = auto()


class Examined(Struct, frozen=True, kw_only=True):
    """What was found and compared, before it is weighed."""

    has_request: bool = True
    faults: tuple[Fault, ...] = ()
    checked: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()  # parts of the request that no rule reads, and a model does
    coverage: tuple[Coverage, ...] = ()
    compared: int = 0  # parts of the request that the rules compared
    tests: TestsWere = TestsWere.UNSEEN
    test_changes: TestChanges | None = None


def report_of(
    examined: Examined,
    *,
    model: str | None = None,
    requirements: Sequence[ModelRequirement] = (),
    dropped: int = 0,
    tokens: int = 0,
    model_error: str | None = None,
) -> Report:
    faults = sorted(dict.fromkeys(examined.faults), key=lambda fault: not fault.blocks)
    unchecked = tuple(dict.fromkeys((*examined.unchecked, *examined.unread)))
    statuses = [each.status for each in requirements]
    compared = (
        examined.compared
        or examined.tests is not TestsWere.UNSEEN
        or RequirementStatus.MET in statuses
    )
    in_doubt = model_error or dropped or RequirementStatus.UNMET in statuses
    opening = f"{text.count(len(faults), 'finding')}. " if faults else ""
    if model_error:
        rest = f"The model did not check it all: {text.one_line(model_error, _REASON)}"
    elif statuses:
        rest = _by_model(statuses, examined.tests)
    else:
        rest = _by_rules(examined, len(unchecked))
    if not examined.has_request:
        rest = "There is no request to compare with."
    elif model is None:
        rest += f" {_RULES_ALONE}"
    elif dropped:
        rest += f" {text.count(dropped, 'finding')} of the model's could not be verified."
    return Report(
        verdict=_verdict(faults, passes=bool(compared and not in_doubt)),
        summary=opening + rest,
        findings=tuple(fault for fault in faults if isinstance(fault, Finding)),
        rule_findings=tuple(fault for fault in faults if isinstance(fault, RuleFinding)),
        checked=tuple(dict.fromkeys(examined.checked)),
        unchecked=unchecked,
        coverage=tuple(dict.fromkeys(examined.coverage)),
        requirements=tuple(requirements),
        model=model,
        dropped=dropped,
        tokens=tokens,
        model_error=model_error,
        test_changes=examined.test_changes,
    )


def _verdict(faults: Sequence[Fault], *, passes: bool) -> WitnessVerdict:
    if any(fault.blocks for fault in faults):
        return WitnessVerdict.BLOCK
    if faults:
        return WitnessVerdict.WARN
    return WitnessVerdict.PASS if passes else WitnessVerdict.INSUFFICIENT_GROUND_TRUTH


def _by_model(statuses: Sequence[RequirementStatus], tests: TestsWere) -> str:
    counts = ", ".join(
        f"{statuses.count(each)} {each}" for each in RequirementStatus if each in statuses
    )
    ran = " The tests were run." if tests is TestsWere.RUN else ""
    return f"{text.count(len(statuses), 'requirement')}: {counts}.{ran}"


def _by_rules(examined: Examined, unchecked: int) -> str:
    if examined.compared:
        ran = " and ran the tests" if examined.tests is TestsWere.RUN else ""
        rest = f"; {unchecked} not checked" if unchecked else ""
        return f"Compared {text.count(examined.compared, 'part')} of the request{ran}{rest}."
    if examined.tests is TestsWere.RUN:
        return "Only the tests were checked, and nothing else in the request."
    if examined.tests is TestsWere.READ:
        return "Only the tests were checked, for weakening: they were not run."
    other = "else " if examined.faults else ""
    return f"Nothing {other}in the request could be compared with the change."
