"""A transaction's journal: its steps, the bytes that they replace, and taking the steps forwards or back.

New files, and links to the old ones, wait in a stage inside the working tree. So each step, either way, is one rename
on one file system, and going back needs no free space.
"""

import errno
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from onrecord import text
from onrecord.box.folders import through_link
from onrecord.box.landing import entries, files
from onrecord.box.landing.files import NOTHING, Content, FileKind, FileStep
from onrecord.box.landing.plan import LandingPlan
from onrecord.errors import BadInput
from onrecord.git import Repo

_FILE = "journal.json"


class BranchMove(Struct, frozen=True):
    name: str
    before: str | None  # None: there is no such branch
    after: str | None

    def reversed(self) -> "BranchMove":
        return BranchMove(self.name, self.after, self.before)


class Journal(Struct, frozen=True, kw_only=True):
    record: bytes  # what the ledger is to be told
    steps: tuple[FileStep, ...] = ()
    branch: BranchMove | None = None
    outside_checkout: tuple[bytes, ...] = ()  # paths that a sparse checkout leaves out
    undoes: str | None = None  # the name of the kept journal that this one takes back
    stage: str = msgspec.field(default_factory=lambda: f".onrecord-{os.urandom(6).hex()}")

    @classmethod
    def of(cls, plan: LandingPlan, record: bytes) -> "Journal":
        outside = tuple(map(os.fsencode, plan.outside_checkout))
        return cls(record=record, steps=tuple(plan.steps), outside_checkout=outside)

    @property
    def paths(self) -> list[str]:
        return sorted({step.path for step in self.steps if not step.is_folder})

    def starts(self) -> dict[str, Content]:
        """What each path held before the first step."""
        return {step.path: step.before for step in reversed(self.steps)}

    def ends(self) -> dict[str, Content]:
        return {step.path: step.after for step in self.steps}


class ChangedMeanwhile(BadInput):
    def __init__(self, path: str) -> None:
        super().__init__(
            f"{text.one_line(path)} changed while onrecord was working. Nothing was changed.",
            "Try again.",
        )


def read(folder: Path) -> Journal | None:
    """None if it was never written, in which case nothing had begun."""
    file = folder / _FILE
    return msgspec.json.decode(file.read_bytes(), type=Journal) if file.exists() else None


def kept_file(folder: Path, path: str) -> Path:
    return folder / "replaced" / path


def write(root: Path, folder: Path, journal: Journal) -> None:
    """Keep every file that is to be replaced, and then the journal."""
    for step in journal.steps:
        if step.before.has_bytes:
            kept = kept_file(folder, step.path)
            kept.parent.mkdir(parents=True, exist_ok=True)
            _expect(root, step)
            files.copy(root / step.path, kept)
    draft = folder / f"{_FILE}.new"
    draft.write_bytes(msgspec.json.encode(journal))
    files.flush(draft)
    draft.rename(folder / _FILE)
    files.flush(folder)


def go_forward(repo: Repo, journal: Journal, sources: Mapping[str, Path]) -> None:
    stage = repo.root / journal.stage
    if journal.steps:
        stage.mkdir(0o700)
        (stage / ".gitignore").write_text("*\n")
    for number, step in enumerate(journal.steps):
        if step.after.has_bytes:
            files.copy(sources[step.path], stage / f"{number}.new")
    for number, step in enumerate(journal.steps):
        if step.before.has_bytes:
            _hold(repo.root / step.path, stage / f"{number}.old")
        if not step.is_folder:
            _expect(repo.root, step)
        _take(repo.root, step, stage / f"{number}.new")
    _mark_sparse(repo, journal, left_out=journal.undoes is not None)
    if journal.branch:
        _move_branch(repo, journal.branch)


def go_back(repo: Repo, folder: Path, journal: Journal) -> list[str]:
    """Take back each step that was taken. Returns the files that someone has changed since, which are left alone."""
    stage = repo.root / journal.stage
    for number, step in reversed(list(enumerate(journal.steps))):
        if not files.content_at(repo.root, step.path).matches(step.after):
            continue
        held = stage / f"{number}.old"
        if step.before.has_bytes and not os.path.lexists(held):  # `git clean` takes the stage
            stage.mkdir(0o700, exist_ok=True)
            files.copy(kept_file(folder, step.path), stage / "copy")
            held = stage / "copy"
        if step.before == NOTHING or _has_folder(repo.root, step.path):
            _take(repo.root, step.reversed(), held)
    _mark_sparse(repo, journal, left_out=journal.undoes is None)
    if (move := journal.branch) and repo.resolve(f"refs/heads/{move.name}") == move.after:
        _move_branch(repo, move.reversed())
    clear_stage(repo.root, journal)
    return [
        path
        for path, start in journal.starts().items()
        if start.has_bytes and files.content_at(repo.root, path) != start
    ]


def clear_stage(root: Path, journal: Journal) -> None:
    if (root / journal.stage).exists():
        shutil.rmtree(root / journal.stage)


def _expect(root: Path, step: FileStep) -> None:
    if files.content_at(root, step.path) != step.before:
        raise ChangedMeanwhile(step.path)


def _has_folder(root: Path, path: str) -> bool:
    return (root / path).parent.is_dir() and not through_link(root, Path(path).parent)


def _hold(path: Path, held: Path) -> None:
    try:
        os.link(path, held, follow_symlinks=False)
    except OSError:  # some file systems have no hard links
        files.copy(path, draft := held.with_suffix(".copy"))
        draft.rename(held)


def _take(root: Path, step: FileStep, source: Path) -> None:
    path = root / step.path
    if through_link(root, Path(step.path).parent):
        raise ChangedMeanwhile(step.path)
    if step.after.has_bytes:
        source.rename(path)
    elif step.after.kind is FileKind.FOLDER:
        path.mkdir(exist_ok=True)
        if step.after.mode:
            path.chmod(step.after.mode)
    elif step.before.has_bytes:
        path.unlink()
    else:
        _remove_if_empty(path)


def _remove_if_empty(folder: Path) -> None:
    try:
        folder.rmdir()
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.ENOENT, errno.EBUSY):
            raise


def _mark_sparse(repo: Repo, journal: Journal, *, left_out: bool) -> None:
    """Git must look at a changed path outside a sparse checkout, or its removal would not show."""
    paths = {os.fsdecode(path) for path in journal.outside_checkout}
    if paths and (tracked := paths.intersection(entries.split(repo.run("ls-files", "-z")))):
        flag = "--skip-worktree" if left_out else "--no-skip-worktree"
        repo.run("update-index", flag, "-z", "--stdin", stdin=entries.joined(tracked))


def _move_branch(repo: Repo, move: BranchMove) -> None:
    """Git refuses if the branch is not where it was."""
    ref = f"refs/heads/{move.name}"
    if move.after:
        repo.run("update-ref", "-m", "onrecord accept", ref, move.after, move.before or "")
    else:
        repo.run("update-ref", "-d", ref, move.before or "")
