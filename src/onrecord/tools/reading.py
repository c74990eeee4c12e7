"""The tools that list. Each costs the same however long the ledger is, and an `own_thread` agent sees only its own."""

from msgspec import Struct

from onrecord import text, verdicts
from onrecord.control import restrictions
from onrecord.control.state import CheckInKind, CheckInRow, Event, Place, Run, Summary
from onrecord.errors import BadInput
from onrecord.tools import code
from onrecord.tools.caller import Caller
from onrecord.verdicts import Verdict

MOST = 10_000  # rows in one answer


class NodeView(Struct, frozen=True, kw_only=True):
    name: str
    restrictions: tuple[str, ...]
    budgets: tuple[str, ...]
    runners: tuple[str, ...]
    slots: int
    running: int
    problem: str


class RunLine(Struct, frozen=True, kw_only=True):
    id: str
    outcome: str | None  # None until a node answers
    time: float
    sender: str
    runner: str
    request: str
    node: str | None
    gate: str | None
    checkin: str | None
    commit: str | None
    verdicts: tuple[Verdict, ...]
    decision: str | None


class Status(Struct, frozen=True):
    nodes: tuple[NodeView, ...]
    runs: tuple[RunLine, ...]  # newest first


class Waiting(Struct, frozen=True, kw_only=True):
    checkin: str
    branch: str
    sender: str
    time: float
    comment: str
    run: str | None
    verdicts: tuple[Verdict, ...]
    awaits: tuple[str, ...]  # "ci", "audited", "acceptance"


def find_run(caller: Caller, prefix: str | None) -> Run:
    """The record that began a conversation. With no name: an agent's own, or the caller's latest."""
    state = caller.state
    if prefix:
        run = state.find_run(prefix)
    elif caller.run:
        run = caller.run
    else:
        where = no_attempt("conversations.id")
        recent = state.select(
            Summary, f"conversations WHERE {where} ORDER BY position DESC LIMIT 200"
        )
        if not recent:
            raise BadInput("This project has no runs yet.", 'Start one: onrecord run "what to do"')
        run = state.find_run(
            next((each for each in recent if each.sender == caller.user), recent[0]).id
        )
    _check_readable(caller, run.place)
    return state.run(run.conversation) or run


def find_place(caller: Caller, prefix: str) -> Place:
    """The thread that a run or a post stands in."""
    event = caller.state.event(caller.state.expand("events", "hash", prefix, "post") or "")
    if event is None or event.place is None:
        raise BadInput(
            f"There is no thread {text.one_line(prefix, 70)!r}.",
            "Give the hash of a run or a post.",
        )
    _check_readable(caller, event.place)
    return event.place


def find_checkin(caller: Caller, prefix: str) -> CheckInRow:
    """A check-in by its hash, its git commit, or its run."""
    state = caller.state
    row = code.find_checkin(caller, prefix)
    if row is None and (commit := state.expand("checkins", "git", prefix, "commit")):
        row = next(
            (
                each
                for each in reversed(state.checkins_of(commit))
                if each.kind is not CheckInKind.BASE
            ),
            None,
        )
    if row is None and (
        summary := state.summary(state.expand("conversations", "id", prefix, "run") or "")
    ):
        row = state.checkin(summary.checkin or "")
    if row is None:
        raise BadInput(
            f"There is no check-in {text.one_line(prefix, 70)!r}.", "`onrecord queue` lists them."
        )
    if caller.run and row.sender not in caller.run.record.hears:
        run = state.run(row.run or "")
        _check_readable(caller, run.place if run else None)
    return row


def nodes(caller: Caller) -> tuple[NodeView, ...]:
    busy = [run.node for run in caller.state.live_runs()]
    return tuple(
        NodeView(
            name=name,
            restrictions=node.restrictions,
            budgets=node.budgets,
            runners=node.runners,
            slots=node.slots,
            running=busy.count(name),
            problem=node.problem,
        )
        for name, node in caller.state.nodes().items()
    )


def runs(
    caller: Caller, limit: int = 100, offset: int = 0, search: str = "", live: bool = False
) -> list[RunLine]:
    where, values = _within(caller)
    for word in search.casefold().split()[:20]:
        where += " AND instr(words, ?)"
        values.append(word)
    query = (
        f"conversations WHERE {'open AND ' * live}{where} ORDER BY position DESC LIMIT ? OFFSET ?"
    )
    return [
        line(caller, summary)
        for summary in caller.state.each(Summary, query, *values, _bounded(limit), offset)
    ]


