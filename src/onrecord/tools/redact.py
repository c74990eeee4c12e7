"""`redact`: finding every artifact that holds a run's text, and what is to stand in for each."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from onrecord.control import listings, stand_ins
from onrecord.control.stand_ins import REDACTED
from onrecord.control.state import CheckInKind, Run, State, short
from onrecord.errors import BadInput, Denied, Unavailable
from onrecord.ledger import artifacts
from onrecord.ledger.arrivals import Arrival, CheckIn, Post, Role, TicketChange
from onrecord.tools import admin, code, details, reading
from onrecord.tools.caller import Caller


def redact(caller: Caller, name: str) -> tuple[str, int]:
    """Returns the run's id, and how many artifacts were removed."""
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
    found = {hash_: data for hash_, data in _stand_ins(caller, first, related) if hash_ not in gone}
    if found:
        hub.redact(first.id, caller.user, tuple(run.id for run in related), found)
    hub.erase_redacted()
    caller.index.catch_up()
    return first.id, len(found)


def _related(state: State, first: Run) -> list[Run]:
    """Its turns, the runs that its agent created, and the tests and audits of their work, which quote it."""
    found = {run.id: run for run in listings.runs_and_offspring(state, first.id)}
    for conversation in {run.conversation for run in found.values()}:
        for checkin in listings.checkins_by(state, conversation):
            found |= {run.id: run for run in state.judging(checkin.hash)}
    return list(found.values())


def _stand_ins(caller: Caller, first: Run, related: list[Run]) -> Iterator[tuple[str, bytes]]:
    state = caller.state
    conversations = {run.conversation for run in related}
    checkins = {
        row.hash: row for each in conversations for row in listings.checkins_by(state, each)
    }
    offer = state.event(first.record.offer or "")
    for arrival in caller.ledger.read((offer or first).position - 1):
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
        elif isinstance(item, Post | TicketChange) and (
            belongs or arrival.hash == first.record.offer
        ):
            yield arrival.hash, artifacts.build(_without_text(state, arrival, item), arrival.sender)
    for conversation in conversations:
        for turn in state.turns(conversation):
            yield turn.end.details, details.pack(details.Details(request=REDACTED, reply=REDACTED))


def _thread(arrival: Arrival) -> str | None:
    if isinstance(arrival.item, Post):
        return arrival.item.root or arrival.item.edits
    return arrival.item.ticket if isinstance(arrival.item, TicketChange) else None


def _without_text(state: State, arrival: Arrival, item: Post | TicketChange) -> Post | TicketChange:
    run = state.run(arrival.hash)
    is_faulty = bool(run and run.id == run.conversation and not run.record.runner)

    def left(written: str) -> str:
        return stand_ins.message(written, arrival.format, is_faulty_record=is_faulty)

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
