"""`doctor`: try each part for real, and say what to do about the ones that fail."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path

from msgspec import Struct

from onrecord import agents, personal, text
from onrecord.agents.session import Launch
from onrecord.errors import CheckFailed, OnrecordError
from onrecord.git import Repo

# Program -> the argument that prints its version, the versions that the tests ran on, and how to get it.
TESTED = {
    "git": ("--version", ("2.39.5",), "sudo apt-get install git"),
    "fossil": ("version", ("2.21", "2.27"), "sudo apt-get install fossil"),
    "bwrap": ("--version", ("0.8.0", "0.12.0"), "sudo apt-get install bubblewrap"),
    "claude": ("--version", ("2.1.358",), "npm install -g @anthropic-ai/claude-code"),
    "codex": ("--version", ("0.177.3",), "npm install -g @openai/codex"),
}


class Health(StrEnum):
    OK = "ok"
    NOTE = "note"  # absent or unset, which may be what the user wants
    FAIL = "fail"


class Check(Struct, frozen=True):
    name: str
    health: Health
    detail: str


def examine(cwd: Path, hooks: Callable[[str], Check]) -> Iterator[Check]:
    """`hooks` tries an agent's hooks, which are a front and so out of this layer's reach."""
    programs = [_program(name) for name in TESTED]
    yield from programs
    box = _attempt("box", _box)
    yield box
    can_run = box.health is Health.OK and all(check.health is not Health.FAIL for check in programs)
    for agent in filter(shutil.which, agents.PROGRAMS):
        yield _attempt(f"{agent} key", partial(_key, agent), Health.NOTE)
        if can_run:
            yield _attempt(f"{agent} run", partial(_run, agent))
        yield hooks(agent)
    try:
        repo = Repo.find(cwd)
    except OnrecordError as error:
        yield Check("project", Health.NOTE, str(error))
        return
    yield _attempt("settings", partial(_settings, repo))
    yield from _environment(repo)
    yield _attempt("ledger", partial(_ledger, repo))


def _attempt(name: str, trial: Callable[[], str], otherwise: Health = Health.FAIL) -> Check:
    try:
        return Check(name, Health.OK, trial())
    except (OnrecordError, OSError) as error:
        return Check(name, otherwise, str(error))


def _program(name: str) -> Check:
    argument, tested, remedy = TESTED[name]
    if not shutil.which(name):
        return Check(
            name,
            Health.NOTE if name in agents.PROGRAMS else Health.FAIL,
            f"Not installed. To get it: {remedy}",
        )
    try:
        with tempfile.TemporaryDirectory() as home:  # the agents write to HOME even for this
            env = {"PATH": os.environ.get("PATH", ""), "HOME": home}
            said = subprocess.run(
                [name, argument], env=env, capture_output=True, timeout=60
            ).stdout.decode()
    except (OSError, subprocess.TimeoutExpired, UnicodeError) as error:
        return Check(name, Health.FAIL, f"It does not start: {error}. Install it again: {remedy}")
    version = re.search(r"\d{1,9}(?:\.\d{1,9})+", said[:1000])
    if version is None:
        return Check(
            name,
            Health.FAIL,
            f"It gives no version: {text.one_line(said)!r}. Install it again: {remedy}",
        )
    return Check(name, Health.OK, f"{version[0]} (tested: {', '.join(tested)})")


def _box() -> str:
    from onrecord.box.sandbox import box as sandbox

    sandbox.check()
    return "A box starts, with its own namespaces and system-call filter."


def _key(agent: str) -> str:
    agents.preflight(Launch(runner=agent))
    return "A credential is set. It was not sent anywhere."


def _run(agent: str) -> str:
    from onrecord.workflows import demo

    with (
        tempfile.TemporaryDirectory(prefix="onrecord-doctor-") as folder,
        demo.staged(Path(folder).resolve()) as stage,
    ):
        done = stage.onrecord(
            "run", "--runner", agent, "--wall", "90s", "--json", demo.REQUEST, capture=True
        )
        if problem := done.stderr.strip() if done.returncode == 2 else demo.failure(stage):
            raise CheckFailed(problem)
    return "Under a scripted model, a false claim was replaced and a forbidden edit blocked."


def _settings(repo: Repo) -> str:
    from onrecord.audit.testrun import test_command

    settings, head = personal.load(repo.root), repo.resolve("HEAD")
    command = test_command(repo, head) if head else None
    runner = settings.witness.runner
    said = {None: "the run's own model in a run, and elsewhere rules alone", "none": "rules alone"}
    witness = said.get(runner, f"rules and a model through {runner}")
    return f"Tests: {command or 'none found'}. Gate: {settings.gate.mode}. Witness: {witness}."


def _environment(repo: Repo) -> Iterator[Check]:
    from onrecord.box.environment import chosen, grants
    from onrecord.reviews.guard import unmatched
    from onrecord.workflows import left_out
    from onrecord.workflows.init.proposals import spelt

    runners = tuple(filter(shutil.which, agents.PROGRAMS))
    try:
        environment = chosen.environment(repo)
        warnings = grants.resolve(environment, repo, repo.root).warnings
        warnings += (
            *left_out.unknown_servers(repo, environment.mcp, runners),
            *unmatched(personal.load(repo.root).guard, repo.line("ls-files", "-z").split("\0")),
        )
        absent = left_out.everything(repo, environment, runners)
    except OnrecordError as error:
        yield Check("environment", Health.FAIL, str(error))
        return
    unset = "Nothing is saved. `onrecord init` finds what the project needs in a box."
    yield Check("environment", Health.OK, spelt(environment) or unset)
    yield from (Check("unmatched", Health.NOTE, warning) for warning in warnings)
    yield from (Check("left out", Health.NOTE, str(absence)) for absence in absent)


def _ledger(repo: Repo) -> str:
    from onrecord.tools.caller import open_ledger, project_folder

    folder = project_folder(repo)
    if not folder.exists():
        return f"None yet. The first run makes it in {folder}."
    with open_ledger(folder) as ledger:
        if problems := ledger.verify():
            raise CheckFailed(problems[0], "`onrecord verify` lists every problem.")
    return f"Every seal holds, in {folder}."
