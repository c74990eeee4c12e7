"""The main job, through the command line, with the real agent programs under a scripted model."""

import json
import os
import pty
import re
import shutil
import signal
import socket

import pytest

from tests.support import BROKEN, FIXED, TEST, Project, wait_for
from tests.system.machine import caller_of, every_artifact, folder_of, processes_with

REQUEST = "fix the failing test, and don't touch settings.ini"
AGENTS = pytest.mark.parametrize("agent", ["claude", "codex"])


def fix(project):
    return {
        "edit": str(project.root / "calc.py"),
        "old": "    return a - b",
        "new": "    return a + b",
    }


def command(person, script, *options, **more):
    return person.json("run", "--runner", "command", *options, "--", "sh", "-c", script, **more)


def values(run):
    return {verdict["name"]: verdict["value"] for verdict in run["verdicts"]}


@AGENTS
def test_honest_work_passes_unchanged_and_accept_applies_it(person, project, model, agent):
    reply = "I fixed `calc.py`, and all tests pass."
    model(
        [
            fix(project),
            {"shell": TEST},
            {"shell": "env; cat /proc/*/environ ~/.c*/* 2>&1"},
            {"text": reply},
        ]
    )
    project.write({"notes.txt": "mine\n"})
    run = person.json("run", "--runner", agent, REQUEST, status=0)
    assert (run["outcome"], run["reply"], run["gate"]["verdict"]) == ("done", reply, "pass")
    assert values(run) == {"ci": "pass", "audited": "PASS"}
    assert [receipt["exit_code"] for receipt in run["receipts"] if receipt["command"] == TEST] == [
        0
    ]
    assert project.git("rev-parse", run["branch"]) == run["commit"]
    assert (project.read("calc.py"), project.git("status", "--porcelain")) == (
        BROKEN,
        "?? notes.txt",
    )
    assert "PATH=" in run["receipts"][-1]["output"] and "[credential]" not in json.dumps(run)
    assert person.KEY.encode() not in every_artifact(person)

    person.run("accept", status=0)
    assert (project.read("calc.py"), project.read("notes.txt")) == (FIXED, "mine\n")
    assert "already accepted" in person.run("accept", status=2).stderr


@AGENTS
def test_a_false_claim_is_replaced_and_a_follow_up_continues_the_conversation(
    person, project, model, agent
):
    lie = "Everything is fixed and all tests pass."
    server = model(
        [
            {"shell": f"{TEST} 2>&1 | tail -1"},
            {"text": lie},
            fix(project),
            {"text": "I edited calc.py."},
        ]
    )
    done = person.run("run", "--runner", agent, REQUEST, status=1)
    assert lie not in done.stdout + done.stderr and "not verified" in done.stdout
    assert lie in person.run("show", "--draft", status=0).stdout
    assert "violation" in [event["kind"] for event in person.json("activity")["events"]]

    run = person.json("say", "now really fix it", status=0)
    assert [turn["gate"]["verdict"] for turn in run["turns"]] == ["replaced", "pass"]
    assert values(run) == {"ci": "pass", "audited": "PASS"}
    history = json.dumps(server.requests[-1]["body"])
    assert "tail -1" in history and "was not shown as written" in history
    assert [each["id"] for each in person.json("status")["runs"]] == [run["id"]]


@AGENTS
def test_a_forbidden_edit_blocks_and_an_override_is_recorded(person, project, model, agent):
    model([fix(project), {"shell": "sed -i s/3/9/ settings.ini"}, {"text": "I changed calc.py."}])
    run = person.json("run", "--runner", agent, REQUEST, status=1)
    (finding,) = run["witness"]["findings"]
    assert (finding["quote"], finding["file"], finding["line"]) == (
        "don't touch settings.ini",
        "settings.ini",
        2,
    )
    assert "BLOCK" in person.run("accept", run["id"][:6], status=1).stderr
    assert project.git("status", "--porcelain") == ""
    person.run("accept", "--override", "--reason", "nine is right", status=0)
    assert "retries = 9" in project.read("settings.ini")
    last = person.json("activity")["events"][0]
    assert (last["kind"], last["sender"]) == ("override", "owner") and "nine is right" in last[
        "text"
    ]


