"""`onrecord witness`: compare a change with the words that asked for it."""

from pathlib import Path

import click

from onrecord import text
from onrecord.cli import output, sarif
from onrecord.cli.sample import sample
from onrecord.errors import BadInput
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
@sarif.sarif_option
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
    as_sarif: bool,
    as_json: bool,
) -> None:
    """Compare a change with the words that asked for it.

    \b
    onrecord witness --turn "Fix the date parser. Don't touch migrations/."
    """
    if context.invoked_subcommand:
        return
    sarif.one_format(as_json, as_sarif)
    if test and no_tests:
        raise BadInput("--test and --no-tests contradict each other.", "Choose one.")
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
    elif as_sarif:
        sarif.emit("witness", map(_as_result, report.findings))
    else:
        print_report(report, coverage=scope == "principle")
    if not turns:
        output.line('Give the request, word for word: --turn "TEXT"', err=True)
    failed = report.verdict is WitnessVerdict.BLOCK or (strict and report.verdict is not WitnessVerdict.PASS)
    context.exit(int(failed))


witness.add_command(sample)


@witness.command()
@_runner_option
@_model_option
@click.option("--strict", is_flag=True, help="Fail if a fault within its reach is missed, or a clean twin is accused.")
@output.json_option
@click.pass_context
def calibrate(context: click.Context, runner: str | None, model: str | None, strict: bool, as_json: bool) -> None:
    """Plant known faults and clean twins, and report what this witness catches."""
    from onrecord import config
    from onrecord.workflows import calibrate as planting
    from onrecord.workflows.witness import choose_model

    def show(pair: planting.Outcome) -> None:
        word = output.styled("caught", "green") if pair.caught else output.styled("missed", "red")
        notes = ["needs a model"] * pair.needs_model + ["its clean twin was accused"] * pair.false_alarm
        if not as_json:
            output.line(
                word, pair.name, output.styled("; ".join([*notes, pair.model_error or ""]).strip("; "), dim=True)
            )

    result = planting.calibrate(choose_model(config.load(Path.cwd()).witness, runner, model), show)
    if as_json:
        output.emit_json(result)
    else:
        who = f"Rules and {result.model}" if result.model else "Rules alone"
        output.line(
            f"\n{who}: {result.caught} of {result.planted} faults caught, {result.false_alarms} clean twins accused."
        )
    context.exit(int(strict and not result.sound))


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


def _as_result(finding: Finding) -> tuple[str, str, str | None, int | None, str]:
    message = f'{finding.message} Turn {finding.turn}: "{finding.quote}"'
    rule = SECTIONS[finding.check].replace(" ", "-")
    return rule, "warning" if finding.check == 3 else "error", finding.file, finding.line, message
