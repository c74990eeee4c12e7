"""One run of the tests in a temporary copy, with no box. It is only for the user's own code."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from onrecord import config, limits, text
from onrecord.audit.testrun import probing
from onrecord.audit.testrun.probing import CommandEnd
from onrecord.audit.testrun.results import Results
from onrecord.environment import Environment
from onrecord.git import Repo

_DEPENDENCIES = (".venv", "venv", "node_modules")


def run_tests(
    repo: Repo,
    commit: str,
    command: str,
    *,
    environment: Environment,
    wall: float,
    junit: str | None = None,
) -> Results:
    with tempfile.TemporaryDirectory(prefix="onrecord-tests-", ignore_cleanup_errors=True) as made:
        scratch = Path(made).resolve()
        tree, reports, log = scratch / "tree", scratch / "reports", scratch / "output"
        reports.mkdir()
        _export(repo, commit, tree)
        _link(repo, tree, (*_DEPENDENCIES, *environment.mount))
        env = _variables(tree) | environment.given_values
        argv: list[str] | str = command
        if sys.platform != "win32":  # the probes are started by a POSIX shell
            argv = probing.command_line(shutil.which("bash") or "/bin/sh", probing.PROBES, command)
            env |= probing.variables(probing.PROBES, reports, junit)
        code = _run(argv, tree, env, log, wall)
        late = f"The test command did not end within {config.duration(wall)}."
        ended = CommandEnd(
            exit_code=code, output=_head_and_tail(log), notes=[late] if code is None else []
        )
        return probing.read(command, ended, reports, str(tree), mask=str)


def _variables(tree: Path) -> dict[str, str]:
    # A hook's GIT_* variables would point a test's own git commands at the user's repository.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    ahead_of_an_editable_install = [str(tree / "src"), str(tree), env.get("PYTHONPATH")]
    search = os.pathsep.join(filter(None, ahead_of_an_editable_install))
    return env | {"CI": "1", "PYTHONPATH": search, "PWD": str(tree)}


def _export(repo: Repo, commit: str, folder: Path) -> None:
    folder.mkdir()
    index = {"GIT_INDEX_FILE": str(folder.with_name("index"))}
    repo.run("read-tree", commit, env=index)
    repo.run("checkout-index", "--all", f"--prefix={folder.as_posix()}/", env=index)


def _link(repo: Repo, folder: Path, names: tuple[str, ...]) -> None:
    """What is outside the project is there already."""
    for name in names:
        if not Path(name).is_absolute() and (source := repo.root / name).exists():
            with suppress(OSError):  # the tree has one of its own, or this system has no symlinks
                (folder / name).symlink_to(source, target_is_directory=source.is_dir())


def _run(
    argv: list[str] | str, folder: Path, env: dict[str, str], log: Path, wall: float
) -> int | None:
    with log.open("wb") as out:
        process = subprocess.Popen(
            argv,
            shell=isinstance(argv, str),
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=out,
            start_new_session=True,
        )
    try:
        return process.wait(wall)
    except subprocess.TimeoutExpired:
        return None
    finally:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


def _head_and_tail(log: Path) -> str:
    with log.open("rb") as file:
        head = file.read(limits.OUTPUT)
        file.seek(max(file.tell(), log.stat().st_size - limits.OUTPUT))
        return text.cut((head + file.read(limits.OUTPUT)).decode(errors="replace"), limits.OUTPUT)
