"""A project's environment through the command line: dependencies, files, variables, hosts and ports."""

import contextlib
import http.client
import json
import os
import pty
import signal
import socket
import subprocess
import sys

import pytest

from tests import package_index
from tests.support import FIXED, TEST, wait_for
from tests.system.machine import every_artifact, folder_of

SECRET = "tiger-lily-4471-secret"
NEEDS_DOTENV = "open('.env').close()\n"
USES_SHOUT = "echo shout >requirements.txt; printf 'from shout import add\\n' >calc.py"


def command(person, script, *options, **more):
    return person.json("run", "--runner", "command", *options, "--", script, **more)


def output(run):
    return run["receipts"][-1]["output"]


def ci(run):
    return {verdict["name"]: verdict["value"] for verdict in run["verdicts"]}["ci"]


@pytest.fixture(scope="module")
def served():
    with package_index.serving(shout=FIXED, base="") as server:
        yield server


@pytest.fixture
def index(served, person):
    conf = person.home / ".config/pip/pip.conf"
    conf.parent.mkdir(parents=True)
    conf.write_text(f"[global]\nindex-url = {served.url}\ndisable-pip-version-check = true\n")
    return served


def test_after_init_an_added_dependency_passes_lasts_and_accept_says_to_install(
    person, project, index
):
    project.commit({"requirements.txt": "base\n"})
    saved = person.json("init", "--yes", status=0)
    assert saved["environment"]["setup"] == "python3 -m pip install -r requirements.txt"
    assert saved["environment"]["allow"] == [index.host]
    assert saved["trial"]["result"] == "fail"  # calc.add is still wrong
    assert project.git("status", "--porcelain") == ""
    run = command(
        person, f"python3 -c 'import base' && {USES_SHOUT}", "--test", "python3 -m unittest"
    )
    assert (run["outcome"], ci(run)) == ("done", "pass")
    assert [change["path"] for change in run["changes"]] == ["calc.py", "requirements.txt"]
    assert person.json("say", "python3 -c 'import shout'")["receipts"][-1]["exit_code"] == 0
    assert "needs shout. Install" in person.run("accept", status=0).stdout


def test_with_no_init_the_way_is_named_and_the_owner_widens_the_run(person, project, index, model):
    model([{"shell": USES_SHOUT}, {"text": "Done."}, {"text": "Nothing more to do."}])
    first = person.run("run", "--runner", "claude", "fix calc.add with the shout package")
    assert "needs shout" in first.stdout and f"--allow {index.host}" in first.stdout
    assert "BLOCK" not in first.stdout
    widened = person.json("say", "--allow", index.host, "go on", status=0)
    assert ci(widened) == "pass"
    assert f'"network": ["{index.host}"]'.replace(" ", "").encode() in b"".join(
        every_artifact(person).split()
    )


def test_a_widening_lasts_for_later_turns_of_that_run_only(person):
    command(person, "true")
    assert output(person.json("say", "--env", "COLOUR=teal", "echo $COLOUR")) == "teal\n"
    assert output(person.json("say", "--env", "SIZE=9", "echo $COLOUR $SIZE")) == "teal 9\n"
    assert output(person.json("say", "echo $COLOUR $SIZE")) == "teal 9\n"
    assert output(command(person, "echo $COLOUR")) == "\n"


def test_files_and_variables_reach_the_agent_and_ci_and_no_secret_is_stored(person, project):
    project.commit({".gitignore": ".env\n"})
    project.write({".env": f'export API_TOKEN="{SECRET}"\nMODE=ordinary-value\n'})
    check = 'cat .env && echo "$DB_PASSWORD $PLAIN" && test -n "$DB_PASSWORD"'
    person.env["DB_PASSWORD"] = "from-my-shell-77"
    options = (
        "--mount",
        "./.env",
        "--env",
        "DB_PASSWORD",
        "--env",
        "PLAIN=visible",
        "--test",
        check,
    )
    run = command(person, f"{check}; echo x >>.env; touch new", *options)
    assert ci(run) == "pass" and [change["path"] for change in run["changes"]] == ["new"]
    assert "MODE=ordinary-value\n[credential] visible" in output(run)
    assert (run["record"]["mount"], run["record"]["env"]) == ([".env"], ["DB_PASSWORD", "PLAIN"])
    stored = every_artifact(person) + json.dumps(run).encode() + person.run("show").stdout.encode()
    assert SECRET.encode() not in stored and b"from-my-shell-77" not in stored
    assert project.read(".env").endswith("ordinary-value\n")


