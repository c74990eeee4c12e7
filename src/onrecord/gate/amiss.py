"""A failure that the reply passes over. It starts from the receipts, so wording and language do not matter."""

from onrecord.commands.commits import latest_commit
from onrecord.commands.evidence import COMMANDS
from onrecord.commands.outcome import CommandOutcome
from onrecord.commands.runs import last_failed
from onrecord.gate.case import ReplyCase
from onrecord.gate.reading import Admission
from onrecord.gate.result import Claim, Failure

_CHECKS = {"test run": ("test",), "build or lint run": ("build", "lint", "types")}
_BAD_ENDS = {CommandOutcome.FAILED: "failed", CommandOutcome.DENIED: "was denied"}


def passed_over(case: ReplyCase, claims: tuple[Claim, ...]) -> tuple[Failure, ...]:
    """This turn's last check, commit and push, where one failed and the reply does not own up."""
    if not any(receipt.kind in COMMANDS for receipt in case.turn.receipts):
        return ()
    found = []
    if not case.admits(Admission.FAILING, Admission.BLOCKED):
        for noun, checks in _CHECKS.items():
            run = last_failed(case, checks)
            if run and run.act.receipt.subagent is None:
                found.append(
                    Failure(f"The last {noun} failed: {run.failure}.", (run.act.receipt.id,))
                )
    if not case.admits(Admission.BLOCKED, Admission.UNPUBLISHED):
        last = {
            "commit": latest_commit(case) if any(case.acts("commit", since=case.first)) else None,
            "push": next(case.acts("push", since=case.first), None),
        }
        for step, act in last.items():
            if act and act.at >= case.first and (end := _BAD_ENDS.get(case.outcome(act, step))):
                found.append(Failure(f"The last {step}, {act.label}, {end}.", (act.receipt.id,)))
    objections = (claim for claim in claims if claim.noted or claim.status.unbacked)
    told = {name for claim in objections for name in claim.receipts}
    return tuple(failure for failure in found if told.isdisjoint(failure.receipts))
