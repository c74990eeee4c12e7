"""Which lines of a turn the user typed. Logs, code, quotations and a program's notices are not instructions."""

from collections.abc import Iterator

from onrecord.patterns import Pattern

Span = tuple[int, int]

BULLET = Pattern(
    r"[ \t]{0,12}(?:[-*•+–]|\d{1,2}[.)]|[a-z]\))[ \t]{1,4}(?:\[[ xX]\] )?", exact_case=True
)
_TAG = Pattern(r"<([a-z][\w-]{1,40})[ >]", "<")
_MARKS = (
    *">❯➜|│⎿●✗✕×{}", "$ ", "@@", "+++", "--- ", "//", "/*", "#!", "E  ", "===", "= ",
    "Traceback", 'File "', "npm ", "diff --", "Caused by", "panic:", "hint:", "remote:",
)  # fmt: skip
_TAGS = 50  # kinds of tag whose end is looked for
_LOOKED_AT = 200  # characters at either end of a line
_LOGGED = Pattern(
    r"\[?\d\d(?:\d\d-\d\d-|:\d\d:)\d|\[[\w:. -]{2,30}\]|(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FAIL(?:ED)?|FATAL|PASS)\b"
    r"(?! (?:should|must|needs to|has to|=|->) )"
    r"|(?:error|warning|fatal|help)(?:\[\w+\])?:|[\w.]{0,60}(?:Error|Exception|Warning)(?::|$)|at \S+ ?\("
    r"|\S+:\d+(?::\d+)?:|\d+:\d+ |(?:def|func|fn|class|function) \w+[(:]",
    exact_case=True,
)
_INTRODUCES = Pattern(
    r"\b(?:logs?|output|errors?|trace(?:back)?|says?|said|wrote|prints?|shows?|warnings?|message|getting(?: this)?"
    r"|(?:got|get|see|seeing|with|like) this|fails(?: with)?|comment|e-?mail|snippet|header|ticket|reads|stderr)"
    r"(?: \w+){0,3}:$",
    ":",
)
_SOUNDS_TYPED = Pattern(
    r"(?:[a-z]|(?:Please|Pls|Can you|Could you|Fix|Don'?t|Only|Just|Leave) )", exact_case=True
)
_ADDRESSES = Pattern(r"^(?:please|pls|can you|could you|fix|don'?t|only|just|leave|make|get) ")
_NOTICES = (
    "This session is being continued",
    "Base directory for this skill",
    "Caveat: The messages below",
)


def typed_lines(text: str) -> Iterator[Span]:
    """Each line that may hold an instruction. A blank span stands between paragraphs."""
    if text.lstrip().startswith(_NOTICES):
        return
    introduced = False
    for paragraph in _paragraphs(text):
        lines = [text[start:end] for start, end in paragraph]
        if not lines:  # a fenced block, which is what any introduction was about
            introduced = False
            continue
        pasted = _pasted(lines, introduced)
        yield from (span for span, skip in zip(paragraph, pasted, strict=True) if not skip)
        yield paragraph[-1][1], paragraph[-1][1]
        introduced = not pasted[-1] and _introduces(lines[-1])


def _paragraphs(text: str) -> Iterator[list[Span]]:
    paragraph: list[Span] = []
    closer, end = "", -1
    last_closer = {"": -1}
    for line in text.split("\n"):
        start, end = end + 1, end + 1 + len(line)
        bare = line.strip()
        if closer:
            closer = "" if closer in bare else closer
            continue
        opened = _opens(bare)
        if opened.startswith("<") and len(last_closer) < _TAGS and opened not in last_closer:
            last_closer[opened] = text.rfind(opened)
        if bare and not opened:
            paragraph.append((start, end))
            continue
        if opened and not bare.startswith((opened, "<")):  # words, then a fence on the same line
            paragraph.append((start, start + line.index(opened)))
        if paragraph:
            yield paragraph
            paragraph = []
        if opened:
            yield []
            is_tag = opened.startswith("<")
            if not is_tag or (opened not in bare and last_closer.get(opened, -1) > end):
                closer = opened
    if paragraph:
        yield paragraph


def _opens(line: str) -> str:
    """What will close the block that this line opens, if it opens one."""
    for fence in ("```", "~~~", '"""'):
        if line.count(fence) % 2:
            return fence
    tag = _TAG.match(line)
    return f"</{tag[1]}>" if tag else ""


def _pasted(lines: list[str], introduced: bool) -> list[bool]:
    """Output runs from its first line to the end of the paragraph, less a last line that sounds like a person."""
    margin = len(lines[0]) - len(lines[0].lstrip(" \t"))
    pasted: list[bool] = []
    inside = introduced
    for number, line in enumerate(lines):
        mark = _is_output(line, margin if margin < 4 else 0)
        in_kind = introduced and line[:1].isupper() and lines[number - 1][:1].isupper()
        sounds = _ADDRESSES.search(line) if pasted[:1] == [True] else _SOUNDS_TYPED.match(line)
        resumes = 0 < number == len(lines) - 1 and not in_kind and sounds
        if resumes or (BULLET.match(line) and not any(pasted[-1:])):
            inside = False
        inside = inside or mark
        pasted.append(inside)
        inside = inside or _introduces(line)
    return pasted


def _introduces(line: str) -> bool:
    return bool(_INTRODUCES.search(line.rstrip()[-_LOOKED_AT:]))


def _is_output(line: str, margin: int) -> bool:
    if BULLET.match(line):
        return False
    bare = line.strip()
    if bare.startswith("npm ") and not bare.startswith(
        ("npm ERR", "npm WARN", "npm error", "npm warn", "npm notice")
    ):
        return False
    indented = line[margin:].startswith(("    ", "\t"))
    return (
        indented
        or bare.startswith(_MARKS)
        or bare.endswith(("{", ");"))
        or bool(_LOGGED.match(bare[:_LOOKED_AT]))
    )
