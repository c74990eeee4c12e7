"""The control plane's present state, kept in SQLite so that no question costs a pass over the ledger.

It is only a cache: `fold` derives all of it from sealed arrivals, and the same arrivals give the same state anywhere.
"""

import time
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from onrecord import text
from onrecord.control.messages import Decision, NodeStatement, Outcome, Template, TurnEnd
from onrecord.control.record import Record
from onrecord.control.tables import Tables, field
from onrecord.errors import BadInput
from onrecord.ledger.arrivals import Role
from onrecord.ledger.verdict import Verdict

T = TypeVar("T")


class Place(Struct, frozen=True):
    """Where a message stands, and so where its answer goes."""

    thread: str  # the first post's hash, or the ticket's id
    ticket: bool = False


class Run(Struct, kw_only=True):
    """One record, or one follow-up turn within a record. It gets exactly one outcome."""

    id: str
    position: int
    time: float
    sender: str
    role: Role
    place: Place
    conversation: str  # the id of the record that began it
    record: Record
    lapses: float
    family: str | None = None  # if an agent sent it: the person's run that it descends from
    onto: str | None = None  # the commit that this turn moves the conversation to
    fault: str | None = None
    stopped_by: str | None = None
    outcome: Outcome | None = None
    reason: str = ""
    node: str | None = None
    claim: str = ""
    instance: str = ""
    started: float | None = None
    ended: float | None = None

    @property
    def open(self) -> bool:
        return self.outcome in (None, Outcome.STARTED)

    @property
    def listens(self) -> bool:
        return self.record.listens(self.sender)

    @property
    def gives_verdicts(self) -> bool:
        return bool(self.record.judges) or (
            self.listens and self.record.runner in ("command", "witness")
        )

    @property
    def takes_turns(self) -> bool:
        return not (self.fault or self.gives_verdicts or self.record.battery)

    @property
    def account(self) -> str | None:
        """Its Fossil user. Verdicts that an admin or a node asked for need none: the node signs them."""
        if self.record.battery or (self.gives_verdicts and self.role in (Role.ADMIN, Role.NODE)):
            return self.record.user
        return self.record.user or f"agent-{short(self.conversation)}"


class Summary(Struct, kw_only=True):
    """A conversation, as lists show it."""

    id: str
    outcome: Outcome | None = None
    time: float
    sender: str
    runner: str
    request: str
    node: str | None = None
    gate: str | None = None
    checkin: str | None = None
    commit: str | None = None
    decision: Decision | None = None
    accepted: dict[str, str | None] = {}  # user -> the latest check-in that they applied


class TurnRow(Struct, frozen=True, kw_only=True):
    position: int
    time: float
    conversation: str
    runner: str
    trusted: bool  # an admin or a node asked for it
    end: TurnEnd


class CheckInKind(StrEnum):
    BASE = "base"  # holds a commit for other nodes to start from
    COMMIT = "commit"  # names a git commit
    PLAIN = "plain"  # holds the files themselves


class CheckInRow(Struct, kw_only=True):
    hash: str
    position: int
    time: float
    sender: str
    kind: CheckInKind
    branch: str
    comment: str
    parent: str | None = None
    commit: str | None = None
    base: str | None = None  # the commit that its patch starts from
    run: str | None = None
    waiting: bool = False


class Event(Struct, frozen=True, kw_only=True):
    position: int
    hash: str
    time: float
    sender: str
    kind: str
    text: str
    run: str | None = None
    place: Place | None = None


class NoteRow(Struct, frozen=True, kw_only=True):
    position: int
    hash: str
    time: float
    sender: str
    role: Role
    key: str
    body: Any


class Person(Struct, frozen=True):
    role: Role
    owner: str | None = None  # of an agent's name: who first ran under it


class Unanswered(Struct, frozen=True):
    """A message that had no effect, and whose sender has not been told why."""

    place: Place
    time: float
    reason: str


def short(name: str) -> str:
    return name[:10]


