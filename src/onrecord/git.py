"""Git, on repositories that the user owns. A repository that an agent could write is read only inside its box."""

import os
import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from onrecord import system, text
from onrecord.errors import BadInput, Unavailable
from onrecord.turn import Change, ChangeKind

_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", "-c", "gc.auto=0")
_KINDS = {"A": ChangeKind.ADDED, "D": ChangeKind.DELETED, "R": ChangeKind.RENAMED}
_REMEMBERED, _REMEMBERED_BYTES = 64, 8192
_remembered: dict[tuple["Repo", tuple[str, ...]], bytes] = {}
IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "onrecord"), ("EMAIL", "onrecord@localhost"))
}


class GitError(Unavailable):
    """A git command failed."""


class Repo(Struct, frozen=True):
    root: Path  # the working tree's top
    common: Path  # the .git folder that all its worktrees share

    @classmethod
    def find(cls, folder: Path) -> "Repo":
        found = _call(
            folder, ("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
        )
        if found.returncode and b"not a git repository" in found.stderr:
            raise BadInput(
                f"{folder} is not in a git repository.",
                "Go to your project, or run `git init` and commit.",
            )
        if found.returncode:
            raise GitError(
                f"git cannot open {folder}: {text.one_line(text.decode(found.stderr), 400)}"
            )
        root, common = os.fsdecode(found.stdout).splitlines()
        return cls(Path(root), Path(common))

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        before_start: Callable[[], None] | None = None,
    ) -> bytes:
        """`before_start` runs in the child that becomes git."""
        done = _call(self.root, args, stdin, env, before_start)
        if done.returncode:
            raise GitError(f"git {args[0]} failed: {text.one_line(text.decode(done.stderr), 600)}")
        return done.stdout

    def line(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.run(*args, stdin=stdin, env=env)).strip()

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
    ) -> bytes | None:
        """The output, or None if git says no."""
        done = _call(self.root, args, stdin, env)
        return None if done.returncode else done.stdout

    def call(self, *args: str) -> subprocess.CompletedProcess[bytes]:
        """For a command whose exit code is part of its answer."""
        return _call(self.root, args)

    def resolve(self, revision: str) -> str | None:
        found = self._lookup(
            revision, "rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"
        )
        return found.decode().strip() if found else None

    def commit(self, revision: str = "HEAD") -> str:
        if found := self.resolve(revision):
            return found
        if revision == "HEAD":
            raise BadInput(
                "This repository has no commit yet.", "Make one: git add -A && git commit -m start"
            )
        raise BadInput(
            f"{text.one_line(revision)!r} is not a commit in this repository.", "See `git log`."
        )

    def file(self, revision: str, path: str) -> bytes | None:
        return self._lookup(revision, "cat-file", "blob", f"{revision}:{path}")

    def _lookup(self, revision: str, *args: str) -> bytes | None:
        """What a whole id holds cannot change, and a run asks the same few things of its base again and again."""
        if (found := _remembered.get((self, args))) is None:
            found = self.attempt(*args)
            if found and len(found) < _REMEMBERED_BYTES and is_whole_id(revision):
                if len(_remembered) > _REMEMBERED:
                    _remembered.clear()
                _remembered[self, args] = found
        return found

    def changes(self, before: str, after: str) -> tuple[Change, ...]:
        if before == after:
            return ()
        listing = self.run("diff-tree", "-r", "-z", "-M", "--raw", "--numstat", before, after)
        fields = iter(listing.split(b"\0")[:-1])
        named: list[tuple[str, list[str]]] = []
        counted: list[list[int]] = []
        for field in fields:
            if field.startswith(b":"):
                status = field.split()[-1].decode()[0]
                names = [next(fields), next(fields)] if status == "R" else [next(fields)]
                named.append((status, [name.decode(errors="replace") for name in names]))
                continue
            *numbers, path = field.split(b"\t", 2)
            counted.append([int(number) if number.isdigit() else 0 for number in numbers])
            if not path:  # a rename: its two names follow
                next(fields), next(fields)
        return tuple(
            Change(
                paths[-1],
                _KINDS.get(status, ChangeKind.MODIFIED),
                paths[0] if status == "R" else None,
                *numbers,
            )
            for (status, paths), numbers in zip(named, counted, strict=True)
        )

    def patch(self, before: str, after: str, paths: Sequence[str] = ()) -> bytes:
        options = ("-r", "-p", "-M", "--no-ext-diff", "--no-textconv")
        return self.run("diff-tree", *options, before, after, "--", *paths)


def is_whole_id(revision: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", revision))


def environment() -> dict[str, str]:
    """In which git speaks English, takes no lock that it can do without, and asks nothing."""
    return {**os.environ, "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}


def _call(
    folder: Path,
    args: tuple[str, ...],
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    before_start: Callable[[], None] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["git", "-C", str(folder), *_NO_HOOKS, *args],
            input=stdin,
            capture_output=True,
            preexec_fn=before_start,
            process_group=0,  # Ctrl-C is for us to handle, not for half of a git command
            env={**environment(), **(env or {})},
        )
    except FileNotFoundError:
        raise Unavailable(
            "git is not installed.", f"Install it: {system.install_command('git')}"
        ) from None
