"""The hub's part in a run: its user holds capabilities from the sealed `started` to the sealed ending, and no longer.

The accounts are compared with the ledger, not changed on events, so a crash at any point leaves none behind.
"""

import fcntl
import hmac
from contextlib import suppress

from onrecord import suspension
from onrecord.errors import Denied
from onrecord.ledger.arrivals import Role
from onrecord.ledger.base import Login
from onrecord.tools.caller import Caller


def password(node: Login, run: str) -> str:
    """The hub and the node can each work this out, so it never travels."""
    return hmac.new(node.secret.encode(), run.encode(), "sha256").hexdigest()[:32]


def reconcile(caller: Caller) -> None:
    hub = caller.hub
    if hub is None:
        return
    with suspension.deferred(), (caller.folder / "accounts.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        caller.index.catch_up()
        live = {run.account: run for run in caller.state.live_runs() if run.account}
        active = set(hub.active_agents())
        for name in active - live.keys():
            hub.withdraw(name)
        for name, run in live.items():
            # The name is a person's: the run's writes are refused, and it says so.
            with suppress(Denied):
                secret = Login.from_password(
                    hub.project_code, name, password(hub.login_of(run.node or ""), run.id)
                ).secret
                if name not in active or hub.login_of(name).secret != secret:
                    hub.set_user(name, Role.AGENT, run.record.capabilities, secret)
