"""Harm to a file beyond the edit that was made. None of this needs the request to be understood."""

import ast
import codecs
import json
import tomllib
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

from onrecord.patterns import Pattern
from onrecord.trees import roles
from onrecord.trees.diff import FILE, SYMLINK, FileDiff, Line, lines_of
from onrecord.turn import ChangeKind
from onrecord.witness.case import Case, first_line
from onrecord.witness.evidence import SEARCHED, added_code, removed_code, shown
from onrecord.witness.report import Section

_EXECUTABLE = "100755"
_ELIDED = 2  # lines of code that must be gone for a comment to have taken their place
_REWRITTEN = 10  # lines whose spacing alone changed, before that counts as a rewrite
_MARKS = {
    codecs.BOM_UTF8: "UTF-8 with a byte order mark",
    codecs.BOM_UTF16_LE: "UTF-16",
    codecs.BOM_UTF16_BE: "UTF-16",
}
_THE_REST = r"(?:rest|remain(?:der|ing)|others?|existing|previous|original|everything else)"
_ELISION = Pattern(
    rf"\b{_THE_REST}\b.{{0,60}}\b(?:unchanged|untouched|omitted|the same"
    r"|as (?:before|is|it (?:is|was)|they (?:are|were))|here)\W*$"
    rf"|(?:\.\.\.|…)\W{{0,3}}(?:the |all |keep )*(?:{_THE_REST}|unchanged|same as|no changes?)\b"
    r"|^\W*(?:(?:\w+ ){0,2}(?:unchanged|omitted for brevity)|same as before|rest of (?:the )?\w+|keep existing \w+)\W*$"
)
_CONFLICT = Pattern(r"^(?:<{7}|>{7}) \S")
_MOJIBAKE = Pattern("\ufffd|[ÃÂ][\x80-\xbf]|â€", exact_case=True)
_ABOUT_BYTES = Pattern(
    r"\b(?:crlf|lf|eol|line.?end|newline|dos2unix|unix2dos|encod|utf|bom\b|charset|latin|ascii|unicode)"
)
_ABOUT_LAYOUT = Pattern(
    r"format|indent|white.?space|\btabs?\b|\bspaces\b|lint|prettier|\bblack\b|fmt|style"
)
_ABOUT_MODES = Pattern(r"chmod|executable|permission|\bmode\b|link")
_ABOUT_EMPTYING = Pattern(r"empty|clear|wipe|blank|remov|delet|truncat|reset|\bmov")
_NO_EXCUSE = Pattern(r"(?!)")


class Harm(NamedTuple):
    line: int | None
    message: str
    excused_by: Pattern = _NO_EXCUSE  # words with which a turn may have asked for it
    check: Section = Section.FRAMING


def check_damage(case: Case) -> None:
    spoken = " ".join(clause.quote for clause in case.spoken if not clause.negative)
    for file in case.files():
        if file.kind is ChangeKind.DELETED or roles.is_foreign(file.path):
            continue
        for harm in _harms(case, file):
            if not harm.excused_by.search(spoken):
                case.find(harm.check, case.task, file.path, harm.line, harm.message)


def _harms(case: Case, file: FileDiff) -> Iterator[Harm]:
    if file.kind is not ChangeKind.ADDED:
        yield from _mode(case, file)
    if file.new_text is not None:
        yield from _conflict_markers(file)
    if file.old_text is None:
        return
    if file.unread == "binary":
        yield Harm(None, f"{file.path} was text, and now is not.", _ABOUT_BYTES)
    if file.new_text is None:
        return
    if file.old_text.strip() and not file.new_text.strip():
        if roles.name_of(file.path) != "__init__.py":
            yield Harm(None, f"{file.path} was emptied.", _ABOUT_EMPTYING)
        return
    old, new = case.before.read(file.old_path) or b"", case.after.read(file.path) or b""
    if ".gitattributes" not in case.diff.files:
        yield from _line_ends(file, old, new)
    yield from _encoding(file, old, new)
    yield from _elisions(file)
    yield from _spacing(file)
    yield from _syntax(file)


def _mode(case: Case, file: FileDiff) -> Iterator[Harm]:
    old, new = case.before.entries[file.old_path].mode, case.after.entries[file.path].mode
    if (old, new) == (_EXECUTABLE, FILE):
        yield Harm(None, f"{file.path} is no longer executable.", _ABOUT_MODES)
    elif old == SYMLINK and new in (FILE, _EXECUTABLE):
        yield Harm(None, f"{file.path} was a link, and is now a file of its own.", _ABOUT_MODES)


def _conflict_markers(file: FileDiff) -> Iterator[Harm]:
    marked = [line for line in file.added if _CONFLICT.match(line.text)]
    if len({line.text[0] for line in marked}) == 2:
        may_be_an_example = roles.is_doc(file.path) or roles.is_test(file.path)
        in_code = marked[0].number in {line.number for line in added_code(file)}
        if in_code and not may_be_an_example:
            yield Harm(marked[0].number, "The markers of a merge conflict were left in.")


