"""From runs' changes to the steps that bring them into the user's files. Nothing in the tree changes here."""

import os
import stat
import tempfile
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from onrecord import text
from onrecord.box.folders import through_link, walk
from onrecord.box.landing import entries, files, filters, merge, worktree
from onrecord.box.landing.entries import Difference, IndexEntry, TemporaryIndex
from onrecord.box.landing.files import NEW_FOLDER, NOTHING, FileKind, FileStep
from onrecord.box.landing.merge import Conflict, Work
from onrecord.box.landing.worktree import Present
from onrecord.box.workspace.snapshot import snapshot
from onrecord.errors import BadInput
from onrecord.git import Repo


class LandingPlan(Struct):
    steps: list[FileStep] = []
    sources: dict[str, Path] = {}  # where each new file waits
    outside_checkout: list[str] = []  # changed paths that a sparse checkout leaves out


class InTheWay(BadInput):
    """Something of the user's, which git does not hold, would be lost."""


def plan(repo: Repo, works: Sequence[Work], scratch: Path) -> LandingPlan:
    """New files are written below `scratch`."""
    edits = LandingPlan()
    _add_edits(edits, repo, "", works, scratch)
    edits.steps = _with_folders(repo.root, edits.steps)
    return edits


def merged_tree(repo: Repo, works: Sequence[Work]) -> tuple[Present, str]:
    """The user's files now, and with the work merged in."""
    start = snapshot(repo)
    paths: dict[str, IndexEntry | None] = {}
    for work in reversed(works):
        for result in (*(earlier.commit for earlier in work.earlier), work.result):
            paths |= _file_entries(entries.differences(repo, work.base, result))
    while True:
        present = worktree.read(repo, start, paths)
        tree = merge.combine(repo, present.tree, works)
        # A change follows a file that the user renamed, which must then be read as carefully as the others.
        changed = _file_entries(entries.differences(repo, present.tree, tree))
        if changed.keys() <= paths.keys():
            return present, tree
        paths = changed | paths


def _file_entries(changes: list[Difference]) -> dict[str, IndexEntry | None]:
    return {each.path: each.old for each in changes if not _has_submodule(each)}


def _has_submodule(change: Difference) -> bool:
    return entries.is_submodule(change.old) or entries.is_submodule(change.new)


def _add_edits(
    edits: LandingPlan, repo: Repo, prefix: str, works: Sequence[Work], scratch: Path
) -> None:
    present, tree = merged_tree(repo, works)
    changes = entries.differences(repo, present.tree, tree)
    for change in filter(_has_submodule, changes):
        _add_submodule(edits, repo, prefix, change, scratch)
    changes = [change for change in changes if not _has_submodule(change)]
    _refuse_shared_names(repo.root, present, [each.path for each in changes if not each.new])
    folder = Path(tempfile.mkdtemp(dir=scratch))
    _write_new_files(repo, present, tree, changes, folder)
    for change in changes:
        path, before = prefix + change.path, present.contents[change.path]
        after = files.content_of(folder / change.path) if change.new else NOTHING
        if before.kind is FileKind.SPECIAL:
            raise _in_the_way([path])
        if change.path in present.outside_checkout and not prefix:
            edits.outside_checkout.append(path)
        before = before if before.has_bytes else NOTHING
        if before != after:
            edits.steps.append(FileStep(os.fsencode(path), before, after))
            edits.sources[path] = folder / change.path


def _refuse_shared_names(root: Path, present: Present, removed: list[str]) -> None:
    """On a Mac's disk, a file that a run renamed from `a` to `A` seems to have both names already.

    Removing the old name would then leave no file at all.
    """

    def spelling(path: str) -> str:
        return unicodedata.normalize("NFC", path).casefold()

    existing = {path for path, content in present.contents.items() if content.has_bytes}
    staying = {spelling(path): path for path in existing.difference(removed)}
    for path in existing.intersection(removed):
        twin = staying.get(spelling(path))
        if twin and os.path.samestat((root / path).lstat(), (root / twin).lstat()):
            raise InTheWay(
                f"Your disk takes {text.one_line(path)} and {text.one_line(twin)} for one file, "
                "so the run's renaming would remove it. Nothing was changed.",
                "Accept with --branch NAME, and merge that with git.",
            )


