"""Whether a run may be accepted: the verdicts that are still owed are got, and then heard."""

import threading

from msgspec import Struct

from onrecord.control.state import Run, short
from onrecord.errors import BadInput, CheckFailed
from onrecord.node import local
from onrecord.tools import ignored_files
from onrecord.tools.acceptance import loop_of
from onrecord.tools.caller import LOCAL_NODE, Caller
from onrecord.tools.sending import verdict_order
from onrecord.tools.show import VERDICT_OF, RunView, awaited, show
from onrecord.tools.work import RunWork, work_of
from onrecord.workflows import run


class Candidate(Struct, frozen=True):
    view: RunView
    changes: RunWork
    objections: tuple[str, ...]


def examine(caller: Caller, first: Run, branch: str | None, override: bool) -> Candidate:
    if not override:
        _refuse_a_round(first)
        _get_verdicts(caller, first)
    view, label = show(caller, first.id), short(first.id)
    changes = work_of(caller, view.id, view.checkin, branch) if view.checkin else None
    # A follow-up may have taken back all that was accepted, which is a change too.
    if changes is None or not (view.commit or changes.work.earlier):
        if view.ended and view.ignored:
            raise BadInput(
                f"Run {label} has nothing to accept.",
                ignored_files.not_landed(view.id, view.ignored),
            )
        if view.ended:
            raise BadInput(
                f"Run {label} changed nothing, so there is nothing to accept.",
                f"See it with `onrecord show {label}`.",
            )
        raise BadInput(
            f"Run {label} has no changes yet, so there is nothing to accept.",
            f"Wait for it with `onrecord wait {label}`.",
        )
    return Candidate(view, changes, view.advice.refusals)


def start_verdicts(caller: Caller, first: Run) -> None:
    """Have the verdicts that a run lacks written by a process of their own, without waiting for them."""
    live = caller.state.open_runs(first.id)
    if not caller.hub or (live and not live[0].record.terminal):
        return
    _order_again(caller, first)
    if live:
        run.order_so_far(caller, live[0])
    owed = caller.state.owed_verdicts(first.id)
    # The audit waits for the tests, and whoever has begun those goes on to it.
    is_begun = any(each.started for each in owed)
    is_ours = any(each.record.node == LOCAL_NODE for each in owed)
    if is_ours and not is_begun and not local.is_up(caller.folder, "node"):
        local.detach(caller, first.id)


def _get_verdicts(caller: Caller, first: Run) -> None:
    live = caller.state.open_runs(first.id)
    if caller.hub and live and live[0].record.terminal:
        _order_again(caller, first)
        run.judge_so_far(caller, live[0])
    elif caller.hub and not live:
        _order_again(caller, first)
        if any(owed.record.node == LOCAL_NODE for owed in caller.state.owed_verdicts(first.id)):
            run.work_off(caller, first.id, threading.Event())


def _refuse_a_round(first: Run) -> None:
    if first.record.briefing and (loop := loop_of(first)):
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
