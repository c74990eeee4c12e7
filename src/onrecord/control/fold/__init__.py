"""How each sealed arrival changes the state.

Only the seal's sender, role, order and time count. Nothing here reads a clock, a U card or a D card, so every copy of
the ledger agrees on which `started` won and on each run's one outcome.
"""

from collections.abc import Callable
from typing import Any

from onrecord.control import messages
from onrecord.control.fold import checkins, runs, statements
from onrecord.control.fold.entry import Folding, Posted, reason_for
from onrecord.control.state import ControlState, Person, Place, Unanswered
from onrecord.errors import OnrecordError
from onrecord.ledger.arrivals import Arrival, CheckIn, Post, Tags, TicketChange

_TICKET_TEXT = ("icomment", "+icomment", "comment", "+comment")
_HANDLERS: dict[type, Callable[[Posted, Any], None]] = {
    messages.Order: runs.record,
    messages.Stop: runs.stop,
    messages.Say: runs.say,
    messages.Response: runs.response,
    messages.HandBack: runs.hand_back,
    messages.TurnEnd: runs.turn,
    messages.Decision: runs.decision,
    messages.Speech: statements.post,
    messages.NodeStatement: statements.node,
    messages.Template: statements.template,
    messages.Account: statements.account,
    messages.Notice: statements.notice,
    messages.Note: statements.note,
}


def apply(state: ControlState, arrival: Arrival) -> None:
    """Nothing can be taken out of a ledger, so no arrival may be able to stop its readers."""
    try:
        with state.all_or_nothing():
            _apply(state, arrival)
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        Folding(state, arrival).log("ignored", f"It could not be read ({type(error).__name__}).")


def _apply(state: ControlState, arrival: Arrival) -> None:
    known = state.named(Person, arrival.sender)
    if known is None or known.role is not arrival.role:
        state.name(arrival.sender, Person(arrival.role))
    match arrival.item:
        case Post(edits=None) as post:
            _read(Posted(state, arrival, Place(post.root or arrival.hash)), post.text)
        case TicketChange(ticket=ticket, fields=fields):
            written = next((fields[name] for name in _TICKET_TEXT if fields.get(name)), "")
            _read(Posted(state, arrival, Place(ticket, ticket=True)), written)
        case CheckIn() as checkin:
            checkins.check_in(Folding(state, arrival), checkin)
        case Tags() as tags:
            checkins.tags(Folding(state, arrival), tags)
        case _:
            Folding(state, arrival).log("ignored", "An edit or a page, which changes no message.")


def _read(entry: Posted, written: str) -> None:
    if not written.strip():
        entry.log("ignored", "A change with no text.")
        return
    try:
        message = messages.decode(written, entry.arrival.format)
        _HANDLERS[type(message)](entry, message)
    except OnrecordError as error:
        if isinstance(error, messages.Malformed) and error.kind == "record":
            runs.faulty(entry, written, error)
        else:
            entry.state.name(
                entry.arrival.hash, Unanswered(entry.place, entry.time, reason_for(error))
            )
            entry.log("ignored", reason_for(error))
