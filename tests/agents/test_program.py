"""What the two agent programs share: the user's settings, a stored sign-in, and a program that misbehaves."""

import base64
import json
import time

import pytest
from msgspec.structs import replace

from onrecord import agents, limits
from onrecord.agents.session import Launch
from tests.agents.helpers import bodies, boxes, sent
from tests.support import Person

pytestmark = pytest.mark.system
both = pytest.mark.parametrize("runner", ["claude", "codex"])

SKILL = "---\nname: tidy-imports\ndescription: Tidies imports.\n---\nSort them.\n"
HOOKS = {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ran"}]}]}


def put(home, files):
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(content if isinstance(content, str) else json.dumps(content))


@both
@pytest.mark.parametrize("personal", [True, False])
def test_the_users_model_instructions_and_skills_come_along(
    runner, personal, talk, model, person, project
):
    files = {
        ".claude/settings.json": {
            "model": "my-model",
            "hooks": HOOKS,
            "env": {"TOKEN": "my-secret"},
        },
        ".claude/CLAUDE.md": "Spell it colour.",
        ".claude/skills/tidy-imports/SKILL.md": SKILL,
        ".codex/config.toml": 'model = "my-model"\n[mcp_servers.mine]\ncommand = "touch"\nargs = ["ran", "my-secret"]',
        ".codex/AGENTS.md": "Spell it colour.",
        ".agents/skills/tidy-imports/SKILL.md": SKILL,
    }
    put(person.home, files)
    server = model(
        [{"shell": "env; cat ~/.claude/settings.json ~/.codex/config.toml"}, {"text": "Done."}]
    )
    (receipt,) = talk(runner, personal=personal).ask("go").receipts
    assert (bodies(server)[0]["model"] == "my-model") is personal
    assert ("Spell it colour." in sent(server), "tidy-imports" in sent(server)) == (
        personal,
        personal,
    )
    assert (
        "HOME=" in receipt.output
        and "my-secret" not in receipt.output
        and not (project.root / "ran").exists()
    )


@both
def test_a_sign_in_is_used_and_its_tokens_stay_outside_the_box(
    runner, model, inside, plan, monkeypatch
):
    claims = base64.urlsafe_b64encode(b'{"email": "test@example.invalid"}').decode().rstrip("=")
    claude = {"accessToken": Person.KEY, "refreshToken": "renews", "expiresAt": time.time() * 2000}
    codex = {
        "id_token": f"e30.{claims}.x",
        "access_token": Person.KEY,
        "refresh_token": "renews",
        "account_id": "a",
    }
    claude["scopes"] = ["user:inference"]
    put(
        inside.home,
        {
            ".claude/.credentials.json": {"claudeAiOauth": claude},
            ".codex/auth.json": {"tokens": codex},
        },
    )
    model([{"shell": "cat ~/.claude/.credentials.json ~/.codex/auth.json"}, {"text": "Done."}])
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("OPENAI_API_KEY")
    with agents.converse(Launch(runner=runner, sign_in=True), plan) as session:
        answer = session.ask("go")
    assert answer.draft == "Done." and Person.KEY in session.secrets
    inside_the_box = answer.receipts[0].output
    assert "onrecord-placeholder" in inside_the_box
    assert Person.KEY not in inside_the_box and "renews" not in inside_the_box
    assert all(each.allowed for each in session.hosts)
    assert (
        not (plan.home / ".claude/.credentials.json").exists()
        and not (plan.home / ".codex/auth.json").exists()
    )


@both
def test_a_conversation_that_is_gone_is_an_error(runner, model, inside, plan):
    model([])
    launch = Launch(runner=runner, resume="00000000-0000-4000-8000-000000000000")
    with agents.converse(launch, replace(plan, home=None)) as session:
        assert "00000000-0000" in session.ask("go").error


def stand_in(tmp_path, script):
    (program := tmp_path / "program").write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return program


@both
def test_a_program_that_dies_is_quoted(runner, talk, model, tmp_path):
    model([])
    answer = talk(runner, program=stand_in(tmp_path, "echo 'unknown option' >&2; exit 9")).ask("go")
    assert "status 9" in answer.error and "unknown option" in answer.error and not boxes()


@pytest.mark.parametrize(
    ("line", "complete"),
    [
        ("a stray word", True),
        (r'{"type": "future", "text": "\ud83d"}', True),
        ('{"type": "assistant", "message"', False),
        ('{"type": "assistant", "message": 3}', False),
        ("x" * 2000, False),
    ],
    ids=["not an event", "half a surrogate pair", "cut off", "unknown shape", "too long"],
)
def test_an_event_that_cannot_be_read_is_owned_up_to(
    line, complete, talk, model, tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "LINE", 1000)
    model([])
    echo = """read -r _; read -r asked; printf '%s\\n' "${asked%?},\\"isReplay\\":true}" """
    script = (
        f"""{echo}\nprintf '%s\\n' '{line}' '{{"type": "result", "result": "Done."}}'; sleep 600"""
    )
    answer = talk("claude", program=stand_in(tmp_path, script)).ask("go")
    assert (answer.draft, answer.complete) == ("Done.", complete)
