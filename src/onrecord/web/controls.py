"""Which buttons of a run's page work just now, for its reader. The tools still decide what is allowed."""

from msgspec import Struct

from onrecord.control import authority
from onrecord.control.record import AGENTS
from onrecord.ledger.arrivals import Role
from onrecord.tools import reading
from onrecord.tools.caller import Caller
from onrecord.tools.show import RunView
from onrecord.web import overview
from onrecord.workflows import accept


class Controls(Struct, frozen=True, kw_only=True):
    """`accept`, `discard` and `stop` each say why that button is off, or are empty."""

    accept: str
    discard: str
    stop: str
    directs: bool  # the run is the reader's, or they are an admin
    takes_turns: bool
    can_judge: bool  # verdicts are lacking, and nothing is writing them
    accepted_by: tuple[str, ...]  # who accepted the latest changes
    undoes: tuple[str, ...]  # the runs of this tree's last accept, if this one is among them
    applied: str | None  # the check-in that the reader last accepted


def of(caller: Caller, view: RunView) -> Controls:
    summary, owed = caller.state.summary(view.id), caller.state.owed_verdicts(view.id)
    accepted = summary.accepted if summary else {}
    applied = accepted.get(caller.user)
    last = accept.last_accepted(caller) if applied and caller.repo else ()
    directs = authority.may_direct(caller.user, caller.role, view.sender)
    not_theirs = "" if directs else f"Only {view.sender} or an admin can."
    is_between_turns = not overview.is_live(view) or view.in_terminal
    lacks = bool(view.awaits) or overview.is_unjudged(view)
    is_begun = any(each.started for each in owed)
    is_agent = view.record.runner in AGENTS
    return Controls(
        accept=_against_accept(view, applied),
        discard=not_theirs or _against_discard(view),
        stop=not_theirs or _against_stop(view, caller.role),
        directs=directs,
        takes_turns=directs and is_agent and reading.find_run(caller, view.id).takes_turns,
        can_judge=bool(caller.hub) and is_between_turns and lacks and not is_begun,
        accepted_by=tuple(user for user, checkin in accepted.items() if checkin == view.checkin),
        undoes=last if view.id in last else (),
        applied=applied,
    )


def _against_accept(view: RunView, applied: str | None) -> str:
    if not overview.has_work(view):
        return "It has no changes."
    if applied == view.checkin:
        return "You have accepted it."
    if overview.is_being_judged(view) or overview.is_unjudged(view):
        return "The tests and the witness come first."
    return ""


def _against_discard(view: RunView) -> str:
    if overview.is_live(view):
        return "It has not ended."
    if not overview.has_work(view):
        return "It has no changes."
    return "It is decided." if view.decision else ""


def _against_stop(view: RunView, role: Role) -> str:
    if overview.is_live(view):
        return ""
    if not overview.is_being_judged(view):
        return "Nothing is running."
    return "" if role is Role.ADMIN else "Only an admin can stop its tests."