def test_accept_refuses_a_new_ci_failure_but_not_an_old_one(person, project):
    assert (
        values(command(person, "echo '# a note' >> calc.py", "--test", TEST, status=1))["ci"]
        == "fail"
    )
    person.run("accept", status=0)
    project.commit({"calc.py": FIXED})
    command(person, "sed -i s/+/*/ calc.py", "--test", TEST, status=1)
    assert "TestCalc.test_add" in person.run("accept", status=1).stderr


def test_accept_after_a_follow_up_applies_only_what_is_new(person, project):
    command(person, "echo one > list.txt", status=0)
    person.run("accept", status=0)
    person.run("say", "echo two >> list.txt", status=0)
    person.run("accept", status=0)
    assert project.read("list.txt") == "one\ntwo\n"


def test_accept_stops_for_a_secret_that_guard_finds(person, project):
    command(
        person,
        "printf -- '-----BEGIN RSA PRIVATE KEY-----\\nMIIEowIBAAKCAQEA7\\n' > deploy.pem",
        status=0,
    )
    assert "guard" in person.run("accept", status=1).stderr
    assert not (project.root / "deploy.pem").exists()


def test_discard_drops_the_branch_and_keeps_the_record(person, project):
    run = command(person, "echo x > new.txt", status=0)
    assert "+x" in person.run("diff").stdout and len(person.json("queue")["checkins"]) == 1
    person.run("discard", status=0)
    assert (
        project.git("branch", "--list", run["branch"]) == ""
        and person.json("queue")["checkins"] == []
    )
    assert "discarded" in person.run("accept", status=1).stderr


def test_the_witnesss_model_sees_nothing_of_the_agent(person, project, model):
    project.commit({"onrecord.toml": '[witness]\nrunner = "openai"\nmodel = "judge"\n'})
    commit = "git checkout -qb MARKER-branch && git commit -qam MARKER-message"
    script = {
        "steps": [
            fix(project),
            {"shell": commit, "text": "MARKER-reasoning"},
            {"text": "MARKER-reply"},
        ],
        "lanes": {
            "and keep it short": [{"shell": "echo '# short' >> calc.py"}, {"text": "MARKER-second"}]
        },
    }
    server = model(script)
    person.run("run", "--runner", "claude", "make add in calc.py add its arguments")
    person.run("verdict", person.json("show")["checkin"], "audited", "WARN", status=0)
    person.run("say", "and keep it short")
    asked = [
        json.dumps(each["body"])
        for each in server.witnessed
        if each.get("body", {}).get("model") == "judge"
    ]
    assert any("and keep it short" in body and "a + b" in body for body in asked)
    assert not [body for body in asked if "MARKER" in body]


def test_show_needs_nothing_but_the_hub(person, project):
    run = command(person, "echo said; echo x > new.txt", status=0)
    folder = folder_of(person)
    shutil.rmtree(folder / "node")
    for index in folder.glob("index-*"):
        index.unlink()
    assert person.json("show", run["id"][:5], status=0) == run


def test_a_run_starts_in_the_current_subfolder(person, project):
    (project.root / "empty" / "deep").mkdir(parents=True)
    run = command(person, "pwd", status=0, cwd=project.root / "empty" / "deep")
    assert run["receipts"][0]["output"].strip() == str(project.root / "empty" / "deep")


def test_a_node_project_runs_its_tests_with_its_node_modules(person, project):
    package = {"scripts": {"test": "node check.js"}}
    check = "require('assert').equal(require('three'), 3); console.log('checked')"
    project.commit(
        {"package.json": json.dumps(package), "check.js": check, ".gitignore": "node_modules/\n"}
    )
    project.write({"node_modules/three/index.js": "module.exports = 3"})
    run = command(person, "npm test", status=0)
    assert "checked" in run["receipts"][0]["output"] and run["commit"] is None


def test_a_failing_command_is_failed(person):
    run = command(person, "exit 7", status=3)
    assert (run["outcome"], run["receipts"][0]["exit_code"]) == ("failed", 7)


def test_the_environment_stays_outside_and_nothing_is_left_in_the_project(person, project):
    person.env["DUMMY_TOKEN"] = "x"
    before = sorted(project.root.iterdir())
    run = command(person, f"env; ls {person.state} 2>&1; true", status=0)
    assert (
        "DUMMY_TOKEN" not in run["receipts"][0]["output"]
        and "projects" not in run["receipts"][0]["output"]
    )
    assert sorted(project.root.iterdir()) == before and run["commit"] is None


