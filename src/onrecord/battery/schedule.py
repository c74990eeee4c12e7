"""Having a battery's attempts made. The ledger says which are still wanted, so starting and resuming are one thing.

Three missing attempts stop the battery, once they outnumber the scored ones.
"""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from onrecord import config, limits, spec, text
from onrecord.battery import attempt, batteries
from onrecord.battery.batteries import Battery, Design, Slot
from onrecord.battery.checkers import CHECKERS
from onrecord.control import admission
from onrecord.control.messages import Note, Stop
from onrecord.control.record import AGENTS, ANY_NODE, Attempt
from onrecord.control.state import Run, short
from onrecord.errors import BadInput, Denied, Unavailable
from onrecord.ledger import artifacts
from onrecord.node import local
from onrecord.node.local import LocalNode
from onrecord.tools import create, keys
from onrecord.tools.caller import LOCAL_NODE, Caller

RUNS, WALL = 3, "5m"
_OPEN = 56  # records sent and not yet answered, at most
_PATIENCE = 3  # attempts that could not be made, and more than could, before the rest are given up


def design(
    caller: Caller,
    subject: Mapping[str, Any],
    *,
    draft: bytes | None = None,
    tools: bool = True,
    scenarios: Sequence[str] = (),
    rounds: int = RUNS,
) -> Battery:
    """Put a battery in the ledger. `subject` holds record fields. One that cannot run here is an error now."""
    page = spec.page() if draft is None else _checked(draft)
    chosen = {config.choose(name, CHECKERS, "There is no scenario") for name in scenarios}
    fields = _subject(caller, subject)
    stored = artifacts.wrap(page.encode())
    planned = Design(
        subject=fields,
        spec=artifacts.name(stored),
        tools=tools,
        scenarios=tuple(name for name in CHECKERS if name in chosen or not chosen),
        runs=rounds,
        summary=f"{fields['runner']}, {text.count(rounds, 'run')}",
    )
    first = _fields(Battery("", planned, caller.user, 0, 0), (1, planned.scenarios[0]))
    _node(caller, first)
    create.create(replace(caller, repo=None), first, dry_run=True)
    name = caller.send(stored, caller.compose("Battery", Note(topic=batteries.TOPIC, body=planned)))
    return batteries.find(caller, name)


def make_attempts(
    caller: Caller,
    battery: Battery,
    *,
    slots: int = 1,
    on_end: Callable[[Run], None] = lambda _: None,
    interrupt: threading.Event | None = None,
) -> None:
    """Send a record for each attempt that has not been made, once, and wait for them. `interrupt` stops them."""
    if caller.user != battery.sender:
        raise Denied(f"Only {battery.sender} can resume this battery.", "Start one of your own.")
    local.settle(caller)  # what a crash left is answered `lost`, and so is sent again
    known = batteries.attempts(caller, battery)
    wanted = {
        slot: sent for slot, sent in known.items() if not any(was_made(caller, run) for run in sent)
    }
    if not wanted:
        return
    schedule = _Schedule(
        caller, battery, _node(caller, _fields(battery, next(iter(wanted))), slots)
    )
    try:
        for slot, sent in wanted.items():
            schedule.take_up(slot, next((run for run in sent if run.open), None))
        while schedule.has_work and not (interrupt and interrupt.is_set()):
            for run in schedule.advance():
                on_end(run)
    finally:
        schedule.close()


def was_made(caller: Caller, run: Run) -> bool:
    """A node stores a turn only if the subject had its chance."""
    return bool(caller.state.turns(run.id))


