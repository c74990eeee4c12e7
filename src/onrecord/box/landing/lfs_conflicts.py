"""Conflicts in files under Git LFS. Git merges their pointers, which leaves a file with neither side's content."""

import tempfile
from pathlib import Path

from onrecord import limits
from onrecord.box.landing import entries
from onrecord.box.landing.merge import Merged
from onrecord.box.workspace import lfs
from onrecord.git import Repo

_BINARY = 255  # the exit code of `git merge-file`; lower ones count conflicts


def with_real_content(repo: Repo, merged: Merged, base: str, ours: str, theirs: str) -> Merged:
    """Their lines are merged. One that is binary, too large or not fetched stays as `ours` has it, and in conflict."""
    if not (merged.conflicts and lfs.is_used(repo, ours)):
        return merged
    marked = {each.path: each.new for each in entries.differences(repo, ours, merged.tree)}
    replaced, resolved = {}, set()
    for path in merged.conflicts:
        mine, old, other = (repo.file(side, path) for side in (ours, base, theirs))
        if not ((entry := marked.get(path)) and mine and other and lfs.is_pointer(mine)):
            continue
        pointer = mine
        if done := _merge_lines(repo, (mine, old or b"", other), (ours, base, theirs)):
            content, is_clean = done
            pointer = lfs.store(repo, content)
            if is_clean:
                resolved.add(path)
        replaced[path] = entries.stored(repo, entry.mode, pointer)
    left = tuple(path for path in merged.conflicts if path not in resolved)
    return Merged(entries.with_entries(repo, merged.tree, replaced), left)


def _merge_lines(
    repo: Repo, blobs: tuple[bytes, ...], labels: tuple[str, ...]
) -> tuple[bytes, bool] | None:
    """The merged content, and whether it is free of conflicts."""
    with tempfile.TemporaryDirectory(prefix="onrecord-lfs-") as folder:
        files = []
        for number, blob in enumerate(blobs):
            if (file := lfs.pointed_at(repo, blob)) is None:
                (file := Path(folder, str(number))).write_bytes(blob)
            if not file.exists() or file.stat().st_size > limits.DIFF:
                return None
            files.append(str(file))
        named = (word for label in labels for word in ("-L", label))
        done = repo.call("merge-file", "--stdout", *named, *files)
    return None if done.returncode == _BINARY else (done.stdout, not done.returncode)
