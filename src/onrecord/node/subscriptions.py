"""A subscription is one person's. A node spends it only on that person's records.

That person is the hub's owner, on the hub's own machine. A node that has joined a hub belongs to nobody whom the ledger
knows, so it needs a key.
"""

from onrecord.agents.endpoint import Route
from onrecord.control.state import Run
from onrecord.ledger.arrivals import Role
from onrecord.tools.caller import Caller


def is_owners(node: Caller, run: Run) -> bool:
    return node.hub is not None and _person_behind(node, run) == node.hub.login.user


def refusal(node: Caller, route: Route | None) -> str | None:
    """Why this route may not serve a record that is not the owner's."""
    if route is None or not route.subscription:
        return None
    return (
        f"The node {node.user} has only a subscription ({route.credential}), which serves nobody but its owner, "
        "on the hub's own machine. Give the node an API key."
    )


def _person_behind(node: Caller, run: Run) -> str | None:
    """An agent acts for whoever began its family of runs, and a node for whoever's work it judges."""
    state = node.state
    if run.role is Role.AGENT:
        origin = state.run(run.family) if run.family else None
    elif run.role is Role.NODE:
        checkin = state.checkin(run.record.judges or "")
        origin = state.run(checkin.run) if checkin and checkin.run else None
    else:
        return run.sender
    return _person_behind(node, origin) if origin else None
