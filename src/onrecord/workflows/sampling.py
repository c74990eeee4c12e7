"""People check the witness: past verdicts to agree or disagree with, and whether agreement is moving.

Verdicts are drawn in the order of a hash, so nobody picks the easy ones and a page shows the same one when reloaded.
An answer is a note in the ledger and changes no verdict. Only people's notes count, each person's latest, and a verdict
counts once however many answered: as agreed if all of them did.
"""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from onrecord import text
from onrecord.control import listings
from onrecord.control.authority import PEOPLE
from onrecord.control.state import NoteRow, TurnRow, short
from onrecord.errors import BadInput, Denied, Unavailable
from onrecord.intervals import wilson
from onrecord.tools import code, details, sending
from onrecord.tools.caller import Caller
from onrecord.tools.keys import refuse_keys
from onrecord.witness.report import Report, UserTurn

TOPIC = "sample"
FEWEST = 10  # verdicts in each half, below which no trend is stated
_LONGEST_REASON = 2000


class Sample(Struct, frozen=True, kw_only=True):
    """One past verdict, with all that the witness saw and nothing of the agent's account."""

    id: str
    time: float
    run: str | None
    checkin: str
    turns: tuple[UserTurn, ...]
    witness: Report
    diff: str | None  # None: its commits are on another machine


class Opinion(Struct, frozen=True):
    agree: bool
    reason: str


class Agreement(Struct, frozen=True):
    label: str
    agreed: int
    reviewed: int
    low: float  # Wilson's 95% interval for the share agreed
    high: float

    def __str__(self) -> str:
        return (
            f"{self.agreed:,} of {self.reviewed:,} (95% interval {self.low:.0%} to {self.high:.0%})"
        )


class Drift(Struct, frozen=True, kw_only=True):
    summary: str
    verdicts: int  # that could be sampled
    overall: Agreement
    by_month: tuple[Agreement, ...]  # in which the verdict was given, oldest first
    by_verdict: tuple[Agreement, ...]


class _Reviewed(Struct, frozen=True):
    time: float
    verdict: str
    agreed: bool


def draw(caller: Caller, count: int, skip: int = 0) -> list[Sample]:
    """Verdicts that this person has not answered on."""
    audits, answers = listings.audits(caller.state), _answers(caller)
    unseen = [name for name in audits if caller.user not in answers.get(name, ())]
    unseen.sort(key=lambda name: hashlib.sha256(f"{caller.user} {name}".encode()).digest())
    return [_sample(caller, name, audits[name]) for name in unseen[skip : skip + count]]


def find(caller: Caller, prefix: str) -> Sample:
    event, audits = caller.state.find_event(prefix, "verdict"), listings.audits(caller.state)
    if event is None or event.hash not in audits:
        raise BadInput(
            f"There is no verdict {text.one_line(prefix, 70)!r}.",
            "`onrecord witness sample` shows ids.",
        )
    return _sample(caller, event.hash, audits[event.hash])


def own_answer(caller: Caller, name: str) -> Opinion | None:
    """This person's latest on a verdict."""
    notes = (note for note in caller.state.notes(TOPIC, name)[::-1] if note.sender == caller.user)
    return next(filter(None, map(_answer_in, notes)), None)


def answer(caller: Caller, prefix: str, *, agree: bool, reason: str = "") -> str:
    """Record a person's view of a verdict, unless it is their last one again. Returns the verdict's id."""
    if caller.role not in PEOPLE:
        raise Denied("Only a person agrees or disagrees with a verdict.")
    if len(reason) > _LONGEST_REASON:
        raise BadInput(
            f"The reason is over the limit of {_LONGEST_REASON:,} characters.", "Shorten it."
        )
    refuse_keys(reason)
    name = find(caller, prefix).id
    if own_answer(caller, name) == Opinion(agree, reason):
        return name
    summary = f"{'agrees' if agree else 'disagrees'} with verdict {short(name)}. {reason}".strip()
    event = caller.state.event(name)
    body = {"agree": agree, "reason": reason, "summary": summary}
    sending.note(caller, TOPIC, name, body, event.place if event else None)
    return name


