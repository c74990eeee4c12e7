"""The launcher, with a stand-in engine that notes how it was called. evals/container.py uses a real one."""

import csv
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
from pathlib import PureWindowsPath

import pytest

from onrecord.container import image, launch
from onrecord.container.choices import ContainerChoices
from onrecord.container.engine import Engine
from onrecord.errors import BadInput
from tests.support import ONRECORD, ROOT, Person

STAND_IN = """#!{python} -IS
import json, os, pathlib, sys
here, verb = pathlib.Path(__file__).parent, sys.argv[1]
with (here / "calls").open("a") as log:
    print(json.dumps({{"argv": sys.argv, "env": dict(os.environ)}}), file=log)
if (here / "fails").exists() and (here / "fails").read_text() == verb:
    sys.exit("it went wrong")
if verb == "build":
    print("STEP 1")
    (here / "built").touch()
sys.exit({{"image": not (here / "built").exists(), "run": 7}}.get(verb, 0))
"""
PODMAN = Engine("podman", "podman")


class Machine:
    """One with git and the engines that are asked for, and neither Fossil nor bubblewrap."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.link("git")

    def link(self, name):
        (self.folder / name).symlink_to(shutil.which(name))

    def install(self, name):
        (self.folder / name).write_text(STAND_IN.format(python=sys.executable))
        (self.folder / name).chmod(0o755)

    def calls(self, verb):
        log = self.folder / "calls"
        every = map(json.loads, log.read_text().splitlines() if log.exists() else ())
        return [call for call in every if call["argv"][1] == verb]


@pytest.fixture
def machine(person, tmp_path):
    made = Machine(tmp_path / "programs")
    made.install("podman")
    person.env["PATH"] = str(made.folder)
    return made


def mounts(options):
    rows = (option.removeprefix("--mount=") for option in options if option.startswith("--mount="))
    return list(csv.reader(rows))


def bound(path, *flags):
    return ["type=bind", f"source={path}", f"target={path}", *flags]


def test_a_command_goes_in_whole_with_the_project_the_volume_and_keys_by_name(
    person, project, machine
):
    person.env |= {"ANTHROPIC_API_KEY": Person.KEY, "WANTED": "value-1", "OTHER": "value-2"}
    (folder := project.root / "docs").mkdir()
    words = ["run", "--runner", "command", "--", "ls", "--build", "a b"]
    done = person.run("container", "--pass", "WANTED", *words, cwd=folder, status=7)
    ((argv, env),) = (call.values() for call in machine.calls("run"))
    assert argv[-len(words) :] == words and done.stdout == ""
    assert f"--workdir={folder}" in argv and "--tty" not in argv
    assert mounts(argv) == [
        ["type=volume", "source=onrecord", "target=/var/lib/onrecord"],
        bound(project.root),
    ]
    assert {"--env=ANTHROPIC_API_KEY", "--env=WANTED"} <= set(argv)
    assert env["ANTHROPIC_API_KEY"] == Person.KEY
    assert not re.search(f"{Person.KEY}|value-|OTHER|ONRECORD_HOME|privileged", " ".join(argv))


def test_the_image_is_built_once_and_docker_serves_too(person, machine):
    machine.install("docker")
    name = person.run("container", "--build", "--base", "golang:bookworm", status=0).stdout.strip()
    person.run("container", "--engine", "Docker", "--base", "golang:bookworm", "status", status=7)
    (build,), (run,) = machine.calls("build"), machine.calls("run")
    assert {f"--tag={name}", "--build-arg=BASE=golang:bookworm"} <= set(build["argv"])
    assert run["argv"][0].endswith("docker") and run["argv"][-2:] == [name, "status"]


def test_the_image_holds_this_package_and_is_named_for_it():
    files = image.context()
    assert {"project/onrecord/container/inside.py", "project/onrecord/__main__.py"} <= set(files)
    assert b"msgspec" in files["requirements.txt"] and b"pytest" not in files["requirements.txt"]
    changed = files | {"project/onrecord/__main__.py": b""}
    names = {image.name(files, None), image.name(files, "other"), image.name(changed, None)}
    assert len(names) == 3 and image.name(image.context(), None) in names


def test_the_image_has_the_agent_programs_that_the_tests_run():
    tested = re.search(r"^AGENTS=\((.+)\)", (ROOT / "scripts/setup").read_text(), re.MULTILINE)
    assert tested[1].encode() in image.context()["Containerfile"]


@pytest.mark.parametrize(
    ("verb", "said"), [("ps", "podman machine start"), ("build", "could not build")]
)
def test_an_engine_that_fails_is_named_and_nothing_runs(person, machine, verb, said):
    (machine.folder / "fails").write_text(verb)
    complaint = person.run("container", "status", status=2).stderr
    assert said in complaint and "it went wrong" in complaint and not machine.calls("run")


def test_a_secret_in_a_names_place_is_refused_and_not_repeated(person, machine):
    complaint = person.run("container", "--pass", "TOKEN=hunter2", "status", status=2).stderr
    assert "name alone" in complaint and "hunter2" not in complaint


def test_always_sends_the_projects_commands_there_until_never(person, machine, tmp_path):
    (data := tmp_path / "data").mkdir()
    person.run("container", "--always", "--share", data, status=0)
    person.run("accept", status=7)
    person.run("spec", status=0)
    person.run("container", "--never", status=0)
    person.run("accept", status=2)
    (run,) = machine.calls("run")
    assert run["argv"][-1] == "accept" and bound(data, "readonly") in mounts(run["argv"])


def test_always_is_not_saved_for_an_engine_that_does_not_answer(person, machine):
    (machine.folder / "fails").write_text("ps")
    assert "does not answer" in person.run("container", "--always", status=2).stderr
    assert "does not answer" not in person.run("accept", status=2).stderr


def test_run_names_the_container_only_if_an_engine_is_there(person, machine):
    assert "container --always" in person.run("run", "go", status=2).stderr
    assert not machine.calls("run")
    (machine.folder / "podman").unlink()
    assert "container --always" not in person.run("run", "go", status=2).stderr
    assert "Neither Podman nor Docker" in person.run("container", "status", status=2).stderr


@pytest.mark.system
def test_it_is_not_offered_where_a_box_can_be_made(person, machine):
    machine.link("bwrap")
    complaint = person.run("run", "go", status=2).stderr
    assert "fossil" in complaint.lower() and "podman" not in complaint


@pytest.mark.parametrize(("answer", "status"), [(b"y\n", 7), (b"\n", 2)])
def test_on_a_terminal_run_asks_and_remembers(person, machine, answer, status):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    done = subprocess.run([*ONRECORD, "run", "go"], cwd=person.cwd, env=person.env, **streams)
    os.close(terminal), os.close(keyboard)
    assert done.returncode == status
    person.run("show", status=status)
    started = [("--tty" in call["argv"], call["argv"][-1]) for call in machine.calls("run")]
    assert started == ([(True, "go"), (False, "show")] if status == 7 else [])


def test_a_worktree_brings_its_repository_and_git_settings_that_start_nothing(
    inside, project, tmp_path
):
    project.git("worktree", "add", "-q", "--detach", str(tree := tmp_path / 'a, "b": c'))
    (inside.home / "ignore").write_text("notes/\n")
    (inside.home / ".gitconfig").write_text(
        "[core]\nautocrlf = true\nexcludesFile = ~/ignore\npager = less\n"
    )
    start = launch.prepare(PODMAN, ContainerChoices(), tree)
    assert mounts(start.options)[1:] == [
        bound(tree),
        bound(project.root / ".git"),
        bound(inside.home / "ignore", "readonly"),
    ]
    seen = subprocess.run(
        [shutil.which("git"), "config", "--list"], cwd="/", env=start.env, capture_output=True
    ).stdout.decode()
    assert "core.autocrlf=true" in seen and "user.name=Test" in seen and "pager" not in seen


@pytest.mark.parametrize(
    ("system", "host", "hidden"),
    [
        ("linux", "localhost", []),
        ("darwin", "host.containers.internal", [".venv", "web/node_modules"]),
    ],
)
def test_a_macs_own_binaries_are_hidden_and_its_localhost_is_reached(
    inside, project, monkeypatch, system, host, hidden
):
    project.commit({"web/.gitignore": "node_modules\n", "venv/tracked.py": ""})
    project.write({".venv/.gitignore": "*\n", "web/node_modules/a/node_modules/b.js": ""})
    monkeypatch.setenv("OPENAI_BASE_URL", "http://localhost:11434/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://localhost.example")
    monkeypatch.setattr(sys, "platform", system)
    start = launch.prepare(PODMAN, ContainerChoices(), project.root)
    assert start.env["OPENAI_BASE_URL"] == f"http://{host}:11434/v1"
    assert start.env["ANTHROPIC_BASE_URL"] == "https://localhost.example"
    covers = [["type=volume", f"target={project.root / name}"] for name in hidden]
    assert mounts(start.options)[2:] == covers


def test_a_windows_path_is_spelt_as_under_wsl():
    assert launch.inner_path(PureWindowsPath(r"C:\Users\A B\app")) == "/mnt/c/Users/A B/app"
    with pytest.raises(BadInput, match="network share"):
        launch.inner_path(PureWindowsPath(r"\\server\share\app"))


def as_first_process(script):
    """The supervisor, in a process namespace of its own as in a container."""
    code = "import sys; from onrecord.container import inside; sys.exit(inside._supervise(sys.argv[1:]))"
    alone = ["bwrap", "--unshare-pid", "--as-pid-1", "--die-with-parent", "--dev-bind", "/", "/"]
    command = [*alone, sys.executable, "-c", code, "/bin/sh", "-c", script]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.mark.system
def test_the_container_outlasts_what_its_command_detaches():
    done = as_first_process("(sleep 0.2; echo late) & exit 3")
    assert (done.returncode, done.stdout) == (3, "late\n")


@pytest.mark.system
def test_a_signal_to_the_container_reaches_its_command():
    assert as_first_process("kill -TERM $PPID; exec sleep 100").returncode == 128 + signal.SIGTERM
