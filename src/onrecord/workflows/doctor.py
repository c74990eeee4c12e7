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

from onrecord import agents, config, personal, system, text
from onrecord.agents.question import ModelReply, Question
from onrecord.agents.session import Launch
from onrecord.box.plan import Plan
from onrecord.errors import BadInput, CheckFailed, OnrecordError
from onrecord.git import Repo

# Program -> the argument that prints its version, the versions that the tests ran on, and how to get it.
TESTED = {
    "git": ("--version", ("2.39.5",), system.install_command("git")),
    "fossil": ("version", ("2.21", "2.27"), system.install_command("fossil")),
    "bwrap": ("--version", ("0.8.0", "0.12.0"), system.install_command("bubblewrap")),
    "claude": ("--version", ("2.1.358",), "npm install -g @anthropic-ai/claude-code"),
    "codex": ("--version", ("0.177.3",), "npm install -g @openai/codex"),
    "opencode": ("--version", ("1.19.5",), "npm install -g opencode-ai"),
    "gemini": ("--version", ("0.72.0",), "npm install -g @google/gemini-cli"),
    "copilot": ("--version", ("1.0.102",), "npm install -g @github/copilot"),
}
_FOR_A_BOX = ("fossil", "bwrap")
_LIVE_REQUEST = "Reply with the one word: ready"


class Health(StrEnum):
    OK = "ok"
    NOTE = "note"  # absent or unset, which may be what the user wants
    FAIL = "fail"


class Diagnosis(Struct, frozen=True):
    name: str
    health: Health
    detail: str


def examine(cwd: Path, hooks: Callable[[str], Diagnosis], *, live: bool) -> Iterator[Diagnosis]:
    """`hooks` tries an agent's hooks, which are a front and so out of this layer's reach.

    `live` says that `try_live` will follow, so no row may say that nothing is sent.
    """
    has_boxes = system.has_boxes()
    programs = [_program(name) for name in TESTED if has_boxes or name not in _FOR_A_BOX]
    yield from programs
    elsewhere = Diagnosis("box", Health.NOTE, str(system.needs_linux("A box")))
    box = _attempt("box", _box) if has_boxes else elsewhere
    yield box
    can_run = box.health is Health.OK and all(check.health is not Health.FAIL for check in programs)
    for agent in filter(shutil.which, agents.PROGRAMS):
        yield _attempt(f"{agent} key", partial(_key, agent, has_boxes, live), Health.NOTE)
        if can_run:
            yield _attempt(f"{agent} run", partial(_run, agent))
        yield hooks(agent)
    try:
        repo = Repo.find(cwd)
    except OnrecordError as error:
        yield Diagnosis("project", Health.NOTE, str(error))
        return
    yield _attempt("settings", partial(_settings, repo))
    if has_boxes:
        yield from _environment(repo)
    if system.has_file_locks():
        yield _attempt("ledger", partial(_ledger, repo))


def try_live(
    runner: str | None, model: str | None, *, sign_in: bool, announce: Callable[[str], None]
) -> Diagnosis:
    """One small real request: as a run would make it, or as the witness would where there are no boxes."""

    def trial() -> str:
        name = config.choose(runner or agents.default_runner(), agents.AGENTS, "There is no runner")
        launch = Launch(runner=name, model=model, own_tools=False, sign_in=sign_in)
        has_boxes = system.has_boxes()
        route = agents.preflight(launch) if has_boxes else agents.question_route(name)
        announce(f"Sending one small real request through {name} to {route}. It may cost a little.")
        reply = _ask_in_a_box(launch) if has_boxes else _ask_outside(launch)
        said = text.one_line(reply.text, 60)
        return f"{route}: the model answered {said!r}, for {text.count(reply.tokens, 'token')}."

    return _attempt("live", trial)


