"""`demo`."""

import shlex
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import click

from onrecord import agents
from onrecord.cli.output import flowing, line, styled
from onrecord.errors import CheckFailed
from onrecord.workflows import demo as workflow

_PACE = 0.6  # seconds that the model takes over a step, when a person is watching
_READING_TIME = 4  # after each scene, in steps
_ASK_DOCTOR = "`onrecord doctor` may say why."


@click.command()
@click.option(
    "--runner",
    type=click.Choice([*agents.PROGRAMS, "openai"]),
    help="By default, the one installed.",
)
@click.option(
    "--keep", is_flag=True, help="Keep the sample project and its ledger, to look around."
)
def demo(runner: str | None, keep: bool) -> None:
    """Watch a bent test and a false claim being caught, and a fix landing, on a sample project.

    The agent program is real; its model is scripted.
    """
    chosen = runner or next(filter(shutil.which, agents.PROGRAMS), "openai")
    pace = _PACE if sys.stderr.isatty() else 0
    flowing(
        styled("The model is scripted,", bold=True),
        f"so this needs no key. The rest is real: the {chosen} runner, the box, the tests and the checks.",
        hang=0,
    )

    def script(project: Path) -> list[dict[str, str]]:
        return [step for scene in workflow.story(project, chosen) for step in scene.steps]

    with ExitStack() as stack:
        prefix = "onrecord-demo-"
        folder = (
            tempfile.mkdtemp(prefix=prefix)
            if keep
            else stack.enter_context(tempfile.TemporaryDirectory("", prefix))
        )
        stage = stack.enter_context(workflow.staged(Path(folder).resolve(), script, pace=pace))
        for number, scene in enumerate(workflow.story(stage.project, chosen), 1):
            _play(stage, number, scene)
            time.sleep(pace * _READING_TIME)
        if problem := workflow.story_failure(stage):
            raise CheckFailed(problem, _ASK_DOCTOR)
        line()
        line(
            styled("Caught:", "green", bold=True),
            "a bent test and a false claim. Only the fix landed.",
        )
        if keep:
            where = f"cd {shlex.quote(str(stage.project))} && ONRECORD_HOME={shlex.quote(stage.env['ONRECORD_HOME'])}"
            line(f"Look around: {where} onrecord ui")


def _play(stage: workflow.Stage, number: int, scene: workflow.Scene) -> None:
    typed = " ".join(f'"{word}"' if " " in word else word for word in scene.command)
    line()
    flowing(styled(f"{number}. {scene.caption}", "cyan", bold=True), hang=3)
    line(styled(f"$ onrecord {typed}", "cyan"))
    status = stage.onrecord(*scene.command).returncode
    if status == 2:
        sys.exit(2)  # it has said what is missing
    if status != scene.status:
        raise CheckFailed(
            f"That should have exited with {scene.status}, not {status}.", _ASK_DOCTOR
        )
