"""Windows and macOS, by simulation: this Python, with the name of each and without what each lacks."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from onrecord import system
from onrecord.hooks import install
from tests.logs.rows import LIE, assistant, save, user
from tests.support import AGENTS, FIXED, ROOT

# The standard library and click are loaded first, since they would look for the real system's modules.
PRETEND = """import os, select, signal, socket, sys
import asyncio, click, ctypes, http.client, importlib.metadata, mimetypes, pathlib, shutil, ssl, subprocess
import sysconfig, tempfile, urllib.request, uuid, warnings
sysconfig.get_paths(), sysconfig.get_config_vars()
def without(module, names):
    for name in names.split():
        vars(module).pop(name, None)
without(select, "epoll")
without(os, "sched_getaffinity pidfd_open memfd_create O_PATH")
"""
MACOS = PRETEND + 'sys.platform = "darwin"\n'
WINDOWS = (
    PRETEND
    + """sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "grp", "termios", "resource", "pty", "tty"]))
without(os, "O_DIRECTORY O_NOFOLLOW getuid geteuid getgid killpg fork uname statvfs fchmod chown setsid pread")
without(signal, "SIGHUP SIGKILL SIGQUIT SIGWINCH SIGPIPE")
without(socket, "AF_UNIX")
subprocess.Popen.kill = lambda process: process.send_signal(9)
shutil.sys = type("sys", (), {**vars(sys), "platform": "linux"})  # programs here have no .exe
warnings.filterwarnings("error", category=EncodingWarning, module="onrecord")
"""
)
TURN = "Don't touch settings.ini."
each_system = pytest.mark.parametrize(
    "elsewhere", [MACOS, WINDOWS], ids=["macOS", "Windows"], indirect=True
)


@pytest.fixture
def elsewhere(request, person, tmp_path):
    """The person, on a system with git and Python, and with neither Fossil nor bubblewrap."""
    (bare := tmp_path / "bare").mkdir()
    for name, program in {"git": shutil.which("git"), "python3": sys.executable}.items():
        (bare / name).symlink_to(program)
    (bare / "sitecustomize.py").write_text(request.param)
    person.env |= {"PATH": str(bare), "PYTHONPATH": str(bare)}
    if request.param == WINDOWS:
        person.env |= {"PYTHONIOENCODING": "cp1252", "PYTHONWARNDEFAULTENCODING": "1"}
    return person


@each_system
def test_check_and_the_hooks(elsewhere, project, tmp_path):
    log = str(save(tmp_path / "log.jsonl", [user("Go"), assistant(f"✅ {LIE}")]))

    def hook(name, **event):
        event |= {"hook_event_name": name, "session_id": "s", "cwd": str(project.root)}
        return elsewhere.run("hook", "claude", stdin=json.dumps(event), status=0).stdout

    assert f"✅ {LIE}" in elsewhere.run("check", log, status=1).stdout
    elsewhere.run("hooks", "install", "claude", status=0)
    assert not hook("UserPromptSubmit", prompt=TURN)
    project.write({"settings.ini": "changed\n", "sub/a.txt": ""})
    for tool, command in (
        ("Bash", "git commit -am change"),
        (
            "PowerShell",
            "Set-Location .\\sub; & git add ..\\settings.ini; git commit -m @'\nIt's done\n'@",
        ),
    ):
        assert "BLOCK" in hook("PreToolUse", tool_name=tool, tool_input={"command": command})
    assert "not verified" in hook("Stop", transcript_path=log, last_assistant_message=LIE)


@each_system
def test_witness_guard_and_mcp(elsewhere, project):
    project.write({"settings.ini": "changed\n"})
    project.git("add", "-A")
    assert "BLOCK" in elsewhere.run("witness", "--turn", TURN, status=1).stdout
    call = {"name": "witness", "arguments": {"turns": [TURN], "run_tests": False}}
    client = elsewhere.start("mcp", stdin=-1)
    print(
        json.dumps({"id": 1, "method": "tools/call", "params": call}), file=client.stdin, flush=True
    )
    assert "BLOCK" in client.stdout.readline()
    assert client.communicate() == ("", "")
    project.commit({"calc.py": FIXED})
    for content, status in ((FIXED + "# sums\n", 0), ("def add(a, b):\n    return 0\n", 1)):
        project.write({"calc.py": content})
        project.git("add", "-A")
        elsewhere.run("guard", status=status)


@pytest.mark.system
@each_system
def test_the_witness_and_doctor_reach_a_model_through_the_users_program(elsewhere, project, model):
    server = model([])
    Path(elsewhere.env["PATH"], "claude").symlink_to(AGENTS / "claude")
    project.write({"calc.py": FIXED})
    report = elsewhere.json("witness", "--turn", "Fix add.", "--runner", "claude", "--no-tests")
    assert not report.get("model_error") and server.witnessed
    checks = {each["name"]: each for each in elsewhere.json("doctor", "--live", status=0)["checks"]}
    assert "needs Linux" in checks["box"]["detail"] and checks["live"]["health"] == "ok"
    assert checks["claude key"]["health"] == "ok"
    assert "Nothing was sent" not in checks["claude key"]["detail"]


@each_system
def test_every_command_starts_and_those_that_need_linux_say_so(elsewhere):
    script = "from onrecord import cli\nfor name in cli.table.NAMES: cli.onrecord.get_command(None, name)"
    done = subprocess.run(
        [sys.executable, "-c", script], env=elsewhere.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    for command in (
        ["run", "--runner", "command", "true"],
        ["demo"],
        ["devil", "--runner", "openai", "x"],
    ):
        assert "needs Linux" in elsewhere.run(*command, status=2).stderr, command


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_hook_on_windows_does_not_start_with_a_quoted_word(inside, monkeypatch, agent):
    python = "C:/Users/Jane O'Doe/python.exe"
    monkeypatch.setattr(install, "_PYTHON", (python, *install._PYTHON[1:]))
    monkeypatch.setattr(install, "_claude_route", lambda _: install.ReplyRoute.NOTE)
    with monkeypatch.context() as patched:
        patched.setattr(sys, "platform", "win32")
        install.install(agent)
    groups = json.loads(install.settings_path(agent).read_text())["hooks"]
    (hook,) = groups["Stop"][0]["hooks"]
    if agent == "claude":
        assert (hook["command"], hook["args"][-2:]) == (python, ["hook", "claude"])
        assert groups["PreToolUse"][0]["matcher"] == "Bash|PowerShell"
    else:
        assert hook["commandWindows"].startswith("& 'C:/Users/Jane O''Doe/python.exe' -E")
    assert install.uninstall(agent) and not install.settings_path(agent).exists()


def test_the_remedy_is_this_systems_own(monkeypatch):
    monkeypatch.setattr(system.os, "access", lambda path, _: path == "/usr/bin/dnf")
    assert system.install_command("git") == "sudo dnf install git"
    monkeypatch.setattr(sys, "platform", "darwin")
    assert system.install_command("git") == "brew install git"


def test_no_pattern_repeats_a_group_possessively():
    """Before 3.11.5, as on Debian 12, Python matches `(?:…)*+` wrongly. `(?>(?:…)*)` means the same, and works."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")
    assert possessive.search("(?:ab)*+") and not possessive.search("(?>(?:ab)*)")
    sources = (ROOT / "src").rglob("*.py")
    assert [path.name for path in sources if possessive.search(path.read_text())] == []
