"""One run of a command, afresh on a commit, in a box where no agent has been."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from onrecord import config
from onrecord.audit.testrun import probing
from onrecord.audit.testrun.probing import CommandEnd
from onrecord.audit.testrun.results import Results
from onrecord.box.environment import grants
from onrecord.box.environment.recipe import Prepared, Recipe
from onrecord.box.folders import Scratch
from onrecord.box.plan import Mount, Plan
from onrecord.testresults import TestRun

_PROBES_INSIDE = Path("/run/onrecord/probes")
_REPORTS_INSIDE = Path("/run/onrecord/reports")
_HOSTS_NAMED = 5


def run_command(recipe: Recipe, commit: str, command: str, *, wall: float) -> TestRun:
    """Run a command that is no test run, such as a measurement, just as it is written."""
    from onrecord.box.sandbox.box import Box

    with recipe.prepare(commit) as ready:
        ended = _run(recipe, ready, ready.plan, [Box.SHELL, "-c", command], wall)
    return probing.plain_run(command, ended, partial(grants.masked, secrets=ready.secrets))


def run_tests(
    recipe: Recipe, commit: str, command: str, *, wall: float, junit: str | None = None
) -> Results:
    from onrecord.box.sandbox.box import Box

    with recipe.prepare(commit) as ready, Scratch() as scratch:
        plan = _with_probes(ready.plan, scratch.path, junit)
        argv = probing.command_line(Box.SHELL, _PROBES_INSIDE, command)
        ended = _run(recipe, ready, plan, argv, wall)
        scratch.path.chmod(0o700)  # the box may have changed that
        mask = partial(grants.masked, secrets=ready.secrets)
        results = probing.read(command, ended, scratch.path, str(plan.cwd), mask)
    failure = ready.setup_failure
    if failure is None or results.stopped:
        return results
    if results.run.result != "pass" and not failure.is_the_changes_fault:
        return Results(run=replace(results.run, result="error"), doubt=failure.message)
    return replace(results, doubt=failure.message)


def _with_probes(plan: Plan, reports: Path, junit: str | None) -> Plan:
    env = probing.variables(_PROBES_INSIDE, _REPORTS_INSIDE, junit)
    for mount in plan.mounts:
        # What is written to an overlay is thrown away, so the probe may be installed there.
        is_venv = mount.mode == "overlay" and (mount.source / "pyvenv.cfg").is_file()
        if is_venv and plan.cwd.is_relative_to(mount.target.parent):
            env.setdefault("ONRECORD_OWN_VENV", str(mount.target))
    added = (Mount(probing.PROBES, _PROBES_INSIDE), Mount(reports, _REPORTS_INSIDE, "rw"))
    return replace(plan, mounts=(*plan.mounts, *added), env=plan.env | env)


def _run(
    recipe: Recipe, ready: Prepared, plan: Plan, argv: Sequence[str], wall: float
) -> CommandEnd:
    from onrecord.box.sandbox.box import Box

    with Box(replace(plan, env={"CI": "1"} | plan.env)) as box:
        if recipe.on_box:
            recipe.on_box(box)
        done = box.run(argv, timeout=wall)
        refused = [asked.host for asked in box.hosts if not asked.allowed][:_HOSTS_NAMED]
    notes = [
        *ready.warnings,
        *(f"{host} was refused; --allow {host} allows it." for host in refused),
    ]
    if ready.setup_failure:
        notes.append(ready.setup_failure.message)
    if done.timed_out:
        notes.append(f"The test command was killed: it did not end within {config.duration(wall)}.")
    elif done.exit_code is None:
        notes.append(f"The test command was killed: {box.breach or 'it was stopped'}.")
    stopped = done.exit_code is None and not (done.timed_out or box.breach)
    return CommandEnd(exit_code=done.exit_code, output=done.output, notes=notes, stopped=stopped)
