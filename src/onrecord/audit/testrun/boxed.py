"""One run of a command, afresh on a commit, where no agent has been."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from onrecord import config, limits, text
from onrecord.git import Repo
from onrecord.testresults import TestRun

if TYPE_CHECKING:
    from onrecord.box.sandbox.box import Box, Finished

_CANNOT_RUN = (126, 127)  # a shell's codes for a program that is not executable, or not there


def run_trial(
    repo: Repo,
    commit: str,
    command: str,
    *,
    wall: float = 1800,
    at: Path | None = None,
    cwd: str = "",
    hosts: Sequence[str] = (),
    memory: int | None = None,
    disk: int | None = None,
    on_box: "Callable[[Box], None] | None" = None,
) -> TestRun:
    """`cwd` is relative to the project's root. `on_box` gets the box before the command starts, to kill it by."""
    from onrecord.box.folders import Scratch
    from onrecord.box.plan import Plan
    from onrecord.box.sandbox.box import Box
    from onrecord.box.sandbox.support import bubblewrap
    from onrecord.box.workspace.private_copy import Workspace

    bubblewrap()
    with Scratch() as scratch, Workspace(repo, commit, scratch.path / "copy", at=at) as copy:
        env = copy.env | {"CI": "1"}
        plan = Plan(
            cwd=copy.at / cwd,
            mounts=copy.mounts,
            env=env,
            hosts=tuple(hosts),
            memory=memory,
            disk=disk,
        )
        with Box(plan) as box:
            if on_box:
                on_box(box)
            done = box.run([box.SHELL, "-c", command], timeout=wall)
            return _judge(command, done, box, wall)


def _judge(command: str, done: "Finished", box: "Box", wall: float) -> TestRun:
    notes = [
        f"{one.host} was refused; --allow {one.host} allows it."
        for one in box.hosts[:5]
        if not one.allowed
    ]
    if done.exit_code is None:
        late = (
            f"it did not end within {config.duration(wall)}" if done.timed_out else "it was stopped"
        )
        notes.append(f"The test command was killed: {box.breach or late}.")
    no_runner = done.exit_code == 1 and re.fullmatch(r"\S+: No module named \w+\n", done.output)
    ran = done.exit_code not in (None, *_CANNOT_RUN) and not no_runner
    result = "pass" if done.exit_code == 0 else "fail" if ran else "error"
    output = done.output + "".join(f"\n[onrecord] {note}" for note in notes if result != "pass")
    return TestRun(
        command=command,
        result=result,
        exit_code=done.exit_code,
        output=text.cut(output, limits.OUTPUT),
    )
