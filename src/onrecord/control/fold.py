"""How each sealed arrival changes the state.

Only the seal's sender, role, order and time count. Nothing here reads a clock, a U card or a D card, so every copy of
the ledger agrees on which `started` won and on each run's one outcome.
"""

import re

from msgspec.structs import replace

from onrecord import text
from onrecord.control import admission, authority, messages, offers
from onrecord.control import record as records
from onrecord.control.messages import (
    Account,
    Decision,
    Malformed,
    NodeStatement,
    Note,
    Notice,
    Order,
    Outcome,
    Response,
    Say,
    Speech,
    Stop,
    Template,
    TurnEnd,
)
from onrecord.control.record import Record
from onrecord.control.state import (
    CheckInKind,
    CheckInRow,
    Event,
    NoteRow,
    Person,
    Place,
    Run,
    State,
    Summary,
    TurnRow,
    Unanswered,
    short,
)
from onrecord.errors import BadInput, Denied, OnrecordError
from onrecord.ledger.arrivals import Arrival, CheckIn, Post, Role, Tags, TicketChange

BUNDLE = re.compile(r"onrecord-commits/([0-9a-f]{40,64})\.bundle")
PATCH = re.compile(r"onrecord-commits/([0-9a-f]{40,64})\.\.([0-9a-f]{40,64})\.patch")
_TICKET_TEXT = ("icomment", "+icomment", "comment", "+comment")


def apply(state: State, arrival: Arrival) -> None:
    """Nothing can be taken out of a ledger, so no arrival may be able to stop its readers."""
    state.db.execute("SAVEPOINT arrival")
    try:
        _apply(state, arrival)
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        state.db.execute("ROLLBACK TO arrival")
        _log(state, arrival, "ignored", f"It could not be read ({type(error).__name__}).")
    state.db.execute("RELEASE arrival")


def _apply(state: State, arrival: Arrival) -> None:
    known = state.named(Person, arrival.sender)
    if known is None or known.role is not arrival.role:
        state.name(arrival.sender, Person(arrival.role))
    match arrival.item:
        case Post(edits=None) as post:
            _Message(state, arrival, Place(post.root or arrival.hash)).read(post.text)
        case TicketChange(ticket=ticket, fields=fields):
            written = next((fields[name] for name in _TICKET_TEXT if fields.get(name)), "")
            _Message(state, arrival, Place(ticket, ticket=True)).read(written)
        case CheckIn() as checkin:
            _check_in(state, arrival, checkin)
        case Tags(tags=tags):
            said = ", ".join(f"{tag.name}={tag.value} on {short(tag.target)}" for tag in tags[:5])
            target = state.checkin(tags[0].target) if tags else None
            _log(state, arrival, "tag", text.cut(said, 400), state.run(target.run or "") if target else None)
        case _:
            _log(state, arrival, "ignored", "An edit or a page, which changes no message.")


def _log(
    state: State, arrival: Arrival, kind: str, said: str, run: Run | None = None, place: Place | None = None
) -> None:
    place = place or (run.place if run else None)
    event = Event(
        position=arrival.position,
        hash=arrival.hash,
        time=arrival.time,
        sender=arrival.sender,
        kind=kind,
        text=said,
        run=run.conversation if run else None,
        place=place,
    )
    state.put("events", event.position, event.hash, event.sender, kind, place and place.thread, body=event)


def _check_in(state: State, arrival: Arrival, checkin: CheckIn) -> None:
    parent = state.checkin(checkin.parents[0]) if checkin.parents else None
    run = state.live_run_of(arrival.sender) if arrival.role is Role.AGENT else None
    row = CheckInRow(
        hash=arrival.hash,
        position=arrival.position,
        time=arrival.time,
        sender=arrival.sender,
        kind=CheckInKind.PLAIN,
        branch=checkin.branch or (parent.branch if parent else "trunk"),
        comment=text.cut(checkin.comment, 2000),
        parent=checkin.parents[0] if checkin.parents else None,
        run=run.conversation if run else None,
        waiting=bool(checkin.files),
    )
    names = list(checkin.files) if len(checkin.files) <= 2 else []
    if patch := next(filter(None, map(PATCH.fullmatch, names)), None):
        row.kind, row.base, row.commit, row.waiting = CheckInKind.COMMIT, patch[1], patch[2], patch[1] != patch[2]
    elif len(names) == 1 and (bundle := BUNDLE.fullmatch(names[0])):
        row.kind, row.commit, row.waiting = CheckInKind.BASE, bundle[1], False
    _save_checkin(state, row)
    if parent and parent.branch == row.branch and parent.run == row.run and parent.sender == row.sender:
        _save_checkin(state, replace(parent, waiting=False))
    heard = row.kind is not CheckInKind.BASE and row.waiting
    if checkin.files or parent:  # not the empty one that Fossil begins with
        _log(state, arrival, "check-in" if heard else "stored", f"{row.branch}: {row.comment}", run)


