"""Who may send which record.

An admin may send any. Everyone else has a ceiling: a member's is the template, and an agent's is the record of its
own run. A record may ask for less than its ceiling, never more.
"""

from collections.abc import Iterator
from pathlib import PurePosixPath

from onrecord.control import format1
from onrecord.control import record as records
from onrecord.control.messages import Template
from onrecord.control.record import Record
from onrecord.errors import Denied
from onrecord.ledger.arrivals import Role

# If an admin sets it, it governs members' records that name no template.
DEFAULT_TEMPLATE = "default"
PEOPLE = (Role.ADMIN, Role.MEMBER)
RUNS_PER_AGENT = 20  # in all, with those that its own runs create
# Fields newer than format 1 that open nothing of a node, so that any sender may set them. The rest need a ceiling.
FREE_FIELDS: tuple[str, ...] = ("setup",)


def check_member(record: Record, sender: str, template: Template | None) -> None:
    if template is None:
        _refuse(
            _reach(record, Record()),
            "Only an admin, or a template that an admin set, can allow that.",
        )
        return
    if sender not in template.users and "*" not in template.users:
        raise Denied(
            f"{sender} may not use the template {template.name!r}.",
            "Ask an admin to add you to it.",
        )
    ceiling, set_by_admin = records.read(template.defaults), template.defaults.keys()
    advice = f"The template {template.name!r} does not allow that."
    _refuse(_reach(record, ceiling), advice)
    _refuse(_fixed(record, ceiling, {"runner", "model", "user", "node"} & set_by_admin), advice)
    if "budget" in set_by_admin:
        _refuse(_spending(record, ceiling), advice)


def check_agent(record: Record, sender: str, own: Record) -> None:
    advice = "An agent cannot create a run with more rights than its own."
    _refuse(_reach(record, own), advice)
    _refuse(_spending(record, own), advice)
    kept = {"test", "setup", "template"}
    if own.node or _uses_its_node(record):
        kept.add("node")
    _refuse(_fixed(record, own, kept), advice)
    if record.runner in records.AGENTS and own.template:
        _refuse(_fixed(record, own, {"runner", "model"}), advice)
    if own.restrict.own_thread and (strangers := set(record.hears) - {sender, *own.hears}):
        raise Denied(f"The record hears {min(strangers)}.", advice)
    if own.restrict.branch and (
        record.judges or (record.runner not in records.AGENTS and record.listens(sender))
    ):
        raise Denied("The record writes verdicts, which are tags.", advice)


def check_node(record: Record) -> None:
    if not record.judges or _uses_its_node(record) or record.program:
        raise Denied(
            "A node sends only the records that test and audit a check-in.", "Send it as a person."
        )


def may_direct(sender: str, role: Role, run_sender: str) -> bool:
    """Whether a user may stop a run, or give it a turn."""
    return role is Role.ADMIN or sender == run_sender


def _uses_its_node(record: Record) -> bool:
    """Whether it asks for something of the machine that runs it."""
    return bool(record.read_write or record.mount or record.env or record.mcp or record.publish)


def _refuse(excesses: Iterator[str], advice: str) -> None:
    if first := next(excesses, None):
        raise Denied(f"The record {first}.", advice)


def _reach(record: Record, ceiling: Record) -> Iterator[str]:
    """Each way in which a record would reach further than its ceiling."""
    if record.program not in (None, ceiling.program):
        yield "names a `program`"
    if record.program and record.arguments != ceiling.arguments:
        yield "has other `arguments`"
    if record.remote and not ceiling.remote:
        yield "sets `remote`"
    if record.sign_in and not ceiling.sign_in:
        yield "sets `sign_in`"
    yield from (
        f"asks for the host {host}" for host in record.network if host not in ceiling.network
    )
    # Not a path below an allowed one: whoever can write there could have made it a link.
    allowed = {PurePosixPath(path) for path in ceiling.read_write}
    yield from (
        f"asks for the path {path}"
        for path in record.read_write
        if PurePosixPath(path) not in allowed
    )
    if extra := set(record.capabilities) - set(ceiling.capabilities):
        yield f"asks for the capabilities {''.join(sorted(extra))!r}"
    for name in ceiling.restrict.names:
        if getattr(record.restrict, name) != getattr(ceiling.restrict, name):
            yield f"drops or changes the restriction `{name}`"
    for name in Record.__struct_fields__:
        has_own_rule = name in format1.Record.__struct_fields__ or name in FREE_FIELDS
        if not has_own_rule and not _within(record, ceiling, name):
            yield f"sets `{name}`"


def _within(record: Record, ceiling: Record, name: str) -> bool:
    """Whether a field is left at its default, is as the ceiling has it, or lists a part of what the ceiling lists."""
    asked, allowed = getattr(record, name), getattr(ceiling, name)
    if isinstance(asked, tuple) and isinstance(allowed, tuple):
        return all(each in allowed for each in asked)
    return asked in (allowed, getattr(Record(), name))


def _fixed(record: Record, ceiling: Record, names: set[str]) -> Iterator[str]:
    return (
        f"changes `{name}`"
        for name in sorted(names)
        if getattr(record, name) != getattr(ceiling, name)
    )


def _spending(record: Record, ceiling: Record) -> Iterator[str]:
    if record.budget.seconds > ceiling.budget.seconds:
        yield f"has a `wall` over {ceiling.budget.wall}"
    for name in ("turns", "tokens", "disk", "memory"):
        asked, most = getattr(record.budget, name), getattr(ceiling.budget, name)
        if most is not None and (asked is None or asked > most):
            yield f"has a `{name}` budget over {most}"
