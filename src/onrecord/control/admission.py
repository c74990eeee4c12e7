"""From the fields that a user sent to the record that they may run. `create` and every reader apply the same rule."""

from collections.abc import Mapping
from typing import Any

import msgspec

from onrecord import text
from onrecord.control import authority
from onrecord.control import record as records
from onrecord.control.messages import Template
from onrecord.control.record import Record
from onrecord.control.state import ControlState, Person, Run
from onrecord.errors import BadInput, Denied
from onrecord.ledger.arrivals import Role

_INHERITED = ("template", "node", "test", "setup", "capabilities", "restrict", "budget")


def defaults(
    state: ControlState, fields: Mapping[str, Any], sender: str, role: Role
) -> dict[str, Any]:
    """The fields with the template's beneath them; for an agent, its own run's."""
    fields = records.given(fields)
    if role is Role.AGENT:
        own = msgspec.to_builtins(_own_run(state, sender).record)
        return records.with_defaults(
            fields, records.given({name: own[name] for name in _INHERITED})
        )
    template = _template(state, fields.get("template"), role)
    if template is None:
        return fields
    return records.with_defaults(fields, {**template.defaults, "template": template.name})


def admit(state: ControlState, fields: Mapping[str, Any], sender: str, role: Role) -> Record:
    record = records.complete(defaults(state, fields, sender, role), sender)
    check(state, record, sender, role)
    return record


def check(state: ControlState, record: Record, sender: str, role: Role) -> None:
    if role is Role.AGENT:
        own = _own_run(state, sender)
        authority.check_agent(record, sender, own.record)
        if state.family_size(family(state, sender, role)) >= authority.RUNS_PER_AGENT:
            raise Denied(
                f"This run has already led to {authority.RUNS_PER_AGENT} others.",
                "Ask its owner for more.",
            )
    elif role is Role.NODE:
        authority.check_node(record)
    elif role is Role.MEMBER:
        authority.check_member(record, sender, _template(state, record.template, role))
    if record.user:
        _check_name(state, record, sender, role)


def family(state: ControlState, sender: str, role: Role) -> str | None:
    own = state.live_run_of(sender) if role is Role.AGENT else None
    return (own.family or own.conversation) if own else None


def _own_run(state: ControlState, sender: str) -> Run:
    if own := state.live_run_of(sender):
        return own
    raise Denied(f"The run of {sender} has ended.", "Send it as a person.")


def _template(state: ControlState, name: object, role: Role) -> Template | None:
    if name is None:
        return state.template(authority.DEFAULT_TEMPLATE) if role is Role.MEMBER else None
    if template := state.template(str(name)):
        return template
    raise BadInput(
        f"There is no template {text.one_line(str(name), 60)!r}.",
        "`onrecord template list` shows them.",
    )


def _check_name(state: ControlState, record: Record, sender: str, role: Role) -> None:
    name = record.user or ""
    known = state.named(Person, name)
    if name in (sender, *records.RESERVED_NAMES) or (known and known.role is not Role.AGENT):
        raise Denied(
            f"`user` is the agent's own account, and {name!r} is not an agent's.",
            "Choose a new name, or leave it out.",
        )
    if name.startswith("agent-"):
        raise Denied(
            "Names that begin with 'agent-' are given out by nodes.",
            "Choose another, or leave `user` out.",
        )
    template = state.template(record.template) if record.template and role is Role.MEMBER else None
    shared = template is not None and template.defaults.get("user") == name
    if known and known.owner != sender and role is not Role.ADMIN and not shared:
        raise Denied(f"The agent name {name!r} belongs to {known.owner}.", "Choose another.")
