"""The one line of advice on a change: accept, review or reject, and why. No I/O."""

from collections.abc import Iterable, Iterator

from onrecord import text
from onrecord.testresults import Advice, AdviceValue, TestVerdict, listed
from onrecord.witness.report import Report, WitnessVerdict

NOT_COMPARED = "The witness could not compare the change with the request."


def advise(refusals: Iterable[str], doubts: Iterable[str], tests: TestVerdict | None) -> Advice:
    """`refusals` are the reasons for which the change would be refused, and `doubts` those for a closer look.

    The tests add their own doubts. Their refusal is the caller's to include, since an admin's word can lift it.
    """
    if reasons := tuple(dict.fromkeys(refusals)):
        return Advice(AdviceValue.REJECT, reasons)
    if reasons := tuple(dict.fromkeys((*doubts_about(tests), *doubts))):
        return Advice(AdviceValue.REVIEW, reasons)
    return Advice(AdviceValue.ACCEPT, tuple(_assurances(tests)))


def doubts_about(tests: TestVerdict | None) -> Iterator[str]:
    """What in the tests' results deserves a person's eye, the weightiest first."""
    if tests is None:
        return
    run, changes = tests.result, tests.changes
    if run.result == "error":
        yield f"The tests could not run: {run.cause}"
    elif changes is None and run.result == "fail":
        yield f"{run.failure}, and new failures cannot be told from old ones."
    if changes is None:
        return
    if changes.bent:
        yield changes.bent_sentence
    yield from changes.doubts
    if changes.named and changes.still_failing and not changes.passed:
        yield f"No test passes, with or without the change: {listed(changes.still_failing)}."
    elif changes.named and not (changes.passed or changes.groups):
        yield f"`{text.one_line(run.command, 60)}` ran no test."
    if gone := tuple(name for name in changes.removed if name not in changes.bent):
        yield f"Gone or newly skipped: {listed(gone)}."
    if changes.updated:
        yield f"Changed to suit the new code: {listed(changes.updated)}."
    if changes.flaky:
        yield f"Flaky, having both failed and passed: {listed(changes.flaky)}."


def report_refusals(report: Report) -> Iterator[str]:
    if report.verdict is WitnessVerdict.BLOCK:
        yield f"The witness says BLOCK. {first_fault(report)}"


def report_doubts(report: Report) -> Iterator[str]:
    if report.verdict is WitnessVerdict.WARN:
        yield f"The witness says WARN. {first_fault(report)}"
    elif report.verdict is WitnessVerdict.INSUFFICIENT_GROUND_TRUTH:
        yield NOT_COMPARED


def first_fault(report: Report) -> str:
    return text.one_line(report.faults[0].message if report.faults else report.summary, 300)


def _assurances(tests: TestVerdict | None) -> Iterator[str]:
    changes = tests.changes if tests else None
    if tests is None:
        yield "Nothing objects."
    elif changes is None or not changes.named:
        yield f"`{text.one_line(tests.result.command, 60)}` passes, and nothing objects."
    else:
        fixed = f"fixes {text.count(len(changes.fixed), 'test')} and " if changes.fixed else ""
        yield f"It {fixed}breaks {'none' if fixed else 'no test'}, and nothing objects."
        if changes.still_failing:
            yield f"Failing as before: {listed(changes.still_failing)}."
