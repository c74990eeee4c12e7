"""A file's outline: what it defines and imports, and which of its text is comment, docstring or string.

ast-grep parses the languages in `tables`, and is imported only when one is met. Any other file, and one too
large or too long-lined to parse in linear time, gets a plain scan, which knows less and says so (`parsed`).
Offsets count characters from 0; lines count from 1.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from onrecord import limits
from onrecord.trees.syntax.imports import Import, imports_in
from onrecord.trees.syntax.tables import FAMILIES, GRAMMARS, LANGUAGES, PLAIN_COMMENTS, Grammar

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_PARSED = 512 * limits.KB
_LONG_LINE = 5_000  # ast-grep counts each node's column from the start of its line
_NESTING = 32
_NAME = re.compile(r"[^\W\d][\w$]*[?!]?|\$[\w$]*")
_PLAIN_DEFINITION = re.compile(
    r"^[ \t]*(?:(?:export|default|public|private|static|async|pub)[ \t]+){0,4}"
    r"(def|defp|fn|func|fun|function|sub|class|struct|interface|enum|message)[ \t]+(\w+)",
    re.M,
)


class Region(StrEnum):
    CODE = "code"
    COMMENT = "comment"
    DOCSTRING = "docstring"
    STRING = "string"


class Span(NamedTuple):
    start: int
    end: int
    place: Region


class Definition(NamedTuple):
    name: str
    kind: str  # "function", "type", "variable", or "member" of an enum
    line: int
    end_line: int
    offset: int  # of the name
    end: int  # of the whole definition
    owner: str | None = None  # the type or function that it is in
    local: bool = False  # inside a function
    # Of a function: the offsets of all that comes before its body.
    head: tuple[int, int] | None = None


def language_of(path: str, content: str = "") -> str | None:
    name = path.rpartition("/")[2]
    if "." in name:
        return LANGUAGES.get(name.rpartition(".")[2].lower())
    found = re.match(r"#!.{0,60}?\b(python|node|ruby|bash|sh|zsh)", content)
    return found and {"node": "javascript", "sh": "bash", "zsh": "bash"}.get(found[1], found[1])


@lru_cache(maxsize=128)
def outline(path: str, content: str) -> "Outline":
    return Outline(path, content)


class Outline:
    """Each part is worked out when it is first asked for."""

    def __init__(self, path: str, content: str) -> None:
        self.path, self.content = path, content
        self.language = language_of(path, content)
        self.family = FAMILIES.get(self.language or "", self.language)

    @cached_property
    def parsed(self) -> bool:
        small = (
            len(self.content) <= _PARSED and max(map(len, self.content.split("\n"))) <= _LONG_LINE
        )
        return self.language is not None and small

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        """Everything that is not code, in order and without overlaps."""
        if self.language and self.parsed:
            return tuple(_flatten(_nested_spans(self._root, GRAMMARS[self.language])))
        name = self.path.rpartition("/")[2].rpartition(".")[2].lower()
        mark = GRAMMARS[self.language].comment if self.language else PLAIN_COMMENTS.get(name)
        return tuple(_plain_spans(self.content, mark)) if mark else ()

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        if self.language and self.parsed:
            return tuple(_definitions(self._root, GRAMMARS[self.language], self))
        found = []
        for match in _PLAIN_DEFINITION.finditer(self.code):
            kind = (
                "type"
                if match[1] in ("class", "struct", "interface", "enum", "message")
                else "function"
            )
            line = self.line_at(match.start(2))
            found.append(Definition(match[2], kind, line, line, match.start(2), match.end()))
        return tuple(found)

    @cached_property
    def parameters(self) -> frozenset[int]:
        """The offsets of parameters' names, in Python and JavaScript."""
        if not (self.language and self.parsed and (kinds := GRAMMARS[self.language].parameters)):
            return frozenset()
        listed = (child for node in _find(self._root, kinds) for child in node.children())
        return frozenset(
            _extent(name)[0] for child in listed if (name := child.find(kind="identifier"))
        )

    @cached_property
    def imports(self) -> tuple[Import, ...]:
        found = imports_in(self.family, self.code)
        return tuple(item for item in found if self.place_at(item.offset) is Region.CODE)

    @cached_property
    def code(self) -> str:
        """The text with comments and docstrings blanked. Offsets and lines stay."""
        return self._without(Region.COMMENT, Region.DOCSTRING)

    @cached_property
    def bare_code(self) -> str:
        """With strings blanked too."""
        return self._without(Region.COMMENT, Region.DOCSTRING, Region.STRING)

    def span_at(self, offset: int) -> Span | None:
        index = bisect_right(self.spans, offset, key=lambda span: span.start) - 1
        return self.spans[index] if index >= 0 and offset < self.spans[index].end else None

    def place_at(self, offset: int) -> Region:
        return span.place if (span := self.span_at(offset)) else Region.CODE

    def line_at(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def enclosing(self, line: int) -> tuple[Definition, ...]:
        """The definitions that a line lies in, outermost first."""
        return tuple(self._around.get(line, ()))

    @cached_property
    def _around(self) -> dict[int, list[Definition]]:
        found: dict[int, list[Definition]] = {}
        for item in self.definitions:
            for line in range(item.line, item.end_line + 1):
                if len(around := found.setdefault(line, [])) < _NESTING:
                    around.append(item)
        return found

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.content))]

    @cached_property
    def _root(self) -> "SgNode":
        from ast_grep_py import SgRoot

        return SgRoot(self.content.encode(errors="replace").decode(), self.language or "").root()

    def _without(self, *places: Region) -> str:
        parts, done = [], 0
        for start, end, place in self.spans:
            if place in places:
                blank = "\n".join(" " * len(line) for line in self.content[start:end].split("\n"))
                parts += [self.content[done:start], blank]
                done = end
        return "".join(parts) + self.content[done:]


