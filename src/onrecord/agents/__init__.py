"""One module for each agent: how to start it in a box.

A runner is a subclass of `boxed.Boxed`, listed below. It is imported only when used, so that commands can name the
runners quickly, on any system.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from onrecord.errors import BadInput, Unavailable

if TYPE_CHECKING:
    from pathlib import Path

    from onrecord.agents.boxed import Boxed
    from onrecord.agents.endpoint import Route
    from onrecord.agents.question import ModelReply, OnCall, Question
    from onrecord.agents.session import Launch, Session
    from onrecord.box.environment.absences import Absence
    from onrecord.box.plan import Plan
    from onrecord.environment import Environment


def _claude() -> "type[Boxed]":
    from onrecord.agents.claude.runner import Runner

    return Runner


def _codex() -> "type[Boxed]":
    from onrecord.agents.codex.runner import Runner

    return Runner


def _opencode() -> "type[Boxed]":
    from onrecord.agents.acp.opencode import Runner

    return Runner


def _gemini() -> "type[Boxed]":
    from onrecord.agents.acp.gemini import Runner

    return Runner


def _copilot() -> "type[Boxed]":
    from onrecord.agents.acp.copilot import Runner

    return Runner


def _acp() -> "type[Boxed]":
    from onrecord.agents.acp.other import Runner

    return Runner


def _openai() -> "type[Boxed]":
    from onrecord.agents.openai.runner import Runner

    return Runner


def _command() -> "type[Boxed]":
    from onrecord.agents.command import Runner

    return Runner


# The one list of runners. A record can name one once the stored format, in control/record.py, accepts it.
_PROGRAMS = {  # agents that are a program of that name on PATH
    "claude": _claude,
    "codex": _codex,
    "opencode": _opencode,
    "gemini": _gemini,
    "copilot": _copilot,
}
_AGENTS = {**_PROGRAMS, "openai": _openai, "acp": _acp}  # runners that ask a model
_RUNNERS = {**_AGENTS, "command": _command}
PROGRAMS, AGENTS, RUNNERS = tuple(_PROGRAMS), tuple(_AGENTS), tuple(_RUNNERS)


def installed() -> tuple[str, ...]:
    """The runners whose program is on PATH, and those that need none."""
    return tuple(name for name in RUNNERS if name not in PROGRAMS or shutil.which(name))


def default_runner() -> str:
    """The agent program that is installed. Of several, one that has a key, or else one that is signed in."""
    agents = {name: _runner(name) for name in PROGRAMS}
    present = [name for name, runner in agents.items() if runner.installed()]
    if not present:
        commands = " or ".join(f"`npm install -g {agents[name].package}`" for name in PROGRAMS[:2])
        raise Unavailable(
            f"No agent is installed: none of {', '.join(agents)} is on PATH.",
            f"Install one with {commands}, or use `--runner openai` with any OpenAI-compatible endpoint.",
        )
    return max(present, key=lambda name: _credentials(agents[name]))


def _credentials(runner: "type[Boxed]") -> tuple[bool, bool]:
    try:
        return runner.credentials()
    except BadInput:  # its settings are damaged, which matters only if it is chosen
        return False, False


def absences(runner: str, project: "Path", environment: "Environment") -> "Iterator[Absence]":
    """What the user's own agent has, and the one in a box lacks."""
    return _runner(runner).absences(project, environment)


def known_servers(runner: str, project: "Path") -> list[str]:
    """The names of the user's MCP servers for this runner."""
    return list(_runner(runner).known_servers(project))


def preflight(launch: "Launch") -> "Route | None":
    """Where the launch's model is. Raises Unavailable if it lacks its program, a credential or a model."""
    return _runner(launch.runner)(launch).route


def question_route(runner: str, question: "Question | None" = None) -> "Route | None":
    """Where `answer` would send a question."""
    return _runner(runner).question_route(runner, question)


@contextmanager
def converse(launch: "Launch", plan: "Plan") -> "Iterator[Session]":
    """Start the runner in a box made from the plan. No process outlives the block."""
    with _runner(launch.runner)(launch).opened(plan) as session:
        yield session


def answer(runner: str, question: "Question", on_call: "OnCall") -> "ModelReply":
    """Put one question to the runner's model, with no tools."""
    return _runner(runner).answer(runner, question, on_call)


def _runner(name: str) -> "type[Boxed]":
    if name not in _RUNNERS:
        raise BadInput(f"There is no runner named {name!r}.", f"Use one of: {', '.join(RUNNERS)}.")
    return _RUNNERS[name]()
