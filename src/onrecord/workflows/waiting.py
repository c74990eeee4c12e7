"""`wait`: until runs have ended and have their verdicts. Leaving early stops none of them."""

import time
from collections.abc import Sequence

from onrecord.control.state import short
from onrecord.node import local
from onrecord.tools import reading
from onrecord.tools.caller import LOCAL_NODE, Caller
from onrecord.tools.show import RunView, show
from onrecord.workflows import run
from onrecord.workflows.feed import Phase, Watcher

_UNATTENDED = 3.0  # seconds after which verdicts that nobody has begun are taken to have no process


def wait(
    caller: Caller,
    names: Sequence[str] = (),
    seconds: float | None = None,
    watcher: Watcher = lambda _: None,
) -> list[RunView]:
    """With no name, the caller's latest run. After `seconds`, the runs are returned as they stand."""
    runs = list(dict.fromkeys(reading.find_run(caller, name).id for name in names or [""]))
    node = local.LocalNode(caller) if caller.hub else None  # it only answers for crashed runs
    deadline = None if seconds is None else time.monotonic() + seconds
    idle_since: dict[str, float] = {}
    revived: set[str] = set()
    announced: list[str] = []
    while True:
        run.keep_up(caller, node, watcher)
        waiting, now = [each for each in runs if not run.is_settled(caller, each)], time.monotonic()
        if not waiting or (deadline is not None and now > deadline):
            return [show(caller, each) for each in runs]
        if waiting != announced:
            announced = waiting
            watcher(Phase(f"Waiting for {', '.join(map(short, waiting))}"))
        idle = (each for each in waiting if node and _has_only_unbegun_verdicts(caller, each))
        idle_since = {each: idle_since.get(each, now) for each in idle}
        for conversation in idle_since.keys() - revived:
            if now - idle_since[conversation] > _UNATTENDED:
                revived.add(conversation)
                local.detach(caller, conversation)
        time.sleep(caller.ledger.poll_seconds)


def _has_only_unbegun_verdicts(caller: Caller, conversation: str) -> bool:
    """As Ctrl-C leaves a run."""
    return not caller.state.open_runs(conversation) and all(
        owed.record.node == LOCAL_NODE and not owed.started
        for owed in caller.state.owed_verdicts(conversation)
    )
