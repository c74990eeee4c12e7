"""A person's side of a terminal session: start it or take it up again, and follow it to its verdicts."""

import threading
from collections.abc import Mapping
from typing import Any

from onrecord.control.state import Run, short
from onrecord.environment import Environment
from onrecord.errors import BadInput, Unavailable
from onrecord.node import local
from onrecord.node.job import Ending, Job, Task
from onrecord.node.terminal import Terminal, attend
from onrecord.tools import reading, sending
from onrecord.tools.caller import Caller
from onrecord.tools.show import RunView
from onrecord.workflows import run as runs
from onrecord.workflows import tasks
from onrecord.workflows.feed import Watcher

# A person is at the keyboard, so these only end a session that was forgotten.
BUDGET = {"wall": "7d", "turns": 10_000}


def start(
    caller: Caller,
    fields: Mapping[str, Any],
    terminal: Terminal,
    watcher: Watcher,
    interrupt: threading.Event,
) -> RunView:
    _check_hub(caller)
    created, node = runs.begin(caller, fields, _task(terminal))
    with runs.holding(node):
        watcher(created)
        return runs.follow(caller, created.id or "", watcher, interrupt, node=node)


def resume(
    caller: Caller,
    name: str | None,
    runner: str,
    terminal: Terminal,
    watcher: Watcher,
    interrupt: threading.Event,
    flags: Environment | None = None,
) -> RunView:
    """Go on with a conversation, which `flags` widen. It need not have begun in a terminal."""
    _check_hub(caller)
    local.settle(caller)
    first = reading.find_run(caller, name, runner)
    _check_resumable(caller, first, runner)
    node = local.for_next_turn(caller, first, _task(terminal))
    if node is None:
        raise BadInput(
            f"Run {short(first.id)} ran on another node.", "Go on with `onrecord say` instead."
        )
    with runs.holding(node):
        said = sending.say(node.reserving(), first.id, "", terminal=True, flags=flags)
        return runs.follow(caller, first.id, watcher, interrupt, node=node, turn=said)


def _task(terminal: Terminal) -> Task:
    lent = [terminal]

    def task(job: Job) -> Ending:
        # The node also runs the verdicts, and whatever the agent creates.
        return (
            attend(job, lent.pop()) if job.record.terminal and lent else tasks.for_any_record(job)
        )

    return task


def _check_hub(caller: Caller) -> None:
    if not caller.hub:
        raise Unavailable(
            "This project has joined a team's hub, and a terminal session runs only on a hub's own machine.",
            "Use `onrecord run` and `onrecord attach`, or `onrecord hooks install` in your own agent.",
        )


def _check_resumable(caller: Caller, first: Run, runner: str) -> None:
    label = short(first.id)
    if first.record.runner != runner:
        raise BadInput(
            f"Run {label} was made with {first.record.runner}, not {runner}.",
            "Resume it with its own program, or go on with `onrecord say`.",
        )
    if caller.state.open_runs(first.id):
        raise BadInput(f"Run {label} has not ended.", f"End it first: onrecord stop {label}")
