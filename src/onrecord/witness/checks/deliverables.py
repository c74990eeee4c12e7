"""§1 and §2: a file, a name or a piece of text that was asked for is absent, or is another."""

from fnmatch import fnmatchcase

from onrecord.patterns import Pattern, holds_word, parts, stems
from onrecord.trees import roles
from onrecord.trees.diff import FileDiff, Line, lines_of, text_of
from onrecord.turn import ChangeKind
from onrecord.witness.case import Case, first_line, significant
from onrecord.witness.evidence import added_code, code_lines, only_comments, speaks_of_comments
from onrecord.witness.reading.prose import spell
from onrecord.witness.report import Section
from onrecord.witness.requirements import Create, Name, Spelling, Touch

_INLINE_TEST = Pattern(r"#\[(?:\w+::)?test|\bassert|>>> |^\s*test[ (]", "test assert >>>")
_HOLES = Pattern(
    r"<[^<>]{1,40}>|\$?\{[^{}]{0,40}\}|%[sd]|\.\.\.|…|\b[NXY]\b|:[a-z]+\b|\$\w+|\d+",
    exact_case=True,
)
_DEFINES = Pattern(
    r"\b(?:def|function|func|fn|class|struct|interface|type|enum|const)\s{1,4}(?:\([^()]{0,60}\) )?(\w+)"
)


def check_touch(touch: Touch, case: Case) -> None:
    place, said = touch.place, touch.said
    changed = list(case.files(place.near))
    tests = not place.named and bool(stems(place.label) & {"test", "spec"})
    if changed and not (
        touch.firm and all(map(only_comments, changed)) and not speaks_of_comments(spell(said.text))
    ):
        case.compare(said, f"whether {place.label} changed (not whether the change is right)")
    elif changed:
        case.find(
            Section.SCOPE,
            said,
            changed[0].path,
            first_line(changed[0]),
            f"Only comments changed in {changed[0].path}.",
        )
        case.compare(said, f"whether {place.label} changed")
    elif not place.near and not tests:
        case.skip(said, f"{place.label} is not in the project")
    elif why := _other_way(touch, case, tests):
        case.skip(said, f"{place.label} did not change, but {why}")
    else:
        message = "No test was added or changed." if tests else f"Nothing changed in {place.label}."
        belongs = min(
            place.paths,
            default=None,
            key=lambda path: (roles.is_history(path), path.count("/"), path),
        )
        case.find(Section.SCOPE, said, belongs, None, message)
        case.compare(said, f"whether {place.label} changed")


def _other_way(touch: Touch, case: Case, tests: bool) -> str | None:
    if not touch.firm and (case.diff.files or not touch.place.named):
        return "the work may belong elsewhere"
    added = (line.text for file in case.files() for line in file.added)
    if tests and any(map(_INLINE_TEST.search, added)):
        return "a test may have been added beside the code"
    if stems(touch.place.label) & {"doc", "documentation"} and not touch.place.named:
        commented = (
            file
            for file in case.files()
            if len(added_code(file)) < sum(bool(line.text.strip()) for line in file.added)
        )
        return (
            "comments did"
            if next(commented, None) and not any("docs/" in path for path in touch.place.near)
            else None
        )
    return None


def check_create(create: Create, case: Case) -> None:
    path, said = create.path, create.said
    place = case.layout.path(path)
    present = [found for found in place.paths if found in case.after.entries]
    new = [
        file.path for file in case.files() if file.kind in (ChangeKind.ADDED, ChangeKind.RENAMED)
    ]
    others = [other for other in new if roles.name_of(other) == roles.name_of(path)]
    others = others or [other for other in new if roles.extension(other) == roles.extension(path)]
    if present and not any(case.files(place.paths)):
        case.skip(said, f"{path} was there already, and did not change")
    elif not present and (path.startswith(("/", "~", "..")) or _is_ignored(path, case)):
        case.skip(said, f"{path} would be outside what git keeps")
    else:
        case.compare(said, f"whether {path} exists (not whether its content is right)")
        if not present:
            folder = others[0].rpartition("/")[0] if others and "/" not in path else ""
            belongs = (
                f"{folder}/{path}"
                if folder and holds_word(said.sentence, roles.name_of(folder))
                else path
            )
            case.find(
                Section.SCOPE,
                said,
                belongs,
                None,
                f"{path} does not exist." + (f" {others[0]} was added." if others else ""),
            )


def _is_ignored(path: str, case: Case) -> bool:
    rules = [line.strip().strip("/") for line in lines_of(text_of(case.after, ".gitignore"))[:2000]]
    return any(
        fnmatchcase(name, rule)
        for rule in rules
        if rule.count("*") < 4
        for name in (path, *path.split("/"))
    )


