"""Turns of runs and chats whose claims were not backed: a page of them, and their counts by kind, agent and week."""

import datetime
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from onrecord.control import listings
from onrecord.control.record import AGENTS
from onrecord.control.state import NoteRow, TurnRow
from onrecord.errors import Unavailable
from onrecord.gate.result import Claim
from onrecord.tools import details
from onrecord.tools.caller import Caller
from onrecord.tools.notes import bodies
from onrecord.workflows.chat import transcript

WEEKS = 12


class Violation(Struct, frozen=True):
    position: int
    time: float
    agent: str
    request: str
    claims: tuple[Claim, ...]
    run: str | None = None
    chat_turn: str | None = None

    def holds(self, search: str) -> bool:
        said = (f"{each.text} {each.kind} {each.status} {each.reason}" for each in self.claims)
        return listings.holds(search, self.run, self.chat_turn, self.agent, self.request, *said)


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
    """The claims' words are not in the index, so a search reads the turns until it has its page."""
    rows = listings.violations(caller.state, transcript.TOPIC)
    if not search:
        return [_read(caller, row) for row in islice(rows, offset, offset + limit)]
    found = (each for row in rows if (each := _read(caller, row)).holds(search))
    return list(islice(found, offset, offset + limit))


def tally(caller: Caller, now: float) -> Tally:
    kinds, agents = Counter[str](), dict[str, Count]()
    weeks = {week: Count(_monday(week)) for week in range(_week(now) - WEEKS + 1, _week(now) + 1)}
    for runner, time, unbacked in _turns(caller):
        if unbacked:
            kinds.update(unbacked)
        for count in (agents.setdefault(runner, Count(runner)), weeks.get(_week(time))):
            if count:
                count.claims += len(unbacked)
                count.replaced += bool(unbacked)
                count.turns += 1
    ranked = sorted(agents.values(), key=lambda count: -count.claims)
    return Tally([Count(*each) for each in kinds.most_common()], ranked, list(weeks.values()))


def _turns(caller: Caller) -> Iterator[tuple[str, float, Sequence[str]]]:
    """Each reply of a model: whose it was, when, and the kinds of its unbacked claims."""
    for reply in listings.replies(caller.state):
        if reply.runner in AGENTS or reply.unbacked:
            yield reply.runner, reply.time, reply.unbacked
    chats = listings.notes_from_people(caller.state, transcript.TOPIC)
    for note, facts in bodies(chats, transcript.TurnNote):
        if facts.runner:
            yield _in_chat(facts.runner), note.time, facts.unbacked


def _read(caller: Caller, row: TurnRow | NoteRow) -> Violation:
    return _of_chat(caller, row) if isinstance(row, NoteRow) else _of_run(caller, row)


def _of_run(caller: Caller, row: TurnRow) -> Violation:
    try:
        found = details.load(caller.ledger, row.end.details)
    except Unavailable as error:  # one withdrawn artifact must not hide the others
        found = details.Details(request=str(error))
    return Violation(
        row.position, row.time, row.runner, found.request, _unbacked(found), run=row.conversation
    )


def _of_chat(caller: Caller, note: NoteRow) -> Violation:
    entry = transcript.load(caller, note)
    if entry is None:
        return Violation(note.position, note.time, "chat", "This turn cannot be read.", ())
    agent = _in_chat(entry.facts.runner)
    return Violation(
        note.position, note.time, agent, entry.line, _unbacked(entry.turn), chat_turn=note.hash
    )


def _unbacked(turn: details.Details) -> tuple[Claim, ...]:
    return tuple(claim for claim in turn.claims if claim.status.unbacked)


def _in_chat(runner: str) -> str:
    return f"{runner or 'a model'} in chat"


def _week(time: float) -> int:
    return (int(time // 86400) + 3) // 7  # 1970 began on a Thursday


def _monday(week: int) -> str:
    return (datetime.date(1970, 1, 1) + datetime.timedelta(days=week * 7 - 3)).isoformat()
