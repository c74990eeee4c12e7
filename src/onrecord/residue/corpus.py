"""Where words stand in a tree: in code, prose, an example, a table or a template, and whether they tell of the past.

A tree is searched once for all the words wanted, and a file is parsed only when a mention in it must be judged.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from onrecord.residue import vocabulary as words
from onrecord.trees.diff import Tree, text_of
from onrecord.trees.roles import is_test
from onrecord.trees.syntax import Definition, Outline, Region, language_of, outline
from onrecord.trees.syntax.imports import Import, Resolver, module_name

_WORD = re.compile(r"\w+")
_NEAR = 200  # characters of its line that are looked at on each side of a mention
_LISTED = 60  # lines of a list or table on each side of an item
_ABOVE = 2000  # characters in which a setting's key is looked for
_LEAD = 80  # characters before a string that may say what it is
_OPENS_CODE = re.compile(r"\.\. [\w:]{0,20}(code|example|doctest|run)|(?!\.\.).*::$")
_OPENS_HISTORY = re.compile(r"\.\. (version\w+|deprecated)::")
_SENTENCE = re.compile(r": [A-Z][a-z]++( [a-z]++){3}")
_ITEM = re.compile(r"[ \t]*(\||[-*+] |\d+[.)] |<(tr|td|li|dt|option)\b)")


class ResidueKind(StrEnum):
    SECTION = "section"
    FUNCTION = "function"
    FILE = "file"
    TERMINOLOGY = "terminology"
    EXAMPLE = "example"
    ENUM = "enum"
    TEMPLATE = "template"


class Residue(Struct, frozen=True):
    kind: ResidueKind
    file: str
    line: int
    message: str
    name: str  # what was removed or renamed
    sure: bool = True  # False for the kinds of finding that are often wrong


class FileRole(StrEnum):
    CODE = "code"
    DOC = "doc"
    TEMPLATE = "template"
    DATA = "data"  # settings, build files and whatever else


def role_of(path: str, content: str = "") -> FileRole:
    if language_of(path, content):
        return FileRole.CODE
    if words.TEMPLATE_PATH.search(path):
        return FileRole.TEMPLATE
    name = path.rpartition("/")[2].lower()
    prose = name.rpartition(".")[2] in words.DOC_SUFFIXES and not name.startswith(
        ("requirements", "cmakelists")
    )
    return FileRole.DOC if prose or name == "readme" else FileRole.DATA


def is_history(path: str) -> bool:
    return bool(words.HISTORY_PATH.search(path))


def is_aside(path: str) -> bool:
    """A test or an example: what it defines is not the project's interface."""
    return is_test(path) or bool(words.EXAMPLE_PATH.search(path))


def distinctive(name: str) -> bool:
    """Made of several words, so that it can be nothing but a name."""
    core = name.strip("_")
    joined = re.search(r"[^\W_]_+[^\W_]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}", core)
    return (
        bool(joined)
        and len(core) > 4
        and core.lower() not in words.STOCK_NAMES
        and not name.endswith("__")
    )


class Heading(NamedTuple):
    title: str
    line: int
    level: int


class SourceFile:
    """One file's text, with what is known of its lines."""

    def __init__(self, path: str, content: str) -> None:
        self.path, self.content = path, content
        self.role = role_of(path, content)
        self.outline: Outline = outline(path, content)

    @cached_property
    def lines(self) -> list[str]:
        return self.content.split("\n")

    @cached_property
    def fenced(self) -> frozenset[int]:
        """The lines of a document's code blocks."""
        if self.role not in (FileRole.DOC, FileRole.TEMPLATE):
            return frozenset()
        indented = (
            _indented(self.lines, _OPENS_CODE) if self.path.endswith((".rst", ".txt")) else ()
        )
        return frozenset(indented) | _fenced(self.lines)

    @cached_property
    def headings(self) -> tuple[Heading, ...]:
        if self.role not in (FileRole.DOC, FileRole.TEMPLATE):
            return ()
        found = []
        underlines: dict[str, int] = {}
        for number, (line, below) in enumerate(
            zip(self.lines, [*self.lines[1:], ""], strict=True), 1
        ):
            if number in self.fenced or len(line) > _NEAR:
                continue
            if marked := re.match(r" {0,3}(#{1,6}|={1,6}) +(\S.*)", line):
                found.append(Heading(marked[2].rstrip("# "), number, len(marked[1])))
            elif re.match(r"[\w`*]", line) and re.fullmatch(r"([=~^*+-])\1{2,200} *", below):
                found.append(
                    Heading(
                        line.strip(), number, underlines.setdefault(below[0], len(underlines) + 1)
                    )
                )
        return tuple(found)

    @cached_property
    def heading_lines(self) -> frozenset[int]:
        return frozenset(heading.line for heading in self.headings)

    @cached_property
    def past(self) -> frozenset[int]:
        """The lines under a heading such as "Changelog" or "Upgrading", or under a note on a version."""
        found = set(_indented(self.lines, _OPENS_HISTORY) if ".. " in self.content else ())
        opened: Heading | None = None
        for heading in (*self.headings, Heading("", len(self.lines) + 1, 0)):
            if opened and heading.level <= opened.level:
                found.update(range(opened.line, heading.line))
                opened = None
            if not opened and words.HISTORY_HEADING.search(heading.title):
                opened = heading
        return frozenset(found)

    @cached_property
    def defined(self) -> dict[str, list[Definition]]:
        found = defaultdict(list)
        for item in self.outline.definitions:
            found[item.name].append(item)
        return dict(found)

    @cached_property
    def imported(self) -> dict[str, Import]:
        """By each name that an import takes or binds."""
        return {name: item for item in self.outline.imports for name in (*item.names, *item.bound)}

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self.content))

    def listing(self, line: int) -> str:
        """The table or list that a line is an item of, or else the line."""
        first = last = line - 1
        if _ITEM.match(self.lines[first]):
            while first > max(0, line - _LISTED) and (self.lines[first - 1].strip()):
                first -= 1
            while last < min(len(self.lines) - 1, line + _LISTED) and self.lines[last + 1].strip():
                last += 1
        return "\n".join(row[: _NEAR * 2] for row in self.lines[first : last + 1])


