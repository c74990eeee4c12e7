"""What the reader gets when a claim is unbacked. It is made from receipts, and never repeats the sentence.

A command that failed may still have had effects, so the wording is "not verified", never "not done".
"""

from onrecord.commands.commits import hashes_made
from onrecord.commands.evidence import is_work
from onrecord.commands.runs import shows_failure
from onrecord.commands.spans import code
from onrecord.config import GateMode
from onrecord.gate import notes
from onrecord.gate.reading import Extent, Stance, Statement, Topic
from onrecord.gate.result import Claim, Status
from onrecord.text import count
from onrecord.turn import Kind, Receipt, State, Turn

_MOST_CALLS = 8
_MOST_NAMES = 5
_PATH = 70  # characters
_COMMAND = 300
_ENDS = {
    State.DENIED: "denied",
    State.RUNNING: "not ended",
    State.KILLED: "cut short",
    State.UNKNOWN: "end unknown",
}
_ON_FILES = (Kind.EDIT, Kind.WRITE, Kind.READ)
Judged = list[tuple[Claim, Statement]]


def render(turn: Turn, judged: Judged, mode: GateMode, draft_command: str | None) -> str:
    unbacked = [(claim, said) for claim, said in judged if claim.status.unbacked]
    listing = notes.not_verified([f"{_name(said)}: {claim.reason}." for claim, said in unbacked])
    draft = [f"To see the draft: {code(draft_command, _COMMAND)}"] if draft_command else []
    if mode is GateMode.REPORT:
        opening = "onrecord: the receipts do not back all of this reply."
        return "\n\n".join([notes.closed(turn.reply), "---", opening, listing])
    if mode is GateMode.STRIKE:
        rest = notes.struck(turn.reply, (claim for claim, _ in unbacked))
        return "\n\n".join([rest, "---", listing, *draft])
    opening = "onrecord replaced this reply, because the receipts do not back it."
    text = "\n\n".join([opening, listing, _happened(turn, judged), *draft])
    for claim, _ in unbacked[: notes.MOST_LINES]:
        sentence = claim.text.strip("*_ .!")
        if sentence.count(" ") > 1:  # a command can hold it too, as in `echo "All tests pass"`
            text = text.replace(sentence, "…")
    return text


def _name(said: Statement) -> str:
    if said.stance is Stance.DENIAL:
        return f"A denial of {said.topic.title.lower()}"
    details = [code(name) for name in said.files[:_MOST_NAMES]]
    for name in said.names[:_MOST_NAMES]:
        details.append(f"#{name}" if said.topic in (Topic.OPEN, Topic.FORGE) else code(name))
    if said.branch:
        details.append(code(said.branch))
    if said.command and said.topic is not Topic.OUTPUT:
        details.append(code(said.command))
    if said.count is not None:
        details.append(count(said.count, "test"))
    if said.extent is Extent.WHOLE and said.topic in (Topic.TEST, Topic.READ):
        details.append("in full")
    return f"{said.topic.title} ({', '.join(details)})" if details else said.topic.title


def _happened(turn: Turn, judged: Judged) -> str:
    """The calls that decided a claim, then the latest of the rest."""
    calls = [call for call in turn.receipts if is_work(call) or call.state is State.DENIED]
    changes = turn.observed.changes if turn.observed else ()
    if not calls and not changes:
        return "No call is on record for this turn."
    decided = [claim for claim, _ in judged if claim.status is not Status.UNCHECKED]
    cited = {name for claim in decided for name in claim.receipts}
    ranked = sorted(
        range(len(calls)),
        key=lambda at: (calls[at].id in cited, calls[at].kind is not Kind.READ, at),
    )
    items = [_call(calls[at], turn) for at in sorted(ranked[-_MOST_CALLS:])]
    if len(calls) > _MOST_CALLS:
        items.append(f"and {count(len(calls) - _MOST_CALLS, 'other call')}")
    if changes:
        listed = ", ".join(code(change.path) for change in changes[:_MOST_NAMES])
        more = f" and {len(changes) - _MOST_NAMES:,} more" if len(changes) > _MOST_NAMES else ""
        items.append(f"in the diff: {listed}{more}")
    return notes.section(notes.HAPPENED, items)


def _call(receipt: Receipt, turn: Turn) -> str:
    details = [_ending(receipt)]
    if receipt.kind is Kind.SHELL:
        details += [f"commit {code(made)}" for made in hashes_made(receipt)[:1]]
    listed = ", ".join(filter(None, details))
    return f"{receipt.kind} {code(_subject(receipt, turn))}" + (f" ({listed})" if listed else "")


def _subject(receipt: Receipt, turn: Turn) -> str:
    if receipt.kind is Kind.OTHER and receipt.tool:
        return receipt.tool
    if not (receipt.kind in _ON_FILES and receipt.path):
        return (receipt.command or receipt.path or receipt.tool).strip().partition("\n")[0]
    path = receipt.path
    for folder in (turn.observed.root if turn.observed else None, receipt.cwd):
        if folder and folder != "/":
            path = path.removeprefix(folder.rstrip("/") + "/")
    return "…" + path[1 - _PATH :] if len(path) > _PATH else path


def _ending(receipt: Receipt) -> str:
    if receipt.state in _ENDS:
        return _ENDS[receipt.state]
    if receipt.exit_code is None or receipt.kind in _ON_FILES:
        return "failed" if receipt.ok is False else ""
    if receipt.exit_code == 0 and shows_failure(receipt):
        return "exit 0, but its output shows a failure"
    return f"exit {receipt.exit_code}"
