"""The life of a run: its record, the stops and turns sent to it, its node's responses, and a person's decision."""

import re

from msgspec.structs import replace

from onrecord import text
from onrecord.control import admission, authority, format1, offers, widening
from onrecord.control import record as records
from onrecord.control.fold import checkins
from onrecord.control.fold.entry import Folding, Posted, reason_for
from onrecord.control.messages import (
    Decision,
    HandBack,
    Order,
    Outcome,
    Response,
    Say,
    Stop,
    TurnEnd,
)
from onrecord.control.record import Record
from onrecord.control.state import ControlState, Person, Run, Summary, TurnRow, short
from onrecord.errors import BadInput, Denied, OnrecordError
from onrecord.ledger.arrivals import Role

_LONGEST_TITLE = 120
_REASON_SHOWN, _REPLY_SHOWN = 1000, 2000  # characters, in an event


def record(entry: Posted, order: Order) -> None:
    try:
        fields = format1.record_fields(order.fields) if order.onrecord == 1 else order.fields
        admitted = admission.admit(entry.state, fields, entry.sender, entry.role)
        if admitted.judges:
            admitted = replace(admitted, judges=_judged(entry.state, admitted.judges))
    except OnrecordError as error:
        faulty(entry, str(order.fields.get("objective", "")), error)
        return
    # A second confirmation raises here, and is ignored. It is no run, not even a refused one.
    offers.use(entry.state, admitted, entry.sender, entry.time, entry.arrival.hash)
    _open(entry, admitted)


def faulty(entry: Posted, written: str, error: OnrecordError) -> None:
    """A record that cannot run is a run all the same, so that a node answers it `refused`."""
    _open(entry, Record(objective=text.one_line(written)), fault=reason_for(error))


def stop(entry: Posted, sent: Stop) -> None:
    target = _directed(entry, sent.run, "stop")
    for run in entry.state.open_runs_and_offspring(target.conversation):
        if not run.stopped_by:
            _save(entry.state, replace(run, stopped_by=entry.sender))
    entry.log("stop", target.record.title, target)


def say(entry: Posted, sent: Say) -> None:
    named = _directed(entry, sent.run, "give a turn to")
    first = entry.state.run(named.conversation) or named
    if not first.takes_turns:
        raise BadInput(f"Run {short(first.id)} takes no further turns.", "Send a new record.")
    records.check_request(sent.text, may_be_empty=sent.terminal or sent.onto is not None)
    if sent.onto is not None:
        _check_movable(entry.state, first, sent.onto)
    latest = entry.state.runs_of(first.conversation)[-1].record
    granted = widening.next_record(first.record, latest, sent.widen, entry.role)
    admission.check(entry.state, granted, entry.sender, entry.role)
    node = entry.state.node_of(first)
    turn = replace(granted, objective=sent.text, words=(), briefing="", node=node, expires="1d")
    _open(entry, replace(turn, terminal=sent.terminal), follows=first, onto=sent.onto)


def _check_movable(state: ControlState, first: Run, onto: str) -> None:
    if not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", onto):
        raise BadInput("`onto` is not a whole commit id.")
    if state.open_runs(first.id):  # a live run would take the text, and not move
        raise BadInput(f"Run {short(first.id)} has not ended.", "Move it when it has.")


def response(entry: Folding, sent: Response) -> None:
    if entry.role is not Role.ADMIN or sent.outcome is not Outcome.LOST:
        entry.require(Role.NODE, "responses")
    state, run = entry.state, entry.state.run(sent.run)
    if run is None or not run.open or not _counts(entry, run, sent):
        return  # a claim that lost, or a second answer
    run.outcome, run.reason = sent.outcome, sent.reason
    if sent.outcome is Outcome.STARTED:
        run.node, run.started = entry.sender, entry.time
        run.claim, run.instance = sent.claim, sent.instance
    else:
        run.ended = entry.time
    _save(state, run)
    if sent.outcome is Outcome.LOST:
        # A waiting turn may have been delivered, and nothing runs twice.
        fault = "The run was lost while this turn waited. Say it again."
        for queued in state.open_runs(run.conversation):
            _save(state, replace(queued, fault=fault))
    entry.log(sent.outcome, text.cut(sent.reason, _REASON_SHOWN) or run.record.title, run)


