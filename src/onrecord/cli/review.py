"""`diff`, `accept` and `discard`."""

import sys

import click

from onrecord import text
from onrecord.cli.output import emit_json, json_option, line, patch_line, styled
from onrecord.control.state import short
from onrecord.errors import Unavailable
from onrecord.node.local import settle
from onrecord.tools import review, show
from onrecord.tools.caller import connect

run_argument = click.argument("name", metavar="[RUN]", required=False)


@click.command()
@run_argument
def diff(name: str | None) -> None:
    """Print a run's changes as a patch. RUN defaults to your latest."""
    caller = connect()
    try:
        patch = show.diff(caller, name, whole=True)
    except Unavailable:  # its base is on another machine
        patch = show.diff(caller, name)
    if not patch:
        line("That run has changed nothing.", err=True)
    elif sys.stdout.isatty():
        for each in patch.decode(errors="replace").split("\n")[:-1]:
            line(patch_line(each))
    else:
        sys.stdout.buffer.write(patch)  # byte for byte, so that `git apply` takes it


@click.command()
@run_argument
@click.option(
    "--override", is_flag=True, help="Accept despite the verdicts. The ledger records that you did."
)
@click.option("--reason", default="", help="Why, for the record.")
@json_option
def accept(name: str | None, override: bool, reason: str, as_json: bool) -> None:
    """Apply a run's own changes to your tree, dirty or not. Nothing is committed. RUN defaults to your latest.

    It refuses after BLOCK, after a `ci` failure that the base did not have, and when guard objects.
    """
    from onrecord.workflows import review as workflow

    view = workflow.accept(connect(), name, override=override, reason=text.well_formed(reason))
    if as_json:
        emit_json(view)
        return
    line(
        f"Accepted run {short(view.id)}: {text.count(len(view.changes), 'file')} changed in your tree."
    )
    for overridden in view.decision.overridden if view.decision else ():
        line(" ", styled("Overridden:", "yellow"), overridden)


@click.command()
@run_argument
@click.option("--reason", default="", help="Why, for the record.")
@json_option
def discard(name: str | None, reason: str, as_json: bool) -> None:
    """Drop a run's branch and take it off the queue. Its record stays in the ledger."""
    caller = connect()
    settle(caller)
    view = review.discard(caller, name, text.well_formed(reason))
    emit_json(view) if as_json else line(f"Discarded run {short(view.id)}.")
