"""The verdict follows from the sections of the findings, and from nothing else."""

from collections.abc import Sequence

from onrecord.text import count
from onrecord.witness.report import Finding, WitnessVerdict

BLOCKING = (1, 2, 4)


def verdict_of(
    findings: Sequence[Finding], *, compared: bool, whole: bool = True
) -> WitnessVerdict:
    """`whole` is False when a model was to look and did not."""
    if any(finding.check in BLOCKING for finding in findings):
        return WitnessVerdict.BLOCK
    if findings:
        return WitnessVerdict.WARN
    return WitnessVerdict.PASS if compared and whole else WitnessVerdict.INSUFFICIENT_GROUND_TRUTH


def summary_of(
    findings: Sequence[Finding], requests: int, unchecked: int, tests: str | None
) -> str:
    """`tests` is "run", "read" when they were only searched for weakening, or None."""
    opening = f"{count(len(findings), 'finding')}. " if findings else ""
    if requests:
        ran = " and ran the tests" if tests == "run" else ""
        rest = f"; {unchecked} not checked" if unchecked else ""
        return f"{opening}Compared {count(requests, 'part')} of the request{ran}{rest}."
    if tests == "run":
        return f"{opening}Only the tests were checked: nothing else in the request was compared with the change."
    if tests == "read":
        return f"{opening}Only the tests were checked, for weakening: they were not run."
    return f"{opening}Nothing {'else ' if findings else ''}in the request could be compared with the change."
