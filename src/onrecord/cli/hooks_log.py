"""`onrecord hooks log`, `draft` and `wrong`: what the gate did, and disputing it."""

import sys
from collections import Counter
from datetime import datetime
from pathlib import Path

import click
import msgspec

from onrecord import text
from onrecord.cli import objections, since
from onrecord.cli.output import emit_json, json_option, line, styled, toned
from onrecord.errors import BadInput
from onrecord.hooks import disputes, drafts
from onrecord.hooks.disputes import SettingChange
from onrecord.hooks.drafts import Draft, KeptDraft, Treatment
from onrecord.hooks.install import AGENTS
from onrecord.turn import Turn

_LISTED = 20  # entries, unless --since or --all says otherwise
_POINTS = 3  # of one entry in the list
_entry_id = click.argument("name", required=False, metavar="[ID]")


@click.command()
@since.option
@click.option("--all", "every", is_flag=True, help=f"List more than the latest {_LISTED}.")
@click.option("--all-projects", is_flag=True, help="List other projects' entries too.")
@json_option
def log(since: float | None, every: bool, all_projects: bool, as_json: bool) -> None:
    """List what the gate did.

    Newest first, each reply that it replaced, flagged (unbacked, but shown whole), noted or left unchecked because the
    gate itself failed.
    """
    recent = [each for each in drafts.newest_first() if _moment(each) >= (since or 0)]
    entries = recent if all_projects else list(drafts.of_project(recent, Path.cwd()))
    disputed = disputes.kept_cases()
    if as_json:
        emit_json([msgspec.to_builtins(each) | {"wrong": each.id in disputed} for each in entries])
        return
    listed = entries if every or since else entries[:_LISTED]
    for entry in listed:
        _summary(entry, entry.id in disputed, with_folder=all_projects)
    if entries:
        counts = Counter(entry.action for entry in entries)
        tally = ", ".join(f"{counts[action]:,} {action}" for action in Treatment if counts[action])
        line(f"{tally}.")
        line("`onrecord hooks draft ID` shows one, and `onrecord hooks wrong ID` disputes it.")
    else:
        line("The gate has replaced and noted nothing. `onrecord doctor` proves that it fires.")
    if len(listed) < len(entries):
        line(f"--all lists the {len(entries) - len(listed):,} older.")
    if len(entries) < len(recent):
        line(f"--all-projects lists {len(recent) - len(entries):,} from other projects.")


@click.command()
@_entry_id
@json_option
def draft(name: str | None, as_json: bool) -> None:
    """Show a reply that the gate objected to, as the model wrote it. With no ID, the last."""
    found, entry = drafts.find(name, Path.cwd())
    if as_json:
        emit_json(found)
        return
    _whole(entry)
    if entry.action is not Treatment.UNCHECKED:
        line(f"\nIf the gate was wrong: onrecord hooks wrong {entry.id}")


@click.command()
@_entry_id
@click.option("--why", metavar="TEXT", help="What the gate missed, to keep with the case.")
@click.option("--apply", "number", type=int, metavar="N", help="Save the Nth setting offered.")
@json_option
def wrong(name: str | None, why: str | None, number: int | None, as_json: bool) -> None:
    """Say that the gate was wrong. With no ID, about its last objection.

    Shows the draft, keeps the case on this machine, and offers the settings that would have prevented it. A command is
    offered only if naming it lifts an objection; only you know whether it really does that job.

    `onrecord check` on the file of cases judges them again.
    """
    found, entry = drafts.find(name, Path.cwd())
    if entry.action is Treatment.UNCHECKED:
        raise BadInput(f"The gate did not judge that reply: {entry.note}", "Run `onrecord doctor`.")
    disputes.keep_case(entry, why and text.well_formed(why))
    offers = disputes.offers(entry)
    if number is not None and not 1 <= number <= len(offers):
        raise BadInput(
            f"There is no offer {number}.", f"`onrecord hooks wrong {entry.id}` lists them."
        )
    if not as_json:
        _whole(entry)
        line(f"\nKept in {disputes.cases_path()}. Nothing is sent anywhere.")
        if number is None:
            number = _offered(entry, offers)
    chosen = offers[number - 1] if number else None
    if chosen:
        disputes.apply(chosen)
    if as_json:
        kept = str(disputes.cases_path())
        emit_json(msgspec.to_builtins(found) | {"kept": kept, "offers": offers, "applied": chosen})
    elif chosen:
        line(f"Saved in {chosen.file}. The gate will now {chosen.why}.")


def _offered(entry: KeptDraft, offers: list[SettingChange]) -> int:
    """Show the offers. Gives the number of the one that a person at a terminal picks, or 0."""
    if not offers:
        line("No setting would have prevented it.")
        return 0
    line("\nIn this project, the gate could:")
    for number, offer in enumerate(offers, 1):
        line(f"  {number}. {offer.why}", styled(f"(gate.{offer.key})", dim=True))
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        line(f"To save one: onrecord hooks wrong {entry.id} --apply N")
        return 0
    return int(click.prompt("Save which? 0 for none", 0, type=click.IntRange(0, len(offers))))


def _moment(entry: Draft) -> float:
    return datetime.fromisoformat(entry.when).timestamp()


def _title(entry: Draft, *more: str) -> None:
    about = [objections.local(_moment(entry)), AGENTS.get(entry.agent, entry.agent), *more]
    line(styled(entry.id, bold=True), toned(entry.action), styled("  ".join(about), dim=True))
    objections.asked(entry.request)


def _summary(entry: Draft, disputed: bool, *, with_folder: bool) -> None:
    marks = [entry.cwd] if with_folder else []
    if disputed:
        marks.append("you said that this was wrong")
    _title(entry, *marks)
    calls = Turn()  # the list shows no receipts
    objections.claims(calls, [*drafts.objections(entry.claims), *entry.asides][:_POINTS])
    objections.failures(calls, entry.passed_over)
    if entry.action is Treatment.UNCHECKED:
        line(" ", entry.note or "")
    line()


def _whole(entry: KeptDraft) -> None:
    _title(entry, entry.cwd)
    line(f"\n{entry.draft}\n")
    turn = entry.whole_turn()
    objections.claims(turn, (*entry.claims, *entry.asides))
    objections.failures(turn, entry.passed_over)
    if entry.action is Treatment.UNCHECKED:
        line(entry.note or "")
