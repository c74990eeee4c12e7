"""`battery`."""

import shlex
import sys
import time
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from onrecord import config, limits, text
from onrecord.battery import batteries, results, schedule
from onrecord.battery.batteries import Battery
from onrecord.battery.results import BatteryResults
from onrecord.battery.statistics import NO_DIFFERENCE, Comparison
from onrecord.cli import progress
from onrecord.cli.output import emit_json, json_option, line, styled, toned
from onrecord.control.state import Run, short
from onrecord.errors import BadInput
from onrecord.tools.caller import Caller

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_ANY_TIME = {"runner", "resume", "rescore", "listing", "against", "slots", "as_json"}
_SHOWN = 3  # misses, and refusals, of each scenario


@click.command()
@click.argument("command", nargs=-1)
@click.option("--runner", metavar="NAME", help="The subject: a runner, as for `run`.")
@click.option("--model", help="By default, the program's or the endpoint's own.")
@click.option(
    "--runs",
    type=click.IntRange(1, 1000),
    default=schedule.RUNS,
    show_default=True,
    help="Of each scenario.",
)
@click.option("--spec", type=_FILE, help="Another draft of the specification.")
@click.option(
    "--no-tools", is_flag=True, help="The control: Fossil and a login, without the hub's tools."
)
@click.option("--scenario", metavar="NAME", multiple=True, help="Only this one. Repeat for more.")
@click.option("--wall", metavar=schedule.WALL, help="The time for one scenario.")
@click.option("--sign-in", is_flag=True, help="Use the agent program's stored sign-in.")
@click.option(
    "--node",
    metavar="NAME|any",
    help="Where it runs. By default here, or on any node of a joined hub.",
)
@click.option(
    "--slots",
    type=click.IntRange(1, 50),
    default=1,
    show_default=True,
    help="Scenarios at once, here.",
)
@click.option("--against", metavar="ID", help="Compare with an earlier battery.")
@click.option("--resume", metavar="ID", help="Make the attempts that a battery still lacks.")
@click.option(
    "--rescore", metavar="ID", help="Score a battery's stored attempts. No model is asked."
)
@click.option("--list", "listing", is_flag=True, help="List the batteries.")
@json_option
def battery(
    resume: str | None,
    rescore: str | None,
    listing: bool,
    against: str | None,
    slots: int,
    as_json: bool,
    **new: Any,
) -> None:
    """Score a model that has only the specification, on seven scenarios.

    With `--runner command`, COMMAND is the subject. The exit status is 0 whatever the score.

    \b
      onrecord battery --runner claude --runs 10
      onrecord battery --runner claude --runs 10 --spec draft.md --against ID
    """
    _check_usage(new["runner"], resume, rescore, listing)
    caller = batteries.connect()
    if listing:
        _list(caller, as_json)
        return
    other = None if against is None else batteries.find(caller, against)
    earlier = resume or rescore
    chosen = batteries.find(caller, earlier) if earlier else _design(caller, new)
    if not rescore:
        where = chosen.design.subject.get("node") or "that first takes each"
        line(
            f"Battery {short(chosen.id)}: {text.count(len(chosen.slots), 'attempt')}, on the node {where}.",
            err=True,
        )
        with progress.interruption() as stop:
            schedule.make_attempts(
                caller,
                chosen,
                slots=slots,
                on_end=lambda run: _progress(caller, run),
                interrupt=stop,
            )
    found = results.of(caller, chosen, other)
    emit_json(found) if as_json else _show(found)
    if other and not found.comparison:
        line(
            f"Nothing was compared: no scenario has runs in both this and {short(other.id)}.",
            err=True,
        )
    if unmade := [each for each in found.attempts if each.passed is None]:
        cause = text.one_line(unmade[0].reason, 600)
        line(
            f"{len(unmade)} of {len(found.attempts)} attempts were not made, and are not scored. {cause}",
            err=True,
        )
        line(f"Make them with: onrecord battery --resume {short(found.id)}", err=True)
        sys.exit(3)