def test_guard_and_witness_name_what_the_box_lacks_and_pass_once_it_is_saved(
    person, project, tmp_path
):
    (tmp_path / "sibling").mkdir()
    (tmp_path / "sibling/neighbour.py").write_text(FIXED)
    subprocess.run(
        [sys.executable, "-m", "venv", "--without-pip", project.root / ".venv"], check=True
    )
    (packages,) = project.root.glob(".venv/lib/*/site-packages")
    (packages / "neighbour.pth").write_text(f"{tmp_path}/sibling\n")
    project.commit({".gitignore": ".env\n.venv\n"})
    project.write(
        {".env": "A=1\n", "calc.py": "from neighbour import add\n", "test_env.py": NEEDS_DOTENV}
    )
    project.git("add", "-A")
    said = person.run("guard").stdout
    assert "--mount .env" in said and "--mount ../sibling" in said
    flags = ("--mount", ".env", "--mount", "../sibling/")
    assert person.json("guard", *flags, status=0)["tests"]["result"] == "pass"
    assert person.json("init", "--yes", status=0)["trial"]["result"] == "pass"
    assert person.json("guard", status=0)["tests"]["result"] == "pass"
    assert person.json("witness", "--turn", "fix calc.add", status=0)["test_changes"]["fixed"]


def test_what_is_left_out_is_named_once_by_run_and_always_by_doctor(inside, project):
    from onrecord.git import Repo
    from onrecord.workflows import doctor

    project.write({".env": "A=1\n"})
    (inside.home / ".npmrc").write_text(
        f"registry=http://localhost:1/\n//localhost:1/:_authToken={SECRET}\n"
    )
    first, second = (inside.run("run", "--runner", "command", "cat ~/.npmrc") for _ in range(2))
    assert ".env: --mount .env" in first.stderr and f"--mount {inside.home}/.npmrc" in first.stderr
    assert "Left out" not in second.stderr
    assert output(inside.json("show")) == "registry = http://localhost:1/\n"
    listed = [check.detail for check in doctor._environment(Repo.find(project.root))]
    assert ".env: --mount .env" in listed


def test_worktreeinclude_lets_in_the_ignored_files_that_it_names(person, project):
    project.commit(
        {".gitignore": "*.local\nlocal/\n", ".worktreeinclude": "a.local\nlocal/c.json\n"}
    )
    project.write(
        {"a.local": "a\n", "b.local": "b\n", "local/c.json": "c\n", "local/d.json": "d\n"}
    )
    run = command(person, "cat *.local local/*")
    assert output(run) == "a\nc\n" and run["changes"] == []


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--env", "ANTHROPIC_API_KEY"), "model's keys"),
        (("--env", "ONRECORD_PASSWORD=x"), "own settings"),
        (("--mount", "~"), "ledger's folder"),
        (("--setup", "echo broken; exit 7"), "exited with 7"),
    ],
)
def test_a_run_that_cannot_have_its_environment_does_no_work(person, flags, said):
    done = person.run("run", "--runner", "command", *flags, "--", "echo WORKED | tr W M")
    assert done.returncode and said in done.stdout + done.stderr and "MORKED" not in done.stdout


def test_a_node_with_no_checkout_gets_its_dependencies_from_setup(person, project, team):
    project.commit({"onrecord.toml": 'setup = "mkdir deps && echo installed >deps/lib"\n'})
    team().node("n1")
    run = command(person, "cat deps/lib; touch new", "--node", "n1", "--test", "cat deps/lib")
    assert (output(run), ci(run)) == ("installed\n", "pass")
    refused = person.run(
        "run", "--node", "n1", "--runner", "command", "--env", "A=b", "true", status=2
    )
    assert "names only" in refused.stderr


