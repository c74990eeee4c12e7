"""Offers: what a bare "yes" confirms, and whether a dispatch may start.

A user has at most one offer: their own latest `offer` note. So a newer offer or a refusal ends the one before.
Using it up is no separate write. The record names the offer, and the fold opens a run only for the first such record in
sealed order. No crash can fall between the two, and no two processes can both win.
"""

from enum import Enum, auto
from typing import Any

import msgspec
from msgspec import Struct

from onrecord import limits
from onrecord.control.confirmation import is_confirmation, is_refusal
from onrecord.control.messages import Outcome, Template
from onrecord.control.record import Record
from onrecord.control.state import ControlState, NoteRow, Run, short
from onrecord.errors import Denied
from onrecord.witness.report import UserTurn

TOPIC = "offer"


class Proposal(Struct, frozen=True, kw_only=True):
    """The body of an offer's note. A note with no instruction is a refusal."""

    instruction: str = ""
    words: tuple[UserTurn, ...] = ()  # the owner's own turns that led to it
    worker: dict[str, Any] = {}  # the record's fields that say who would do it
    summary: str = ""


class Offer(Proposal, frozen=True, kw_only=True):
    id: str
    time: float
    expires: float


class Use(Struct, frozen=True):
    run: str


class AlreadyUsed(Denied):
    """Another confirmation was sealed first."""


class Meaning(Struct, frozen=True):
    """What a line that the user typed asks for."""

    instruction: str
    confirms: Offer | None = None
    refuses: Offer | None = None


class Ruling(Enum):
    START = auto()
    OFFER = auto()
    DENY = auto()


def read(line: str, offer: Offer | None) -> Meaning:
    if offer and is_confirmation(line):
        return Meaning(offer.instruction, confirms=offer)
    return Meaning(line, refuses=offer if is_refusal(line) else None)


def rule(instruction: str, meaning: Meaning, template: Template | None) -> Ruling:
    """Whether the user wants this very instruction run. Whether they may run it is `admission`'s question."""
    if meaning.confirms:
        return Ruling.START if instruction == meaning.confirms.instruction else Ruling.OFFER
    if meaning.refuses:
        return Ruling.DENY if is_same(instruction, meaning.refuses.instruction) else Ruling.OFFER
    return Ruling.START if template and not template.confirm else Ruling.OFFER


def is_same(one: str, other: str) -> bool:
    """Loose enough to spot a repeat. It never grants anything."""
    return one.casefold().rstrip(". \n").split() == other.casefold().rstrip(". \n").split()


def latest(state: ControlState, user: str) -> NoteRow | None:
    return next(iter(state.own_notes(TOPIC, user, 1)), None)


def pending(state: ControlState, user: str, now: float) -> Offer | None:
    note = latest(state, user)
    if note is None or now >= note.time + limits.OFFER or run_of(state, note.hash):
        return None
    try:
        known = {"id": note.hash, "time": note.time, "expires": note.time + limits.OFFER}
        offer = msgspec.convert({**note.body, **known}, Offer)
    except (msgspec.ValidationError, TypeError):
        return None
    return offer if offer.instruction else None


def run_of(state: ControlState, offer_id: str) -> Run | None:
    """The run that used an offer up. One that a node refused never began, and does not count."""
    use = state.named(Use, offer_id)
    run = state.run(use.run) if use else None
    return run if run and run.outcome is not Outcome.REFUSED else None


def standing(state: ControlState, offer_id: str, user: str, now: float) -> Offer:
    """That offer, if the user can confirm it now."""
    if run := run_of(state, offer_id):
        raise AlreadyUsed(
            f"That offer has already started run {short(run.id)}.", "Nothing more was started."
        )
    offer = pending(state, user, now)
    if offer is None or offer.id != offer_id:
        raise Denied(
            f"{user} has no such offer: it lapsed, was refused or superseded, or was made to another user.",
            "Ask for the work again in `onrecord chat`.",
        )
    return offer


def check(state: ControlState, record: Record, sender: str, now: float) -> None:
    if record.offer and record.objective != standing(state, record.offer, sender, now).instruction:
        raise Denied(
            "The record's objective is not the instruction that was offered.", "Leave `offer` out."
        )


def use(state: ControlState, record: Record, sender: str, now: float, run: str) -> None:
    check(state, record, sender, now)
    if record.offer:
        state.name(record.offer, Use(run))
