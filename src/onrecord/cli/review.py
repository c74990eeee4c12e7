"""`diff`, `accept`, `discard` and `wait`."""

import os
import sys

import click

from onrecord import text
from onrecord.box.landing.merge import naming
from onrecord.cli import progress, summary
from onrecord.cli.output import emit_json, json_option, line, patch_line, styled
from onrecord.control.state import short
from onrecord.errors import BadInput
from onrecord.node.local import settle
from onrecord.tools import branches, diffs, ignored_files, reading, review
from onrecord.tools.caller import Caller, connect
from onrecord.tools.show import RunView
from onrecord.workflows import accept as accepting
from onrecord.workflows import waiting

runs_argument = click.argument("names", metavar="[RUN]...", nargs=-1)
reason_option = click.option("--reason", default="", help="Why, for the record.")


@click.command()
@click.argument("words", metavar="[RUN] [PATH]...", nargs=-1)
@click.option("--stat", is_flag=True, help="List the files, with how much each changed.")
def diff(words: tuple[str, ...], stat: bool) -> None:
    """Print a run's changes as a patch, or only those to some paths. RUN defaults to your latest."""
    caller = connect()
    settle(caller)  # which checks in what a killed session left
    name, paths = _run_and_paths(caller, words)
    printed = diffs.diff(caller, name, paths, stat=stat)
    if not printed:
        line(f"That run has changed nothing{' there' if paths else ''}.", err=True)
    elif not sys.stdout.isatty():
        sys.stdout.buffer.write(printed)  # byte for byte, so that `git apply` takes it
    else:
        for each in printed.decode(errors="replace").split("\n")[:-1]:
            line(each if stat else patch_line(each))


def _run_and_paths(caller: Caller, words: tuple[str, ...]) -> tuple[str | None, tuple[str, ...]]:
    """The first word is a run, unless it names none and is a path of the user's or of their latest run."""
    if not words:
        return None, ()
    try:
        return reading.find_run(caller, words[0]).id, words[1:]
    except BadInput:
        if os.path.lexists(words[0]) or diffs.diff(caller, None, words[:1], stat=True):
            return None, words
        raise


@click.command()
@runs_argument
@click.option("--branch", metavar="NAME", help="Land as commits there, and leave your tree alone.")
@click.option("--undo", is_flag=True, help="Take back the last accept.")
@click.option(
    "--override", is_flag=True, help="Accept despite the verdicts. The ledger records that you did."
)
@reason_option
@json_option
def accept(
    names: tuple[str, ...],
    branch: str | None,
    undo: bool,
    override: bool,
    reason: str,
    as_json: bool,
) -> None:
    """Merge runs' own changes into your tree, dirty or not. Nothing is committed. RUN defaults to your latest.

    It refuses after BLOCK, when tests break, and when guard objects. Several runs are tested together, and land
    together or not at all.
    """
    if undo and (names or branch is not None or override):
        raise click.UsageError("--undo takes back the last accept whole. Give it no run or flag.")
    caller, reason = connect(), text.well_formed(reason)
    if undo:
        undone = accepting.undo(caller, reason)
        if as_json:
            emit_json(undone)
        else:
            _print_undone(undone)
        return
    accepted = accepting.accept(caller, names, branch=branch, override=override, reason=reason)
    if as_json:
        emit_json(accepted if len(names) > 1 else accepted.runs[0])
    else:
        _print_accepted(accepted)


def _print_accepted(accepted: accepting.Accepted) -> None:
    place = f"on the branch {accepted.branch}" if accepted.branch else "in your tree"
    changed = f"{text.count(len(accepted.files), 'file')} changed {place}"
    if not accepted.files:
        changed = f"all of it was already {place}"
    line(f"Accepted {_naming_runs([view.id for view in accepted.runs])}: {changed}.")
    for verdict in accepted.tests:
        command = text.one_line(verdict.result.command, 60)
        on_base = f"; without them: {verdict.base.result}" if verdict.base else ""
        line(f"  Tested together with `{command}`: {verdict.result.result}{on_base}.")
    if accepted.spared and not accepted.branch:
        kept = f"your uncommitted work, which the run had undone, in {naming(accepted.spared)}."
        line(" ", styled("Kept:", "yellow"), kept)
    if accepted.needs:
        line(f"  The change needs {accepted.needs}. Install your dependencies again.")
    for view in accepted.runs:
        if view.ignored:
            line(" ", ignored_files.not_landed(view.id, view.ignored))
        if view.decision:
            for overridden in view.decision.overridden:
                line(" ", styled("Overridden:", "yellow"), overridden)
    line(styled("To take it back: onrecord accept --undo", dim=True))


def _print_undone(undone: accepting.TakenBack) -> None:
    restored = f"{text.count(len(undone.files), 'file')} restored"
    if undone.branch:
        restored = f"the branch {undone.branch} is as it was before"
    elif not undone.files:
        restored = "no file needed restoring. Any commit or stash with the changes still has them"
    line(f"Took back {_naming_runs(list(undone.runs))}: {restored}.")


def _naming_runs(runs: list[str]) -> str:
    return f"{'run' if len(runs) == 1 else 'runs'} {', '.join(map(short, runs))}"


@click.command()
@click.argument("name", metavar="[RUN]", required=False)
@reason_option
@json_option
def discard(name: str | None, reason: str, as_json: bool) -> None:
    """Drop a run's branch and take it off the queue. Its record stays in the ledger."""
    caller = connect()
    settle(caller)
    view = review.discard(caller, name, text.well_formed(reason))
    if as_json:
        emit_json(view)
        return
    stays = f"Turn {view.accepted_turn} stays accepted." if view.accepted_turn else ""
    line(f"Discarded run {short(view.id)}.", stays)
    if caller.repo and branches.tip_of(caller, view.id):
        branch = branches.name_of(view.id, caller.repo)
        line(f"The branch {branch} stays: it has commits of yours, or is checked out.")


@click.command()
@runs_argument
@click.option("--strict", is_flag=True, help="Also fail on WARN and INSUFFICIENT_GROUND_TRUTH.")
@json_option
def wait(names: tuple[str, ...], strict: bool, as_json: bool) -> None:
    """Wait until runs have ended and have their verdicts. Ctrl-C leaves them running.

    The exit status is the worst that `run` would have given.
    """
    caller = connect()
    with progress.watching(quiet=True, hint="Ctrl-C only ends the waiting") as watcher:
        views = waiting.wait(caller, names, watcher=watcher)
    for view in views:
        review.keep_branch(caller, view)
    with progress.reader_may_leave():
        if as_json:
            emit_json({"runs": views})
        else:
            _print_runs(views, strict)
    sys.exit(max(view.exit_status(strict=strict) for view in views))


def _print_runs(views: list[RunView], strict: bool) -> None:
    for number, view in enumerate(views):
        if number:
            line()
        summary.print_run(view)
    ready = [
        short(view.id)
        for view in views
        if view.commit
        and not view.decision
        and not view.exit_status(strict=strict)
        and not view.advice.refusals
    ]
    if len(ready) > 1:
        line()
        line(f"To land them together: onrecord accept {' '.join(ready)} [--branch NAME]")
