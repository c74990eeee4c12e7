"""The Xs of an "every X", listed from the tree: files, calls or definitions."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from onrecord.patterns import words
from onrecord.residue.corpus import Corpus, Mention
from onrecord.trees import roles
from onrecord.trees.diff import Tree, holding, text_of
from onrecord.trees.syntax import Definition, Outline, outline
from onrecord.witness.case import Case
from onrecord.witness.requirements import Every, Members

T = TypeVar("T")
_MOST = 2000  # members of one kind
_NOT_REQUESTS = words("session exceptions adapters auth codes create")
GENERIC = words(
    "attribute attr param parameter argument arg call line field key check block statement entry tag decorator top"
    " explicit proper"
)


class Member(NamedTuple):
    path: str
    first: int
    last: int
    label: str
    text: str  # without comments
    raw: str


def is_reached(member: Member, case: Case) -> bool:
    return not case.added_lines(member.path).isdisjoint(range(member.first, member.last + 1))


def _paths(ask: Every, case: Case) -> list[str]:
    """With no place named, members are looked for in the files that the change touched."""
    paths = (
        sorted(ask.place.paths)
        if ask.place
        else [
            file.path
            for file in case.files()
            if not roles.is_test(file.path) and not roles.is_doc(file.path)
        ]
    )
    return _some(
        [path for path in paths if path in case.after.entries and not roles.is_foreign(path)],
        ask,
        case,
    )


def _member(case: Case, path: str, first: int, last: int, label: str) -> Member:
    code, raw = case.lines(path)
    return Member(
        path,
        first,
        last,
        label,
        "\n".join(code[first - 1 : last]),
        "\n".join(raw[first - 1 : last]),
    )


def _files(ask: Every, case: Case) -> Iterator[Member]:
    paths = [path for path in _paths(ask, case) if (text_of(case.after, path) or "").strip()]
    touched = {roles.extension(path) for path in paths if path in case.diff.files}
    for path in paths:
        aside = (
            roles.name_of(path).startswith(("__init__.", "readme", ".git"))
            or roles.is_changelog(path)
            or (
                roles.is_test(path)
                and "test" not in ask.said.text
                and not any(roles.is_test(other) for other in case.diff.files)
            )
        )
        if (not touched or roles.extension(path) in touched) and (
            path in case.diff.files or not aside
        ):
            yield _member(case, path, 1, len(case.lines(path)[1]), path)


def _calls(ask: Every, case: Case) -> Iterator[Member]:
    name = ask.name
    for mention in _mentions(name, ask, case):
        callee, bracket, _ = mention.after.partition("(")
        parsed = mention.source.outline
        if not (bracket and _is_called(callee, parsed.family) and mention.in_code):
            continue
        if not any(
            item.offset == mention.offset for item in mention.source.defined.get(mention.text, ())
        ):
            end = _closing(parsed.bare_code, mention.offset + len(mention.text) + len(callee))
            member = _member(
                case,
                mention.path,
                mention.line,
                parsed.line_at(end),
                f"This call to {name}{callee}",
            )
            if "**" not in member.text and "..." not in member.text:
                owners = (
                    " ".join(item.name for item in parsed.enclosing(mention.line))
                    if ask.spared
                    else ""
                )
                yield member._replace(raw=f"{owners} {member.raw}")


def _is_called(suffix: str, family: str | None) -> bool:
    """`requests.get(` is a request, and `requests.Session(` is not."""
    method = suffix.removeprefix(".")
    if not suffix:
        return True
    return (
        suffix[0] == "."
        and method.isidentifier()
        and method not in _NOT_REQUESTS
        and (family == "go" or method[0].islower())
    )


def _closing(code: str, start: int) -> int:
    depth = 0
    for at in range(start, min(len(code), start + 4000)):
        depth += (code[at] == "(") - (code[at] == ")")
        if not depth:
            return at
    return start


def _definitions(ask: Every, case: Case) -> Iterator[Member]:
    *qualifiers, noun = ask.name.split()
    for path in _paths(ask, case):
        parsed = outline(path, text_of(case.after, path) or "")
        if not parsed.parsed:
            continue
        for item in parsed.definitions:
            if (
                item.kind == ("type" if noun in ("class", "struct") else "function")
                and not item.local
                and _qualifies(item, parsed, qualifiers, noun, case)
            ):
                yield _member(
                    case,
                    path,
                    _top(case.lines(path)[1], item.line),
                    item.end_line,
                    f"`{item.name}`",
                )


def _qualifies(
    item: Definition, parsed: Outline, qualifiers: list[str], noun: str, case: Case
) -> bool:
    line = case.lines(parsed.path)[0][item.line - 1].strip()
    if (
        item.name.startswith("__")
        or item.name == "constructor"
        or (noun == "method" and not item.owner and parsed.family != "go")
    ):
        return False
    if "test" in qualifiers:
        return item.name.lower().startswith("test")
    if not qualifiers:
        return True
    exported = {
        "go": item.name[0].isupper(),
        "rust": line.startswith("pub "),
        "java": "public " in line,
        "javascript": line.startswith("export") or (noun == "method" and "private " not in line),
    }
    return exported.get(parsed.family or "", not item.name.startswith("_")) and not (
        "top-level" in qualifiers and item.owner
    )


def _top(lines: list[str], first: int) -> int:
    """Where a definition's decorators and comments begin."""
    while first > 1 and lines[first - 2].strip().startswith(("@", "#", "//", "/*", "*")):
        first -= 1
    return first


MEMBERS = {Members.FILES: _files, Members.CALLS: _calls, Members.DEFINITIONS: _definitions}


class _Part:
    """A tree that is searched in a few files only."""

    def __init__(self, tree: Tree, paths: frozenset[str]) -> None:
        self.entries = {path: tree.entries[path] for path in paths if path in tree.entries}
        self.read, self.size = tree.read, tree.size

    def search(self, words: Iterable[str], *, ignore_case: bool = False) -> list[str]:
        return holding(self, self.entries, words, ignore_case)


def _mentions(name: str, ask: Every, case: Case) -> list[Mention]:
    corpus = Corpus(_Part(case.after, ask.place.paths) if ask.place else case.after)
    found = corpus.find(name)
    return _some(
        [m for m in found if ask.place or not (roles.is_test(m.path) or roles.is_foreign(m.path))],
        ask,
        case,
    )


def _some(found: list[T], ask: Every, case: Case) -> list[T]:
    if len(found) > _MOST:
        case.skip(ask.said, f"only the first {_MOST:,} of {len(found):,} places were looked at")
    return found[:_MOST]