def _save_checkin(state: State, row: CheckInRow) -> None:
    state.put("checkins", row.hash, row.position, row.kind, row.commit, row.branch, row.waiting, body=row)


class _Message:
    def __init__(self, state: State, arrival: Arrival, place: Place) -> None:
        self.state, self.arrival, self.place = state, arrival, place

    def read(self, written: str) -> None:
        try:
            message = messages.decode(written) if written.strip() else None
            if message is None:
                self.log("ignored", "A change with no text.")
            else:
                _HANDLERS[type(message)](self, message)  # type: ignore[operator]
        except OnrecordError as error:
            if isinstance(error, Malformed) and error.kind == "record":
                self.open_run(Record(objective=text.one_line(written)), fault=str(error))
                return
            self.state.name(self.arrival.hash, Unanswered(self.place, self.arrival.time, str(error)))
            self.log("ignored", str(error))

    def log(self, kind: str, said: str, run: Run | None = None) -> None:
        _log(self.state, self.arrival, kind, said, run, self.place)

    def require(self, role: Role, what: str) -> None:
        if self.arrival.role is not role:
            raise Denied(f"Only {role} users send {what}, and {self.arrival.sender} is not one.")

    def record(self, order: Order) -> None:
        try:
            record = admission.admit(self.state, order.fields, self.arrival.sender, self.arrival.role)
            if not record.offer:
                self.open_run(record)
                return
        except OnrecordError as error:
            self.open_run(Record(objective=text.one_line(str(order.fields.get("objective", "")))), fault=str(error))
            return
        # A second confirmation is ignored. It is no run, not even a refused one.
        offers.use(self.state, record, self.arrival.sender, self.arrival.time, self.arrival.hash)
        self.open_run(record)

    def open_run(self, record: Record, fault: str | None = None, follows: Run | None = None) -> None:
        arrival = self.arrival
        if record.judges:
            record = replace(record, judges=self.state.expand("checkins", "hash", record.judges, "check-in"))
            fault = fault or (None if record.judges else "`judges` names no check-in. `onrecord queue` lists them.")
        run = Run(
            id=arrival.hash,
            position=arrival.position,
            time=arrival.time,
            sender=follows.sender if follows else arrival.sender,
            role=follows.role if follows else arrival.role,
            place=follows.place if follows else self.place,
            conversation=follows.conversation if follows else arrival.hash,
            record=record,
            lapses=record.lapses(arrival.time),
            family=admission.family(self.state, arrival.sender, arrival.role),
            fault=fault,
        )
        if record.user and not self.state.named(Person, record.user):
            self.state.name(record.user, Person(Role.AGENT, arrival.sender))
        if not follows and arrival.role is not Role.NODE:
            summary = Summary(id=run.id, time=run.time, sender=run.sender, runner=record.runner, request=record.title)
            words = f"{run.id} {run.sender} {record.runner} {record.title}".casefold()
            self.state.put("conversations", run.id, run.position, True, run.place.thread, words, body=summary)
        self.save(run)
        self.log("say" if follows else "record", f"{record.runner or 'unreadable'}: {record.title}", run)

    def save(self, run: Run) -> None:
        claimed, urgent = run.outcome is not None, bool(run.fault or run.stopped_by)
        keys = (run.id, run.position, run.conversation, run.place.thread, run.open, claimed, urgent, run.lapses)
        self.state.put("runs", *keys, run.node or run.record.node, run.account, run.record.judges, run.family, body=run)
        self.summarise(run.conversation)

    def summarise(self, conversation: str, **changed: object) -> None:
        if summary := self.state.summary(conversation):
            runs = self.state.runs_of(conversation)
            latest = next((run for run in runs if run.open), runs[-1])
            body = replace(summary, outcome=latest.outcome, node=latest.node, **changed)
            self.state.update_summary(body, latest.open)

    def directed(self, name: str | None, verb: str) -> Run:
        """The run that a stop or a say is for, if its sender may direct it."""
        here = self.state.first(Run, "runs WHERE place = ? ORDER BY position", self.place.thread)
        run = self.state.find_run(name) if name else here
        if run is None:
            raise BadInput("The message names no run.", "Add `run`, or send it as a reply to the record.")
        if not authority.may_direct(self.arrival.sender, self.arrival.role, run.sender):
            raise Denied(f"Only {run.sender} or an admin may {verb} run {short(run.id)}.")
        return run

    def stop(self, stop: Stop) -> None:
        target = self.directed(stop.run, "stop")
        query = "runs WHERE conversation = ?1 OR family = ?1"
        for run in self.state.select(Run, query, target.conversation):
            if run.open and not run.stopped_by:
                self.save(replace(run, stopped_by=self.arrival.sender))
        self.log("stop", target.record.title, target)

    def say(self, say: Say) -> None:
        runs = self.state.runs_of(self.directed(say.run, "give a turn to").conversation)
        first = runs[0]
        if not first.takes_turns:
            raise BadInput(f"Run {short(first.id)} takes no further turns.", "Send a new record.")
        records.check_request(say.text)
        # The agent program's memory of the conversation is on the node that last ran it.
        node = next((run.node for run in reversed(runs) if run.started), first.record.node)
        record = replace(first.record, objective=say.text, words=(), briefing="", node=node, expires="1d")
        admission.check(self.state, first.record, self.arrival.sender, self.arrival.role)
        self.open_run(record, follows=first)

    def response(self, response: Response) -> None:
        if self.arrival.role is not Role.ADMIN or response.outcome is not Outcome.LOST:
            self.require(Role.NODE, "responses")
        run = self.state.run(response.run)
        if run is None or not run.open or not self.counts(run, response):
            return  # a claim that lost, or a second answer
        run.outcome, run.reason = response.outcome, response.reason
        if response.outcome is Outcome.STARTED:
            run.node, run.started = self.arrival.sender, self.arrival.time
            run.claim, run.instance = response.claim, response.instance
        else:
            run.ended = self.arrival.time
        self.save(run)
        if response.outcome is Outcome.LOST:
            for queued in self.state.runs_of(run.conversation):
                if queued.open:  # it may have been delivered, and nothing runs twice
                    self.save(replace(queued, fault="The run was lost while this turn waited. Say it again."))
        self.log(response.outcome, text.cut(response.reason, 1000) or run.record.title, run)

    def counts(self, run: Run, response: Response) -> bool:
        sender, now = self.arrival.sender, self.arrival.time
        if self.arrival.role is Role.ADMIN:
            if run.started is None or now < run.started + run.record.budget.seconds:
                raise Denied("An admin may answer `lost` only once the run's start and `wall` have passed.")
            return True
        if run.outcome is Outcome.STARTED:
            ends = response.outcome not in (Outcome.STARTED, Outcome.REFUSED)
            return ends and (sender, response.claim) == (run.node, run.claim)
        if response.outcome is Outcome.STARTED:
            barred = run.fault or run.stopped_by or now > run.lapses or self.state.must_wait(run)
            return not barred and run.record.node in (None, sender)
        if response.outcome is Outcome.STOPPED:
            return run.stopped_by is not None
        return response.outcome is Outcome.REFUSED and bool(run.fault or now > run.lapses or run.record.node == sender)

    def turn(self, end: TurnEnd) -> None:
        self.require(Role.NODE, "turns")
        run = self.state.run(end.run)
        if run is None or not run.started or (self.arrival.sender, end.claim) != (run.node, run.claim):
            return
        trusted = run.role in (Role.ADMIN, Role.NODE)
        position, time, runner = self.arrival.position, self.arrival.time, run.record.runner
        row = TurnRow(
            position=position, time=time, conversation=run.conversation, runner=runner, trusted=trusted, end=end
        )
        self.state.put("turns", position, run.conversation, end.judged, bool(end.unbacked), body=row)
        taken = "DELETE FROM runs WHERE id = ? AND conversation = ? AND NOT claimed"
        self.state.db.execute(taken, (end.heard, run.conversation))
        changed: dict[str, object] = {"gate": end.gate}
        if checkin := self.state.checkin(end.checkin or ""):
            summary = self.state.summary(run.conversation)
            if summary and summary.checkin != checkin.hash:
                self.close(summary.checkin)
                _save_checkin(self.state, replace(checkin, run=run.conversation, waiting=end.commit is not None))
                changed |= {"checkin": checkin.hash, "commit": end.commit, "decision": None}
        self.summarise(run.conversation, **changed)
        self.log("violation" if end.unbacked else "turn", text.cut(end.reply, 2000), run)

    def close(self, name: str | None) -> None:
        if checkin := self.state.checkin(name or ""):
            _save_checkin(self.state, replace(checkin, waiting=False))

    def decision(self, decision: Decision) -> None:
        run = self.state.find_run(decision.run)
        if self.arrival.role not in (Role.ADMIN, Role.MEMBER):
            raise Denied("Only a person accepts or discards a run.")
        if not decision.accepted:
            self.directed(decision.run, "discard")
        self.close(decision.checkin)
        summary = self.state.summary(run.conversation)
        applied = {self.arrival.sender: decision.checkin} if decision.accepted else {}
        self.summarise(run.conversation, decision=decision, accepted=(summary.accepted if summary else {}) | applied)
        despite = f" Overridden: {' '.join(decision.overridden)} {decision.reason}" if decision.overridden else ""
        kind = "discard" if not decision.accepted else "override" if decision.overridden else "accept"
        self.log(kind, run.record.title + despite.rstrip(), run)

    def post(self, speech: Speech) -> None:
        self.log("post", speech.text)

    def node(self, statement: NodeStatement) -> None:
        self.require(Role.NODE, "statements of what they enforce")
        self.state.name(self.arrival.sender, statement)
        self.log("node", statement.problem or f"enforces {', '.join(statement.restrictions)}")

    def template(self, template: Template) -> None:
        self.require(Role.ADMIN, "templates")
        records.check_name(template.name, "A template's name")
        defaults = records.given(template.defaults)
        records.read(defaults)
        if template.withdrawn:
            self.state.forget(Template, template.name)
        else:
            self.state.name(template.name, replace(template, defaults=defaults))
        self.log("template", template.name + " withdrawn" * template.withdrawn)

    def account(self, account: Account) -> None:
        self.require(Role.ADMIN, "changes to users")
        if account.role in set(Role):
            self.state.name(account.name, Person(Role(account.role)))
        if account.role != Role.NODE:
            self.state.forget(NodeStatement, account.name)
        self.log("user", f"{account.name}: {account.role}")

    def notice(self, notice: Notice) -> None:
        self.require(Role.NODE, "notices")
        self.state.forget(Unanswered, notice.about)
        self.log("notice", notice.reason)

    def note(self, note: Note) -> None:
        arrival = self.arrival
        row = NoteRow(
            position=arrival.position,
            hash=arrival.hash,
            time=arrival.time,
            sender=arrival.sender,
            role=arrival.role,
            key=note.key,
            body=note.body,
        )
        self.state.put("notes", row.position, note.topic, note.key, body=row)
        said = note.body.get("summary") if isinstance(note.body, dict) else None
        replaced = isinstance(note.body, dict) and note.body.get("violation") is True
        self.log("violation" if replaced else "note", text.cut(f"{note.topic}: {said or note.key}", 400))


_HANDLERS = {
    Order: _Message.record,
    Stop: _Message.stop,
    Say: _Message.say,
    Response: _Message.response,
    TurnEnd: _Message.turn,
    Decision: _Message.decision,
    Speech: _Message.post,
    NodeStatement: _Message.node,
    Template: _Message.template,
    Account: _Message.account,
    Notice: _Message.notice,
    Note: _Message.note,
}
