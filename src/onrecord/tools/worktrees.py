"""Which working tree each run was started in. It is kept beside git's files, as it means nothing on another machine."""

from contextlib import suppress
from pathlib import Path

from onrecord.box.landing import store
from onrecord.git import Repo

_MAIN = ""


def note_start(repo: Repo, run: str) -> None:
    """Only a linked worktree's runs are listed. All others count as the main one's."""
    if (name := _name(repo)) != _MAIN:
        with suppress(OSError):  # the run has been sent, and can still be named
            _file(repo).parent.mkdir(0o700, exist_ok=True)
            with _file(repo).open("a", errors="surrogateescape") as file:
                file.write(f"{run} {name}\n")


def started_here(repo: Repo, runs: list[str]) -> list[str]:
    """Those of the runs that were started in this working tree."""
    file, name = _file(repo), _name(repo)
    lines = file.read_text(errors="surrogateescape").splitlines() if file.exists() else []
    started = {run: where for run, _, where in (line.partition(" ") for line in lines)}
    return [run for run in runs if started.get(run, _MAIN) == name]


def _name(repo: Repo) -> str:
    own = store.folder_of(repo.root).parent
    return own.name if own.parent.name == "worktrees" else _MAIN


def _file(repo: Repo) -> Path:
    return repo.common / "onrecord" / "worktree-runs"
