"""`accept`: first the verdicts that are still owed, then guard, then the person's tree."""

import threading
from collections.abc import Iterator

from onrecord.control.state import Run, short
from onrecord.errors import CheckFailed
from onrecord.git import Repo
from onrecord.tools import reading, review
from onrecord.tools.caller import LOCAL_NODE, Caller
from onrecord.tools.show import RunView
from onrecord.workflows import guard, run


def accept(caller: Caller, name: str | None, *, override: bool = False, reason: str = "") -> RunView:
    run.settle(caller)
    first = reading.find_run(caller, name)
    if first.record.briefing and not override:
        _refuse_a_round(first)
    summary = caller.state.summary(first.id)
    owed = [each for each in caller.state.judging((summary and summary.checkin) or "") if each.open]
    ended = not any(each.open for each in caller.state.runs_of(first.id))
    if caller.hub and ended and not override and any(each.record.node == LOCAL_NODE for each in owed):
        run.work_off(caller, first.id, threading.Event())
    return review.accept(caller, first.id, _guard, override=override, reason=reason)


def _refuse_a_round(first: Run) -> None:
    from onrecord.workflows.loop.briefing import loop_of

    if loop := loop_of(first):
        raise CheckFailed(
            f"Run {short(first.id)} is one round of a loop, and holds only that round's changes.",
            f"Accept the loop's result, which `onrecord loop --show {short(loop)}` names.",
        )


def _guard(repo: Repo, before: str, after: str) -> Iterator[str]:
    for objection in guard.review(repo, before, after):
        if objection.blocks:
            place = f"{objection.file}:{objection.line}" if objection.line else objection.file
            yield f"guard: {place}: {objection.message}" if place else f"guard: {objection.message}"
