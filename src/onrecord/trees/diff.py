"""A project's files at one moment, and the difference between two such moments.

Every check reads through `Tree`, so none does I/O of its own. Files are compared by content id, and only those that
differ are read. Lines are counted as git counts them, and a change of BOM or from CRLF to LF alters none.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple, Protocol

from onrecord import limits
from onrecord.trees.linediff import differences
from onrecord.turn import Change, ChangeKind

FILE, SYMLINK, SUBMODULE = "100644", "120000", "160000"
_SNIFFED = 8000  # git looks this far for a NUL, to call a file binary
_SHARED_BY = 20  # a line in more deleted files than this says nothing about a rename
_CANDIDATES = 3  # deleted files that one new file is compared with
_ALIKE = 0.5  # the share of lines that makes it a rename


class Entry(NamedTuple):
    id: str  # equal for equal content
    mode: str = FILE


class Tree(Protocol):
    @property
    def entries(self) -> Mapping[str, Entry]:
        """Every file, by its path from the root, with forward slashes."""

    def read(self, path: str) -> bytes | None:
        """None for a missing file or a submodule. A symlink gives its target's name, and is never followed."""

    def size(self, path: str) -> int:
        """In bytes; 0 where `read` gives None."""

    def search(self, words: Iterable[str], *, ignore_case: bool = False) -> list[str]:
        """The paths, sorted, of the text files that hold any of the words, even inside a longer one."""


class MemoryTree:
    def __init__(
        self, files: Mapping[str, str | bytes], modes: Mapping[str, str] | None = None
    ) -> None:
        self._files = {
            path: data.encode() if isinstance(data, str) else data for path, data in files.items()
        }
        self.entries = {
            path: Entry(_blob_id(data), (modes or {}).get(path, FILE))
            for path, data in sorted(self._files.items())
        }

    def read(self, path: str) -> bytes | None:
        return (
            self._files[path]
            if path in self._files and self.entries[path].mode != SUBMODULE
            else None
        )

    def size(self, path: str) -> int:
        return len(self.read(path) or b"")

    def search(self, words: Iterable[str], *, ignore_case: bool = False) -> list[str]:
        return holding(self, self.entries, words, ignore_case)


def _blob_id(data: bytes) -> str:
    """As git names it, so that a tree in memory can be compared with one in a repository."""
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def holding(tree: Tree, paths: Iterable[str], words: Iterable[str], ignore_case: bool) -> list[str]:
    """Those of the paths whose text holds any of the words."""
    fold = str.lower if ignore_case else str
    wanted = {fold(word) for word in words if word}
    contents = ((path, fold(text_of(tree, path) or "")) for path in sorted(paths))
    return [path for path, content in contents if any(word in content for word in wanted)]


def text_of(tree: Tree, path: str) -> str | None:
    """A file's text with plain line ends; None if it is missing or `why_unread` has a cause."""
    return _load(tree, path)[0]


def why_unread(tree: Tree, path: str) -> str | None:
    """One of "binary", "too large", "symlink" and "submodule"; None for text, and for a missing file."""
    return _load(tree, path)[1]


def _load(tree: Tree, path: str) -> tuple[str | None, str | None]:
    if (entry := tree.entries.get(path)) is None:
        return None, None
    if entry.mode in (SYMLINK, SUBMODULE):
        return None, "symlink" if entry.mode == SYMLINK else "submodule"
    if tree.size(path) > limits.FILE:
        return None, "too large"
    data = tree.read(path) or b""
    # A byte that is not text is spelt out, so that lines differ exactly when their bytes do.
    content = data.decode(json.detect_encoding(data), "backslashreplace")
    if "\0" in content[:_SNIFFED]:
        return None, "binary"
    return content.replace("\r\n", "\n"), None


def lines_of(content: str | None) -> list[str]:
    """Split at line feeds only, as git and editors count; `str.splitlines` also splits at form feeds."""
    return content.removesuffix("\n").split("\n") if content else []


class Line(NamedTuple):
    number: int  # from 1: in the old file if removed, in the new one if added
    text: str


class Hunk(NamedTuple):
    removed: tuple[Line, ...]
    added: tuple[Line, ...]
    at: int  # the new file's line where it starts; for a bare removal, the line after it


