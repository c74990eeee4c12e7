"""`discard`, and finding the run that a decision is about."""

from contextlib import suppress

from onrecord.control import authority
from onrecord.control.messages import Decision
from onrecord.control.state import Run, short
from onrecord.errors import BadInput, Denied, Unavailable
from onrecord.tools import branches, code, reading, worktrees
from onrecord.tools.caller import Caller
from onrecord.tools.show import RunView, show


def run_to_decide(caller: Caller, name: str | None) -> Run:
    """A run from another working tree must be named."""
    first = reading.find_run(caller, name)
    if not name and caller.repo and not worktrees.started_here(caller.repo, [first.id]):
        raise BadInput(
            "No recent run of yours was started in this worktree.",
            f"Name the one that you mean. Your latest is {short(first.id)}.",
        )
    return first


def discard(caller: Caller, name: str | None, reason: str = "") -> RunView:
    """Drop a run's branch and take it off the queue. Its record stays."""
    first = run_to_decide(caller, name)
    view, label = show(caller, first.id), short(first.id)
    if not authority.may_direct(caller.user, caller.role, first.sender):
        raise Denied(f"Only {first.sender} or an admin may discard run {label}.")
    if not view.ended:
        raise BadInput(f"Run {label} has not ended.", f"End it first: onrecord stop {label}")
    if view.decision and view.decision.accepted:
        raise BadInput(
            f"Run {label} was accepted.",
            "If it was your last, take it back with `onrecord accept --undo`; otherwise use git.",
        )
    decision = Decision(run=view.id, accepted=False, checkin=view.checkin, reason=reason)
    caller.tell(f"Discarded {label}", decision, first.place)
    if caller.repo:
        branches.delete(caller, view.id)
    return show(caller, view.id)


def keep_branch(caller: Caller, view: RunView) -> None:
    """Put a run's commit on its local git branch, wherever it ran."""
    if not (view.branch and view.checkin and caller.repo):
        return
    tip = branches.tip_of(caller, view.id)
    cleaned = tip is None and view.decision is not None
    if tip != view.commit and not cleaned:
        with suppress(Unavailable):  # its base may be on another machine only
            branches.move(caller, view.id, code.commit_of(caller, view.checkin))
