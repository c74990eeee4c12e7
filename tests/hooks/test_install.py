import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.errors import BadInput
from onrecord.hooks import install, settings
from onrecord.hooks.install import ReplyRoute

THEIRS = {"hooks": [{"type": "command", "command": "notify-me"}]}
SAVED = [
    None,
    "{}",
    '{"hooks": {"Stop": []}}\n',
    '{"model":"é\\u00e9","n":1.50,"hooks":{}}',
    json.dumps({"hooks": {"Stop": [THEIRS], "SessionStart": [THEIRS]}, "z": 1}, indent=4) + "\n",
    "\ufeff"
    + json.dumps({"permissions": {"allow": ["Bash(ls)"]}}, indent="\t").replace("\n", "\r\n"),
]


@pytest.fixture(autouse=True)
def _no_agent_programs(inside, monkeypatch):
    monkeypatch.setenv("PATH", "")


def put(agent, content):
    path = install.settings_path(agent)
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("agent", ["claude", "codex"])
@pytest.mark.parametrize("saved", SAVED)
def test_install_twice_then_uninstall_gives_back_every_byte(agent, saved):
    path = put(agent, saved)
    assert not install.installed(agent)
    install.install(agent)
    once = path.read_bytes()
    install.install(agent)
    assert path.read_bytes() == once and install.installed(agent)
    before, after = json.loads((saved or "{}").encode()), json.loads(once)
    assert after["hooks"]["Stop"][:-1] == before.get("hooks", {}).get("Stop", [])
    assert {**after, "hooks": 0} == {**before, "hooks": 0}

    assert install.uninstall(agent) and not install.uninstall(agent)
    assert [file.read_bytes().decode() for file in path.parent.iterdir()] == (
        [saved] if saved else []
    )


def test_changes_made_since_install_are_kept():
    install.install("codex")
    path = install.settings_path("codex")
    edited = json.loads(path.read_text())
    edited["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    path.write_text(json.dumps(edited))
    install.uninstall("codex")
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [THEIRS]}}


@pytest.mark.parametrize(
    "damaged", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}', b"\xff\xfe{\0}\0"]
)
def test_damaged_settings_are_refused_and_left_alone(damaged):
    path = put("claude", damaged)
    before = path.read_bytes()
    for action in (install.install, install.uninstall):
        with pytest.raises(BadInput, match="left as it is"):
            action("claude")
    assert path.read_bytes() == before and not install.plugin_path().exists()


def test_the_programs_own_variables_and_linked_settings_are_honoured(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    (real := tmp_path / "dotfile.json").write_text("{}")
    real.chmod(0o640)
    put("claude", None).symlink_to(real)
    install.install("claude"), install.install("codex")
    assert "hook claude" in real.read_text() and real.stat().st_mode & 0o777 == 0o640
    assert (tmp_path / "codex/hooks.json").exists()
    shipped = {path.relative_to(install.PLUGIN) for path in install.PLUGIN.rglob("*")}
    target = tmp_path / "claude/skills/onrecord"
    assert {path.relative_to(target) for path in target.rglob("*")} == shipped


def test_the_command_needs_no_path_and_runs_none_of_the_projects_files(project):
    install.install("codex")
    command = json.loads(install.settings_path("codex").read_text())["hooks"]["Stop"][0]["hooks"][
        0
    ]["command"]
    project.write({"msgspec.py": "raise SystemExit(9)", "onrecord.py": "raise SystemExit(9)"})
    done = subprocess.run(
        command, shell=True, input=b"{}", env={"PATH": "", "PYTHONPATH": "."}, capture_output=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("version", "route"), [("2.2.0", "mod"), ("2.1.200", "display"), ("1.0.9", "note")]
)
def test_the_route_follows_the_version(tmp_path, monkeypatch, version, route):
    install.install("claude", mod=False)
    (program := tmp_path / "claude").write_text(f"#!/bin/sh\necho '{version} (Claude Code)'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert install.install("claude") == install.route("claude") == ReplyRoute(route)
    assert ("MessageDisplay" in install.settings_path("claude").read_text()) == (route == "display")


def test_another_plugin_of_that_name_is_not_overwritten():
    install.plugin_path().mkdir(parents=True)
    with pytest.raises(BadInput, match="not onrecord's plugin"):
        install.install("claude")


texts = st.text('a"\\{}[],: é\n', max_size=6)
values = st.recursive(
    texts | st.integers(),
    lambda inner: st.lists(inner) | st.dictionaries(texts, inner),
    max_leaves=6,
)


@given(st.dictionaries(texts, values, max_size=4), st.sampled_from([None, 0, 2, "\t"]))
def test_any_settings_survive(theirs, indent):
    source = json.dumps(theirs, indent=indent, ensure_ascii=False)
    added = settings.added(source, {"Stop": THEIRS})
    assert json.loads(added) == {**theirs, "hooks": {"Stop": [THEIRS]}}
    assert settings.removed(added, lambda hook: True) == source


def test_install_says_all_that_it_adds_and_the_extras_are_optional(inside):
    def parts():
        return {path.name for path in install.plugin_path().iterdir()} - {".claude-plugin"}

    said = inside.run("hooks", "install", "claude", status=0).stdout
    assert parts() == {"hooks", "skills", ".mcp.json"}
    assert "MCP tools" in said and "7 skills: devil," in said
    assert "UserPromptSubmit, PreToolUse, Stop" in said and str(install.plugin_path()) in said
    inside.run("hooks", "install", "claude", "--no-skills", status=0)
    assert parts() == {"hooks", ".mcp.json"}
    said = inside.run("hooks", "install", "claude", "--no-tools", status=0).stdout
    assert "MCP" not in said and "skills:" not in said
    assert install.install("claude") is ReplyRoute.MOD and parts() == {"hooks"}  # the choice stands
    inside.run("hooks", "install", "claude", "--tools", status=0)
    assert parts() == {"hooks", "skills", ".mcp.json"}