def _find(root: "SgNode", kinds: str) -> list["SgNode"]:
    rules: Any = [{"kind": kind} for kind in kinds.split()]
    return root.find_all(any=rules)


def _extent(node: "SgNode") -> tuple[int, int]:
    extent = node.range()
    return extent.start.index, extent.end.index


def _nested_spans(root: "SgNode", grammar: Grammar) -> Iterator[Span]:
    places = dict.fromkeys(grammar.comments.split(), Region.COMMENT) | dict.fromkeys(
        grammar.holes.split(), Region.CODE
    )
    python = grammar is GRAMMARS["python"]
    statements = (
        {_extent(node) for node in _find(root, "expression_statement")} if python else set()
    )
    for node in _find(root, f"{grammar.comments} {grammar.strings} {grammar.holes}"):
        extent = _extent(node)
        yield Span(
            *extent,
            Region.DOCSTRING if extent in statements else places.get(node.kind(), Region.STRING),
        )


def _flatten(nested: Iterator[Span]) -> Iterator[Span]:
    """The innermost span wins."""
    inside: list[Span] = []
    done = 0
    for span in (*nested, Span(2**62, 2**62, Region.CODE)):
        while inside:
            top = inside[-1]
            if (upto := min(top.end, span.start)) > done and top.place is not Region.CODE:
                yield Span(done, upto, top.place)
            done = max(done, upto)
            if top.end > span.start:
                break
            inside.pop()
        inside.append(span)
        done = span.start


def _plain_spans(content: str, mark: str) -> Iterator[Span]:
    # An unclosed comment or string runs to the end, so that nothing is scanned twice.
    block = r"|/\*(?s:.*?)(?:\*/|\Z)" if mark != "#" else ""
    pattern = rf"""((?<!\S){re.escape(mark)}.*{block})|"(?>(?:[^"\\\n]|\\.)*)"?|(?<!\w)'(?>(?:[^'\\\n]|\\.)*)'?"""
    for found in re.finditer(pattern, content):
        yield Span(*found.span(), Region.COMMENT if found[1] else Region.STRING)


