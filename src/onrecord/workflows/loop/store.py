"""A loop's state: its definition, then one note for each step. Nothing else is needed to resume it.

A definition counts from a person. Its first step is an approval by that person or an admin, and every later step must
come from whoever approved.
"""

from typing import cast

from msgspec import Struct

from onrecord import text
from onrecord.control.authority import PEOPLE
from onrecord.control.state import NoteRow, short
from onrecord.errors import BadInput
from onrecord.ledger.arrivals import Role
from onrecord.node import local
from onrecord.testresults import Advice, TestChanges
from onrecord.tools import sending, show
from onrecord.tools.caller import Caller
from onrecord.tools.notes import bodies, by_prefix
from onrecord.workflows.loop.definition import LoopDefinition
from onrecord.workflows.loop.measure import Measurement
from onrecord.workflows.loop.rule import RoundDecision


class LoopProposal(Struct, frozen=True):
    definition: LoopDefinition
    drafted: bool  # by a model, so the goal is not the user's own words


class Approval(Struct, frozen=True, tag="approval"):
    base: str


class Round(Struct, frozen=True, kw_only=True, tag="round"):
    number: int
    decision: RoundDecision
    reason: str
    fact: str = ""  # the row of the table that decided it
    run: str | None = None
    tree: str | None = None  # what was measured: a commit or a check-in
    measured: Measurement = Measurement()
    findings: tuple[str, ...] = ()
    output: str = ""  # the end of what a failing test or measurement printed
    interrupted: bool = False  # by a person or a crash, which says nothing of the agent
    seconds: float = 0
    tokens: int = 0


class End(Struct, frozen=True, kw_only=True, tag="end"):
    state: str
    reason: str
    result: str | None = None


Step = Approval | Round | End


class Loop(Struct, kw_only=True):
    id: str
    position: int
    time: float
    owner: str
    definition: LoopDefinition
    drafted: bool
    base: str | None = None  # None until it is approved
    rounds: list[Round] = []
    end: End | None = None

    @property
    def kept(self) -> Round:
        return next(
            each
            for each in reversed(self.rounds)
            if each.decision in (RoundDecision.KEEP, RoundDecision.BASELINE)
        )

    @property
    def tried(self) -> list[Round]:
        """The rounds that left something to measure. The others change nothing for the next."""
        return [each for each in self.rounds if each.tree]

    @property
    def start(self) -> Round:
        """The round whose tree the next starts from. A discard goes back to the last one that nothing objected to."""
        if self.tried[-1].decision is not RoundDecision.DISCARD:
            return self.tried[-1]
        return next(each for each in reversed(self.tried) if each.fact in ("", "same", "better"))


class RoundView(Struct, frozen=True, kw_only=True):
    number: int
    run: str | None
    metric: float | None  # the number, or else how many tests fail
    decision: RoundDecision
    reason: str
    findings: tuple[str, ...]
    seconds: float
    tokens: int


class LoopView(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    state: str  # proposed, running, paused; then met, unmet or blocked
    reason: str
    result: str | None  # the run that holds all that was kept
    test_changes: TestChanges | None = None  # of that run, as is the advice
    advice: Advice | None = None
    rounds: tuple[RoundView, ...]
    definition: LoopDefinition
    sender: str
    time: float

    @property
    def exit_status(self) -> int:
        return {"met": 0, "unmet": 1, "blocked": 1}.get(self.state, 3)


def propose(caller: Caller, definition: LoopDefinition, *, drafted: bool) -> Loop:
    return find(
        caller, sending.note(caller, "loop", "definition", LoopProposal(definition, drafted))
    )


def record(caller: Caller, loop: Loop, step: Step) -> None:
    sending.note(caller, "loop", loop.id, step)
    _apply(loop, step, caller.user)


def history(caller: Caller, limit: int = 1000) -> list[LoopView]:
    """Newest first."""
    return [view(caller, _load(caller, *found)) for found in _proposals(caller)[:limit]]


def find(caller: Caller, name: str | None) -> Loop:
    """By the start of its id. With none, the caller's latest."""
    proposals = _proposals(caller)
    if name and name.strip():
        named = ((each[0].hash, each) for each in proposals)
        return _load(caller, *by_prefix(named, name, "loop", "onrecord loop --list"))
    if latest := next((each for each in proposals if each[0].sender == caller.user), None):
        return _load(caller, *latest)
    raise BadInput("You have no loop yet.", 'Start one: onrecord loop "make the tests pass"')


def lock_name(loop: Loop) -> str:
    return f"loop {short(loop.id)}"


def view(caller: Caller, loop: Loop) -> LoopView:
    result = show.show(caller, loop.end.result) if loop.end and loop.end.result else None
    if loop.end:
        state = loop.end.state
    elif local.is_up(caller.folder, lock_name(loop)):
        state = "running"
    else:
        state = "paused" if loop.base else "proposed"
    return LoopView(
        id=loop.id,
        title=text.one_line(loop.definition.goal, 120),
        state=state,
        reason=loop.end.reason if loop.end else "",
        result=loop.end.result if loop.end else None,
        test_changes=result.test_changes if result else None,
        advice=result.advice if result else None,
        rounds=tuple(round_view(loop, each) for each in loop.rounds),
        definition=loop.definition,
        sender=loop.owner,
        time=loop.time,
    )


def round_view(loop: Loop, ended: Round) -> RoundView:
    tests = ended.measured.tests
    return RoundView(
        number=ended.number,
        run=ended.run,
        metric=ended.measured.number if loop.definition.metric or not tests else tests.failed,
        decision=ended.decision,
        reason=ended.reason,
        findings=ended.findings,
        seconds=ended.seconds,
        tokens=ended.tokens,
    )


def _proposals(caller: Caller) -> list[tuple[NoteRow, LoopProposal]]:
    return [
        each
        for each in bodies(caller.state.notes("loop", "definition")[::-1], LoopProposal)
        if each[0].role in PEOPLE
    ]


def _load(caller: Caller, first: NoteRow, proposal: LoopProposal) -> Loop:
    loop = Loop(
        id=first.hash,
        position=first.position,
        time=first.time,
        owner=first.sender,
        definition=proposal.definition,
        drafted=proposal.drafted,
    )
    for row, step in bodies(caller.state.notes("loop", loop.id), cast(type[Step], Step)):
        if row.role in PEOPLE and (
            row.sender == loop.owner or (row.role is Role.ADMIN and isinstance(step, Approval))
        ):
            _apply(loop, step, row.sender)
    return loop


def _apply(loop: Loop, step: Step, sender: str) -> None:
    match step:
        case Approval(base) if loop.base is None:
            loop.base, loop.owner = base, sender
        case Round(number=number) if loop.base and not loop.end and number == len(loop.rounds) + 1:
            loop.rounds.append(step)
        case End() if loop.base and not loop.end:
            loop.end = step
