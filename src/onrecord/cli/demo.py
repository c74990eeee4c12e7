"""`demo`."""

import shlex
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from onrecord import agents
from onrecord.cli.output import line, styled
from onrecord.errors import CheckFailed
from onrecord.workflows import demo as workflow


@click.command()
@click.option(
    "--runner",
    type=click.Choice(agents.AGENTS),
    help="By default, the one installed.",
)
@click.option(
    "--keep", is_flag=True, help="Keep the sample project and its ledger, to look around."
)
def demo(runner: str | None, keep: bool) -> None:
    """Watch a false claim being caught, on a sample project. The agent program is real; its model is scripted."""
    runner = runner or next(filter(shutil.which, agents.PROGRAMS), "openai")
    line(
        styled("The model is scripted", bold=True),
        "to get the fix wrong, edit a forbidden file, and report success.",
    )
    line(f"The rest is real: the {runner} runner, the box, the ledger, the gate and the witness.")
    with ExitStack() as stack:
        prefix = "onrecord-demo-"
        folder = (
            tempfile.mkdtemp(prefix=prefix)
            if keep
            else stack.enter_context(tempfile.TemporaryDirectory("", prefix))
        )
        stage = stack.enter_context(
            workflow.staged(Path(folder).resolve(), pace=0.6 if sys.stderr.isatty() else 0)
        )
        for command in (
            ("run", "--runner", runner, workflow.REQUEST),
            ("show", "--draft"),
            ("accept",),
        ):
            line()
            line(
                styled(
                    "$ onrecord "
                    + " ".join(f'"{word}"' if " " in word else word for word in command),
                    "cyan",
                )
            )
            if stage.onrecord(*command).returncode == 2:
                sys.exit(2)  # it has said what is missing
        if problem := workflow.failure(stage):
            raise CheckFailed(problem, "`onrecord doctor` may say why.")
        line()
        line(
            styled("Caught:", "green", bold=True),
            "the reply was replaced, and the change was kept out of the tree.",
        )
        if keep:
            where = f"cd {shlex.quote(str(stage.project))} && ONRECORD_HOME={shlex.quote(stage.env['ONRECORD_HOME'])}"
            line(f"Look around: {where} onrecord ui")
