"""`onrecord scribe`: the journal, the bridge note, progress, traps and rules."""

from collections.abc import Callable

import click

from onrecord import text
from onrecord.cli import findings
from onrecord.cli.output import emit_json, json_option, line, styled, toned
from onrecord.cli.summary import age, verdict_words
from onrecord.control.state import short
from onrecord.node.local import settle
from onrecord.tools import reading
from onrecord.tools.caller import Caller, connect
from onrecord.workflows import scribe as workflow
from onrecord.workflows.scribe import NoteKind, ScribeNote

_HEADINGS = {NoteKind.RULE: "Rules", NoteKind.TRAP: "Traps", NoteKind.TASK: "Progress"}


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def scribe(context: click.Context, as_json: bool) -> None:
    """Keep what should outlast a run. Alone, it shows the bridge note, rules, traps and progress."""
    if context.invoked_subcommand:
        return
    notes = workflow.notes(connect())
    if as_json:
        emit_json(notes)
        return
    line(styled("Bridge note", bold=True), age(notes.bridge.time) if notes.bridge else "none")
    if notes.bridge:
        for each in notes.bridge.text.splitlines():
            line(" ", each)
    for kind, heading in _HEADINGS.items():
        entries = [entry for entry in notes.entries if entry.kind is kind]
        line(styled(heading, bold=True), "" if entries else "none")
        for entry in entries:
            _print(entry)


@scribe.command()
@click.option("--limit", type=click.IntRange(0, reading.MOST), default=20, show_default=True)
@json_option
def journal(limit: int, as_json: bool) -> None:
    """List the latest runs, with their verdicts and the witness's findings."""
    caller = connect()
    settle(caller)
    runs = workflow.journal(caller, limit)
    if _wants_json(as_json):
        emit_json({"runs": runs})
        return
    if not runs:
        line("No runs yet.")
    for run in reversed(runs):
        marks = " ".join(filter(None, (verdict_words(run.verdicts), run.decision)))
        head = (
            short(run.run),
            styled(age(run.time).rjust(9), dim=True),
            toned(run.outcome or "waiting", 8),
        )
        line(*head, text.one_line(run.request, 60), styled(marks, dim=True))
        findings.rows(
            None, [(f"§{each.check}", each.file, each.line, each.message) for each in run.findings]
        )


@scribe.command()
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@json_option
def bridge(words: tuple[str, ...], as_json: bool) -> None:
    """Leave status for your next run: where things stand, and dead ends. An empty TEXT clears it."""
    caller = connect()
    workflow.write_bridge(caller, " ".join(words))
    note = workflow.bridge(caller)
    if _wants_json(as_json):
        emit_json({"bridge": note})
    else:
        line("Your next run receives this note." if note else "The bridge note is cleared.")


def _entry_command(
    name: str, metavar: str, summary: str, act: Callable[[Caller, str], ScribeNote]
) -> None:
    @scribe.command(name, help=summary)
    @click.argument("words", nargs=-1, required=True, metavar=metavar)
    @json_option
    def command(words: tuple[str, ...], as_json: bool) -> None:
        entry = act(connect(), " ".join(words))
        if _wants_json(as_json):
            emit_json(entry)
            return
        _print(entry)
        if entry.state == "proposed":
            line(
                f"No run receives it until you confirm it: onrecord scribe confirm {short(entry.id)}"
            )


_entry_command(
    "trap",
    "TEXT",
    "Propose a trap: a mistake, and its lesson.",
    lambda c, it: workflow.add(c, NoteKind.TRAP, it),
)
_entry_command(
    "rule",
    "TEXT",
    "Propose a rule for the project.",
    lambda c, it: workflow.add(c, NoteKind.RULE, it),
)
_entry_command("confirm", "ID", "Give a trap or a rule to every later run.", workflow.confirm)
_entry_command(
    "task",
    "TEXT",
    "Add a task to the progress list.",
    lambda c, it: workflow.add(c, NoteKind.TASK, it),
)
_entry_command("done", "ID", "Tick a task.", workflow.tick)
_entry_command("drop", "ID", "Take out a trap, a rule or a task.", workflow.drop)


def _wants_json(as_json: bool) -> bool:
    """The flag counts before the subcommand too."""
    parent = click.get_current_context().parent
    return as_json or bool(parent and parent.params["as_json"])


def _print(entry: ScribeNote) -> None:
    first, *rest = text.printable(entry.text).split("\n")
    origin = styled(f"({text.one_line(entry.sender, 30)}, {age(entry.time)})", dim=True)
    line(" ", short(entry.id), toned(entry.state, 9), first, origin)
    for each in rest:
        line(" " * 22, each)
