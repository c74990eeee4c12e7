"""Options and lines that guard, punch, inspect and devil share."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import click

from onrecord import text
from onrecord.cli import output

F = TypeVar("F", bound=Callable[..., None])
_SHOWN = 100

base_option = click.option(
    "--base", metavar="REV", help="The commit before the change. Default: HEAD."
)


def agent_options(purpose: str) -> Callable[[F], F]:
    runner = click.option("--runner", metavar="NAME", help=purpose)
    model = click.option("--model", metavar="NAME", help="The runner's model.")
    wall = click.option("--wall", metavar="TIME", help="How long the agent may take. Default: 10m.")
    return lambda command: runner(model(wall(command)))


def place(file: str | None, line: int | None) -> str:
    return text.one_line(file or "", 300) + (f":{line}" if file and line else "")


def rows(title: str | None, found: Sequence[tuple[str, str | None, int | None, str]]) -> None:
    """Each as its place, a label and a message."""
    if title and found:
        output.heading(title)
    for label, file, line, message in found[:_SHOWN]:
        where = [output.styled(place(file, line), bold=True)] if file else []
        output.line(
            " ", *where, output.styled(f"[{label}]", "yellow"), text.one_line(message, 1000)
        )
    if len(found) > _SHOWN:
        output.line(
            " ", output.styled(f"and {len(found) - _SHOWN:,} more, listed by --json", dim=True)
        )


def unchecked(entries: Sequence[str], title: str = "Not checked") -> None:
    if entries:
        output.heading(title)
    for entry in entries[:_SHOWN]:
        output.line(" ", text.one_line(entry, 400))


def dropped(number: int) -> None:
    if number:
        output.line(
            output.styled(f"Dropped as unverifiable: {text.count(number, 'citation')}.", dim=True)
        )
