"""`init`."""

import sys
from pathlib import Path

import click
from msgspec import Struct
from msgspec.structs import replace
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

from onrecord import agents, personal
from onrecord.box.environment import chosen
from onrecord.box.workspace.snapshot import snapshot
from onrecord.cli.environment_options import agent_options, warn_of_unmatched
from onrecord.cli.output import emit_json, json_option, line, styled, toned
from onrecord.environment import Environment
from onrecord.git import Repo
from onrecord.workflows import left_out
from onrecord.workflows.init import proposals, saving, trial
from onrecord.workflows.init.proposals import Suggestion
from onrecord.workflows.init.trial import SetupTrial, TrialResult

_WITNESS_QUESTION = (
    "May `onrecord witness` and the commit hook ask a model through {runner}? It costs tokens"
)


class _Report(Struct, frozen=True, kw_only=True):
    file: str
    environment: Environment  # with its variables' names only
    not_taken: tuple[str, ...]  # proposals, as flags
    trial: SetupTrial | None
    left_out: tuple[str, ...]


@click.command()
@agent_options
@click.option("--yes", "-y", is_flag=True, help="Take the usual proposals, and ask nothing.")
@click.option(
    "--witness",
    type=click.Choice([*agents.PROGRAMS, "openai", "none"], case_sensitive=False),
    help="The program through which `witness` and the commit hook may ask a model.",
)
@click.option("--all-projects", is_flag=True, help="Save the flags alone, for all your projects.")
@json_option
def init(
    flags: Environment, yes: bool, witness: str | None, all_projects: bool, as_json: bool
) -> None:
    """Work out what this project needs in a box, try its tests there, and save the answers.

    They are saved outside the repository, and hold for run, say, witness, guard and loop. Run it again to add more.
    """
    repo = Repo.find(Path.cwd())
    saving.check(flags, for_all_projects=all_projects)
    warn_of_unmatched(flags)
    asks = sys.stdin.isatty() and sys.stderr.isatty() and not (yes or as_json)
    added, tried = flags, None
    declined: list[Suggestion] = []
    if not all_projects:
        commit = snapshot(repo)
        offered = proposals.for_project(repo, commit, chosen.environment(repo, flags))
        taken = [proposal for proposal in offered if _is_taken(proposal, asks=asks, yes=yes)]
        declined = [proposal for proposal in offered if proposal not in taken]
        for proposal in taken:
            added = added.widened(proposal.adds)
        if asks:
            added = _with_test_asked(repo, commit, added)
            witness = witness or _witness_asked(repo)
        tried = _try(repo, commit, added)
        if tried.result is TrialResult.NO_SETUP and added.setup != flags.setup:
            _print_trial(tried, err=True)
            line("That setup is not saved. A box gets your checkout's dependencies.", err=True)
            added = replace(added, setup=None)
            tried = _try(repo, commit, added)
    file = saving.save(repo, added, witness, for_all_projects=all_projects)
    report = _report(repo, file, declined, tried)
    emit_json(report) if as_json else _print(report, was_asked=asks or yes)
    if tried and tried.result in (TrialResult.NO_SETUP, TrialResult.ERROR):
        sys.exit(1)
    if tried and not as_json:
        line(styled("Next:", bold=True), 'onrecord run "WHAT TO DO"')


def _is_taken(proposal: Suggestion, *, asks: bool, yes: bool) -> bool:
    if not asks:
        return yes and proposal.is_usual
    line(styled(proposal.flags, bold=True), styled(f"({proposal.reason})", dim=True), err=True)
    return click.confirm("  Use it?", default=proposal.is_usual, err=True)


def _with_test_asked(repo: Repo, commit: str, added: Environment) -> Environment:
    if added.test is not None:
        return added
    found = proposals.tests_of(repo, commit, chosen.environment(repo)) or ""
    line("The test command:", styled(found or "none was found", bold=True), err=True)
    typed = click.prompt("  Enter keeps it; or type one", "", show_default=False, err=True)
    return replace(added, test=typed.strip() or None)


def _witness_asked(repo: Repo) -> str | None:
    """No is not saved as "none", which would turn the model off in runs too."""
    has_a_program = not set(agents.PROGRAMS).isdisjoint(agents.installed())
    if personal.load(repo.root).witness.runner or not has_a_program:
        return None
    runner = agents.default_runner()
    wanted = click.confirm(_WITNESS_QUESTION.format(runner=runner), default=True, err=True)
    return runner if wanted else None


def _try(repo: Repo, commit: str, added: Environment) -> SetupTrial:
    environment = chosen.environment(repo, added)
    command = proposals.tests_of(repo, commit, environment)
    steps = filter(None, [proposals.setup_of(repo, commit, environment), command])
    line(styled(f"In a box: {'; then '.join(steps) or 'nothing to run'}", dim=True), err=True)
    with _clock():
        return trial.attempt(repo, commit, environment, command)


def _clock() -> Progress:
    """An install can take minutes, and prints nothing here unless it fails."""
    columns = (SpinnerColumn(), TimeElapsedColumn(), "Ctrl-C stops it, and saves nothing.")
    clock = Progress(
        *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    )
    clock.add_task("", total=None)
    return clock


def _report(
    repo: Repo, file: Path, declined: list[Suggestion], tried: SetupTrial | None
) -> _Report:
    environment = chosen.environment(repo)
    runners = tuple(runner for runner in agents.PROGRAMS if runner in agents.installed())
    absent = [str(absence) for absence in left_out.everything(repo, environment, runners)]
    return _Report(
        file=str(file),
        environment=replace(environment, env=environment.variable_names),
        not_taken=tuple(proposal.flags for proposal in declined if proposal.is_usual),
        trial=tried,
        left_out=(*absent, *left_out.unknown_servers(repo, environment.mcp, runners)),
    )


def _print(report: _Report, *, was_asked: bool) -> None:
    if report.trial:
        _print_trial(report.trial)
    if report.left_out:
        line("Left out of the box:")
        for absence in report.left_out:
            line(" ", absence)
    if report.not_taken and not was_asked:
        line("Proposed, and not saved. `onrecord init --yes` takes these:")
        for flags in report.not_taken:
            line(" ", flags)
    if flags := proposals.spelt(report.environment):
        line("Every box now gets:", styled(flags, bold=True))
    if Path(report.file).exists():
        line(styled(f"To take something away, edit {report.file}", dim=True))
    else:
        line("Nothing was saved.")


def _print_trial(tried: SetupTrial, *, err: bool = False) -> None:
    if tried.result is not TrialResult.PASS:
        for printed in tried.output.splitlines():
            line(styled(f"  | {printed}", dim=True), err=err)
    if tried.command:
        line("Tests:", toned(tried.result), f"{tried.command} ({tried.seconds:g} s)", err=err)
    for missing in tried.missing:
        line(" ", missing, err=err)
    if tried.result is TrialResult.FAIL and not tried.missing:
        line(
            "  If the same tests fail outside a box, all is well: a change is judged by those it breaks.",
            err=err,
        )
        line(
            "  If a step such as a linter failed before any test ran, give a --test without that step.",
            err=err,
        )
