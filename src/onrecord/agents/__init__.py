"""One module for each agent: how to start it in a box, and how to read what it does.

A runner is a module of this package, named in RUNNERS, whose `Runner` is a subclass of `boxed.Boxed`. Runners are
imported only when used, so the log readers below stay quick to import, on any system.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from onrecord.errors import BadInput, Unavailable

if TYPE_CHECKING:
    from onrecord.agents.boxed import Boxed
    from onrecord.agents.question import OnCall, Question, Reply
    from onrecord.agents.session import Launch, Session
    from onrecord.box.plan import Plan

RUNNERS = ("claude", "codex", "openai", "command")


def installed() -> tuple[str, ...]:
    """The runners whose program is on PATH, and those that need none."""
    return tuple(name for name in RUNNERS if _runner(name).installed())


def default_runner() -> str:
    """The agent program that is installed. Of several, one that has a key, or else one that is signed in."""
    agents = {name: runner for name in RUNNERS if (runner := _runner(name)).package}
    present = [name for name, runner in agents.items() if runner.installed()]
    if not present:
        commands = " or ".join(f"`npm install -g {runner.package}`" for runner in agents.values())
        raise Unavailable(
            f"No agent is installed: neither {' nor '.join(agents)} is on PATH.",
            f"Install one with {commands}, or use `--runner openai` with any OpenAI-compatible endpoint.",
        )
    return max(present, key=lambda name: agents[name].credentials())


def preflight(launch: "Launch") -> None:
    """Raise Unavailable if the launch lacks its program, a credential or a model. Starts nothing."""
    _runner(launch.runner)(launch)


@contextmanager
def converse(launch: "Launch", plan: "Plan") -> "Iterator[Session]":
    """Start the runner in a box made from the plan. No process outlives the block."""
    with _runner(launch.runner)(launch).opened(plan) as session:
        yield session


def answer(runner: str, question: "Question", on_call: "OnCall") -> "Reply":
    """Put one question to the runner's model, with no tools."""
    return _runner(runner).answer(runner, question, on_call)


def _runner(name: str) -> "type[Boxed]":
    from onrecord.agents import command
    from onrecord.agents.claude import runner as claude
    from onrecord.agents.codex import runner as codex
    from onrecord.agents.openai import runner as openai

    runners: dict[str, type[Boxed]] = {
        "claude": claude.Runner,
        "codex": codex.Runner,
        "openai": openai.Runner,
        "command": command.Runner,
    }
    if name not in runners:
        raise BadInput(f"There is no runner named {name!r}.", f"Use one of: {', '.join(RUNNERS)}.")
    return runners[name]
