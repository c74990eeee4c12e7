"""Other users of a hub, for tests of whose notes count."""

from msgspec.structs import replace

from onrecord.ledger.arrivals import Role


def as_user(caller, name, role=Role.MEMBER):
    caller.hub.set_user(name, role, "23gio", "0" * 40)
    return replace(caller, login=caller.hub.login_of(name))
