"""The options of every command that makes a box."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from onrecord import project, text
from onrecord.cli.output import line, styled
from onrecord.environment import Environment, read_hosts, read_mounts, read_variable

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


def agent_options(command: Command) -> Command:
    """Those of `environment_options`, and two more for a box with an agent in it."""
    mcp = click.option(
        "--mcp",
        metavar="NAME",
        multiple=True,
        help="Start one of your MCP servers in the box. Repeat for more.",
    )
    publish = click.option(
        "--publish",
        metavar="PORT",
        type=click.IntRange(1, 65535),
        multiple=True,
        help="Let your browser open a port of the box. Repeat for more.",
    )
    decorated: Command = mcp(publish(command))
    return environment_options(decorated)


def environment_options(command: Command) -> Command:
    """Adds the options, and passes what was typed as `flags`. `chosen.environment` adds what is saved."""

    @functools.wraps(command)
    def with_flags(
        *,
        setup: str | None,
        test: str | None,
        allow: tuple[str, ...],
        mount: tuple[str, ...],
        env: tuple[str, ...],
        mcp: tuple[str, ...] = (),
        publish: tuple[int, ...] = (),
        **others: Any,
    ) -> None:
        here = Path.cwd()
        flags = Environment(
            setup=setup and text.well_formed(setup),
            test=test and text.well_formed(test),
            allow=read_hosts(allow),
            mcp=tuple(name.strip() for listed in mcp for name in listed.split(",") if name.strip()),
            publish=publish,
            mount=read_mounts(mount, here, project.root(here)),
            env=tuple(read_variable(text.well_formed(entry)) for entry in env),
        )
        command(flags=flags, **others)

    decorated: Command = with_flags
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def warn_of_unmatched(flags: Environment) -> None:
    """For a command that sends no record. Raises now what no box may be given."""
    if not (flags.mount or flags.env):
        return
    from onrecord.box.environment import grants
    from onrecord.git import Repo

    repo = Repo.find(Path.cwd())
    for warning in grants.resolve(flags, repo, repo.root).warnings:
        line(styled("Note:", "yellow"), warning, err=True)
