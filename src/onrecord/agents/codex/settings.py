"""Codex's settings, in its own order: the machine's, the user's, a profile, the command line, the company's.

A project's .codex/config.toml is not among them: Codex does not let that choose a provider either.
"""

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from onrecord import config, limits
from onrecord.agents import settings_files
from onrecord.errors import BadInput
from onrecord.logs.calls import mapping
from onrecord.logs.places import codex_home, machine_settings

Json = dict[str, Any]

CARRIED = "ONRECORD_CODEX_SETTINGS"  # as JSON, into a container, which lacks the user's files
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(\S*))""", re.MULTILINE
)


def load(profiles: Sequence[str] = (), overrides: Iterable[str] = (), *, own: bool = True) -> Json:
    """`overrides` are KEY=VALUE, as after -c. A damaged file is an error, since it may name a gateway."""
    carried = (os.environ.get(CARRIED) or "{}").encode()
    names = ["config.toml"] if own else []
    names += [f"{profile}.config.toml" for profile in profiles]
    machine = machine_settings("codex")
    layers = [_file(machine / "config.toml"), *(_file(codex_home() / name) for name in names)]
    layers.append(config.convert(config.parse_json(carried, CARRIED), Json, CARRIED))
    layers += [*map(_override, overrides), _file(machine / "managed_config.toml")]
    settings: Json = {}
    for layer in layers:
        settings = settings_files.overlaid(settings, layer)
    older_profile = table(table(settings, "profiles"), str(settings.get("profile")))
    return settings_files.overlaid(settings, older_profile)


def environment() -> dict[str, str]:
    """This process's variables, under those in Codex's .env, which may not set Codex's own."""
    found = _ASSIGNMENT.findall(settings_files.read(codex_home() / ".env"))
    own = {name: "".join(value) for name, *value in found if not name.upper().startswith("CODEX_")}
    return {**os.environ, **own}


def table(settings: Json, key: str) -> Json:
    return mapping(settings.get(key))


def _file(path: Path) -> Json:
    if not path.is_file():
        return {}
    return config.parse_toml(config.read_file(path, limits.SETTINGS), str(path))


def _override(given: str) -> Json:
    key, _, value = given.partition("=")
    try:
        return config.parse_toml(given.encode(), key)
    except BadInput:  # Codex then takes the value as text
        return config.parse_toml(f"{key}={json.dumps(value.strip())}".encode(), key)
