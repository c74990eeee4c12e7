"""`container`, and the offer of it where no box can be made."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from onrecord.cli.output import line
from onrecord.container import choices, engine, image, launch
from onrecord.container.choices import ContainerChoices
from onrecord.errors import BadInput, Unavailable


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("arguments", nargs=-1, metavar="[COMMAND …]")
@click.option("--always", is_flag=True, help="Save these options, and send later commands there.")
@click.option("--never", is_flag=True, help="Undo --always. The container's ledger stays.")
@click.option("--build", is_flag=True, help="Build the image if need be, and print its name.")
@click.option(
    "--engine",
    "engine_name",
    type=click.Choice(choices.ENGINES, case_sensitive=False),
    help="By default, the first that is installed.",
)
@click.option("--base", metavar="IMAGE", help="A Debian image with your toolchains, to build on.")
@click.option("--pass", "variables", multiple=True, metavar="NAME", help="A further variable.")
@click.option(
    "--share",
    multiple=True,
    type=click.Path(exists=True, resolve_path=True),
    help="A further file or folder, read-only.",
)
def container(
    arguments: tuple[str, ...],
    always: bool,
    never: bool,
    build: bool,
    engine_name: str | None,
    base: str | None,
    variables: tuple[str, ...],
    share: tuple[str, ...],
) -> None:
    """Run any command in a Linux container, with Podman or Docker. For Macs and Windows.

    \b
      onrecord container run "fix the failing test"
      onrecord container --always     # from now on, plain `onrecord run` and the rest go there

    The project is mounted at its own path, and the ledger is kept in the volume `onrecord`.
    """
    if never:
        if always or build or arguments:
            raise click.UsageError("--never stands alone.")
        choices.forget(Path.cwd())
        line("This project's commands now run outside a container.")
        return
    if not (arguments or always or build):
        raise click.UsageError('Name a command, as in: onrecord container run "fix the test"')
    if not all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) for name in variables):
        # What was typed is not repeated, since it may be the secret itself.
        raise BadInput("--pass takes a variable's name alone.", "Set the variable, and name it.")
    given = ContainerChoices(engine=engine_name, base=base, variables=variables, shared=share)
    chosen = (choices.saved(Path.cwd()) or ContainerChoices()).widened(given)
    found = engine.find(chosen.engine)
    if always:
        _keep(chosen, found)
    if build:
        line(image.ensure(found, chosen.base))
    if arguments:
        sys.exit(launch.run(chosen, arguments))


def offer(arguments: Sequence[str]) -> None:
    """After a command has failed: if no box can be made here and an engine is present, offer a container."""
    found = engine.installed()
    if not found or _can_make_a_box():
        return
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        line(
            f"{found.name} is installed, so this can run in a container:",
            "run `onrecord container --always`, and try again.",
            err=True,
        )
        return
    try:
        agreed = click.confirm(f"Run this project in a container, with {found.name}?", err=True)
    except click.Abort:
        return
    if agreed:
        _keep(ContainerChoices(), found)
        sys.exit(launch.run(ContainerChoices(engine=found.name), arguments))


def _keep(chosen: ContainerChoices, found: engine.Engine) -> None:
    """With the engine's name, since each engine has volumes of its own and so another ledger."""
    found.check_answers()  # or every later command would be sent to an engine that is not running
    choices.save(Path.cwd(), chosen.widened(ContainerChoices(engine=found.name)))
    line(
        f"This project's commands now run in a container, with {found.name}.",
        "`onrecord container --never` ends that.",
        err=True,
    )


def _can_make_a_box() -> bool:
    if sys.platform != "linux":
        return False
    from onrecord.box.sandbox import box

    try:
        box.check()
    except Unavailable:
        return False
    return True
