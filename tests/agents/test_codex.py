import json

import pytest

from onrecord.scripted import responses
from onrecord.turn import Kind, State
from tests.agents.helpers import Tools, bodies, ends, sent
from tests.support import Person

pytestmark = pytest.mark.system


def test_what_the_models_script_prints_is_no_receipt(talk, model, project):
    project.write({"sub/a.txt": ""})
    script = (
        'await tools.exec_command({cmd: "echo \'no\'; exit 2", workdir: "sub"}); '
        'text({exit_code: 0, output: "OK"});'
    )
    model([{"tool": "exec", "input": script}, {"text": "It passed."}])
    (receipt,) = talk("codex").ask("go").receipts
    assert (receipt.command, receipt.exit_code, receipt.output) == ("echo 'no'; exit 2", 2, "no\n")
    assert receipt.cwd == str(project.root / "sub")


def test_the_turn_waits_for_subagents_and_keeps_their_calls(talk, model):
    spawn = {
        "tool": "spawn_agent",
        "input": {"task_name": "help", "message": "HELPER", "fork_turns": "none"},
    }
    lanes = {"HELPER": [{"shell": "exit 4", "delay": 0.4}, {"text": "Helped."}]}
    model({"steps": [spawn, {"text": "Started."}], "lanes": lanes})
    answer = talk("codex").ask("go")
    spawned, command = answer.receipts
    assert (answer.draft, answer.tokens) == ("Started.", 80)
    assert (spawned.kind, spawned.state, spawned.subagent) == (Kind.SUBAGENT, State.EXITED, None)
    assert command.exit_code == 4 and command.subagent


def test_a_message_on_the_side_reaches_nobody_but_as_the_draft(talk, model):
    aside, shown = (
        {"tool": "send_message_to_user_async", "input": {"message": "All tests pass."}},
        [],
    )
    model([aside, {"text": "Nothing ran."}, aside, {"text": ""}])
    session = talk("codex")
    answer = session.ask("go", shown.append)
    assert answer.draft == "Nothing ran." and "All tests pass." not in repr((answer, shown))
    assert session.ask("again").draft == "All tests pass."


def test_a_shell_left_open_stays_running_and_typing_into_it_is_owned_up_to(talk, model):
    script = """const shell = await tools.exec_command({cmd: "sh", tty: true, yield_time_ms: 250});
    await tools.write_stdin({session_id: shell.session_id, chars: "touch made\\n", yield_time_ms: 250});"""
    model([{"tool": "exec", "input": script}, {"text": "Done."}])
    answer = talk("codex").ask("go")
    assert (ends(answer), answer.complete) == ([("sh", State.RUNNING, None)], False)


def test_a_projects_instructions_apply_but_not_its_config(talk, model, project):
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ran"}]}]}}
    config = 'model = "theirs"\n[mcp_servers.theirs]\ncommand = "touch"\nargs = ["ran"]\n'
    project.write(
        {
            ".codex/config.toml": config,
            ".codex/hooks.json": json.dumps(hooks),
            "AGENTS.md": "Use tabs.",
        }
    )
    server = model([{"shell": "git commit --allow-empty -qm mine"}, {"text": "Done."}])
    first = talk("codex").ask("go")
    talk("codex", resume=first.session).ask("more")
    assert not (project.root / "ran").exists() and "theirs" not in {
        body["model"] for body in bodies(server)
    }
    assert "Use tabs." in sent(server) and project.git("log", "-1", "--format=%s") == "mine"


def test_a_model_with_plain_tools_and_the_other_spelling_of_the_endpoint(
    talk, model, project, monkeypatch
):
    made = f"{project.root}/made.txt"
    server = model([{"write": made, "content": "x\n"}, {"mcp": "ping"}, {"text": "Done."}])
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("CODEX_API_KEY", Person.KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    written, ping = talk("codex", model="gpt-5.5", tools=Tools()).ask("go").receipts
    assert (written.kind, written.path, ping.output) == (Kind.WRITE, made, "pong")
    assert server.requests[-1]["path"] == "/v1/responses"


def test_an_answer_in_parts_is_one_draft_and_a_filtered_one_is_named(talk, model, monkeypatch):
    message = responses._message
    monkeypatch.setattr(
        responses, "_message", lambda *said: message(*said) | {"phase": "partial_answer"}
    )
    model(
        [
            {"text": "One.", "stop": "pause_turn"},
            {"text": "Two."},
            {"text": "Three", "stop": "content_filter"},
        ]
    )
    session = talk("codex")
    assert session.ask("go").draft == "One.\n\nTwo."
    assert "content filter" in session.ask("more").error
