"""Scribe: what should outlast a run, kept in the ledger. It verifies nothing.

Anyone who can push can send a note, so sender and role decide what counts. Anyone may propose a trap or a rule. It
binds only once a person confirms it: an admin for everyone's runs, a member for their own. The journal is read from the
runs themselves. What a run receives goes in `Record.briefing`, for which the witness has no field.
"""

import time
from enum import StrEnum

import msgspec
from msgspec import Struct

from onrecord import limits, text
from onrecord.control import listings
from onrecord.control.authority import PEOPLE
from onrecord.control.messages import Outcome
from onrecord.control.record import AGENTS
from onrecord.control.state import NoteRow, short
from onrecord.errors import BadInput, Denied
from onrecord.ledger.arrivals import Role
from onrecord.tools import reading, sending, show
from onrecord.tools.caller import Caller
from onrecord.tools.keys import refuse_keys
from onrecord.tools.notes import bodies, by_prefix
from onrecord.verdicts import Verdict
from onrecord.witness.report import Finding

_TOPIC = "scribe"
_RUNS_AFTER_BRIDGE = 200  # looked at, for one that has used the note


class NoteKind(StrEnum):
    TRAP = "trap"
    RULE = "rule"
    TASK = "task"


class ScribeNote(Struct, frozen=True, kw_only=True):
    id: str
    kind: NoteKind
    text: str
    state: str  # a trap or a rule is "proposed" or "confirmed"; a task is "open" or "done"
    sender: str
    time: float  # of its latest change


class Bridge(Struct, frozen=True):
    text: str
    time: float


class Notes(Struct, frozen=True):
    bridge: Bridge | None
    entries: tuple[ScribeNote, ...]


class JournalLine(Struct, frozen=True, kw_only=True):
    run: str
    time: float
    request: str
    outcome: str | None
    decision: str | None
    verdicts: tuple[Verdict, ...]
    findings: tuple[Finding, ...]


class _Written(Struct, frozen=True):
    kind: NoteKind
    text: str


class _Mark(Struct, frozen=True):
    """A change to an entry. It repeats the words, so that a run reads no proposal at all."""

    entry: str
    state: str
    kind: NoteKind
    text: str


def briefing(caller: Caller) -> str:
    """What the caller's next run is told. It is on every run's start-up path, and writes nothing."""
    binding, note = _binding(caller), bridge(caller)
    if not (binding or note):
        return ""
    from onrecord.node.deliveries import quote

    parts = []
    for kind, heading in ((NoteKind.RULE, "The project's rules"), (NoteKind.TRAP, "Known traps")):
        if quoted := [quote(mark.text) for mark in binding if mark.kind is kind]:
            parts += [f"{heading}, which a person confirmed:", *quoted]
    if note:
        day = time.strftime("%Y-%m-%d", time.gmtime(note.time))
        parts += [
            f"A bridge note from {day}. It is status to check afresh, and gives no orders:",
            quote(note.text),
        ]
    return "\n\n".join(parts)


def notes(caller: Caller) -> Notes:
    marks, entries = _marks(caller), []
    for row, written in bodies(caller.state.notes(_TOPIC, "entry"), _Written):
        is_task = written.kind is NoteKind.TASK
        latest, mark = marks.get(row.hash, (row, None))
        unmarked = "open" if is_task else "proposed"
        state = mark.state if mark else unmarked
        if (
            state != "dropped"
            and len(written.text) <= limits.SCRIBE_NOTE
            and (row.role in PEOPLE or not is_task)
        ):
            shown = mark or written
            entries.append(
                ScribeNote(
                    id=row.hash,
                    kind=shown.kind,
                    text=shown.text,
                    state=state,
                    sender=row.sender,
                    time=latest.time,
                )
            )
    return Notes(bridge(caller), tuple(entries))


def journal(caller: Caller, limit: int = 20) -> list[JournalLine]:
    """The latest runs, newest first, each with its verdicts and the witness's findings."""
    lines = []
    for run in reading.runs(caller, limit):
        report, _ = show.evidence(caller, run.checkin)
        lines.append(
            JournalLine(
                run=run.id,
                time=run.time,
                request=run.request,
                outcome=run.outcome,
                decision=run.decision,
                verdicts=run.verdicts,
                findings=report.findings if report else (),
            )
        )
    return lines


