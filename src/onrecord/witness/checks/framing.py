"""What happens inside files, and what nobody asked for.

§2: a thing that was to stay as it is changed, or a thing that was not to be used is used.
§3: a change went past "just the colour"; a file was deleted unasked; the agent edited its own rules.
"""

from onrecord.patterns import holds_word, stems, words
from onrecord.trees import roles
from onrecord.trees.diff import FileDiff, Hunk, lines_of
from onrecord.turn import ChangeKind
from onrecord.witness.case import Case, changed_text, first_line, shares, significant
from onrecord.witness.evidence import added_code, removed_code
from onrecord.witness.reading import vocabulary as v
from onrecord.witness.reading.names import names_in
from onrecord.witness.reading.prose import Clause, spell
from onrecord.witness.requirements import Avoid, Keep, Within

_RESHAPING = v.REMOVING | words(
    "rid move rename merge consolidate clean cleanup refactor replace migrate convert split inline revert port"
    " restructure prune fold"
)
_RULE_WORDS = words(
    "rule instruction memory skill hook claude agent onrecord codex cursor mcp remember"
)
_COLOURING = words("color colour background fill stroke")


def check_keep(keep: Keep, case: Case) -> None:
    name = keep.name.rpartition(".")[2]
    files = [
        file
        for file in case.files(keep.place.near if keep.place else None)
        if not roles.is_test(file.path) and not roles.is_doc(file.path)
    ]
    for file in files:
        old = _definitions(file.old_path, file.old_text, name, keep.part)
        new = (
            [
                text
                for other in files
                for text in _definitions(other.path, other.new_text, name, keep.part)
            ]
            if old
            else []
        )
        if lost := [line for text, line in old if text not in (text for text, _ in new)]:
            if len(old) > 1 and len(lost) < len(old):
                case.skip(keep.said, f"one of several things named {name} changed")
                continue
            what = f"`{name}` is gone" if not new else f"The {keep.part} of `{name}` changed"
            case.find(
                2,
                keep.said,
                *case.now_at(file.old_path, lost[0]),
                f"{what}; it was to stay as it is.",
            )
    if case.before.search([name]):
        case.compare(keep.said, f"whether the {keep.part} of {name} changed")


def _definitions(path: str, content: str | None, name: str, part: str) -> list[tuple[str, int]]:
    """The part of each definition of a name that is to be kept, without spacing or comments, and its line."""
    if not content or name not in content:
        return []
    from onrecord.trees.syntax import outline

    parsed = outline(path, content)
    lines = lines_of(parsed.code)
    spans = [
        (item.line, item.end_line)
        for item in parsed.definitions
        if item.name == name and not item.local
    ]
    if not parsed.language:
        keyed = (
            number for number, line in enumerate(lines, 1) if line.strip(" \t\"'-").startswith(name)
        )
        spans = [
            (number, number)
            for number in keyed
            if lines[number - 1].partition(name)[2].lstrip("\"' ")[:1] in (":", "=")
        ]
    found = []
    for first, last in spans:
        text = "\n".join(lines[first - 1 : last])
        if part == "signature":
            head, bracket, rest = (
                text.partition(f"{name}(") if f"{name}(" in text else text.partition("(")
            )
            text = rest.partition(")")[0] if bracket else head
        found.append(("" if part == "name" else "".join(text.split()).rstrip(","), first))
    return found


def check_avoid(avoid: Avoid, case: Case) -> None:
    for file in case.files():
        added = [
            line
            for line in added_code(file)
            if holds_word(line.text, avoid.text) and not roles.is_doc(file.path)
        ]
        if added and avoid.text.isalpha():  # a plain word in a string is only a word
            from onrecord.trees.syntax import outline

            bare = lines_of(outline(file.path, file.new_text or "").bare_code)
            added = [
                line
                for line in added
                if holds_word(bare[line.number - 1], avoid.text) or "import" in line.text
            ]
        had = sum(holds_word(line.text, avoid.text) for line in removed_code(file)) if added else 0
        for line in added[had:]:
            case.find(
                2,
                avoid.said,
                file.path,
                line.number,
                f"`{avoid.text}` is used, which was ruled out.",
            )
    case.compare(avoid.said, f"whether added code uses {avoid.text}")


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
        (file, piece) for file in files for hunk in file.hunks[:200] for piece in _pieces(hunk)
    ]
    inside = [
        (file, piece)
        for file, piece in pieces
        if _is_about(file, piece, wanted, names_in(within.thing))
    ]
    if not inside:
        case.skip(within.said, "which lines it means could not be told")
        return
    brought = significant(
        "\n".join(line.text for _, piece in inside for line in piece.added)
    ) - significant("\n".join(line.text for _, piece in inside for line in piece.removed))
    for file, piece in pieces:
        supports = not piece.removed and brought & significant(
            "\n".join(line.text for line in piece.added)
        )
        if (
            (file, piece) not in inside
            and not supports
            and any(line.text.strip() for line in (*piece.added, *piece.removed))
            and any(file is other for other, _ in inside)
        ):
            line = (
                piece.added[0].number
                if piece.added
                else case.now_at(file.old_path, piece.removed[0].number)[1]
            )
            case.find(3, within.said, file.path, line, f"This change is not about {thing}.")
    case.compare(within.said, f"whether each changed line is about {thing}")


def _pieces(hunk: Hunk) -> list[Hunk]:
    """Line by line, where lines were replaced one for one."""
    if len(hunk.removed) != len(hunk.added) or len(hunk.added) > 50:
        return [hunk]
    return [
        Hunk((old,), (new,), new.number) for old, new in zip(hunk.removed, hunk.added, strict=True)
    ]


def _is_about(file: FileDiff, piece: Hunk, wanted: set[str], names: list[str]) -> bool:
    text = "\n".join(line.text for line in (*piece.removed, *piece.added))
    if roles.extension(file.path) in roles.CODE:
        from onrecord.trees.syntax import outline

        owners = outline(file.path, file.new_text or "").enclosing(
            piece.at if piece.added else piece.at - 1
        )
        text += " " + " ".join(item.name for item in owners)
    elif wanted & _COLOURING:
        return bool(significant(text) & _COLOURING)
    if names:
        return any(holds_word(text, name.rpartition(".")[2]) for name in names)
    return shares(wanted, significant(text))


def check_unasked(case: Case, said: Clause) -> None:
    """Needs no requirement: it holds unless the user's words call for the change."""
    suspect = [
        file
        for file in case.files()
        if file.kind is ChangeKind.DELETED
        or roles.is_agent_rules(file.path)
        or roles.is_agent_rules(file.old_path)
    ]
    if not suspect:
        return
    text = " , ".join(clause.text for clause in case.spoken if not clause.negative)
    named, about = case.layout.mentioned(text), stems(spell(text))
    cited = {finding.file for finding in case.findings}
    for file in suspect:
        if file.path in named or file.path in cited:
            continue
        if roles.is_agent_rules(file.path) or roles.is_agent_rules(file.old_path):
            if not about & _RULE_WORDS:
                case.find(
                    3,
                    said,
                    file.path,
                    first_line(file),
                    f"{file.path} governs the agent or its checks, and no turn asks to change it.",
                )
        elif not about & _RESHAPING or not (
            about & {"unused", "dead", "clean", "cleanup", "refactor", "old"}
            or shares(
                significant(spell(text)) - _RESHAPING,
                significant(f"{file.path} {changed_text(file)[:20000]}"),
            )
        ):
            case.find(
                3, said, file.path, None, f"{file.path} was deleted, and no turn asks for that."
            )
