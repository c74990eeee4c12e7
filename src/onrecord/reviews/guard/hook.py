"""Guard as git's pre-commit hook: one marked line, which shares the file with whatever is already there."""

import os
import re
import shlex
import sys
from pathlib import Path

from onrecord.errors import BadInput
from onrecord.git import Repo

_MARK = b"# added by `onrecord guard --install`"
_FRESH = b"#!/bin/sh\n"
_BY_HAND = "Have your own hook run `onrecord guard`."


def install(folder: Path) -> Path:
    path = _hook_path(Repo.find(folder))
    script = path.read_bytes() if path.exists() else _FRESH
    shebang, _, rest = _without_ours(script).partition(b"\n")
    if path.is_symlink() or not re.match(rb"#!.*\b(ba|z|da|k)?sh\b", shebang):
        raise BadInput(
            f"{path} is a link or not a shell script, so it was left as it is.", _BY_HAND
        )
    if path.exists() and not os.access(path, os.X_OK):
        raise BadInput(
            f"{path} is switched off, and installing would switch it on.",
            "Remove it or make it executable.",
        )
    # -P keeps the project's own modules from standing in for ours.
    command = f"{shlex.quote(Path(sys.executable).as_posix())} -P -m onrecord guard || exit $?  "
    _replace(path, b"\n".join([shebang, os.fsencode(command) + _MARK, rest]))
    return path


def uninstall(folder: Path) -> Path | None:
    """The hook's path, or None if guard was not in it."""
    path = _hook_path(Repo.find(folder))
    if not path.is_file() or _MARK not in (script := path.read_bytes()):
        return None
    if (rest := _without_ours(script)) == _FRESH:
        path.unlink()
    else:
        _replace(path, rest)
    return path


def _without_ours(script: bytes) -> bytes:
    return b"".join(line for line in script.splitlines(keepends=True) if _MARK not in line)


def _replace(path: Path, script: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.onrecord-{os.getpid()}")
    try:
        draft.write_bytes(script)
        draft.chmod(path.stat().st_mode if path.exists() else 0o755)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _hook_path(repo: Repo) -> Path:
    listed = repo.line(
        "config", "--show-scope", "--type=path", "--get-all", "core.hooksPath"
    ).splitlines()
    # `Repo` sets its own on the command line.
    chosen = [row.split("\t", 1) for row in listed if not row.startswith("command")]
    if not chosen:
        return repo.common / "hooks" / "pre-commit"
    scope, folder = chosen[-1]
    if scope in ("global", "system") and Path(folder).is_absolute():
        raise BadInput(f"core.hooksPath is {folder}, which all your repositories share.", _BY_HAND)
    return repo.root / folder / "pre-commit"
