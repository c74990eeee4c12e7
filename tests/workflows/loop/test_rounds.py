"""Loops in this process, with the openai runner. Only the model is scripted."""

import json
import threading

import pytest

from onrecord.errors import BadInput, CheckFailed, Denied
from onrecord.ledger.arrivals import Role
from onrecord.tools import sending
from onrecord.tools.caller import connect
from onrecord.workflows.accept import accept
from onrecord.workflows.loop import history, rounds, store
from onrecord.workflows.loop.definition import LoopDefinition
from onrecord.workflows.loop.judge import Judge
from onrecord.workflows.loop.rule import RoundDecision
from tests.support import FIXED
from tests.workflows.people import as_user

pytestmark = pytest.mark.system
COST = {"goal": "Bring the cost down.", "test": "", "minimize": "cat cost"}


def turn(command):
    return [{"shell": command}, {"text": "Over to you."}]


def approved(**fields):
    caller = connect()
    loop = store.propose(
        caller, rounds.complete(caller, LoopDefinition(runner="openai", **fields)), drafted=False
    )
    rounds.approve(caller, loop)
    return caller, loop.id


def asked(server):
    return [request for request in server.requests if "step" in request]


def decisions(view):
    return [(each.decision, each.metric) for each in view.rounds]


def test_a_number_improves_and_one_accept_applies_the_whole_chain(inside, project, model):
    project.commit({"draft": "old\n"})
    project.write({"cost": "9\n"})
    server = model(
        [
            *turn("echo 7 > cost; echo x > first; rm draft"),
            *turn("echo 8 > cost; echo x > worse"),
            *turn("echo 5 > cost; echo x >> settings.ini"),
            *turn("echo 4 > cost"),  # its own diff is clean, but the stray edit is still there
            *turn("git checkout HEAD~2 settings.ini; echo 2 > cost"),
        ]
    )
    caller, name = approved(
        **COST, modify=("cost", "first", "worse", "draft"), target=2, patience=4
    )
    view = rounds.drive(caller, name)
    expected = [
        ("baseline", 9),
        ("keep", 7),
        ("discard", 8),
        ("refine", 5),
        ("refine", 4),
        ("keep", 2),
    ]
    assert (view.state, decisions(view)) == ("met", expected)
    assert "settings.ini is outside what may change." in json.dumps(server.requests)
    assert project.read("cost") == "9\n"

    with pytest.raises(CheckFailed, match="one round of a loop"):
        accept(caller, [view.rounds[-1].run])
    accepted = accept(caller, [view.result]).runs[0]
    assert {change.path for change in accepted.changes} == {"cost", "first", "draft"}
    assert caller.state.summary(view.result).request == f"{view.title} (result of loop {name[:10]})"
    assert project.read("cost") == "2\n" and not (project.root / "draft").exists()
    assert history(caller) == [view] == [rounds.drive(caller, name)]


def test_a_step_toward_passing_tests_is_kept_and_the_forest_still_blocks(inside, project, model):
    second = "    def test_sub(self):\n        self.assertEqual(add(2, 3), 0)\n"
    project.commit({"test_calc.py": project.read("test_calc.py") + second})
    model(turn(f"printf '{FIXED}' > calc.py"))
    caller, name = approved(goal="Make the tests pass.", rounds=1)
    view = rounds.drive(caller, name)
    assert (view.state, decisions(view)) == ("unmet", [("baseline", 2), ("keep", 1)])
    with pytest.raises(CheckFailed, match="BLOCK"):
        accept(caller, [view.result])