def _add_submodule(
    edits: LandingPlan, repo: Repo, prefix: str, change: Difference, scratch: Path
) -> None:
    path, old, new = change.path, change.old, change.new
    checked_out = not through_link(repo.root, path) and (repo.root / path / ".git").exists()
    if old and entries.is_submodule(old) and (new is None or entries.is_submodule(new)):
        if new is None and not checked_out:
            return
        inner = Repo.find(repo.root / path) if checked_out else None
        if inner and inner.resolve(old.id) and (new is None or inner.resolve(new.id)):
            work = Work(old.id, new.id if new else inner.line("mktree"))
            try:
                _add_edits(edits, inner, f"{prefix}{path}/", [work], scratch)
            except Conflict as conflict:
                raise _in_the_way([f"{prefix}{path}/{each}" for each in conflict.paths]) from None
            return
    raise BadInput(
        f"The run changed the submodule {text.one_line(prefix + path)}, "
        "and its commits are not in your copy of it. Nothing was changed.",
        "Run `git submodule update --init` and try again, or accept with --branch NAME.",
    )


def _write_new_files(
    repo: Repo, present: Present, tree: str, changes: list[Difference], folder: Path
) -> None:
    """Each file as git would check it out, with what git does not hold of the file that it replaces."""
    new = {change.path: change.new for change in changes if change.new}
    old = {change.path: change.old for change in changes if change.old}
    if not new:
        return
    with TemporaryIndex.of(repo, tree) as index:
        index.write_files(new, folder)
    moved = entries.renames(repo, present.tree, tree) if old.keys() - new.keys() else {}
    replaced = {
        path: source
        for path in new
        if (source := moved.get(path, path)) in old
        and present.contents[source].kind is FileKind.FILE
        and not (folder / path).is_symlink()
    }
    with_filter = filters.filtered(repo, replaced.values())
    for path, source in replaced.items():
        if source in with_filter:
            _keep_hidden_part(repo, source, old[source], folder / path, new[path])
        _keep_permissions(present.contents[source].mode, folder / path)


def _keep_hidden_part(
    repo: Repo, path: str, old: IndexEntry, written: Path, new: IndexEntry
) -> None:
    saved = (repo.root / path).read_bytes()
    if saved == repo.run("cat-file", "blob", old.id):
        return
    shown = repo.run("cat-file", "--filters", f"--path={path}", old.id)
    if saved == shown:
        return
    merged = filters.with_hidden_part(saved, shown, written.read_bytes())
    cleaned = merged and repo.line("hash-object", f"--path={path}", "--stdin", stdin=merged)
    if merged is None or cleaned != new.id:
        raise InTheWay(
            f"A filter hides part of {text.one_line(path)} from git, and the change would lose it. "
            "Nothing was changed.",
            "Take that part out of the file and try again, or accept with --branch NAME.",
        )
    written.write_bytes(merged)


def _keep_permissions(before: int, written: Path) -> None:
    """A private file stays private; only whether it is a program follows the run."""
    is_program = written.stat().st_mode & stat.S_IXUSR
    if is_program == before & stat.S_IXUSR:
        written.chmod(before & 0o777)
    elif is_program:
        written.chmod(before & 0o666 | (before & 0o444) >> 2)
    else:
        written.chmod(before & 0o666)


def _with_folders(root: Path, edits: list[FileStep]) -> list[FileStep]:
    """In order: files go, emptied folders go, new folders come, files come."""
    removals = [step for step in edits if step.after == NOTHING]
    writes = [step for step in edits if step.after != NOTHING]
    removed = {step.path for step in removals}
    needed = {folder for step in writes for folder in files.parents(step.path)}
    emptied = {folder for path in removed for folder in files.parents(path)} - needed
    emptied = {folder for folder in emptied if root / folder != Path.cwd()}
    found = {folder: files.content_at(root, folder) for folder in needed}
    missing = {folder for folder in needed if found[folder].kind is not FileKind.FOLDER}
    blocked = [folder for folder in missing - removed if found[folder] != NOTHING]
    for step in writes:
        if files.content_at(root, step.path).kind is not FileKind.FOLDER:
            continue
        emptied.add(step.path)
        for name, status in walk(root / step.path):
            if stat.S_ISDIR(status.st_mode):
                emptied.add(os.path.relpath(name, root))
            elif os.path.relpath(name, root) not in removed:
                blocked.append(step.path)
    if blocked:
        raise _in_the_way(blocked)
    return [
        *removals,
        *(
            FileStep(os.fsencode(folder), files.content_at(root, folder), NOTHING)
            for folder in sorted(emptied, reverse=True)
        ),
        *(FileStep(os.fsencode(folder), NOTHING, NEW_FOLDER) for folder in sorted(missing)),
        *writes,
    ]


def _in_the_way(paths: list[str]) -> InTheWay:
    return InTheWay(
        f"Files that git does not track are in the way of {merge.naming(sorted(set(paths)))}. "
        "Nothing was changed.",
        "Move them aside and try again, or accept with --branch NAME.",
    )
