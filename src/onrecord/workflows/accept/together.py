"""Testing several runs' merged result. Each passed by itself, which says nothing of how they go together."""

from collections.abc import Sequence

from msgspec.structs import replace

from onrecord.audit.testrun import judge_change, test_command
from onrecord.box.environment import chosen
from onrecord.box.environment.recipe import Recipe
from onrecord.box.landing import merge
from onrecord.control.record import Record
from onrecord.environment import Environment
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
    environment = _environment(caller, candidates)
    hidden = enforcement.hidden(caller)
    recipe = Recipe(repo=repo, environment=environment, base=before, hidden=hidden)
    verdicts = tuple(
        judge_change(
            replace(recipe, cwd=order.folder),
            after,
            str(order.objective),
            wall=order.budget.seconds,
        )
        for order in _orders(caller, candidates) or _default_order(recipe, candidates)
    )
    if refusals := [verdict.refusal for verdict in verdicts if verdict.refusal]:
        raise next_steps.after_tests(refusals, [each.view for each in candidates], target)
    return verdicts


def _environment(caller: Caller, candidates: Sequence[Candidate]) -> Environment:
    """What the caller has chosen for the project, and for their own runs. Nobody else opens a box on their machine."""
    environment = chosen.environment(caller.project)
    for each in candidates:
        latest = caller.state.runs_of(each.view.id)[-1]
        if latest.sender != caller.user:
            continue
        given = environments.of_record(caller, latest.record)
        if not (caller.hub and latest.node == LOCAL_NODE):  # its files and variables are elsewhere
            given = Environment(setup=given.setup, allow=given.allow)
        environment = environment.widened(replace(given, test=None, mcp=(), publish=()))
    return environment


def _orders(caller: Caller, candidates: Sequence[Candidate]) -> list[Record]:
    """Each distinct command that tested one of the runs."""
    ordered = {
        (run.record.objective, run.record.folder): run.record
        for each in candidates
        for run in caller.state.ordered_verdicts(each.view.checkin)
        if run.record.runner == "command"
    }
    return list(ordered.values())


def _default_order(recipe: Recipe, candidates: Sequence[Candidate]) -> list[Record]:
    """The project's own command, unless every run was told to run none."""
    if all(each.view.record.test == "" for each in candidates):
        return []
    command = recipe.environment.test
    if command is None:
        command = test_command(recipe.repo, recipe.base)
    return [Record(runner="command", objective=command)] if command else []
