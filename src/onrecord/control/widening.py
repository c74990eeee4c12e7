"""A person may give a run more in a `say`. It holds for that turn and every later one."""

from msgspec import Struct
from msgspec.structs import replace

from onrecord.control import record as records
from onrecord.control.record import Record
from onrecord.errors import Denied
from onrecord.ledger.arrivals import Role


class Widening(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """The fields of a record that describe its environment. A list is added to; any other value is replaced."""

    setup: str | None = None
    test: str | None = None
    network: tuple[str, ...] = ()
    mount: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    env_values: str | None = None
    mcp: tuple[str, ...] = ()
    publish: tuple[records.Port, ...] = ()


def environment_of(record: Record) -> Widening:
    return Widening(**{name: getattr(record, name) for name in Widening.__struct_fields__})


def next_record(first: Record, latest: Record, asked: Widening | None, role: Role) -> Record:
    """A conversation's first record, with the environment of its latest turn and what a `say` adds."""
    if asked is None and environment_of(first) == environment_of(latest):
        return first
    if asked is not None and role not in (Role.ADMIN, Role.MEMBER):
        raise Denied("Only a person widens a run.", "Ask its owner.")
    fields = {}
    for name in Widening.__struct_fields__:
        held, added = getattr(latest, name), getattr(asked or Widening(), name)
        if isinstance(held, tuple):
            fields[name] = (*held, *added)
        else:
            fields[name] = held if added is None else added
    return records.with_tidy_environment(replace(first, **fields))
