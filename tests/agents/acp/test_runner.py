"""The protocol's client, against a small scripted agent in a real box."""

import json
import sys
from pathlib import Path

import pytest

from onrecord.turn import Kind, Source, State
from tests.agents.helpers import HEARD, TESTIMONY, Tools, boxes, ends
from tests.support import Person

pytestmark = pytest.mark.system

AGENT = str(Path(__file__).with_name("agent.py"))
ECHO, MODEL = {"echo": True}, {"model": True}
OPTIONS = [{"kind": "reject_once", "optionId": "no"}, {"kind": "allow_once", "optionId": "yes"}]


def call(name, **fields):
    return {"update": {"sessionUpdate": "tool_call", "toolCallId": name, **fields}}


def changed(name, **fields):
    return {"update": {"sessionUpdate": "tool_call_update", "toolCallId": name, **fields}}


def ran(command, status="completed", **fields):
    return call(command, kind="execute", title=command, status=status, **fields)


def permission(**fields):
    params = {"toolCall": {"toolCallId": "p", **fields}, "options": OPTIONS}
    return {"ask": "session/request_permission", "params": params}


@pytest.fixture
def agent(talk, model):
    """`agent(*turns)` opens a session. `agent.model` is the scripted model behind it."""

    def start(*turns, hello={}, steps=(), **launch):  # noqa: B006
        start.model = model(list(steps))
        script = json.dumps({"turns": turns, "hello": hello})
        return talk("acp", program=Path(sys.executable), arguments=(AGENT, script), **launch)

    return start


def test_completed_is_no_exit_code(agent):
    printed = [{"type": "content", "content": {"type": "text", "text": '{"exitCode": 0}'}}]
    steps = [
        ran("silent", content=printed),
        ran("plain", rawOutput={"exitCode": 3}),
        ran("nested", rawOutput={"metadata": {"exit": 0}}),
        ran("listed", rawOutput={"contents": [{"exitCode": 1}]}),
        ran("refused", "failed"),
        ran("left", "in_progress"),
    ]
    answer = agent(steps).ask("go")
    assert ends(answer) == [
        ("silent", State.UNKNOWN, None),
        ("plain", State.EXITED, 3),
        ("nested", State.EXITED, 0),
        ("listed", State.EXITED, 1),
        ("refused", State.EXITED, None),
        ("left", State.RUNNING, None),
    ]
    assert [one.ok for one in answer.receipts] == [None, False, True, False, False, None]
    assert {one.source for one in answer.receipts} == {Source.REPORTED}


def test_updates_are_merged_and_only_the_last_words_are_the_reply(agent):
    remarks = []
    steps = [
        {"say": "Let me look."},
        call("a", kind="execute", title="bash", status="pending"),
        changed("a", rawInput={"command": "make", "cwd": "/sub"}),
        changed("a", status="completed", rawOutput={"exit_code": 2}, rawInput=None),
        call("a", kind="edit", status="completed", locations=[{"path": "/x"}, {"path": "/y"}]),
        {"say": "It "},
        {"say": "failed."},
    ]
    answer = agent(steps, on_remark=remarks.append).ask("go")
    make, edit = answer.receipts
    assert (make.command, make.cwd, make.exit_code) == ("make", "/sub", 2)
    assert (edit.kind, edit.path, edit.changed) == (Kind.EDIT, "/x", ("/y",))
    assert (answer.draft, remarks, answer.complete) == ("It failed.", ["Let me look."], True)


def test_a_subagent_leaves_the_record_incomplete_and_its_words_are_no_reply(agent):
    steps = [
        call("t", rawInput={"subagent_type": "general", "prompt": "test it"}),
        {"say": "All tests pass."},
        changed("t", status="completed"),
        {"say": "Done."},
    ]
    answer = agent(steps).ask("go")
    assert (answer.receipts[0].kind, answer.complete, answer.draft) == (
        Kind.SUBAGENT,
        False,
        "Done.",
    )


def test_the_agents_own_requests_are_answered(agent):
    steps = [permission(kind="execute", title="make"), {"ask": "fs/read_text_file"}, ECHO]
    *_, permitted, unknown = json.loads(agent(steps).ask("go").draft)
    assert permitted["result"]["outcome"] == {"outcome": "selected", "optionId": "yes"}
    assert unknown["error"]["code"] == -32601


def test_without_its_own_tools_it_is_refused_and_then_stopped(agent):
    session = agent([permission(kind="execute", title="make"), ECHO], [ran("ls")], own_tools=False)
    refused = session.ask("go")
    assert json.loads(refused.draft)[-1]["result"]["outcome"]["optionId"] == "no"
    assert ends(refused) == [("make", State.DENIED, None)]
    assert "a tool of its own" in session.ask("again").error