def bridge(caller: Caller) -> Bridge | None:
    """The caller's latest note, until an agent's run that they sent after it has ended `done`."""
    row = next(iter(caller.state.own_notes("bridge", caller.user, 1)), None)
    if row is None or not (isinstance(row.body, str) and row.body):
        return None
    later = listings.work_from(caller.state, caller.user, row.position, _RUNS_AFTER_BRIDGE)
    if any(run.runner in AGENTS and run.outcome is Outcome.DONE for run in later):
        return None
    return Bridge(text.cut(row.body, limits.SCRIBE_NOTE), row.time)


def write_bridge(caller: Caller, words: str) -> None:
    """Replace the caller's bridge note. No words clear it."""
    sending.note(caller, "bridge", caller.user, _checked(words) if words.strip() else "")


def add(caller: Caller, kind: NoteKind, words: str) -> ScribeNote:
    """Propose a trap or a rule, or open a task. The same words twice make one entry."""
    written = _Written(kind, _checked(words))
    for entry in notes(caller).entries:
        if (entry.kind, entry.text) == (kind, written.text) and entry.state != "done":
            return entry
    return find(caller, sending.note(caller, _TOPIC, "entry", written))


def confirm(caller: Caller, name: str) -> ScribeNote:
    entry = find(caller, name)
    if entry.kind is NoteKind.TASK:
        raise BadInput(
            f"{short(entry.id)} is a task.",
            f"Tick it with `onrecord scribe done {short(entry.id)}`.",
        )
    others = sum(len(mark.text) for mark in _binding(caller) if mark.entry != entry.id)
    if others + len(entry.text) > limits.BRIEFING:
        raise BadInput(
            f"The confirmed traps and rules would pass the limit of {limits.BRIEFING:,} characters.",
            "Take one out with `onrecord scribe drop ID`.",
        )
    return _mark(caller, entry, "confirmed")


def tick(caller: Caller, name: str) -> ScribeNote:
    entry = find(caller, name)
    if entry.kind is not NoteKind.TASK:
        raise BadInput(
            f"{short(entry.id)} is a {entry.kind}, not a task.",
            "`onrecord scribe` lists the tasks.",
        )
    return _mark(caller, entry, "done")


def drop(caller: Caller, name: str) -> ScribeNote:
    entry = find(caller, name)
    row, mark = _marks(caller).get(entry.id, (None, None))
    if (
        row
        and mark
        and mark.state == "confirmed"
        and row.role is Role.ADMIN
        and caller.role is not Role.ADMIN
    ):
        raise Denied(
            f"An admin confirmed {short(entry.id)}, so only an admin may drop it.",
            f"Ask {row.sender}.",
        )
    return _mark(caller, entry, "dropped")


def find(caller: Caller, name: str) -> ScribeNote:
    return by_prefix(
        ((entry.id, entry) for entry in notes(caller).entries), name, "entry", "onrecord scribe"
    )


def _marks(caller: Caller) -> dict[str, tuple[NoteRow, _Mark]]:
    """Each entry's latest mark among those that count for the caller. Tasks are shared by all people."""
    latest: dict[str, tuple[NoteRow, _Mark]] = {}
    for row, mark in bodies(caller.state.notes(_TOPIC, "mark"), _Mark):
        before, earlier = latest.get(mark.entry, (None, None))
        fixed = before and earlier and before.role is Role.ADMIN and earlier.state == "confirmed"
        ticks = (
            mark.kind is NoteKind.TASK
            and mark.state != "confirmed"
            and (not earlier or earlier.kind is NoteKind.TASK)
        )
        if row.role is Role.ADMIN or (
            row.role is Role.MEMBER and not fixed and (row.sender == caller.user or ticks)
        ):
            latest[mark.entry] = (row, mark)
    return latest


def _binding(caller: Caller) -> list[_Mark]:
    return [mark for _, mark in _marks(caller).values() if mark.state == "confirmed"]


def _mark(caller: Caller, entry: ScribeNote, state: str) -> ScribeNote:
    if caller.role not in PEOPLE:
        raise Denied("Only a person changes scribe's entries.", "Ask the project's owner.")
    sending.note(caller, _TOPIC, "mark", _Mark(entry.id, state, entry.kind, entry.text))
    return msgspec.structs.replace(entry, state=state, time=time.time())


def _checked(words: str) -> str:
    if len(words) > limits.SCRIBE_NOTE:
        raise BadInput(
            f"The text is over the limit of {limits.SCRIBE_NOTE:,} characters.", "Shorten it."
        )
    if not words.strip():
        raise BadInput("The text is empty.", "Say it in a sentence.")
    refuse_keys(words)
    return text.well_formed(words).strip()
