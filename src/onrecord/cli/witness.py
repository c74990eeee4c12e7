"""`onrecord witness`: compare a change with the words that asked for it."""

from pathlib import Path

import click

from onrecord import text
from onrecord.cli import output
from onrecord.cli.sample import sample
from onrecord.witness import SCOPES, Finding, Report, WitnessVerdict

SECTIONS = {1: "scope", 2: "content", 3: "framing", 4: "ground truth"}
_LISTED = 12

_runner_option = click.option(
    "--runner",
    type=click.Choice(["claude", "codex", "openai", "none"], case_sensitive=False),
    help="Also ask a model, which costs money. Default: witness.runner in onrecord.toml, else none.",
)
_model_option = click.option("--model", metavar="NAME", help="The runner's model.")


@click.group(invoke_without_command=True)
@click.option(
    "--turn", "turns", multiple=True, metavar="TEXT", help="What was asked, word for word. Repeat for each turn."
)
@click.option("--base", metavar="REV", help="The commit before the change. Default: HEAD.")
@click.option("--head", metavar="REV", help="The commit after it. Default: the working tree, with new files.")
@click.option("--scope", type=click.Choice(SCOPES, case_sensitive=False), default="forest", show_default=True)
@click.option("--test", metavar="CMD", help="The test command. Default: the base's.")
@click.option("--no-tests", is_flag=True, help="Do not run the tests.")
@_runner_option
@_model_option
@click.option("--strict", is_flag=True, help="Fail on WARN and INSUFFICIENT_GROUND_TRUTH too.")
@click.option("--sarif", is_flag=True, help="Print the findings as SARIF.")
@output.json_option
@click.pass_context
def witness(
    context: click.Context,
    turns: tuple[str, ...],
    base: str | None,
    head: str | None,
    scope: str,
    test: str | None,
    no_tests: bool,
    runner: str | None,
    model: str | None,
    strict: bool,
    sarif: bool,
    as_json: bool,
) -> None:
    """Compare a change with the words that asked for it.

    \b
    onrecord witness --turn "Fix the date parser. Don't touch migrations/."
    """
    if context.invoked_subcommand:
        return
    if (sarif and as_json) or (test and no_tests):
        raise click.UsageError(
            f"Give {'--sarif or --json' if sarif and as_json else '--test or --no-tests'}, not both."
        )
    from onrecord.workflows.witness import witness as examine

    report = examine(
        Path.cwd(),
        turns,
        base=base,
        head=head,
        scope=scope,
        run_tests=not no_tests,
        test=test,
        runner=runner,
        model=model,
    )
    if as_json:
        output.emit_json(report)
    elif sarif:
        _print_sarif(report)
    else:
        print_report(report, coverage=scope == "principle")
    if not turns:
        output.line('Give the request, word for word: --turn "TEXT"', err=True)
    failed = report.verdict is WitnessVerdict.BLOCK or (strict and report.verdict is not WitnessVerdict.PASS)
    context.exit(int(failed))


witness.add_command(sample)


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
            word = output.styled("landed", "green") if landing.landed else output.styled("missed", "red")
            output.line(" ", word, _place(landing.file, landing.line))
    _print_list("Checked", report.checked)
    _print_list("Not checked", report.unchecked)
    dropped = f"; {text.count(report.dropped, 'finding')} of its dropped as unverifiable" if report.dropped else ""
    output.line()
    output.line(
        output.styled(f"Rules and a model: {report.model}{dropped}" if report.model else "Rules alone.", dim=True)
    )


def _print_list(title: str, entries: tuple[str, ...]) -> None:
    if entries:
        output.line()
        output.line(output.styled(title, bold=True))
    for entry in entries[:_LISTED]:
        output.line(" ", text.one_line(entry, 400))
    if len(entries) > _LISTED:
        output.line(" ", output.styled(f"and {len(entries) - _LISTED} more, listed by --json", dim=True))


def _place(file: str | None, line: int | None) -> str:
    return text.one_line(file or "", 300) + (f":{line}" if file and line else "")


def _print_sarif(report: Report) -> None:
    from onrecord.cli.sarif import emit

    emit("onrecord witness", map(_as_result, report.findings))


def _as_result(finding: Finding) -> tuple[str, str, str | None, int | None, str]:
    message = f'{finding.message} Turn {finding.turn}: "{finding.quote}"'
    rule = SECTIONS[finding.check].replace(" ", "-")
    return rule, "warning" if finding.check == 3 else "error", finding.file, finding.line, message
