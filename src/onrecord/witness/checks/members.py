"""The Xs of an "every X", listed from the tree: files, calls, definitions, routes, tags or blocks of settings."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from onrecord.patterns import Pattern, holds_word, singular, stems, words
from onrecord.residue.corpus import Corpus, Mention
from onrecord.trees import roles
from onrecord.trees.diff import Tree, holding, text_of
from onrecord.trees.syntax import Definition, Outline, outline
from onrecord.turn import ChangeKind
from onrecord.witness.case import Case, significant
from onrecord.witness.reading.places import Place
from onrecord.witness.reading.prose import spell
from onrecord.witness.requirements import Every

T = TypeVar("T")
_MOST = 2000  # members of one kind
_ROUTE = Pattern(
    r"^\s*(?:@\w+\.(?:route|get|post|put|patch|delete)\(|(?:app|router|r|mux|api|server)\."
    r"(?:get|post|put|patch|delete|handle(?:func)?)\(\s*[\"'`]|@(?:get|post|put|patch|delete)mapping)"
)
_CLIENTS = Pattern(
    r"\b(requests|httpx|axios|fetch|urlopen|http|client|session|cursor|conn|db|subprocess)(?:\.\w+)?\(",
    exact_case=True,
)
_MIDDLEWARE = Pattern(r"\.use\(|before_request|before_action|middleware")
_HANDLES = Pattern(
    r"^\W*(?:func|def|function|async|export|pub)\b.{0,40}?(?:handle\w*\(|\(.{0,20}ResponseWriter|\(request\b"
    r"|\(req\b.{0,20}res\b)"
)
_NOT_REQUESTS = words("session exceptions adapters auth codes create")
_ONE_A_FILE = words(
    "report query manifest deployment service template environment env guide post chapter recipe unit job"
)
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
    found = list(_calls_to(ask.name, ask, case)) if ask.name else []
    if not found and (callee := _changed_callee(ask, case)):
        found = list(_calls_to(callee, ask, case))
    yield from found


def _changed_callee(ask: Every, case: Case) -> str | None:
    """For "every HTTP call": the one library that the change's own calls go to."""
    cues = significant(spell(ask.thing)) - GENERIC
    lines = [line.text[:400] for path in _paths(ask, case) for line in case.diff.added(path)]
    called = {name for line in lines if cues & stems(line) for name in _CLIENTS.all(line)}
    return called.pop() if len(called) == 1 else None


def _calls_to(name: str, ask: Every, case: Case) -> Iterator[Member]:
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
        for item in parsed.definitions if parsed.parsed else ():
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


def _routes(ask: Every, case: Case) -> Iterator[Member]:
    paths = _paths(ask, case)
    if not ask.place:
        kinds = {roles.extension(path) for path in paths}
        found = case.after.search(
            [".route(", "app.get(", "app.post(", "router.get(", "router.post(", "Mapping"]
        )
        paths = sorted(
            {
                *paths,
                *(p for p in found[:_MOST] if roles.extension(p) in kinds and not roles.is_test(p)),
            }
        )
    if any(_MIDDLEWARE.search(line.text[:400]) for file in case.files() for line in file.added):
        return  # one piece of middleware may cover them all
    for path in paths:
        routes = [
            route
            for route in _routes_in(path, case)
            if ask.name in ("", "api", "http")
            or holds_word(route.label.lower(), ask.name.strip("/`"))
        ]
        handlers = (
            _definitions(Every(ask.said, "", "function", "", case.layout.path(path)), case)
            if ask.name in ("", "api", "http")
            else ()
        )
        handling = [
            member for member in handlers if _HANDLES.search(member.text.partition("{")[0][:300])
        ]
        yield from (
            handling
            if handling
            and not any(m.path in case.diff.files and is_reached(m, case) for m in routes)
            else routes
        )


def _routes_in(path: str, case: Case) -> Iterator[Member]:
    code, raw = case.lines(path)
    starts = [number for number, line in enumerate(code, 1) if _ROUTE.match(line[:200])]
    for start, following in pairwise([*starts, len(code) + 1]):
        end = _top(raw, following) - 1 if following <= len(code) else len(code)
        yield _member(
            case,
            path,
            _top(raw, start),
            max(start, end),
            f"The route `{code[start - 1].strip()[:60]}`",
        )


def _tags(ask: Every, case: Case) -> Iterator[Member]:
    for mention in _mentions(
        "a" if ask.name == "external" else ask.name, ask, case, ignore_case=True
    ):
        opens = mention.before.endswith("<") and mention.after[:1] in (" ", ">", "/", "")
        if opens and (ask.place or not roles.is_doc(mention.path)):
            tag = (
                mention.source.content[mention.offset : mention.offset + 1000]
                .replace("=>", "==")
                .partition(">")[0]
            )
            last = mention.line + tag.count("\n")
            if ask.name != "external" or "://" in tag:
                yield Member(mention.path, mention.line, last, f"This <{mention.text}>", tag, tag)


