"""`onrecord devil`: have an agent attack a claim."""

from pathlib import Path

import click

from onrecord import text
from onrecord.cli import findings, output
from onrecord.reviews import devil as workflow


@click.command()
@click.argument("claim")
@findings.agent_options("The agent to ask. Default: the one that is installed.")
@output.json_option
def devil(
    claim: str, runner: str | None, model: str | None, wall: str | None, as_json: bool
) -> None:
    """Have a boxed, read-only agent attack the assumption that CLAIM rests on."""
    result = workflow.devil(Path.cwd(), claim, runner=runner, model=model, wall=wall)
    if as_json:
        output.emit_json(result)
    else:
        _show(result)
    click.get_current_context().exit(int(result.outcome == "unverified"))


def _show(result: workflow.Challenged) -> None:
    output.line(output.toned(result.outcome), text.one_line(result.restated, 1000))
    if result.outcome == "unverified":
        output.line(
            "The agent reported a check that its receipts do not back, so its conclusion is withheld."
        )
    output.heading(f"It rests on ({result.axis}, found by {result.found_by})")
    output.line(" ", text.one_line(result.assumption, 1000))
    findings.rows(
        "Against it", [(item.strength, item.file, item.line, item.text) for item in result.counters]
    )
    if result.biases:
        output.line(" ", "Biases:", ", ".join(result.biases))
    output.heading("What it says it checked" if result.gate.claims else "It checked nothing")
    for claim in result.gate.claims:
        why = text.one_line(claim.reason, 300) if claim.status.unbacked else ""
        reason = output.styled(why, dim=True)
        output.line(" ", output.toned(claim.status, 12), text.one_line(claim.text, 300), reason)
    findings.dropped(result.dropped)
