"""A person's side of a run: send it, see that a node takes it, and follow it to its verdicts."""

import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from msgspec.structs import replace

from onrecord import agents
from onrecord.control import admission
from onrecord.control.messages import Outcome
from onrecord.control.record import AGENTS, ANY_NODE, Record
from onrecord.control.state import Run, short
from onrecord.environment import Environment
from onrecord.errors import BadInput, OnrecordError, Unavailable
from onrecord.node import enforcement, local
from onrecord.node.job import Task
from onrecord.node.local import LocalNode
from onrecord.node.run_folder import Held
from onrecord.tools import create, environments, reading, review, sending, show
from onrecord.tools.caller import LOCAL_NODE, Caller
from onrecord.tools.create import Created
from onrecord.tools.show import RunView
from onrecord.workflows import left_out, scribe, tasks
from onrecord.workflows.feed import Feed, Phase, Watcher

_STOP_SECONDS = 10  # for another node to answer a stop


def fields_for(
    caller: Caller, objective: str, flags: Environment | None = None, /, **chosen: Any
) -> dict[str, Any]:
    """The record that `run` sends: all three restrictions, this folder, and this machine if it holds the hub.

    Its environment is what the user has saved, and `flags`.
    """
    asked = {
        "objective": objective,
        **{name: value for name, value in chosen.items() if value not in (None, (), {})},
    }
    fields = admission.defaults(caller.state, asked, caller.user, caller.role)
    restrict = {"no_password": True, "branch": f"run-{os.urandom(4).hex()}", "own_thread": True}
    fields["restrict"] = restrict | fields.get("restrict", {})
    fields.setdefault("node", LOCAL_NODE if caller.hub else ANY_NODE)
    if fields["node"] == ANY_NODE:
        del fields["node"]
    if caller.cwd and caller.repo:
        fields.setdefault("folder", os.path.relpath(caller.cwd, caller.repo.root))
    if "runner" not in fields:
        fields["runner"] = (
            agents.default_runner() if fields.get("node") == LOCAL_NODE else _offered_runner(caller)
        )
    return _briefed(caller, environments.record_fields(caller, flags or Environment(), fields))


def run(
    caller: Caller,
    fields: Mapping[str, Any],
    watcher: Watcher = lambda _: None,
    interrupt: threading.Event | None = None,
) -> RunView:
    """Send a record and follow it. Setting `interrupt` stops the run."""
    created, node = begin(caller, fields)
    with holding(node):
        watcher(created)
        return follow(caller, created.id or "", watcher, interrupt, node=node)


def begin(
    caller: Caller, fields: Mapping[str, Any], task: Task = tasks.for_any_record
) -> tuple[Created, LocalNode | None]:
    """Send a record, to `follow` later. The node, if there is one, holds the record until the caller closes it."""
    node = local.for_record(caller, fields, task)
    try:
        created = create.create(node.reserving() if node else caller, fields)
        return _with_notes(caller, created), node
    except BaseException:
        if node:
            node.close()
        raise


@contextmanager
def holding(node: LocalNode | None) -> Iterator[None]:
    """However the block ends, the node's runs end with it."""
    try:
        yield
    finally:
        if node:
            node.close()


def submit(caller: Caller, fields: Mapping[str, Any], *, dry_run: bool = False) -> Created:
    """Send a record and return. Where this machine is the only node, a process of its own then runs it."""
    fields = _briefed(caller, admission.defaults(caller.state, fields, caller.user, caller.role))
    node = local.for_record(caller, fields, dry_run=dry_run)
    created = create.create(caller, fields, dry_run=dry_run, here=node.examine() if node else None)
    if created.id:
        created = _with_notes(caller, created)
    if not node or not created.id or local.is_up(caller.folder, "node"):
        return created
    # A record that names this node is left to it even so: it answers `refused`.
    if not created.record.node and (obstacle := node.obstacle(created.record)):
        warning = f"It waits for a node that can run it. {obstacle}"
        return replace(created, warnings=(*created.warnings, warning))
    local.detach(caller, created.id)
    return created


def say(
    caller: Caller,
    name: str | None,
    words: str,
    watcher: Watcher = lambda _: None,
    interrupt: threading.Event | None = None,
    flags: Environment | None = None,
    onto: str | None = None,
) -> RunView:
    """Give a run its next turn, and follow that turn to its verdicts."""
    first = reading.find_run(caller, name)
    node = local.for_next_turn(caller, first, tasks.for_any_record)
    with holding(node):
        said = sending.say(
            node.reserving() if node else caller, first.id, words, onto=onto, flags=flags
        )
        if flags and (run := caller.state.run(said)) and run.record.node == LOCAL_NODE:
            watcher(Created(None, run.record, tuple(environments.warnings(caller, run.record))))
        return follow(caller, first.id, watcher, interrupt, node=node, turn=said)


def say_detached(
    caller: Caller,
    name: str | None,
    words: str,
    flags: Environment | None = None,
    onto: str | None = None,
) -> str:
    first = reading.find_run(caller, name)
    node = local.for_next_turn(caller, first)
    sending.say(caller, first.id, words, onto=onto, flags=flags)
    if node and not local.is_up(caller.folder, "node"):
        local.detach(caller, first.id)
    return first.id


def stop(caller: Caller, name: str | None) -> str:
    stopped = sending.stop(caller, name)
    local.settle(caller)
    return stopped


