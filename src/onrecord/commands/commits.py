"""What the receipts show of commits and pushes."""

from itertools import islice

from onrecord.commands.evidence import MOST_SEARCHED, Act, Evidence
from onrecord.commands.outcome import CommandOutcome, summary
from onrecord.patterns import pattern
from onrecord.turn import Kind, Receipt

_MADE = r"^\[[^]\n]{1,200} ([0-9a-f]{7,40})\] "


def hashes_made(receipt: Receipt) -> list[str]:
    return pattern(_MADE).findall(receipt.output)


def latest_commit(evidence: Evidence) -> Act | None:
    """One that found nothing left to commit does not undo one before it in the same turn."""
    needless = None
    for act in evidence.acts("commit", "merge"):
        if "merge" in act.step.topics and (
            "pull" in act.step.words or evidence.outcome(act, "merge") is not CommandOutcome.OK
        ):
            continue
        if needless and act.at < evidence.first:
            break
        empty = "nothing to commit" in act.receipt.output
        if not (
            empty
            and act.at >= evidence.first
            and evidence.outcome(act, "commit") is CommandOutcome.FAILED
        ):
            return act
        needless = needless or act
    return needless


def done_in_passing(evidence: Evidence, step: str, since: int = 0) -> Receipt | None:
    """A command that committed or pushed along the way, as an alias or `gh repo create --push` does."""
    for at, receipt in evidence.newest_first(max(since, evidence.first)):
        acts = not evidence.topics(at) <= {"read", "search", "inert"} or f"--{step}" in (
            receipt.command or ""
        )
        if receipt.kind is Kind.SHELL and acts and summary(step, receipt.output).good:
            return receipt
    return None


def git_printed(evidence: Evidence, sign: str, since: int = 0) -> Receipt | None:
    """A look at git in this turn whose output matches."""
    for act in islice(evidence.acts("git", since=max(since, evidence.first)), MOST_SEARCHED):
        if pattern(sign).search(act.receipt.output):
            return act.receipt
    return None


def repository_of(evidence: Evidence, act: Act) -> tuple[str | None, ...]:
    """What says in which repository a git command ran."""
    moves = [step.words[-1] for step in evidence.steps(act.at) if step.words[0] == "cd"]
    if act.step.words[1:2] == ("-C",):
        moves += act.step.words[2:3]
    return (act.receipt.cwd, *moves)
