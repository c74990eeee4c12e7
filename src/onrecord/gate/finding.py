"""What a rule finds about one claim."""

from msgspec import Struct, structs

from onrecord.gate.result import Status
from onrecord.turn import Receipt

_WORST_FIRST = (Status.CONTRADICTED, Status.STALE, Status.MISSING, Status.UNCHECKED, Status.BACKED)


class Assessment(Struct, frozen=True):
    status: Status
    reason: str
    receipts: tuple[str, ...] = ()
    certain: bool = True  # an unbacked claim is struck out only if this holds, and noted otherwise

    def certain_if(self, condition: bool) -> "Assessment":
        return self if condition else self.in_doubt()

    def in_doubt(self) -> "Assessment":
        return structs.replace(self, certain=False)


def found(status: Status, reason: str, *receipts: Receipt) -> Assessment:
    return Assessment(status, reason, tuple(dict.fromkeys(receipt.id for receipt in receipts)))


def backed(reason: str, *receipts: Receipt) -> Assessment:
    return found(Status.BACKED, reason, *receipts)


def unchecked(reason: str, *receipts: Receipt) -> Assessment:
    return found(Status.UNCHECKED, reason, *receipts)


def missing(reason: str, *receipts: Receipt) -> Assessment:
    return found(Status.MISSING, reason, *receipts)


def contradicted(reason: str, *receipts: Receipt) -> Assessment:
    return found(Status.CONTRADICTED, reason, *receipts)


def worst(findings: list[Assessment]) -> Assessment:
    """The finding that a claim about several things must answer to."""
    return min(findings, key=lambda each: (_WORST_FIRST.index(each.status), not each.certain))
