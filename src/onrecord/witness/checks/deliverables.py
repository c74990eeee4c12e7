"""§1 and §2: a file or a name that was asked for is absent, or is another."""

from fnmatch import fnmatchcase

from onrecord.patterns import Pattern, holds_word, parts, stems, words
from onrecord.trees import roles
from onrecord.trees.diff import FileDiff, Line, lines_of, text_of
from onrecord.witness.case import Case, first_line
from onrecord.witness.evidence import (
    SEARCHED,
    added_code,
    code_lines,
    only_comments,
    speaks_of_comments,
)
from onrecord.witness.reading.prose import spell
from onrecord.witness.report import Section
from onrecord.witness.requirements import Create, Name, Touch

_INLINE_TEST = Pattern(r"#\[(?:\w+::)?test|\bassert|>>> |^\s*test[ (]", "test assert >>>")
_DEFINES = Pattern(
    r"\b(?:def|function|func|fn|class|struct|interface|type|enum|const)\s{1,4}(?:\([^()]{0,60}\) )?(\w+)"
)
_OF_TESTS = words("test spec fixture case")
_OF_DOCS = words("section doc page readme heading entry note")
_IGNORE_RULES = 2000
_FILES = 50  # searched for a name that may have been there already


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
    if present and not any(case.files(place.paths)):
        case.skip(said, f"{path} was there already, and did not change")
    elif not present and (path.startswith(("/", "~", "..")) or _is_ignored(path, case)):
        case.skip(said, f"{path} would be outside what git keeps")
    else:
        case.compare(said, f"whether {path} exists (not whether its content is right)")
        if not present:
            case.find(Section.SCOPE, said, path, None, f"{path} does not exist.")


def _is_ignored(path: str, case: Case) -> bool:
    rules = [
        line.strip().strip("/")
        for line in lines_of(text_of(case.after, ".gitignore"))[:_IGNORE_RULES]
    ]
    return any(
        fnmatchcase(name, rule)
        for rule in rules
        if rule.count("*") < 4
        for name in (path, *path.split("/"))
    )


def check_name(ask: Name, case: Case) -> None:
    said = ask.said
    files = _where_it_counts(ask, case)
    commentary = speaks_of_comments(spell(said.text)) or ask.name.startswith("#")
    lines = {file.path: list(file.added) if commentary else added_code(file) for file in files}
    added = ("\n".join([path, *(line.text for line in new)]) for path, new in lines.items())
    if any(_has_name(code, ask) for code in added):
        case.compare(said, f"whether {ask.name} was added")
    elif any(file.unread for file in files):
        case.skip(said, "a changed file could not be read")
    elif _was_there(ask, case, files):
        case.skip(said, f"{ask.name} was there already")
    else:
        case.compare(said, f"whether {ask.name} was added")
        _report_absent(ask, case, lines)


def _where_it_counts(ask: Name, case: Case) -> list[FileDiff]:
    """A mention in the docs or a test does not make a function exist."""
    if ask.place:
        return list(case.files(ask.place.near))
    about = stems(spell(ask.said.text))
    files = [file for file in case.files() if not roles.is_test(file.path) or about & _OF_TESTS]
    code = [file for file in files if not roles.is_doc(file.path) or about & _OF_DOCS]
    return code or files or list(case.files())


def _has_name(code: str, ask: Name) -> bool:
    last = ask.name.replace("::", ".").replace("#", ".").rpartition(".")[2].lstrip("@$")
    if ask.exact:
        return any(
            holds_word(code, first + last[1:]) for first in (last[0].lower(), last[0].upper())
        )
    pieces = parts(last)
    return (
        "".join(pieces) in code.lower() or f" {' '.join(pieces)} " in f" {' '.join(parts(code))} "
    )


def _was_there(ask: Name, case: Case, files: list[FileDiff]) -> bool:
    if ask.place:
        paths = sorted(ask.place.paths)[:_FILES]
    else:
        paths = [file.path for file in files] or case.after.search([ask.name.lstrip("-")])[:_FILES]
    return any(
        _has_name("\n".join(code_lines(path, text_of(case.after, path))), ask) for path in paths
    )


def _report_absent(ask: Name, case: Case, lines: dict[str, list[Line]]) -> None:
    """Cite a new definition that nobody named, if there is one, and otherwise where the name belongs."""
    asked = f"`{ask.name}` was asked for" + (f" in {ask.place.label}" if ask.place else "")
    spoken = " ".join(spell(clause.text) for clause in case.spoken)
    unnamed = (
        (path, line.number, name)
        for path, added in lines.items()
        for line in added
        for name in _DEFINES.all(line.text[:SEARCHED])
        if not holds_word(spoken, name)
    )
    if ask.exact and (other := next(unnamed, None)):
        path, number, name = other
        case.find(Section.CONTENT, ask.said, path, number, f"{asked}; the change has `{name}`.")
    else:
        belongs = min(ask.place.paths if ask.place else lines, default=None)
        case.find(Section.SCOPE, ask.said, belongs, None, f"{asked}, and no added code has it.")
