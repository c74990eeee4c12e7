"""The command line. A command's module is imported only when that command runs."""

import errno
import os
import sys
from pathlib import Path

import click

from onrecord import project, text
from onrecord.box.landing import store
from onrecord.cli import table
from onrecord.errors import OnrecordError, Unavailable


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(table.NAMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return table.load(cmd_name) if cmd_name in table.NAMES else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and args[0] not in table.NAMES and not args[0].startswith("-"):
            from onrecord.config import choose

            args = [choose(args[0], table.NAMES, "There is no command"), *args[1:]]
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, group in table.COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(9), summary) for name, (_, summary) in group.items()]
                )


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="onrecord")
def onrecord() -> None:
    """Hand work to coding agents without taking their word for it."""
    if store.is_interrupted(project.root(Path.cwd())):
        _recover()


def _recover() -> None:
    """No command may see half an accept. If only its record is still owed, the command goes on."""
    from onrecord.tools import decisions
    from onrecord.tools.caller import connect

    try:
        said = decisions.recover(connect())
    except Unavailable as error:
        said = f"An interrupted accept is not finished yet. {error.cause}"
    if said:
        click.echo(f"onrecord: {text.printable(said)}", err=True)


def main() -> None:
    try:
        onrecord(prog_name="onrecord")
    except OnrecordError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        place = (
            f" ({os.fsdecode(error.filename)})" if isinstance(error.filename, str | bytes) else ""
        )
        _fail(
            f"The disk is full{place}. Free some space and try again." if full else f"{error}.", 2
        )


def _fail(message: str, status: int) -> None:
    click.echo(f"onrecord: {text.printable(message)}", err=True)
    sys.exit(status)
