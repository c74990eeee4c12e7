import subprocess
import sys

import pytest

from onrecord import agents
from onrecord.agents.session import Launch
from onrecord.control import record
from onrecord.errors import BadInput, Unavailable


@pytest.fixture
def programs(inside, tmp_path, monkeypatch):
    """Puts files with these names, and nothing else, on PATH. They are never run."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder))
    return lambda *names: [(folder / name).touch(0o755) for name in names]


def test_with_no_agent_it_says_how_to_get_one(programs):
    assert agents.installed() == ("openai", "acp", "command")
    with pytest.raises(Unavailable, match="npm install -g @anthropic-ai/claude-code"):
        agents.default_runner()
    with pytest.raises(Unavailable, match="`codex` is not on PATH"):
        agents.preflight(Launch(runner="codex"))


def test_the_default_is_what_is_installed_and_has_a_credential(programs, monkeypatch, person):
    programs("codex")
    assert agents.default_runner() == "codex"
    programs("claude")
    programs("opencode", "gemini", "copilot")
    assert agents.installed() == agents.RUNNERS
    assert agents.default_runner() == "claude"
    (person.home / ".codex").mkdir()
    (person.home / ".codex" / "auth.json").touch()
    assert agents.default_runner() == "codex"
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy")
    assert agents.default_runner() == "claude"


@pytest.mark.parametrize(
    ("runner", "variable", "advice"),
    [
        ("claude", "ANTHROPIC_API_KEY", "claude setup-token.*--sign-in"),
        ("codex", "OPENAI_API_KEY", "--sign-in"),
        ("openai", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
    ],
)
def test_a_missing_key_is_named(programs, monkeypatch, runner, variable, advice):
    programs("claude", "codex")
    launch = Launch(runner=runner, model="some-model")
    with pytest.raises(Unavailable, match=f"{variable}.*{advice}"):
        agents.preflight(launch)
    monkeypatch.setenv(variable, "dummy")
    agents.preflight(launch)


def test_only_a_hosted_endpoint_needs_a_key_and_a_model(programs, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    with pytest.raises(Unavailable, match="--model"):
        agents.preflight(Launch(runner="openai"))
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://models.invalid")
    agents.preflight(Launch(runner="openai"))


@pytest.mark.parametrize("runner", ["claude", "codex"])
def test_a_sign_in_that_is_not_there_is_refused(programs, runner):
    programs(runner)
    with pytest.raises(Unavailable, match="no stored sign-in"):
        agents.preflight(Launch(runner=runner, sign_in=True))


def test_an_unknown_runner_is_refused():
    with pytest.raises(BadInput, match=r"claude, codex, .*openai, acp, command"):
        agents.preflight(Launch(runner="logs"))


def test_the_package_imports_no_box():
    check = "import sys, onrecord.agents; sys.exit(any(name.startswith('onrecord.box') for name in sys.modules))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_a_record_can_name_every_runner():
    assert set(agents.AGENTS) == set(record.AGENTS)
    assert {*agents.RUNNERS, "witness"} == set(record.RUNNERS)