def _definitions(root: "SgNode", grammar: Grammar, file: Outline) -> Iterator[Definition]:
    roles = {
        "function": grammar.function,
        "type": grammar.type,
        "variable": grammar.variable,
        "member": grammar.member,
        "closures": grammar.closures,
    }
    kinds = {kind: role for role, listed in roles.items() for kind in listed.split()}
    scopes: list[tuple[int, str | None, bool, bool]] = []  # end, name, local, an enum
    for node in _find(root, " ".join(kinds)):
        start, end = _extent(node)
        while scopes and scopes[-1][0] <= start:
            scopes.pop()
        _, owner, local, in_enum = scopes[-1] if scopes else (0, None, False, False)
        role = kinds[node.kind()]
        names = (
            []
            if role == "closures"
            else [name for name in _names(node) if _NAME.fullmatch(name.text())]
        )
        kind = "member" if role == "variable" and in_enum else _refined(node, role)
        # Rust's `impl T` is the owner of its methods, and does not define T.
        defined = [] if node.kind() == "impl_item" else names
        for name in defined:
            offset = _extent(name)[0]
            first, last = file.line_at(start), file.line_at(end - 1)
            head = _head(node) if kind == "function" else None
            yield Definition(
                name.text(), kind, first, last, offset, end, owner or _receiver(node), local, head
            )
        if role in ("function", "type", "closures"):
            bases = node.field("superclasses")
            is_enum = bool(bases and re.search(r"(Enum|Flag|Choices)\b", bases.text()))
            scopes.append(
                (end, names[0].text() if names else owner, local or role != "type", is_enum)
            )


def _refined(node: "SgNode", role: str) -> str:
    inner = (
        node.field("value") or node.field("right") or node.field("declarator")
        if role == "variable"
        else None
    )
    callable_kinds = ("arrow_function", "function_expression", "function_declarator")
    return "function" if inner and inner.kind() in callable_kinds else role


def _head(node: "SgNode") -> tuple[int, int]:
    function = node.field("value") or node.field("right") or node
    unnamed = (child for child in function.children() if child.kind().endswith("body"))
    body = function.field("body") or next(unnamed, None)
    start, end = _extent(node)
    return start, _extent(body)[0] if body else end


def _receiver(node: "SgNode") -> str | None:
    receiver = node.field("receiver")
    name = receiver and receiver.find(kind="type_identifier")
    return name.text() if name else None


def _names(node: "SgNode") -> list["SgNode"]:
    kind = node.kind()
    if kind == "enum_body":
        return [child.field("name") or child for child in node.children() if child.is_named()]
    if kind.endswith("_specifier") and not node.field("body"):
        return []  # `struct point p` uses the name
    if kind == "assignment_expression":  # only `exports.name = …` defines
        target = node.field("left")
        exported = target and re.fullmatch(r"(module\.)?exports\.[\w$]+", target.text())
        return target.field_children("property") if target and exported else []
    if kind == "impl_item":
        return (
            [name]
            if (target := node.field("type")) and (name := target.field("type") or target)
            else []
        )
    fields = ("name", "declarator", "left", "pattern", "property")
    found = next((children for field in fields if (children := node.field_children(field))), None)
    if found is None:
        return [
            child for child in node.children() if child.kind().endswith(("identifier", "name"))
        ][:1]
    if kind.endswith("function_declaration"):
        found = found[:1]  # Swift files the return type under the same field
    return [name for child in found for name in _innermost(child)]


def _innermost(node: "SgNode") -> list["SgNode"]:
    if node.kind() in ("pattern_list", "tuple_pattern"):
        return node.children()
    while inner := node.field("declarator") or node.field("name") or node.field("field"):
        node = inner
    return [node]
