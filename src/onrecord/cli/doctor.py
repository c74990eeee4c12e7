"""`doctor`."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click

from onrecord.cli.output import emit_json, json_option, line, toned
from onrecord.errors import OnrecordError
from onrecord.hooks import install, proof
from onrecord.workflows.doctor import Diagnosis, Health, examine, try_live


@click.command()
@click.option(
    "--live", is_flag=True, help="Also make one small real request, which may cost a little."
)
@click.option("--runner", help="For --live. By default, the one that `run` would use.")
@click.option("--model", help="For --live.")
@click.option("--sign-in", is_flag=True, help="For --live: use the agent program's stored sign-in.")
@json_option
def doctor(live: bool, runner: str | None, model: str | None, sign_in: bool, as_json: bool) -> None:
    """Prove that each part works here. Scripted turns go through the real agent programs, and cost nothing."""
    if not live and (runner or model or sign_in):
        raise click.UsageError("--runner, --model and --sign-in need --live.")

    def every_check() -> Iterator[Diagnosis]:
        yield from examine(Path.cwd(), _hooks, live=live)
        if live:
            yield try_live(runner, model, sign_in=sign_in, announce=partial(line, err=True))

    checks = []
    for check in every_check():
        checks.append(check)
        if not as_json:
            line(toned(check.health, 4), check.name.ljust(12), check.detail)
    if as_json:
        emit_json({"checks": checks})
    sys.exit(int(any(check.health is Health.FAIL for check in checks)))


def _hooks(agent: str) -> Diagnosis:
    if agent not in install.AGENTS:
        return Diagnosis(f"{agent} hooks", Health.NOTE, "There are none. `check` reads its logs.")
    try:
        if not install.installed(agent):
            return Diagnosis(
                f"{agent} hooks",
                Health.NOTE,
                f"Not installed. To gate it: onrecord hooks install {agent}",
            )
        found = proof.prove(agent)
    except OnrecordError as error:
        return Diagnosis(f"{agent} hooks", Health.FAIL, str(error))
    return Diagnosis(f"{agent} hooks", Health.OK if found.ok else Health.FAIL, found.detail)
