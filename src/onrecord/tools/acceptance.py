"""Whether a run may be accepted. `accept` refuses on the advice given here, so the two cannot disagree.

Only what depends on the reader's own tree is left to `accept`: a conflict, or work that is there already.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

from onrecord import advice, text, verdicts
from onrecord.box.landing import history, merge
from onrecord.box.workspace import real
from onrecord.control.messages import Decision, Outcome
from onrecord.control.state import Run, short
from onrecord.errors import OnrecordError
from onrecord.gate.result import GateVerdict
from onrecord.git import Repo
from onrecord.ledger.arrivals import Role
from onrecord.testresults import Advice, AdviceValue, TestVerdict
from onrecord.tools import code
from onrecord.tools.caller import Caller
from onrecord.verdicts import Verdict
from onrecord.witness.report import Report, WitnessVerdict

# How the briefing of a loop's round begins.
_ROUND = re.compile(r"This is round \d+ of onrecord loop ([0-9a-f]{40,64})\.\n")


class Grounds(Struct, frozen=True, kw_only=True):
    """What the ledger holds of a run's latest check-in."""

    verdicts: tuple[Verdict, ...] = ()
    awaits: tuple[str, ...] = ()
    unwritten: dict[str, str] = {}
    tests: TestVerdict | None = None
    witness: Report | None = None
    has_request: bool = True  # a command has none for the witness to compare it with
    gate: GateVerdict = GateVerdict.UNCHECKED
    note: str | None = None  # the gate's
    outcome: Outcome | None = Outcome.DONE
    left_out: tuple[str, ...] = ()
    decision: Decision | None = None


def advise(caller: Caller, first: Run, base: str | None, evidence: Grounds) -> Advice:
    summary = caller.state.summary(first.id)
    # A follow-up may have taken back all that was accepted, which is a change too.
    if not (base and summary and summary.checkin and (summary.commit or summary.accepted)):
        is_live = evidence.outcome in (None, Outcome.STARTED)
        said = "has no changes yet" if is_live else "changed nothing"
        return Advice(AdviceValue.REJECT, (f"It {said}, so there is nothing to accept.",))
    blocking, warnings = _guard(caller, base, summary.checkin)
    refused = [*refusals(evidence), *blocking]
    if loop := loop_of(first):
        refused.append(f"It is one round of loop {short(loop)}, whose result is the run to accept.")
    doubted = [*doubts(evidence), *warnings]
    if caller.ledger.is_redacted(first.id):
        doubted.insert(0, "It was redacted, so its receipts and findings cannot be read.")
    return advice.advise(refused, doubted, evidence.tests)


def loop_of(run: Run) -> str | None:
    """The loop that a run is a round of."""
    found = _ROUND.match(run.record.briefing)
    return found[1] if found else None


def refusals(evidence: Grounds) -> Iterator[str]:
    """Why the verdicts of nodes and admins, or a person's decision, stand in the way."""
    heeded, tests = verdicts.heeded(evidence.verdicts), evidence.tests
    has_result = any(it.name == verdicts.CI and it.value != "error" for it in heeded)
    # An admin's result stands in for that of tests which hung, and never for a failure.
    if tests and tests.refusal and (tests.result.result == "fail" or not has_result):
        yield tests.refusal
    for verdict in heeded:
        is_explained = verdict.role is Role.NODE and tests and tests.result.result == "fail"
        if verdict.objects and verdict.name == verdicts.AUDITED:
            said = "The witness says BLOCK."
            if verdict.role is not Role.NODE:
                said = f"An admin says BLOCK ({verdict.sender})."
            yield f"{said} {_fault(evidence, verdict)}".strip()
        elif verdict.objects and not is_explained:
            yield f"`ci` fails ({verdict.sender}), and the base did not."
    for name in evidence.awaits:
        why = evidence.unwritten.get(name, "")
        yield f"Its `{name}` verdict has not been written. {why}".strip()
    if not evidence.awaits and all(verdict.name != verdicts.AUDITED for verdict in heeded):
        yield "No node or admin has audited it."
    if evidence.decision and not evidence.decision.accepted:
        yield "It was discarded."


def doubts(evidence: Grounds) -> Iterator[str]:
    """What a person should look at before accepting, beside what the tests' own results raise."""
    heeded = verdicts.heeded(evidence.verdicts)
    if evidence.outcome not in (Outcome.DONE, Outcome.STARTED, None):
        yield f"The run ended as {evidence.outcome}, so the work may be unfinished."
    if evidence.gate is GateVerdict.REPLACED:
        yield "Its reply made a claim that the receipts do not back."
    if evidence.note:
        yield f"A note under its reply says: {text.one_line(evidence.note, 300)}"
    for verdict in heeded:
        if (verdict.name, verdict.value) == (verdicts.AUDITED, WitnessVerdict.WARN):
            yield f"The witness says WARN. {_fault(evidence, verdict)}".strip()
        elif verdict.value == WitnessVerdict.INSUFFICIENT_GROUND_TRUTH and evidence.has_request:
            yield advice.NOT_COMPARED
        elif (verdict.name, verdict.value) == (verdicts.CI, "error") and not evidence.tests:
            yield f"`ci` could not run ({verdict.sender})."
    if all(verdict.name != verdicts.CI for verdict in heeded):
        why = (
            "there is no test command"
            if evidence.has_request
            else "a command run has no test command of its own"
        )
        yield f"No tests ran: {why}. Name one with --test."
    if evidence.left_out:
        yield f"Some of its work was left out: {text.one_line(evidence.left_out[0], 200)}"


def _fault(evidence: Grounds, verdict: Verdict) -> str:
    report = evidence.witness
    return advice.first_fault(report) if report and report.verdict == verdict.value else ""


def _guard(caller: Caller, base: str, checkin: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What blocks in the change itself, and what only warns."""
    if caller.repo is None:
        return (), ("Guard has not read it, since the project is not in this folder.",)
    try:
        return _review(caller.repo, code.commit_of(caller, base), code.commit_of(caller, checkin))
    except OnrecordError as error:
        return (f"Guard cannot read it. {text.one_line(str(error), 300)}",), ()


def _review(repo: Repo, before: str, after: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    from onrecord import guarding  # slow to load, and a run that changed nothing needs none of it

    found = guarding.review(repo, before, after)
    blocking = [f"guard: {each.sentence}" for each in found if each.blocks]
    with real.sides(repo, before, after) as sides:
        marked = history.unresolved(sides.repo, sides.before, sides.after)
    if marked:
        blocking.append(f"Conflict markers are left in {merge.naming(marked)}.")
    return tuple(blocking), tuple(f"guard: {each.sentence}" for each in found if not each.blocks)
