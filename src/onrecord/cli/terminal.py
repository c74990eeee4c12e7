"""`claude` and `codex`."""

import os
import sys
import termios
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from onrecord.agents.terminal import interfaces
from onrecord.agents.terminal.relay import Relay
from onrecord.cli import progress, summary
from onrecord.cli.environment_options import agent_options
from onrecord.cli.output import line
from onrecord.environment import Environment
from onrecord.errors import BadInput
from onrecord.node.terminal import Terminal
from onrecord.testresults import AdviceValue
from onrecord.tools.caller import LOCAL_NODE, Caller, connect
from onrecord.tools.show import RunView
from onrecord.workflows import run as runs
from onrecord.workflows import terminal as sessions
from onrecord.workflows.feed import Phase, Update

_HELP = """Use {title} as you always do, in a box, on the record. Your tree does not change until you accept.

\b
  onrecord {name}
  onrecord {name} --allow pypi.org -- "fix the failing test"
  onrecord {name} --resume RUN

What follows -- goes to {title} itself. When you leave it, the tests and the witness run.
"""
_LATEST = ""  # what --resume means with no name


class _Session(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        subcommand = [word for word in args[:1] if word.isalpha()]  # as in `codex resume --last`
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            interfaces.BY_RUNNER[str(self.name)].check_arguments([*subcommand, error.option_name])
            hint = f"If it is the program's own, put `--` before it: onrecord {self.name} -- {error.option_name}"
            raise click.UsageError(f"{error.format_message()} {hint}", ctx) from None


def _command(runner: str, title: str) -> click.Command:
    @click.command(runner, cls=_Session, help=_HELP.format(name=runner, title=title))
    @click.argument("arguments", nargs=-1, metavar="[-- ITS OWN ARGUMENTS]")
    @click.option(
        "--resume",
        metavar="[RUN]",
        is_flag=False,
        flag_value=_LATEST,
        help="Go on with a run. By default your latest with this program.",
    )
    @click.option("--model", help="By default, the program's own choice.")
    @agent_options
    @click.option("--wall", metavar="7d", help="End the session after this long.")
    @click.option("--tokens", type=click.IntRange(1), help="End it after this many tokens.")
    @click.option("--sign-in", is_flag=True, help="Use the agent program's stored sign-in.")
    @click.option("--template", metavar="NAME", help="An admin's named defaults.")
    def command(
        arguments: tuple[str, ...], resume: str | None, flags: Environment, **chosen: Any
    ) -> None:
        interfaces.BY_RUNNER[runner].check_arguments(arguments)
        if resume is not None and any(chosen.values()):
            raise click.UsageError(
                "A run keeps its model and budgets. Leave those out, or start anew."
            )
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise BadInput(
                f"`onrecord {runner}` needs a terminal.",
                f'In a script, use `onrecord run --runner {runner} "REQUEST"`.',
            )
        caller = connect()
        with progress.interruption() as interrupt:
            screen = _Screen(interrupt)
            terminal = Terminal(screen.relay.inner, screen.attached, arguments)
            if resume is None:
                fields = _fields(caller, runner, flags, **chosen)
                view = sessions.start(caller, fields, terminal, screen.watch, interrupt)
            else:
                view = sessions.resume(
                    caller, resume or None, runner, terminal, screen.watch, interrupt, flags
                )
        if sys.stdout.isatty():  # it is not, once the window has been closed
            _conclude(view, may_ask=not interrupt.is_set())
        sys.exit(view.exit_status())

    return command


claude = _command("claude", "Claude Code")
codex = _command("codex", "Codex")


class _Screen:
    """Ours before the interface starts, and after it has ended."""

    def __init__(self, interrupt: threading.Event) -> None:
        self.relay, self._interrupt = Relay(), interrupt
        self._left = False

    @contextmanager
    def attached(self) -> Iterator[None]:
        with self.relay.attached(self._interrupt.set):
            yield
        self._left = True

    def watch(self, update: Update) -> None:
        progress.introduce(update)
        if self._left and isinstance(update, Phase) and os.isatty(sys.stderr.fileno()):
            progress.plainly(update)


def _fields(
    caller: Caller,
    runner: str,
    flags: Environment,
    *,
    wall: str | None,
    tokens: int | None,
    sign_in: bool,
    **chosen: str | None,
) -> dict[str, Any]:
    budget = {name: value for name, value in (("wall", wall), ("tokens", tokens)) if value}
    return runs.fields_for(
        caller,
        "",
        flags,
        runner=runner,
        terminal=True,
        node=LOCAL_NODE,
        budget=sessions.BUDGET | budget,
        sign_in=sign_in or None,
        **chosen,
    )


def _conclude(view: RunView, *, may_ask: bool) -> None:
    line()
    summary.print_run(view)
    if not may_ask or not view.commit or view.decision or view.advice.value is AdviceValue.REJECT:
        return
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # a key meant for the interface is no answer
    try:
        wanted = click.confirm("Accept these changes into your tree?", default=False)
    except click.Abort:
        line()
        return
    if wanted:
        from onrecord.cli.review import accept  # loaded now, so as not to delay the first prompt

        click.get_current_context().invoke(accept, names=(view.id,))
