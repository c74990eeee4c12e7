"""The base that `say --rebase` moves a run to."""

from onrecord.box.workspace.snapshot import snapshot
from onrecord.control import authority
from onrecord.control.state import short
from onrecord.errors import BadInput, Denied
from onrecord.tools import code, keys, reading
from onrecord.tools.caller import LOCAL_NODE, Caller


def new_base(caller: Caller, name: str | None, revision: str | None = None) -> str:
    """That commit, or else the caller's tree as it is. It is stored in the ledger if another node needs it."""
    first, repo = reading.find_run(caller, name), caller.project
    label = short(first.id)
    if not authority.may_direct(caller.user, caller.role, first.sender):
        raise Denied(f"Only {first.sender} or an admin may move run {label}.")
    if caller.state.open_runs(first.id):
        raise BadInput(f"Run {label} has not ended.", f"Wait for it: onrecord wait {label}")
    commit = repo.commit(revision) if revision else snapshot(repo)
    if not (caller.hub and caller.state.node_of(first) == LOCAL_NODE):
        keys.refuse_in_tree(repo, commit)
        if stored := code.store_base(caller, commit):
            caller.send(*stored)
    return commit
