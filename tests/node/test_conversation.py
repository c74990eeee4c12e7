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

    def run(task, **fields):
        def chosen(job):
            return tasks.for_any_record(job) if job.record.judges else task(job)

        caller = connect()
        created, node = runs.begin(
            caller, runs.fields_for(caller, "true", runner="command") | fields, chosen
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


def one_turn(request, draft, *receipts, writes=None):
    def task(job):
        with conversation.opened(job) as turns:
            if writes:
                (turns.workspace.mounts[0].source / writes).write_text("x = 1\n")
            turns.close_turn(Prompt(request), Answer(draft=draft, receipts=receipts))
            return turns.result(Ending(Outcome.DONE))

    return task


@pytest.mark.parametrize("status", [0, 1])
def test_a_failure_that_the_reply_passes_over_is_noted(run_with, status):
    view = run_with(one_turn("Look at it", "The function adds two numbers.", pytest_run(status)))
    assert view.reply == "The function adds two numbers." and view.gate.reader
    assert ("pytest" in (view.note or "")) == bool(status)


@pytest.mark.parametrize(
    ("command", "status"), [("true", "backed"), ("! ls new.py", "contradicted")]
)
def test_the_fresh_tests_settle_a_claim_that_the_receipts_left_open(run_with, command, status):
    unread = Receipt(id="call", kind=Kind.SHELL, command="pytest > log; echo done", exit_code=0)
    view = run_with(one_turn("Fix it", "All tests pass.", unread, writes="new.py"), test=command)
    assert [claim.status for claim in view.gate.claims] == [status]


def test_nobody_else_can_have_done_what_a_run_reports(run_with):
    read = Receipt(id="call", kind=Kind.READ, path="calc.py")
    task = one_turn("Fix add", "Done. The parser is stable now.", read)
    assert run_with(task).gate.verdict == "replaced"
    assert run_with(task, hears=["helper"]).gate.verdict == "unchecked"


def test_a_fault_in_a_task_becomes_the_response(run_with):
    view = run_with(lambda job: 1 / 0)
    assert view.outcome == "failed" and "ZeroDivisionError" in view.reason


def test_an_end_from_outside_outranks_what_the_task_returns(run_with):
    def task(job):
        job.end(Outcome.STOPPED, "Enough.")
        return Ending(Outcome.DONE)

    view = run_with(task)
    assert (view.outcome, view.reason) == ("stopped", "Enough.")
