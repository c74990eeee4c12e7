"""What makes Codex the user's own: their instructions, subagents, prompts, skills and MCP servers."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from onrecord import config, text
from onrecord.agents import mcp_servers
from onrecord.agents.home import Home, ignored_files, read
from onrecord.agents.mcp_servers import ServerEntry
from onrecord.agents.session import Launch
from onrecord.box.environment.absences import Absence
from onrecord.errors import BadInput
from onrecord.logs.places import codex_home

_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md")  # Codex reads the first that a folder has
# Codex gives a server only the variables that it lists.
_WAY_OUT = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")


def furnish(home: Home, launch: Launch) -> None:
    own = [content for name in _INSTRUCTIONS if (content := read(codex_home() / name))][:1]
    ignored = ignored_files(launch.project, _INSTRUCTIONS) if launch.project else []
    local = [read(launch.project / name) for name in ignored if launch.project]
    for name in _INSTRUCTIONS:
        home.copy(codex_home() / name, f".codex/{name}")
    if local:
        joined = "\n\n".join(text.decode(content) for content in (*own, *local))
        home.write(f".codex/{_INSTRUCTIONS[0]}", joined.encode())
    home.copy_notes(codex_home() / "prompts", ".codex/prompts")
    for subagent in (codex_home() / "agents").glob("*.toml"):
        if "mcp_servers" not in _toml(subagent):  # those may hold credentials
            home.copy(subagent, f".codex/agents/{subagent.name}")
    home.lend_skills(codex_home() / "skills", ".codex/skills")
    home.lend_skills(Path.home() / ".agents" / "skills", ".agents/skills")


def servers(project: Path | None) -> dict[str, ServerEntry]:
    found = mcp_servers.listed(_toml(codex_home() / "config.toml").get("mcp_servers"))
    if project:
        shared = _toml(project / ".codex/config.toml").get("mcp_servers")
        found |= mcp_servers.listed(shared, is_the_users=False)
    return found


def server_settings(allowed: Mapping[str, ServerEntry]) -> Iterator[tuple[str, object]]:
    """Dotted keys of config.toml, and their values."""
    for name, server in allowed.items():
        settings = dict(server.settings)
        if "command" in settings:
            settings["env_vars"] = [*settings.get("env_vars", ()), *_WAY_OUT]
        yield from _flattened("mcp_servers", {name: settings})


def absences() -> Iterator[Absence]:
    for subagent in sorted((codex_home() / "agents").glob("*.toml")):
        if "mcp_servers" in _toml(subagent):
            note = "move its MCP servers to config.toml, and allow them with --mcp"
            yield Absence(f"the subagent {subagent.stem}", note=note)
    if _toml(codex_home() / "config.toml").get("plugins"):
        place = codex_home() / "skills"
        yield Absence("Codex's plugins", note=f"link the skills that you need into {place}")


def _flattened(prefix: str, table: Mapping[str, Any]) -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        dotted = f"{prefix}.{msgspec.json.encode(key).decode()}"
        if isinstance(value, dict):
            yield from _flattened(dotted, value)
        else:
            yield dotted, value


def _toml(path: Path) -> dict[str, Any]:
    """Empty if it is missing or damaged."""
    try:
        return config.parse_toml(read(path), str(path))
    except BadInput:
        return {}
