"""Running one shell command in the box, and watching it from outside."""

import time
from collections.abc import Mapping

from msgspec.structs import replace

from onrecord import limits, text
from onrecord.agents.boxed import Boxed
from onrecord.turn import Receipt, State

_SHELL = ("sh", "-c", 'command -v bash >/dev/null && exec bash -c "$1"; exec sh -c "$1"', "sh")
_ARGUMENT = 100 * limits.KB  # Linux takes 128 KB in one argument; a longer command goes in on stdin
_PROGRESS = 0.5  # seconds between reports of the output so far


def observe(
    runner: Boxed, started: Receipt, timeout: float | None = None, env: Mapping[str, str] = {}
) -> Receipt:
    """Run a receipt's command. The result is the receipt as it ended, which the runner has noted."""
    runner.note(started)
    command, printed, due = started.command or "", "", 0.0
    stdin = command.encode() if len(command.encode()) > _ARGUMENT else b""

    def progress(more: str) -> None:
        nonlocal printed, due
        printed = text.cut(printed + more, limits.OUTPUT)
        if runner.on_receipt and time.monotonic() >= due:
            runner.on_receipt(replace(started, output=printed))
            due = time.monotonic() + _PROGRESS

    argv = [*_SHELL, 'eval "$(cat)"' if stdin else command]
    done = runner.box.run(argv, stdin=stdin, timeout=timeout, on_output=progress, env=env)
    state = State.KILLED if done.exit_code is None else State.EXITED
    ended = replace(
        started, state=state, exit_code=done.exit_code, ok=done.exit_code == 0, output=done.output
    )
    runner.note(ended)
    return ended
