"""Fossil's users, and the role of each.

Accounts are never deleted or renamed: Fossil records a sender by number, and gives a freed number to the next user.
"""

import os
import re

from onrecord.errors import BadInput, Denied
from onrecord.ledger.arrivals import Role
from onrecord.ledger.repository import Repository

PUBLIC = ("nobody", "anonymous", "reader", "developer")  # what these hold, others inherit

SCHEMA = (
    "CREATE TABLE fx_role (login TEXT PRIMARY KEY, role TEXT NOT NULL) WITHOUT ROWID",
    "CREATE INDEX fx_active ON user (login) WHERE cap <> ''",
)
_ACCOUNTS = "SELECT login, role, coalesce(cap, '') FROM user LEFT JOIN fx_role USING (login) "


def usable_name(name: str) -> str:
    """A Fossil login for an operating-system user, whatever that is called."""
    cleaned = re.sub(r"[^\w.@-]+", "-", name).strip(".@-")[:64] or "owner"
    return cleaned + "-user" if cleaned.lower() in PUBLIC else cleaned


def new_secret() -> str:
    return os.urandom(20).hex()


def by_number(repository: Repository, uid: int | None) -> tuple[str, Role]:
    rows = repository.query(_ACCOUNTS + "WHERE uid = ?", uid)
    return (rows[0][0], _role(*rows[0])) if rows and rows[0][0] else ("nobody", Role.AGENT)


def everyone(repository: Repository) -> list[tuple[str, Role, str]]:
    rows = repository.query(_ACCOUNTS + "ORDER BY uid")
    return [(row[0], _role(*row), row[2]) for row in rows if row[0] not in PUBLIC]


def active_agents(repository: Repository) -> list[str]:
    rows = repository.query(
        "SELECT login FROM user INDEXED BY fx_active CROSS JOIN fx_role USING (login) "
        "WHERE cap <> '' AND role = 'agent'"
    )
    return [name for (name,) in rows]


def public_capabilities(repository: Repository) -> str:
    held = repository.value(
        "SELECT group_concat(cap, '') FROM user WHERE login IN (?, ?, ?, ?)", *PUBLIC
    )
    return "".join(sorted(set(held or "")))


def put(
    repository: Repository, name: str, role: Role, capabilities: str, secret: str | None
) -> None:
    _check(name, role, capabilities, secret)
    known = repository.query(_ACCOUNTS + "WHERE login = ?", name)
    if known and role is Role.AGENT and (held := _role(*known[0])) is not Role.AGENT:
        raise Denied(
            f"The account {name} is a {held} account, not an agent's.",
            "Give the agent another name.",
        )
    if not known:
        repository.query(
            "INSERT INTO user (login, pw, info) VALUES (?, ?, ?)", name, new_secret(), role.value
        )
    if secret:
        repository.query(
            "UPDATE user SET pw = ?1, cookie = NULL WHERE login = ?2 AND pw IS NOT ?1", secret, name
        )
    repository.query("REPLACE INTO fx_role VALUES (?, ?)", name, role.value)
    grant(repository, name, capabilities)


def grant(repository: Repository, name: str, capabilities: str) -> None:
    repository.query(
        "UPDATE user SET cap = ?, mtime = strftime('%s', 'now') WHERE login = ?", capabilities, name
    )


def _role(name: str, stored: str | None, capabilities: str) -> Role:
    """An agent stays one whatever it holds, and someone who did not log in is trusted no further than an agent."""
    if stored == Role.AGENT or name in PUBLIC:
        return Role.AGENT
    if _administers(capabilities):
        return Role.ADMIN
    return Role.NODE if stored == Role.NODE else Role.MEMBER


def _administers(capabilities: str) -> bool:
    return "a" in capabilities or "s" in capabilities


def _check(name: str, role: Role, capabilities: str, secret: str | None) -> None:
    if name != usable_name(name):
        raise BadInput(
            f"{name[:80]!r} cannot be a user's name.",
            f"Use up to 64 letters, digits and `_.@-`, and none of {', '.join(PUBLIC)}.",
        )
    if not re.fullmatch(r"[a-zA-Z0-9]*", capabilities):
        raise BadInput(
            f"{capabilities[:80]!r} are not Fossil capabilities.",
            "Give letters and digits, such as `gio`.",
        )
    if role is Role.ADMIN and not _administers(capabilities):
        raise BadInput("An admin holds Fossil's `a` or `s` capability.", "Add one of them.")
    if secret is not None and not re.fullmatch(r"[0-9a-f]{40}", secret):
        raise BadInput("A secret is 40 hexadecimal digits.", "Make it with Login.from_password.")
