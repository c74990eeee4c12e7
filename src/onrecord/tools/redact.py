"""`redact`: finding every artifact that holds a run's text, and what is to stand in for each."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from onrecord.control import listings, stand_ins
from onrecord.control.stand_ins import REDACTED
from onrecord.control.state import CheckInKind, ControlState, NoteRow, Run, short
from onrecord.errors import BadInput, Denied, Unavailable
from onrecord.ledger import artifacts
from onrecord.ledger.arrivals import Arrival, CheckIn, Post, Role, TicketChange
from onrecord.tools import admin, code, details, quoting_notes, reading
from onrecord.tools.caller import Caller


class Redacted(Struct, frozen=True):
    run: str
    removed: int  # artifacts
    same_loop: tuple[str, ...]  # runs that are not redacted, and have its request


def redact(caller: Caller, name: str) -> Redacted:
    if caller.role is not Role.ADMIN:
        raise Denied(f"Only an admin redacts a run, and {caller.user} is not one.", "Ask an admin.")
    hub, state = admin.own_hub(caller), caller.state
    first = reading.find_run(caller, name)
    related = _related(state, first)
    if any(run.open for run in related):
        raise BadInput(
            f"Run {short(first.id)}, or its tests or audit, has not ended.",
            f"Wait for it, or end it with `onrecord stop {short(first.id)}`.",
        )
    gone = {hash_ for earlier in hub.redactions() for hash_ in earlier.stand_ins}
    turns = quoting_notes.of_chat(state, first)
    steps, same_loop = quoting_notes.of_loop(state, first)
    notes = [*turns, *quoting_notes.of_offers(state, first, turns), *steps]
    wanted = (*_stand_ins(caller, first, related, notes), *_of_chat_turns(caller, turns))
    found = {hash_: data for hash_, data in wanted if hash_ not in gone}
    if found:
        hub.redact(first.id, caller.user, tuple(run.id for run in related), found)
    hub.erase_redacted()
    caller.index.catch_up()
    left = tuple(run for run in same_loop if not hub.is_redacted(run))
    return Redacted(first.id, len(found), left)


def _related(state: ControlState, first: Run) -> list[Run]:
    """Its turns, the runs that its agent created, and the tests and audits of their work, which quote it."""
    found = {run.id: run for run in listings.runs_and_offspring(state, first.id)}
    for conversation in {run.conversation for run in found.values()}:
        for checkin in listings.checkins_by(state, conversation):
            found |= {run.id: run for run in state.judging(checkin.hash)}
    return list(found.values())


def _stand_ins(
    caller: Caller, first: Run, related: list[Run], notes: list[NoteRow]
) -> Iterator[tuple[str, bytes]]:
    state = caller.state
    conversations = {run.conversation for run in related}
    checkins = {
        row.hash: row for each in conversations for row in listings.checkins_by(state, each)
    }
    noted = {note.hash for note in notes}
    start = min([first.position, *(note.position for note in notes)])
    for arrival in caller.ledger.read(start - 1):
        item, event = arrival.item, state.event(arrival.hash)
        if event and event.run:
            belongs = event.run in conversations
        else:
            belongs = _thread(arrival) == first.place.thread and arrival.position > first.position
        if isinstance(item, CheckIn) and arrival.hash in checkins:
            yield arrival.hash, artifacts.build(replace(item, comment=REDACTED), arrival.sender)
            yield from (
                (hash_, artifacts.wrap(b"")) for hash_ in _new_files(caller, arrival.hash, item)
            )
        elif isinstance(item, Post | TicketChange) and (belongs or arrival.hash in noted):
            yield arrival.hash, artifacts.build(_without_text(state, arrival, item), arrival.sender)
    for conversation in conversations:
        for turn in state.turns(conversation):
            yield turn.end.details, details.pack(details.Details(request=REDACTED, reply=REDACTED))


def _of_chat_turns(caller: Caller, turns: list[NoteRow]) -> Iterator[tuple[str, bytes]]:
    """A note can name any artifact, and so only its sender's own count."""
    own = caller.ledger.contents_from(turns[0].sender) if turns else set()
    for note in turns:
        if isinstance(stored := note.body.get("details"), str) and stored in own:
            yield stored, details.pack(details.Details(request=REDACTED, reply=REDACTED))


def _thread(arrival: Arrival) -> str | None:
    if isinstance(arrival.item, Post):
        return arrival.item.root or arrival.item.edits
    return arrival.item.ticket if isinstance(arrival.item, TicketChange) else None


def _without_text(
    state: ControlState, arrival: Arrival, item: Post | TicketChange
) -> Post | TicketChange:
    run = state.run(arrival.hash)
    is_faulty = bool(run and run.id == run.conversation and not run.record.runner)

    def left(written: str) -> str:
        return stand_ins.message(
            written, arrival.format, is_faulty_record=is_faulty, by_agent=arrival.role is Role.AGENT
        )

    if isinstance(item, Post):
        return replace(item, text=left(item.text), title=item.title and "Redacted")
    return replace(
        item, fields={name: value and left(value) for name, value in item.fields.items()}
    )


def _new_files(caller: Caller, name: str, item: CheckIn) -> set[str]:
    """Its patch and bundle; of a plain check-in, the files that its parent lacks."""
    kept = {artifacts.name(artifacts.wrap(b"")), artifacts.name(b"")}
    row = caller.state.checkin(name)
    parent = caller.state.checkin(row.parent or "") if row else None
    if parent and parent.kind is CheckInKind.PLAIN:
        with suppress(Unavailable):
            kept |= {file.hash for file in code.files_of(caller, parent).values()}
    return {file.hash for file in item.files.values()} - kept
