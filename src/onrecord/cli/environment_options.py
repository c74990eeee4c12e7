"""The options of every command that makes a box."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from onrecord import project, text
from onrecord.environment import Environment, read_mounts, read_variable

Command = Callable[..., None]

_OPTIONS = (
    click.option("--setup", metavar="CMD", help="Installs the dependencies, in a box."),
    click.option("--test", metavar="CMD", help="The test command. By default saved, or detected."),
    click.option(
        "--allow",
        metavar="HOST",
        multiple=True,
        help="Let the box reach a host, or a port here as localhost:5432. Repeat for more.",
    ),
    click.option(
        "--mount",
        metavar="PATH",
        multiple=True,
        help="Show the box a file or folder, read-only. Repeat for more.",
    ),
    click.option(
        "--env",
        metavar="NAME[=VALUE]",
        multiple=True,
        help="Give the box a variable. Repeat for more.",
    ),
)


def environment_options(command: Command) -> Command:
    """Adds the options, and passes what was typed as `flags`. `personal.environment` adds what is saved."""

    @functools.wraps(command)
    def with_flags(
        *,
        setup: str | None,
        test: str | None,
        allow: tuple[str, ...],
        mount: tuple[str, ...],
        env: tuple[str, ...],
        **others: Any,
    ) -> None:
        here = Path.cwd()
        flags = Environment(
            setup=setup and text.well_formed(setup),
            test=test and text.well_formed(test),
            allow=tuple(host for listed in allow for host in listed.replace(",", " ").split()),
            mount=read_mounts(mount, here, project.root(here)),
            env=tuple(read_variable(text.well_formed(entry)) for entry in env),
        )
        command(flags=flags, **others)

    decorated: Command = with_flags
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
