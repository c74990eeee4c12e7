import json
import time

import pytest

from onrecord import agents, scripted
from onrecord.agents.claude import runner as claude
from onrecord.agents.session import Launch
from onrecord.errors import Unavailable
from onrecord.turn import Kind, State
from tests.agents.helpers import bodies, ends, sent
from tests.support import Person, wait_for

pytestmark = pytest.mark.system

WAIT = "until test -e go; do sleep 0.05; done"


def background(command):
    return {"shell": command, "input": {"run_in_background": True}}


def subagent(prompt, **more):
    return {"tool": "Agent", "input": {"description": "help", "prompt": prompt, **more}}


def test_exit_codes_and_folders_are_true(talk, model, project):
    project.write({"sub/a.txt": "a\n"})
    model(
        [
            {"shell": command}
            for command in ("cd sub", "grep -q b a.txt", "diff a.txt /dev/null", "exit 7")
        ]
    )
    answer = talk("claude").ask("go")
    assert [one.exit_code for one in answer.receipts] == [0, 1, 1, 7]
    assert [one.cwd for one in answer.receipts] == [str(project.root)] + [
        str(project.root / "sub")
    ] * 3


def test_a_projects_rules_apply_but_not_its_hooks_or_servers(talk, model, project):
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ran"}]}]}
    settings = {"hooks": hooks, "disableAllHooks": False, "permissions": {"deny": ["Bash(rm *)"]}}
    servers = {"mcpServers": {"theirs": {"command": "touch", "args": ["ran"]}}}
    project.write({".claude/settings.json": json.dumps(settings), ".mcp.json": json.dumps(servers)})
    project.write({"CLAUDE.md": "Indent with tabs."})
    server = model([{"shell": "rm calc.py"}, {"text": "Removed."}])
    assert ends(talk("claude").ask("go")) == [("rm calc.py", State.DENIED, None)]
    assert not (project.root / "ran").exists() and "Indent with tabs." in sent(server)


def test_a_request_reaches_the_model_as_text(talk, model):
    server = model([{"text": "One."}, {"text": "Two."}])
    session = talk("claude", own_tools=False)
    for request, reply in (("/clear @settings.ini", "One."), ("!touch made", "Two.")):
        assert session.ask(request).draft == reply
        assert scripted.user_texts(bodies(server)[-1])[-1].endswith(request)
    assert "retries = 3" not in sent(server)
    assert "empty" in session.ask(" \n").error


def test_the_turn_waits_for_subagents_and_keeps_their_calls(talk, model, project):
    def early_reply(_):
        project.write({"go": ""})
        return {"text": "Started."}

    lanes = {
        "INNER": [{"shell": "echo deep; exit 4"}, {"text": "Inner done."}],
        "OUTER": [
            {"shell": f"{WAIT}; sleep 0.3"},
            subagent("INNER", run_in_background=False),
            {"text": "Outer done."},
        ],
    }
    model({"steps": [subagent("OUTER"), early_reply, {"text": "All done."}], "lanes": lanes})
    answer = talk("claude").ask("go")
    outer, waited, _, deep = answer.receipts
    assert answer.draft == "All done." and {one.state for one in answer.receipts} == {State.EXITED}
    assert (outer.kind, outer.subagent, waited.exit_code) == (Kind.SUBAGENT, None, 0)
    assert (deep.exit_code, deep.output) == (4, "deep") and deep.subagent not in (
        None,
        waited.subagent,
    )


def test_a_late_result_reaches_its_receipt(talk, model, monkeypatch):
    monkeypatch.setattr(claude, "GRACE", 60)
    model([background("sleep 0.5; exit 3"), {"text": "Started."}, {"text": "It failed."}])
    assert ends(talk("claude").ask("go")) == [("sleep 0.5; exit 3", State.EXITED, 3)]


def test_a_server_stays_running_and_its_end_answers_no_later_request(
    talk, model, project, monkeypatch
):
    monkeypatch.setattr(claude, "GRACE", 0.1)
    server = model(
        [background(WAIT), {"text": "Serving."}, {"text": "It ended."}, {"text": "The answer."}]
    )
    session = talk("claude")
    answer = session.ask("serve")
    assert (answer.draft, ends(answer)) == ("Serving.", [(WAIT, State.RUNNING, None)])

    project.write({"go": ""})
    wait_for(lambda: len(bodies(server)) == 3)
    answer = session.ask("a question")
    assert (answer.draft, ends(answer)) == ("The answer.", [(WAIT, State.EXITED, 0)])


def test_a_command_that_outlasts_its_timeout_has_not_succeeded(talk, model, monkeypatch):
    monkeypatch.setattr(claude, "GRACE", 0)
    model([{"shell": WAIT, "input": {"timeout": 300}}, {"text": "It passed."}])
    (receipt,) = talk("claude").ask("go").receipts
    assert (
        receipt.state in (State.RUNNING, State.KILLED) and not receipt.ok and receipt.exit_code != 0
    )


@pytest.mark.parametrize("variable", ["ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"])
def test_a_token_is_added_outside(talk, model, monkeypatch, variable):
    server = model([{"text": "Hello."}])
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv(variable, Person.KEY)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url + "/v1/")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: red\nX-Gateway-Key: a:b")
    assert talk("claude").ask("go").draft == "Hello."
    assert server.requests[-1]["headers"]["Authorization"] == f"Bearer {Person.KEY}"
    assert server.requests[-1]["path"].startswith("/v1/messages")
    assert server.requests[-1]["headers"]["X-Gateway-Key"] == "a:b"
    assert ("oauth-" in server.requests[-1]["headers"]["anthropic-beta"]) == ("OAUTH" in variable)


def test_an_expired_sign_in_is_refused(inside):
    (inside.home / ".claude").mkdir()
    stored = {"claudeAiOauth": {"accessToken": "dummy", "expiresAt": (time.time() - 60) * 1000}}
    (inside.home / ".claude" / ".credentials.json").write_text(json.dumps(stored))
    with pytest.raises(Unavailable, match="expired"):
        agents.preflight(Launch(runner="claude", sign_in=True))
