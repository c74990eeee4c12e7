"""`create`, `push` and `verdict`."""

import sys
from pathlib import Path
from typing import Any

import click
import msgspec

from onrecord import config, limits, text
from onrecord.cli import progress
from onrecord.cli.output import emit_json, json_option, line
from onrecord.control import messages
from onrecord.control.state import short
from onrecord.errors import BadInput
from onrecord.tools import sending
from onrecord.tools.caller import connect
from onrecord.workflows import run as runs


@click.command()
@click.argument("file", metavar="FILE|-")
@click.option(
    "--dry-run", is_flag=True, help="Show the whole record, with every default, and send nothing."
)
@json_option
def create(file: str, dry_run: bool, as_json: bool) -> None:
    """Send a record, written as JSON. `onrecord spec` lists its fields.

    \b
      echo '{"runner": "command", "objective": "make test"}' | onrecord create -
    """
    fields = read_fields(file)
    created = runs.submit(connect(), fields, dry_run=dry_run)
    progress.warn(created)
    if as_json:
        emit_json(created)
        return
    line(msgspec.json.format(msgspec.json.encode(created.record)).decode())
    line(f"Sent as run {short(created.id)}." if created.id else "Nothing was sent.", err=True)


@click.command()
@click.option("--branch", help="The ledger's branch. By default, your git branch's name.")
@click.option(
    "--base",
    metavar="REV",
    help="Where the change starts. By default HEAD, or its parent if you are clean.",
)
@click.option("-m", "--comment", help="By default, your last commit's subject.")
@json_option
def push(branch: str | None, base: str | None, comment: str | None, as_json: bool) -> None:
    """Publish your tree as a check-in, for the runs that hear you. Uncommitted files go in too, for good."""
    checkin = sending.push(connect(), branch, comment and text.well_formed(comment), base)
    emit_json({"checkin": checkin}) if as_json else line(f"Check-in {short(checkin)}")


@click.command()
@click.argument("checkin")
@click.argument("name", metavar="ci|audited")
@click.argument("value")
@json_option
def verdict(checkin: str, name: str, value: str, as_json: bool) -> None:
    """Write a verdict under your own name. CHECKIN may also be its run or its git commit.

    \b
      ci       pass, fail or error
      audited  PASS, WARN, BLOCK or INSUFFICIENT_GROUND_TRUTH
    """
    tag = sending.verdict(connect(), checkin, name, value)
    emit_json({"tag": tag}) if as_json else line(f"Verdict {short(tag)}")


def read_fields(file: str) -> dict[str, Any]:
    """A record's fields, from a JSON file as any editor saves it."""
    if file == "-":
        where = "The record"
        data = sys.stdin.buffer.read(limits.RECORD + 1)
    else:
        where = file
        data = config.read_file(Path(file), limits.RECORD)
    if len(data) > limits.RECORD:
        raise BadInput(
            f"The record is over the limit of {limits.RECORD // limits.MB} MB.", "Shorten it."
        )
    fields = config.parse_json(data, where)
    if not isinstance(fields, dict):
        raise BadInput(
            f"{where} is not a JSON object.",
            'Write it like {"runner": "command", "objective": "true"}.',
        )
    # One that was copied from the ledger is still in its envelope.
    if messages.format_of(fields.get("onrecord")) and fields.get("type") == "record":
        return {name: value for name, value in fields.items() if name not in ("onrecord", "type")}
    return fields
