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
from onrecord.patterns import words as word_set

_GIT_VALUES = frozenset({"-C", "-c", "--git-dir", "--work-tree", "--namespace"})
_COMMIT_VALUES = word_set(
    "--message --file --author --date --template --fixup --squash --cleanup --trailer "
    "--reuse-message --reedit-message"
)
_ADD_FLAGS = frozenset({"-A", "--all", "-u", "--update", "-f", "--force", "--no-all"})
_NEW_BRANCH = frozenset({"-b", "-B", "--orphan"})
_HARMLESS = word_set(": cd pushd set export echo printf cat ls pwd true tail head")
# After one of these, the files may not be as they are now.
_CHANGES_FILES = word_set(
    "write delete unknown mv rm apply am stash merge pull rebase cherry-pick revert"
)
_MOST_PATHS = 50  # of one command that are replayed one by one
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
        return not any(action.verb in _CHANGES_FILES for action in self.actions)


def commits_in(line: str, folder: Path) -> Iterator[Planned]:
    actions: list[StagingStep] = []
    for action in _actions(line, folder):
        actions.append(action)
        if action.verb != "commit":
            continue
        flags, _ = _commit_arguments(action.words)
        if not flags & {"--dry-run", "--help", "-h"}:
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
        # Changes to files on disk, which a later `git add` will pick up.
        self.pending: list[StagingStep] = []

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
        elif action.verb == "reset" and "--soft" not in flags:
            named = [path for path in paths if path != "HEAD"]
            self._undo(action, named or [":/"], on_disk="--hard" in flags)
        elif action.verb == "restore":
            self._undo(action, paths, on_disk="--staged" not in flags)
        elif action.verb == "checkout" and not flags & _NEW_BRANCH:
            self._undo(action, paths, on_disk=True)

    def add(self, action: StagingStep) -> None:
        flags, paths = _split(action.words)
        flags |= {f"-{letter}" for flag in flags if flag[1:2] != "-" for letter in flag[1:]}
        if flags & {"-n", "--dry-run", "-N", "--intent-to-add"}:
            return
        if not paths or any(map(_is_expanded, paths)):
            paths = [":/"]
        kept = sorted(flags & _ADD_FLAGS)
        if not self._git(action, "add", *kept, "--", *paths):  # one of them may not exist yet
            for path in paths[:_MOST_PATHS]:
                self._git(action, "add", *kept, "--", path)
        places = [
            self.repo.root if path == ":/" else (action.folder / path).resolve() for path in paths
        ]
        for change in self.pending:
            if change.verb == "undo":
                self._apply(change)
                continue
            files = [(change.folder / word).resolve() for word in change.words]
            covered = [file for file in files if any(map(file.is_relative_to, places))]
            if flags & {"-u", "--update"}:
                covered = [
                    file
                    for file in covered
                    if self._git(action, "ls-files", "--error-unmatch", "--", str(file))
                ]
            self._apply(StagingStep(change.verb, change.folder, tuple(map(str, covered))))

    def _undo(self, action: StagingStep, paths: list[str], *, on_disk: bool) -> None:
        undo = StagingStep("undo", action.folder, tuple(paths))
        self._apply(undo)
        if on_disk:
            self.pending.append(undo)

    def _remove(self, action: StagingStep, paths: list[str], *, from_disk: bool) -> None:
        removal = StagingStep("delete", action.folder, tuple(paths))
        self._apply(removal)
        if from_disk:
            self.pending.append(removal)

    def _apply(self, change: StagingStep) -> None:
        for path in change.words[:_MOST_PATHS]:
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
        if option.partition("=")[0] in ("-C", "--work-tree"):
            folder = _moved(folder, value)
    return StagingStep(rest[0] if rest else "", folder, tuple(rest[1:]))


def _moved(folder: Path, to: str) -> Path:
    """A place that depends on the shell's state is most likely in the same repository."""
    place = os.path.expandvars(os.path.expanduser(to))  # noqa: PTH111
    return folder if _is_expanded(place) or place == "-" else folder / place


def _is_expanded(word: str) -> bool:
    """Whether only the shell can know what the word stands for."""
    return "$" in word or "`" in word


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
