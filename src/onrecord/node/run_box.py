"""The box that a run works in: its folders, its environment and what it may reach."""

import time
from contextlib import suppress
from pathlib import Path

from onrecord.box import folders
from onrecord.box.plan import Mount, Plan
from onrecord.box.workspace.private_copy import Workspace
from onrecord.node import enforcement, services
from onrecord.node.job import Job

# After that, a follow-up gets a recap in place of the agent program's own memory.
_HOME_SECONDS = 30 * 24 * 3600


def plan(job: Job, workspace: Workspace) -> Plan:
    record = job.record
    env, ports = services.hub_access(job)
    return Plan(
        cwd=_enter(workspace, record.folder),
        home=None if record.runner == "command" else _home(job),
        mounts=(
            *workspace.mounts,
            *(Mount(Path(path), Path(path), "rw") for path in record.read_write),
        ),
        hidden=enforcement.hidden(job.caller),
        env={**workspace.env, **env},
        hosts=record.network,
        services=ports,
        memory=record.budget.size("memory"),
        disk=record.budget.size("disk"),
    )


def _home(job: Job) -> Path:
    """The agent's HOME, which lasts from one run of a conversation to the next. Old ones are removed."""
    homes = job.site.folder / "homes"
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
    tree = workspace.mounts[0].source
    if folder and not (tree / folder).exists() and not folders.through_link(tree, folder):
        (tree / folder).mkdir(parents=True)
    return workspace.at / folder
