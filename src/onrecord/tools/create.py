"""`create`: fill in a record, check it as every reader will, and send it."""

import time
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onrecord import config, masking, text
from onrecord.box.workspace.snapshot import snapshot
from onrecord.control import admission, offers, restrictions
from onrecord.control import record as records
from onrecord.control.messages import NodeStatement, Order
from onrecord.control.record import FileObjective, Record
from onrecord.control.state import CheckInKind
from onrecord.errors import BadInput
from onrecord.tools import code, environments, keys, reading, worktrees
from onrecord.tools.caller import LOCAL_NODE, Caller
from onrecord.tools.keys import refuse_keys

MASKED_WARNING = (
    f"A token in the request is stored, and run, as {masking.MASK}. Pass a real one with --env."
)
_PERMANENT = (
    "Your uncommitted files become part of the ledger for good, so that any node can run this."
)


class Created(Struct, frozen=True):
    id: str | None  # None after a dry run
    record: Record
    warnings: tuple[str, ...] = ()
    endpoint: str | None = None  # where its model is, if it is to run on this machine


def create(
    caller: Caller,
    fields: Mapping[str, Any],
    *,
    dry_run: bool = False,
    here: NodeStatement | None = None,
) -> Created:
    """Send a record. If no node could enforce it, or the caller may not send it, nothing is written.

    `here` is what this machine's node enforces, which a dry run has not published.
    """
    record = admission.admit(caller.state, fields, caller.user, caller.role)
    offers.check(caller.state, record, caller.user, time.time())
    refuse_keys(msgspec.json.encode(record).decode())
    if record.lapses(time.time()) <= time.time():
        raise BadInput(
            "`expires` has already passed.", "Give a later time, or a length such as 2h."
        )
    if exposed := restrictions.exposure(record, caller.private):
        raise BadInput(f"The {exposed}", "Name a narrower path.")
    warnings = _check_nodes(caller.state.nodes() | ({LOCAL_NODE: here} if here else {}), record)
    warnings += masking_warnings(record.objective, record.test, record.setup)
    if record.node == LOCAL_NODE and not caller.run:
        warnings += environments.warnings(caller, record)
    if record.judges:
        record = replace(record, judges=_checkin(caller, record.judges))
    _check_readable(caller, record)
    stored: list[bytes] = []
    if not record.judges or record.base:
        record, commit, dirty = _with_base(caller, record)
        if commit and record.node != LOCAL_NODE and not caller.run:
            keys.refuse_in_tree(caller.project, commit)
            stored = [] if dry_run else code.store_base(caller, commit)
            if dirty:
                warnings.append(_PERMANENT)
    warnings += _login_warnings(record)
    message = caller.compose(
        f"Run {record.runner}: {record.title}",
        Order(msgspec.to_builtins(record)),
        caller.run.place if caller.run else None,
    )
    name = None if dry_run else _send(caller, record, *stored, message)
    return Created(name, record, tuple(warnings))


def _send(caller: Caller, record: Record, *built: bytes) -> str:
    name = caller.send(*built)
    if caller.repo and not caller.run:
        worktrees.note_start(caller.repo, name)
    if record.offer and not caller.state.run(name) and (ignored := caller.state.event(name)):
        # Something that ended the offer was sealed first.
        offers.check(caller.state, record, caller.user, ignored.time)
        raise BadInput(ignored.text)
    return name


def _login_warnings(record: Record) -> list[str]:
    if record.restrict.no_password or record.judges or record.runner == "witness":
        return []
    return [
        "Without `no_password` the agent holds a Fossil login, and its only limits are the capabilities "
        f"{record.capabilities!r}."
    ]


def masking_warnings(*given: object) -> tuple[str, ...]:
    written = msgspec.to_builtins(list(given))
    return () if masking.mask_within(written) == written else (MASKED_WARNING,)


def _check_nodes(nodes: dict[str, NodeStatement], record: Record) -> list[str]:
    if record.node:
        if record.node not in nodes:
            raise BadInput(f"There is no node {record.node!r}.", "`onrecord status` lists them.")
        nodes = {record.node: nodes[record.node]}
    if not nodes:
        if record.restrict.names:
            raise BadInput(
                f"No node can enforce the restriction `{record.restrict.names[0]}`: none has joined.",
                "Start one with `onrecord node`.",
            )
        return ["No node has joined yet, so this waits for one."]
    lacks = {name: restrictions.shortfall(statement, record) for name, statement in nodes.items()}
    if all(lacks.values()):
        name, lack = next(iter(lacks.items()))
        installed = (replace(statement, runners=(record.runner,)) for statement in nodes.values())
        if not record.node and not all(
            restrictions.shortfall(statement, record) for statement in installed
        ):
            return [f"No node has the runner `{record.runner}` yet, so this waits for one."]
        raise BadInput(
            f"No node can run this: {name} {str(lack).rstrip('.')}.", "Nothing was written."
        )
    return []


def _check_readable(caller: Caller, record: Record) -> None:
    """An agent may not have another run read a check-in that it could not read itself."""
    if caller.run is None:
        return
    asked = record.objective.checkin if isinstance(record.objective, FileObjective) else None
    for name in {record.base, record.judges, asked} - {caller.run.record.base}:
        if name:
            reading.find_checkin(caller, name)


def _checkin(caller: Caller, prefix: str) -> str:
    if row := code.find_checkin(caller, prefix):
        return row.hash
    raise BadInput(
        f"There is no check-in {text.one_line(prefix, 70)!r}.", "`onrecord queue` lists them."
    )


def _with_base(caller: Caller, record: Record) -> tuple[Record, str | None, bool]:
    """The record with its base spelt in full, the commit to store if any, and whether that holds uncommitted work."""
    if record.base and (row := code.find_checkin(caller, record.base)):
        known = caller.repo and (
            row.kind is CheckInKind.PLAIN or caller.repo.resolve(row.commit or "")
        )
        commit = code.commit_of(caller, row.hash) if known else None
        return _with_project(caller, replace(record, base=row.hash), commit), None, False
    if caller.run:
        if record.base not in (None, caller.run.record.base):
            raise BadInput(
                "An agent's record starts from a check-in.",
                "Use `push`, and give its hash as `base`.",
            )
        return replace(record, base=caller.run.record.base), None, False
    if caller.repo is None:
        return record, None, False
    if record.base:
        commit, dirty = caller.repo.commit(record.base), False
    else:
        commit = snapshot(caller.repo)
        dirty = record.node != LOCAL_NODE and commit != caller.repo.commit()
    return _with_project(caller, replace(record, base=commit), commit), commit, dirty


def _with_project(caller: Caller, record: Record, commit: str | None) -> Record:
    if commit is None or record.runner not in records.AGENTS:
        return record
    objective = record.objective
    file = (
        objective.file if isinstance(objective, FileObjective) and not objective.checkin else None
    )
    if file and caller.project.file(commit, file) is None:
        raise BadInput(f"The base has no file {text.one_line(file)!r}.", "Check `objective`.")
    # A fault in the settings is better found now: afterwards it would leave the work unaudited.
    witness = config.parse(caller.project.file(commit, config.FILE_NAME)).witness
    config.choose(
        witness.runner or "none",
        (*records.AGENTS, "none"),
        f"{config.FILE_NAME}: the witness has no runner",
    )
    return record
