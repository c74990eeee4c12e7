"""What happens inside files.

§2: a thing that was to stay as it is changed, or a thing that was not to be used is used.
§3: a change went past "just the colour".
"""

import re
from collections.abc import Iterable, Sequence

from onrecord.patterns import holds_word, words
from onrecord.trees import roles
from onrecord.trees.diff import FileDiff, Hunk, Line, lines_of, text_of
from onrecord.trees.syntax import outline
from onrecord.turn import ChangeKind
from onrecord.witness.case import Case, shares, significant
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import names_in
from onrecord.witness.reading.prose import spell
from onrecord.witness.report import Section
from onrecord.witness.requirements import Avoid, Keep, Part, Within

_HUNKS = 200  # of one file, compared with a limiter
_PAIRED = 50  # lines of a hunk that are compared one for one
_FILES = 50  # searched for a definition
_COLOURING = words("color colour background fill stroke")


def check_keep(keep: Keep, case: Case) -> None:
    name = keep.name.rpartition(".")[2]
    files = [
        file
        for file in case.files(keep.place.near if keep.place else None)
        if _defines_things(file.path)
    ]
    now = {
        text
        for file in files
        for text, _ in _definitions(file.path, file.new_text, name, keep.part)
    }
    compared = False
    for file in files:
        old = _definitions(file.old_path, file.old_text, name, keep.part)
        lost = [line for text, line in old if text not in now]
        if lost and len(lost) < len(old):
            case.skip(keep.said, f"one of several things named {name} changed")
            return
        if lost:
            what = f"The {keep.part} of `{name}` changed" if now else f"`{name}` is gone"
            place = case.now_at(file.old_path, lost[0])
            case.find(Section.CONTENT, keep.said, *place, f"{what}; it was to stay as it is.")
        compared = compared or bool(old)
    untouched = (
        path for path in case.before.search([name])[:_FILES] if path not in case.diff.files
    )
    if compared or any(
        _definitions(path, text_of(case.before, path), name, keep.part) for path in untouched
    ):
        case.compare(keep.said, f"whether the {keep.part} of {name} changed")
    else:
        case.skip(keep.said, f"the {keep.part} of {name} was not found")


def _defines_things(path: str) -> bool:
    return not roles.is_test(path) and not roles.is_doc(path)


def _definitions(path: str, content: str | None, name: str, part: Part) -> list[tuple[str, int]]:
    """The part of each definition of a name that is to be kept, without spacing or comments, and its line."""
    if not content or name not in content:
        return []
    parsed = outline(path, content)
    lines = lines_of(parsed.code)
    named = [item for item in parsed.definitions if item.name == name and not item.local]
    if part is Part.SIGNATURE:
        found = [(parsed.code[slice(*item.head)], item.line) for item in named if item.head]
    elif parsed.parsed:
        found = [("\n".join(lines[item.line - 1 : item.end_line]), item.line) for item in named]
    else:
        found = [(line, number) for number, line in enumerate(lines, 1) if _sets(line, name)]
    if part is Part.NAME:
        return [("", line) for _, line in found]
    return [
        ("".join(text.split()).replace(",)", ")").replace("'", '"').rstrip(","), line)
        for text, line in found
    ]


def _sets(line: str, name: str) -> bool:
    before, found, after = line.partition(name)
    return bool(found) and not before.strip(" \t\"'-") and after.lstrip("\"' ")[:1] in (":", "=")


def check_avoid(avoid: Avoid, case: Case) -> None:
    for file in case.files():
        if roles.is_doc(file.path):
            continue
        had = len(_uses(avoid.text, file.old_path, file.old_text, file.removed))
        for line in _uses(avoid.text, file.path, file.new_text, file.added)[had:]:
            message = f"`{avoid.text}` is used, which was ruled out."
            case.find(Section.CONTENT, avoid.said, file.path, line.number, message)
    case.compare(avoid.said, f"whether added code uses {avoid.text}")


