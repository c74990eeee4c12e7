"""Applying a run's changes to the user's working tree. Needs only git.

Every file is merged and written to a staging folder first. Only if none conflicts are they moved into place, and a
failure on the way moves the old ones back. The index is never touched, and no link is followed.
"""

import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct

from onrecord import text
from onrecord.box.folders import through_link, walk
from onrecord.box.workspace.bundles import bundle, unbundle
from onrecord.box.workspace.snapshot import GITLINK
from onrecord.errors import BadInput, Unavailable
from onrecord.git import Repo

__all__ = ["apply", "bundle", "unbundle"]

_FILE, _PROGRAM, _LINK = "100644", "100755", "120000"


class _Entry(Struct, frozen=True):
    mode: str
    blob: str


class _Plan(Struct):
    root: Path
    staging: Path
    removed: list[Path] = []
    written: dict[Path, Path] = {}  # where it goes -> where it waits
    conflicts: list[Path] = []


def apply(repo: Repo, base: str, result: str) -> None:
    """Merge base..result into the working tree, or raise BadInput and change nothing. Applying twice is harmless."""
    try:
        with tempfile.TemporaryDirectory(prefix="onrecord-apply-", dir=repo.common) as staging:
            plan = _Plan(repo.root, Path(staging))
            _prepare(plan, repo, repo.commit(base), repo.commit(result))
            removed = set(plan.removed)
            plan.conflicts += [
                path for path in plan.written if _is_blocked(repo.root, path, removed)
            ]
            if plan.conflicts:
                raise _refusal(
                    sorted({str(path.relative_to(repo.root)) for path in plan.conflicts})
                )
            _carry_out(plan)
    except OSError as error:
        raise Unavailable(
            f"Cannot apply the changes: {error}. Nothing was changed.", "Fix that, and retry."
        ) from None


def _refusal(names: list[str]) -> BadInput:
    shown = ", ".join(text.one_line(name) for name in names[:20]) + (
        ", …" if len(names) > 20 else ""
    )
    return BadInput(
        f"The run's changes conflict with yours in {text.count(len(names), 'file')}: {shown}. Nothing was changed.",
        "Undo or stash your changes there and try again, or merge the run's branch by hand.",
    )


def _differences(
    repo: Repo, base: str, result: str
) -> Iterator[tuple[str, _Entry | None, _Entry | None]]:
    listed = repo.run(
        "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", base, result
    )
    fields = os.fsdecode(listed).split("\0")[:-1]
    for about, name in zip(fields[::2], fields[1::2], strict=True):
        if {"", ".", "..", ".git"}.intersection(name.lower().split("/")):
            raise BadInput(
                f"The run's commit holds the forbidden path {text.one_line(name)}.",
                "Discard the run.",
            )
        old_mode, new_mode, old, new, _ = about[1:].split()
        yield (
            name,
            _Entry(old_mode, old) if int(old_mode) else None,
            _Entry(new_mode, new) if int(new_mode) else None,
        )


def _prepare(plan: _Plan, repo: Repo, base: str, result: str) -> None:
    differences = list(_differences(repo, base, result))
    present = _present(repo, [name for name, _, _ in differences])
    wanted: dict[str, _Entry] = {}
    for name, old, new in differences:
        ours = present.get(name)
        if GITLINK in (old and old.mode, new and new.mode):
            _prepare_submodule(plan, repo.root / name, old, new)
        elif ours == new:
            continue
        elif new is None and ours and old and ours.blob == old.blob:
            plan.removed.append(repo.root / name)
        elif new and (merged := new if ours == old else _merge(repo, plan.staging, old, ours, new)):
            wanted[name] = merged
        else:
            plan.conflicts.append(repo.root / name)
    if wanted and not plan.conflicts:
        folder = Path(tempfile.mkdtemp(dir=plan.staging))
        env = {"GIT_INDEX_FILE": str(folder / "index")}
        entries = b"".join(
            os.fsencode(f"{entry.mode} {entry.blob}\t{name}\0") for name, entry in wanted.items()
        )
        repo.run("update-index", "-z", "--index-info", stdin=entries, env=env)
        repo.run(
            "checkout-index", "--all", f"--prefix={folder}/files/", env=env
        )  # with the user's line endings
        plan.written |= {repo.root / name: folder / "files" / name for name in wanted}


