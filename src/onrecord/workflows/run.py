"""A person's side of a run: send it, see that a node takes it, and follow it to its verdicts."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from onrecord import agents
from onrecord.control import admission
from onrecord.control.messages import Outcome
from onrecord.control.record import AGENTS, ANY_NODE
from onrecord.control.state import Run, TurnRow, short
from onrecord.errors import BadInput, OnrecordError, Unavailable
from onrecord.ledger import artifacts
from onrecord.node import enforcement, local
from onrecord.node.node import Node
from onrecord.node.run_folder import Progress
from onrecord.tools import create, details, reading, review, sending, show
from onrecord.tools.caller import LOCAL_NODE, Caller
from onrecord.tools.create import Created
from onrecord.tools.show import RunView
from onrecord.turn import Receipt
from onrecord.workflows import scribe

_STOP_SECONDS = 10  # for another node to answer a stop


class Phase(Struct, frozen=True):
    """What a run is waiting for or doing now."""

    words: str


Update = Phase | Receipt | TurnRow | Created
Watcher = Callable[[Update], None]


def fields_for(caller: Caller, objective: str, **chosen: Any) -> dict[str, Any]:
    """The record that `run` sends: all three restrictions, this folder, and this machine if it holds the hub."""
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
    return _briefed(caller, fields)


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


@contextmanager
def holding(node: Node | None) -> Iterator[None]:
    """However the block ends, the node's runs end with it."""
    try:
        yield
    finally:
        if node:
            node.close("The command that was running it ended.")


def begin(caller: Caller, fields: Mapping[str, Any]) -> tuple[Created, Node | None]:
    """Send a record, to `follow` later. The node, if there is one, holds the record until the caller closes it."""
    node = node_for(caller, fields, needed=True)
    try:
        return create.create(_reserving(caller, node), fields), node
    except BaseException:
        if node:
            node.close("")
        raise


def submit(caller: Caller, fields: Mapping[str, Any], *, dry_run: bool = False) -> Created:
    """Send a record and return. Where this machine is the only node, a process of its own then runs it."""
    fields = _briefed(caller, admission.defaults(caller.state, fields, caller.user, caller.role))
    node = node_for(caller, fields, needed=False, dry_run=dry_run)
    created = create.create(caller, fields, dry_run=dry_run, here=node.statement if node else None)
    if node and created.id and not local.is_up(caller.folder, "node"):
        # A record that names this node is left to it even so: it answers `refused`.
        if not created.record.node and (
            obstacle := enforcement.obstacle(node.caller, node.examine(), created.record)
        ):
            return replace(
                created,
                warnings=(*created.warnings, f"It waits for a node that can run it. {obstacle}"),
            )
        local.detach(caller, created.id)
    return created


def say(
    caller: Caller,
    name: str | None,
    words: str,
    watcher: Watcher = lambda _: None,
    interrupt: threading.Event | None = None,
) -> RunView:
    """Give a run its next turn, and follow that turn to its verdicts."""
    first = reading.find_run(caller, name)
    node = _next_node(caller, first)
    with holding(node):
        said = sending.say(_reserving(caller, node), first.id, words)
        return follow(caller, first.id, watcher, interrupt, node=node, turn=said)


def say_detached(caller: Caller, name: str | None, words: str) -> str:
    first = reading.find_run(caller, name)
    node = _next_node(caller, first)
    sending.say(caller, first.id, words)
    if node and not local.is_up(caller.folder, "node"):
        local.detach(caller, first.id)
    return first.id


def stop(caller: Caller, name: str | None) -> str:
    stopped = sending.stop(caller, name)
    settle(caller)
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


def work_off(caller: Caller, conversation: str, interrupt: threading.Event) -> RunView:
    """Be this machine's node for one conversation, until it is settled."""
    node = local.node(caller, ())
    with holding(node):
        return follow(caller, conversation, interrupt=interrupt, node=node)


