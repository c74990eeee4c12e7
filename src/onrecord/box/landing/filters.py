"""Keeping the part of a file that a clean filter hides from git, such as a notebook's outputs."""

from collections.abc import Iterable
from difflib import SequenceMatcher

from onrecord.box.landing import entries
from onrecord.git import Repo

_Edit = tuple[int, int, list[bytes]]  # these lines stand in place of old[start:end]


def filtered(repo: Repo, paths: Iterable[str]) -> set[str]:
    """Those of the paths that have a filter."""
    asked = entries.joined(paths)
    fields = entries.split(repo.run("check-attr", "-z", "--stdin", "filter", stdin=asked))
    named = zip(fields[::3], fields[2::3], strict=True)
    return {path for path, value in named if value not in ("unspecified", "unset")}


def with_hidden_part(saved: bytes, old: bytes, new: bytes) -> bytes | None:
    """The change from `old` to `new`, made to the file as it was saved. None if it touches the hidden part.

    Git's own merge will not do: it refuses changes on neighbouring lines, and outputs stand next to their code.
    """
    lines = old.splitlines(keepends=True)
    edits = sorted([*_edits(lines, saved), *_edits(lines, new)], key=lambda edit: edit[:2])
    merged: list[bytes] = []
    position = 0
    for start, end, replacement in edits:
        if start < position:
            return None
        merged += [*lines[position:start], *replacement]
        position = end
    return b"".join([*merged, *lines[position:]])


def _edits(old: list[bytes], changed: bytes) -> list[_Edit]:
    """Line ends are git's to convert, so they count as no edit."""
    new = changed.splitlines(keepends=True)
    before, after = ([line.replace(b"\r\n", b"\n") for line in side] for side in (old, new))
    return [
        (start, end, new[first:last])
        for kind, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes()
        if kind != "equal"
    ]