class ControlState(Tables):
    """What decides a run's course. `listings` has the queries that only serve a reader."""

    def save_run(self, run: Run) -> None:
        self.put(
            "runs",
            run,
            id=run.id,
            position=run.position,
            conversation=run.conversation,
            place=run.place.thread,
            open=run.open,
            claimed=run.outcome is not None,
            urgent=bool(run.fault or run.stopped_by),
            lapses=run.lapses,
            node=run.node or run.record.node,
            account=run.account,
            judges=run.record.judges,
            family=run.family,
        )

    def drop_unclaimed(self, name: str | None, conversation: str) -> None:
        self.db.execute(
            "DELETE FROM runs WHERE id = ? AND conversation = ? AND NOT claimed",
            (name, conversation),
        )

    def add_summary(self, summary: Summary, first: Run) -> None:
        words = f"{summary.id} {summary.sender} {summary.runner} {summary.request}".casefold()
        self.put(
            "conversations",
            summary,
            id=summary.id,
            position=first.position,
            open=True,
            thread=first.place.thread,
            words=words,
        )

    def add_words(self, conversation: str, words: str) -> None:
        """A search for them is to find that conversation."""
        query = "UPDATE conversations SET words = words || ' ' || ? WHERE id = ?"
        self.db.execute(query, (words.casefold(), conversation))

    def save_turn(self, row: TurnRow) -> None:
        self.put(
            "turns",
            row,
            position=row.position,
            conversation=row.conversation,
            judged=row.end.judged,
            violation=bool(row.end.unbacked),
        )

    def save_checkin(self, row: CheckInRow) -> None:
        self.put(
            "checkins",
            row,
            hash=row.hash,
            position=row.position,
            kind=row.kind,
            git=row.commit,
            branch=row.branch,
            waiting=row.waiting,
        )

    def save_event(self, event: Event) -> None:
        self.put(
            "events",
            event,
            position=event.position,
            hash=event.hash,
            sender=event.sender,
            kind=event.kind,
            thread=event.place and event.place.thread,
        )

    def save_note(self, topic: str, row: NoteRow) -> None:
        self.put("notes", row, position=row.position, topic=topic, key=row.key)

    def add_verdict(self, checkin: str, position: int, verdict: Verdict) -> None:
        self.db.execute(
            "INSERT INTO verdicts(checkin, position, name, value, sender, role) VALUES(?, ?, ?, ?, ?, ?)",
            (checkin, position, verdict.name, verdict.value, verdict.sender, verdict.role),
        )

    def expand_conversation(self, prefix: str) -> str | None:
        return self.expand("conversations", "id", prefix, "run")

    def expand_checkin(self, prefix: str) -> str | None:
        return self.expand("checkins", "hash", prefix, "check-in")

    def expand_commit(self, prefix: str) -> str | None:
        return self.expand("checkins", "git", prefix, "commit")

    def find_event(self, prefix: str, what: str) -> Event | None:
        """`what` is the user's word for it, should the prefix fit several."""
        return self.event(self.expand("events", "hash", prefix, what) or "")

    def run(self, name: str) -> Run | None:
        return self.first(Run, "runs WHERE id = ?", name)

    def find_run(self, prefix: str) -> Run:
        # What people see listed wins over the verdict records and follow-ups that they do not.
        name = self.expand_conversation(prefix) or self.expand("runs", "id", prefix, "run")
        if name and (run := self.run(name)):
            return run
        raise BadInput(
            f"There is no run {text.one_line(prefix, 70)!r}.", "`onrecord status` lists them."
        )

    def runs_of(self, conversation: str) -> list[Run]:
        return self.select(Run, "runs WHERE conversation = ? ORDER BY position", conversation)

    def open_runs(self, conversation: str) -> list[Run]:
        return self.select(
            Run, "runs WHERE conversation = ? AND +open ORDER BY position", conversation
        )

    def open_runs_and_offspring(self, conversation: str) -> list[Run]:
        """With the runs that its agent created."""
        return self.select(
            Run, "runs WHERE +open AND (conversation = ?1 OR family = ?1)", conversation
        )

    def family_size(self, family: str | None) -> int:
        size: int = self.db.execute(
            "SELECT count(*) FROM runs WHERE family = ?", (family,)
        ).fetchone()[0]
        return size

    def first_run_in(self, thread: str) -> Run | None:
        return self.first(Run, "runs WHERE place = ? ORDER BY position", thread)

    def current_run(self, conversation: str) -> Run:
        """The turn that speaks for a conversation: the first that is open, or else the last."""
        order = "ORDER BY open DESC, iif(open, position, -position)"
        return self.select(Run, f"runs WHERE conversation = ? {order} LIMIT 1", conversation)[0]

    def node_of(self, first: Run) -> str | None:
        """Where a follow-up must run: the agent program's memory is on the node that last ran the conversation."""
        runs = self.each(Run, "runs WHERE conversation = ? ORDER BY position DESC", first.id)
        return next((run.node for run in runs if run.started), first.record.node)

    def live_runs(self) -> list[Run]:
        return self.select(Run, "runs WHERE open AND claimed = 1 ORDER BY position")

    def live_run_of(self, account: str) -> Run | None:
        return self.first(Run, "runs WHERE open AND claimed AND account = ?", account)

    def runs_to_answer(self, now: float) -> list[Run]:
        """Unclaimed records that are faulty, stopped or lapsed."""
        where = "runs INDEXED BY runs_urgent WHERE open AND NOT claimed AND"
        urgent = self.select(Run, f"{where} urgent = 1 LIMIT 100")
        return urgent + self.select(Run, f"{where} urgent = 0 AND lapses < ? LIMIT 100", now)

    def unclaimed(self, node: str, judging: Sequence[bool]) -> Iterator[Run]:
        """The records open to a node, oldest first: those that write a verdict, those that do not, or both."""
        kinds = ",".join(str(int(kind)) for kind in judging)
        where = f"open AND claimed = 0 AND NOT urgent AND ifnull(node, ?1) = ?1 AND (judges IS NOT NULL) IN ({kinds})"
        after = 0
        while page := self.select(
            Run, f"runs WHERE {where} AND position > ?2 ORDER BY position LIMIT 16", node, after
        ):
            yield from page
            after = page[-1].position

    def claimable(self, now: float) -> list[Run]:
        """The records that a node could start at once."""
        runs = self.select(
            Run, "runs WHERE open AND claimed = 0 AND NOT urgent AND lapses >= ?", now
        )
        return [run for run in runs if not self.must_wait(run)]

    def needs_a_node(self, node: str) -> bool:
        """Whether something awaits an answer, or this node has a run that may have crashed."""
        running = self.db.execute(
            "SELECT 1 FROM runs WHERE open AND claimed = 1 AND node = ?", (node,)
        ).fetchone()
        return bool(
            running or self.runs_to_answer(time.time()) or self.all_named(Unanswered, most=1)
        )

    def judging(self, checkin: str) -> list[Run]:
        return self.select(Run, "runs WHERE judges = ? ORDER BY position", checkin)

    def ordered_verdicts(self, checkin: str | None) -> list[Run]:
        """The records that a node sent for its own run's check-in. Anyone else's are neither awaited nor owed."""
        return [run for run in self.judging(checkin or "") if run.role is Role.NODE]

    def owed_verdicts(self, conversation: str) -> list[Run]:
        summary = self.summary(conversation)
        return [
            run for run in self.ordered_verdicts(summary.checkin if summary else None) if run.open
        ]

    def must_wait(self, run: Run) -> bool:
        """A turn waits for the one before it, an agent's name for its last holder, and an audit for its tests."""
        earlier = "SELECT 1 FROM runs WHERE +open AND position < ? AND "
        if self.db.execute(
            earlier + "conversation = ?", (run.position, run.conversation)
        ).fetchone():
            return True
        if run.record.runner == "witness" and run.record.judges:
            tests = [
                other
                for other in self.judging(run.record.judges)
                if other.record.runner == "command"
            ]
            if any(
                other.open and (other.sender == run.sender or other.role is Role.NODE)
                for other in tests
            ):
                return True
        return bool(run.account and self.live_run_of(run.account))

    def summary(self, conversation: str) -> Summary | None:
        return self.first(Summary, "conversations WHERE id = ?", conversation)

    def update_summary(self, summary: Summary, is_open: bool) -> None:
        values = (msgspec.json.encode(summary), is_open, summary.id)
        self.db.execute("UPDATE conversations SET body = ?, open = ? WHERE id = ?", values)

    def turns(self, conversation: str, after: int = 0) -> list[TurnRow]:
        return self.select(
            TurnRow,
            "turns WHERE conversation = ? AND position > ? ORDER BY position",
            conversation,
            after,
        )

    def base_of(self, conversation: str) -> str | None:
        """Where a conversation's latest check-in starts from. A rebase counts once it has a check-in of its own."""
        ends = [row.end for row in self.turns(conversation)]
        latest = next((end.checkin for end in reversed(ends) if end.checkin), None)
        return next((end.base for end in ends if end.checkin == latest), None)

    def accepted_turn(self, conversation: str) -> int | None:
        """The last turn whose changes someone accepted, if later changes are not accepted. Counted from 1."""
        summary = self.summary(conversation)
        if summary is None or (summary.decision and summary.decision.accepted):
            return None
        accepted = set(summary.accepted.values()) - {None}
        if not accepted:
            return None
        turns = enumerate(self.turns(conversation), 1)
        return max((at for at, row in turns if row.end.checkin in accepted), default=None)

    def turns_judging(self, checkin: str) -> list[TurnRow]:
        return self.select(TurnRow, "turns WHERE judged = ? ORDER BY position", checkin)

    def checkin(self, name: str) -> CheckInRow | None:
        return self.first(CheckInRow, "checkins WHERE hash = ?", name)

    def verdicts(self, checkin: str | None) -> tuple[Verdict, ...]:
        query = "SELECT name, value, sender, role FROM verdicts WHERE checkin = ? ORDER BY position"
        rows = self.db.execute(query, (checkin,)).fetchall()
        return tuple(Verdict(name, value, sender, Role(role)) for name, value, sender, role in rows)

    def checkins_of(self, commit: str) -> list[CheckInRow]:
        return self.select(CheckInRow, "checkins WHERE git = ? ORDER BY position", commit)

    def bases(self) -> list[CheckInRow]:
        return self.select(CheckInRow, "checkins WHERE kind = 'base' ORDER BY position")

    def tip(self, branch: str) -> CheckInRow | None:
        return self.first(CheckInRow, "checkins WHERE branch = ? ORDER BY position DESC", branch)

    def event(self, name: str) -> Event | None:
        return self.first(Event, "events WHERE hash = ?", name)

    def events_from(self, sender: str | None, after: int = 0) -> Iterator[Event]:
        return self.each(
            Event, "events WHERE sender = ? AND position > ? ORDER BY position", sender, after
        )

    def last_seen(self, sender: str) -> float | None:
        """When the latest message from this user was sealed."""
        event = self.first(Event, "events WHERE sender = ? ORDER BY position DESC", sender)
        return event.time if event else None

    def next_from(self, senders: Sequence[str], kinds: Sequence[str], after: int) -> Event | None:
        marks = ",".join("?" * len(kinds))
        query = f"events WHERE sender = ? AND position > ? AND kind IN ({marks}) ORDER BY position"
        found = (self.first(Event, query, sender, after, *kinds) for sender in senders)
        return min(filter(None, found), key=lambda event: event.position, default=None)

    def notes(self, topic: str, key: str | None = None) -> list[NoteRow]:
        if key is None:
            return self.select(NoteRow, "notes WHERE topic = ? ORDER BY position", topic)
        return self.select(
            NoteRow, "notes WHERE topic = ? AND key = ? ORDER BY position", topic, key
        )

    def own_notes(self, topic: str, user: str, most: int) -> list[NoteRow]:
        """A person's latest notes under their own name, newest first. Anybody can send a note with any key."""
        where = (
            f"topic = ?1 AND key = ?2 AND {field('sender')} = ?2 AND {field('role')} IN (?3, ?4)"
        )
        query = f"notes WHERE {where} ORDER BY position DESC LIMIT ?5"
        return self.select(NoteRow, query, topic, user, Role.ADMIN, Role.MEMBER, most)

    def note_at(self, position: int, topic: str) -> NoteRow | None:
        return self.first(NoteRow, "notes WHERE position = ? AND topic = ?", position, topic)

    def named(self, kind: type[T], name: str) -> T | None:
        return self.first(kind, "named WHERE kind = ? AND name = ?", kind.__name__, name)

    def all_named(self, kind: type[T], most: int = -1) -> dict[str, T]:
        rows = self.db.execute(
            "SELECT name, body FROM named WHERE kind = ? ORDER BY name LIMIT ?",
            (kind.__name__, most),
        )
        return {name: msgspec.json.decode(body, type=kind) for name, body in rows.fetchall()}

    def name(self, name: str, value: object) -> None:
        self.put("named", value, kind=type(value).__name__, name=name)

    def forget(self, kind: type, name: str) -> None:
        self.db.execute("DELETE FROM named WHERE kind = ? AND name = ?", (kind.__name__, name))

    def nodes(self) -> dict[str, NodeStatement]:
        return self.all_named(NodeStatement)

    def template(self, name: str) -> Template | None:
        return self.named(Template, name)
