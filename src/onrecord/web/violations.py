"""Turns whose claims were not backed: a page of them, and their counts by kind, agent and week."""

import datetime
from collections import Counter

import msgspec
from msgspec import Struct

from onrecord.control.record import AGENTS
from onrecord.control.state import TurnRow
from onrecord.errors import Unavailable
from onrecord.gate.result import Claim
from onrecord.tools import details, reading
from onrecord.tools.caller import Caller

WEEKS = 12
_FIELDS = (
    "SELECT json_extract(CAST(body AS TEXT), '$.runner', '$.time', '$.end.unbacked') FROM turns WHERE judged IS NULL"
)
_ROW = msgspec.json.Decoder(tuple[str, float, list[str]])


class Violation(Struct, frozen=True):
    row: TurnRow
    request: str
    claims: tuple[Claim, ...]


class Count(Struct):
    label: str
    claims: int = 0  # that were not backed
    replaced: int = 0  # turns that held them
    turns: int = 0


class Tally(Struct, frozen=True):
    kinds: list[Count]
    agents: list[Count]
    weeks: list[Count]  # by their Mondays, in UTC


def latest(caller: Caller, limit: int, offset: int, search: str) -> list[Violation]:
    where, values = reading.matching(caller, search, "conversation", "runner", "end.unbacked", "end.reply")
    query = f"turns WHERE violation AND {where} ORDER BY position DESC LIMIT ? OFFSET ?"
    return [_violation(caller, row) for row in caller.state.each(TurnRow, query, *values, limit, offset)]


def tally(caller: Caller, now: float) -> Tally:
    kinds, agents = Counter[str](), dict[str, Count]()
    weeks = {week: Count(_monday(week)) for week in range(_week(now) - WEEKS + 1, _week(now) + 1)}
    for (fields,) in caller.state.db.execute(_FIELDS).fetchall():
        runner, time, unbacked = _ROW.decode(fields)
        if runner not in AGENTS and not unbacked:
            continue
        if unbacked:
            kinds.update(unbacked)
        for count in (agents.setdefault(runner, Count(runner)), weeks.get(_week(time))):
            if count:
                count.claims += len(unbacked)
                count.replaced += bool(unbacked)
                count.turns += 1
    ranked = sorted(agents.values(), key=lambda count: -count.claims)
    return Tally([Count(*each) for each in kinds.most_common()], ranked, list(weeks.values()))


def _violation(caller: Caller, row: TurnRow) -> Violation:
    try:
        found = details.load(caller.ledger, row.end.details)
    except Unavailable as error:  # one withdrawn artifact must not hide the others
        return Violation(row, str(error), ())
    return Violation(row, found.request, tuple(claim for claim in found.claims if claim.status.unbacked))


def _week(time: float) -> int:
    return (int(time // 86400) + 3) // 7  # 1970 began on a Thursday


def _monday(week: int) -> str:
    return (datetime.date(1970, 1, 1) + datetime.timedelta(days=week * 7 - 3)).isoformat()
