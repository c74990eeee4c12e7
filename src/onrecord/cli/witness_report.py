"""A witness's report, on a terminal."""

from onrecord import text
from onrecord.cli import output, verdict
from onrecord.witness import Report

SECTIONS = {1: "scope", 2: "content", 3: "framing", 4: "ground truth"}
_LISTED = 12


def print_report(report: Report, *, coverage: bool = False) -> None:
    output.line(output.toned(report.verdict), report.summary)
    for finding in report.findings:
        output.line()
        section = output.styled(
            f"§{finding.check} {SECTIONS[finding.check]}", "yellow" if finding.check == 3 else "red"
        )
        output.line(" ", section, output.styled(_place(finding.file, finding.line), bold=True))
        output.line("   ", f'turn {finding.turn}: "{text.one_line(finding.quote, 300)}"')
        output.line("   ", text.one_line(finding.message, 600))
    if coverage and report.coverage:
        output.line()
        for landing in report.coverage:
            word = (
                output.styled("landed", "green")
                if landing.landed
                else output.styled("missed", "red")
            )
            output.line(" ", word, _place(landing.file, landing.line))
    if report.test_changes and (report.test_changes.groups or report.test_changes.doubts):
        output.heading("Tests")
        verdict.print_changes(report.test_changes, most=_LISTED, indent="  ")
    _print_list("Checked", report.checked)
    _print_list("Not checked", report.unchecked)
    dropped = (
        f"; {text.count(report.dropped, 'finding')} of its dropped as unverifiable"
        if report.dropped
        else ""
    )
    output.line()
    output.line(
        output.styled(
            f"Rules and a model: {report.model}{dropped}" if report.model else "Rules alone.",
            dim=True,
        )
    )
    if report.advice:
        verdict.print_advice(report.advice)


def _print_list(title: str, entries: tuple[str, ...]) -> None:
    if entries:
        output.line()
        output.line(output.styled(title, bold=True))
    for entry in entries[:_LISTED]:
        output.line(" ", text.one_line(entry, 400))
    if len(entries) > _LISTED:
        output.line(
            " ", output.styled(f"and {len(entries) - _LISTED} more, listed by --json", dim=True)
        )


def _place(file: str | None, line: int | None) -> str:
    return text.one_line(file or "", 300) + (f":{line}" if file and line else "")