def await_end(caller: Caller, conversation: str, seconds: float = _STOP_SECONDS) -> Outcome | None:
    deadline, state = time.monotonic() + seconds, caller.state
    while time.monotonic() < deadline and any(
        run.stopped_by
        for run in (*state.open_runs(conversation), *state.owed_verdicts(conversation))
    ):
        time.sleep(caller.ledger.poll_seconds)
        caller.sync()
    return state.current_run(conversation).outcome


def work_off(
    caller: Caller,
    conversation: str,
    interrupt: threading.Event,
    watcher: Watcher = lambda _: None,
) -> RunView:
    """Follow a conversation that was sent earlier. On the hub's machine, be its node meanwhile."""
    node = LocalNode(caller, tasks.for_any_record) if caller.hub else None
    with holding(node):
        return follow(caller, conversation, watcher, interrupt, node=node)


def order_so_far(caller: Caller, session: Run) -> None:
    """Order the verdicts on what an open terminal session has checked in."""
    summary = caller.state.summary(session.conversation)
    checkin = summary.checkin if summary else None
    if order := Held(caller.folder / "node", session.id).order(checkin):
        local.account(caller).send(*order.artifacts)


def judge_so_far(caller: Caller, session: Run) -> None:
    """Get those verdicts too. The session's own process may be suspended."""
    order_so_far(caller, session)
    node = LocalNode(caller, tasks.for_any_record)
    node.take(session.conversation)
    with holding(node):
        node.work()
        while node.busy or caller.state.owed_verdicts(session.conversation):
            node.wait()
            node.work()


def follow(
    caller: Caller,
    conversation: str,
    watcher: Watcher = lambda _: None,
    interrupt: threading.Event | None = None,
    *,
    node: LocalNode | None = None,
    turn: str | None = None,
) -> RunView:
    """Wait until a conversation, or one `say` in it, has its response and verdicts. With `node`, do that work here."""
    feed = Feed(caller, conversation, past=turn is None)
    if node:
        node.take(conversation)
    elif caller.hub:
        node = LocalNode(caller)  # it runs nothing, but answers for crashed runs
    give_up_at: float | None = None  # once interrupted
    while True:
        if interrupt and interrupt.is_set() and give_up_at is None:
            give_up_at = time.monotonic() + _STOP_SECONDS
            _interrupt(caller, conversation, node)
        keep_up(caller, node, watcher)
        for update in feed.news():
            watcher(update)
        if _is_over(caller, conversation, turn, node, give_up_at):
            break
        if node:
            node.wait()
        else:
            time.sleep(caller.ledger.poll_seconds)
    view = show.show(caller, conversation)
    if view.node != LOCAL_NODE:
        review.keep_branch(caller, view)
    return view


def is_settled(caller: Caller, conversation: str, turn: str | None = None) -> bool:
    """Whether a conversation, or one `say` in it, has its response and verdicts."""
    return _has_ended(caller, conversation, turn) and not caller.state.owed_verdicts(conversation)


def _has_ended(caller: Caller, conversation: str, turn: str | None) -> bool:
    return not any(turn in (None, run.id) for run in caller.state.open_runs(conversation))


def _is_over(
    caller: Caller,
    conversation: str,
    turn: str | None,
    node: LocalNode | None,
    give_up_at: float | None,
) -> bool:
    if node and node.busy:
        return False
    if give_up_at is None:
        return is_settled(caller, conversation, turn) and not (node and node.has_more_to_start)
    if _has_ended(caller, conversation, turn):
        return True  # verdicts not yet begun wait for `accept`
    if time.monotonic() > give_up_at:
        raise Unavailable(
            f"Run {short(conversation)} was told to stop, and its node has not answered yet."
        )
    return False


def keep_up(caller: Caller, node: LocalNode | None, watcher: Watcher) -> None:
    if node:
        node.work()
        return
    try:
        caller.sync()
    except Unavailable as error:
        watcher(Phase(f"Waiting for the hub. {error.cause}"))


def _interrupt(caller: Caller, conversation: str, node: LocalNode | None) -> None:
    if caller.state.open_runs(conversation):
        with suppress(BadInput):  # it has just ended
            sending.stop(caller, conversation)
    if node:
        node.interrupt()


def _with_notes(caller: Caller, created: Created) -> Created:
    notes = () if caller.run else left_out.notes(caller, created.record)
    warnings = (*created.warnings, *notes)
    return replace(created, warnings=warnings, endpoint=_endpoint(created.record))


def _endpoint(record: Record) -> str | None:
    if record.node != LOCAL_NODE or record.runner not in AGENTS:
        return None
    try:
        return str(agents.preflight(enforcement.launch(record)))
    except OnrecordError:  # the node says why
        return None


def _offered_runner(caller: Caller) -> str:
    offered = {runner for node in caller.state.nodes().values() for runner in node.runners}
    if found := next((runner for runner in agents.PROGRAMS if runner in offered), None):
        return found
    raise OnrecordError(
        "No node has an agent program.", "Install one on a node, or choose a --runner."
    )


def _briefed(caller: Caller, fields: dict[str, Any]) -> dict[str, Any]:
    """An agent's record gets scribe's notes after its own briefing, once."""
    own, is_agent = fields.get("briefing", ""), str(fields.get("runner")).strip().lower() in AGENTS
    if not (is_agent and isinstance(own, str)) or (notes := scribe.briefing(caller)) in own:
        return fields
    return fields | {"briefing": f"{own}\n\n{notes}".lstrip()}
