"""The command line. A command's module is imported only when that command runs."""

import errno
import os
import sys
from importlib import import_module

import click

from onrecord import text
from onrecord.errors import OnrecordError

# Heading -> command -> (module in this package, summary). The module holds a click command of the same name.
COMMANDS = {
    "Start here": {
        "run": ("run", "Give an agent a job, in a box, on the record."),
        "show": ("show", "Show a run: its reply, receipts, changes and verdicts."),
        "accept": ("review", "Apply a run's changes to your tree."),
        "check": ("check", "Find unbacked claims in Claude Code and Codex logs."),
        "doctor": ("doctor", "Prove that each part works on this machine."),
    },
    "Runs": {
        "diff": ("review", "Print a run's changes."),
        "say": ("run", "Give a run a follow-up turn."),
        "discard": ("review", "Drop a run's changes. Its record stays."),
        "stop": ("run", "End a run."),
        "attach": ("run", "Watch a live run and talk to it."),
        "status": ("status", "List nodes and runs."),
        "chat": ("chat", "Talk to a model that dispatches runs when you confirm."),
        "loop": ("loop", "Repeat runs until the tests pass or a number improves."),
        "ui": ("ui", "See each claim beside its evidence, in a browser."),
        "demo": ("demo", "Watch a false claim being caught. Needs no key."),
    },
    "Checks on any repository": {
        "witness": ("witness", "Compare a change with the words that asked for it."),
        "guard": ("guard", "Check what is staged: tests, secrets, the project's rules."),
        "punch": ("punch", "Find references that a removal or rename left stale."),
        "inspect": ("inspect", "Find what a change puts at risk, and who depends on it."),
        "devil": ("devil", "Have an agent attack the assumption that a claim rests on."),
        "scribe": ("scribe", "Keep the journal, the bridge note, traps and rules."),
    },
    "In your own agent": {
        "hooks": ("hooks", "Install the gate in Claude Code or Codex."),
        "wrap": ("hooks", "Start Codex with its replies passing through the gate."),
        "mcp": ("mcp", "Offer the tools to an MCP client."),
    },
    "Teams": {
        "create": ("records", "Send a record."),
        "push": ("records", "Publish your tree as a check-in."),
        "verdict": ("records", "Write a verdict on a check-in."),
        "queue": ("status", "List check-ins that await a verdict or acceptance."),
        "activity": ("status", "List what happened."),
        "serve": ("team", "Serve this project's hub."),
        "join": ("team", "Use a team's hub for this project."),
        "node": ("team", "Run records on this machine."),
        "user": ("team", "Add, list and disable users."),
        "template": ("team", "Set the named defaults for records."),
        "verify": ("team", "Check the ledger's seals."),
        "spec": ("spec", "Print the specification."),
        "battery": ("battery", "Score a model that has only the specification."),
    },
}
_MODULES = {name: module for group in COMMANDS.values() for name, (module, _) in group.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = getattr(
            import_module(f"{__name__}.{_MODULES[cmd_name]}"), cmd_name
        )
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and args[0] not in _MODULES and not args[0].startswith("-"):
            from onrecord.config import choose

            args = [choose(args[0], _MODULES, "There is no command"), *args[1:]]
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, group in COMMANDS.items():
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