def drift(caller: Caller) -> Drift:
    audits, answers = listings.audits(caller.state), _answers(caller)
    reviewed = []
    for name in sorted(audits.keys() & answers.keys(), key=audits.__getitem__):
        row, report = _audit(caller, audits[name])
        reviewed.append(_Reviewed(row.time, report.verdict.value, all(answers[name].values())))
    return Drift(
        summary=trend([each.agreed for each in reviewed]),
        verdicts=len(audits),
        overall=agreement("all", [each.agreed for each in reviewed]),
        by_month=_grouped(reviewed, lambda each: time.strftime("%Y-%m", time.gmtime(each.time))),
        by_verdict=_grouped(reviewed, lambda each: each.verdict),
    )


def trend(agreed: Sequence[bool]) -> str:
    """Compares the older half with the newer, and calls it drift only when their intervals do not overlap."""
    if not agreed:
        return "No verdict has been reviewed yet."
    overall, half = f"People agreed with {agreement('all', agreed)}.", len(agreed) // 2
    if half < FEWEST:
        return f"{overall} That is too few to show drift, which takes at least {2 * FEWEST} reviewed verdicts."
    older, newer = agreement("older", agreed[:half]), agreement("newer", agreed[half:])
    halves = f"{older} of the older verdicts, and {newer} of the newer"
    if newer.high < older.low or older.high < newer.low:
        return (
            f"{overall} Agreement has {'fallen' if newer.high < older.low else 'risen'}: {halves}."
        )
    return f"{overall} No drift is shown, which does not rule it out: {halves}."


def agreement(label: str, agreed: Sequence[bool]) -> Agreement:
    yes, total = sum(agreed), len(agreed)
    return Agreement(label, yes, total, *wilson(yes / max(total, 1), total))


def _grouped(
    reviewed: Iterable[_Reviewed], label: Callable[[_Reviewed], str]
) -> tuple[Agreement, ...]:
    groups = defaultdict(list)
    for each in reviewed:
        groups[label(each)].append(each.agreed)
    return tuple(agreement(name, groups[name]) for name in sorted(groups))


def _answers(caller: Caller) -> dict[str, dict[str, bool]]:
    answers: dict[str, dict[str, bool]] = defaultdict(dict)
    for note in caller.state.notes(TOPIC):
        if given := _answer_in(note):
            answers[note.key][note.sender] = given.agree
    return answers


def _answer_in(note: NoteRow) -> Opinion | None:
    body = note.body
    if note.role in PEOPLE and isinstance(body, dict) and isinstance(body.get("agree"), bool):
        return Opinion(body["agree"], str(body.get("reason", "")))
    return None


def _audit(caller: Caller, position: int) -> tuple[TurnRow, Report]:
    row = listings.turn_at(caller.state, position)
    report = details.load(caller.ledger, row.end.details).report
    if report is None:
        raise Unavailable(
            f"The verdict on {short(row.end.judged or '')} has no report.", "Run `onrecord verify`."
        )
    return row, report


def _sample(caller: Caller, name: str, position: int) -> Sample:
    row, report = _audit(caller, position)
    order, checkin = caller.state.run(row.end.run), caller.state.checkin(row.end.judged or "")
    turns: tuple[UserTurn, ...] = ()
    if order:
        asked = order.record.objective
        turns = order.record.words
        if asked and not turns:
            turns = (UserTurn(asked if isinstance(asked, str) else order.record.title),)
    try:
        diff = code.patch_of(caller, checkin).decode(errors="replace") if checkin else None
    except (BadInput, Unavailable):
        diff = None
    run = checkin.run if checkin else None
    return Sample(
        id=name,
        time=row.time,
        run=run,
        checkin=row.end.judged or "",
        turns=turns,
        witness=report,
        diff=diff,
    )
