"""The environment that a person has chosen for their checkout: saved settings, `.worktreeinclude` and flags."""

import os

from onrecord import personal, text
from onrecord.box.environment import grants
from onrecord.environment import Environment
from onrecord.git import Repo

_INCLUDE = ".worktreeinclude"
_ALREADY_THERE = {"node_modules", ".venv", "venv"}  # a box has them, and can write to them


def environment(repo: Repo, flags: Environment | None = None) -> Environment:
    included = Environment(mount=_included(repo))
    return included.widened(personal.environment(repo.root, flags))


def _included(repo: Repo) -> tuple[str, ...]:
    """The ignored files that the user gives to every new worktree."""
    if not (repo.root / _INCLUDE).is_file():
        return ()
    from pathspec import GitIgnoreSpec

    written = _users_own_list(repo)
    lines = [line.strip().removeprefix("./") for line in text.decode(written).splitlines()]
    wanted = GitIgnoreSpec.from_lines(line for line in lines if not line.endswith("\\"))
    found = []
    for name in _ignored(repo, "--directory"):
        if _ALREADY_THERE.intersection(name.split("/")):
            continue
        if wanted.match_file(name):
            found.append(name.rstrip("/"))
        elif name.endswith("/") and any(line.lstrip("/").startswith(name) for line in lines):
            found += wanted.match_files(_ignored(repo, "--", name))
    # A link could lead anywhere, and the user did not name where.
    real = [name for name in dict.fromkeys(found) if not (repo.root / name).is_symlink()]
    return tuple(name for name in real if not grants.refusal(repo, name))


def _users_own_list(repo: Repo) -> bytes:
    """The committed list, or else one that the user wrote. A list that a run wrote waits for their commit."""
    if (committed := repo.file("HEAD", _INCLUDE)) is not None:
        return committed
    from onrecord.box.landing import transaction

    if any(_INCLUDE in accept.journal.paths for accept in transaction.kept(repo)):
        return b""
    return (repo.root / _INCLUDE).read_bytes()


def _ignored(repo: Repo, *more: str) -> list[str]:
    listed = repo.run("--literal-pathspecs", "ls-files", "-zoi", "--exclude-standard", *more)
    return os.fsdecode(listed).split("\0")[:-1]
