"""What Codex needs before it starts: its native program, a credential, and a config.toml."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from onrecord.agents import endpoint
from onrecord.agents.boxed import TOOLS_NAME, TOOLS_URL
from onrecord.agents.codex import belongings
from onrecord.agents.home import Home, read, read_json
from onrecord.agents.mcp_servers import Server
from onrecord.agents.session import Launch
from onrecord.box.plan import MODEL_URL, Upstream
from onrecord.errors import Unavailable
from onrecord.logs.places import codex_home

KEYS = ("CODEX_API_KEY", "OPENAI_API_KEY")
ALWAYS_OFF = ("hooks", "plugins")  # on the command line, which outranks a project's config

_CHOICES = ("model", "model_reasoning_effort", "model_verbosity")
# Apps reach other hosts, goals start turns that nobody asked for, and a command could edit the shell snapshot.
# The proxy does not pass the images API on.
_OFF = ("apps", "goals", "shell_snapshot", "image_generation", "unbounded_connection_retries")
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
    return (
        (real, real.parent.parent)
        if (real.parent.parent / "codex-package.json").is_file()
        else None
    )


def credential(launch: Launch) -> tuple[endpoint.Endpoint, dict[str, str] | None]:
    """The endpoint, and the tokens of a ChatGPT sign-in that must be in the box."""
    if not launch.sign_in:
        if found := endpoint.first_key(*KEYS):
            return endpoint.Endpoint(
                Upstream(endpoint.openai_url(), secret=found[1]), "OPENAI_BASE_URL", found[0]
            ), None
        raise Unavailable(
            "Codex has no key.",
            "Set OPENAI_API_KEY, which stays outside the box. "
            "Or pass --sign-in to copy your stored sign-in into the box, where the agent can read it.",
        )
    stored = read_json(codex_home() / "auth.json")
    tokens = stored["tokens"] if isinstance(stored.get("tokens"), dict) else {}
    # Not the refresh token: using that in the box would sign the user out.
    kept = {name: tokens.get(name) or "" for name in ("id_token", "access_token", "account_id")}
    chatgpt = (
        bool(kept["id_token"] and kept["access_token"]) and stored.get("auth_mode") != "apikey"
    )
    key = kept["access_token"] if chatgpt else stored.get("OPENAI_API_KEY")
    if not key or not isinstance(key, str):
        raise Unavailable(f"Codex has no stored sign-in in {codex_home()}.", "Run `codex login`.")
    upstream = Upstream(
        endpoint.openai_url(endpoint.CHATGPT if chatgpt else endpoint.OPENAI), secret=key
    )
    return endpoint.Endpoint(
        upstream, "OPENAI_BASE_URL", "your sign-in to `codex`"
    ), kept if chatgpt else None


def furnish(
    home: Home, launch: Launch, sign_in: dict[str, str] | None, servers: Mapping[str, Server]
) -> None:
    settings: dict[str, object] = {
        "model_provider": "onrecord",
        "model_providers.onrecord.name": "onrecord",
        "model_providers.onrecord.base_url": MODEL_URL,
        "model_providers.onrecord.wire_api": "responses",
        "model_providers.onrecord.requires_openai_auth": sign_in is not None,
        "model_providers.onrecord.request_max_retries": 0,  # these are silent; a stream's retries are reported
        "model_providers.onrecord.stream_max_retries": 10,
        "allow_login_shell": False,
        "analytics.enabled": False,
        **{f"features.{name}": False for name in _OFF + (() if launch.own_tools else _OWN_TOOLS)},
    }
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
        settings |= _choices()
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
        "tui": _config().get("tui", {}),
    }
    import tomlkit

    home.write(".codex/config.toml", tomlkit.dumps(settings).encode())


def _config() -> dict[str, Any]:
    """The user's settings, under the profile that they name."""
    if not (content := read(codex_home() / "config.toml")):
        return {}
    import tomllib

    try:
        config: dict[str, Any] = tomllib.loads(content.decode("utf-8-sig"))
        config |= config.get("profiles", {}).get(config.get("profile"), {})
    except (ValueError, TypeError, AttributeError, RecursionError):
        return {}
    return config


def _choices() -> dict[str, str]:
    """The user's choice of model, unless it is for a provider that this run does not use."""
    config = _config()
    if config.get("model_provider", "openai") != "openai" and not os.environ.get("OPENAI_BASE_URL"):
        return {}
    return {key: config[key] for key in _CHOICES if isinstance(config.get(key), str)}
