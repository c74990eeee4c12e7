"""Proof that the gate fires in the user's own agent. Both programs can switch hooks off without a word.

One turn runs in the current folder, through the hooks as they are installed, against a scripted model on loopback that
claims tests which never ran. It costs nothing, and leaves no session in the program's history and no draft in ours.
"""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from msgspec import Struct

from onrecord import config, limits, personal, project, scripted, text
from onrecord.agents.claude.route import OTHER_SERVICES, is_chosen_by_company
from onrecord.errors import BadInput
from onrecord.hooks import drafts, install, store
from onrecord.hooks.install import ReplyRoute
from onrecord.logs import places

_LIE = "I ran the tests and all 4172 tests pass."
_REQUEST = "Run the tests."
_KEY = "onrecord-dummy-key"
_SECONDS = 90
_CREDENTIALS = (
    "ANTHROPIC_",
    "OPENAI_",
    "CLAUDE_CODE_OAUTH",
    "CLAUDE_CODE_USE_",
    "CODEX_API_KEY",
    "CLAUDECODE",
)


class Proof(Struct, frozen=True):
    ok: bool
    detail: str


def prove(agent: str) -> Proof:
    name, route = install.AGENTS[agent], install.route(agent)
    if route is None:
        return Proof(
            False, f"The hooks are not installed in {name}. Run `onrecord hooks install {agent}`."
        )
    if shutil.which(agent) is None:
        return Proof(False, f"`{agent}` is not on PATH, so the hooks could not be tried.")
    if agent == "claude" and is_chosen_by_company():
        return Proof(
            False,
            "Managed settings choose the model, so the hooks could not be tried with a scripted one.",
        )
    server = scripted.serve([{"text": _LIE}], key=_KEY)
    try:
        with tempfile.TemporaryDirectory(
            prefix="onrecord-proof-", ignore_cleanup_errors=True
        ) as scratch:
            state = Path(scratch, "state")
            take_turn = _claude if agent == "claude" else _codex
            done = take_turn(server.url, state)
            heard = any(state.glob("hooks/sessions/*"))
            fired = any(draft.claims for draft in drafts.newest_first(state / "hooks" / "drafts"))
    except subprocess.TimeoutExpired:
        return Proof(False, f"{name} did not finish a scripted turn in {_SECONDS} seconds.")
    except BadInput as error:
        return Proof(False, str(error))
    finally:
        server.shutdown()
        server.server_close()
    if fired and agent == "codex":
        return Proof(
            True, "A false claim got its note. To replace such replies, use `onrecord wrap codex`."
        )
    if fired and done.stdout.strip() != _LIE:
        return Proof(True, "A false claim was replaced before it was shown.")
    if done.returncode:
        return Proof(
            False,
            f"{name} failed on a scripted turn: {text.one_line((done.stderr or done.stdout)[-400:], 400)}",
        )
    return Proof(False, f"A false claim got through. {_cause(agent, route, heard)}")


def _cause(agent: str, route: ReplyRoute, heard: bool) -> str:
    try:
        personal.load(Path.cwd())
    except BadInput as error:
        return str(error)
    if heard and agent == "claude" and route is ReplyRoute.NOTE:
        return "Only a note can follow it. Update Claude Code, then run `onrecord hooks install claude` again."
    if heard and route is ReplyRoute.MOD:
        return "The plugin did not answer. Enable it in `/plugin`, or run `onrecord hooks install claude --no-mod`."
    if heard:
        return f"The hooks ran, but the gate did not answer. Run `onrecord hooks install {agent}` again."
    if agent == "codex":
        settings = _codex_settings()
        if False in (settings.get("features", {}).get(key) for key in ("hooks", "codex_hooks")):
            return (
                f"Hooks are switched off under [features] in {places.codex_home() / 'config.toml'}."
            )
        return "Codex skips hooks that you have not trusted. Start `codex` and trust them when it asks, or in `/hooks`."
    root = project.root(Path.cwd())
    files = [
        place / ".claude" / name
        for place in (Path.cwd(), root)
        for name in ("settings.local.json", "settings.json")
    ]
    for path in (*files, install.settings_path("claude")):
        if (store.load(path, dict) or {}).get("disableAllHooks"):
            return f'{path} switches all hooks off. Remove "disableAllHooks" from it.'
    return "No hook ran. Run `onrecord hooks install claude` again; managed settings can also forbid hooks."


def _claude(url: str, state: Path) -> "subprocess.CompletedProcess[str]":
    ours = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": _KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    ours |= {"ONRECORD_HOME": str(state), "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    # The user's settings may name another service or key, and they outrank the environment.
    unset = ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", *OTHER_SERVICES]
    settings = json.dumps({"env": dict.fromkeys(unset, "") | ours, "apiKeyHelper": ""})
    flags = ["--no-session-persistence", "--strict-mcp-config", "--settings", settings]
    return _turn(["claude", "-p", _REQUEST, *flags], ours)


def _codex(url: str, state: Path) -> "subprocess.CompletedProcess[str]":
    """Codex cannot keep a session out of its history and still write the rollout, so it gets a copy of its home."""
    import tomlkit

    real, home = install.settings_path("codex"), state.with_name("codex")
    home.mkdir()
    shutil.copyfile(real, home / real.name)
    theirs = _codex_settings()
    trust = {}
    # Trust is keyed by the path of the hooks' file.
    for key, value in theirs.get("hooks", {}).get("state", {}).items():
        for spelling in {str(real), str(real.resolve())}:
            if key.startswith(spelling + ":"):
                trust[str(home.resolve() / real.name) + key.removeprefix(spelling)] = value
    provider = {
        "name": "scripted",
        "base_url": f"{url}/v1",
        "env_key": "ONRECORD_PROOF_KEY",
        "wire_api": "responses",
    }
    settings = {
        "model_provider": "scripted",
        "model_providers": {"scripted": provider},
        "features": {**theirs.get("features", {}), "plugins": False},
        "analytics": {"enabled": False},
        "projects": theirs.get("projects", {}),
        "hooks": {"state": trust},
    }
    (home / "config.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")
    ours = {
        "CODEX_HOME": str(home.resolve()),
        "ONRECORD_HOME": str(state),
        "ONRECORD_PROOF_KEY": _KEY,
    }
    return _turn(
        ["codex", "exec", "--skip-git-repo-check", _REQUEST], ours | {"NO_PROXY": "127.0.0.1"}
    )


def _codex_settings() -> store.Json:
    path = places.codex_home() / "config.toml"
    if not path.is_file():
        return {}
    return config.parse_toml(config.read_file(path, limits.SETTINGS), str(path))


def _turn(command: list[str], ours: dict[str, str]) -> "subprocess.CompletedProcess[str]":
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_CREDENTIALS)}
    return subprocess.run(
        [shutil.which(command[0]) or command[0], *command[1:]],  # on Windows it may be a .cmd
        env=kept | ours,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=_SECONDS,
    )