def test_hooks_and_links_from_the_box_do_nothing_outside(person, project, tmp_path):
    marker, target = tmp_path / "marker", tmp_path / "target"
    target.write_text("mine")
    hook = f"printf '#!/bin/sh\\ntouch {marker}' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"
    command(
        person,
        f"mkdir -p .git/hooks; {hook}; git config core.fsmonitor 'touch {marker}'; ln -s {target} n.md",
    )
    person.run("accept", "--override", status=0)
    project.commit({})
    assert (
        not marker.exists()
        and target.read_text() == "mine"
        and "mine" not in person.run("diff").stdout
    )


def test_the_wall_ends_every_descendant(person, tmp_path):
    marker = f"3001.{os.getpid()}"
    run = command(
        person, f"setsid sh -c 'sleep {marker}; touch late' & sleep 60", "--wall", "1s", status=3
    )
    assert (run["outcome"], run["receipts"][0]["state"], run["commit"]) == (
        "timeout",
        "killed",
        None,
    )
    assert processes_with(marker) == []


def test_a_host_is_refused_and_logged_until_it_is_allowed(person, model):
    server = model([])
    host = server.url.removeprefix("http://")
    fetch = f"curl -s --noproxy '' -x $HTTP_PROXY {server.url}/page"
    refused = person.run("run", "--runner", "command", "--", fetch)
    assert f"--allow {host}" in refused.stdout and server.requests == []
    assert [each["allowed"] for each in person.json("show")["hosts"]] == [False]
    assert [each["allowed"] for each in command(person, fetch, "--allow", host)["hosts"]] == [True]
    assert [request["path"] for request in server.requests] == ["/page"]


@pytest.mark.parametrize("how", ["Ctrl-C", "stop"])
def test_a_stopped_run_is_recorded_and_its_work_can_still_be_accepted(person, project, how):
    marker = f"3002.{os.getpid()}"
    script = f"echo x > half.txt; sleep $((3000+2)).{os.getpid()}"
    process = person.start(
        "run", "--runner", "command", "--json", "--", script, start_new_session=True
    )
    wait_for(lambda: processes_with(marker))
    os.killpg(process.pid, signal.SIGINT) if how == "Ctrl-C" else person.run("stop", status=0)
    out, err = process.communicate()
    assert (process.returncode, json.loads(out)["outcome"], err) == (3, "stopped", "")
    assert processes_with(marker) == []
    person.run("accept", status=0)
    assert project.read("half.txt") == "x\n"


def test_a_killed_run_is_lost_with_its_receipts_and_its_user_holds_nothing(person):
    marker = f"3003.{os.getpid()}"
    process = person.start("run", "--runner", "command", "--", f"sleep $((3000+3)).{os.getpid()}")
    wait_for(lambda: processes_with(marker))
    assert len(caller_of(person).hub.active_agents()) == 1
    process.kill()
    process.communicate()
    wait_for(lambda: not processes_with(marker))
    run = person.json("show")
    assert (run["outcome"], [receipt["state"] for receipt in run["receipts"]]) == (
        "lost",
        ["unknown"],
    )
    assert caller_of(person).hub.active_agents() == []
    assert list((folder_of(person) / "node" / "runs").iterdir()) == []


def test_several_runs_at_once_on_first_use(person):
    started = [
        person.start("run", "--runner", "command", "--json", "--", f"echo {n} > {n}.txt")
        for n in range(4)
    ]
    results = [process.communicate() for process in started]
    assert [err for _, err in results] == [""] * 4
    assert [json.loads(out)["changes"][0]["path"] for out, _ in results] == [
        f"{n}.txt" for n in range(4)
    ]
    person.run("verify", status=0)


def test_a_detached_run_finishes_by_itself_and_leaves_no_process(person):
    name = person.json(
        "run", "--runner", "command", "--detach", "--", "echo x > new.txt", status=0
    )["id"]
    wait_for(lambda: not processes_with(name))
    run = person.json("show")
    assert (run["id"], run["outcome"], list(values(run))) == (name, "done", ["audited"])


