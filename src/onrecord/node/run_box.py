"""The box that a run works in: its folders, its environment and what it may reach."""

import os
import time
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from onrecord.box import folders
from onrecord.box.environment.recipe import Prepared
from onrecord.box.net.dial import is_inward
from onrecord.box.net.hosts import Rule
from onrecord.box.plan import Mount, Plan
from onrecord.box.workspace.private_copy import Workspace
from onrecord.node import services
from onrecord.node.job import Job

# After that, a follow-up gets a recap in place of the agent program's own memory.
_HOME_SECONDS = 30 * 24 * 3600


def plan(job: Job, ready: Prepared) -> Plan:
    record = job.record
    env, ports = services.hub_access(job)
    variables = ready.plan.env | env
    if any(not is_inward(Rule.parse(host).host) for host in record.network):
        variables.pop("UV_NO_SYNC", None)  # or `uv add` would install nothing
    return replace(
        ready.plan,
        cwd=_enter(ready.workspace, record.folder),
        home=None if record.runner == "command" else _home(job),
        mounts=(
            *ready.plan.mounts,
            *(Mount(Path(path), Path(path), "rw") for path in record.read_write),
        ),
        env=variables,
        services=ports,
        published=record.publish,
    )


def rescue_place(job: Job) -> Path:
    """For files that no commit could hold. In the agent's HOME, they last and go as its memory does."""
    return _home(job) / f"uncollected-{os.urandom(4).hex()}"  # no box can have put a link there


def _home(job: Job) -> Path:
    """The agent's HOME, which lasts from one run of a conversation to the next. Old ones are removed."""
    homes = job.context.folder / "homes"
    home = homes / job.run.conversation
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    home.touch()
    live = {run.conversation for run in job.caller.state.live_runs()}
    for other in homes.iterdir():
        with suppress(OSError):
            if other.name not in live and time.time() - other.stat().st_mtime > _HOME_SECONDS:
                folders.remove(other)
    return home


def _enter(workspace: Workspace, folder: str) -> Path:
    """The folder to start in. One that is empty or ignored in the project is in no commit, so it is made."""
    tree = workspace.tree
    if folder and not (tree / folder).exists() and not folders.through_link(tree, folder):
        (tree / folder).mkdir(parents=True)
    return workspace.at / folder
