"""Whether restrictions hold: a self-check before a node lists one, and a watch on each run that relies on one."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from onrecord import agents, config
from onrecord.agents.session import Launch
from onrecord.box.plan import Mount, Plan
from onrecord.control import restrictions
from onrecord.control.messages import NodeStatement
from onrecord.control.record import Record, Restrict
from onrecord.control.state import Run, short
from onrecord.errors import Denied, OnrecordError
from onrecord.node import subscriptions
from onrecord.node.job import Job
from onrecord.tools.caller import Caller

_BROKEN_BY = {"check-in": "branch", "stored": "branch", "tag": "branch", "post": "own_thread"}


def hidden(caller: Caller) -> tuple[Path, ...]:
    """The folders that hold ledgers, and so look empty in every box."""
    if caller.hub:
        return caller.ledger.folder, config.home() / "projects"
    return (caller.ledger.folder,)


def statement(caller: Caller, slots: int, known: NodeStatement | None) -> NodeStatement:
    """What this node enforces. The self-check is repeated after a reboot, an upgrade or a failure."""
    runners, checked = (*agents.installed(), "witness"), _fingerprint()
    if known and known.checked == checked and not known.problem:
        return replace(known, runners=runners, slots=slots)
    from onrecord.box.sandbox import box as sandbox

    try:
        holding, problem = self_check(caller), ""
    except OnrecordError as error:
        holding, problem = (), str(error)
    budgets = ("wall", "turns", "tokens", *sandbox.enforceable())
    return NodeStatement(
        restrictions=holding,
        budgets=budgets,
        runners=runners,
        slots=slots,
        problem=problem,
        checked=checked,
    )


def self_check(caller: Caller) -> tuple[str, ...]:
    """Try each restriction, and an allowed twin of the attempt, so that a check that refuses everything fails too."""
    from onrecord.box.sandbox.box import Box

    # The ledger's parent is mounted on purpose: even then its folder must show nothing.
    plan = Plan(
        cwd=Path("/"),
        mounts=(Mount(caller.folder, caller.folder),),
        hidden=hidden(caller),
        toolchains=False,
    )
    script = 'test -e "$1" && test -z "$(ls -A "$2" 2>/dev/null)" && env'
    with Box(plan) as box:
        done = box.run(
            ["sh", "-c", script, "sh", str(caller.index.path), str(caller.ledger.folder)],
            timeout=60,
        )
    if done.exit_code != 0 or caller.login.secret in done.output:
        return ()
    held = Restrict(no_password=True, branch="own", own_thread=True)
    holding = ["no_password"]
    if _refuses_only_others(lambda name: restrictions.check_push(held, name)):
        holding.append("branch")
    if _refuses_only_others(lambda name: restrictions.check_thread(held, "own", name)):
        holding.append("own_thread")
    return tuple(holding)


def obstacle(caller: Caller, node: NodeStatement, record: Record) -> str | None:
    """The first reason that this node cannot run a record."""
    if record.remote:
        return "The record sets `remote`, and a box cannot be controlled from the program's own service. Use `attach`."
    if lack := restrictions.shortfall(node, record):
        return f"The node {caller.user} {lack.rstrip('.')}."
    if exposed := restrictions.exposure(record, caller.private):
        return f"The {exposed}"
    if absent := [path for path in record.read_write if not Path(path).exists()]:
        return f"The `read_write` path {absent[0]} does not exist on the node {caller.user}."
    try:
        if record.runner != "witness":
            agents.preflight(launch(record))
    except OnrecordError as error:
        return str(error)
    return _way_in(caller, record) if record.restrict.names else None


def borrowing(caller: Caller, run: Run) -> str | None:
    """Why a run may not have this node's credential."""
    if run.record.runner == "witness" or subscriptions.is_owners(caller, run):
        return None
    try:
        return subscriptions.refusal(caller, agents.preflight(launch(run.record)))
    except OnrecordError as error:
        return str(error)


def launch(record: Record) -> Launch:
    return Launch(
        runner=record.runner,
        program=Path(record.program) if record.program else None,
        arguments=record.arguments,
        model=record.model,
        sign_in=record.sign_in,
        tokens=record.budget.tokens,
    )


def breach(job: Job) -> str | None:
    """Why a live run's restrictions no longer hold."""
    record, caller = job.record, job.caller
    if not record.restrict.names:
        return None
    for event in caller.state.events_from(job.run.account, job.watched):
        if event.hash not in job.sent and event.time >= (job.run.started or 0):
            name = _BROKEN_BY.get(event.kind, "")
            name = name if name in record.restrict.names else "no_password"
            return f"`{name}` no longer holds: {short(event.hash)} came from {event.sender}, and not through this node."
        job.watched = event.position
    if (box := job.box) and box.exposes(caller.ledger.folder):
        return "`no_password` no longer holds: the ledger can be reached from the box."
    if exposed := restrictions.exposure(record, caller.private):
        return f"`no_password` no longer holds: the {exposed}"
    return _way_in(caller, record)


def _way_in(caller: Caller, record: Record) -> str | None:
    """How a box could get at the ledger without a login."""
    if record.read_write and any(
        path.is_file() and _links(path) > 1 for path in caller.ledger.folder.iterdir()
    ):
        return "`no_password` cannot hold: a file of the ledger has a second hard link, which `read_write` may reach."
    if record.network and caller.hub and caller.hub.public_capabilities():
        return "`no_password` cannot hold: the hub gives capabilities to anyone, and the box has a network."
    return None


def _links(path: Path) -> int:
    try:
        return path.stat().st_nlink
    except FileNotFoundError:  # SQLite's side files come and go
        return 0


def _refuses_only_others(attempt: Callable[[str], None]) -> bool:
    refused = []
    for name in ("own", "other"):
        try:
            attempt(name)
        except Denied:
            refused.append(name)
    return refused == ["other"]


def _fingerprint() -> str:
    """Changes when the self-check's result may: with the boot, bubblewrap, onrecord or the user."""
    boot = Path("/proc/sys/kernel/random/boot_id")
    programs = [
        (path, Path(path).stat().st_mtime_ns) for path in (shutil.which("bwrap"), __file__) if path
    ]
    seen = (boot.read_text() if boot.exists() else "", programs, os.getuid())
    return hashlib.sha256(repr(seen).encode()).hexdigest()[:16]
