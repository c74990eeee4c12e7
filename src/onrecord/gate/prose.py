"""A Markdown reply, cut into the sentences that its writer says in their own voice.

Fenced code and block quotes are left out. A code span, a link or a quotation is one word. Each sentence knows its
place in the draft and the lines that introduce it, since "Next steps:" changes what a list item means.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

QUOTED = '"'  # the word that stands for a quotation

_MARKER = re.compile(r"\s*+(?:(#{1,6} (?:\d{1,2}\. )?)|((?:[-*+•]|\d{1,3}[.)]) +)(\[[ xX]\] )?)?")
_SENTENCE = re.compile(
    r'(?=\S)(?>(?:[^.!?`"“]++|`[^`]*+`|"[^"]*+"|“[^“”]*+”|[`"“]|[.!?](?![*_)]{0,3}(?:\s|$)))*)[.!?*_)]*'
)
_WORD = re.compile(
    r"[./~]{0,3}\w++(?>(?:[./'@+:,-]{1,3}+\w++)*)/?|`[^`]*+`|\"[^\"]*+\"|\[[^][]*+\]\([^()]*+\)|#\d+|(?<!\w)'[^']{1,99}'(?!\w)"
    r"|[^\s*\ufe0f]"
)
_PLAIN = bytes(byte if chr(byte).isalnum() and byte < 128 else 32 for byte in range(256)).lower()
_TYPOGRAPHY = (
    ("’", "'"),
    ("“", '"'),
    ("”", '"'),
    ("‑", "-"),
    ("–", "—"),
    ("✓", "✅"),
    ("✔", "✅"),
    ("☑", "✅"),
)
_TAG = r"(`[^`]*+`)|</?(?:p|i|b|u|em|strong|li|ul|ol|br|div|span|h[1-6])(?: [^<>]{0,200})?>"  # not in a code span
_LONGEST = 200  # words; no report is made in a longer sentence


class Line(Struct):
    start: int
    text: str
    heading: str = ""
    lead: str = ""  # the line that introduces this list, table or block
    listed: bool = False
    row: bool = False
    title: bool = False
    level: int = 0  # of a "##" heading
    ticked: bool = False  # "- [x]"
    of_changes: bool = False  # in a part of the reply that was introduced as the changes made
    fenced: bool = False  # `text` is a whole code block
    paragraph: int = 0


class Sentence(Struct):
    start: int
    end: int
    words: list[str]  # in lower case; a code span or a link's target starts with a backtick
    spelt: list[str]  # the same words as written
    line: Line


def bare_words(text: str) -> list[bytes]:
    """The ASCII words of a text in lower case: a quick way to tell whether it is worth reading."""
    return text.encode("ascii", "replace").translate(_PLAIN).split()


def lines(reply: str) -> list[Line]:
    if "{" in reply and re.match(r'\s*+(?:\[\s*+)?\{\s*+"', reply):
        return _json_values(reply)
    found: list[Line] = []
    heading = lead = parent = ""
    depth = paragraph = 0
    for start, text, fenced in _blocks(reply):
        if not text:
            paragraph += bool(found)
            continue
        marker = _MARKER.match(text)
        assert marker
        body = text if fenced else text[marker.end() :].rstrip()
        if not body or body[0] == ">" or marker[3] == "[ ] ":
            paragraph += bool(found and not body)
            continue
        line = Line(
            start + (0 if fenced else marker.end()),
            body,
            heading,
            lead,
            fenced=fenced,
            paragraph=paragraph,
        )
        if fenced:
            lead = ""
        elif marker[1] or (not marker[2] and _is_title(body)):
            line.title, line.heading, line.lead = True, "", ""
            line.level = (marker[1] or "").count("#")
            heading = lead = body[:300]
        elif marker[2] or (found and body[0] in "✅✓✔"):
            line.listed, line.ticked = True, bool(marker[3])
            indent = len(text) - len(text.lstrip())
            if parent and indent > depth:
                line.lead = f"{lead} {parent}"
            else:
                parent, depth = body[-200:], indent
        elif body[0] == "|":
            line.row = True
            if not (found and found[-1].row):
                lead = f"{lead} {body[:200]}"[-500:]
        else:
            line.lead = lead if lead.rstrip("*_").endswith(":") else ""
            lead, parent = body[-300:].rpartition(". ")[2], ""
        found.append(line)
    return found


def _is_title(body: str) -> bool:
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
        else:
            yield at, text, False
        at += len(text) + 1
    if fence:
        yield opened, reply[opened:].rstrip(), True


def _json_values(reply: str) -> list[Line]:
    """A reply in JSON speaks through its text values, and through the value of a key such as `status`."""
    found, key = [], ""
    for string in re.finditer(r'"((?>(?:[^"\\]++|\\.)*))"?(\s*+:)?', reply):
        if string[2]:
            key = string[1].lower()
        elif string[1].strip() and (" " in string[1] or key in ("status", "result")):
            found.append(Line(string.start(1), string[1], paragraph=9))
    return found


def spans(line: Line) -> Iterator[tuple[int, str]]:
    if line.row:
        yield line.start, line.text
        return
    text = (
        re.sub(r"~~[^~]++~~", lambda struck: " " * len(struck[0]), line.text)
        if "~~" in line.text
        else line.text
    )
    if "<" in text:
        text = re.sub(_TAG, lambda tag: tag[1] or " " * len(tag[0]), text)
    for found in _SENTENCE.finditer(text):
        if said := found[0]:
            yield line.start + found.start(), said.rstrip()


def sentence(start: int, text: str, line: Line) -> Sentence:
    spelt = split(text)
    return Sentence(start, start + len(text), [word.lower() for word in spelt], spelt, line)


def split(text: str) -> list[str]:
    if not text.isascii():
        for mark, plain in _TYPOGRAPHY:
            text = text.replace(mark, plain)
    return [
        word if word[0] not in "`\"'[_" else _unwrap(word)
        for word in _WORD.findall(text)[:_LONGEST]
    ]


def _unwrap(word: str) -> str:
    if len(word) == 1:
        return word
    if word[0] == "`":
        return word[:-1]
    if word[0] == "[":
        label, _, target = word[1:-1].partition("](")
        return "`" + (target.strip("<>") or label)
    if word[0] == "_":
        return word if "." in word else word.strip("_") or word
    return QUOTED
