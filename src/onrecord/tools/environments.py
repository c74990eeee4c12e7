"""Between a project's environment and a record, which holds the names of variables and never their values.

A value that was typed with `--env` waits in a private file beside the ledger. The record names that file.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from onrecord import personal
from onrecord.box.environment import chosen, grants
from onrecord.box.net.dial import is_inward
from onrecord.box.net.hosts import Rule
from onrecord.control import record as records
from onrecord.control.record import LOCAL_NODE, Record
from onrecord.control.state import Run
from onrecord.control.widening import Widening
from onrecord.environment import Environment
from onrecord.errors import BadInput
from onrecord.ledger.arrivals import Role
from onrecord.tools.caller import Caller


def record_fields(caller: Caller, flags: Environment, fields: dict[str, Any]) -> dict[str, Any]:
    """A new record's fields, with the flags and as much of what is saved as suits its node and its template."""
    is_local = fields.get("node") == LOCAL_NODE
    saved = chosen.environment(caller.repo) if caller.repo else Environment()
    if fields.get("template") or caller.role is not Role.ADMIN:
        saved = Environment(setup=saved.setup, test=saved.test)
    elif not is_local:  # its files, variables and ports are this machine's
        hosts = tuple(host for host in saved.allow if not is_inward(Rule.parse(host).host))
        saved = Environment(setup=saved.setup, test=saved.test, allow=hosts)
    # This machine's node finds the saved test command itself. A command is tested only if it is told to be.
    if is_local or fields.get("runner") == "command":
        saved = replace(saved, test=None)
    elif saved.test and (depth := len(Path(fields.get("folder", "")).parts)):
        saved = replace(saved, test=f"cd {'../' * depth} && {saved.test}")
    typed = widening(caller, flags, is_local) or Widening()
    merged: dict[str, Any] = msgspec.to_builtins(_as_widening(saved))
    for name, value in (*fields.items(), *msgspec.to_builtins(typed).items()):
        # A list adds to what is saved, and replaces a template's.
        adds = name in merged and isinstance(value, tuple | list) and not fields.get("template")
        merged[name] = [*merged[name], *value] if adds else value
    return merged


def widening(
    caller: Caller, flags: Environment, is_local: bool, latest: Record | None = None
) -> Widening | None:
    """What the flags ask for. `latest` is the record that a `say` follows."""
    if flags == Environment():
        return None
    if not flags.given_values:
        return _as_widening(flags)
    if not is_local:
        name = next(iter(flags.given_values))
        raise BadInput(
            f"The value of {name} cannot reach another node: a record holds names only.",
            f"Set it where that node runs, and pass --env {name}.",
        )
    values = _typed_values(caller, latest) | flags.given_values if latest else flags.given_values
    name = os.urandom(8).hex()
    personal.write_private(values_file(caller, name), msgspec.json.encode(values))
    return replace(_as_widening(flags), env_values=name)


def of_record(caller: Caller, record: Record) -> Environment:
    """A record's environment, with the values that this machine has for it."""
    values: dict[str, str] = {}
    if record.env:
        values = personal.environment(caller.project.root).given_values
        values |= _typed_values(caller, record)
    return Environment(
        setup=record.setup,
        test=record.test,
        allow=record.network,
        mount=record.mount,
        env=tuple(f"{name}={values[name]}" if name in values else name for name in record.env),
        mcp=record.mcp,
        publish=record.publish,
    )


def of_fields(caller: Caller, fields: dict[str, Any]) -> Environment:
    """What a run on this machine would get, if its record had these fields."""
    whole = record_fields(caller, Environment(), {"node": LOCAL_NODE, **fields})
    return of_record(caller, records.read(whole))


def latest_record(caller: Caller, first: Run) -> Record:
    """That of the conversation's last turn, which has every widening."""
    return caller.state.runs_of(first.conversation)[-1].record


def warnings(caller: Caller, record: Record) -> list[str]:
    """For a record that this machine will run. Raises now what would otherwise fail it later."""
    found: list[str] = []
    if caller.repo and (record.mount or record.env):
        environment = of_record(caller, record)
        found += grants.resolve(environment, caller.repo, caller.repo.root).warnings
    return found + [
        f"Port {port} of the box is at http://localhost:{port}/" for port in record.publish
    ]


def values_file(caller: Caller, name: str) -> Path:
    return caller.folder / "variables" / name


def _as_widening(environment: Environment) -> Widening:
    return Widening(
        setup=environment.setup,
        test=environment.test,
        network=environment.allow,
        mount=environment.mount,
        env=environment.variable_names,
        mcp=environment.mcp,
        publish=environment.publish,
    )


def _typed_values(caller: Caller, record: Record) -> dict[str, str]:
    """Empty on another node, or once they have been removed. The box then says that they are not set."""
    with suppress(OSError, msgspec.DecodeError):
        if record.env_values:
            stored = values_file(caller, record.env_values).read_bytes()
            return msgspec.json.decode(stored, type=dict[str, str])
    return {}
