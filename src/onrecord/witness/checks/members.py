"""The Xs of an "every X", listed from the tree: files, calls or definitions."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from onrecord.patterns import words
from onrecord.residue.corpus import Corpus, Mention
from onrecord.trees import roles
from onrecord.trees.diff import Tree, holding, text_of
from onrecord.trees.syntax import outline
from onrecord.witness.case import Case
from onrecord.witness.requirements import Every, Members

T = TypeVar("T")
_MOST = 2000  # members of one kind
_LONGEST_CALL = 4000  # characters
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
    assert ask.place
    present = sorted(ask.place.paths & case.after.entries.keys())
    return _some([path for path in present if not roles.is_foreign(path)], ask, case)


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
        is_call = bracket and _is_called(callee, parsed.family) and mention.in_code
        if not is_call or mention.defines:
            continue
        end = _closing(parsed.bare_code, mention.offset + len(mention.text) + len(callee))
        label = f"This call to {name}{callee}"
        member = _member(case, mention.path, mention.line, parsed.line_at(end), label)
        if "**" in member.text or "..." in member.text:
            continue  # its arguments come from elsewhere
        if ask.spared:  # an exception may name the function that the call is in
            owners = " ".join(item.name for item in parsed.enclosing(mention.line))
            member = member._replace(raw=f"{owners} {member.raw}")
        yield member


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
    for at in range(start, min(len(code), start + _LONGEST_CALL)):
        depth += (code[at] == "(") - (code[at] == ")")
        if not depth:
            return at
    return start


def _definitions(ask: Every, case: Case) -> Iterator[Member]:
    kind = "type" if ask.name == "class" else "function"
    for path in _paths(ask, case):
        parsed = outline(path, text_of(case.after, path) or "")
        if not parsed.parsed:
            continue
        for item in parsed.definitions:
            is_special = item.name.startswith("__") or item.name == "constructor"
            if item.kind != kind or item.local or is_special:
                continue
            if ask.name != "method" or item.owner:
                top = _top(case.lines(path)[1], item.line)
                yield _member(case, path, top, item.end_line, f"`{item.name}`")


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