class _Schedule:
    def __init__(self, caller: Caller, battery: Battery, node: LocalNode | None) -> None:
        self.caller, self.battery, self.node = caller, battery, node
        self.unsent: list[Slot] = []
        self.open: list[str] = []
        self._ended: list[bool] = []  # whether each was made
        self._position = -1

    @property
    def has_work(self) -> bool:
        is_hopeless = self._ended.count(False) >= max(_PATIENCE, self._ended.count(True) + 1)
        return bool(self.unsent or self.open) and not is_hopeless

    def take_up(self, slot: Slot, waiting: Run | None) -> None:
        if waiting:
            self._hold(waiting.id)
        else:
            self.unsent.append(slot)

    def advance(self) -> list[Run]:
        """Send what there is room for, work or wait a moment, and give the runs that have ended."""
        caller, node = self.caller, self.node
        self._send()
        if node:
            node.work()
            node.wait()
        else:
            time.sleep(caller.ledger.poll_seconds)
        with suppress(Unavailable):  # an absent hub is waited for
            caller.sync()
        if (position := caller.index.catch_up()) == self._position:
            return []
        self._position = position
        ended = [run for run in map(caller.state.run, self.open) if run and not run.open]
        for run in ended:
            self.open.remove(run.id)
            self._ended.append(was_made(caller, run))
        return ended

    def close(self) -> None:
        """Leave nothing to run, and be paid for, unwatched."""
        caller, node = self.caller, self.node
        left = [run for run in map(caller.state.run, self.open) if run and run.open]
        with suppress(Unavailable):
            if left:
                stops = [
                    caller.compose(f"Stop {short(run.id)}", Stop(run=run.id), run.place)
                    for run in left
                ]
                caller.send(*stops)
        if node:
            node.interrupt()
            node.close()
        local.settle(caller)

    def _hold(self, name: str) -> None:
        self.open.append(name)
        if self.node:
            self.node.reserve(name)

    def _send(self) -> None:
        built: list[bytes] = []
        # With no repository, `create` stores none of the project's code.
        gathering = replace(self.caller, repo=None, sender=lambda *more: built.extend(more))
        while self.unsent and len(self.open) < _OPEN:
            self._hold(create.create(gathering, _fields(self.battery, self.unsent.pop(0))).id or "")
        if built:
            self.caller.send(*built)


def _subject(caller: Caller, given: Mapping[str, Any]) -> dict[str, Any]:
    fields = admission.defaults(caller.state, given, caller.user, caller.role)
    fields["runner"] = config.choose(
        fields.get("runner", ""), (*AGENTS, "command"), "A subject cannot be the runner"
    )
    if (fields["runner"] == "command") != ("objective" in given):
        raise BadInput(
            "A command goes with `--runner command`, and only with it.",
            "Write `--runner command -- CMD`.",
        )
    fields["budget"] = {"wall": WALL} | fields.get("budget", {})
    fields["restrict"] = fields.get("restrict", {}) | {"no_password": True}
    if fields.setdefault("node", LOCAL_NODE if caller.hub else ANY_NODE) == ANY_NODE:
        del fields["node"]
    return fields


def _fields(battery: Battery, slot: Slot) -> dict[str, Any]:
    planned, (number, scenario) = battery.design, slot
    wanted = Attempt(
        id=battery.id, scenario=scenario, round=number, spec=planned.spec, tools=planned.tools
    )
    title = f"Battery {short(battery.id)}, run {number}: {scenario}"
    return {"objective": title, **planned.subject, "battery": msgspec.to_builtins(wanted)}


def _node(caller: Caller, fields: Mapping[str, Any], slots: int = 1) -> LocalNode | None:
    """This machine's node, if the records are for it."""
    node = local.for_record(caller, fields, attempt.make, slots=slots)
    record = admission.admit(caller.state, fields, caller.user, caller.role)
    if node and (obstacle := node.obstacle(record)):
        raise Unavailable(obstacle)
    return node


def _checked(draft: bytes) -> str:
    if len(draft) > limits.BATTERY_SPEC:
        raise BadInput(
            f"The draft is over the limit of {limits.BATTERY_SPEC // limits.KB} KB.", "Shorten it."
        )
    if "\0" in (page := text.decode(draft)):
        raise BadInput("The draft holds a NUL character.", "Give a text file.")
    keys.refuse_keys(page)
    return page
