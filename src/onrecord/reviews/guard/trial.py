"""The tests, run on what is staged and not on the files beside it."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from onrecord import config, limits, text
from onrecord.errors import Unavailable
from onrecord.git import IDENTITY, Repo
from onrecord.witness.report import TestRun

_DEPENDENCIES = (".venv", "venv", "node_modules")


def run_staged(repo: Repo, tree: str, command: str) -> tuple[TestRun, str | None]:
    """The result, and why there was no box if there was none. Staged code is the user's own, so it may run without."""
    if sys.platform != "linux":
        return _unboxed(repo, tree, command), "A box needs Linux."
    from onrecord.audit.testrun import run_trial

    parents = ["-p", head] if (head := repo.resolve("HEAD")) else []
    commit = repo.line(
        "commit-tree", "--no-gpg-sign", *parents, "-m", "Staged changes", tree, env=IDENTITY
    )
    try:
        return run_trial(repo, commit, command, wall=limits.GUARD_TESTS), None
    except Unavailable as error:
        return _unboxed(repo, tree, command), error.cause


def _unboxed(repo: Repo, tree: str, command: str) -> TestRun:
    with tempfile.TemporaryDirectory(
        prefix="onrecord-guard-", ignore_cleanup_errors=True
    ) as scratch:
        folder, log = Path(scratch) / "tree", Path(scratch) / "output"
        _export(repo, tree, folder)
        # A hook's GIT_* variables would point a test's own git commands at the user's repository.
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
            "CI": "1"
        }
        roots = [
            str(folder / "src"),
            str(folder),
            env.get("PYTHONPATH"),
        ]  # ahead of an editable install
        env["PYTHONPATH"] = os.pathsep.join(filter(None, roots))
        code = _run(command, folder, env, log)
        output = _ends(log)
    if code is None:
        output += f"\n[onrecord] The test command did not end within {config.duration(limits.GUARD_TESTS)}."
    result = "pass" if code == 0 else "error" if code in (None, 126, 127) else "fail"
    return TestRun(command=command, result=result, exit_code=code, output=output)


def _export(repo: Repo, tree: str, folder: Path) -> None:
    folder.mkdir()
    index = {"GIT_INDEX_FILE": str(folder.with_name("index"))}
    repo.run("read-tree", tree, env=index)
    repo.run("checkout-index", "--all", f"--prefix={folder.as_posix()}/", env=index)
    for name in _DEPENDENCIES:
        if (repo.root / name).is_dir():
            with suppress(OSError):  # the tree has one of its own, or this system has no symlinks
                (folder / name).symlink_to(repo.root / name, target_is_directory=True)


def _run(command: str, folder: Path, env: dict[str, str], log: Path) -> int | None:
    with log.open("wb") as out:
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=out,
            start_new_session=True,
        )
    try:
        return process.wait(limits.GUARD_TESTS)
    except subprocess.TimeoutExpired:
        return None
    finally:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


def _ends(log: Path) -> str:
    with log.open("rb") as file:
        head = file.read(limits.OUTPUT)
        file.seek(max(file.tell(), log.stat().st_size - limits.OUTPUT))
        return text.cut((head + file.read(limits.OUTPUT)).decode(errors="replace"), limits.OUTPUT)
