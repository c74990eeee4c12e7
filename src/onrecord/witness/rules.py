"""The witness without a model: read the requirements, let later turns settle them, and check each."""

from collections.abc import Sequence

from onrecord.witness.case import Case
from onrecord.witness.checks.scope import check_ban, check_only
from onrecord.witness.checks.trials import check_trials
from onrecord.witness.reading.limits import read_limits
from onrecord.witness.reading.prose import Mood
from onrecord.witness.report import Report, Trial, WitnessVerdict, Words
from onrecord.witness.requirements import Ban, Only
from onrecord.witness.trees import Tree
from onrecord.witness.verdict import summary_of, verdict_of


def examine(
    turns: Sequence[Words], before: Tree, after: Tree, trial: Trial | None, base_trial: Trial | None, scope: str
) -> Report:
    case = Case(turns, before, after)
    if not case.clauses:
        return Report(verdict=WitnessVerdict.INSUFFICIENT_GROUND_TRUTH, summary="There is no request to compare with.")
    for clause in case.spoken:
        turn = [other for other in case.clauses if other.turn == clause.turn]
        for limit in read_limits(clause, turn, case.layout) if clause.mood is Mood.FIRM else ():
            if isinstance(limit, Ban):
                check_ban(limit, case)
            elif isinstance(limit, Only):
                check_only(limit, case)
    tested = check_trials(case, trial, base_trial, case.clauses[0])
    return Report(
        verdict=verdict_of(case.findings, compared=tested or bool(case.compared)),
        summary=summary_of(case.findings, len(case.compared), len(case.unchecked), tested=tested),
        findings=tuple(case.findings),
        checked=tuple(case.checked),
        unchecked=tuple(case.unchecked),
    )
