"""`onrecord guard`: check what is staged."""

import os
import sys
from pathlib import Path

import click

from onrecord import text
from onrecord.cli import findings, output, sarif, verdict
from onrecord.cli.environment_options import environment_options, warn_of_unmatched
from onrecord.environment import Environment
from onrecord.reviews import guard as workflow
from onrecord.reviews.guard import hook

_TAIL = 30  # lines of a failed test run


@click.command()
@environment_options
@click.option("--no-tests", is_flag=True, help="Do not run the tests.")
@click.option("--strict", is_flag=True, help="Fail on WARN too.")
@click.option(
    "--install", is_flag=True, help="Run guard from git's pre-commit hook, beside what is there."
)
@click.option("--uninstall", is_flag=True, help="Take it out of the hook.")
@sarif.sarif_option
@output.json_option
def guard(
    flags: Environment,
    no_tests: bool,
    strict: bool,
    install: bool,
    uninstall: bool,
    as_sarif: bool,
    as_json: bool,
) -> None:
    """Check what is staged: tests, secrets, the project's rules. Exits 1 if a finding blocks."""
    sarif.one_format(as_json, as_sarif)
    if flags.test is not None and no_tests:
        raise click.UsageError("Give --test or --no-tests, not both.")
    if install or uninstall:
        has_options = flags != Environment() or no_tests or strict or as_sarif or as_json
        if has_options or (install and uninstall):
            raise click.UsageError(
                "--install and --uninstall go alone. Save what the tests need with `onrecord init`."
            )
        _change_hook(install)
        return
    _leave_pre_commits_environment()
    warn_of_unmatched(flags)
    result = workflow.guard(Path.cwd(), flags=flags, run_tests=not no_tests)
    if as_json:
        output.emit_json(result)
    elif as_sarif:
        rows = (
            (f.kind, "error" if f.blocks else "warning", f.file, f.line, f.message)
            for f in result.findings
        )
        sarif.emit("guard", rows)
    else:
        _show(result)
    click.get_current_context().exit(
        int(result.verdict == "BLOCK" or (strict and result.verdict == "WARN"))
    )


def _leave_pre_commits_environment() -> None:
    """pre-commit installs us in a venv of its own and puts that first, where the project's tests find no pytest."""
    own = Path(sys.prefix)
    if own.name.startswith("py_env-") and os.environ.get("PRE_COMMIT"):
        others = (folder for folder in os.get_exec_path() if Path(folder).parent != own)
        os.environ["PATH"] = os.pathsep.join(others)
        os.environ.pop("VIRTUAL_ENV", None)


def _change_hook(install: bool) -> None:
    if install:
        output.line(f"Guard now runs before each commit, from {hook.install(Path.cwd())}.")
    else:
        path = hook.uninstall(Path.cwd())
        output.line(f"Took guard out of {path}." if path else "Guard was not installed here.")


def _show(result: workflow.Guarded) -> None:
    staged = (
        f"{text.count(result.staged, 'file')} staged." if result.staged else "Nothing is staged."
    )
    passed = ""
    if result.tests and result.tests.result == "pass":
        passed = f"`{result.tests.command}` passes."
    output.line(output.toned(result.verdict), staged, passed)
    for title, blocks in (("Blocks the commit", True), ("Warnings", False)):
        findings.rows(
            title,
            [(f.kind, f.file, f.line, f.message) for f in result.findings if f.blocks is blocks],
        )
    if result.test_changes and (result.test_changes.groups or result.test_changes.doubts):
        output.heading("Tests")
        verdict.print_changes(result.test_changes, most=_TAIL, indent="  ")
    if result.tests and not passed and result.tests.output.strip():
        output.heading("Test output")
        for line in result.tests.output.rstrip().split("\n")[-_TAIL:]:
            output.line(" ", text.cut(line, 400))
    if result.unboxed:
        output.line(f"The tests ran without a box, in a temporary copy. {result.unboxed}")
    findings.unchecked(result.unchecked)
    if result.staged:
        output.line()
        verdict.print_advice(result.advice)
