"""`status`, `queue` and `activity`."""

import click

from onrecord import text
from onrecord.cli.output import Styled, emit_json, flowing, json_option, line, room, styled, toned
from onrecord.cli.summary import age, outcome_word, verdict_words
from onrecord.control import listings
from onrecord.control.messages import Outcome
from onrecord.control.state import Summary, short
from onrecord.node.local import settle
from onrecord.tools import reading
from onrecord.tools.caller import LOCAL_NODE, Caller, connect

_PIPE_WIDTH, _MARGINS, _LEAST_REQUEST = 110, 16, 20  # columns, in a run's first line
_AWAITED = {"ci": "tests", "audited": "the witness", "acceptance": "a decision"}
_ROWS, _JSON_ROWS = 20, 200
_RECENT = 200  # runs among which a bare `onrecord` looks
_LISTED = 5  # of those that need the user

limit_option = click.option(
    "--limit",
    type=click.IntRange(0, reading.MOST),
    help=f"How many of the latest to list: {_ROWS}, or {_JSON_ROWS} with --json.",
)


def _limit(limit: int | None, as_json: bool) -> int:
    if limit is not None:
        return limit
    return _JSON_ROWS if as_json else _ROWS


@click.command()
@limit_option
@json_option
def status(limit: int | None, as_json: bool) -> None:
    """List the nodes with what each enforces, the latest runs, and every run that has not ended."""
    caller = connect()
    settle(caller, announce=True)
    found = reading.status(caller, _limit(limit, as_json))
    if as_json:
        emit_json(found)
        return
    line(styled("Nodes", bold=True), "" if found.nodes else "none")
    for node in found.nodes:
        able = f"runs {', '.join(node.runners)}"
        if node.name != LOCAL_NODE:  # restrictions mean little to one person on one machine
            able = f"enforces {', '.join(node.restrictions)}; {able}"
        flowing(
            styled(text.one_line(node.name, 30), bold=True),
            f"{node.running} running;",
            f"last seen {age(node.last_seen)};" if node.last_seen else "",
            text.one_line(node.problem or able, 400),
            indent=2,
        )
    line(styled("Runs", bold=True), "" if found.runs else 'none yet: onrecord run "what to do"')
    for run in found.runs:
        _print_run(caller, run)
    if found.tokens:
        unpriced = sum(run.tokens > 0 and run.cost is None for run in found.runs)
        partly = found.cost is not None and unpriced
        note = f"({text.count(unpriced, 'run')} reported no cost)" if partly else ""
        line(
            styled("Total", bold=True), text.spent(found.tokens, found.cost), styled(note, dim=True)
        )


def _print_run(caller: Caller, run: reading.RunLine) -> None:
    about = ", ".join(filter(None, (run.runner, age(run.time), text.spent(run.tokens, run.cost))))
    request = text.one_line(
        run.request, max((room() or _PIPE_WIDTH) - len(about) - _MARGINS, _LEAST_REQUEST)
    )
    line(" ", styled(short(run.id), bold=True), request, styled(f"({about})", dim=True))
    facts = (
        f"turn {run.accepted_turn} accepted" if run.accepted_turn else "",
        _stage(caller, run),
        "reply replaced" if run.gate == "replaced" else "",
        verdict_words(run.verdicts),
    )
    said = filter(None, (toned(outcome_word(run.outcome)), *map(styled, facts)))
    flowing(Styled("; ".join(said)), indent=4, hang=0)


def _stage(caller: Caller, run: reading.RunLine) -> str:
    if run.outcome in (None, Outcome.STARTED):
        return ""
    if caller.state.owed_verdicts(run.id):
        return "being judged"
    return run.decision or ("awaits a decision" if _is_undecided(caller, run.checkin) else "")


def _is_undecided(caller: Caller, checkin: str | None) -> bool:
    row = caller.state.checkin(checkin or "")
    return bool(row and row.waiting)


def print_open_runs(caller: Caller) -> list[tuple[str, str]]:
    """The user's runs that are at work or await a decision. Returns the commands that lead on, and their purposes."""
    state = caller.state
    if state.live_runs():
        settle(caller)  # or one that crashed would be called running
    own = [run for run in listings.latest_work(state, _RECENT) if run.sender == caller.user]
    live = [run for run in own if state.open_runs(run.id) or state.owed_verdicts(run.id)]
    undecided = [run for run in own if run not in live and _is_undecided(caller, run.checkin)]
    steps = []
    if undecided:
        _print_group(caller, "Awaiting your decision", undecided)
        run = short(undecided[0].id)
        steps += [
            (f"show {run}", "Read the result and the advice"),
            (f"accept {run}", "Apply its changes to your tree"),
            (f"discard {run}", "Or drop them"),
        ]
    if live:
        if undecided:
            line()
        _print_group(caller, "At work", live)
        run = short(live[0].id)
        steps += [(f"wait {run}", "Wait for its result"), (f"stop {run}", "Or end it")]
    return steps


def _print_group(caller: Caller, title: str, runs: list[Summary]) -> None:
    line(styled(f"{title}:", bold=True), text.count(len(runs), "run"))
    for run in runs[:_LISTED]:
        _print_run(caller, reading.line(caller, run))
    if len(runs) > _LISTED:
        line(f"  … and {len(runs) - _LISTED:,} more: onrecord status")


def print_latest_run(caller: Caller) -> bool:
    """Whether there is one."""
    latest = listings.latest_work(caller.state, 1)
    if latest:
        line("No run of yours is at work or awaits a decision. The latest:")
        _print_run(caller, reading.line(caller, latest[0]))
    return bool(latest)


@click.command()
@limit_option
@json_option
def queue(limit: int | None, as_json: bool) -> None:
    """List the check-ins that await a verdict or acceptance, newest first."""
    found = reading.queue(connect(), _limit(limit, as_json))
    if as_json:
        emit_json({"checkins": found})
        return
    if not found:
        line("Nothing is waiting.")
    for each in found:
        line(styled(short(each.checkin), bold=True), text.one_line(each.comment, 68))
        origin = f"run {short(each.run)}" if each.run else f"{each.sender} on {each.branch}"
        given = verdict_words(each.verdicts) or "no verdicts"
        awaits = ", ".join(_AWAITED.get(name, name) for name in each.awaits)
        said = f"{origin}, {age(each.time)}; {given}; awaits {awaits}"
        flowing(styled(text.one_line(said, 200), dim=True), indent=2)


@click.command()
@click.argument("thread", metavar="[RUN]", required=False)
@limit_option
@json_option
def activity(thread: str | None, limit: int | None, as_json: bool) -> None:
    """List what happened, in sealed order, with each sender. With RUN, only that run's thread."""
    caller = connect()
    settle(caller)
    found = reading.activity(caller, _limit(limit, as_json), thread=thread)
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