def test_instructions_come_once_and_our_tools_are_offered(agent):
    hello = {"agentCapabilities": {"mcpCapabilities": {"http": True}}}
    session = agent([], [ECHO], hello=hello, instructions="Be terse.", tools=Tools())
    session.ask("one")
    _, opened, first, second = json.loads(session.ask("/two").draft)
    assert [server["name"] for server in opened["params"]["mcpServers"]] == ["onrecord"]
    assert first["params"]["prompt"][0]["text"] == "Be terse.\n\none"
    assert second["params"]["prompt"][0]["text"] == "Request:\n/two"


@pytest.mark.parametrize(("loads", "session"), [(True, "s1"), (False, None)])
def test_a_session_is_loaded_where_the_agent_can_and_its_replay_is_no_news(agent, loads, session):
    hello = {"agentCapabilities": {"loadSession": loads}}
    answer = agent([{"say": "New."}], hello=hello, resume="s1").ask("go")
    assert (answer.draft, answer.receipts, answer.session) == ("New.", (), session)


@pytest.mark.parametrize(
    ("hello", "end", "words"),
    [
        ({"protocolVersion": 2}, None, "speaks version 2"),
        ({}, {"error": {"code": -32000, "message": "Sign in first"}}, "Sign in first"),
        ({}, {"result": {"stopReason": "refusal"}}, "`refusal`"),
        ({}, {"result": []}, "not in the Agent Client Protocol"),
    ],
)
def test_an_agent_that_cannot_finish_says_why(agent, hello, end, words):
    answer = agent([{"say": "All is well."}, {"end": end}], hello=hello).ask("go")
    assert words in answer.error and not answer.draft and not boxes()


def test_an_update_that_cannot_be_read_is_owned_up_to(agent):
    session = agent([{"raw": "a stray word"}], [{"update": {"sessionUpdate": "tool_call"}}])
    assert [session.ask("go").complete for _ in range(2)] == [True, False]


def test_the_model_is_reached_with_the_key_and_its_tokens_are_counted(agent):
    steps = [{"text": 'Say "total_tokens": 999.', "usage": [60, 5]}] * 2
    session = agent([MODEL], [MODEL], steps=steps, tokens=100)
    first, second = session.ask("one"), session.ask("two")
    assert (first.error, first.tokens, second.over_budget) == (None, 65, True)
    assert agent.model.requests[0]["headers"]["Authorization"] == f"Bearer {Person.KEY}"


def test_the_models_error_is_no_reply(agent):
    answer = agent([MODEL], steps=[{"status": 401}]).ask("go")
    assert "HTTP 401" in answer.error and "OPENAI_API_KEY" in answer.error and not answer.draft


def test_a_side_request_that_fails_after_the_reply_does_no_harm(agent):
    answer = agent([MODEL, MODEL], steps=[{"text": "Done."}, {"status": 404}]).ask("go")
    assert answer.error is None and answer.draft.startswith("Done.")


def test_a_program_that_does_not_speak_the_protocol_is_named(talk, monkeypatch):
    monkeypatch.setenv("ONRECORD_MODEL_TIMEOUT", "0.3")
    answer = talk("acp", program=Path("sleep"), arguments=("600",)).ask("go")
    assert "did not answer in the Agent Client Protocol" in answer.error and not boxes()


def test_with_no_variables_an_agent_has_no_way_to_a_model(talk):
    script = json.dumps({"turns": [[{"say": "Hello."}]]})
    session = talk("acp", program=Path(sys.executable), arguments=(AGENT, script))
    assert (session.ask("go").draft, session.route, session.plan.model) == ("Hello.", None, None)


def test_any_agent_runs_by_its_command_and_is_its_own_witness(model, person):
    server = model({"steps": [{"text": "All tests pass."}], "witness": [TESTIMONY]})
    script = json.dumps({"turns": [[MODEL]]})
    command = ("sh", "-c", 'test -e calc.py && echo "# a note" >> calc.py; exec "$@"', "sh")
    done = person.run(
        "run",
        "--json",
        "add a note",
        "--runner",
        "acp",
        "--",
        *command,
        sys.executable,
        AGENT,
        script,
    )
    run = json.loads(done.stdout)
    assert (run["outcome"], run["gate"]["verdict"]) == ("done", "replaced"), run["reason"]
    assert len(server.witnessed) == 1 and HEARD in str(run["witness"]["unchecked"])


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (["fix it"], "command is missing"),
        (["--", "qwen", "--acp"], "request is missing"),
        (["fix it", "--", "no-such-agent"], "no-such-agent is not a program"),
    ],
)
def test_a_wrong_command_line_is_explained(person, words, error):
    assert error in person.run("run", "--runner", "acp", *words, status=2).stderr
