"""One arrival on its way into the state."""

from onrecord import text
from onrecord.control.state import ControlState, Event, Place, Run
from onrecord.errors import Denied, OnrecordError
from onrecord.ledger.arrivals import Arrival, Role

_LONGEST_REASON = 2000


class Folding:
    def __init__(self, state: ControlState, arrival: Arrival) -> None:
        self.state, self.arrival = state, arrival
        self.sender, self.role, self.time = arrival.sender, arrival.role, arrival.time

    def log(self, kind: str, said: str, run: Run | None = None, place: Place | None = None) -> None:
        place = place or (run.place if run else None)
        event = Event(
            position=self.arrival.position,
            hash=self.arrival.hash,
            time=self.time,
            sender=self.sender,
            kind=kind,
            text=said,
            run=run.conversation if run else None,
            place=place,
        )
        self.state.save_event(event)

    def require(self, role: Role, what: str) -> None:
        if self.role is not role:
            raise Denied(f"Only {role} users send {what}, and {self.sender} is not one.")


class Posted(Folding):
    """A post or a ticket change, which stands in a place."""

    def __init__(self, state: ControlState, arrival: Arrival, place: Place) -> None:
        super().__init__(state, arrival)
        self.place = place

    def log(self, kind: str, said: str, run: Run | None = None, place: Place | None = None) -> None:
        super().log(kind, said, run, place or self.place)


def reason_for(error: OnrecordError) -> str:
    """An error can quote the message at any length, and the answer that gives it must still fit in a message."""
    return text.cut(str(error), _LONGEST_REASON)