def check_name(ask: Name, case: Case) -> None:
    said = ask.said
    files = _where_it_counts(ask, case)
    if ask.spelling is Spelling.TEXT and len(_fixed_part(ask.name)) < 3:
        return
    commentary = speaks_of_comments(spell(said.text)) or ask.name.startswith(("#", "//"))
    lines = {file.path: list(file.added) if commentary else added_code(file) for file in files}
    if any(
        _spelt(ask, "\n".join([path, *(line.text for line in new)])) for path, new in lines.items()
    ):
        case.compare(said, f"whether {ask.name} was added")
    elif any(file.unread for file in files):
        case.skip(said, "a changed file could not be read")
    elif _was_there(ask, case, files):
        case.skip(said, f"{ask.name} was there already")
    elif ask.spelling is Spelling.TEXT and _built_up(ask.name, lines):
        case.skip(said, "the text may be put together from pieces")
    else:
        _report(ask, case, lines)


def _where_it_counts(ask: Name, case: Case) -> list[FileDiff]:
    """A mention in the docs or a test does not make a function exist."""
    if ask.place:
        return list(case.files(ask.place.near))
    about = stems(spell(ask.said.text))
    files = [
        file
        for file in case.files()
        if not roles.is_test(file.path) or about & {"test", "spec", "fixture", "case"}
    ]
    code = [file for file in files if not roles.is_doc(file.path)]
    in_prose = ask.spelling is Spelling.TEXT or about & {
        "section",
        "doc",
        "page",
        "readme",
        "heading",
        "entry",
        "note",
    }
    return (code if code and not in_prose else files) or list(case.files())


def _spelt(ask: Name, code: str) -> bool:
    name = ask.name
    if ask.spelling is Spelling.TEXT:
        wanted, found = (
            " ".join(text.replace("\\", "").replace("'", '"').split())
            for text in (_fixed_part(name), code)
        )
        if name.startswith("/"):
            return holds_word(found, wanted.rstrip("/").rpartition("/")[2])
        if " " in name and "=" in name:
            wanted, found = wanted.replace(" ", ""), found.replace(" ", "")
        return wanted in (found if wanted != wanted.lower() else found.lower())
    last = (
        name.replace("::", ".").replace("#", ".").rpartition(".")[2].lstrip("@$")
        if ask.spelling is Spelling.NAME
        else name
    )
    if ask.spelling is Spelling.FLAG:
        pieces = parts(
            name.rpartition(".")[2] if "/" not in name and not name.startswith((".", "*")) else name
        )
        return (
            any(
                f" {' '.join(pieces)} " in f" {' '.join(parts(line))} " for line in code.split("\n")
            )
            or "".join(pieces) in code.lower()
        )
    return any(holds_word(code, first + last[1:]) for first in {last[:1].lower(), last[:1].upper()})


def _fixed_part(text: str) -> str:
    return max((piece.strip(" .!:") for piece in _HOLES.split(text)), key=len)


def _was_there(ask: Name, case: Case, files: list[FileDiff]) -> bool:
    if ask.place:
        paths = sorted(ask.place.paths)[:50]
    else:
        paths = [file.path for file in files] or case.after.search([ask.name.lstrip("-")])[:50]
    return any(
        _spelt(ask, "\n".join(code_lines(path, text_of(case.after, path)))) for path in paths
    )


def _built_up(text: str, lines: dict[str, list[Line]]) -> bool:
    wanted = significant(text)
    for line in (line.text for added in lines.values() for line in added):
        if (
            any(mark in line for mark in ("{", "%", "+", "$"))
            and '"' in line.replace("'", '"').replace("`", '"')
            and len(wanted & significant(line)) * 2 >= len(wanted) > 1
        ):
            return True
    return False


def _report(ask: Name, case: Case, lines: dict[str, list[Line]]) -> None:
    case.compare(ask.said, f"whether {ask.name} was added")
    where = f" in {ask.place.label}" if ask.place else ""
    wanted = significant(ask.name)
    spoken = " ".join(spell(clause.text) for clause in case.spoken)
    near = [
        (len(wanted & significant(other)), path, line.number, other)
        for path, added in lines.items()
        for line in added[:500]
        for other in (
            _DEFINES.all(line.text[:400])
            if ask.spelling is Spelling.NAME
            else [line.text.strip()[:80]]
        )
        if not holds_word(spoken, other)
        and (ask.spelling is Spelling.NAME or wanted & significant(other))
    ]
    if near:
        _, path, number, other = max(near, key=lambda entry: entry[0])
        case.find(
            Section.CONTENT,
            ask.said,
            path,
            number,
            f"`{ask.name}` was asked for{where}; the change has `{other}`.",
        )
    else:
        named = ask.place.paths if ask.place else case.layout.mentioned(ask.said.text)
        belongs = (
            min(named, default=None) if ask.place or len(named) == 1 else next(iter(lines), None)
        )
        case.find(
            Section.SCOPE,
            ask.said,
            belongs,
            None,
            f"`{ask.name}` was asked for{where}, and no added code has it.",
        )
