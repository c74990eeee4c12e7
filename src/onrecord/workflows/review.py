"""`accept`: first the verdicts that are still owed, then guard, then the person's tree."""

import threading
from collections.abc import Iterator

from onrecord.control.state import Run, short
from onrecord.errors import CheckFailed
from onrecord.git import Repo
from onrecord.node import local
from onrecord.reviews import guard
from onrecord.tools import reading, review
from onrecord.tools.caller import LOCAL_NODE, Caller
from onrecord.tools.sending import verdict_order
from onrecord.tools.show import VERDICT_OF, RunView, awaited
from onrecord.workflows import run


def accept(
    caller: Caller, name: str | None, *, override: bool = False, reason: str = ""
) -> RunView:
    local.settle(caller)
    first = reading.find_run(caller, name)
    if first.record.briefing and not override:
        _refuse_a_round(first)
    if caller.hub and not override and not caller.state.open_runs(first.id):
        _order_again(caller, first)
        if any(owed.record.node == LOCAL_NODE for owed in caller.state.owed_verdicts(first.id)):
            run.work_off(caller, first.id, threading.Event())
    return review.accept(caller, first.id, _guard, override=override, reason=reason)


def _refuse_a_round(first: Run) -> None:
    from onrecord.workflows.loop.briefing import loop_of

    if loop := loop_of(first):
        raise CheckFailed(
            f"Run {short(first.id)} is one round of a loop, and holds only that round's changes.",
            f"Accept the loop's result, which `onrecord loop --show {short(loop)}` names.",
        )


def _order_again(caller: Caller, first: Run) -> None:
    """Tests that were interrupted wrote no verdict. A record never runs twice, so each gets a new one."""
    summary = caller.state.summary(first.id)
    checkin = summary.checkin if summary else None
    latest = {
        VERDICT_OF[each.record.runner]: each for each in caller.state.ordered_verdicts(checkin)
    }
    again = [latest[name] for name in awaited(caller, checkin) if not latest[name].open]
    if own := [each for each in again if each.record.node == LOCAL_NODE]:
        node = local.account(caller)
        node.send(*(verdict_order(node, each.record, each.place) for each in own))


def _guard(repo: Repo, before: str, after: str) -> Iterator[str]:
    for objection in guard.review(repo, before, after):
        if objection.blocks:
            place = f"{objection.file}:{objection.line}" if objection.line else objection.file
            yield f"guard: {place}: {objection.message}" if place else f"guard: {objection.message}"