def _uses(banned: str, path: str, content: str | None, lines: Sequence[Line]) -> list[Line]:
    """A comment that only speaks of a thing does not use it, but a linter's directive does."""
    word = banned.lstrip("#/ ")
    holding = [line for line in lines if holds_word(line.text, word)]
    if not holding:
        return []
    parsed = outline(path, content or "")
    code = lines_of(parsed.bare_code if word.isalpha() else parsed.code)
    with_strings = lines_of(parsed.code)
    directive = re.compile(
        rf"(?:#|//|/\*|--|<!--)\s*(?:\w+: ?|@)?{re.escape(word)}(?:\s*$|[-:\[]|\s+(?:\*/|--|[#:\[]))"
    )
    is_directive = word != banned or not word.isidentifier()
    return [
        line
        for line in holding
        if holds_word(code[line.number - 1], banned)
        or "import" in with_strings[line.number - 1].split()
        or directive.search(line.text)
        or (is_directive and re.search(rf"(?:#|//|/\*)\s*@?{re.escape(word)}", line.text))
    ]


def check_within(within: Within, case: Case) -> None:
    thing = spell(within.thing)
    wanted = (
        significant(thing)
        - v.EDITING
        - (significant(within.place.label) if within.place else set())
    )
    wanted |= _COLOURING if wanted & {"color", "colour"} else set()
    files = [
        file
        for file in case.files(within.place.near if within.place else None)
        if not roles.is_test(file.path) and file.kind is ChangeKind.MODIFIED
    ]
    pieces = [
        (file, piece) for file in files for hunk in file.hunks[:_HUNKS] for piece in pieces_of(hunk)
    ]
    names = names_in(within.thing)
    inside: list[tuple[FileDiff, Hunk]] = []
    outside: list[tuple[FileDiff, Hunk]] = []
    for file, piece in pieces:
        (inside if _is_about(file, piece, wanted, names) else outside).append((file, piece))
    if not inside:
        case.skip(within.said, "which lines it means could not be told")
        return
    brought = _words_in(line for _, piece in inside for line in piece.added)
    brought -= _words_in(line for _, piece in inside for line in piece.removed)
    concerned = {file.path for file, _ in inside}
    for file, piece in outside:
        supports = not piece.removed and brought & _words_in(piece.added)
        is_blank = not any(line.text.strip() for line in (*piece.added, *piece.removed))
        if supports or is_blank or file.path not in concerned:
            continue
        if piece.added:
            number: int | None = piece.added[0].number
        else:
            number = case.now_at(file.old_path, piece.removed[0].number)[1]
        message = f"This change is not about {thing}."
        case.find(Section.FRAMING, within.said, file.path, number, message)
    case.compare(within.said, f"whether each changed line is about {thing}")


def _words_in(lines: Iterable[Line]) -> set[str]:
    return significant("\n".join(line.text for line in lines))


def pieces_of(hunk: Hunk) -> list[Hunk]:
    """Line by line, where lines were replaced one for one."""
    if len(hunk.removed) != len(hunk.added) or len(hunk.added) > _PAIRED:
        return [hunk]
    return [
        Hunk((old,), (new,), new.number) for old, new in zip(hunk.removed, hunk.added, strict=True)
    ]


def _is_about(file: FileDiff, piece: Hunk, wanted: set[str], names: list[str]) -> bool:
    text = "\n".join(line.text for line in (*piece.removed, *piece.added))
    if roles.extension(file.path) in roles.CODE:
        owners = outline(file.path, file.new_text or "").enclosing(
            piece.at if piece.added else piece.at - 1
        )
        text += " " + " ".join(item.name for item in owners)
    elif wanted & _COLOURING:
        return bool(significant(text) & _COLOURING)
    if names:
        return any(holds_word(text, name.rpartition(".")[2]) for name in names)
    return shares(wanted, significant(text))
