"""The node on the hub's own machine. It needs no daemon: whichever command has work for it becomes it."""

import fcntl
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from onrecord.errors import BadInput, Denied
from onrecord.ledger.arrivals import Role
from onrecord.node import run_accounts
from onrecord.node.node import SLOTS, Node
from onrecord.tools.admin import CAPABILITIES, own_hub
from onrecord.tools.caller import LOCAL_NODE, Caller


def node(
    caller: Caller,
    only: Iterable[str] | None,
    slots: int = SLOTS,
    log: Callable[[str], None] = lambda _: None,
) -> Node:
    hub = own_hub(caller)
    try:
        login = hub.login_of(LOCAL_NODE)
    except Denied:
        # Processes that race here must agree on the secret, or one would lock the other out.
        secret = (run_accounts.password(hub.login, LOCAL_NODE) * 2)[:40]
        hub.set_user(LOCAL_NODE, Role.NODE, CAPABILITIES[Role.NODE], secret)
        login = hub.login_of(LOCAL_NODE)
    return Node(replace(caller, login=login), only=only, slots=slots, log=log)


def detach(caller: Caller, conversation: str) -> None:
    """Leave a conversation to a process of its own, which ends when that is settled."""
    with (caller.folder / "node.log").open("ab") as log:
        subprocess.Popen(
            [sys.executable, "-P", "-m", "onrecord", "node", "--only", conversation],
            cwd=caller.repo.root if caller.repo else "/",
            env={**os.environ, "ONRECORD_PROJECT": str(caller.folder)},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


@contextmanager
def presence(folder: Path, what: str) -> Iterator[None]:
    """Show other commands that a standing `node` or `serve` is up, for as long as this process lives."""
    with (folder / f"{what}.lock").open("a") as lock:
        for patience in range(10, -1, -1):  # another command may be asking `is_up` this instant
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if not patience:
                    raise BadInput(
                        f"`onrecord {what}` is already running here.", "Use that one, or end it."
                    ) from None
                time.sleep(0.05)
        yield


def is_up(folder: Path, what: str) -> bool:
    try:
        with (folder / f"{what}.lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
