"""A user's conversation, as the ledger keeps it: one note for each turn, all in one thread.

The note is the turn's receipt: whether execution was authorised, and whether it happened. The words, the claims and a
replaced draft are stored wrapped beside it, as a run's are.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onrecord import limits, text
from onrecord.control import offers
from onrecord.control.confirmation import is_confirmation
from onrecord.control.messages import Note
from onrecord.control.offers import Offer
from onrecord.control.state import NoteRow, Place, short
from onrecord.errors import BadInput, Unavailable
from onrecord.gate.result import GateVerdict
from onrecord.ledger import artifacts
from onrecord.tools import details
from onrecord.tools.caller import Caller
from onrecord.tools.details import Details
from onrecord.witness.report import UserTurn

TOPIC = "chat"
_CLAIMS_NOTED = 1000  # of one turn


class TurnNote(Struct, frozen=True, kw_only=True):
    """The body of a turn's note."""

    summary: str = ""
    authorised: bool = False
    executed: bool = False
    runs: tuple[str, ...] = ()
    gate: GateVerdict = GateVerdict.PASS
    violation: bool = False
    runner: str = ""  # of the front model; none if no model was asked
    unbacked: tuple[str, ...] = ()  # the kinds of those claims
    told: tuple[str, ...] = ()  # runs whose results the model was given in this turn
    closes: bool = False  # it started or refused what was asked, so later work does not answer to the words so far
    thread: str | None = None  # None in a conversation's first turn
    details: str


class ChatTurn(Struct, frozen=True):
    note: NoteRow
    facts: TurnNote
    turn: Details  # `request` is what the model was sent, and `words` what the user typed

    @property
    def thread(self) -> str:
        return self.facts.thread or self.note.hash

    @property
    def line(self) -> str:
        return self.turn.words[0].text if self.turn.words else ""


class Transcript:
    def __init__(self, caller: Caller, *, new: bool = False) -> None:
        self.caller = caller
        self._loaded: dict[str, ChatTurn | None] = {}
        self._new = new
        self._thread: str | None = None

    def entries(self, most: int = limits.CHAT_TURNS) -> list[ChatTurn]:
        """The conversation's latest turns, oldest first, with those that other processes added."""
        recent = self._recent(most)
        if recent and not (self._thread or self._new):
            self._thread = recent[-1].thread
        return [entry for entry in recent if entry.thread == self._thread]

    def add(self, turn: Details, **known: Any) -> str:
        self.entries()
        packed = details.pack(turn)
        unbacked = tuple(claim.kind for claim in turn.claims if claim.status.unbacked)
        unbacked = unbacked[:_CLAIMS_NOTED]
        facts = TurnNote(
            details=artifacts.name(packed), thread=self._thread, unbacked=unbacked, **known
        )
        facts = replace(
            facts, executed=bool(facts.runs), violation=facts.gate is GateVerdict.REPLACED
        )
        said = text.one_line(turn.words[0].text or turn.words[0].offer or "", 200)
        facts = replace(facts, summary=f"{_in_brief(facts)}: {said}")
        note = Note(topic=TOPIC, key=self.caller.user, body=facts)
        place = Place(self._thread) if self._thread else None
        name = self.caller.send(packed, self.caller.compose(f"Chat: {said}", note, place))
        self._thread = self._thread or name
        return name

    def leading(self, offer: Offer | None, *more: UserTurn) -> tuple[UserTurn, ...]:
        """The owner's own turns in the matter at hand: since work last started or was refused, with no long pause."""
        last = offers.latest(self.caller.state, self.caller.user)
        since, moment, words = last.position if last else 0, time.time(), list(more)
        for entry in reversed(self._recent(limits.CHAT_TURNS) if offer else self.entries()):
            if (
                entry.note.position < since
                or entry.facts.closes
                or moment - entry.note.time > limits.OFFER
            ):
                break
            words[:0] = [
                each for each in entry.turn.words if each.text and not is_confirmation(each.text)
            ]
            moment = entry.note.time
        return tuple(_fitting([*(offer.words if offer else ()), *words]))[::-1]

    def replaced(self) -> list[ChatTurn]:
        return [entry for entry in self.entries(-1) if entry.facts.violation]

    def find(self, prefix: str) -> ChatTurn:
        """Anybody's turn, by the hash that `activity` shows."""
        state = self.caller.state
        event = state.find_event(prefix, "turn")
        note = event and state.note_at(event.position, TOPIC)
        if note and (entry := load(self.caller, note)):
            return entry
        raise BadInput(
            f"There is no chat turn {text.one_line(prefix, 70)!r}.",
            "`onrecord activity` lists them.",
        )

    def _recent(self, most: int) -> list[ChatTurn]:
        notes = self.caller.state.own_notes(TOPIC, self.caller.user, most)
        self._loaded = {
            note.hash: self._loaded.get(note.hash) or load(self.caller, note)
            for note in reversed(notes)
        }
        return [entry for entry in self._loaded.values() if entry]


def load(caller: Caller, note: NoteRow) -> ChatTurn | None:
    # One unreadable or withdrawn turn must not end the conversation.
    with suppress(ValueError, Unavailable):
        facts = msgspec.convert(note.body, TurnNote)
        return ChatTurn(note, facts, details.load(caller.ledger, facts.details))
    return None


def _in_brief(facts: TurnNote) -> str:
    if facts.runs:
        return f"authorised, started {' '.join(map(short, facts.runs))}"
    return (
        "not authorised, nothing started" if not facts.authorised else "authorised, nothing started"
    )


def _fitting(words: list[UserTurn]) -> Iterator[UserTurn]:
    """Newest first, as many as one record has room for."""
    room = limits.CHAT_WORDS
    for each in reversed(words[-limits.CHAT_TURNS :]):
        if room > 0:
            yield replace(each, text=text.cut(each.text, room))
        room -= len(each.text)
