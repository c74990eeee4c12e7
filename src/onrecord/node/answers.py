"""A node's answers to what it will not run: `refused`, `stopped`, and notices about messages that had no effect."""

import time
from typing import NamedTuple

from onrecord.control.messages import Message, Notice, Outcome, Response
from onrecord.control.state import Place, Run, Unanswered, short
from onrecord.control.table import Action, Fact, action_for, facts_that
from onrecord.ledger import artifacts
from onrecord.tools.caller import Caller, placed

_BATCH = 100
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 3600.0  # seconds
_REMEMBERED_SECONDS = 60


class _Pause(NamedTuple):
    since: float  # on the monotonic clock
    seconds: float

    def is_over(self, now: float) -> bool:
        return now >= self.since + self.seconds

    def is_long_over(self, now: float) -> bool:
        """The answer was not needed again, so it counted."""
        return now >= self.since + 2 * self.seconds + _REMEMBERED_SECONDS


def unclaimed_facts(run: Run) -> Fact:
    """What holds of an unclaimed record, for whichever node looks at it."""
    lapsed = time.time() > run.lapses
    return Fact.UNCLAIMED | facts_that(
        {Fact.FAULTY: run.fault, Fact.STOP_ASKED: run.stopped_by, Fact.LAPSED: lapsed}
    )


class Answers:
    """Collects a node's answers, and sends them in one request.

    An answer can be void, as when this clock says that a record has lapsed and the hub's does not yet. Nothing leaves
    a ledger, so one is repeated only after a pause that doubles.
    """

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self._waiting: dict[str, bytes] = {}
        self._pauses: dict[str, _Pause] = {}  # by what was answered

    def to_record(self, run: Run, facts: Fact, obstacle: str | None) -> None:
        match action_for(facts):
            case Action.CANCEL:
                response = Response(
                    run=run.id, outcome=Outcome.STOPPED, reason=f"Stopped by {run.stopped_by}."
                )
            case Action.REFUSE:
                lapse = "No node claimed it before `expires`." if Fact.LAPSED in facts else ""
                reason = run.fault or f"{lapse} {obstacle or ''}".strip()
                response = Response(run=run.id, outcome=Outcome.REFUSED, reason=reason)
            case _:
                return
        headline = f"{response.outcome.capitalize()}: {short(run.id)}"
        if self._is_due(headline):
            own = not run.fault and self.caller.compose(headline, response, run.place)
            self._waiting[headline] = own or self._shared(headline, response, run.place, run.time)

    def to_ignored_messages(self) -> None:
        for about, fault in self.caller.state.all_named(Unanswered, _BATCH).items():
            if self._is_due(about):
                notice = Notice(about=about, reason=fault.reason)
                self._waiting[about] = self._shared("Not acted on", notice, fault.place, fault.time)

    def send(self) -> bool:
        """Whether there was anything to send."""
        sending, self._waiting = self._waiting, {}
        if not sending:
            return False
        self.caller.send(*sending.values())
        now = time.monotonic()
        self._pauses = {
            name: last for name, last in self._pauses.items() if not last.is_long_over(now)
        }
        for name in sending:
            pause = 2 * self._pauses[name].seconds if name in self._pauses else _FIRST_PAUSE
            self._pauses[name] = _Pause(now, min(pause, _LONGEST_PAUSE))
        return True

    def _is_due(self, name: str) -> bool:
        return name not in self._pauses or self._pauses[name].is_over(time.monotonic())

    def _shared(self, headline: str, message: Message, place: Place, when: float) -> bytes:
        """The same bytes from every node, so that Fossil keeps one answer however many nodes give it."""
        shared = artifacts.build(placed(headline, message, place), "onrecord", when + 0.001)
        taken = self.caller.state.event(artifacts.name(shared))
        if taken and taken.kind == "ignored":  # a user whose answers do not count sent them first
            return self.caller.compose(headline, message, place)
        return shared
