"""`onrecord punch`: find what a removal or rename left stale."""

from pathlib import Path

import click

from onrecord import text
from onrecord.cli import findings, output, sarif
from onrecord.reviews import punch as workflow


@click.command()
@findings.base_option
@click.option(
    "--head", metavar="REV", help="The commit after it. Default: the working tree, with new files."
)
@click.option(
    "--all", "doubtful", is_flag=True, help="Also show the kinds of finding that are often wrong."
)
@findings.agent_options("Also ask a model for gaps against a checklist, which costs money.")
@sarif.sarif_option
@output.json_option
def punch(
    base: str | None,
    head: str | None,
    doubtful: bool,
    runner: str | None,
    model: str | None,
    wall: str | None,
    as_sarif: bool,
    as_json: bool,
) -> None:
    """Find references that a removal or rename left stale. Exits 1 if there are any."""
    sarif.one_format(as_json, as_sarif)
    result = workflow.punch(
        Path.cwd(), base=base, head=head, doubtful=doubtful, runner=runner, model=model, wall=wall
    )
    stale = [(item.kind.value, item.file, item.line, item.message) for item in result.findings]
    gaps = [
        (g.severity, g.file, g.line, f"{g.item}: expected {g.expected}; found {g.actual}")
        for g in result.gaps
    ]
    if as_json:
        output.emit_json(result)
    elif as_sarif:
        stale_rows = [(kind, "warning", file, line, message) for kind, file, line, message in stale]
        sarif.emit("punch", [*stale_rows, *(("gap", "note", *row[1:]) for row in gaps)])
    elif not result.changed:
        output.line("Nothing has changed. To look at the last commit: onrecord punch --base HEAD~1")
    else:
        found = text.count(len(stale), "stale reference") if stale else "No stale references"
        output.line(f"{found} after a change to {text.count(result.changed, 'file')}.")
        findings.rows(None, stale)
        if result.hidden:
            output.line(
                f"{text.count(result.hidden, 'doubtful finding')} not shown; see them with --all."
            )
        findings.rows("Gaps, as a model judges them", gaps)
        if result.checklist and not gaps:
            output.line("A model found no gaps.")
        findings.dropped(result.dropped)
        findings.unchecked(result.unchecked)
    click.get_current_context().exit(int(bool(stale)))
