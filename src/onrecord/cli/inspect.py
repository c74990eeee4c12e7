"""`onrecord inspect`: find what a change puts at risk."""

from pathlib import Path

import click

from onrecord import text
from onrecord.cli import findings, output
from onrecord.reviews import inspect as workflow

_NAMED = 8


@click.command()
@findings.base_option
@click.option(
    "--turn",
    "turns",
    multiple=True,
    metavar="TEXT",
    help='The request. "Be careful" is a trigger too.',
)
@findings.agent_options("Also ask a model the checks that need judgement, which costs money.")
@output.json_option
def inspect(
    base: str | None,
    turns: tuple[str, ...],
    runner: str | None,
    model: str | None,
    wall: str | None,
    as_json: bool,
) -> None:
    """Find what a change puts at risk, and who depends on it. It never blocks."""
    result = workflow.inspect(
        Path.cwd(), base=base, turns=turns, runner=runner, model=model, wall=wall
    )
    if as_json:
        output.emit_json(result)
    elif not result.changed:
        output.line(
            "Nothing has changed. To look at the last commit: onrecord inspect --base HEAD~1"
        )
    elif not result.triggers:
        output.line(f"No trigger in {text.count(result.changed, 'changed file')}, so no check ran.")
    else:
        _show(result)


def _show(result: workflow.Inspected) -> None:
    output.line(
        f"{text.count(len(result.triggers), 'trigger')} chose these checks: {', '.join(result.checks)}."
    )
    findings.rows(
        "Triggers", [(item.name, item.file, item.line, item.reason) for item in result.triggers]
    )
    if result.dependents:
        output.heading("Who depends on it")
    for entry in result.dependents:
        output.line(" ", output.styled(findings.place(entry.file, None), bold=True))
        _some("imported by", [findings.place(path, None) for path in entry.importers])
        _some(
            "used at", [f"{findings.place(use.file, use.line)} ({use.name})" for use in entry.uses]
        )
    for title, risks in (
        ("Findings", result.findings),
        ("Findings, as a model judges them", result.judged),
    ):
        findings.rows(
            title, [(f"{r.severity}, {r.check}", r.file, r.line, r.message) for r in risks]
        )
    findings.dropped(result.dropped)
    findings.unchecked(result.unchecked, "Left to your judgement, or a model's with --runner")


def _some(label: str, names: list[str]) -> None:
    if names:
        more = f", and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
        output.line("   ", label, ", ".join(names[:_NAMED]) + more)