def _ask_in_a_box(launch: Launch) -> ModelReply:
    with agents.converse(launch, Plan(cwd=Path("/tmp"), toolchains=False)) as session:
        answer = session.ask(_LIVE_REQUEST)
    if answer.error:
        raise CheckFailed(answer.error)
    return ModelReply(answer.draft, answer.tokens)


def _ask_outside(launch: Launch) -> ModelReply:
    schema = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
    question = Question(
        instructions="Answer briefly.", material=_LIVE_REQUEST, schema=schema, model=launch.model
    )
    return agents.answer(launch.runner, question, lambda _: None)


def _attempt(name: str, trial: Callable[[], str], otherwise: Health = Health.FAIL) -> Diagnosis:
    try:
        return Diagnosis(name, Health.OK, trial())
    except (OnrecordError, OSError) as error:
        return Diagnosis(name, otherwise, str(error))


def _program(name: str) -> Diagnosis:
    argument, tested, remedy = TESTED[name]
    if not (program := shutil.which(name)):
        return Diagnosis(
            name,
            Health.NOTE if name in agents.PROGRAMS else Health.FAIL,
            f"Not installed. To get it: {remedy}",
        )
    try:
        with tempfile.TemporaryDirectory() as home:  # the agents write to HOME even for this
            needed = os.environ.keys() & {"PATH", "SYSTEMROOT"}
            env = {each: os.environ[each] for each in needed} | {"HOME": home, "USERPROFILE": home}
            said = subprocess.run(
                [program, argument], env=env, capture_output=True, timeout=60
            ).stdout.decode()
    except (OSError, subprocess.TimeoutExpired, UnicodeError) as error:
        return Diagnosis(
            name, Health.FAIL, f"It does not start: {error}. Install it again: {remedy}"
        )
    version = re.search(r"\d{1,9}(?:\.\d{1,9})+", said[:1000])
    if version is None:
        return Diagnosis(
            name,
            Health.FAIL,
            f"It gives no version: {text.one_line(said)!r}. Install it again: {remedy}",
        )
    return Diagnosis(name, Health.OK, f"{version[0]} (tested: {', '.join(tested)})")


def _box() -> str:
    from onrecord.box.sandbox import box as sandbox

    sandbox.check()
    return "A box starts, with its own namespaces and system-call filter."


def _key(agent: str, has_boxes: bool, live: bool) -> str:
    route = agents.preflight(Launch(runner=agent)) if has_boxes else agents.question_route(agent)
    where = f"Its model is at {route}."
    return (
        where if live else f"{where} Nothing was sent; `doctor --live --runner {agent}` tries it."
    )


def _run(agent: str) -> str:
    from onrecord.workflows import demo

    with (
        tempfile.TemporaryDirectory(prefix="onrecord-doctor-") as folder,
        demo.staged(Path(folder).resolve()) as stage,
    ):
        done = stage.onrecord(
            "run", "--runner", agent, "--wall", "90s", "--json", demo.REQUEST, capture=True
        )
        was_refused = done.returncode == BadInput.exit_status
        problem = done.stderr.strip() if was_refused else demo.failure(stage)
        if problem:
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


def _environment(repo: Repo) -> Iterator[Diagnosis]:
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
        yield Diagnosis("environment", Health.FAIL, str(error))
        return
    unset = "Nothing is saved. `onrecord init` finds what the project needs in a box."
    yield Diagnosis("environment", Health.OK, spelt(environment) or unset)
    yield from (Diagnosis("unmatched", Health.NOTE, warning) for warning in warnings)
    yield from (Diagnosis("left out", Health.NOTE, str(absence)) for absence in absent)


def _ledger(repo: Repo) -> str:
    from onrecord.tools.caller import open_ledger, project_folder

    folder = project_folder(repo)
    if not folder.exists():
        return f"None yet. The first run makes it in {folder}."
    with open_ledger(folder) as ledger:
        if problems := ledger.verify():
            raise CheckFailed(problems[0], "`onrecord verify` lists every problem.")
    return f"Every seal holds, in {folder}."
