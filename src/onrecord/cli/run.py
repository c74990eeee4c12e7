"""`run`, `say`, `stop` and `attach`."""

import os
import re
import shlex
import sys
from typing import NoReturn

import click

from onrecord import agents, limits, text
from onrecord.cli import progress, summary
from onrecord.cli.environment_options import agent_options
from onrecord.cli.output import emit_json, json_option, line
from onrecord.cli.remarks import print_reply
from onrecord.control.state import TurnRow, short
from onrecord.environment import Environment
from onrecord.node import local
from onrecord.tools.caller import Caller, connect
from onrecord.tools.create import masking_warnings
from onrecord.tools.rebase import new_base
from onrecord.tools.show import RunView
from onrecord.workflows import run as runs
from onrecord.workflows.feed import Update

_SHORTEST_NAME = 6  # a shorter word that begins a run's id is taken for text
_AGENT_COMMAND = "onrecord.agent_command"
_ACP_USAGE = 'Write: onrecord run --runner acp "REQUEST" -- COMMAND'

strict_option = click.option(
    "--strict", is_flag=True, help="Also fail on WARN and INSUFFICIENT_GROUND_TRUTH."
)
detach_option = click.option(
    "--detach", is_flag=True, help="Print the run's id and return at once."
)


class _Run(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            if "--" in args and self._runner(ctx, args[: args.index("--")]) == "acp":
                cut = args.index("--")
                args, ctx.meta[_AGENT_COMMAND] = args[:cut], args[cut + 1 :]
                if not self._options(ctx, args).get("request"):
                    raise click.UsageError(f"The request is missing. {_ACP_USAGE}", ctx)
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            hint = "If it belongs to the request, put `--` before that: onrecord run --runner command -- ls -l"
            raise click.UsageError(f"{error.format_message()} {hint}", ctx) from None

    def _options(self, ctx: click.Context, args: list[str]) -> dict[str, object]:
        parsed = self.make_parser(ctx).parse_args(list(args))[0]
        return {name: value for name, value in parsed.items() if isinstance(value, str | tuple)}

    def _runner(self, ctx: click.Context, args: list[str]) -> str:
        return str(self._options(ctx, args).get("runner")).strip().lower()


def _agent_command(runner: str | None) -> dict[str, object]:
    """A record's fields for what follows `--runner acp ... --`. Paths are made whole, as the node is elsewhere."""
    if (runner or "").strip().lower() != "acp":
        return {}
    if not (words := click.get_current_context().meta.get(_AGENT_COMMAND)):
        raise click.UsageError(f"The agent's command is missing. {_ACP_USAGE}")
    program, *arguments = (
        os.path.abspath(word) if "/" in word and os.path.isfile(word) else word  # noqa: PTH100, PTH113
        for word in map(text.well_formed, words)
    )
    return {"program": program, "arguments": tuple(arguments)}


@click.command(cls=_Run)
@click.argument("request", nargs=-1, required=True)
@click.option(
    "--runner",
    metavar="NAME",
    help=f"One of {', '.join(agents.RUNNERS)}. By default, the agent that is installed.",
)
@click.option("--model", help="By default, the agent program's own choice.")
@agent_options
@click.option("--wall", metavar="30m", help="End the run after this long.")
@click.option("--tokens", type=click.IntRange(1), help="End the run after this many tokens.")
@click.option("--sign-in", is_flag=True, help="Use the agent program's stored sign-in.")
@click.option("--template", metavar="NAME", help="An admin's named defaults.")
@click.option(
    "--node",
    metavar="NAME|any",
    help="Where it runs. By default here, or on any node of a joined hub.",
)
@detach_option
@strict_option
@json_option
def run(
    request: tuple[str, ...],
    runner: str | None,
    wall: str | None,
    tokens: int | None,
    flags: Environment,
    sign_in: bool,
    detach: bool,
    strict: bool,
    as_json: bool,
    **chosen: str | None,
) -> None:
    """Give an agent a job, in a box, on the record. Your tree does not change until `onrecord accept`.

    \b
      onrecord run "fix the failing test, and don't touch settings.ini"
      onrecord run --runner command -- make test
      onrecord run --runner acp "fix the failing test" -- qwen --acp

    A REQUEST of - is read from standard input.
    """
    caller = connect()
    is_command = (runner or "").strip().lower() == "command"
    objective = shlex.join(request) if is_command and len(request) > 1 else _words(request)
    budget = {
        name: value for name, value in (("wall", wall), ("tokens", tokens)) if value is not None
    }
    fields = runs.fields_for(
        caller,
        text.well_formed(objective),
        flags,
        runner="command" if is_command else runner,
        budget=budget,
        sign_in=sign_in or None,
        **_agent_command(runner),
        **{name: value and text.well_formed(value) for name, value in chosen.items()},
    )
    if detach:
        created = runs.submit(caller, fields)
        if as_json:
            progress.warn(created)
            emit_json(created)
        else:
            progress.introduce(created)
            line(short(created.id or ""))
        return
    with progress.interruption() as interrupt, progress.watching(quiet=as_json) as watcher:
        view = runs.run(caller, fields, watcher, interrupt)
    _conclude(view, as_json, strict)


@click.command()
@click.argument("words", nargs=-1, metavar="[RUN] TEXT")
@click.option(
    "--rebase",
    is_flag=True,
    help="First move the run onto your present tree. Its agent resolves conflicts; TEXT is optional.",
)
@click.option("--onto", metavar="BRANCH", help="Rebase onto that instead.")
@agent_options
@detach_option
@strict_option
@json_option
def say(
    words: tuple[str, ...],
    rebase: bool,
    onto: str | None,
    flags: Environment,
    detach: bool,
    strict: bool,
    as_json: bool,
) -> None:
    """Give a run a follow-up turn, in the same conversation. RUN defaults to your latest.

    What the options let in holds for this turn and every later one, and is on the record.
    """
    caller, rebase = connect(), rebase or onto is not None
    name, said = _run_and_text(caller, words, text_is_optional=rebase)
    local.settle(caller)
    base = new_base(caller, name, onto) if rebase else None
    progress.note(masking_warnings(said, flags.test, flags.setup))
    if detach:
        conversation = runs.say_detached(caller, name, said, flags, onto=base)
        emit_json({"id": conversation}) if as_json else line(short(conversation))
        return
    with progress.interruption() as interrupt, progress.watching(quiet=as_json) as watcher:
        view = runs.say(caller, name, said, watcher, interrupt, flags, onto=base)
    _conclude(view, as_json, strict)


@click.command()
@click.argument("name", metavar="[RUN]", required=False)
@json_option
def stop(name: str | None, as_json: bool) -> None:
    """End a run and every process that it started. What it has changed so far is kept for review."""
    caller = connect()
    local.settle(caller)
    conversation = runs.stop(caller, name)
    ended = runs.await_end(caller, conversation)
    if as_json:
        emit_json({"id": conversation, "outcome": ended})
    else:
        line(
            f"Run {short(conversation)}:",
            ended if ended not in (None, "started") else "its node has not answered yet.",
        )


@click.command()
@click.argument("name", metavar="[RUN]", required=False)
def attach(name: str | None) -> None:
    """Watch a live run; each line that you type is its next turn. Ctrl-C or Ctrl-D leaves it running.

    The ledger gets a post that says who attached, when, and for how long.
    """
    from onrecord.workflows.attach import attach as attend

    def watch(update: Update) -> None:
        progress.with_remarks(update)
        if isinstance(update, TurnRow) and update.end.reply:
            print_reply(update.end.reply)

    with progress.interruption() as interrupt:
        attend(connect(), name, sys.stdin.fileno(), watch, interrupt)


def _run_and_text(
    caller: Caller, words: tuple[str, ...], *, text_is_optional: bool
) -> tuple[str | None, str]:
    if len(words) > 2 or not (words or text_is_optional):
        raise click.UsageError('Give the text, in quotes: onrecord say [RUN] "TEXT"')
    said = text.well_formed(_words(words[-1:]))
    if len(words) == 2:
        return words[0], said
    if text_is_optional and re.fullmatch("[0-9a-fA-F]+", said):
        return said, ""
    if len(said) >= _SHORTEST_NAME and caller.state.expand_conversation(said):
        raise click.UsageError(
            f'That names a run, and the text is missing: onrecord say {short(said)} "TEXT"'
        )
    return None, said


def _words(given: tuple[str, ...]) -> str:
    if given == ("-",):
        # Enough for any encoding to pass the limit, and so be refused.
        return text.decode(sys.stdin.buffer.read(4 * limits.REQUEST + 4))
    return " ".join(given)


def _conclude(view: RunView, as_json: bool, strict: bool) -> NoReturn:
    with progress.reader_may_leave():
        emit_json(view) if as_json else summary.print_run(view)
    sys.exit(view.exit_status(strict=strict))
