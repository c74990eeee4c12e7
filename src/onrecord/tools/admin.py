"""What only an admin does: accounts and templates."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

from onrecord.control import listings
from onrecord.control import record as records
from onrecord.control.messages import Account, Stop, Template
from onrecord.control.state import Person, short
from onrecord.errors import BadInput, Denied
from onrecord.ledger.arrivals import Role
from onrecord.ledger.base import Login
from onrecord.ledger.hub import Hub
from onrecord.tools.caller import LOCAL_NODE, Caller

CAPABILITIES = {
    Role.ADMIN: "a234cghijmnorw",
    Role.MEMBER: "234cghijmnorw",  # sync, and the forum and tickets in Fossil's pages
    Role.NODE: "gio",
}


def add_user(caller: Caller, name: str, role: Role, *, reset: bool = False) -> str:
    """Make an account, or give one a new password and role. Returns the password, which is kept nowhere."""
    hub = own_hub(caller)
    records.check_name(name, "A user's name")
    known = caller.state.named(Person, name)
    reserved = name in records.RESERVED_NAMES or name.startswith("agent-")
    if reserved or name == caller.user or (known and known.role is Role.AGENT):
        raise BadInput(f"The name {name!r} is taken.", "Choose another.")
    if not reset and any(name == existing for existing, _, _ in hub.users()):
        raise BadInput(
            f"There is already a user {name!r}.", "Add --reset to give it a new password."
        )
    password = secrets.token_hex(16)
    hub.set_user(
        name, role, CAPABILITIES[role], Login.from_password(hub.project_code, name, password).secret
    )
    caller.tell(f"User {name}: {role}", Account(name=name, role=role))
    return password


def disable_user(caller: Caller, name: str) -> None:
    """Empty an account's capabilities and stop its runs. It is not deleted: the next would inherit what it sent."""
    hub = own_hub(caller)
    if name in (caller.user, LOCAL_NODE) or all(name != existing for existing, _, _ in hub.users()):
        raise BadInput(
            f"There is no user {name!r} that you can disable.", "`onrecord user list` shows them."
        )
    hub.withdraw(name)
    caller.tell(f"User {name}: disabled", Account(name=name, role="disabled"))
    for run in listings.open_runs_from(caller.state, name):
        caller.tell(f"Stop {short(run.id)}", Stop(run=run.id), run.place)


def set_template(
    caller: Caller,
    name: str,
    defaults: Mapping[str, Any],
    users: Sequence[str] = (),
    *,
    confirm: bool = True,
) -> Template:
    _require_admin(caller)
    records.check_name(name, "A template's name")
    fields = records.given(defaults)
    records.read(fields)
    template = Template(name=name, defaults=fields, users=tuple(users), confirm=confirm)
    caller.tell(f"Template {name}", template)
    return template


def withdraw_template(caller: Caller, name: str) -> None:
    _require_admin(caller)
    if caller.state.template(name) is None:
        raise BadInput(f"There is no template {name!r}.", "`onrecord template list` shows them.")
    caller.tell(f"Template {name} withdrawn", Template(name=name, withdrawn=True))


def own_hub(caller: Caller) -> Hub:
    if caller.hub is None:
        raise Denied("This project has joined a hub elsewhere.", "Do this on the hub's machine.")
    return caller.hub


def _require_admin(caller: Caller) -> None:
    if caller.role is not Role.ADMIN:
        raise Denied(
            f"Only an admin sets templates, and {caller.user} is not one.", "Ask an admin."
        )
