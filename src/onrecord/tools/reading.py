"""The tools that list. Each costs the same however long the ledger is, and an `own_thread` agent sees only its own."""

from collections.abc import Iterable

from msgspec import Struct

from onrecord import text, verdicts
from onrecord.control import listings, restrictions
from onrecord.control.listings import Page
from onrecord.control.messages import Outcome, TurnEnd
from onrecord.control.record import AGENTS
from onrecord.control.state import CheckInKind, CheckInRow, Event, Place, Run, Summary
from onrecord.errors import BadInput
from onrecord.tools import code, details, worktrees
from onrecord.tools.caller import Caller
from onrecord.verdicts import Verdict

MOST = 10_000  # rows in one answer
_COST_DIGITS = 6
_RECENT = 200  # runs among which the caller's own latest is looked for


class NodeView(Struct, frozen=True, kw_only=True):
    name: str
    restrictions: tuple[str, ...]
    budgets: tuple[str, ...]
    runners: tuple[str, ...]
    slots: int
    running: int
    problem: str
    last_seen: float | None  # when its latest message was sealed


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
    accepted_turn: int | None = None  # whose changes stay accepted, whatever became of later ones
    tokens: int
    cost: float | None  # in US dollars, if the agent program reports it


class StatusView(Struct, frozen=True):
    nodes: tuple[NodeView, ...]
    runs: tuple[RunLine, ...]  # newest first
    tokens: int  # of those runs together
    cost: float | None


class Waiting(Struct, frozen=True, kw_only=True):
    checkin: str
    branch: str
    sender: str
    time: float
    comment: str
    run: str | None
    verdicts: tuple[Verdict, ...]
    awaits: tuple[str, ...]  # "ci", "audited", "acceptance"


def find_run(caller: Caller, prefix: str | None, runner: str | None = None) -> Run:
    """The record that began a conversation. With no name: an agent's own, or the caller's latest here.

    That is one made with `runner`, if there is any.
    """
    state = caller.state
    if prefix:
        run = state.find_run(prefix)
    elif caller.run:
        run = caller.run
    else:
        recent = listings.latest_work(state, _RECENT)
        if not recent:
            raise BadInput("This project has no runs yet.", 'Start one: onrecord run "what to do"')
        mine = [each for each in recent if each.sender == caller.user] or recent[:1]
        fitting = [each for each in mine if runner in (None, each.runner)]
        used = [each for each in fitting if not _was_unused(caller, each)]
        own = [each.id for each in used or mine]
        here = worktrees.started_here(caller.repo, own) if caller.repo else []
        run = state.find_run((here or own)[0])
    _check_readable(caller, run.place)
    return state.run(run.conversation) or run


def _was_unused(caller: Caller, run: Summary) -> bool:
    """As a terminal session that was opened and left."""
    is_quiet = run.runner in AGENTS and run.outcome is Outcome.DONE and not run.gate
    return is_quiet and not caller.state.turns(run.id)


def find_place(caller: Caller, prefix: str) -> Place:
    """The thread that a run or a post stands in."""
    event = caller.state.find_event(prefix, "post")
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
    if row is None and (commit := state.expand_commit(prefix)):
        rows = [each for each in state.checkins_of(commit) if each.kind is not CheckInKind.BASE]
        row = rows[-1] if rows else None
    if row is None and (summary := state.summary(state.expand_conversation(prefix) or "")):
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
            last_seen=caller.state.last_seen(name),
        )
        for name, node in caller.state.nodes().items()
    )


def runs(
    caller: Caller, limit: int = 100, offset: int = 0, search: str = "", live: bool = False
) -> list[RunLine]:
    page = Page(_bounded(limit), offset, search, caller.own_thread)
    return [
        line(caller, each) for each in listings.conversations(caller.state, page, only_open=live)
    ]


def line(caller: Caller, summary: Summary) -> RunLine:
    decision = None
    if summary.decision:
        decision = "accepted" if summary.decision.accepted else "discarded"
    ends = [row.end for row in caller.state.turns(summary.id)]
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
        verdicts=caller.state.verdicts(summary.checkin) if summary.checkin else (),
        decision=decision,
        accepted_turn=caller.state.accepted_turn(summary.id),
        tokens=sum(_tokens(caller, end) for end in ends),
        cost=total_cost(end.cost for end in ends),
    )


def total_cost(costs: Iterable[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return round(sum(known), _COST_DIGITS) if known else None


def _tokens(caller: Caller, end: TurnEnd) -> int:
    return details.load(caller.ledger, end.details).tokens if end.tokens is None else end.tokens


def status(caller: Caller, limit: int = 100) -> StatusView:
    """The nodes, the latest runs, and every run that has not ended."""
    shown = {run.id: run for run in (*runs(caller, limit), *runs(caller, MOST, live=True))}
    lines = tuple(shown.values())
    tokens, cost = sum(run.tokens for run in lines), total_cost(run.cost for run in lines)
    return StatusView(nodes(caller), lines, tokens, cost)


def queue(caller: Caller, limit: int = 100, offset: int = 0, search: str = "") -> list[Waiting]:
    """Check-ins that await a verdict or acceptance, newest first. A later check-in takes its parent's place."""
    page = Page(_bounded(limit), offset, search, caller.own_thread)
    return [waiting(caller, row) for row in listings.waiting(caller.state, page)]


def waiting(caller: Caller, row: CheckInRow) -> Waiting:
    given = caller.state.verdicts(row.hash)
    missing = [name for name in verdicts.VALUES if all(verdict.name != name for verdict in given)]
    ordered = [run.record.runner for run in caller.state.ordered_verdicts(row.hash)]
    if ordered and "command" not in ordered:  # its node had no test command to run
        missing = [name for name in missing if name != verdicts.CI]
    if row.run and row.waiting:
        missing.append("acceptance")
    return Waiting(
        checkin=row.hash,
        branch=row.branch,
        sender=row.sender,
        time=row.time,
        comment=row.comment,
        run=row.run,
        verdicts=given,
        awaits=tuple(missing),
    )


def activity(
    caller: Caller,
    limit: int = 50,
    before: int | None = None,
    thread: str | None = None,
    search: str = "",
) -> list[Event]:
    """What happened, newest first. `before` is a position, for paging."""
    only = find_place(caller, thread).thread if thread else caller.own_thread
    return listings.events(caller.state, Page(_bounded(limit), 0, search, only), before)


def _bounded(limit: int) -> int:
    return min(max(limit, 0), MOST)


def _check_readable(caller: Caller, place: Place | None) -> None:
    if caller.run:
        restrictions.check_thread(
            caller.restrict, caller.run.place.thread, place.thread if place else None
        )