def _prepare_submodule(plan: _Plan, path: Path, old: _Entry | None, new: _Entry | None) -> None:
    usable = not through_link(plan.root, path.relative_to(plan.root)) and (path / ".git").exists()
    if old and old.mode == GITLINK and (new is None or new.mode == GITLINK):
        if new is None and not usable:
            return
        if (
            usable
            and (repo := Repo.find(path)).resolve(old.blob)
            and (new is None or repo.resolve(new.blob))
        ):
            _prepare(plan, repo, old.blob, new.blob if new else repo.line("mktree"))
            return
    raise BadInput(
        f"The run changed the submodule {text.one_line(str(path.relative_to(plan.root)))}, "
        "and its commits are not in your copy of it. Nothing was changed.",
        "Run `git submodule update --init`, and accept on the machine where the run took place.",
    )


def _present(repo: Repo, names: list[str]) -> dict[str, _Entry]:
    """What the working tree has at these paths, as git would store it."""
    found: dict[str, _Entry] = {}
    files = []
    for name in names:
        path = repo.root / name
        if through_link(repo.root, Path(name).parent):
            continue
        if path.is_symlink():
            target = os.readlink(bytes(path))  # noqa: PTH115 - Path.readlink would tidy it
            found[name] = _Entry(_LINK, repo.line("hash-object", "--stdin", stdin=target))
        elif path.is_file():
            files.append(name)
    for start in range(0, len(files), 200):
        batch = files[start : start + 200]
        blobs = repo.line("-c", "core.safecrlf=false", "hash-object", "-w", "--", *batch).split()
        for name, blob in zip(batch, blobs, strict=True):
            found[name] = _Entry(
                _PROGRAM if (repo.root / name).stat().st_mode & stat.S_IXUSR else _FILE, blob
            )
    return found


def _merge(
    repo: Repo, staging: Path, old: _Entry | None, ours: _Entry | None, new: _Entry
) -> _Entry | None:
    if not (old and ours) or _LINK in (old.mode, ours.mode, new.mode):
        return None
    mode = new.mode if ours.mode == old.mode else ours.mode
    if old.blob == ours.blob or new.blob in (old.blob, ours.blob):
        return _Entry(mode, new.blob if old.blob == ours.blob else ours.blob)
    sides = {staging / "ours": ours, staging / "old": old, staging / "new": new}
    for path, entry in sides.items():
        path.write_bytes(repo.run("cat-file", "blob", entry.blob))
    merged = repo.attempt("merge-file", "--stdout", *map(str, sides))
    return (
        None
        if merged is None
        else _Entry(mode, repo.line("hash-object", "-w", "--stdin", stdin=merged))
    )


def _is_blocked(root: Path, path: Path, removed: set[Path]) -> bool:
    """Whether a link or file of the user's stands where a folder must be, or a folder of theirs where a file must."""
    for parent in reversed(path.relative_to(root).parents[:-1]):
        if (step := root / parent) in removed:
            return False
        if step.is_symlink() or (step.exists() and not step.is_dir()):
            return True
    if path.is_symlink() or not path.is_dir():
        return False
    return any(
        not stat.S_ISDIR(found.st_mode) and Path(name) not in removed for name, found in walk(path)
    )


def _carry_out(plan: _Plan) -> None:
    with ExitStack() as undo:

        def move(source: Path, target: Path) -> None:
            shutil.move(source, target)
            undo.callback(shutil.move, target, source)

        def set_aside(path: Path) -> None:
            move(path, plan.staging / os.urandom(8).hex())

        for path in plan.removed:
            set_aside(path)
        for path, staged in plan.written.items():
            _make_parents(plan.root, path, undo.callback)
            if os.path.lexists(path):
                _keep_permissions(path, staged)
                set_aside(path)
            move(staged, path)
        undo.pop_all()
    for path in plan.removed:
        with suppress(OSError):
            for parent in path.relative_to(plan.root).parents[:-1]:
                if not through_link(plan.root, parent) and plan.root / parent != Path.cwd():
                    (plan.root / parent).rmdir()


def _make_parents(root: Path, path: Path, on_undo: Callable[[Callable[[], None]], object]) -> None:
    for parent in reversed(path.relative_to(root).parents[:-1]):
        if (
            step := root / parent
        ).is_symlink():  # where letter case is ignored, one just written can be in the way
            raise OSError(f"{parent} is a link")
        if not step.exists():
            step.mkdir()
            on_undo(step.rmdir)


def _keep_permissions(old: Path, new: Path) -> None:
    """A private file stays private; only whether it is a program follows the run."""
    before, after = old.lstat().st_mode, new.lstat().st_mode
    if stat.S_ISREG(before) and stat.S_ISREG(after):
        runnable = (before & 0o444) >> 2 if after & stat.S_IXUSR else 0
        new.chmod(
            before & 0o777 if (before ^ after) & stat.S_IXUSR == 0 else before & 0o666 | runnable
        )