def hand_back(entry: Folding, sent: HandBack) -> None:
    entry.require(Role.NODE, "hand-backs")
    state, run = entry.state, entry.state.run(sent.run)
    if run is None or not run.open or (entry.sender, sent.claim) != (run.node, run.claim):
        return
    if any(row.end.run == run.id for row in state.turns(run.conversation)):
        raise Denied(f"Run {short(run.id)} has had a turn, so it cannot be handed back.")
    waiting = replace(run, outcome=None, node=None, claim="", instance="", started=None)
    _save(state, waiting)
    entry.log("handback", run.record.title, run)


def turn(entry: Folding, end: TurnEnd) -> None:
    entry.require(Role.NODE, "turns")
    state, run = entry.state, entry.state.run(end.run)
    if run is None or not run.started or (entry.sender, end.claim) != (run.node, run.claim):
        return
    row = TurnRow(
        position=entry.arrival.position,
        time=entry.time,
        conversation=run.conversation,
        runner=run.record.runner,
        trusted=run.role in (Role.ADMIN, Role.NODE),
        end=end,
    )
    state.save_turn(row)
    for heard in (end.heard, *end.also_heard):  # a say that a live run took is no run of its own
        state.drop_unclaimed(heard, run.conversation)
    if end.title:
        _entitle(state, run.conversation, text.one_line(end.title, _LONGEST_TITLE))
        state.add_words(run.conversation, end.title)
    changed: dict[str, object] = {"gate": end.gate if end.reply else None}
    checkin, summary = state.checkin(end.checkin or ""), state.summary(run.conversation)
    if checkin and summary and summary.checkin != checkin.hash:
        checkins.close(state, summary.checkin)
        state.save_checkin(replace(checkin, run=run.conversation, waiting=end.commit is not None))
        changed |= {"checkin": checkin.hash, "commit": end.commit, "decision": None}
    _summarise(state, run.conversation, **changed)
    entry.log("violation" if end.unbacked else "turn", text.cut(end.reply, _REPLY_SHOWN), run)


def _entitle(state: ControlState, conversation: str, title: str) -> None:
    """A terminal session's record is sent before anything is asked. Its first prompt stands for its objective."""
    first = state.run(conversation)
    if first and first.record.terminal and not first.record.objective:
        first.record = replace(first.record, objective=title)
        _save(state, first)
        _summarise(state, conversation, request=first.record.title)


def decision(entry: Posted, sent: Decision) -> None:
    if entry.role not in (Role.ADMIN, Role.MEMBER):
        raise Denied("Only a person accepts or discards a run.")
    state = entry.state
    is_discard = not (sent.accepted or sent.undone)
    run = _directed(entry, sent.run, "discard") if is_discard else state.find_run(sent.run)
    checkin, summary = state.checkin(sent.checkin or ""), state.summary(run.conversation)
    if summary is None or (sent.checkin and not (checkin and checkin.run == run.conversation)):
        raise BadInput(f"That check-in is not the work of run {short(run.id)}.")
    if sent.undone:
        _take_back(entry, run, summary, sent)
        return
    checkins.close(state, sent.checkin)
    changed: dict[str, object] = {}
    if sent.accepted:
        changed["accepted"] = summary.accepted | {entry.sender: sent.checkin}
    if sent.checkin in (None, summary.checkin):  # not one that a later turn overtook
        changed["decision"] = sent
    _summarise(state, run.conversation, **changed)
    despite = f" Overridden: {' '.join(sent.overridden)} {sent.reason}" if sent.overridden else ""
    kind = "discard"
    if sent.accepted:
        kind = "override" if sent.overridden else "accept"
    entry.log(kind, run.record.title + despite.rstrip(), run)