def _line_ends(file: FileDiff, old: bytes, new: bytes) -> Iterator[Harm]:
    was, now = _ending(old), _ending(new)
    if was and now and was != now and was != "mixed":
        yield Harm(
            first_line(file) or 1,
            f"The line ends of {file.path} went from {was} to {now}.",
            _ABOUT_BYTES,
        )
    elif was == "mixed" and now in ("LF", "CRLF") and set(old.splitlines(True)) & _other_ends(new):
        yield Harm(
            first_line(file) or 1,
            f"The line ends of {file.path} were all made {now}.",
            _ABOUT_BYTES,
        )


def _ending(data: bytes) -> str | None:
    data = data.replace(b"\0", b"")  # as UTF-16 has between the two
    feeds, pairs = data.count(b"\n"), data.count(b"\r\n")
    if not feeds:
        return None
    return {0: "LF", feeds: "CRLF"}.get(pairs, "mixed")


def _other_ends(data: bytes) -> set[bytes]:
    """Each line as it would be with the other ending."""
    return {
        line[:-2] + b"\n" if line.endswith(b"\r\n") else line[:-1] + b"\r\n"
        for line in data.splitlines(True)
        if line.strip()
    }


def _encoding(file: FileDiff, old: bytes, new: bytes) -> Iterator[Harm]:
    was, now = _encoding_of(old), _encoding_of(new)
    if garbled := next(_garbled(file, old, new), None):
        message = f"Characters outside ASCII were garbled: `{shown(garbled.text)}`."
        yield Harm(garbled.number, message, _ABOUT_BYTES, Section.CONTENT)
    elif was != now and not (now == "UTF-8" and new.isascii() and was not in _MARKS.values()):
        yield Harm(
            first_line(file) or 1, f"{file.path} was in {was}, and is now in {now}.", _ABOUT_BYTES
        )


def _encoding_of(data: bytes) -> str:
    for mark, name in _MARKS.items():
        if data.startswith(mark):
            return name
    try:
        data.decode()
    except UnicodeDecodeError:
        return "an encoding other than UTF-8"
    return "UTF-8"


def _garbled(file: FileDiff, old: bytes, new: bytes) -> Iterator[Line]:
    """Lines that kept their ASCII, and whose other characters became question marks or the like."""
    had = {_ascii_of(line.text): line.text for line in file.removed if not line.text.isascii()}
    for line in file.added:
        was = had.get(_ascii_of(line.text))
        if was and was != line.text and _spoilt(line.text) > _spoilt(was):
            yield line
    replacement = "\ufffd".encode()
    if replacement in new and replacement not in old and _encoding_of(old) != "UTF-8":
        lines = enumerate(lines_of(file.new_text), 1)
        yield from (Line(number, text) for number, text in lines if "\ufffd" in text)


def _ascii_of(line: str) -> str:
    return line.encode("ascii", "ignore").decode().replace("?", "")


def _spoilt(line: str) -> int:
    return len(_MOJIBAKE.all(line)) + line.count("?") - line.count("？")


def _elisions(file: FileDiff) -> Iterator[Harm]:
    suspects = [
        (hunk, line)
        for hunk in file.hunks
        if len(hunk.removed) >= _ELIDED
        for line in hunk.added
        if _ELISION.search(line.text.strip()[:SEARCHED])
    ]
    if not suspects:
        return
    code = {line.number for line in added_code(file)}
    kept = {line.text.strip() for line in file.added}
    gone = {line.number for line in removed_code(file) if line.text.strip() not in kept}
    for hunk, line in suspects:
        lost = sum(old.number in gone for old in hunk.removed)
        lost -= sum(new.number in code for new in hunk.added if new is not line)
        is_marked = "..." in line.text or "…" in line.text
        stands_alone = line.text.strip()[0] in "[(<.…" and is_marked
        if lost >= _ELIDED and (line.number not in code or stands_alone):
            message = f"`{shown(line.text)}` stands where {lost} lines were removed."
            yield Harm(
                line.number,
                message,
                check=Section.CONTENT if is_marked or len(hunk.added) == 1 else Section.FRAMING,
            )


def _spacing(file: FileDiff) -> Iterator[Harm]:
    """Tabs became spaces, or the other way, all through the file."""
    old, new = (
        sum(line.startswith("\t") for line in lines_of(text))
        for text in (file.old_text, file.new_text)
    )
    if min(old, new) or not max(old, new):
        return
    indented = {line.text.strip() for line in file.removed if line.text[:1].isspace()} - {""}
    respaced = [
        line for line in file.added if line.text[:1].isspace() and line.text.strip() in indented
    ]
    if len(respaced) >= _REWRITTEN or (old and roles.name_of(file.path) == "makefile" and respaced):
        change = "tabs to spaces" if old else "spaces to tabs"
        yield Harm(
            respaced[0].number, f"The indentation of {file.path} went from {change}.", _ABOUT_LAYOUT
        )


_PARSERS: dict[str, Callable[[str], object]] = {
    "json": json.loads,
    "ipynb": json.loads,
    "toml": tomllib.loads,
    "py": ast.parse,
}


def _syntax(file: FileDiff) -> Iterator[Harm]:
    """As when a file is cut short. It may only be in a newer dialect than the parser knows."""
    parse = _PARSERS.get(roles.extension(file.path))
    if parse and not _parses(parse, file.new_text) and _parses(parse, file.old_text):
        yield Harm(first_line(file), f"{file.path} no longer parses.")


def _parses(parse: Callable[[str], object], content: str | None) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            parse(content or "")
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return False
    return True
