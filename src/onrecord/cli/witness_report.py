"""A witness's report, on a terminal."""

from onrecord import text
from onrecord.cli import findings, output, verdict
from onrecord.witness import Report

_LISTED = 12


def print_report(report: Report, *, coverage: bool = False) -> None:
    output.line(output.toned(report.verdict), report.summary)
    for fault in report.faults:
        output.line()
        section = output.styled(
            f"§{fault.check} {fault.check.label}", "red" if fault.blocks else "yellow"
        )
        doubt = "" if fault.sure else output.styled("(not sure)", dim=True)
        output.line(" ", section, output.styled(text.one_line(fault.place, 300), bold=True), doubt)
        output.line("   ", f'{text.one_line(fault.source)}: "{text.one_line(fault.quote, 300)}"')
        output.line("   ", text.one_line(fault.message, 600))
    if coverage and report.coverage:
        output.line()
        for landing in report.coverage:
            word, colour = ("landed", "green") if landing.landed else ("missed", "red")
            output.line(
                " ", output.styled(word, colour), findings.place(landing.file, landing.line)
            )
    if report.test_changes and (report.test_changes.groups or report.test_changes.doubts):
        output.heading("Tests")
        verdict.print_changes(report.test_changes, most=_LISTED, indent="  ")
    _print_list("Checked", report.checked)
    _print_list("Not checked", report.unchecked)
    output.line()
    if report.model:
        spent = text.count(report.tokens, "token")
        output.line(
            output.styled(f"Rules and a model: {text.one_line(report.model)}, {spent}.", dim=True)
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
