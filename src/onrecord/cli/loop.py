"""`onrecord loop`: repeat runs until the tests pass or a number improves."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from onrecord import text
from onrecord.cli import progress
from onrecord.cli.environment_options import environment_options, warn_of_unmatched
from onrecord.cli.findings import F
from onrecord.cli.output import emit_json, json_option, line, styled, toned
from onrecord.cli.summary import age
from onrecord.cli.verdict import print_advice, print_changes
from onrecord.control.state import short
from onrecord.environment import Environment
from onrecord.errors import BadInput
from onrecord.tools import environments
from onrecord.tools.caller import Caller, connect
from onrecord.workflows.loop import LoopView, RoundView, definition, history, rounds, store
from onrecord.workflows.loop.definition import LoopDefinition

_SHOWN = 10  # findings of one round, or tests of one kind


def _loop_option(name: str, purpose: str) -> Callable[[F], F]:
    return click.option(
        name,
        metavar="[LOOP]",
        is_flag=False,
        flag_value="",
        help=f"{purpose} By default your latest.",
    )


@click.command()
@click.argument("goal", nargs=-1)
@click.option(
    "--file", type=click.Path(path_type=Path), help="A definition in TOML. Flags win over it."
)
@click.option(
    "--modify",
    metavar="GLOB",
    multiple=True,
    help="What may change. Repeat for more. Default: anything.",
)
@environment_options
@click.option(
    "--minimize", metavar="CMD", help="Bring down the number on this command's last line."
)
@click.option("--maximize", metavar="CMD", help="Or bring it up.")
@click.option("--target", type=float, help="Stop when the number reaches this.")
@click.option("--rounds", type=int, help="The most rounds after the baseline. Default: 10.")
@click.option(
    "--patience", type=int, help="Stop after this many in a row with none kept. Default: 3."
)
@click.option("--wall", metavar="2h", help="Time for the whole loop.")
@click.option(
    "--round-wall", metavar="30m", help="Time for one round's agent, and for one measurement."
)
@click.option("--tokens", type=int, help="A token budget for the whole loop.")
@click.option(
    "--runner", metavar="NAME", help="As for `run`. By default, the agent that is installed."
)
@click.option("--model", help="By default, the agent program's own choice.")
@click.option(
    "--sign-in",
    is_flag=True,
    default=None,
    help="Use the agent program's stored sign-in.",
)
@click.option("--yes", is_flag=True, help="Approve the definition without being asked.")
@_loop_option("--resume", "Go on with a loop, or approve a proposed one.")
@_loop_option("--show", "Show a loop's definition and rounds.")
@click.option("--list", "listing", is_flag=True, help="List the loops.")
@json_option
def loop(
    goal: tuple[str, ...],
    file: Path | None,
    yes: bool,
    resume: str | None,
    show: str | None,
    listing: bool,
    as_json: bool,
    flags: Environment,
    **chosen: Any,
) -> None:
    """Repeat boxed runs, keeping what a fresh measurement shows to be better.

    \b
      onrecord loop "make the tests pass" --modify src/
      onrecord loop "speed up the parser" --modify src/ --minimize "python bench.py"

    Your tree does not change until you accept the loop's result.
    """
    given = {
        name: _well_formed(value)
        for name, value in {"goal": " ".join(goal) or None, **chosen}.items()
    }
    defines = (
        bool(file)
        or flags != Environment()
        or any(value not in (None, ()) for value in given.values())
    )
    if defines + (resume is not None) + (show is not None) + listing > 1:
        raise click.UsageError("Give a definition, --resume, --show or --list: one of them.")
    if listing:
        _list(history(connect()), as_json)
    elif show is not None:
        caller = connect()
        _show(store.view(caller, store.find(caller, show)), as_json)
    else:
        warn_of_unmatched(flags)
        given |= {"setup": flags.setup, "test": flags.test, "allow": flags.allow}
        given |= {"mount": flags.mount, "env": flags.variable_names}
        wanted = None if resume is not None else definition.read(given, file)
        caller = connect()
        if wanted and (typed := environments.widening(caller, flags, is_local=bool(caller.hub))):
            wanted = replace(wanted, env_values=typed.env_values)
        view = _drive(caller, _approved(caller, wanted, resume, yes), as_json)
        emit_json(view) if as_json else _conclusion(view)
        sys.exit(view.exit_status)


def _well_formed(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(text.well_formed, value))
    return text.well_formed(value) if isinstance(value, str) else value


def _approved(caller: Caller, wanted: LoopDefinition | None, name: str | None, yes: bool) -> str:
    if wanted:
        wanted, warnings = rounds.rooted(caller, wanted)
        progress.note(tuple(warnings))
        wanted = rounds.complete(caller, wanted)
        _ask(wanted, yes)
        found = store.propose(caller, wanted, drafted=False)
    elif (found := store.find(caller, name)).base:
        return found.id
    else:
        _ask(found.definition, yes)
    rounds.approve(caller, found)
    return found.id


def _ask(wanted: LoopDefinition, yes: bool) -> None:
    _describe(wanted, err=True)
    if yes:
        return
    line("Start this loop? [y/N]", err=True)
    if sys.stdin is None or sys.stdin.readline(100).strip().lower() not in ("y", "yes"):
        raise BadInput("The loop was not approved, so nothing ran.", "Answer yes, or give --yes.")


def _drive(caller: Caller, name: str, as_json: bool) -> LoopView:
    def on_round(ended: RoundView) -> None:
        if not as_json:
            _row(ended)

    watcher = progress.warn if as_json else progress.plainly
    with progress.interruption() as interrupt:
        return rounds.drive(caller, name, on_round, watcher, interrupt)


def _describe(wanted: LoopDefinition, *, err: bool = False) -> None:
    for label, value in definition.describe(wanted):
        # Later lines are indented, so that no value can pass for another row.
        for number, each in enumerate(text.printable(value).split("\n")):
            line(styled(("" if number else label).ljust(10), bold=True), each, err=err)
    line(err=err)


def _row(ended: RoundView) -> None:
    if ended.number == 1:
        line(styled(f"{'Round':<5} {'Run':<10} {'Metric':>10} {'Decision':<8} Why", bold=True))
    metric = "-" if ended.metric is None else text.figure(ended.metric)
    head = f"{ended.number:>5} {short(ended.run or '-'):<10} {metric:>10}"
    line(head, toned(ended.decision, 8), text.one_line(ended.reason, 300))
    for finding in ended.findings[:_SHOWN]:
        line(" " * 7, styled(text.one_line(finding, 2000), dim=True))
    if len(ended.findings) > _SHOWN:
        line(
            " " * 7, styled(f"and {len(ended.findings) - _SHOWN} more, listed by --json", dim=True)
        )


def _conclusion(view: LoopView) -> None:
    line()
    line(f"Loop {short(view.id)}:", toned(view.state), view.reason)
    if view.result:
        line(
            f"All that was kept: onrecord diff {short(view.result)}, then onrecord accept {short(view.result)}"
        )
        if view.advice:
            print_changes(view.test_changes, most=_SHOWN, indent="  ")
            print_advice(view.advice)
    elif view.state in ("paused", "proposed"):
        line(f"Go on with: onrecord loop --resume {short(view.id)}")


def _show(view: LoopView, as_json: bool) -> None:
    if as_json:
        emit_json(view)
        return
    _describe(view.definition)
    for ended in view.rounds:
        _row(ended)
    _conclusion(view)


def _list(views: list[LoopView], as_json: bool) -> None:
    if as_json:
        emit_json({"loops": views})
        return
    if not views:
        line('No loops yet: onrecord loop "make the tests pass"')
    for view in views:
        played = text.count(len(view.rounds), "round").rjust(10)
        line(
            short(view.id),
            toned(view.state, 8),
            styled(age(view.time).rjust(9), dim=True),
            played,
            view.title,
        )
