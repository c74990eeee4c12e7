"""`status`, `queue` and `activity`."""

import click

from onrecord import text
from onrecord.cli.output import emit_json, json_option, line, styled, toned
from onrecord.cli.summary import age, verdict_words
from onrecord.control.state import short
from onrecord.node.local import settle
from onrecord.tools import reading
from onrecord.tools.caller import connect

_CENT = 0.01

limit_option = click.option(
    "--limit",
    type=click.IntRange(0, reading.MOST),
    help="How many of the latest to list: 20, or 200 with --json.",
)


def _rows(limit: int | None, as_json: bool) -> int:
    return limit if limit is not None else 200 if as_json else 20


@click.command()
@limit_option
@json_option
def status(limit: int | None, as_json: bool) -> None:
    """List the nodes with what each enforces, the latest runs, and every run that has not ended."""
    caller = connect()
    settle(caller, announce=True)
    found = reading.status(caller, _rows(limit, as_json))
    if as_json:
        emit_json(found)
        return
    line(styled("Nodes", bold=True), "" if found.nodes else "none")
    for node in found.nodes:
        can = (
            node.problem
            or f"enforces {', '.join(node.restrictions)}; runs {', '.join(node.runners)}"
        )
        line(
            " ",
            styled(text.one_line(node.name, 30), bold=True),
            f"{node.running} running;",
            f"last seen {age(node.last_seen)};" if node.last_seen else "",
            text.one_line(can, 400),
        )
    line(styled("Runs", bold=True), "" if found.runs else 'none yet: onrecord run "what to do"')
    spent_width = max((len(_spent(run.tokens, run.cost)) for run in found.runs), default=0)
    for run in found.runs:
        marks = (
            "replaced" if run.gate == "replaced" else "",
            verdict_words(run.verdicts),
            run.decision or "",
        )
        head = (
            short(run.id),
            toned(run.outcome or "waiting", 10),
            styled(age(run.time).rjust(9), dim=True),
        )
        line(
            " ",
            *head,
            run.runner.ljust(7),
            _spent(run.tokens, run.cost).rjust(spent_width),
            text.one_line(run.request, 44),
            styled(" ".join(filter(None, marks)), dim=True),
        )
    if found.tokens:
        unpriced = sum(run.tokens > 0 and run.cost is None for run in found.runs)
        partly = found.cost is not None and unpriced
        note = f"({text.count(unpriced, 'run')} reported no cost)" if partly else ""
        line(styled("Total", bold=True), _spent(found.tokens, found.cost), styled(note, dim=True))


def _spent(tokens: int, cost: float | None) -> str:
    if not tokens:
        return ""
    if cost is None:
        return text.count(tokens, "token")
    price = f"${cost:,.2f}" if cost >= _CENT else f"${cost:.4f}"
    return f"{text.count(tokens, 'token')} {price}"


@click.command()
@limit_option
@json_option
def queue(limit: int | None, as_json: bool) -> None:
    """List the check-ins that await a verdict or acceptance, newest first."""
    found = reading.queue(connect(), _rows(limit, as_json))
    if as_json:
        emit_json({"checkins": found})
        return
    if not found:
        line("Nothing is waiting.")
    for each in found:
        line(styled(short(each.checkin), bold=True), text.one_line(each.comment, 70))
        origin = f"run {short(each.run)}" if each.run else f"{each.sender} on {each.branch}"
        given = verdict_words(each.verdicts) or "no verdicts"
        line(
            " ",
            styled(
                text.one_line(
                    f"{origin}, {age(each.time)}; {given}; awaits {', '.join(each.awaits)}", 200
                ),
                dim=True,
            ),
        )


@click.command()
@click.argument("thread", metavar="[RUN]", required=False)
@limit_option
@json_option
def activity(thread: str | None, limit: int | None, as_json: bool) -> None:
    """List what happened, in sealed order, with each sender. With RUN, only that run's thread."""
    caller = connect()
    settle(caller)
    found = reading.activity(caller, _rows(limit, as_json), thread=thread)
    if as_json:
        emit_json({"events": found})
        return
    for event in reversed(found):
        head = (
            styled(age(event.time).rjust(9), dim=True),
            short(event.run or event.hash),
            toned(event.kind, 10),
        )
        line(*head, text.one_line(event.sender, 16).ljust(16), text.one_line(event.text, 80))
