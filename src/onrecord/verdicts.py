"""Verdicts: raw `ci` and `audited` tags on a check-in, each kept with its sender and never combined.

They are read from the tag artifacts in sealed order. Fossil's own tag table follows the writer's dates, so one `pass`
dated 2099 would hide every later `fail` there.
"""

from onrecord import config
from onrecord.ledger.arrivals import Role, Tag, Tags
from onrecord.ledger.verdict import AUDITED as AUDITED
from onrecord.ledger.verdict import CI as CI
from onrecord.ledger.verdict import Verdict as Verdict
from onrecord.witness.report import WitnessVerdict

VALUES = {CI: ("pass", "fail", "error"), AUDITED: tuple(word.value for word in WitnessVerdict)}


def tag(checkin: str, name: str, value: str) -> Tags:
    name = config.choose(name, VALUES, "There is no verdict named")
    return Tags((Tag(name, checkin, config.choose(value, VALUES[name], f"`{name}` cannot be")),))


def heeded(verdicts: tuple[Verdict, ...]) -> tuple[Verdict, ...]:
    """Every verdict from a node, and each admin's latest. A node's later pass may come from another command."""
    latest = {
        (verdict.sender, verdict.name): verdict
        for verdict in verdicts
        if verdict.role is Role.ADMIN
    }
    return (*(verdict for verdict in verdicts if verdict.role is Role.NODE), *latest.values())
