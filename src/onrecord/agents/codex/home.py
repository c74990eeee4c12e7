"""What Codex needs before it starts: its native program and a config.toml."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

import msgspec

from onrecord.agents.boxed import TOOLS_NAME, TOOLS_URL
from onrecord.agents.codex import belongings
from onrecord.agents.codex import settings as codex_settings
from onrecord.agents.codex.route import ACCOUNT_PATH, Provider
from onrecord.agents.home import Home
from onrecord.agents.mcp_servers import ServerEntry
from onrecord.agents.session import Launch
from onrecord.box.plan import MODEL_URL

ALWAYS_OFF = ("hooks", "plugins")  # on the command line, which outranks a project's config

_CHOICES = ("model", "model_reasoning_effort", "model_verbosity", "model_context_window")
# Apps reach other hosts, goals start turns that nobody asked for, and a command could edit the shell snapshot.
# The proxy does not pass the images API on.
_OFF = ("apps", "goals", "shell_snapshot", "image_generation", "unbounded_connection_retries")
# Without these, Codex keeps a JavaScript `exec` with no shell and no files, and tools for messages that go nowhere.
# Some models are still offered `apply_patch`, which fails.
_OWN_TOOLS = ("shell_tool", "multi_agent", "view_image", "sleep_tool")


def native(real: Path) -> tuple[Path, Path] | None:
    """The binary behind npm's launcher, which needs Node and takes longer, and the folder that holds its helpers."""
    if real.suffix == ".js":
        package, machine = real.parent.parent, os.uname().machine
        roots = (
            package,
            *package.glob("node_modules/@openai/codex-linux-*"),
            *package.parent.glob("codex-linux-*"),
        )
        found = (
            binary for root in roots for binary in root.glob(f"vendor/{machine}-*-linux-*/*/codex")
        )
        binary = next(found, None)
        return (binary.resolve(), binary.resolve().parent.parent) if binary else None
    package = real.parent.parent
    return (real, package) if (package / "codex-package.json").is_file() else None


def furnish(
    home: Home,
    launch: Launch,
    provider: Provider,
    sign_in: dict[str, str] | None,
    servers: Mapping[str, ServerEntry],
) -> None:
    searches = provider.about.get("supports_standalone_web_search") is True
    settings: dict[str, object] = {
        "model_provider": "onrecord",
        "model_providers.onrecord.name": "onrecord",
        "model_providers.onrecord.base_url": MODEL_URL,
        "model_providers.onrecord.wire_api": "responses",
        "model_providers.onrecord.requires_openai_auth": sign_in is not None,
        "model_providers.onrecord.request_max_retries": 0,  # these are silent; a stream's retries are reported
        "model_providers.onrecord.stream_max_retries": 10,
        "model_providers.onrecord.supports_standalone_web_search": searches,
        "allow_login_shell": False,
        "analytics.enabled": False,
        **{f"features.{name}": False for name in _OFF + (() if launch.own_tools else _OWN_TOOLS)},
    }
    if sign_in:
        settings["chatgpt_base_url"] = MODEL_URL + ACCOUNT_PATH
    if isinstance(search := provider.settings.get("web_search"), str):
        settings["web_search"] = search
    if not launch.own_tools:
        settings |= {"web_search": "disabled", "agents.enabled": False}
    if launch.tools:
        # Tools that are deferred stay unknown to the model until it searches for them.
        server = {
            "url": TOOLS_URL,
            "required": True,
            "tool_timeout_sec": 3600,
            "omit_tools_from": ["deferred"],
        }
        settings |= {f"mcp_servers.{TOOLS_NAME}.{key}": value for key, value in server.items()}
    if launch.personal:
        chosen = {key: provider.settings.get(key) for key in _CHOICES}
        settings |= {key: value for key, value in chosen.items() if isinstance(value, str | int)}
        belongings.furnish(home, launch)
    settings.update(belongings.server_settings(servers))
    lines = (
        key.encode() + b" = " + msgspec.json.encode(value) + b"\n"
        for key, value in settings.items()
    )
    home.write(".codex/config.toml", b"".join(lines))
    if sign_in:
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        stored = {
            "auth_mode": "chatgpt",
            "tokens": {**sign_in, "refresh_token": ""},
            "last_refresh": now,
        }
        home.write(".codex/auth.json", msgspec.json.encode(stored))


def furnish_interface(home: Home) -> None:
    """The HOME of the terminal interface, which holds only how the user likes it to look."""
    settings = {
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "approval_policy": "never",
        "sandbox_mode": "danger-full-access",
        "tui": codex_settings.table(codex_settings.load(), "tui"),
    }
    import tomlkit

    home.write(".codex/config.toml", tomlkit.dumps(settings).encode())
