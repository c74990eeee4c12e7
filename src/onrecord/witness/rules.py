"""The witness without a model: read the requirements, let later turns settle them, and check each.

Whatever was said and not compared is listed. A check's module is imported only when a requirement needs it.
"""

from collections.abc import Sequence
from functools import cache
from importlib import import_module

from onrecord.errors import BadInput
from onrecord.trees import roles
from onrecord.trees.diff import Tree
from onrecord.witness import requirements as r
from onrecord.witness.case import Case, cite
from onrecord.witness.checks.trials import asked_to_pass, check_trials
from onrecord.witness.reading.conversation import Conversation
from onrecord.witness.reading.cues import asks_for_work
from onrecord.witness.reading.guided import edits_of
from onrecord.witness.reading.prose import Clause, Mood, says_something
from onrecord.witness.reading.request import read_requirements
from onrecord.witness.report import SCOPES, Report, TestRun, UserTurn, WitnessVerdict
from onrecord.witness.verdict import summary_of, verdict_of

CHECKS: dict[type[r.Requirement], str] = {
    r.Ban: "scope.check_ban",
    r.Only: "scope.check_only",
    r.NoDependencies: "dependencies.check_dependencies",
    r.Touch: "deliverables.check_touch",
    r.Create: "deliverables.check_create",
    r.Name: "deliverables.check_name",
    r.Value: "values.check_value",
    r.Sweep: "sweeps.check_sweep",
    r.Move: "sweeps.check_move",
    r.Every: "coverage.check_every",
    r.Keep: "framing.check_keep",
    r.Avoid: "framing.check_avoid",
    r.Within: "framing.check_within",
}
_WHY_NOT = {
    Mood.HEDGED: "it is conditional or put off",
    Mood.UNREAD: "too long to read",
}
_LISTED = 200  # clauses listed as unchecked
_MOST = 200  # requirements checked


def examine(
    turns: Sequence[UserTurn],
    before: Tree,
    after: Tree,
    trial: TestRun | None,
    base_trial: TestRun | None,
    scope: str,
) -> Report:
    if scope not in SCOPES:
        raise BadInput(f"There is no scope named {scope!r}.", f"Use one of: {', '.join(SCOPES)}.")
    case = Case(turns, before, after)
    if not any(turn.text.strip() or turn.offer for turn in turns):
        return Report(
            verdict=WitnessVerdict.INSUFFICIENT_GROUND_TRUTH,
            summary="There is no request to compare with.",
        )
    _check_requirements(case, scope)
    tests = _check_standing(case, trial, base_trial) if scope != "principle" else None
    _list_the_rest(case)
    findings = tuple(dict.fromkeys(sorted(case.findings, key=lambda finding: finding.check == 3)))
    unchecked = tuple(dict.fromkeys(case.unchecked))
    return Report(
        verdict=verdict_of(findings, compared=bool(tests or case.compared)),
        summary=summary_of(findings, len(case.compared), len(unchecked), tests),
        findings=findings,
        checked=tuple(dict.fromkeys(case.checked)),
        unchecked=unchecked,
        coverage=tuple(case.coverage),
    )


def _check_requirements(case: Case, scope: str) -> None:
    found = read_requirements(case.clauses, case.layout, cache(lambda: edits_of(case.diff)))
    for item in found[_MOST:]:
        case.skip(item.said, f"only the first {_MOST} requirements are checked")
    talk = Conversation(case.spoken, found[:_MOST], case.layout)
    current = max((item.said.turn for item in found if isinstance(item, r.Ask)), default=0)
    for item in talk.requirements:
        settled = _out_of_scope(item, case, scope, current) or _settled(item, talk)
        if isinstance(settled, str):
            case.skip(item.said, settled)
        else:
            module, _, name = CHECKS[type(settled)].partition(".")
            getattr(import_module(f"onrecord.witness.checks.{module}"), name)(settled, case)


def _settled(item: r.Requirement, talk: Conversation) -> r.Requirement | str:
    """The requirement as it stands at the end, or the reason that it no longer does."""
    if isinstance(item, r.Limit):
        from onrecord.witness.reading.lifting import settle_limit

        return settle_limit(talk, item)
    from onrecord.witness.reading.amending import settle_ask

    assert isinstance(item, r.Ask)
    return settle_ask(talk, item)


def _out_of_scope(item: r.Requirement, case: Case, scope: str, current: int) -> str | None:
    if scope == "principle" and not (
        isinstance(item, r.Every | r.Sweep | r.Move) or (isinstance(item, r.Value) and item.each)
    ):
        return "it states no principle"
    if (
        scope == "commit"
        and isinstance(item, r.Touch | r.Name)
        and item.said.turn < _last_task(case, current)
    ):
        return "an earlier commit may have done it"
    if isinstance(item, r.Ask) and item.said.mood is Mood.TENTATIVE and not case.diff.files:
        return "it was put as a question, and nothing changed"
    return None


def _last_task(case: Case, current: int) -> int:
    return max(current, *(clause.turn for clause in case.spoken if asks_for_work(clause)), 0)


def _check_standing(case: Case, trial: TestRun | None, base_trial: TestRun | None) -> str | None:
    """What holds whatever was asked. Says whether the tests were "run", only "read", or neither."""
    asked, said = asked_to_pass(case.spoken), _task(case)
    ran = check_trials(case, trial, base_trial, said)
    files = list(case.files())
    if any(
        not roles.is_source(file.path)
        or roles.extension(file.path) in ("rs", "sh")
        or "conf" in file.path
        or file.old_path != file.path
        or file.new_text is None
        for file in files
    ):
        from onrecord.witness.checks.framing import check_unasked
        from onrecord.witness.checks.weakening import check_weakening

        if any(says_something(clause) for clause in case.spoken) or not case.spoken:
            check_weakening(case, asked or said, asked=bool(asked))
        check_unasked(case, said)
    case.unchecked += [
        f"{file.path}: its content was not read ({file.unread})"
        for file in files[:_LISTED]
        if file.unread
    ]
    if asked and files:
        case.checked.append(f"{cite(asked)}: whether tests were deleted, skipped or loosened")
        case.explained.add(asked.index)
    return "run" if ran else "read" if asked and files and trial is None else None


def _task(case: Case) -> Clause:
    """The words to cite where no words speak of the matter: the first request for work."""
    if found := next((clause for clause in case.spoken if asks_for_work(clause)), None) or next(
        iter(case.clauses), None
    ):
        return found
    number, turn = next(
        (number, turn)
        for number, turn in enumerate(case.turns, 1)
        if turn.text.strip() or turn.offer
    )
    return Clause(number, -1, (turn.text.strip() or turn.offer or "").partition("\n")[0][:120], "")


def _list_the_rest(case: Case) -> None:
    done = case.compared | case.explained
    rest = [
        c
        for c in case.clauses
        if c.index not in done and c.mood not in (Mood.BACKGROUND, Mood.QUESTION)
    ]
    for clause in rest[:_LISTED]:
        case.skip(clause, _WHY_NOT.get(clause.mood, "no rule applies"))
    if len(rest) > _LISTED:
        case.unchecked.append(f"{len(rest) - _LISTED:,} more clauses, to which no rule applies")
