"""Verdicts: raw `ci` and `audited` tags on a check-in, each kept with its sender and never combined.

They are read from the tag artifacts in sealed order. Fossil's own tag table follows the writer's dates, so one `pass`
dated 2099 would hide every later `fail` there.
"""

import sqlite3

from msgspec import Struct

from onrecord import config, text
from onrecord.ledger.arrivals import Arrival, Role, Tag, Tags
from onrecord.witness.report import WitnessVerdict

SCHEMA = """
CREATE TABLE verdicts(checkin TEXT, position INT, name TEXT, value TEXT, sender TEXT, role TEXT);
CREATE INDEX verdicts_checkin ON verdicts(checkin, position);
"""
CI, AUDITED = "ci", "audited"
VALUES = {CI: ("pass", "fail", "error"), AUDITED: tuple(word.value for word in WitnessVerdict)}


class Verdict(Struct, frozen=True):
    name: str
    value: str
    sender: str
    role: Role

    @property
    def objects(self) -> bool:
        return (self.name, self.value.lower()) in ((CI, "fail"), (AUDITED, "block"))


def tag(checkin: str, name: str, value: str) -> Tags:
    name = config.choose(name, VALUES, "There is no verdict named")
    return Tags((Tag(name, checkin, config.choose(value, VALUES[name], f"`{name}` cannot be")),))


def apply(db: sqlite3.Connection, arrival: Arrival) -> None:
    for found in arrival.item.tags if isinstance(arrival.item, Tags) else ():
        if found.name in VALUES and found.operation != "-":  # nothing is retracted
            row = (
                found.target,
                arrival.position,
                found.name,
                text.cut(found.value, 200),
                arrival.sender,
                arrival.role,
            )
            db.execute("INSERT INTO verdicts VALUES(?,?,?,?,?,?)", row)


def on(db: sqlite3.Connection, checkin: str | None) -> tuple[Verdict, ...]:
    rows = db.execute(
        "SELECT name, value, sender, role FROM verdicts WHERE checkin = ? ORDER BY position",
        (checkin,),
    )
    return tuple(
        Verdict(name, value, sender, Role(role)) for name, value, sender, role in rows.fetchall()
    )


def heeded(verdicts: tuple[Verdict, ...]) -> tuple[Verdict, ...]:
    """Every verdict from a node, and each admin's latest. A node's later pass may come from another command."""
    latest = {
        (verdict.sender, verdict.name): verdict
        for verdict in verdicts
        if verdict.role is Role.ADMIN
    }
    return (*(verdict for verdict in verdicts if verdict.role is Role.NODE), *latest.values())