def follow(
    caller: Caller,
    conversation: str,
    watcher: Watcher = lambda _: None,
    interrupt: threading.Event | None = None,
    *,
    node: Node | None = None,
    turn: str | None = None,
) -> RunView:
    """Wait until a conversation, or one `say` in it, has its response and verdicts. With `node`, do that work here."""
    interrupt, feed, stopping = (
        interrupt or threading.Event(),
        Feed(caller, conversation, past=turn is None),
        0.0,
    )
    worker = node or (
        local.node(caller, ()) if caller.hub else None
    )  # at the least it answers for crashed runs
    if node and node.only is not None:
        node.only.add(conversation)
    while True:
        if interrupt.is_set() and not stopping:
            stopping = time.monotonic()
            _interrupt(caller, conversation, node)
        _keep_up(caller, worker, watcher)
        for update in feed.news():
            watcher(update)
        if not (worker and worker.jobs) and is_settled(
            caller, conversation, turn, verdicts=not stopping, node=node
        ):
            break
        if (
            stopping
            and not (worker and worker.jobs)
            and time.monotonic() > stopping + _STOP_SECONDS
        ):
            raise Unavailable(
                f"Run {short(conversation)} was told to stop, and its node has not answered yet."
            )
        worker.wait() if worker else time.sleep(caller.ledger.poll_seconds)
    view = show.show(caller, conversation)
    if view.node != LOCAL_NODE:
        review.keep_branch(caller, view)
    return view


def is_settled(
    caller: Caller,
    conversation: str,
    turn: str | None = None,
    *,
    verdicts: bool = True,
    node: Node | None = None,
) -> bool:
    state = caller.state
    if any(turn in (None, run.id) for run in state.open_runs(conversation)):
        return False
    if verdicts and state.owed_verdicts(conversation):
        return False
    # What its agent created, and verdicts on its earlier turns.
    return not (
        verdicts and node and any(map(node.will_run, state.unclaimed(LOCAL_NODE, (False, True))))
    )


def settle(caller: Caller, *, announce: bool = False) -> None:
    """On the hub's machine: answer for crashed runs, and for records that were stopped, lapsed or malformed."""
    if caller.hub and (
        announce or caller.state.needs_a_node(LOCAL_NODE) or caller.hub.active_agents()
    ):
        with suppress(Unavailable):  # reading must work on a ledger that cannot be written
            node = local.node(caller, ())
            if announce and _offers_itself(caller):
                node.announce()
            node.tick()
            node.close("")


class Feed:
    """What is new in a conversation since the last call. Live receipts come only from a node on this machine."""

    def __init__(self, caller: Caller, conversation: str, *, past: bool = True) -> None:
        self.caller, self.conversation = caller, conversation
        self._progress: dict[str, Progress] = {}
        self._last_turn = (
            0
            if past
            else max((row.position for row in caller.state.turns(conversation)), default=0)
        )
        self._position, self._phase = -1, ""
        self._shown: dict[str, object] = {}

    def news(self) -> Iterator[Update]:
        for progress in self._progress.values():
            for receipt in progress.news():
                self._shown[receipt.id] = receipt.state
                yield receipt
        if self.caller.ledger.head() == self._position:
            return
        self._position, state = self.caller.index.catch_up(), self.caller.state
        runs = state.open_runs(self.conversation)
        for row in state.turns(self.conversation, after=self._last_turn):
            self._last_turn = row.position
            receipts = details.load(self.caller.ledger, row.end.details).receipts
            yield from (
                receipt for receipt in receipts if self._shown.get(receipt.id) != receipt.state
            )
            yield row
        for live in (
            run for run in runs if run.outcome is Outcome.STARTED and run.id not in self._progress
        ):
            self._progress[live.id] = Progress(self.caller.folder / "node", live.id)
        if (phase := self._describe(runs)) != self._phase:
            self._phase = phase
            yield Phase(phase)

    def _describe(self, runs: list[Run]) -> str:
        if current := next(iter(runs), None):
            return (
                f"{current.record.runner} is working on {current.node}"
                if current.node
                else "Waiting for a node"
            )
        judging = next(iter(self.caller.state.owed_verdicts(self.conversation)), None)
        if judging is None:
            return ""
        return (
            "The witness is comparing"
            if judging.record.runner == "witness"
            else f"Afresh: {judging.record.title}"
        )