def _fenced(lines: list[str]) -> set[int]:
    found, fence = set(), ""
    for number, line in enumerate(lines, 1):
        mark = re.match(r"[ \t>]*(`{3,}+(?!.*`)|~{3,}+(?=\w)|~~~$)", line)
        if fence:
            found.add(number)
            fence = "" if mark and mark[1].startswith(fence) else fence
        elif mark:
            fence = mark[1]
    return found


def _indented(lines: list[str], opening: re.Pattern[str]) -> Iterator[int]:
    depth = None
    for number, line in enumerate(lines, 1):
        indent = len(line) - len(line.lstrip())
        if depth is not None and (indent > depth or not line.strip()):
            yield number
        else:
            depth = indent if opening.match(line.strip()) else None


class Mention:
    def __init__(self, source: SourceFile, offset: int, text: str) -> None:
        self.source, self.offset, self.text, self.path = source, offset, text, source.path
        end = offset + len(text)
        self.before = source.content[max(0, offset - _NEAR) : offset].rpartition("\n")[2]
        self.after = source.content[end : end + _NEAR].partition("\n")[0]

    @cached_property
    def line(self) -> int:
        return self.source.outline.line_at(self.offset)

    @cached_property
    def place(self) -> Region:
        return self.source.outline.place_at(self.offset)

    @property
    def in_code(self) -> bool:
        return self.source.role is FileRole.CODE and self.place is Region.CODE

    @property
    def in_prose(self) -> bool:
        """In words meant for a reader."""
        if self.source.role in (FileRole.DOC, FileRole.TEMPLATE):
            return (
                self.line not in self.source.fenced
                and self.before.count("`") % 2 == 0
                and not self.ticked
            )
        if self.place is Region.STRING:
            return self.before.endswith(" ") or self.after.startswith(" ")
        if self.path.endswith((".yml", ".yaml")) and _SENTENCE.search(
            self.before + self.text + self.after
        ):
            return bool(re.search(r": .*$", self.before))
        return self.place is not Region.CODE

    @property
    def glued(self) -> bool:
        """A part of a path, an address or a hyphenated name."""
        return bool(re.search(r"[/.#@-]$", self.before[-1:]) or re.match(r"[/(-]|\.\w", self.after))

    @property
    def ticked(self) -> bool:
        return self.before.endswith("`") and self.after.startswith(("`", "()`"))

    @property
    def quoted(self) -> bool:
        """The whole of a string."""
        return self.before[-1:] in ("'", '"') and self.after[:1] == self.before[-1:]

    @cached_property
    def qualifier(self) -> str | None:
        """`a` in `a.name`, `a::name` or `a->name`; empty after any other expression; None for a bare name."""
        for mark in (".", "::", "->", "#"):
            if self.before.endswith(mark) and not self.before.endswith("..."):
                found = _WORD.match(self.before[: -len(mark)].rstrip("?")[::-1])
                if found:
                    return found[0][::-1]
                return None if mark == "#" else ""
        return None

    @property
    def tells_of_the_past(self) -> bool:
        if self.in_code:
            return False
        return self.line in self.source.past or bool(
            words.HISTORY_LINE.search(f"{self.before} {self.after}")
        )

    def beside(self, other: str | None) -> bool:
        """Whether its line also holds a new name, as a note on the change does."""
        return (
            bool(other) and not self.in_code and holds(f"{self.before} {self.after}", other or "")
        )

    def kind(self, otherwise: ResidueKind) -> ResidueKind:
        """Examples, lists and templates are known by where they stand."""
        source = self.source
        if (
            source.role is FileRole.TEMPLATE
            or self._in_template_string()
            or self._in_a_prompt_setting()
        ):
            return ResidueKind.TEMPLATE
        doctest = not self.in_code and self.before.lstrip().startswith((">>> ", "... ", "$ "))
        indented = self.path.endswith(".md") and re.match(
            r"( {4}|\t)[\w$.]", self.before + self.text
        )
        if (
            self.line in source.fenced
            or indented
            or doctest
            or words.EXAMPLE_PATH.search(self.path)
        ):
            return ResidueKind.EXAMPLE
        if otherwise is not ResidueKind.FILE and source.role is FileRole.DOC and self.heads_an_item:
            return ResidueKind.ENUM
        return otherwise

    @property
    def heads_an_item(self) -> bool:
        """It is a table's cell, or opens an item of a list."""
        lead = self.before.rstrip("`*_[\"'/ ")
        if re.search(r"<(td|li|dt|option)\b[^<>]*>(<\w+>)?$", self.before):
            return True
        return lead.endswith("|") or bool(
            re.fullmatch(r"[ \t]*([-*+]|\d+[.)]) +[`*_\[\"'/]*", self.before)
        )

    def _in_a_prompt_setting(self) -> bool:
        if self.source.role is not FileRole.DATA:
            return False
        above = self.source.content[max(0, self.offset - _ABOVE) : self.offset]
        keys = re.findall(r"""(?m)^[ "-]{0,40}(\w{1,60})"? ?[:=]""", above)
        return bool(keys and re.search("prompt|templ|instruct", keys[-1], re.I))

    def _in_template_string(self) -> bool:
        is_a_hole = self.in_code and self.before.endswith("{") and self.after.startswith("}")
        if is_a_hole:
            return self.source.outline.place_at(self.offset + len(self.text) + 1) is Region.STRING
        span = (
            self.source.outline.span_at(self.offset) if self.source.role is FileRole.CODE else None
        )
        if not span or span.place is not Region.STRING or self.quoted:
            return False
        around = self.source.content[
            max(span.start, self.offset - _NEAR) : min(span.end, self.offset + _NEAR)
        ]
        lead = self.source.content[max(0, span.start - _LEAD) : span.start]
        return bool(
            re.search(r"\n|\{\{|\{\w+\}", around) or re.search("prompt|templ|instruct", lead, re.I)
        )

    @property
    def defines(self) -> bool:
        """Whether this is where the name is defined."""
        return any(item.offset == self.offset for item in self.source.defined.get(self.text, ()))

    def residue(self, kind: ResidueKind, name: str, message: str, *, sure: bool = True) -> Residue:
        """A finding here. One in a comment is not sure, since it may tell how things used to be."""
        in_comment = self.source.role is FileRole.CODE and self.place in (
            Region.COMMENT,
            Region.DOCSTRING,
        )
        return Residue(kind, self.path, self.line, message, name, sure and not in_comment)


