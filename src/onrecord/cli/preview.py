"""`preview`."""

import shlex
import sys

import click

from onrecord import text
from onrecord.cli import progress
from onrecord.cli.environment_options import environment_options
from onrecord.cli.output import line, styled
from onrecord.environment import Environment
from onrecord.tools.caller import connect
from onrecord.workflows.preview import preview as serve


@click.command()
@click.argument("command", nargs=-1, required=True)
@click.option("--run", "name", metavar="RUN", help="By default, your latest.")
@environment_options
def preview(command: tuple[str, ...], name: str | None, flags: Environment) -> None:
    """Start a server on a run's work, in a box, and print its address. Ctrl-C ends it, and nothing is kept.

    \b
      onrecord preview -- npm run dev
    """
    with progress.interruption() as interrupt:
        status = serve(
            connect(),
            name,
            text.well_formed(shlex.join(command) if len(command) > 1 else command[0]),
            flags,
            on_output=lambda piece: click.echo(text.printable(piece), nl=False, err=True),
            on_address=lambda address: line("Open", styled(address, bold=True)),
            interrupt=interrupt,
        )
    sys.exit(1 if status else 0)
