"""A run's changes for a person to read: whole, by path, or as counts."""

import os
from collections.abc import Sequence
from pathlib import Path

from onrecord.box.workspace import real
from onrecord.errors import BadInput, Unavailable
from onrecord.git import Repo
from onrecord.tools import code, reading, show
from onrecord.tools.caller import Caller


def diff(
    caller: Caller, name: str | None = None, paths: Sequence[str] = (), *, stat: bool = False
) -> bytes:
    """`paths` are git's pathspecs, from the caller's folder."""
    first = reading.find_run(caller, name)
    summary = caller.state.summary(first.id)
    if not (summary and summary.checkin and summary.commit):
        return b""
    try:
        before = code.commit_of(caller, caller.state.base_of(first.id) or "")
        after = code.commit_of(caller, summary.checkin)
    except Unavailable:  # its base is on another machine, and the ledger has only the whole patch
        if paths:
            raise
        patch = show.diff(caller, first.id)
        return caller.project.run("apply", "--stat", stdin=patch) if stat else patch
    repo = caller.project
    patch = real.patch(repo, before, after, [_from_top(repo, caller.cwd, path) for path in paths])
    return repo.run("apply", "--stat", stdin=patch) if stat and patch else patch


def _from_top(repo: Repo, cwd: Path | None, path: str) -> str:
    if path.startswith(":"):  # git's own syntax, such as :!tests
        return path
    relative = os.path.relpath((cwd or repo.root) / path, repo.root)
    if relative.partition("/")[0] == "..":
        raise BadInput(f"{path} is outside the project.", "Give a path inside it.")
    return relative
