"""Queries that serve a reader: pages, searches and counts. None of them decides a run's course."""

from collections.abc import Iterator
from functools import partial

import msgspec
from msgspec import Struct

from onrecord.control.state import CheckInRow, ControlState, Event, NoteRow, Run, Summary, TurnRow
from onrecord.control.tables import field
from onrecord.ledger.arrivals import Role

_SEARCH_WORDS = 20  # further ones are passed over
_FROM_PEOPLE = f"{field('role')} IN ('{Role.ADMIN}', '{Role.MEMBER}')"
_Condition = tuple[str, list[object]]


class Page(Struct, frozen=True):
    """A stretch of a list that runs from the newest to the oldest."""

    limit: int
    offset: int = 0
    search: str = ""  # words that a row must all hold, in any case
    thread: str | None = None  # only what stands in it


class ReplyRow(Struct, frozen=True, array_like=True):
    runner: str
    time: float
    unbacked: list[str]


def conversations(state: ControlState, page: Page, *, only_open: bool = False) -> Iterator[Summary]:
    where, values = _in_thread(page.thread)
    asked, words = _asked_for(page.search)
    where += f" AND {asked}"
    if only_open:
        where += " AND open"
    query = f"conversations WHERE {where} ORDER BY position DESC LIMIT ? OFFSET ?"
    return state.each(Summary, query, *values, *words, page.limit, page.offset)


def latest_work(state: ControlState, most: int) -> list[Summary]:
    """The newest conversations, less the attempts of batteries."""
    where = _no_attempt("conversations.id")
    return state.select(
        Summary, f"conversations WHERE {where} ORDER BY position DESC LIMIT ?", most
    )


def work_from(state: ControlState, sender: str, after: int, most: int) -> Iterator[Summary]:
    """A user's conversations after a position, oldest first, less the attempts of batteries."""
    where = f"position > ? AND {field('sender')} = ? AND {_no_attempt('conversations.id')}"
    return state.each(
        Summary, f"conversations WHERE {where} ORDER BY position LIMIT ?", after, sender, most
    )


def conversations_begun(state: ControlState, after: int) -> Iterator[Run]:
    """The first record of each conversation after a position, newest first."""
    query = (
        "runs WHERE id IN (SELECT id FROM conversations WHERE position > ?) ORDER BY position DESC"
    )
    return state.each(Run, query, after)


def runs_and_offspring(state: ControlState, conversation: str) -> list[Run]:
    return state.select(Run, "runs WHERE conversation = ?1 OR family = ?1", conversation)


def checkins_by(state: ControlState, conversation: str) -> list[CheckInRow]:
    return state.select(CheckInRow, f"checkins WHERE {field('run')} = ?", conversation)


def open_runs_from(state: ControlState, sender: str) -> list[Run]:
    return state.select(Run, f"runs WHERE open AND {field('sender')} = ?", sender)


def records_from(state: ControlState, sender: str) -> list[Run]:
    query = f"runs WHERE id = conversation AND {field('sender')} = ? ORDER BY position"
    return state.select(Run, query, sender)


def attempts(state: ControlState, battery: str, after: int) -> Iterator[Run]:
    query = f"runs WHERE position > ? AND {field('record.battery.id')} = ? ORDER BY position"
    return state.each(Run, query, after, battery)


def checkins_from(state: ControlState, sender: str) -> list[CheckInRow]:
    return state.select(
        CheckInRow, f"checkins WHERE {field('sender')} = ? ORDER BY position", sender
    )


def verdicts_from(state: ControlState, sender: str) -> list[tuple[str, str, str]]:
    """The check-in, name and value of each."""
    query = "SELECT checkin, name, value FROM verdicts WHERE sender = ? ORDER BY position"
    return state.db.execute(query, (sender,)).fetchall()


def waiting(state: ControlState, page: Page) -> Iterator[CheckInRow]:
    """Check-ins that await a verdict or acceptance."""
    judged = "(SELECT count(DISTINCT name) FROM verdicts WHERE checkin = hash) = 2"
    where, values = _matching(state, page.search, "hash", "run", "sender", "branch", "comment")
    where, values = _or_its_request((where, values), page.search)
    where += f" AND waiting AND NOT ({field('run')} IS NULL AND {judged})"
    if page.thread:
        where += f" AND {field('run')} IN (SELECT id FROM runs WHERE place = ?)"
        values.append(page.thread)
    query = f"checkins WHERE {where} ORDER BY position DESC LIMIT ? OFFSET ?"
    return state.each(CheckInRow, query, *values, page.limit, page.offset)


