"""A bare `onrecord`: where the project stands, and what to do next. It makes no ledger, and asks no hub."""

import shutil
import sys
from pathlib import Path

from onrecord import personal, project
from onrecord.box.landing import store
from onrecord.cli.output import line, styled

_Step = tuple[str, str]  # a command's arguments, and what it is for
_HELP = ("--help", "List the commands")
_CHECK = ("check", "Find false claims in your agent's past logs")
_RUN = ('run "WHAT TO DO"', "Give an agent a job, in a box")


def print_standing(folder: Path) -> None:
    steps = [*_print_state(folder), _HELP]
    width = max(len(arguments) for arguments, _ in steps)
    line()
    line(styled("Next", bold=True))
    for arguments, purpose in steps:
        line(f"  onrecord {arguments.ljust(width)} ", styled(purpose, dim=True))


def _print_state(folder: Path) -> list[_Step]:
    if not sys.platform.startswith("linux"):
        line("Runs need Linux, for their box. A container, WSL 2 or a virtual machine will do.")
        return [
            ("container --always", "Do this project's runs with Podman or Docker"),
            _CHECK,
            ("hooks install claude", "Catch false claims as they are made"),
            ('witness --turn "REQUEST"', "Judge your changes by your request"),
        ]
    if store.is_interrupted(project.root(folder)):
        line("An accept was interrupted, or is under way. Your tree may hold part of it.")
        return [("status", "Finish it, or roll it back")]
    return _print_project(folder)


def _print_project(folder: Path) -> list[_Step]:
    from onrecord.tools.caller import connect_if_used  # it needs Linux

    if caller := connect_if_used(folder):
        from onrecord.cli import status

        if steps := status.print_open_runs(caller):
            return steps
        if status.print_latest_run(caller):
            return [_RUN, _session(), ("status", "List the runs")]
    settings = personal.project_file(folder)
    if settings is None:
        line("This folder is not in a git repository. Go to your project, or `git init` one.")
        return [("demo", "Watch a false claim being caught. Needs no key"), _CHECK]
    line("This project has no runs yet.")
    if settings.exists():
        return [_RUN, _session()]
    return [("init", "Find what this project needs in a box"), _RUN, _session()]


def _session() -> _Step:
    if shutil.which("codex") and not shutil.which("claude"):
        return ("codex", "Or work in Codex as usual, in a box")
    return ("claude", "Or work in Claude Code as usual, in a box")