def line(caller: Caller, summary: Summary) -> RunLine:
    decision = (
        ("accepted" if summary.decision.accepted else "discarded") if summary.decision else None
    )
    return RunLine(
        id=summary.id,
        outcome=summary.outcome,
        time=summary.time,
        sender=summary.sender,
        runner=summary.runner,
        request=summary.request,
        node=summary.node,
        gate=summary.gate,
        checkin=summary.checkin,
        commit=summary.commit,
        verdicts=verdicts.on(caller.state.db, summary.checkin) if summary.checkin else (),
        decision=decision,
    )


def status(caller: Caller, limit: int = 100) -> Status:
    """The nodes, the latest runs, and every run that has not ended."""
    shown = {run.id: run for run in (*runs(caller, limit), *runs(caller, MOST, live=True))}
    return Status(nodes(caller), tuple(shown.values()))


def queue(caller: Caller, limit: int = 100, offset: int = 0, search: str = "") -> list[Waiting]:
    """Check-ins that await a verdict or acceptance, newest first. A later check-in takes its parent's place."""
    judged = "(SELECT count(DISTINCT name) FROM verdicts WHERE checkin = hash) = 2"
    run = "json_extract(CAST(body AS TEXT), '$.run')"
    where, values = matching(caller, search, "hash", "run", "sender", "branch", "comment")
    where += f" AND waiting AND NOT ({run} IS NULL AND {judged})"
    if caller.own_thread:
        where += f" AND {run} IN (SELECT id FROM runs WHERE place = ?)"
        values.append(caller.own_thread)
    query = f"checkins WHERE {where} ORDER BY position DESC LIMIT ? OFFSET ?"
    return [
        waiting(caller, row)
        for row in caller.state.each(CheckInRow, query, *values, _bounded(limit), offset)
    ]


def waiting(caller: Caller, row: CheckInRow) -> Waiting:
    given = verdicts.on(caller.state.db, row.hash)
    missing = [name for name in verdicts.VALUES if all(verdict.name != name for verdict in given)]
    return Waiting(
        checkin=row.hash,
        branch=row.branch,
        sender=row.sender,
        time=row.time,
        comment=row.comment,
        run=row.run,
        verdicts=given,
        awaits=(*missing, *(["acceptance"] if row.run and row.waiting else [])),
    )


def activity(
    caller: Caller,
    limit: int = 50,
    before: int | None = None,
    thread: str | None = None,
    search: str = "",
) -> list[Event]:
    """What happened, newest first. `before` is a position, for paging."""
    where, values = _within(caller)
    found, words = matching(caller, search, "run", "sender", "kind", "text")
    where, values = f"{where} AND {found}", values + words
    if thread:
        where += " AND thread = ?"
        values.append(find_place(caller, thread).thread)
    query = f"events WHERE {where} AND position < ? ORDER BY position DESC LIMIT ?"
    return caller.state.select(Event, query, *values, before or 2**62, _bounded(limit))


def matching(caller: Caller, search: str, *keys: str) -> tuple[str, list[object]]:
    """A condition that each word is, in any case, in one of these keys of a row's body. It reads rows one by one."""
    words = search.casefold().split()[:20]
    if not words:
        return "1", []

    def holds(*fields: object) -> bool:
        joined = " ".join(str(field) for field in fields if field is not None).casefold()
        return all(word in joined for word in words)

    caller.state.db.create_function("holds", -1, holds)
    plain = [
        word for word in words if word.isascii() and word.isalnum()
    ]  # SQLite can rule out most rows by these
    fields = ", ".join(["json_extract(CAST(body AS TEXT), ?)"] * len(keys))
    where = "CAST(body AS TEXT) LIKE ? AND " * len(plain) + f"holds({fields})"
    return where, [*(f"%{word}%" for word in plain), *(f"$.{key}" for key in keys)]


def no_attempt(column: str) -> str:
    """A condition that the run in this column is not a battery's attempt, which is nobody's work on the project."""
    attempt = "json_extract(CAST(runs.body AS TEXT), '$.record.battery') IS NOT NULL"
    return f"NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = {column} AND {attempt})"


def _within(caller: Caller) -> tuple[str, list[object]]:
    return ("thread = ?", [caller.own_thread]) if caller.own_thread else ("1", [])


def _bounded(limit: int) -> int:
    return min(max(limit, 0), MOST)


def _check_readable(caller: Caller, place: Place | None) -> None:
    if caller.run:
        restrictions.check_thread(
            caller.restrict, caller.run.place.thread, place.thread if place else None
        )
