"""A conversation driven turn by turn, as a task on a real hub. No agent program runs."""

import pytest

from onrecord.agents.session import Answer
from onrecord.control.messages import Outcome
from onrecord.node import conversation
from onrecord.node.deliveries import Prompt
from onrecord.node.job import Ending
from onrecord.tools.caller import connect
from onrecord.turn import Kind, Receipt
from onrecord.workflows import run as runs
from onrecord.workflows import tasks

pytestmark = pytest.mark.system


@pytest.fixture
def run_with(inside):
    """Follows a record whose work is the given task. Its verdicts are given in the usual way."""

    def run(task):
        def chosen(job):
            return tasks.for_any_record(job) if job.record.judges else task(job)

        caller = connect()
        created, node = runs.begin(
            caller, runs.fields_for(caller, "true", runner="command"), chosen
        )
        with runs.holding(node):
            return runs.follow(caller, created.id, node=node)

    return run


def pytest_run(status):
    return Receipt(id="call", kind=Kind.SHELL, command="pytest", exit_code=status)


def test_each_turn_is_gated_by_its_own_receipts_and_the_last_is_the_response(run_with):
    def task(job):
        with conversation.opened(job) as turns:
            turns.on_receipt(pytest_run(1))
            turns.close_turn(Prompt("Fix it"), Answer(draft="All tests pass."))
            job.flush()
            (turns.workspace.mounts[0].source / "new.txt").write_text("new\n")
            turns.on_receipt(pytest_run(0))
            turns.close_turn(Prompt("Again"), Answer(draft="All tests pass."))
            return turns.result(Ending(Outcome.DONE))

    view = run_with(task)
    assert [turn.gate.verdict for turn in view.turns] == ["replaced", "pass"]
    assert (view.outcome, view.reply) == ("done", "All tests pass.")
    assert [receipt.id for receipt in view.receipts] == ["r1", "r2"]
    assert [change.path for change in view.changes] == ["new.txt"]


def test_a_fault_in_a_task_becomes_the_response(run_with):
    view = run_with(lambda job: 1 / 0)
    assert view.outcome == "failed" and "ZeroDivisionError" in view.reason


def test_an_end_from_outside_outranks_what_the_task_returns(run_with):
    def task(job):
        job.end(Outcome.STOPPED, "Enough.")
        return Ending(Outcome.DONE)

    view = run_with(task)
    assert (view.outcome, view.reason) == ("stopped", "Enough.")