def _keep_up(caller: Caller, worker: Node | None, watcher: Watcher) -> None:
    if worker:
        worker.tick()
        if worker.errors:
            raise worker.errors[0]
        return
    try:
        caller.sync()
    except Unavailable as error:
        watcher(Phase(f"Waiting for the hub. {error.cause}"))


def _interrupt(caller: Caller, conversation: str, node: Node | None) -> None:
    if node:
        node.site.closing.set()  # verdicts not yet begun wait for `accept`
    if caller.state.open_runs(conversation):
        with suppress(BadInput):  # it has just ended
            sending.stop(caller, conversation)
    for job in list(node.jobs.values()) if node else ():
        job.end(Outcome.STOPPED, f"Stopped by {caller.user}.")


def node_for(
    caller: Caller, fields: Mapping[str, Any], *, needed: bool, dry_run: bool = False
) -> Node | None:
    """This machine's node, if the record is for it. A box, a program or a key that it lacks is an error now."""
    record = admission.admit(caller.state, fields, caller.user, caller.role)
    if not caller.hub or not (
        record.node == LOCAL_NODE or (record.node is None and _offers_itself(caller))
    ):
        return None
    node = local.node(caller, ())
    if record.node is None and not needed and local.is_up(caller.folder, "node"):
        return None
    statement = node.examine() if dry_run else node.announce()
    if record.node == LOCAL_NODE and record.runner != "witness" and not dry_run:
        if statement.problem:
            raise Unavailable(statement.problem)
        agents.preflight(enforcement.launch(record))
    return node


def _next_node(caller: Caller, first: Run) -> Node | None:
    last = caller.state.node_of(first)
    if (
        not caller.hub
        or last not in (LOCAL_NODE, None)
        or (last is None and not _offers_itself(caller))
    ):
        return None
    if (
        not caller.state.open_runs(first.id)
        and not first.fault
        and first.record.runner != "witness"
    ):
        agents.preflight(enforcement.launch(first.record))
    return local.node(caller, ())


def _offers_itself(caller: Caller) -> bool:
    """A hub that serves a team runs nothing on its own machine unless it is asked to."""
    return not local.is_up(caller.folder, "serve") and caller.state.nodes().keys() <= {LOCAL_NODE}


def _reserving(caller: Caller, node: Node | None) -> Caller:
    """A standing node on this machine would otherwise race for the record, with another environment."""

    def send(*built: bytes) -> None:
        assert node
        node.reserve(artifacts.name(built[-1]))
        caller.ledger.send(*built, login=caller.login)

    return replace(caller, sender=send) if node else caller


def _offered_runner(caller: Caller) -> str:
    offered = {runner for node in caller.state.nodes().values() for runner in node.runners}
    if found := next((runner for runner in ("claude", "codex") if runner in offered), None):
        return found
    raise OnrecordError(
        "No node has Claude Code or Codex.", "Install one on a node, or choose a --runner."
    )


def _briefed(caller: Caller, fields: dict[str, Any]) -> dict[str, Any]:
    """An agent's record gets scribe's notes after its own briefing, once."""
    own, is_agent = fields.get("briefing", ""), str(fields.get("runner")).strip().lower() in AGENTS
    if not (is_agent and isinstance(own, str)) or (notes := scribe.briefing(caller)) in own:
        return fields
    return fields | {"briefing": f"{own}\n\n{notes}".lstrip()}
