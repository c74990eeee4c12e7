"""A Markdown reply, cut into the sentences that its writer says in their own voice.

Fenced code and block quotes are left out. Each sentence knows its place in the draft and the lines that introduce it,
since "Next steps:" changes what a list item means.
"""

import re
from collections.abc import Iterator
from enum import StrEnum

import msgspec
from msgspec import Struct

from onrecord.patterns import pattern

_MARKER = re.compile(r"\s*+(?:(#{1,6} (?:\d{1,2}\. )?)|((?:[-*+•]|\d{1,3}[.)]) +)(\[[ xX]\] )?)?")
_SENTENCE = re.compile(
    r'(?=\S)(?>(?:[^.!?。！？`"“]++|`[^`]*+`|"[^"]*+"|“[^“”]*+”|[`"“]|[.!?](?![*_)]{0,3}(?:\s|$)))*)'
    r"[.!?。！？*_)]*"
)
_MARKUP = (
    r"(`[^`]*+`)|~~[^~]++~~|</?(?:p|i|b|u|em|strong|li|ul|ol|br|div|span|h[1-6])(?: [^<>]{0,200})?>"
)
_JSON_STRING = r'"((?>(?:[^"\\]++|\\.)*))"?(\s*+:)?'
_JSON_VERDICTS = ("status", "result")
_LEAD = 200  # characters kept of a line that introduces others


class Shape(StrEnum):
    PROSE = "prose"
    TITLE = "title"
    ITEM = "item"
    TICKED = "ticked"
    ROW = "row"
    CODE = "code"  # a whole fenced block


class Sentence(Struct, frozen=True):
    start: int
    end: int
    text: str  # with tags and struck-out words blanked
    shape: Shape = Shape.PROSE
    heading: str = ""
    lead: str = ""  # the line that introduces its list, table or block


def split(reply: str) -> Iterator[Sentence]:
    if _is_json(reply):
        yield from _json_values(reply)
        return
    outline = _Outline()
    for start, text, fenced in _blocks(reply):
        if fenced:
            yield Sentence(
                start, start + len(text), text, Shape.CODE, outline.heading, outline.lead
            )
            outline.lead = ""
        elif line := outline.place(start, text):
            yield from _in_line(line)


class _Outline:
    """Follows the headings and lead-ins, line by line."""

    def __init__(self) -> None:
        self.heading = self.lead = self._parent = ""
        self._depth = 0
        self._in_table = False

    def place(self, start: int, text: str) -> Sentence | None:
        marker = _MARKER.match(text)
        assert marker
        hashes, bullet, box = marker.groups()
        body = text[marker.end() :].rstrip()
        if not body or body.startswith((">", "::")) or box == "[ ] ":
            return None  # a quotation, a directive to the agent's program, or a task still to do
        heading, lead = self.heading, self.lead
        if hashes or (not bullet and _is_bold(body)):
            shape, heading, lead = Shape.TITLE, "", ""
            self.heading = self.lead = body[:_LEAD]
            self._parent = ""
        elif bullet or body[0] in "✅✓✔":
            shape = Shape.TICKED if box else Shape.ITEM
            lead = self._nest(body, len(text) - len(text.lstrip()))
        elif body[0] == "|":
            shape = Shape.ROW
            if not self._in_table:
                self.lead = f"{lead[-_LEAD:]} {body[:_LEAD]}"
        else:
            shape = Shape.PROSE
            if not lead.rstrip("*_").endswith((":", "：")):
                lead = ""
            self.lead, self._parent = body[-_LEAD:].rpartition(". ")[2], ""
        self._in_table = shape is Shape.ROW
        start += marker.end()
        return Sentence(start, start + len(body), body, shape, heading, lead)

    def _nest(self, item: str, indent: int) -> str:
        """What introduces a list item."""
        if self._parent and indent > self._depth:
            return f"{self.lead} {self._parent}"
        self._parent, self._depth = item[-_LEAD:], indent
        return self.lead


def _is_bold(body: str) -> bool:
    return body.startswith("**") and body.endswith(("**", "**:")) and body.count("**") == 2


def _blocks(reply: str) -> Iterator[tuple[int, str, bool]]:
    """Each line with its offset, except that a fenced block comes whole."""
    at = opened = 0
    fence = ""
    for text in reply.split("\n"):
        bare = text.strip()
        if fence:
            if bare.startswith(fence) and not bare.strip(fence[0]):
                yield opened, reply[opened:at].rstrip(), True
                fence = ""
        elif bare.startswith(("```", "~~~")) and "```" not in bare.lstrip("`"):
            fence, opened = bare[: len(bare) - len(bare.lstrip(bare[0]))], at + len(text) + 1
        elif bare:
            yield at, text, False
        at += len(text) + 1
    if fence and opened < len(reply):
        yield opened, reply[opened:].rstrip(), True


def _in_line(line: Sentence) -> Iterator[Sentence]:
    if line.shape is Shape.ROW:
        if line.text.strip("|-: "):
            yield line
        return
    text = line.text
    if "<" in text or "~~" in text:
        text = pattern(_MARKUP).sub(lambda found: found[1] or " " * len(found[0]), text)
    for found in _SENTENCE.finditer(text):
        if said := found[0].rstrip():
            start = line.start + found.start()
            yield Sentence(start, start + len(said), said, line.shape, line.heading, line.lead)


def _is_json(reply: str) -> bool:
    if not reply.lstrip().startswith(("{", "[")):
        return False
    try:
        msgspec.json.decode(reply, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True


def _json_values(reply: str) -> Iterator[Sentence]:
    """A reply that is all JSON speaks through its text values, and the value of a key such as `status`."""
    key = ""
    for string in pattern(_JSON_STRING).finditer(reply):
        value, is_key = string.groups()
        if is_key:
            key = value.lower()
        elif " " in value.strip() or key in _JSON_VERDICTS:
            yield from _in_line(Sentence(string.start(1), string.end(1), value, lead=key[:_LEAD]))
