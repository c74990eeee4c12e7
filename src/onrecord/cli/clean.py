"""`clean`."""

import click

from onrecord import limits, text
from onrecord.cli.output import emit_json, json_option, line
from onrecord.tools.caller import connect
from onrecord.workflows import clean as cleaning


@click.command()
@click.option("--dry-run", is_flag=True, help="List what would go, and remove nothing.")
@json_option
def clean(dry_run: bool, as_json: bool) -> None:
    """Remove the branches and copies of accepted and discarded runs, and unused caches. The ledger keeps every run."""
    found = cleaning.clean(connect(), dry_run=dry_run)
    if as_json:
        emit_json(found)
        return
    verb, folders = "Would remove" if dry_run else "Removed", (*found.copies, *found.caches)
    for branch in found.branches:
        line(f"{verb} the branch {branch}")
    if folders:
        line(f"{verb} {text.count(len(folders), 'leftover')}, {found.size / limits.MB:,.1f} MB:")
    for folder in folders:
        line(" ", folder)
    for branch in found.kept:
        line(f"Kept the branch {branch}: it has commits of yours, or is checked out.")
    if not (found.branches or folders):
        line("There is nothing to remove.")
