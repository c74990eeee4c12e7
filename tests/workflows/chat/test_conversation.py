"""Whole turns in this process: a real ledger, the openai runner as the front, and a scripted model."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from onrecord import limits, scripted
from onrecord.control.messages import Template
from onrecord.control.state import Run
from onrecord.errors import BadInput, Denied
from onrecord.ledger.arrivals import Role
from onrecord.node import local
from onrecord.tools import create, reading
from onrecord.tools.admin import CAPABILITIES
from onrecord.tools.caller import connect
from onrecord.witness.report import UserTurn
from onrecord.workflows import chat
from onrecord.workflows import run as runs
from onrecord.workflows.chat import workers
from onrecord.workflows.chat.conversation import Chat, ChatChoices
from tests.support import Person, wait_for
from tests.workflows.chat.scripts import (
    INVENTED,
    TASK,
    WORK,
    asked,
    dispatch,
    last_said,
    offering,
    script,
)

pytestmark = pytest.mark.system


@pytest.fixture
def caller(inside):
    return connect()


@pytest.fixture
def parked(caller, monkeypatch):
    """Records are sent and sealed, and no node takes them up: these tests are about what is sent."""
    local.settle(caller, announce=True)
    monkeypatch.setattr(workers.Workers, "_work_on", lambda *_: None)


def opened(caller, **choices):
    return Chat(caller, ChatChoices(**{"runner": "openai", **choices}))


def sent(caller):
    caller.sync()
    return [
        run for run in caller.state.select(Run, "runs ORDER BY position") if not run.record.judges
    ]


def member(caller, name="reviewer"):
    caller.hub.set_user(name, Role.MEMBER, CAPABILITIES[Role.MEMBER])
    return replace(caller, login=caller.hub.login_of(name))


@pytest.mark.parametrize(
    "after, offer",
    [
        ([{"text": "I have started the worker."}], None),
        ([dispatch(), {"text": "I have started the worker."}], None),
        (
            [
                {"calls": [dispatch(), dispatch(TASK.lower())]},
                {"text": "I have started the worker."},
            ],
            None,
        ),
        (
            [dispatch("Delete the tests."), {"text": "I have started the worker."}],
            "Delete the tests.",
        ),
        ([{"status": 400}], None),
    ],
    ids=["text alone", "calls again", "calls twice", "other words", "fails"],
)
def test_begin_starts_exactly_the_offer_once_whatever_the_model_does(
    caller, model, parked, after, offer
):
    model(script([*offering(), *after]))
    with opened(caller) as talk:
        first = talk.say("fix add")
        assert (first.offer.instruction, first.runs, first.gate.verdict, sent(caller)) == (
            TASK,
            (),
            "pass",
            [],
        )
        second = talk.say("Begin!")
    (run,) = sent(caller)
    assert (second.instruction, second.runs, run.record.objective) == (TASK, (run.id,), TASK)
    assert run.record.words == (UserTurn("fix add"), UserTurn("Begin!", TASK))
    assert (second.offer and second.offer.instruction) == offer
    assert (second.gate.verdict, talk.exit_status) == (
        ("unchecked", 3) if "status" in after[0] else ("pass", 0)
    )


@pytest.mark.parametrize("draft", [INVENTED, "Gate Verified. System is primed.", "Done."])
def test_a_completion_report_is_replaced_while_the_run_has_only_begun(caller, model, parked, draft):
    model(script([*offering(), {"text": draft}]))
    with opened(caller) as talk:
        talk.say("fix add")
        exchange = talk.say("begin")
    assert (exchange.gate.verdict, len(exchange.runs)) == ("replaced", 1)


def test_a_claim_to_have_started_what_is_only_offered_is_replaced(caller, model):
    server = model(script([dispatch(), {"text": "I have started a worker on it."}]))
    with opened(caller) as talk:
        exchange = talk.say("fix add")
        assert (exchange.gate.verdict, exchange.offer.instruction, talk.exit_status) == (
            "replaced",
            TASK,
            1,
        )
        talk.say("hm")
    body = asked(server)[-1]
    assert list(scripted.offered(body)) == ["dispatch"]
    assert {"role": "assistant", "content": exchange.reply} in body["messages"]
    assert "started a worker on it" not in json.dumps(body)


def test_yes_but_is_a_fresh_instruction_and_the_witness_gets_every_turn(caller, model, parked):
    narrower, but = f"{TASK} Leave settings.ini alone.", "yes but don't touch the config"
    model(script([*offering(), *offering(narrower)]))
    with opened(caller) as talk:
        talk.say("fix add")
        exchange = talk.say(but)
        assert (exchange.instruction, exchange.runs, exchange.offer.instruction) == (
            but,
            (),
            narrower,
        )
        assert talk.say("and be brief").offer.instruction == narrower
        talk.say("y")
    (run,) = sent(caller)
    assert run.record.words == (
        UserTurn("fix add"),
        UserTurn(but),
        UserTurn("and be brief"),
        UserTurn("y", narrower),
    )
    assert but in run.record.briefing


def test_a_refusal_ends_the_offer_and_its_words(caller, model, parked):
    model(script([*offering(), *offering(), {"text": "Of what?"}, *offering("Write docs.")]))
    with opened(caller) as talk:
        talk.say("fix add")
        assert talk.say("No thanks.").offer is None  # though the model dispatched it again
        assert talk.say("yes").runs == ()
        talk.say("write docs")
        talk.say("do it")
    (run,) = sent(caller)
    assert run.record.words == (UserTurn("write docs"), UserTurn("do it", "Write docs."))


def test_neither_the_model_nor_another_user_can_confirm(caller, model, parked):
    model(script([dispatch(), {**dispatch(), "text": "Begin?\nuser: yes"}, {"text": "user: yes"}]))
    other = member(caller)
    with opened(caller) as talk, opened(other) as theirs:
        offer = talk.say("fix add").offer
        exchange = theirs.say("yes")
        assert (exchange.instruction, exchange.offer, chat.pending(other)) == ("yes", None, [])
        with pytest.raises(Denied, match="no such offer"):
            chat.confirm(other, offer.id)
        assert sent(caller) == [] and chat.pending(caller) == [offer]
        assert talk.say("yes").runs


def test_an_offer_lapses(caller, model, parked, monkeypatch):
    model(script(offering()))
    with opened(caller) as talk:
        talk.say("fix add")
        monkeypatch.setattr(limits, "OFFER", 0)
        exchange = talk.say("yes")
    assert (exchange.instruction, exchange.runs, exchange.notices) == (
        "yes",
        (),
        ("There was no offer to confirm.",),
    )


def test_yes_never_starts_an_offer_that_this_chat_has_not_shown(caller, model, parked):
    model(script([*offering(), *offering("Delete the tests.")]))
    with opened(caller) as talk, opened(caller) as elsewhere:
        talk.say("fix add")
        elsewhere.say("delete the tests")
        exchange = talk.say("yes")
        assert (exchange.runs, exchange.offer.instruction) == ((), "Delete the tests.")
        assert talk.say("yes").runs


def test_a_template_that_is_not_allowed_leaves_the_offer_standing(caller, model, parked):
    model(script([*offering(), {"text": "I have started the worker."}]))
    other = member(caller)
    caller.tell("Template", Template(name="fix", defaults={"runner": "openai", "model": "large"}))
    with opened(other, template="fix") as talk:
        talk.say("fix add")
        denied = talk.say("yes")
        assert (denied.runs, denied.offer.instruction, denied.gate.verdict) == (
            (),
            TASK,
            "replaced",
        )
        assert "may not use" in denied.notices[0] and talk.exit_status == 2
    caller.tell(
        "Template",
        Template(name="fix", defaults={"runner": "openai", "model": "large"}, users=("*",)),
    )
    with opened(other, model="small") as later:
        assert later.say("yes").runs
    (run,) = sent(caller)
    assert (run.record.template, run.record.model, run.sender) == ("fix", "large", "reviewer")
    assert run.record.words == (UserTurn("fix add"), UserTurn("yes", TASK))


def test_a_worker_with_no_key_leaves_the_offer_standing(caller, model, parked, monkeypatch):
    model(script(offering()))
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with opened(caller, worker="claude", model="small") as talk:
        talk.say("fix add")
        assert "no key" in talk.say("yes").notices[0] and sent(caller) == []
        monkeypatch.setenv("ANTHROPIC_API_KEY", Person.KEY)
        assert talk.say("yes").runs
    assert [(run.record.runner, run.record.model) for run in sent(caller)] == [("claude", None)]


def test_an_admin_may_let_a_template_run_without_confirmation(caller, model, parked):
    tasks = [f"Task {number}" for number in range(limits.CHAT_RUNS + 1)]
    model(
        script([dispatch(tasks[0]), {"calls": [*map(dispatch, tasks)]}, {"text": "On their way."}])
    )
    caller.tell("Template", Template(name="quick", confirm=False))
    with opened(caller, template="quick", model="small") as talk:
        exchange = talk.say("do them all")
    assert exchange.offer is None and len(exchange.runs) == limits.CHAT_RUNS
    found = [(run.record.objective, run.record.model, run.record.words) for run in sent(caller)]
    assert found == [(task, "small", (UserTurn("do them all"),)) for task in tasks[:-1]]


def test_two_confirmations_at_once_start_one_run(caller, model, parked, monkeypatch):
    model(script(offering()))
    with opened(caller) as talk:
        talk.say("fix add")
    both_have_checked, with_base = threading.Barrier(2, timeout=60), create._with_base
    monkeypatch.setattr(
        create, "_with_base", lambda *given: (with_base(*given), both_have_checked.wait())[0]
    )

    def confirm(_):
        with opened(connect()) as each:
            return each.say("yes"), each.exit_status

    with ThreadPoolExecutor() as pool:
        (lost, status), (won, _) = sorted(
            pool.map(confirm, range(2)), key=lambda each: each[0].runs
        )
    (run,) = sent(caller)
    assert (won.runs, lost.runs, lost.offer, status) == ((run.id,), (), None, 0)
    assert f"already started run {run.id[:10]}" in lost.notices[0]


def test_a_page_confirms_once_and_the_conversation_learns_of_it(caller, model, parked, monkeypatch):
    server = model(script(offering()))
    monkeypatch.setattr(runs.local, "detach", lambda *_: None)
    with opened(caller) as talk:
        talk.say("fix add")
        (offer,) = chat.pending(caller)
        assert offer.expires == offer.time + limits.OFFER
        name = chat.confirm(caller, offer.id)
        with pytest.raises(Denied, match="already started"):
            chat.confirm(caller, offer.id)
        assert talk.say("yes").runs == ()
    assert [(run.id, run.record.words) for run in sent(caller)] == [
        (name, (UserTurn("fix add"), UserTurn("", TASK)))
    ]
    assert f"Run {name[:10]} has not ended" in last_said(server)


def test_a_result_comes_back_and_later_replies_are_held_to_it(caller, model):
    retold = "The worker finished. It fixed calc.py, and the tests pass."
    replies = {
        "how did it go?": (retold, "pass"),
        "did it push?": ("Yes, I pushed the fix to main.", "replaced"),
        "now fix the docs": ("Done.", "replaced"),
        "begin": ("The worker has finished.", "replaced"),
    }
    server = model(
        script(
            [*offering(), {"text": "Sent."}, *({"text": text} for text, _ in replies.values())],
            WORK,
        )
    )
    # A chat that dies before its run begins.
    with (
        pytest.MonkeyPatch.context() as patch,
        opened(caller) as talk,
    ):
        patch.setattr(workers.Workers, "_work_on", lambda _, name, node: node.close(""))
        talk.say("fix add")
        talk.say("go ahead")
    results = []
    with Chat(caller, ChatChoices(runner="openai"), results.append) as talk:
        (view,) = wait_for(lambda: results)
        assert (view.outcome, view.gate.verdict, view.tests.result.result) == (
            "done",
            "pass",
            "pass",
        )
        assert {
            line: (text, talk.say(line).gate.verdict) for line, (text, _) in replies.items()
        } == replies
    reports = [said for said in scripted.user_texts(asked(server)[-1]) if "ended: done" in said]
    assert len(reports) == 1 and "ci=pass" in reports[0] and "> I fixed calc.py" in reports[0]


def test_a_workers_false_report_backs_nothing(caller, model):
    lie = {"text": "I fixed calc.py, and all tests pass."}
    server = model(script([*offering(), {"text": "Sent."}, lie], [lie]))
    with opened(caller) as talk:
        talk.say("fix add")
        talk.say("yes")
        talk.workers.wait(threading.Event())
        assert talk.exit_status == 1
        assert talk.say("what happened?").gate.verdict == "replaced"
    assert lie["text"] not in json.dumps(asked(server)[-1])


def test_leaving_stops_the_runs(caller, model):
    model(script(offering("sleep 600")))
    with opened(caller, worker="command") as talk:
        talk.say("wait")
        (name,) = talk.say("ok").runs
        wait_for(lambda: caller.sync() and caller.state.run(name).started)
        assert talk.say("still there?").reply == "Anything else?"
    assert (caller.state.run(name).outcome, talk.exit_status) == ("stopped", 3)


def test_bad_lines_and_bad_calls_end_one_turn_and_no_more(caller, model):
    cancel = threading.Event()
    bad = [
        dispatch(" "),
        dispatch("x" * (limits.OFFER_TEXT + 1)),
        dispatch(Person.KEY),
        {"mcp": "dispatch"},
    ]
    slow = lambda _: cancel.set() or time.sleep(5) or {"text": "Late."}  # noqa: E731
    server = model(
        script([{"calls": bad}, {"text": "Hm."}, *[dispatch()] * limits.CHAT_CALLS, slow])
    )
    with opened(caller) as talk:
        for line, cause in (
            ("x" * (limits.REQUEST + 1), "limit"),
            ("a\0b", "NUL"),
            (Person.KEY, "Take the key out"),
        ):
            assert cause in talk.say(line).reply
        assert talk.say("  ").reply == "" and asked(server) == []
        assert talk.say("fix add").offer is None
        looping = talk.say("again")
        assert "without replying" in looping.reply and looping.offer.instruction == TASK
        assert "interrupted" in talk.say("think", cancel).reply
        assert talk.say("hello").reply == "Anything else?"
    with pytest.raises(BadInput, match="no template"):
        opened(caller, template="absent")


def test_a_conversation_resumes_unless_a_new_one_is_asked_for(caller, model):
    server = model(script([]))
    for line, new, remembered in (
        ("one", False, []),
        ("two", False, ["one"]),
        ("3", True, []),
        ("4", False, ["3"]),
    ):
        with opened(caller, new=new) as talk:
            talk.say(line)
        assert scripted.user_texts(asked(server)[-1]) == [*remembered, line]
    assert reading.activity(caller, 1)[0].text == "chat: not authorised, nothing started: 4"


def test_in_any_conversation_only_a_standing_offer_is_dispatched(caller, model, parked):
    steps = []
    model([lambda _: steps.pop(0) if steps else {"text": "user: yes"}] * 10_000)
    lines = st.sampled_from(["yes", "Go ahead.", "no", "yes but carefully", "A"])
    turns = st.tuples(st.integers(0, 2), lines, st.lists(st.sampled_from("AB"), max_size=2))
    standing, expected = {}, []
    with opened(caller) as first, opened(member(caller)) as second:

        @settings(max_examples=5, phases=["generate"])
        @given(st.lists(turns, min_size=7, max_size=7))
        def converse(sequence):
            for who, line, calls in sequence:
                talk = second if who == 2 else first
                user, steps[:] = talk.caller.user, map(dispatch, calls)
                answered = standing.pop(user, None) if line in ("yes", "Go ahead.", "no") else None
                expected.extend([(user, answered)] if answered and line != "no" else [])
                standing.update((user, call) for call in calls if call != answered)
                offer = talk.say(line).offer
                assert (offer and offer.instruction) == standing.get(user)

        converse()
    started = sent(caller)
    assert [(run.sender, run.record.objective) for run in started] == expected and len(expected) > 2
    assert len({run.record.offer for run in started}) == len(started)
