"""What the reader gets when a claim is unbacked. It is made from receipts, and never repeats the draft's sentence.

A command that failed may still have had effects, so the wording is "not verified", never "not done".
"""

from onrecord.commands.outcome import Outcome, outcome
from onrecord.commands.programs import CHECKS
from onrecord.commands.steps import steps_of
from onrecord.config import GateMode
from onrecord.gate.evidence import is_work
from onrecord.gate.result import Claim, Status
from onrecord.gate.said import TOPICS, Said, code
from onrecord.patterns import pattern
from onrecord.text import count
from onrecord.turn import Kind, Receipt, State, Turn

_MOST = 12  # lines in each list
_ENDS = {
    State.DENIED: "denied",
    State.RUNNING: "not ended",
    State.KILLED: "cut short",
    State.UNKNOWN: "end unknown",
}
_MAY_FAIL = CHECKS | {"commit", "push", "pr", "issue", "merge", "install", "deploy"}
Judged = list[tuple[Claim, Said]]


def render(turn: Turn, judged: Judged, mode: GateMode, draft_command: str | None) -> str:
    unbacked = [(claim, said) for claim, said in judged if claim.status.unbacked]
    listing = _section(
        "Claimed, and **not verified**:",
        [f"{_name(said)}: {claim.reason}." for claim, said in unbacked],
    )
    draft = [f"To see the draft: {code(draft_command, 300)}"] if draft_command else []
    if mode is GateMode.REPORT:
        return "\n\n".join(
            [
                _closed(turn.reply),
                "---",
                "onrecord: the receipts do not back all of this reply.",
                listing,
            ]
        )
    if mode is GateMode.STRIKE:
        return "\n\n".join([_closed(_struck(turn.reply, unbacked)), "---", listing, *draft])
    opening = "onrecord replaced this reply, because the receipts do not back it."
    text = "\n\n".join([opening, listing, _happened(turn, judged), *draft])
    for sentence in {claim.text.strip("*_ .!") for claim, _ in unbacked[:_MOST]}:
        if sentence.count(" ") > 1:
            text = text.replace(
                sentence, "…"
            )  # a command can hold it too, as in `echo "All tests pass"`
    return text


def _name(said: Said) -> str:
    name = TOPICS[said.topic][1]
    if not said.success:
        name = (
            "A " + name.split(" ", 2)[2]
            if said.topic in ("test", "build", "lint", "types", "check", "ci")
            else name
        )
    details = [
        f"#{item}" if said.topic in ("pr", "issue", "merge", "comment") else code(item)
        for item in said.names[:5]
    ]
    details += [code(item) for item in said.near[:1] if said.topic == "push"]
    details += [code(said.command)] if said.command and said.topic != "output" else []
    details += [count(said.count, "test")] if said.count is not None else []
    details += ["in full"] if said.whole and said.topic in ("test", "read") else []
    return f"{name} ({', '.join(details)})" if details else name


def _section(title: str, items: list[str]) -> str:
    items = list(dict.fromkeys(items))
    more = [f"and {len(items) - _MOST:,} more"] if len(items) > _MOST else []
    return "\n- ".join([title, *items[:_MOST], *more])


def _happened(turn: Turn, judged: Judged) -> str:
    """The calls that decided a claim, then the latest of the rest."""
    calls = [
        receipt for receipt in turn.receipts if is_work(receipt) or receipt.state is State.DENIED
    ]
    changes = turn.observed.changes if turn.observed else ()
    if not calls and not changes:
        return "No call is on record for this turn."
    cited = {
        name
        for claim, _ in judged
        if claim.status is not Status.UNCHECKED
        for name in claim.receipts
    }
    ranked = sorted(
        range(len(calls)),
        key=lambda at: (calls[at].id in cited, calls[at].kind is not Kind.READ, at),
    )
    items = [_call(calls[at], turn) for at in sorted(ranked[-8:])]
    items += [f"and {count(len(calls) - 8, 'other call')}"] if len(calls) > 8 else []
    if changes:
        more = f" and {len(changes) - 5:,} more" if len(changes) > 5 else ""
        items.append(f"in the diff: {', '.join(code(change.path) for change in changes[:5])}{more}")
    return _section("What did happen, by the receipts and not by the draft:", items)


def _call(receipt: Receipt, turn: Turn) -> str:
    on_file = receipt.kind in (Kind.EDIT, Kind.WRITE, Kind.READ) and receipt.path
    subject = (
        receipt.path if on_file else receipt.tool if receipt.kind is Kind.OTHER else receipt.command
    )
    subject = (subject or receipt.path or receipt.tool).strip().partition("\n")[0]
    for folder in (turn.observed and turn.observed.root, receipt.cwd) if on_file else ():
        subject = (
            subject.removeprefix(folder.rstrip("/") + "/") if folder and folder != "/" else subject
        )
    subject = "…" + subject[-69:] if on_file and len(subject) > 70 else subject
    notes = [_ENDS[receipt.state]] if receipt.state in _ENDS else []
    if not notes and receipt.exit_code is not None and not on_file:
        masked = receipt.exit_code == 0 and _shows_failure(receipt)
        notes.append(f"exit {receipt.exit_code}" + ", but its output shows a failure" * masked)
    elif not notes and receipt.ok is False:
        notes.append("failed")
    if receipt.kind is Kind.SHELL and (
        made := pattern(r"^\[[^]\n]{1,200} ([0-9a-f]{7,40})\] ").search(receipt.output)
    ):
        notes.append(f"commit {code(made[1])}")
    return f"{receipt.kind.value} {code(subject)}" + (f" ({', '.join(notes)})" if notes else "")


def _shows_failure(receipt: Receipt) -> bool:
    steps = steps_of(receipt.command or "")
    ends = (
        outcome(receipt, step, topic, steps)
        for step in steps[:20]
        for topic in step.topics & _MAY_FAIL
    )
    return Outcome.FAILED in ends


def _struck(draft: str, unbacked: Judged) -> str:
    pieces, at = [], 0
    for start, end in sorted({(claim.start, claim.end) for claim, _ in unbacked}):
        if start >= at:
            pieces += [draft[at:start], "[Struck: not verified.]"]
        at = max(at, end)
    return "".join([*pieces, draft[at:]])


def _closed(text: str) -> str:
    """With an open code fence closed, so that the note after it is not shown as code."""
    fences = sum(line.lstrip().startswith("```") for line in text.split("\n"))
    return text + "\n```" * (fences % 2)