def _blocks(ask: Every, case: Case) -> Iterator[Member]:
    """Blocks of settings; or else files, where the change shows that each member is one."""
    if found := [*_settings(ask, case), *_classes(ask, case)]:
        yield from found
        return
    changed = [
        file.path
        for file in case.files(ask.place.paths if ask.place else None)
        if file.kind is ChangeKind.MODIFIED
    ]
    kinds = {(path.rpartition("/")[0], roles.extension(path)) for path in changed}
    if len(changed) > 1 and len(kinds) == 1:
        folder, ending = kinds.pop()
        if folder and (
            ask.name in stems(folder)
            or (ask.name in _ONE_A_FILE and ending not in roles.CODE - {"sql", "sh"})
        ):
            yield from _files(replace(ask, place=case.layout.path(f"{folder}/*.{ending}")), case)


def _settings(ask: Every, case: Case) -> Iterator[Member]:
    """The entries under a key named for the members, such as `services:`, or the sections of an INI or TOML file."""
    for path in _paths(ask, case):
        code = (
            case.lines(path)[0]
            if roles.extension(path) in roles.SETTINGS | {"json", "tf", "conf"}
            else []
        )
        sections = [
            number
            for number, line in enumerate(code, 1)
            if line.startswith("[") and line.strip() != "["
        ]
        for start, end in pairwise([*sections, len(code) + 1]):
            if ask.name == "section" or ask.name in stems(code[start - 1]):
                yield _member(case, path, start, end - 1, code[start - 1].strip())
        opened = [
            number
            for number, line in enumerate(code, 1)
            if line.rstrip().endswith("{") and line[0].isalpha()
        ]
        for start, end in pairwise([*opened, len(code) + 1]):
            if code[start - 1].startswith(f"{ask.name} "):
                yield _member(case, path, start, end - 1, f"`{code[start - 1].strip('{ ')[:60]}`")
        for start, end in pairwise(_entries(code, ask.name)):
            yield _member(
                case, path, start, end - 1, f"`{code[start - 1].strip(':{ ')[:60] or ask.name}`"
            )


def _entries(code: list[str], name: str) -> list[int]:
    """The first line of each entry under the key of this name, and the line after the last."""
    rows = [
        (number, len(line) - len(line.lstrip()), line.strip())
        for number, line in enumerate(code, 1)
        if line.strip()
    ]
    for at, (parent, child) in enumerate(pairwise(rows)):
        if singular(parent[2].strip('":{[ ').lower()) == name and child[1] > parent[1]:
            stop = next(
                (number for number, depth, _ in rows[at + 1 :] if depth < child[1]), len(code) + 1
            )
            inside = (row for row in rows[at + 1 :] if row[0] < stop)
            return [
                *(
                    number
                    for number, depth, text in inside
                    if depth == child[1] and text[0] not in "}]"
                ),
                stop,
            ]
    return []


MEMBERS = {
    "files": _files,
    "calls": _calls,
    "definitions": _definitions,
    "routes": _routes,
    "tags": _tags,
    "blocks": _blocks,
}


class _Part:
    """A tree that is searched in a few files only."""

    def __init__(self, tree: Tree, paths: frozenset[str]) -> None:
        self.entries = {path: tree.entries[path] for path in paths if path in tree.entries}
        self.read, self.size = tree.read, tree.size

    def search(self, words: Iterable[str], *, ignore_case: bool = False) -> list[str]:
        return holding(self, self.entries, words, ignore_case)


def _mentions(name: str, ask: Every, case: Case, *, ignore_case: bool = False) -> list[Mention]:
    corpus = Corpus(_Part(case.after, ask.place.paths) if ask.place else case.after)
    found = corpus.find(name, ignore_case=ignore_case)
    return _some(
        [m for m in found if ask.place or not (roles.is_test(m.path) or roles.is_foreign(m.path))],
        ask,
        case,
    )


def _some(found: list[T], ask: Every, case: Case) -> list[T]:
    if len(found) > _MOST:
        case.skip(ask.said, f"only the first {_MOST:,} of {len(found):,} places were looked at")
    return found[:_MOST]


def _classes(ask: Every, case: Case) -> Iterator[Member]:
    """ "Every model": the classes of models.py that have the same bases as those that the change reached."""
    paths = frozenset(path for path in _paths(ask, case) if ask.name in stems(roles.name_of(path)))
    found = (
        list(_definitions(Every(ask.said, "", "class", "", Place("", paths, paths)), case))
        if paths
        else []
    )
    bases = {
        member: member.text.partition("class ")[2]
        .partition("\n")[0]
        .partition(member.label.strip("`"))[2]
        for member in found
    }
    reached = {bases[member] for member in found if is_reached(member, case)}
    for member in found:
        if bases[member] in reached and member.label not in ("`Meta`", "`Config`", "`Base`"):
            yield member
