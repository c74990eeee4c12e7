"""The command line. A command's module is imported only when that command runs."""

import errno
import io
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from onrecord import project, system, text
from onrecord.box.landing import store
from onrecord.cli import table
from onrecord.errors import OnrecordError, Unavailable

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_MAKE_BOXES = frozenset({"run", "claude", "codex"})
# Beside `container` itself, these need no ledger, and read this machine's logs, settings and tools.
_STAY_OUTSIDE = frozenset(
    {"container", "check", "hooks", "wrap", "witness", "guard", "punch", "inspect", "spec"}
)
_WITHOUT_A_LEDGER = _STAY_OUTSIDE | {"mcp", "doctor", "devil"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(table.NAMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in table.NAMES:
            return None
        if cmd_name in _WITHOUT_A_LEDGER or system.has_file_locks():
            return table.load(cmd_name)
        return _out_of_reach(cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and args[0] not in table.NAMES and not args[0].startswith("-"):
            from onrecord.config import choose

            args = [choose(args[0], table.NAMES, "There is no command"), *args[1:]]
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        _write_table(table.FIRST, formatter)
        formatter.write_paragraph()
        formatter.write_text("For every command, with those for teams: onrecord --help-all")

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        """From the table, since click's own way would import every command at each Tab."""
        from click.shell_completion import CompletionItem

        names = [name for name in table.NAMES if name.startswith(incomplete)]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [*(CompletionItem(name, help=table.summary(name)) for name in names), *options]


def _out_of_reach(name: str) -> click.Command:
    """Stands for a command whose module cannot even be imported on this system."""

    def refuse() -> None:
        raise system.needs_linux(f"`onrecord {name}`")

    anything = {"ignore_unknown_options": True, "allow_extra_args": True}
    return click.Command(name, anything, refuse, help=f"{table.summary(name)} It needs Linux.")


def _write_table(commands: table.Table, formatter: click.HelpFormatter) -> None:
    width = max(map(len, table.NAMES))
    for heading, group in commands.items():
        with formatter.section(heading):
            formatter.write_dl([(name.ljust(width), table.summary(name)) for name in group])


def _list_every_command(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        formatter = ctx.make_formatter()
        _write_table(table.EVERY, formatter)
        click.echo(formatter.getvalue(), nl=False)
        ctx.exit()


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="onrecord")
@click.option(
    "--help-all",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    hidden=True,  # the last line of the help names it
    callback=_list_every_command,
)
@click.pass_context
def onrecord(ctx: click.Context) -> None:
    """Hand work to coding agents without taking their word for it.

    With no command, it says where this project stands and what to do next.
    """
    if ctx.invoked_subcommand is None:
        from onrecord.cli import standing

        standing.print_standing(Path.cwd())
    elif system.has_file_locks() and store.is_interrupted(project.root(Path.cwd())):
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
        _complain(said)


def main() -> None:
    arguments = sys.argv[1:]
    for stream in (sys.stdout, sys.stderr):
        # Windows gives a pipe a code page that lacks most characters.
        if isinstance(stream, io.TextIOWrapper) and stream.encoding.lower() != "utf-8":
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        _go_to_the_container(arguments)
        _run_here(arguments)
    except OnrecordError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:
        _fail(_explained(error), 2)


def _explained(error: OSError) -> str:
    if error.errno not in (errno.ENOSPC, errno.EDQUOT):
        return f"{error}."
    place = f" ({os.fsdecode(error.filename)})" if isinstance(error.filename, str | bytes) else ""
    return f"The disk is full{place}. Free some space and try again."


def _go_to_the_container(arguments: list[str]) -> None:
    """After `container --always`, the project's ledger is there."""
    first = arguments[0].strip().lower() if arguments else ""
    if first in _STAY_OUTSIDE or first.startswith("-") or "_ONRECORD_COMPLETE" in os.environ:
        return
    from onrecord.container import choices

    if chosen := choices.saved(Path.cwd()):
        from onrecord.container import launch

        sys.exit(launch.run(chosen, arguments))


def _run_here(arguments: list[str]) -> None:
    try:
        onrecord(prog_name="onrecord")
    except Unavailable as error:
        if _MAKE_BOXES.isdisjoint(arguments[:1]):
            raise
        from onrecord.cli import container

        _complain(str(error))
        container.offer(arguments)
        sys.exit(error.exit_status)


def _complain(message: str) -> None:
    click.echo(f"onrecord: {text.printable(message)}", err=True)


def _fail(message: str, status: int) -> None:
    _complain(message)
    sys.exit(status)
