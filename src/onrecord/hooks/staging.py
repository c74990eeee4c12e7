"""What a command line would commit, worked out before it runs.

Its `git add`, `rm`, `mv`, `reset` and `restore` are replayed on a throwaway index. Nothing else in it is run: a file
that it is about to write stands in the tree as changed, with its content unknown.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from onrecord.commands.steps import steps_of
from onrecord.errors import OnrecordError
from onrecord.git import Repo
from onrecord.hooks.index import CommitIndex, head_of

_GIT_VALUES = frozenset({"-C", "-c", "--git-dir", "--work-tree", "--namespace"})
_COMMIT_VALUES = frozenset(
    {
        "--message",
        "--file",
        "--author",
        "--date",
        "--template",
        "--fixup",
        "--squash",
        "--cleanup",
        "--trailer",
    }
    | {"--reuse-message", "--reedit-message"}
)
_ADD_FLAGS = frozenset({"-A", "--all", "-u", "--update", "-f", "--force", "--no-all"})
_HARMLESS = frozenset(
    {
        ":",
        "cd",
        "pushd",
        "set",
        "export",
        "echo",
        "printf",
        "cat",
        "ls",
        "pwd",
        "true",
        "tail",
        "head",
    }
)
_CHECKS = frozenset({"test", "types"})


class StagingStep(Struct, frozen=True):
    """A git subcommand, or `write` or `delete` of files, or `unknown`."""

    verb: str
    folder: Path
    words: tuple[str, ...] = ()


class Planned(Struct, frozen=True):
    repo: Repo
    actions: tuple[StagingStep, ...]  # the commit is the last

    @property
    def certain(self) -> bool:
        """Whether the files will still be as they are now."""
        return not any(
            action.verb in ("write", "delete", "unknown", "mv", "rm", "apply")
            for action in self.actions
        )


def commits_in(line: str, folder: Path) -> Iterator[Planned]:
    actions: list[StagingStep] = []
    for action in _actions(line, folder):
        actions.append(action)
        if (
            action.verb == "commit"
            and not {"--dry-run", "--help", "-h"} & _commit_arguments(action.words)[0]
        ):
            with suppress(OnrecordError):  # where there is no repository, git will say so itself
                yield Planned(Repo.find(action.folder), tuple(actions))


def tree_of(planned: Planned, scratch: Path) -> str:
    repo, commit = planned.repo, planned.actions[-1]
    flags, paths = _commit_arguments(commit.words)
    only = bool(paths) and not flags & {"-i", "--include"}
    with CommitIndex(repo, scratch) as index:
        replay = _Replay(index)
        for action in planned.actions[:-1]:
            replay.do(action)
        if flags & {"-a", "--all"}:
            replay.add(StagingStep("add", repo.root, ("-u",)))
        elif paths:
            replay.add(StagingStep("add", commit.folder, ("-u", "--", *paths)))
        tree = index.tree()
    if not only:
        return tree
    with CommitIndex(repo, scratch, head_of(repo)) as index:
        listing = ("diff-tree", "-r", "-z", "--name-only", head_of(repo), tree, "--", *paths)
        named = repo.attempt("-C", str(commit.folder), *listing)
        index.take_from(tree, set(map(os.fsdecode, (named or b"").split(b"\0")[:-1])))
        return index.tree()


class _Replay:
    def __init__(self, index: CommitIndex) -> None:
        self.index, self.repo = index, index.repo
        self.pending: list[
            StagingStep
        ] = []  # changes to files on disk, which a later `git add` will pick up

    def do(self, action: StagingStep) -> None:
        flags, paths = _split(action.words)
        if action.verb in ("write", "delete"):
            self.pending.append(action)
        elif not action.folder.resolve().is_relative_to(self.repo.root):
            return
        elif action.verb in ("add", "stage"):
            self.add(action)
        elif action.verb == "commit" and _commit_arguments(action.words)[0] & {"-a", "--all"}:
            self.add(StagingStep("add", self.repo.root, ("-u",)))
        elif action.verb == "rm":
            self._remove(action, paths, from_disk="--cached" not in flags)
        elif action.verb == "mv" and len(paths) == 2:
            self._remove(action, paths[:1], from_disk=True)
            self._touch(action.folder / paths[1], action.folder / paths[0])
        elif action.verb in ("reset", "restore", "checkout") and "--soft" not in flags:
            paths = [path for path in paths if path != "HEAD"] or (
                [":/"] if action.verb == "reset" else []
            )
            undo = StagingStep("undo", action.folder, tuple(paths))
            self._apply(undo)
            if (
                action.verb == "checkout"
                or "--hard" in flags
                or (action.verb == "restore" and "--staged" not in flags)
            ):
                self.pending.append(undo)

    def add(self, action: StagingStep) -> None:
        flags, paths = _split(action.words)
        if flags & {"-n", "--dry-run", "-N", "--intent-to-add"}:
            return
        if not paths or any(
            "$" in path or "`" in path for path in paths
        ):  # all, or a list that is not known yet
            paths = [":/"]
        kept = sorted(flags & _ADD_FLAGS)
        if not self._git(action, "add", *kept, "--", *paths):  # one of them may not exist yet
            for path in paths[:50]:
                self._git(action, "add", *kept, "--", path)
        places = [
            self.repo.root if path == ":/" else (action.folder / path).resolve() for path in paths
        ]
        for change in self.pending:
            files = [(change.folder / word).resolve() for word in change.words]
            covered = [file for file in files if any(map(file.is_relative_to, places))]
            if flags & {"-u", "--update"}:
                covered = [
                    file
                    for file in covered
                    if self._git(action, "ls-files", "--error-unmatch", "--", str(file))
                ]
            self._apply(
                change
                if change.verb == "undo"
                else StagingStep(change.verb, change.folder, tuple(map(str, covered)))
            )

    def _remove(self, action: StagingStep, paths: list[str], *, from_disk: bool) -> None:
        self._apply(removal := StagingStep("delete", action.folder, tuple(paths)))
        self.pending += [removal] * from_disk

    def _apply(self, change: StagingStep) -> None:
        for path in change.words[:50]:
            if change.verb == "undo":
                self._git(change, "restore", "--staged", "--", path)
            elif change.verb == "delete":
                self._git(change, "rm", "-rqf", "--cached", "--ignore-unmatch", "--", path)
            elif not self._git(change, "check-ignore", "-q", "--", path):
                self._touch(Path(path))

    def _touch(self, target: Path, source: Path | None = None) -> None:
        target = (target / source.name if source and target.is_dir() else target).resolve()
        if target.is_relative_to(self.repo.root) and not target.is_dir():
            self.index.touch(target.relative_to(self.repo.root).as_posix())

    def _git(self, action: StagingStep, *args: str) -> bool:
        return self.index.git("-C", str(action.folder), *args)


def _actions(line: str, folder: Path) -> Iterator[StagingStep]:
    for step in steps_of(line):
        program, *words = step.words or (":",)
        flags, names = _split(words)
        if step.command.writes:
            yield StagingStep("write", folder, tuple(step.command.writes))
        if program in ("cd", "pushd") and names:
            folder = _moved(folder, names[0])
        elif program == "git":
            yield _git_action(words, folder)
        elif program in ("rm", "mv") and names:
            yield StagingStep("delete", folder, tuple(names[:-1] if program == "mv" else names))
        if program in ("cp", "mv", "tee", "touch"):
            yield StagingStep(
                "write", folder, tuple(names[-1:] if program in ("cp", "mv") else names)
            )
        elif program in ("sed", "perl") and any(
            flag.startswith(("-i", "-pi", "--in-place")) for flag in flags
        ):
            yield StagingStep(
                "write",
                folder,
                tuple(name for name in names if os.path.isfile(folder / name)),  # noqa: PTH113
            )
        elif program not in (*_HARMLESS, "git") and not step.topics & _CHECKS:
            yield StagingStep("unknown", folder)


def _git_action(words: Sequence[str], folder: Path) -> StagingStep:
    rest = list(words)
    while rest and rest[0].startswith("-"):
        option = rest.pop(0)
        value = rest.pop(0) if option in _GIT_VALUES and rest else option.partition("=")[2]
        folder = (
            _moved(folder, value) if option.partition("=")[0] in ("-C", "--work-tree") else folder
        )
    return StagingStep(rest[0] if rest else "", folder, tuple(rest[1:]))


def _moved(folder: Path, to: str) -> Path:
    """A place that depends on the shell's state is most likely in the same repository."""
    place = os.path.expandvars(os.path.expanduser(to))  # noqa: PTH111
    return folder if "$" in place or "`" in place or place == "-" else folder / place


def _split(words: Sequence[str]) -> tuple[set[str], list[str]]:
    cut = words.index("--") if "--" in words else len(words)
    flags = {word for word in words[:cut] if word.startswith("-")}
    return flags, [word for word in words[:cut] if word not in flags] + list(words[cut + 1 :])


def _commit_arguments(words: Sequence[str]) -> tuple[set[str], list[str]]:
    flags: set[str] = set()
    paths: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            paths += rest
        elif word.startswith("--"):
            flags.add(word)
            if word in _COMMIT_VALUES:
                next(rest, None)
        elif word.startswith("-"):  # such as -am MESSAGE or -mMESSAGE
            valued = next((at for at, letter in enumerate(word) if letter in "mFCctSu"), len(word))
            flags |= {f"-{letter}" for letter in word[1:valued]}
            if valued == len(word) - 1 and word[-1] not in "Su":
                next(rest, None)
        else:
            paths.append(word)
    return flags, paths
