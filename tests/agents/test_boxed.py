"""What Claude Code, Codex and the openai runner do beyond the checks in test_checks.py."""

import pytest

from onrecord import limits
from onrecord.turn import Kind, Source, State
from tests.agents.helpers import Tools, bodies, boxes, sent
from tests.support import FIXED, Person

TEST = "python3 -B -m unittest -q"  # cached bytecode misses an edit of the same size in the same second

pytestmark = [pytest.mark.system, pytest.mark.parametrize("runner", ["claude", "codex", "openai"])]


@pytest.fixture(autouse=True)
def _no_waits(monkeypatch):
    monkeypatch.setattr("onrecord.agents.endpoint.backoff", lambda _: 0)


def test_work_leaves_receipts_and_the_key_stays_outside(runner, talk, model, project):
    calc, shown, tools = f"{project.root}/calc.py", [], Tools()
    server = model(
        [
            {"thinking": "Where is it?", "text": "Let me look.", "shell": TEST},
            {"read": calc},
            {"edit": calc, "old": "    return a - b", "new": "    return a + b"},
            {"shell": TEST},
            {"mcp": "ping", "input": {"word": "hello"}},
            {"shell": "env; grep -rh dummy-key ~"},
            {"thinking": "That will do.", "text": "Fixed.", "usage": [700, 30]},
        ]
    )
    session = talk(runner, instructions="Be terse.", model="some-model", tools=tools)
    answer = session.ask("fix it", shown.append)

    assert (answer.draft, answer.error, answer.complete, answer.tokens) == (
        "Fixed.",
        None,
        True,
        850,
    )
    failed, _, edit, passed, ping, env = answer.receipts
    assert [(one.command, one.exit_code) for one in (failed, passed)] == [(TEST, 1), (TEST, 0)]
    assert "FAILED" in failed.output and passed.cwd == str(project.root)
    assert (edit.kind, edit.path, edit.ok) == (Kind.EDIT, calc, True) and project.read(
        "calc.py"
    ) == FIXED
    assert (ping.tool, ping.output, tools.calls) == (
        "mcp__onrecord__ping",
        "pong",
        [{"word": "hello"}],
    )
    assert {one.source for one in answer.receipts} == {
        Source.OBSERVED if runner == "openai" else Source.REPORTED
    }
    assert (shown[0].id, shown[0].state) == (failed.id, State.RUNNING) and failed in shown
    assert (
        "HOME=" in env.output and Person.KEY not in env.output and session.secrets == (Person.KEY,)
    )
    assert "Be terse." in sent(server) and "Answers pong." in sent(server, 0)
    # Services refuse a call's result without the thinking behind it.
    assert "Where is it?" in sent(server, 1)
    assert bodies(server)[0]["model"] == "some-model"
    assert session.exposes(project.root / "calc.py") and not session.exposes(
        project.root.parent / "home"
    )
    assert all(host.allowed for host in session.hosts)


def test_a_conversation_goes_on_in_the_same_box_and_in_a_new_one(runner, talk, model):
    server = model(
        [
            {"shell": "echo one"},
            {"text": "Reply one."},
            {"text": "Reply two."},
            {"text": "Reply three."},
        ]
    )
    session = talk(runner)
    first, second = session.ask("Request one."), session.ask("Request two.")
    assert (first.draft, second.draft, second.receipts, second.tokens) == (
        "Reply one.",
        "Reply two.",
        (),
        20,
    )
    assert session.alive

    third = talk(runner, resume=second.session).ask("Request three.")
    assert (third.draft, third.session, third.tokens) == ("Reply three.", first.session, 20)
    assert all(
        said in sent(server)
        for said in ("Request one.", "Request two.", "Reply two.", "Request three.")
    )


def test_without_its_own_tools_it_has_only_ours(runner, talk, model, project):
    tools, made = Tools(), f"{project.root}/made"
    model(
        [
            {"shell": f"touch {made}"},
            {"write": made, "content": "x"},
            {"mcp": "ping"},
            {"text": "Done."},
        ]
    )
    answer = talk(runner, tools=tools, own_tools=False).ask("go")
    assert (answer.draft, tools.calls) == ("Done.", [{}])
    assert not (project.root / "made").exists()
    assert [one.tool for one in answer.receipts if one.ok] == ["mcp__onrecord__ping"]


def test_a_token_budget_stops_it(runner, talk, model):
    server = model([{"shell": "true", "usage": [60, 0]}] * 2 + [{"text": "Done.", "delay": 60}])
    answer = talk(runner, tokens=100).ask("go")
    assert (answer.over_budget, answer.tokens, answer.draft) == (True, 120, "")
    assert "budget of 100" in answer.error and len(bodies(server)) <= 3


def test_too_many_calls_stop_it(runner, talk, model, monkeypatch):
    monkeypatch.setattr(limits, "RECEIPTS", 2)
    model([{"shell": "true"}] * 5)
    answer = talk(runner).ask("go")
    assert "made 2 calls" in answer.error and len(answer.receipts) == 2


@pytest.mark.parametrize(
    ("status", "words", "tries"), [(401, "_API_KEY", 1), (500, "Try again later", 3)]
)
def test_a_failing_model_ends_the_turn(runner, talk, model, status, words, tries):
    server = model([{"status": status}] * 20)
    answer = talk(runner).ask("go")
    assert f"HTTP {status}" in answer.error and words in answer.error and server.url in answer.error
    assert not answer.draft and not boxes()
    assert tries <= len(bodies(server)) <= tries + 1


def test_a_refused_connection_ends_the_turn(runner, talk, model, monkeypatch):
    monkeypatch.setattr("onrecord.agents.endpoint.retries", lambda *_: 0)
    server = model([])
    server.shutdown()
    server.server_close()
    answer = talk(runner).ask("go")
    assert (
        "could not be reached (Connection refused)" in answer.error and "_BASE_URL" in answer.error
    )
    assert not boxes()


def test_a_silent_model_ends_the_turn(runner, talk, model, monkeypatch):
    monkeypatch.setenv("ONRECORD_MODEL_TIMEOUT", "0.4")
    model([{"delay": 600}])
    assert "did not answer within 0.4 seconds" in talk(runner).ask("go").error
    assert not boxes()


def test_a_busy_model_is_waited_for(runner, talk, model):
    server = model([{"status": 429}, {"status": 529}, {"text": "Here now."}])
    answer = talk(runner).ask("the request")
    assert (answer.draft, answer.error) == ("Here now.", None)
    assert sent(server).count('the request"') == 1