def test_init_with_no_terminal_saves_the_flags_and_no_proposal(person, project):
    project.write({".env": "DATABASE_URL=postgres://me@localhost:5544/app\n"})
    said = person.run("init", "--env", "MODE=test", "--witness", "claude", status=0).stdout
    assert "--allow localhost:5544" in said and "init --yes" in said
    saved = (folder_of(person) / "settings.toml").read_text()
    assert saved.split() == ["env", "=", '["MODE=test"]', "[witness]", "runner", "=", '"claude"']


def test_init_says_that_a_box_has_no_remote(person):
    said = person.run("init", "--test", "git remote get-url origin").stdout
    assert "a box has none" in said and "all is well" not in said


def test_an_invented_dependency_is_refused_and_said_once(person, project, index):
    project.commit({"calc.py": FIXED})
    work = "echo invented >requirements.txt; echo import invented >>calc.py"
    flags = ("--runner", "command", "--test", TEST, "--allow", index.host)
    screen = person.run("run", *flags, "--", work).stdout
    assert "Advice: reject" in screen and screen.count("The change needs invented") == 1
    person.run("accept", status=1)


def test_init_in_a_terminal_takes_each_answer(person, project):
    project.write({".env": "REDIS_URL=redis://localhost\n"})
    ours, theirs = pty.openpty()
    person.env["TERM"] = "xterm"
    process = person.start("init", stdin=theirs, stderr=theirs)
    os.write(ours, b"n\ny\ntest -f .env\nn\n")  # the port, .env, the test command, the witness
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # how a terminal says that its last writer has gone
        while True:
            shown += os.read(ours, 4096)
    said, _ = process.communicate(timeout=100)
    os.close(ours)
    assert b"Ctrl-C stops it" in shown
    assert "Tests: pass" in said and said.splitlines()[-1].startswith("Next: onrecord run")
    saved = (folder_of(person) / "settings.toml").read_text()
    assert saved == 'test = "test -f .env"\nmount = [".env"]\n'


def page(port):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request("GET", "/made.txt")
        return connection.getresponse().read()
    except (OSError, http.client.HTTPException):
        return None
    finally:
        connection.close()


def test_a_server_in_the_box_can_be_opened_during_a_run_and_on_its_work(person):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    serve = f"python3 -m http.server -b 127.0.0.1 {port}"
    live = person.start(
        "run", "--runner", "command", "--publish", port, f"echo hi >made.txt; {serve}"
    )
    try:
        assert f"http://localhost:{port}/" in live.stderr.readline() + live.stderr.readline()
        assert wait_for(lambda: page(port)) == b"hi\n"
    finally:
        live.send_signal(signal.SIGINT)
        live.communicate()
    preview = person.start("preview", "--", serve)
    try:
        address = preview.stdout.readline().split()[-1]
        assert page(int(address.strip("/").rpartition(":")[2])) == b"hi\n"
    finally:
        preview.send_signal(signal.SIGINT)
        preview.communicate()
    assert preview.returncode == 0


def test_a_widened_turn_waits_for_the_live_one_and_gets_a_new_box(person, tmp_path):
    (gate := tmp_path / "gate").touch()
    waits = f"echo up; until [ -s {gate} ]; do sleep 0.05; done"
    person.run("run", "--detach", "--runner", "command", "--mount", gate, waits, status=0)
    wait_for(lambda: person.json("show")["outcome"] == "started")
    person.run("say", "--detach", "--env", "COLOUR=teal", "echo is $COLOUR", status=0)
    gate.write_text("open")
    person.run("wait", status=0)
    assert output(person.json("show")) == "is teal\n"


def test_a_loop_measures_and_works_in_the_same_environment(person, model):
    model([{"shell": "cp deps/answer calc.py"}, {"text": "Changed."}])
    flags = ("--setup", "mkdir deps && echo $ANSWER >deps/answer", "--env", "ANSWER=right")
    test = 'test -n "$ANSWER" && cmp calc.py deps/answer'
    done = person.run(
        "loop", "make it match", "--yes", "--runner", "claude", *flags, "--test", test
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert len(list(person.state.glob("setups/*/made.json"))) == 1