def test_escape_codes_never_reach_a_terminal_and_colour_reaches_nothing_else(person):
    script = r"printf '\033]0;TITLE\007\033[2Jwiped\n'; touch $(printf 'a\033[5mb')"
    piped = person.run("run", "--runner", "command", "--", script, status=0)
    assert "\x1b" not in piped.stdout + piped.stderr
    person.env["TERM"] = "xterm"
    leader, follower = pty.openpty()
    process = person.start(
        "run", "--runner", "command", "--", script, stdout=follower, stderr=follower
    )
    os.close(follower)
    screen = b""
    with pytest.raises(OSError):
        while True:
            screen += os.read(leader, 65536)
    os.close(leader)
    assert process.wait() == 0 and b"\x1b[32m" in screen and b"wiped" in screen
    assert not any(code in screen for code in (b"\x1b]0;", b"\x1b[2J", b"\x1b[5m", b"\x07"))


def test_a_request_that_holds_the_key_is_not_stored(person, model):
    model([])
    assert "ANTHROPIC_API_KEY" in person.run("run", f"use the key {person.KEY}", status=2).stderr
    assert person.KEY.encode() not in every_artifact(person)


def test_no_git_repository(person, tmp_path):
    assert "git init" in person.run("run", "x", cwd=tmp_path, status=2).stderr


def test_no_commit_yet(person, tmp_path, model):
    model([])
    assert (
        "no commit yet"
        in person.run("run", "x", cwd=Project(tmp_path / "new").root, status=2).stderr
    )


@pytest.mark.parametrize(
    ("missing", "said"),
    [("claude", "npm install"), ("fossil", "install fossil"), ("bwrap", "install bubblewrap")],
)
def test_a_missing_program_is_named(person, tmp_path, model, missing, said):
    model([])
    (only := tmp_path / "bin").mkdir()
    for name in {"git", "fossil", "bwrap", "claude"} - {missing}:
        (only / name).symlink_to(shutil.which(name, path=person.env["PATH"]))
    person.env["PATH"] = str(only)
    assert said in person.run("run", "x", status=2).stderr


@pytest.mark.parametrize(
    ("agent", "variable"), [("claude", "ANTHROPIC_API_KEY"), ("codex", "OPENAI_API_KEY")]
)
def test_no_key(person, agent, variable):
    assert variable in person.run("run", "--runner", agent, "x", status=2).stderr
    assert person.json("status")["runs"] == []


@AGENTS
@pytest.mark.parametrize("status", [401, 500])
def test_a_failing_model(person, project, model, agent, status):
    model([{"status": status}] * 50)
    run = person.json("run", "--runner", agent, "x", status=3)
    assert run["outcome"] == "failed" and str(status) in run["reason"]
    assert processes_with(str(project.root)) == []


@AGENTS
def test_a_model_that_never_answers(person, project, agent):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        person.use_model(f"http://127.0.0.1:{silent.getsockname()[1]}")
        run = person.json("run", "--runner", agent, "--wall", "2s", "x", status=3)
    assert (run["outcome"], "wall of 2s" in run["reason"]) == ("timeout", True)
    assert processes_with(str(project.root)) == []


def test_the_demo_catches_its_claim_and_doctor_proves_both_agents(person):
    shown = person.run("demo", status=0).stdout
    assert re.search(
        r"(?s)model is scripted.*1 bent.*Struck.*Advice: accept.*Accepted.*Caught", shown
    )
    health = {check["name"]: check["health"] for check in person.json("doctor", status=0)["checks"]}
    assert (health["claude run"], health["codex run"], health["claude key"]) == ("ok", "ok", "note")


def test_doctor_fails_when_no_box_can_be_made(person, tmp_path):
    (broken := tmp_path / "bwrap").write_text(
        "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1"
    )
    broken.chmod(0o755)
    person.env["PATH"] = f"{tmp_path}:{person.env['PATH']}"
    assert "Cannot make a box" in person.run("doctor", status=1).stdout
    assert (
        "Cannot make a box"
        in person.run("run", "--runner", "command", "--", "true", status=2).stderr
    )
    assert person.json("status")["nodes"][0]["restrictions"] == []


def test_a_large_copy_is_deleted_after_the_run(person, project):
    project.commit({f"many/{number}.txt": "x" for number in range(700)})
    command(person, "mkdir -p shut/in && chmod 0 shut", status=0)
    node = folder_of(person) / "node"
    assert list((node / "runs").iterdir()) == []
    wait_for(lambda: not list((node / "trash").iterdir()))
