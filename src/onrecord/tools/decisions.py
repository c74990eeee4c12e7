"""A person's decisions as the journal of an accept holds them, and telling them to the ledger."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import msgspec

from onrecord.box.landing import store, transaction
from onrecord.control.messages import Decision
from onrecord.control.state import short
from onrecord.errors import BadInput
from onrecord.tools import reading
from onrecord.tools.caller import Caller


def encode(decisions: Sequence[Decision]) -> bytes:
    return msgspec.json.encode(decisions)


def decode(record: bytes) -> list[Decision]:
    return msgspec.json.decode(record, type=list[Decision])


def locked_tree(caller: Caller) -> AbstractContextManager[transaction.LockedTree]:
    return transaction.locked(caller.project, lambda record: _tell(caller, decode(record)))


def recover(caller: Caller) -> str | None:
    """Roll back or finish an accept that was interrupted in the caller's tree, and say which."""
    if not (caller.repo and store.is_interrupted(caller.repo.root)):
        return None
    with locked_tree(caller) as tree:
        caller.index.catch_up()
        return tree.recover()


def _tell(caller: Caller, decisions: Sequence[Decision]) -> None:
    """In one request. One that the ledger already shows is not sent again."""
    messages = []
    for decision in decisions:
        summary = caller.state.summary(decision.run)
        if summary and not (summary.decision == decision and caller.user in summary.accepted):
            headline = f"{'Took back' if decision.undone else 'Accepted'} {short(decision.run)}"
            place = reading.find_run(caller, decision.run).place
            messages.append(caller.compose(headline, decision, place))
    event = caller.state.event(caller.send(*messages)) if messages else None
    if event and event.kind == "ignored":
        raise BadInput(event.text)
