"""A conversation with a model whose one tool, `dispatch`, starts nothing until the user confirms.

`conversation` takes a line through a turn. `dispatching` is the tool, `front` the model, `workers` the runs, and
`transcript` what the ledger keeps. This module is for fronts that confirm an offer outside a conversation.
"""

import time

from onrecord.control import offers
from onrecord.control.offers import Offer
from onrecord.control.state import short
from onrecord.tools.caller import Caller

__all__ = ["Offer", "confirm", "pending"]


def pending(caller: Caller) -> list[Offer]:
    """The offers that this caller may confirm."""
    offer = offers.pending(caller.state, caller.user, time.time())
    return [offer] if offer else []


def confirm(caller: Caller, offer_id: str) -> str:
    """Start an offer's instruction, and return the run's id without waiting for it."""
    from onrecord.tools.details import Details
    from onrecord.witness.report import UserTurn
    from onrecord.workflows import run as runs
    from onrecord.workflows.chat import dispatching, workers
    from onrecord.workflows.chat.transcript import Transcript

    caller.sync()
    offer = offers.standing(caller.state, offer_id, caller.user, time.time())
    transcript = Transcript(caller)
    said = UserTurn("", offer.instruction)
    fields = workers.fields(
        caller, offer.instruction, offer.worker, (*transcript.leading(offer), said), offer
    )
    run = runs.submit(caller, fields).id or ""
    receipts = (dispatching.started(offer.instruction, run),)
    turn = Details(
        request=offer.instruction,
        words=(said,),
        reply=f"Run {short(run)} was sent.",
        receipts=receipts,
    )
    transcript.add(turn, authorised=True, runs=(run,), closes=True)
    return run