def events(state: ControlState, page: Page, before: int | None = None) -> list[Event]:
    where, values = _in_thread(page.thread)
    found, words = _matching(state, page.search, "run", "sender", "kind", "text")
    found, words = _or_its_request((found, words), page.search, "kind = 'record'")
    query = (
        f"events WHERE {where} AND {found} AND position < ? ORDER BY position DESC LIMIT ? OFFSET ?"
    )
    return state.select(Event, query, *values, *words, before or 2**62, page.limit, page.offset)


def violations(state: ControlState, chat_topic: str) -> Iterator[TurnRow | NoteRow]:
    """Turns of runs, and people's notes of turns of chats, that held a claim which was not backed. Newest first."""
    query = f"""SELECT position, 0 FROM turns WHERE violation UNION ALL
        SELECT position, 1 FROM notes WHERE topic = ? AND {_FROM_PEOPLE}
            AND json_type(CAST(body AS TEXT), '$.body.violation') = 'true'
        ORDER BY position DESC"""
    for position, is_note in state.db.execute(query, (chat_topic,)).fetchall():
        row = state.note_at(position, chat_topic) if is_note else turn_at(state, position)
        if row:
            yield row


def holds(search: str, *fields: object) -> bool:
    """Whether each word is, in any case, in one of the fields."""
    joined = " ".join(str(each) for each in fields if each is not None).casefold()
    return all(word in joined for word in _words(search))


def replies(state: ControlState) -> Iterator[ReplyRow]:
    """Of every turn that worked on the project and judged nothing."""
    query = f"""SELECT json_extract(CAST(body AS TEXT), '$.runner', '$.time', '$.end.unbacked') FROM turns
        WHERE judged IS NULL AND {_no_attempt("turns.conversation")}"""
    decoder = msgspec.json.Decoder(ReplyRow)
    return (decoder.decode(fields) for (fields,) in state.db.execute(query).fetchall())


def notes_from_people(state: ControlState, topic: str) -> Iterator[NoteRow]:
    return state.each(NoteRow, f"notes WHERE topic = ? AND {_FROM_PEOPLE}", topic)


def audits(state: ControlState) -> dict[str, int]:
    """The id and position of each verdict that an admin or a node asked of the witness."""
    query = f"""SELECT events.hash, position FROM turns JOIN events USING(position) WHERE judged IS NOT NULL
        AND {field("runner", "turns.body")} = 'witness' AND {field("trusted", "turns.body")}"""
    return dict(state.db.execute(query).fetchall())


def endings(state: ControlState) -> dict[str, int]:
    """How many records have ended with each outcome."""
    query = f"SELECT {field('outcome')}, count(*) FROM runs WHERE NOT open GROUP BY 1"
    return dict(state.db.execute(query).fetchall())


def turn_at(state: ControlState, position: int) -> TurnRow:
    (row,) = state.select(TurnRow, "turns WHERE position = ?", position)
    return row


def _words(search: str) -> list[str]:
    return search.casefold().split()[:_SEARCH_WORDS]


def _in_thread(thread: str | None) -> _Condition:
    return ("thread = ?", [thread]) if thread else ("1", [])


def _asked_for(search: str) -> _Condition:
    """That each word is in a conversation's id, sender, runner or requests."""
    words = _words(search)
    return " AND ".join("instr(words, ?)" for _ in words) or "1", [*words]


def _or_its_request(found: _Condition, search: str, among: str = "1") -> _Condition:
    """A row holds only the start of its run's request, so its conversation is searched too."""
    if not _words(search):
        return found
    asked, words = _asked_for(search)
    of_run = f"{field('run')} IN (SELECT id FROM conversations WHERE {asked})"
    return f"({found[0]} OR {among} AND {of_run})", [*found[1], *words]


def _matching(state: ControlState, search: str, *keys: str) -> _Condition:
    """That each word is, in any case, in one of these keys of a row's body. It reads rows one by one."""
    words = _words(search)
    if not words:
        return "1", []

    state.db.create_function("holds", -1, partial(holds, search))
    # SQLite can rule out most rows by the plain words alone.
    plain = [word for word in words if word.isascii() and word.isalnum()]
    conditions = ["CAST(body AS TEXT) LIKE ?" for _ in plain]
    conditions.append(f"holds({', '.join(map(field, keys))})")
    return " AND ".join(conditions), [f"%{word}%" for word in plain]


def _no_attempt(column: str) -> str:
    """That the run in this column is not a battery's attempt, which is nobody's work on the project."""
    attempt = f"{field('record.battery', 'runs.body')} IS NOT NULL"
    return f"NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = {column} AND {attempt})"
