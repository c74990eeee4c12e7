"""A verdict as the ledger holds it: a raw tag on a check-in, with the sender that its seal gives."""

from msgspec import Struct

from onrecord.ledger.arrivals import Role

CI, AUDITED = "ci", "audited"


class Verdict(Struct, frozen=True):
    name: str
    value: str
    sender: str
    role: Role

    @property
    def objects(self) -> bool:
        return (self.name, self.value.lower()) in ((CI, "fail"), (AUDITED, "block"))
