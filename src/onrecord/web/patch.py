"""A patch as files and numbered lines, with each of the witness's findings at its place.

No finding is lost: one that points outside the patch gets the lines around it, or else stands at its file's head.
"""

import codecs
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct

from onrecord import limits, text
from onrecord.witness.report import Fault

_HUNK = re.compile(r"@@ -(\d{1,12})(?:,\d+)? \+(\d{1,12})(?:,\d+)? @@")
_KINDS = {"+": "add", "-": "del", " ": "same"}
_MODES = {"100755": "executable", "120000": "symbolic link", "160000": "submodule"}
_AROUND = 3  # lines on each side of a finding that are always shown
_FILE_LINES = 1000
_LINE = 1000  # characters
_LOOKUPS = 30  # files read for the lines around findings
Source = Callable[[str], bytes | None]
Numbered = list[tuple[int, Fault]]


class PatchLine(Struct):
    kind: str  # "add", "del", "same", or "gap" for a hunk's head and our own remarks
    text: str
    old: int | None = None
    new: int | None = None
    findings: Numbered = []


class PatchFile(Struct):
    path: str
    kind: str = "modified"
    old_path: str | None = None
    notes: list[str] = []
    lines: list[PatchLine] = []
    added: int = 0
    removed: int = 0
    findings: Numbered = []  # those with no line here
    flagged: int = 0


class Patch(Struct, frozen=True):
    files: list[PatchFile]  # those with findings first
    loose: Numbered  # findings that name no file
    cut: bool


def annotated(patch: str, findings: Sequence[Fault] = (), source: Source = lambda _: None) -> Patch:
    files, grouped = parse(patch), defaultdict[str | None, Numbered](list)
    named = {file.old_path: file for file in files if file.old_path}
    named |= {file.path: file for file in files}
    for number, finding in enumerate(findings, 1):
        grouped[finding.file or None].append((number, finding))
    for seen, (path, group) in enumerate(grouped.items()):
        if path is not None:
            if path not in named:
                files.append(named.setdefault(path, PatchFile(path, "not in the diff")))
            _place(named[path], group, source if seen < _LOOKUPS else lambda _: None)
    files.sort(key=lambda file: not file.flagged)
    room = limits.PAGE_LINES
    for file in files:
        file.lines = list(_within(file.lines, min(room, _FILE_LINES)))
        room = max(0, room - len(file.lines))
    return Patch(files, grouped[None], patch.endswith(f"\n{text.CUT}\n"))


def parse(patch: str) -> list[PatchFile]:
    files: list[PatchFile] = []
    old = new = 0
    for written in patch.split("\n"):
        if written.startswith("diff --git "):
            files.append(PatchFile(_header_path(written.removeprefix("diff --git "))))
        elif not files:
            continue
        elif hunk := _HUNK.match(written):
            old, new = int(hunk[1]), int(hunk[2])
            files[-1].lines.append(PatchLine("gap", written))
        elif not files[-1].lines:
            _read_header(files[-1], written)
        elif kind := _KINDS.get(written[:1]):
            file, in_old, in_new = files[-1], kind != "add", kind != "del"
            numbers = old if in_old else None, new if in_new else None
            file.lines.append(PatchLine(kind, written[1:], *numbers))
            old, new = old + in_old, new + in_new
            file.added += kind == "add"
            file.removed += kind == "del"
        elif written.startswith("\\"):
            files[-1].lines.append(PatchLine("gap", written))
    return files


def _read_header(file: PatchFile, written: str) -> None:
    if written.startswith(("new file mode ", "deleted file mode ")):
        file.kind = "added" if written.startswith("new") else "deleted"
        if special := _MODES.get(written.split()[-1]):
            file.notes.append(special)
    elif written.startswith("rename from "):
        file.kind, file.old_path = "renamed", _unquoted(written.removeprefix("rename from "))
    elif written.startswith("rename to "):
        file.path = _unquoted(written.removeprefix("rename to "))
    elif written.startswith("new mode "):
        file.notes.append(f"mode is now {written[-3:]}")
    elif written.startswith(("Binary files ", "GIT binary patch")):
        file.notes.append("binary")


def _header_path(names: str) -> str:
    """`a/X b/X` holds one name twice, so it splits in the middle. A rename's later lines correct it."""
    return _unquoted(names[len(names) // 2 + 1 :]).removeprefix("b/")


def _unquoted(name: str) -> str:
    if len(name) < 2 or name[0] != '"' or name[-1] != '"':
        return name
    try:
        unescaped = codecs.decode(name[1:-1].encode(), "unicode_escape")
        return unescaped.encode("latin-1").decode(errors="replace")
    except UnicodeError:
        return name


def _place(file: PatchFile, findings: Numbered, source: Source) -> None:
    gone = file.kind == "deleted"
    cited = {finding.line for _, finding in findings if finding.line}
    outside = cited - {line.new for line in file.lines}
    if outside and not gone:
        file.lines = list(_merged(file.lines, _around(outside, source(file.path) or b"")))
    numbered = {number: line for line in file.lines if (number := line.old if gone else line.new)}
    for each in findings:
        numbered.get(each[1].line or 0, file).findings.append(each)
    file.flagged += len(findings)


def _around(numbers: set[int], content: bytes) -> list[PatchLine]:
    if not content or len(content) > limits.FILE or b"\0" in content:
        return []
    lines = content.decode(errors="replace").removesuffix("\n").split("\n")
    wanted = {
        near for at in numbers if at <= len(lines) for near in range(at - _AROUND, at + _AROUND + 1)
    }
    return [
        PatchLine("same", lines[at - 1], new=at) for at in sorted(wanted) if 0 < at <= len(lines)
    ]


def _merged(lines: list[PatchLine], around: list[PatchLine]) -> Iterator[PatchLine]:
    """The hunks, with unchanged lines between them in order."""
    shown, blocks = {line.new for line in lines}, list[list[PatchLine]]()
    for line in lines:
        if line.kind == "gap" and line.text.startswith("@@"):
            blocks.append([])
        blocks[-1].append(line)
    last = -1
    for line in around:
        if line.new and line.new not in shown:
            if line.new != last + 1:
                blocks.append([PatchLine("gap", "Not changed:")])
            blocks[-1].append(line)
            last = line.new
    blocks.sort(key=lambda block: next((line.new for line in block if line.new), 0))
    for block in blocks:
        yield from block


def _within(lines: list[PatchLine], room: int) -> Iterator[PatchLine]:
    flagged = (at for at, line in enumerate(lines) if line.findings)
    kept = {
        *range(min(room, len(lines))),
        *(near for at in flagged for near in range(at - _AROUND, at + _AROUND + 1)),
    }
    after = 0
    for at in [*sorted(at for at in kept if 0 <= at < len(lines)), len(lines)]:
        if at > after:
            yield PatchLine(
                "gap", f"{text.count(at - after, 'line')} not shown. `onrecord diff` prints them."
            )
        if at < len(lines):
            shown = text.cut(lines[at].text.removesuffix("\r"), _LINE)
            # In source, a colour code is content like any other.
            lines[at].text = shown.replace("\x1b", "\\x1b")
            yield lines[at]
        after = at + 1
