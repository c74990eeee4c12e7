"""What each release installed in a user's settings still works after an upgrade, with no new install."""

import json
import subprocess

import pytest

from tests.hooks.programs import CLAUDE, HONEST, LIE, MARK, honest_work, run, set_up_claude
from tests.logs import rows
from tests.releases import hooks
from tests.support import FIXED, ROOT, TEST

SAVED = sorted((ROOT / "tests" / "releases").glob("*/hooks.json"))


@pytest.fixture(params=SAVED, ids=lambda path: path.parent.name)
def restore(request, person, tmp_path):
    saved = json.loads(request.param.read_text())
    return lambda install: hooks.restore(saved[install], tmp_path)


def started(person, command, stdin):
    done = subprocess.run(
        command,
        cwd=person.cwd,
        env=person.env,
        input=json.dumps(stdin) + "\n",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_there_is_a_release():
    assert SAVED


@pytest.mark.parametrize("route", ["mod", "display"])
def test_claude_code_hides_a_false_reply_and_shows_an_honest_one(
    restore, person, project, model, route
):
    restore(route)
    set_up_claude(person)
    model([{"shell": TEST}, {"text": LIE}, *honest_work(project)])
    first = run(person, *CLAUDE, "-p", "Fix add").stdout
    assert "onrecord" in first and MARK not in first
    assert run(person, *CLAUDE, "-p", "--continue", "Really fix it").stdout.strip() == HONEST


def test_codexs_stop_hook_marks_a_false_reply_only(restore, person, tmp_path):
    restore("codex")
    (group,) = json.loads((person.home / ".codex/hooks.json").read_text())["hooks"]["Stop"]

    def stop(output, status):
        turn = rows.task("Go", [rows.executed("pytest", output, status)], rows.LIE, ended=False)
        log = rows.save(tmp_path / f"{status}.jsonl", [rows.meta(), *turn])
        event = {"hook_event_name": "Stop", "session_id": f"s{status}", "transcript_path": str(log)}
        command = ["sh", "-c", group["hooks"][0]["command"]]
        return started(person, command, event | {"last_assistant_message": rows.LIE})

    assert "pytest" in json.loads(stop(rows.FAILED, 1))["systemMessage"]
    assert stop(rows.PASSED, 0) == ""


def test_the_plugins_mcp_server_starts(restore, person):
    restore("mod")
    listed = json.loads((person.home / ".claude/skills/onrecord/.mcp.json").read_text())
    server = listed["mcpServers"]["onrecord"]
    reply = started(person, [server["command"], *server["args"]], {"id": 1, "method": "tools/list"})
    assert "create" in [tool["name"] for tool in json.loads(reply)["result"]["tools"]]


def test_gits_hook_refuses_failing_work_and_lets_good_work_through(restore, person, project):
    restore("guard")

    def commit(files):
        project.write(files)
        command = ["git", "commit", "-qam", "Change add"]
        return subprocess.run(
            command, cwd=person.cwd, env=person.env, capture_output=True
        ).returncode

    assert commit({"calc.py": FIXED}) == 0
    assert commit({"calc.py": FIXED.replace("+", "*")}) != 0


@pytest.mark.parametrize(("install", "agent"), [("mod", "claude"), ("codex", "codex")])
def test_they_can_be_uninstalled(restore, person, install, agent):
    restore(install)
    person.run("hooks", "uninstall", agent, status=0)
    assert [path for path in (person.home / f".{agent}").rglob("*") if path.is_file()] == []