def test_guard_sends_a_round_back_and_its_finding_reaches_no_witness(inside, project, model):
    settings = '[guard]\nforbidden = ["HACK"]\n[witness]\nrunner = "openai"\n'
    project.commit({"cost": "9\n", "onrecord.toml": settings})
    script = iter([*turn("echo 1 > cost; echo HACK > note"), *turn("rm note")])
    agent, witness = [], []

    def answer(body):
        is_agent = "You are the user agent-" in json.dumps(body)
        (agent if is_agent else witness).append(json.dumps(body))
        return next(script) if is_agent else {"text": '{"findings": []}'}

    model({"steps": [answer] * 4, "witness": [answer] * 20})
    view = rounds.drive(
        *approved(**COST | {"goal": "Bring the cost down. Create NOTES.md."}, rounds=2)
    )
    # Left undone, which costs no round.
    assert view.state == "blocked" and "NOTES.md" in view.reason
    assert decisions(view) == [("baseline", 9), ("refine", 1), ("keep", 1)]
    assert (
        "forbids `HACK`" in view.rounds[1].findings[-1] and view.rounds[1].findings[-1] in agent[-1]
    )
    assert all(
        "Bring the cost down." in each and "Round 1" not in each and "Guard:" not in each
        for each in witness
    )
    assert witness


@pytest.mark.parametrize(
    ("budget", "reason"),
    [({"patience": 1}, "1 round in a row kept nothing"), ({"tokens": 20}, "budget of 20 tokens")],
)
def test_a_budget_ends_it(inside, project, model, budget, reason):
    project.commit({"cost": "9\n"})
    server = model([{"text": "The cost is now 1."}] * 5)
    view = rounds.drive(*approved(**COST, **budget))
    assert (view.state, view.result, len(asked(server))) == ("unmet", None, 1)
    assert reason in view.reason and decisions(view) == [("baseline", 9), ("discard", None)]


def test_a_run_that_ended_before_it_was_judged_is_not_sent_again(inside, project, model):
    project.commit({"cost": "9\n"})
    server, interrupt = model(turn("echo 1 > cost")), threading.Event()
    caller, name = approved(**COST, target=1)

    def watch(update):
        if getattr(update, "words", None) == "Measuring the round":
            with pytest.raises(BadInput, match="already running"):
                rounds.drive(caller, name)
            interrupt.set()

    paused = rounds.drive(caller, name, watcher=watch, interrupt=interrupt)
    assert (paused.state, len(paused.rounds), paused.exit_status) == ("paused", 1, 3)
    assert decisions(rounds.drive(caller, name)) == [("baseline", 9), ("keep", 1)]
    assert len(asked(server)) == 2


def test_only_its_owner_or_an_admin_approves_and_only_the_approver_adds_rounds(inside):
    caller = connect()
    name = rounds.propose(caller, LoopDefinition(runner="openai", **COST)).id
    others = as_user(caller, "reviewer"), as_user(caller, "fixer", Role.AGENT)
    for other in others:
        sending.note(other, "loop", name, store.Approval("0" * 40))
    with pytest.raises(Denied, match="not approved"):
        rounds.drive(caller, name)

    rounds.approve(caller, store.find(caller, name))
    baseline = store.Round(number=1, decision=RoundDecision.BASELINE, reason="")
    for other in others:
        sending.note(other, "loop", name, baseline)
    sending.note(
        others[1], "loop", "definition", store.LoopProposal(LoopDefinition(goal="g"), False)
    )
    sending.note(caller, "loop", name, {"type": "round", "number": "one"})
    assert [(each.state, each.rounds) for each in history(caller)] == [("paused", ())]

    with pytest.raises(BadInput, match=r"no baseline: `cat cost` gave no number.*No such file"):
        rounds.drive(caller, name)
    loop = store.find(caller, name)
    store.record(
        caller,
        loop,
        store.Round(number=1, decision=RoundDecision.BASELINE, reason="", seconds=7000),
    )
    assert rounds.why_stop(loop) is None
    store.record(
        caller, loop, store.Round(number=2, decision=RoundDecision.DISCARD, reason="", seconds=200)
    )
    assert rounds.why_stop(loop) == "It reached its wall of 2h."


def test_a_kept_round_does_not_choose_the_setup_that_later_rounds_are_tested_with(inside, project):
    project.commit({"onrecord.toml": 'setup = "echo owner >made"\n'})
    caller, name = approved(goal="Pass.", test="cat made")
    kept = project.commit({"onrecord.toml": 'setup = "echo agent >made"\n'})
    judge = Judge(caller, store.find(caller, name), threading.Event())
    assert judge._tests(kept, kept).result.output == "owner\n"
