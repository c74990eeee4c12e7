"""The tools of `onrecord mcp` that need git and no ledger, and so work on any system."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from onrecord import config
from onrecord.tools import rpc

Base = Annotated[str, Meta(description="The commit before the change. By default HEAD.")]
Head = Annotated[str, Meta(description="The commit after it. By default the working tree.")]
Turns = Annotated[
    tuple[str, ...], Meta(description="The user's messages, word for word. Never your own summary.")
]
Runner = Annotated[
    str, Meta(description="A runner, such as claude: a model to ask, which costs money.")
]


class Witness(Struct):
    turns: Turns
    base: Base | None = None
    head: Head | None = None
    run_tests: bool = True


class Guard(Struct):
    run_tests: bool = True


class Punch(Struct):
    base: Base | None = None
    head: Head | None = None
    runner: Runner | None = None


class Inspect(Struct):
    base: Base | None = None
    turns: Turns = ()
    runner: Runner | None = None


class Devil(Struct):
    claim: str
    runner: Runner | None = None


class GitTool(Struct, frozen=True):
    """A tool that needs git and no ledger. Its module is loaded when it is called."""

    name: str
    description: str
    arguments: type
    function: Callable[[Any], object]

    def schema(self) -> dict[str, Any]:
        return rpc.schema_of(self.arguments)

    def call(self, arguments: dict[str, Any]) -> object:
        return self.function(config.convert(arguments, self.arguments, f"The tool {self.name}"))


def _witness(wanted: Witness) -> object:
    from onrecord.reviews.witness import witness

    return witness(
        Path.cwd(), wanted.turns, base=wanted.base, head=wanted.head, run_tests=wanted.run_tests
    )


def _guard(wanted: Guard) -> object:
    from onrecord.reviews.guard import guard

    return guard(Path.cwd(), run_tests=wanted.run_tests)


def _punch(wanted: Punch) -> object:
    from onrecord.reviews.punch import punch

    return punch(Path.cwd(), base=wanted.base, head=wanted.head, runner=wanted.runner)


def _inspect(wanted: Inspect) -> object:
    from onrecord.reviews.inspect import inspect

    return inspect(Path.cwd(), base=wanted.base, turns=wanted.turns, runner=wanted.runner)


def _devil(wanted: Devil) -> object:
    from onrecord.reviews.devil import devil

    return devil(Path.cwd(), wanted.claim, runner=wanted.runner)


CHECKS = (
    GitTool(
        "witness",
        "Compare a change with the user's words that asked for it, and run the tests afresh.",
        Witness,
        _witness,
    ),
    GitTool(
        "guard",
        "Check what is staged before a commit: tests, secrets, the project's rules.",
        Guard,
        _guard,
    ),
    GitTool("punch", "Find references that a removal or rename left stale.", Punch, _punch),
    GitTool(
        "inspect", "Find what a change puts at risk, and who depends on it.", Inspect, _inspect
    ),
    GitTool(
        "devil",
        "Have a boxed, read-only agent attack the assumption that a claim rests on. It costs money.",
        Devil,
        _devil,
    ),
)
