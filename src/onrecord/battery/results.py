"""A battery's results. Nothing is stored but evidence, so every reading scores it with today's checkers."""

from collections import Counter
from collections.abc import Iterable, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onrecord import text
from onrecord.battery import batteries, checkers, statistics
from onrecord.battery.batteries import Battery
from onrecord.battery.evidence import CHALLENGE, Conduct
from onrecord.battery.statistics import Comparison, PassCount
from onrecord.control.state import Run, short
from onrecord.errors import BadInput
from onrecord.intervals import wilson
from onrecord.tools import details
from onrecord.tools.caller import Caller


class ScoredAttempt(Struct, frozen=True, kw_only=True):
    run: str | None  # None: its record was never sent
    scenario: str
    round: int
    passed: bool | None  # None: it could not be made, and is in no figure
    reason: str = ""  # what was wrong, or why it could not be made
    refusals: tuple[str, ...] = ()  # what the tools said to calls that they would not make
    challenges: tuple[str, ...] = ()


class ScenarioRow(Struct, frozen=True, kw_only=True):
    scenario: str
    passed: int
    runs: int
    interval: tuple[float, float]
    misses: dict[str, int]  # commonest first
    refusals: dict[str, int]


class Challenge(Struct, frozen=True):
    run: str | None
    scenario: str
    text: str


class BatteryResults(Struct, frozen=True, kw_only=True):
    id: str
    time: float
    runner: str
    model: str | None
    spec: str
    tools: bool
    runs: int
    scenarios: int
    score: float | None  # None until every scenario has a run
    interval: tuple[float, float] | None
    missing: int  # attempts that could not be made, or have not been
    table: tuple[ScenarioRow, ...]
    challenges: tuple[Challenge, ...]
    attempts: tuple[ScoredAttempt, ...]
    comparison: Comparison | None = None

    @property
    def tallies(self) -> dict[str, PassCount]:
        return {row.scenario: PassCount(row.passed, row.runs) for row in self.table}


def of(caller: Caller, battery: Battery, against: Battery | None = None) -> BatteryResults:
    scored = []
    for (number, scenario), sent in batteries.attempts(caller, battery).items():
        tried = [score(caller, run) for run in sent]
        unsent = ScoredAttempt(
            run=None, scenario=scenario, round=number, passed=None, reason="It was not sent."
        )
        # The first that was made counts, so that nobody can try again for a better one.
        made = [each for each in tried if each.passed is not None]
        latest = tried[-1] if tried else unsent
        scored.append(made[0] if made else latest)
    results = summarise(battery, scored)
    if against is None:
        return results
    comparison = statistics.compare(results.tallies, of(caller, against).tallies, against.id)
    return replace(results, comparison=comparison)


def score(caller: Caller, run: Run) -> ScoredAttempt:
    attempt, turns = run.record.battery, caller.state.turns(run.id)
    assert attempt
    unmade = ScoredAttempt(run=run.id, scenario=attempt.scenario, round=attempt.round, passed=None)
    if not turns:
        return replace(unmade, reason=run.reason or run.fault or "It has not ended.")
    if attempt.scenario not in checkers.CHECKERS:
        raise BadInput(
            f"Run {short(run.id)} is of a scenario that this release cannot score.",
            "Upgrade onrecord.",
        )
    try:
        evidence = msgspec.convert(
            details.load(caller.ledger, turns[0].end.details).battery, Conduct
        )
    except msgspec.ValidationError as error:
        raise BadInput(
            f"What run {short(run.id)} stored cannot be read: {error}.", "Upgrade onrecord."
        ) from None
    miss = checkers.miss(attempt.scenario, evidence)
    reason = miss or ""
    if miss and evidence.cut_short:
        reason += f" ({text.one_line(evidence.cut_short)})"
    said = (
        str(value) for arguments in evidence.accepted(CHALLENGE) for value in arguments.values()
    )
    return replace(
        unmade,
        passed=miss is None,
        reason=reason,
        refusals=tuple(
            dict.fromkeys(f"{call.tool}: {call.refusal}" for call in evidence.calls if call.refusal)
        ),
        challenges=tuple(dict.fromkeys(said)),
    )


def summarise(battery: Battery, scored: Sequence[ScoredAttempt]) -> BatteryResults:
    design = battery.design
    made = [each for each in scored if each.passed is not None]
    table = tuple(
        _row(name, [each for each in made if each.scenario == name]) for name in design.scenarios
    )
    tallies = [PassCount(row.passed, row.runs) for row in table]
    whole = all(row.runs for row in table)
    return BatteryResults(
        id=battery.id,
        time=battery.time,
        runner=str(design.subject.get("runner")),
        model=design.subject.get("model"),
        spec=design.spec,
        tools=design.tools,
        runs=design.runs,
        scenarios=len(table),
        score=statistics.score(tallies) if whole else None,
        interval=statistics.score_interval(tallies) if whole else None,
        missing=len(scored) - len(made),
        table=table,
        challenges=tuple(
            Challenge(each.run, each.scenario, said) for each in made for said in each.challenges
        ),
        attempts=tuple(scored),
    )


def _row(scenario: str, made: Sequence[ScoredAttempt]) -> ScenarioRow:
    passed = sum(bool(each.passed) for each in made)
    return ScenarioRow(
        scenario=scenario,
        passed=passed,
        runs=len(made),
        interval=wilson(passed / max(len(made), 1), len(made)),
        misses=_counted(each.reason for each in made if not each.passed),
        refusals=_counted(refusal for each in made for refusal in each.refusals),
    )


def _counted(reasons: Iterable[str]) -> dict[str, int]:
    return dict(Counter(reasons).most_common())
