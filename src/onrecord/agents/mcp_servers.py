"""The user's own MCP servers. One that they allow by name is started by the agent's program, inside the box."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from onrecord import text
from onrecord.box.environment import grants
from onrecord.box.environment.absences import Absence
from onrecord.box.net.hosts import LOOPBACK, Rule
from onrecord.box.plan import Mount, Plan
from onrecord.environment import Environment
from onrecord.logs.calls import mapping

_OWN = "onrecord"  # the user's entry for it would start a second one, with their rights


class ServerEntry(Struct, frozen=True):
    settings: dict[str, Any]  # as the agent's program spells them
    is_the_users: bool = True  # False: a file of the project defines it, which others can write

    @property
    def words(self) -> list[str]:
        arguments = self.settings.get("args")
        listed = [self.settings.get("command"), *(arguments if isinstance(arguments, list) else ())]
        return [word for word in listed if isinstance(word, str)]

    @property
    def secrets(self) -> list[str]:
        named = [("", word.rpartition("=")[2]) for word in self.words]
        named.append(("", str(self.settings.get("url", ""))))
        for key in ("env", "headers", "http_headers"):
            if isinstance(values := self.settings.get(key), dict):
                named += [
                    (name, str(value).removeprefix("Bearer ")) for name, value in values.items()
                ]
        return [secret for name, value in named for secret in grants.secret_parts(name, value)]


def listed(table: object, *, is_the_users: bool = True) -> dict[str, ServerEntry]:
    """The servers in a settings file's table of them. onrecord's own is served from outside."""
    return {
        name: ServerEntry(settings, is_the_users)
        for name, settings in mapping(table).items()
        if isinstance(settings, dict) and name != _OWN and settings.get("enabled", True)
    }


def allowed(servers: Mapping[str, ServerEntry], names: Sequence[str]) -> dict[str, ServerEntry]:
    wanted = {name.lower() for name in names}
    chosen = {name: server for name, server in servers.items() if name.lower() in wanted}
    for name, server in chosen.items():
        grants.refuse_model_keys(f"The MCP server {name}", repr(server.settings))
    return chosen


def provided_for(servers: Mapping[str, ServerEntry], plan: Plan, project: Path | None) -> Plan:
    """The plan, with the files that the user's own definitions start. A folder that one names needs --mount."""
    named = (word for server in servers.values() if server.is_the_users for word in server.words)
    files = [Path(word) for word in named if word.startswith("/")]
    files = [file for file in files if os.access(file, os.R_OK) and file.is_file()]
    # A program of a Python environment is nothing without the rest of it.
    venvs = [file.parent.parent for file in files if _is_in_venv(file)]
    wanted = dict.fromkeys([*venvs, *(file for file in files if not _is_in_venv(file))])
    mounts = [Mount(path, path) for path in wanted if grants.may_come_along(path, project)]
    return replace(plan, mounts=(*plan.mounts, *mounts), venvs=(*plan.venvs, *venvs))


def absences(servers: Mapping[str, ServerEntry], environment: Environment) -> Iterator[Absence]:
    wanted = {name.lower() for name in environment.mcp}
    rules = [Rule.parse(host) for host in environment.allow]
    for name, server in servers.items():
        flags = [] if name.lower() in wanted else ["--mcp", name]
        host = _host(server)
        if host and not any(rule.covers(Rule.parse(host)) for rule in rules):
            flags += ["--allow", host]
        if flags:
            yield Absence(f"the MCP server {text.one_line(name, 60)}", tuple(flags))


def _is_in_venv(file: Path) -> bool:
    return (file.parent.parent / "pyvenv.cfg").is_file()


def _host(server: ServerEntry) -> str | None:
    try:
        url = urlsplit(str(server.settings.get("url", "")))
        if url.hostname in LOOPBACK:
            return f"localhost:{url.port or 80}"
    except ValueError:
        return None
    return url.hostname if url.hostname and "$" not in url.hostname else None
