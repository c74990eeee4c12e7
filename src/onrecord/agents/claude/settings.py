"""Claude Code's settings files, in its own order: the shell, ~/.claude.json, the user, their project, their company.

Others can write a project's committed settings, so those never choose where a key goes.
"""

import json
import os
from pathlib import Path
from typing import Any

from msgspec import Struct

from onrecord import config, limits, text
from onrecord import project as projects
from onrecord.agents.home import ignored_files, read_json
from onrecord.errors import BadInput
from onrecord.logs.calls import mapping
from onrecord.logs.places import claude_home, machine_settings

Json = dict[str, Any]

_LARGEST_STATE = 512 * limits.MB
_SHARED, _LOCAL = ".claude/settings.json", ".claude/settings.local.json"


class SettingsLayer(Struct, frozen=True):
    file: Path
    values: Json

    @property
    def env(self) -> dict[str, str]:
        listed = mapping(self.values.get("env")).items()
        return {name: str(value) for name, value in listed if value is not None}


class ClaudeSettings:
    def __init__(self, project: Path | None = None) -> None:
        """Without a project, that of this process's folder."""
        self.project = project = project or projects.root(Path.cwd())
        is_private = bool(ignored_files(project, [_LOCAL]))
        self.private = (
            _layer(project / _LOCAL) if is_private else SettingsLayer(project / _LOCAL, {})
        )
        shared = (_SHARED,) if is_private else (_SHARED, _LOCAL)
        self.shared = [SettingsLayer(project / name, read_json(project / name)) for name in shared]
        self.state = state()
        self._layers = [
            SettingsLayer(_state_file(), {"env": self.state.get("env")}),
            _layer(claude_home() / "settings.json"),
            self.private,
            *_managed_layers(),
        ]
        self.env = dict(os.environ)
        for layer in self._layers:
            self.env |= layer.env

    def value(self, key: str) -> Any:
        return next(
            (each.values[key] for each in reversed(self._layers) if key in each.values), None
        )

    def named(self, name: str) -> str:
        """A variable or a setting, with the file that sets it, if one does."""
        setting = (
            each for each in reversed(self._layers) if name in each.env or name in each.values
        )
        return next((f"{name} in {layer.file}" for layer in setting), name)


def managed() -> Json:
    """The company's policy."""
    policy: Json = {}
    for layer in _managed_layers():
        policy = merged(policy, layer.values)
    return policy


def merged(first: Any, second: Any) -> Any:
    """As Claude Code joins settings: objects by key, lists end to end, and otherwise the later value."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first | {key: merged(first.get(key), value) for key, value in second.items()}
    if isinstance(first, list) and isinstance(second, list):
        return first + second
    return second


def state() -> Json:
    """~/.claude.json, which also holds history and can be far larger than a settings file."""
    return _layer(_state_file(), _LARGEST_STATE).values


def _state_file() -> Path:
    return (claude_home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"


def _managed_layers() -> list[SettingsLayer]:
    folder = machine_settings("claude-code")
    additions = sorted(folder.glob("managed-settings.d/[!.]*.json"))
    return [_layer(file) for file in (folder / "managed-settings.json", *additions)]


def _layer(file: Path, limit: int = limits.SETTINGS) -> SettingsLayer:
    """A damaged file is an error, since it may be the one that names a gateway."""
    source = text.decode(config.read_file(file, limit)) if file.is_file() else ""
    try:
        values = json.loads(source.strip() or "{}")
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise BadInput(
            f"{file} is not a JSON object, so the endpoint that it may name is unknown.",
            "Correct it.",
        )
    return SettingsLayer(file, values)