def holds(text: str, phrase: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text))


class Corpus:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._sources: dict[str, SourceFile | None] = {}
        self._places: dict[str, list[tuple[SourceFile, int]]] = {}
        self._by_shape: dict[
            tuple[str, int, int], dict[str, list[tuple[SourceFile, int, str]]]
        ] = {}

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.tree.entries)

    @cached_property
    def modules(self) -> frozenset[str]:
        """The names by which the project's files are imported."""
        return frozenset(module_name(path) for path in self.tree.entries if language_of(path))

    def source(self, path: str) -> SourceFile | None:
        if path not in self._sources:
            content = text_of(self.tree, path)
            self._sources[path] = None if content is None else SourceFile(path, content)
        return self._sources[path]

    def expect(self, phrases: Iterable[str]) -> None:
        """Search once for what `find` will be asked."""
        keys = {
            key[0].lower()
            for phrase in phrases
            if (key := _key(phrase)) and key[0].lower() not in self._places
        }
        self._places |= {key: [] for key in keys}
        if not keys:
            return
        for path in self.tree.search(keys, ignore_case=True):
            if (
                not is_history(path)
                and (source := self.source(path))
                and not keys.isdisjoint(map(str.lower, source.words))
            ):
                for word in _WORD.finditer(source.content):
                    if (folded := word[0].lower()) in keys:
                        self._places[folded].append((source, word.start()))

    def find(self, phrase: str, *, ignore_case: bool = False) -> list[Mention]:
        """Where a phrase stands whole, not as a part of a longer word. Files of history are left out."""
        if not (key := _key(phrase)):
            return []
        self.expect([phrase])
        windows = self._windows(key[0].lower(), key.start(), len(phrase))
        found = (
            Mention(*place)
            for place in windows.get(phrase.lower(), ())
            if ignore_case or place[2] == phrase
        )
        return [
            mention
            for mention in found
            if not _WORD.search(mention.before[-1:] + mention.after[:1])
        ]

    def _windows(
        self, key: str, lead: int, length: int
    ) -> dict[str, list[tuple[SourceFile, int, str]]]:
        """The text around each use of a word, so that many phrases with that word in common cost one pass."""
        if (shape := (key, lead, length)) not in self._by_shape:
            found = self._by_shape[shape] = {}
            for source, offset in self._places[key]:
                text = (
                    source.content[offset - lead : offset - lead + length] if offset >= lead else ""
                )
                found.setdefault(text.lower(), []).append((source, offset - lead, text))
        return self._by_shape[shape]


def _key(phrase: str) -> re.Match[str] | None:
    return max(_WORD.finditer(phrase), key=lambda word: len(word[0]), default=None)