def _take_back(entry: Posted, run: Run, summary: Summary, sent: Decision) -> None:
    """The run awaits a decision again, unless someone else's acceptance still stands."""
    state = entry.state
    accepted = {
        user: checkin
        for user, checkin in summary.accepted.items()
        if (user, checkin) != (entry.sender, sent.checkin)
    }
    changed: dict[str, object] = {"accepted": accepted}
    checkin, decided = state.checkin(sent.checkin or ""), summary.decision
    if checkin and decided and decided.accepted and summary.checkin not in accepted.values():
        changed["decision"] = None
        state.save_checkin(replace(checkin, waiting=summary.commit is not None))
    _summarise(state, run.conversation, **changed)
    entry.log("undo", run.record.title, run)


def _counts(entry: Folding, run: Run, sent: Response) -> bool:
    """Whether a response to an open run is one that its sender may give now."""
    if entry.role is Role.ADMIN:
        if run.started is None or entry.time < run.started + run.record.budget.seconds:
            raise Denied(
                "An admin may answer `lost` only once the run's start and `wall` have passed."
            )
        return True
    if run.outcome is Outcome.STARTED:
        ends = sent.outcome not in (Outcome.STARTED, Outcome.REFUSED)
        return ends and (entry.sender, sent.claim) == (run.node, run.claim)
    lapsed = entry.time > run.lapses
    if sent.outcome is Outcome.STARTED:
        barred = run.fault or run.stopped_by or lapsed or entry.state.must_wait(run)
        return not barred and run.record.node in (None, entry.sender)
    if sent.outcome is Outcome.STOPPED:
        return run.stopped_by is not None
    return sent.outcome is Outcome.REFUSED and bool(
        run.fault or lapsed or run.record.node == entry.sender
    )


def _open(
    entry: Posted,
    wanted: Record,
    fault: str | None = None,
    follows: Run | None = None,
    onto: str | None = None,
) -> None:
    state = entry.state
    run = Run(
        id=entry.arrival.hash,
        position=entry.arrival.position,
        time=entry.time,
        sender=follows.sender if follows else entry.sender,
        role=follows.role if follows else entry.role,
        place=follows.place if follows else entry.place,
        conversation=follows.conversation if follows else entry.arrival.hash,
        record=wanted,
        lapses=wanted.lapses(entry.time),
        family=admission.family(state, entry.sender, entry.role),
        onto=onto,
        fault=fault,
    )
    if wanted.user and not state.named(Person, wanted.user):
        state.name(wanted.user, Person(Role.AGENT, entry.sender))
    if not follows and entry.role is not Role.NODE:
        summary = Summary(
            id=run.id, time=run.time, sender=run.sender, runner=wanted.runner, request=wanted.title
        )
        state.add_summary(summary, run)
    if isinstance(wanted.objective, str):
        state.add_words(run.conversation, wanted.objective)
    for words in wanted.words:
        state.add_words(run.conversation, words.text)
    _save(state, run)
    entry.log(
        "say" if follows else "record", f"{wanted.runner or 'unreadable'}: {wanted.title}", run
    )


def _save(state: ControlState, run: Run) -> None:
    state.save_run(run)
    _summarise(state, run.conversation)


def _summarise(state: ControlState, conversation: str, **changed: object) -> None:
    if summary := state.summary(conversation):
        current = state.current_run(conversation)
        state.update_summary(
            replace(summary, outcome=current.outcome, node=current.node, **changed), current.open
        )


def _judged(state: ControlState, prefix: str) -> str:
    if name := state.expand_checkin(prefix):
        return name
    raise BadInput("`judges` names no check-in.", "`onrecord queue` lists them.")


def _directed(entry: Posted, name: str | None, verb: str) -> Run:
    """The run that a message is for, if its sender may direct it."""
    state = entry.state
    run = state.find_run(name) if name else state.first_run_in(entry.place.thread)
    if run is None:
        raise BadInput(
            "The message names no run.", "Add `run`, or send it as a reply to the record."
        )
    if not authority.may_direct(entry.sender, entry.role, run.sender):
        raise Denied(f"Only {run.sender} or an admin may {verb} run {short(run.id)}.")
    return run
