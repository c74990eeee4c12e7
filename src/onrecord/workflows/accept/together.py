"""Testing several runs' merged result. Each passed by itself, which says nothing of how they go together."""

from collections.abc import Sequence

from msgspec.structs import replace

from onrecord import personal
from onrecord.audit.testrun import judge_change, test_command
from onrecord.box.environment.recipe import Recipe
from onrecord.box.landing import merge
from onrecord.control.record import Record
from onrecord.node import enforcement
from onrecord.testresults import TestVerdict
from onrecord.tools import environments
from onrecord.tools.caller import LOCAL_NODE, Caller
from onrecord.workflows.accept import next_steps
from onrecord.workflows.accept.readiness import Candidate
from onrecord.workflows.accept.targets import Target


def test(
    caller: Caller, target: Target, candidates: Sequence[Candidate]
) -> tuple[TestVerdict, ...]:
    """Raises if the merged result breaks what passes without it."""
    if len(candidates) < 2:
        return ()
    repo, before = caller.project, target.start()
    tree = merge.combine(repo, before, [each.changes.work for each in candidates])
    after = merge.scratch_commit(repo, tree, before)
    verdicts = tuple(
        judge_change(
            _recipe(caller, order, before), after, str(order.objective), wall=order.budget.seconds
        )
        for order in _orders(caller, candidates, before)
    )
    if refusals := [verdict.refusal for verdict in verdicts if verdict.refusal]:
        raise next_steps.after_tests(refusals, [each.view for each in candidates], target)
    return verdicts


def _orders(caller: Caller, candidates: Sequence[Candidate], before: str) -> list[Record]:
    """Each distinct command that tested one of the runs, or else the project's own."""
    ordered = {
        (run.record.objective, run.record.folder): _with_grants(caller, run.record, each)
        for each in candidates
        for run in caller.state.ordered_verdicts(each.view.checkin)
        if run.record.runner == "command"
    }
    if ordered or all(each.view.record.test == "" for each in candidates):
        return list(ordered.values())
    command = personal.environment(caller.project.root).test
    if command is None:
        command = test_command(caller.project, before)
    return [Record(runner="command", objective=command)] if command else []


def _with_grants(caller: Caller, order: Record, candidate: Candidate) -> Record:
    """Files and variables are personal, so only the caller's own run on this machine brings any."""
    latest = caller.state.runs_of(candidate.view.id)[-1]
    if not caller.hub or (latest.sender, latest.node) != (caller.user, LOCAL_NODE):
        return order
    given = latest.record
    return replace(order, mount=given.mount, env=given.env, env_values=given.env_values)


def _recipe(caller: Caller, order: Record, before: str) -> Recipe:
    """It runs on the caller's machine, so it gets what they have saved for the project."""
    asked = environments.of_record(caller, order)
    return Recipe(
        repo=caller.project,
        environment=personal.environment(caller.project.root, asked),
        base=before,
        cwd=order.folder,
        hidden=enforcement.hidden(caller),
    )