def _check_usage(runner: str | None, *others: object) -> None:
    if sum(map(bool, (runner, *others))) != 1:
        raise BadInput(
            "Give one of --runner, --resume, --rescore and --list.", "For example: --runner claude"
        )
    if runner:
        return
    context = click.get_current_context()
    for option in context.command.params:
        name = option.name or ""
        is_given = (
            context.params[name]
            and context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        )
        if is_given and name not in _ANY_TIME:
            raise BadInput(
                f"{option.opts[0]} is for a new battery.",
                "Leave it out, or start one with --runner.",
            )


def _design(caller: Caller, new: dict[str, Any]) -> Battery:
    words = new["command"]
    subject = {name: new[name] for name in ("runner", "model", "node", "sign_in") if new[name]}
    if words:
        command = shlex.join(words) if len(words) > 1 else words[0]
        subject["objective"] = text.well_formed(command)
    if new["wall"] is not None:
        subject["budget"] = {"wall": new["wall"]}
    draft = config.read_file(new["spec"], limits.REQUEST) if new["spec"] else None
    return schedule.design(
        caller,
        subject,
        draft=draft,
        tools=not new["no_tools"],
        scenarios=new["scenario"],
        rounds=new["runs"],
    )


def _progress(caller: Caller, run: Run) -> None:
    scored = results.score(caller, run)
    word = str(run.outcome or "")
    if scored.passed is not None:
        word = "pass" if scored.passed else "fail"
    where = f"{short(run.id)} run {scored.round} {scored.scenario:<8}"
    line(styled(where, dim=True), toned(word), text.one_line(scored.reason, 300), err=True)


def _list(caller: Caller, as_json: bool) -> None:
    found = [results.of(caller, each) for each in reversed(batteries.every(caller))]
    if as_json:
        emit_json({"batteries": found})
        return
    for each in found:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(each.time))
        line(short(each.id), when, f"{_subject(each)}:", _score(each))
    if not found:
        line("No battery has been run here. Start one: onrecord battery --runner claude")


def _show(found: BatteryResults) -> None:
    line(styled(f"Battery {short(found.id)}", bold=True), _subject(found))
    line(styled(f"{'Scenario':<10}{'Passed':>10}  95% interval", dim=True))
    for row in found.table:
        low, high = row.interval
        passed = f"{row.passed} of {row.runs}"
        line(f"{text.one_line(row.scenario, 10):<10}{passed:>10}  {low:4.0%} to {high:4.0%}")
        for label, counts in (("missed", row.misses), ("refused", row.refusals)):
            for reason, count in list(counts.items())[:_SHOWN]:
                line(styled(f"    {label} in {count}: {text.one_line(reason, 200)}", dim=True))
    line(styled(_score(found), bold=True))
    if found.comparison:
        line(_compared(found.comparison))
    for each in found.challenges:
        line(styled(f"Challenge, in {each.scenario}:", "yellow"), text.one_line(each.text, 400))


def _subject(found: BatteryResults) -> str:
    tools = None if found.tools else "no tools"
    runs = text.count(found.runs, "run")
    parts = (found.runner, found.model, f"spec {short(found.spec)}", tools, runs)
    return text.one_line(", ".join(map(str, filter(None, parts))), 200)


def _score(found: BatteryResults) -> str:
    if found.score is None or found.interval is None:
        return "No score: a scenario has no run."
    low, high = found.interval
    return f"Score {found.score:.2f} of {found.scenarios} (95% interval {low:.2f} to {high:.2f})"


def _compared(it: Comparison) -> str:
    said = f"Against {short(it.against)}: {it.result} (score {it.difference:+.2f}, p = {it.p:.2g})."
    for how, scenarios in (("Better", it.better), ("Worse", it.worse)):
        if scenarios:
            said += f" {how} at {', '.join(scenarios)}."
    if it.result == NO_DIFFERENCE:
        said += " That does not show them to be equal."
    return said
