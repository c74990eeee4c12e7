"""`onrecord witness`: compare a change with the words that asked for it."""

from pathlib import Path

import click

from onrecord import agents
from onrecord.cli import output, sarif
from onrecord.cli.environment_options import environment_options, warn_of_unmatched
from onrecord.cli.sample import sample
from onrecord.cli.witness_report import print_report
from onrecord.environment import Environment
from onrecord.errors import BadInput
from onrecord.witness import Scope, WitnessVerdict
from onrecord.witness.report import Fault

_runner_option = click.option(
    "--runner",
    type=click.Choice([*agents.AGENTS, "none"], case_sensitive=False),
    help="Ask a model through this runner; it costs tokens. Default: witness.runner in your settings, else none.",
)
_model_option = click.option("--model", metavar="NAME", help="The runner's model.")


class _Witness(click.Group):
    """`run` takes its request as an argument, so people try that here too."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if " " in args[0]:
            raise BadInput(
                "The request needs --turn before it.", 'Use: onrecord witness --turn "TEXT"'
            )
        return super().resolve_command(ctx, args)


@click.group(cls=_Witness, invoke_without_command=True)
@click.option(
    "--turn",
    "turns",
    multiple=True,
    metavar="TEXT",
    help="What was asked, word for word. Repeat for each turn.",
)
@click.option("--base", metavar="REV", help="The commit before the change. Default: HEAD.")
@click.option(
    "--head", metavar="REV", help="The commit after it. Default: the working tree, with new files."
)
@click.option(
    "--scope",
    type=click.Choice([scope.value for scope in Scope], case_sensitive=False),
    default="forest",
    show_default=True,
    help="forest: all turns and the whole change. commit: earlier requests may be in earlier commits."
    ' principle: only "every X", renames and removals.',
)
@environment_options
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
    flags: Environment,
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
    if flags.test and no_tests:
        raise BadInput("--test and --no-tests contradict each other.", "Choose one.")
    from onrecord.reviews.witness import witness as examine

    warn_of_unmatched(flags)
    report = examine(
        Path.cwd(),
        turns,
        base=base,
        head=head,
        scope=scope,
        run_tests=not no_tests,
        flags=flags,
        runner=runner,
        model=model,
    )
    if as_json:
        output.emit_json(report)
    elif as_sarif:
        sarif.emit("witness", map(_as_result, report.faults))
    else:
        print_report(report, coverage=scope == Scope.PRINCIPLE)
    if not turns:
        output.line('Give the request, word for word: --turn "TEXT"', err=True)
    failed = report.verdict is WitnessVerdict.BLOCK or (
        strict and report.verdict is not WitnessVerdict.PASS
    )
    context.exit(int(failed))


witness.add_command(sample)


@witness.command()
@_runner_option
@_model_option
@click.option(
    "--strict",
    is_flag=True,
    help="Fail if a fault within its reach is missed, or a clean twin is accused.",
)
@output.json_option
@click.pass_context
def calibrate(
    context: click.Context, runner: str | None, model: str | None, strict: bool, as_json: bool
) -> None:
    """Plant known faults and clean twins, and report what this witness catches."""
    from onrecord import personal
    from onrecord.reviews import calibrate as planting
    from onrecord.reviews.witness import choose_model

    def show(pair: planting.CaseResult) -> None:
        word = output.styled("caught", "green") if pair.caught else output.styled("missed", "red")
        notes = []
        if pair.needs_model:
            notes.append("needs a model")
        if pair.false_alarm:
            notes.append("its clean twin was accused")
        if not as_json:
            output.line(
                word,
                pair.name,
                output.styled("; ".join([*notes, pair.model_error or ""]).strip("; "), dim=True),
            )

    result = planting.calibrate(
        choose_model(personal.load(Path.cwd()).witness, runner, model), show
    )
    if as_json:
        output.emit_json(result)
    else:
        who = f"Rules and {result.model}" if result.model else "Rules alone"
        output.line(
            f"\n{who}: {result.caught} of {result.planted} faults caught, {result.false_alarms} clean twins accused."
        )
    context.exit(int(strict and not result.sound))


def _as_result(fault: Fault) -> tuple[str, str, str | None, int | None, str]:
    source = fault.source.replace("turn ", "Turn ", 1)
    message = f'{fault.message} {source}: "{fault.quote}"'
    rule = fault.check.label.replace(" ", "-")
    return rule, "error" if fault.blocks else "warning", fault.file, fault.line, message