class FileDiff:
    """One changed file. Nothing is read until it is asked for."""

    def __init__(
        self, diff: "Diff", path: str, kind: ChangeKind, old_path: str | None = None
    ) -> None:
        self._before, self._after = diff.before, diff.after
        self.path, self.kind = path, kind
        self.old_path = old_path or path  # differs from `path` for a rename only

    @cached_property
    def old_text(self) -> str | None:
        return text_of(self._before, self.old_path)

    @cached_property
    def new_text(self) -> str | None:
        return text_of(self._after, self.path)

    @cached_property
    def unread(self) -> str | None:
        """Why its lines cannot be compared, if so."""
        if self.kind is ChangeKind.DELETED:
            return why_unread(self._before, self.old_path) if self.old_text is None else None
        return why_unread(self._after, self.path) if self.new_text is None else None

    @cached_property
    def hunks(self) -> tuple[Hunk, ...]:
        if self.unread:
            return ()
        old, new = lines_of(self.old_text), lines_of(self.new_text)
        return tuple(
            Hunk(
                tuple(Line(i + 1, old[i]) for i in gone),
                tuple(Line(j + 1, new[j]) for j in come),
                come.start + 1,
            )
            for gone, come in differences(old, new)
        )

    @cached_property
    def added(self) -> tuple[Line, ...]:
        return tuple(line for hunk in self.hunks for line in hunk.added)

    @cached_property
    def removed(self) -> tuple[Line, ...]:
        return tuple(line for hunk in self.hunks for line in hunk.removed)

    @property
    def change(self) -> Change:
        old_path = self.old_path if self.kind is ChangeKind.RENAMED else None
        return Change(self.path, self.kind, old_path, len(self.added), len(self.removed))


class Diff:
    def __init__(self, before: Tree, after: Tree) -> None:
        self.before, self.after = before, after

    @cached_property
    def files(self) -> Mapping[str, FileDiff]:
        """By path, sorted. A renamed file is under its new path, a deleted one under its old."""
        old, new = self.before.entries, self.after.entries
        gone, come = sorted(old.keys() - new.keys()), sorted(new.keys() - old.keys())
        sources = self._same_content(gone, come)
        moved = set(sources.values())
        sources |= self._similar(
            [path for path in gone if path not in moved], [p for p in come if p not in sources]
        )
        moved = set(sources.values())
        files = [
            *(
                FileDiff(self, path, ChangeKind.MODIFIED)
                for path in new
                if old.get(path, new[path]) != new[path]
            ),
            *(FileDiff(self, path, ChangeKind.DELETED) for path in gone if path not in moved),
            *(FileDiff(self, path, ChangeKind.ADDED) for path in come if path not in sources),
            *(FileDiff(self, path, ChangeKind.RENAMED, source) for path, source in sources.items()),
        ]
        return {file.path: file for file in sorted(files, key=lambda file: file.path)}

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        return tuple(file.change for file in self.files.values())

    def added(self, path: str) -> tuple[Line, ...]:
        return self.files[path].added if path in self.files else ()

    def removed(self, path: str) -> tuple[Line, ...]:
        return self.files[path].removed if path in self.files else ()

    def _same_content(self, gone: list[str], come: list[str]) -> dict[str, str]:
        """New path -> old path. Copies pair by file name first, and empty files by file name only."""
        sources: dict[str, str] = {}
        for by_name in (True, False):
            taken = set(sources.values())
            waiting = defaultdict(list)
            for path in reversed(gone):
                if path not in taken and (by_name or self.before.size(path)):
                    waiting[_identity(self.before, path, by_name)].append(path)
            for path in come:
                candidates = waiting.get(_identity(self.after, path, by_name))
                if candidates and path not in sources:
                    sources[path] = candidates.pop()
        return sources

    def _similar(self, gone: list[str], come: list[str]) -> dict[str, str]:
        """Files that share half their lines, found through an index so that not every pair is compared."""
        if not (gone and come):
            return {}
        old = {path: _distinct_lines(self.before, path) for path in gone}
        index = defaultdict(list)
        for path, lines in old.items():
            for line in lines:
                index[line].append(path)
        scored = []
        for path in come:
            lines = _distinct_lines(self.after, path)
            votes = Counter(
                source
                for line in lines
                if len(index.get(line, ())) <= _SHARED_BY
                for source in index[line]
            )
            for source in sorted(votes, key=lambda source: (-votes[source], source))[:_CANDIDATES]:
                scored.append(
                    (-len(lines & old[source]) / max(len(lines), len(old[source])), path, source)
                )
        sources: dict[str, str] = {}
        for score, path, source in sorted(scored):
            if score <= -_ALIKE and path not in sources and source in old:
                sources[path] = source
                del old[source]
        return sources


def _identity(tree: Tree, path: str, with_name: bool) -> tuple[str, str]:
    return tree.entries[path].id, path.rpartition("/")[2] if with_name else ""


def _distinct_lines(tree: Tree, path: str) -> set[str]:
    return {line.strip() for line in lines_of(text_of(tree, path))} - {""}
