"""`doctor`."""

import sys
from pathlib import Path

import click

from onrecord.cli.output import emit_json, json_option, line, toned
from onrecord.errors import OnrecordError
from onrecord.hooks import install, proof
from onrecord.workflows.doctor import Check, Health, examine


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Prove that each part works here. Scripted turns go through the real agent programs, and cost nothing."""
    checks = []
    for check in examine(Path.cwd(), _hooks):
        checks.append(check)
        if not as_json:
            line(toned(check.health, 4), check.name.ljust(12), check.detail)
    if as_json:
        emit_json({"checks": checks})
    sys.exit(int(any(check.health is Health.FAIL for check in checks)))


def _hooks(agent: str) -> Check:
    try:
        if not install.installed(agent):
            return Check(
                f"{agent} hooks",
                Health.NOTE,
                f"Not installed. To gate it: onrecord hooks install {agent}",
            )
        found = proof.prove(agent)
    except OnrecordError as error:
        return Check(f"{agent} hooks", Health.FAIL, str(error))
    return Check(f"{agent} hooks", Health.OK if found.ok else Health.FAIL, found.detail)
