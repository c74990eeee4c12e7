"""The node on the hub's own machine. It needs no daemon: whichever command has work for it becomes it."""

import fcntl
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from onrecord import agents
from onrecord.control import admission
from onrecord.control.messages import NodeStatement
from onrecord.control.record import Record
from onrecord.control.state import Run
from onrecord.errors import BadInput, Denied, Unavailable
from onrecord.ledger import artifacts
from onrecord.ledger.arrivals import Role
from onrecord.node import enforcement, run_accounts
from onrecord.node.job import Task
from onrecord.node.node import SLOTS, Node, awaiting_their_command
from onrecord.tools.admin import CAPABILITIES, own_hub
from onrecord.tools.caller import LOCAL_NODE, Caller

_SECRET_DIGITS = 40  # of a secret as Fossil stores it


class LocalNode:
    """The node inside one command. It runs `task` for the conversations that it is given, and no others."""

    def __init__(self, caller: Caller, task: Task | None = None, slots: int = SLOTS) -> None:
        self._owner = caller
        self._node = Node(account(caller), task, only=(), slots=slots)

    def examine(self) -> NodeStatement:
        return self._node.examine()

    def announce(self) -> NodeStatement:
        return self._node.announce()

    def obstacle(self, record: Record) -> str | None:
        """Why this machine cannot run a record."""
        return enforcement.obstacle(self._node.caller, self.examine(), record)

    def take(self, conversation: str) -> None:
        self._node.take(conversation)

    def reserve(self, run: str) -> None:
        """Take a record before it is sent. A standing node here would race for it, with another environment."""
        self._node.reserve(run)

    def reserving(self) -> Caller:
        """The command's own user, with each record that it sends reserved for this node."""
        owner = self._owner

        def send(*built: bytes) -> None:
            self.reserve(artifacts.name(built[-1]))
            owner.ledger.send(*built, login=owner.login)

        return replace(owner, sender=send)

    def work(self) -> None:
        """Catch up with the ledger and start what is ready. Raises the error of a job that could not respond."""
        self._node.tick()
        if self._node.errors:
            raise self._node.errors[0]

    def wait(self) -> None:
        """Pause until a job has news, or it is time to look at the ledger again."""
        self._node.wait()

    @property
    def busy(self) -> bool:
        return bool(self._node.jobs)

    @property
    def has_more_to_start(self) -> bool:
        """Such as records that an agent created, and verdicts on its earlier turns."""
        waiting = self._owner.state.unclaimed(LOCAL_NODE, (False, True))
        return any(map(self._node.will_run, waiting))

    def interrupt(self) -> None:
        """Stop what is running, as the command's user, and start nothing more."""
        self._node.stop_claiming()
        self._node.end_jobs(f"Stopped by {self._owner.user}.")

    def close(self, reason: str = "The command that was running it ended.") -> None:
        """Stop what is running, and wait until each job has responded."""
        self._node.close(reason)


def for_record(
    caller: Caller,
    fields: Mapping[str, Any],
    task: Task | None = None,
    *,
    slots: int = SLOTS,
    dry_run: bool = False,
) -> LocalNode | None:
    """This machine's node, if the record is for it. A box, a program or a key that it lacks is an error now.

    Without a task the command will not run the record itself, and so leaves to a standing node what that can take.
    """
    record = admission.admit(caller.state, fields, caller.user, caller.role)
    if not _is_for_this_machine(caller, record.node):
        return None
    if record.node is None and task is None and is_up(caller.folder, "node"):
        return None
    node = LocalNode(caller, task, slots)
    statement = node.examine() if dry_run else node.announce()
    if record.node == LOCAL_NODE and record.runner != "witness" and not dry_run:
        if statement.problem:
            raise Unavailable(statement.problem)
        agents.preflight(enforcement.launch(record))
    return node


def for_next_turn(caller: Caller, first: Run, task: Task | None = None) -> LocalNode | None:
    """This machine's node, if the conversation that `first` began goes on here."""
    if not _is_for_this_machine(caller, caller.state.node_of(first)):
        return None
    starts_anew = not caller.state.open_runs(first.id) and not first.fault
    if starts_anew and first.record.runner != "witness":
        agents.preflight(enforcement.launch(first.record))
    return LocalNode(caller, task)


def settle(caller: Caller, *, announce: bool = False) -> None:
    """On the hub's machine: answer for crashed runs, and for records that were stopped, lapsed or malformed."""
    if not caller.hub:
        return
    may_have_crashed = caller.hub.active_agents() or awaiting_their_command(caller)
    if announce or may_have_crashed or caller.state.needs_a_node(LOCAL_NODE):
        with suppress(Unavailable):  # reading must work on a ledger that cannot be written
            node = Node(account(caller), only=())
            if announce and _offers_itself(caller):
                node.announce()
            node.tick()
            node.close("")


def account(caller: Caller) -> Caller:
    """The local node's own user, which is made on first use."""
    hub = own_hub(caller)
    try:
        login = hub.login_of(LOCAL_NODE)
    except Denied:
        # Processes that race here must agree on the secret, or one would lock the other out.
        secret = (run_accounts.password(hub.login, LOCAL_NODE) * 2)[:_SECRET_DIGITS]
        hub.set_user(LOCAL_NODE, Role.NODE, CAPABILITIES[Role.NODE], secret)
        login = hub.login_of(LOCAL_NODE)
    return replace(caller, login=login)


def _is_for_this_machine(caller: Caller, node: str | None) -> bool:
    return bool(caller.hub) and (node == LOCAL_NODE or (node is None and _offers_itself(caller)))


def _offers_itself(caller: Caller) -> bool:
    """A hub that serves a team runs nothing on its own machine unless it is asked to."""
    return not is_up(caller.folder, "serve") and caller.state.nodes().keys() <= {LOCAL_NODE}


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
