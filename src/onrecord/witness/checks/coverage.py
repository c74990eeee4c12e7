"""§1: "every X must have Y". List the members from the tree, and see which have it.

What Y looks like in code is taken from the user's words where they spell it, and otherwise from what the change did
to the members that it reached. A member that already had it is fine.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from onrecord.witness import roles
from onrecord.witness.case import Case, significant
from onrecord.witness.patterns import Pattern, holds_word, singular, stems, words
from onrecord.witness.reading.names import as_name
from onrecord.witness.reading.prose import spell
from onrecord.witness.requirements import Every
from onrecord.witness.residue_corpus import Corpus
from onrecord.witness.syntax import Definition, Outline, outline
from onrecord.witness.trees import text_of

_FILES = 2000  # read for one requirement
_ROUTE = Pattern(
    r"^\s*(?:@\w+\.(?:route|get|post|put|patch|delete)\(|(?:app|router|r|mux|api|server)\.(?:get|post|put|patch|delete|handle(?:func)?)\(\s*[\"'`]|@(?:get|post|put|patch|delete)mapping)"
)
_VERBS = words("get post put patch delete")
_NOT_REQUESTS = words("session exceptions adapters auth codes create")
_COMMENTARY = words("comment docstring doc jsdoc javadoc godoc header license licence copyright spdx shebang notice")
_GENERIC = words(
    "attribute attr param parameter argument arg call line field key check block statement entry tag decorator top explicit proper"
)
_NAMES = Pattern(r"[A-Za-z_][\w-]{2,60}")


class Member(NamedTuple):
    path: str
    first: int
    last: int
    label: str
    text: str  # without comments
    raw: str


def check_every(ask: Every, case: Case) -> None:
    found = _MEMBERS[ask.members](ask, case)
    members = [member for member in found if not _is_spared(ask, member)]
    if not members:
        case.skip(ask.said, "its members could not be listed from the words alone")
        return
    reached = [m for m in members if any(m.first <= number <= m.last for number in case.added_lines(m.path))]
    has = _test(ask, case, members, reached)
    if has is None:
        case.skip(ask.said, "what each one must have could not be told from the words or the change")
        return
    for member in members:
        missing = None if has(member) else f"{member.label} lacks {spell(ask.thing).removeprefix('have ')}."
        case.land(ask.said, member.path, member.first, missing)
    case.compare(ask.said, f"whether it reached each of {len(members)}")


def _is_spared(ask: Every, member: Member) -> bool:
    if member.path in ask.spared:
        return True
    head = member.label if ask.members in ("files", "definitions", "blocks") else f"{member.label} {member.raw[:300]}"
    own = stems(f"{head} {member.path if ask.members == 'files' else ''}")
    general = stems(f"{ask.name} {spell(ask.thing)} {ask.place.label if ask.place else ''}") | {
        "py",
        "js",
        "ts",
        "sh",
        "md",
        "skip",
    }
    for word in ask.spared:
        if member.path.endswith(f"/{word}") or (bool(wanted := stems(word) - general) and wanted <= own):
            return True
    return False


def _test(ask: Every, case: Case, members: list[Member], reached: list[Member]) -> Callable[[Member], bool] | None:
    about = stems(spell(ask.thing))
    commentary = bool(about & _COMMENTARY) or "#" in spell(ask.thing) or "//" in spell(ask.thing)

    def text(member: Member) -> str:
        return member.raw if commentary else member.text

    if ask.members == "definitions" and about & {"docstring", "jsdoc", "javadoc", "godoc", "doc", "comment"}:
        return lambda member: member.raw.split() != member.text.split()
    if ask.members == "definitions" and about & {"hint", "annotation"}:
        return lambda member: (
            member in reached
            or "->" in member.text
            or "):" not in member.text.replace("):\n", "")[:0] + member.text
            and ": " in member.text.partition("\n")[0]
        )
    written = _written(ask.thing)
    if written and (not reached or any(_has(text(member), written) for member in members)):
        return lambda member: _has(text(member), written)
    if not reached:
        return (
            (lambda _: False)
            if not case.diff.files and not any(stems(text(m)) & significant(ask.thing) for m in members)
            else None
        )
    fresh = [_fresh(member, case) for member in reached]
    shared = set.intersection(*fresh)
    cues = significant(spell(ask.thing)) - _GENERIC
    if named := {cue for cue in cues if any(cue in stems(name) for name in shared)}:
        return lambda member: member in reached or bool(named & stems(text(member)))
    marks = {name for name in shared if name.lower() not in _KEYWORDS}
    if marks and (len(reached) > 1 or ask.members == "files" or len(members) == 2):
        return lambda member: member in reached or 2 * sum(holds_word(member.raw, name) for name in marks) >= len(marks)
    if ask.members == "files" and len(reached) > 1:
        return lambda member: member in reached or bool(cues & stems(member.raw))
    return (lambda _: True) if len(reached) == len(members) else None


_KEYWORDS = words(
    "self this return const let var the and for not def function import from true false none null err nil await"
)


def _written(thing: str) -> str:
    """What the user spelt out: `set -e`, @login_required, or the key of timeout=5."""
    for token in thing.split():
        spelt = spell(token)
        key, equals, _ = spelt.partition("=")
        if equals and key.strip().replace("-", "_").isidentifier():
            return key.strip()
        if name := as_name(token):
            return name.lstrip("@")
        if token[0] in '`"':
            return spelt
    return ""


def _has(code: str, written: str) -> bool:
    if written.replace("-", "_").isidentifier():
        return holds_word(code, written)
    squashed = ["".join(text.replace("'", '"').split()).rstrip(";") for text in (written, code)]
    return squashed[0] in squashed[1]


def _fresh(member: Member, case: Case) -> set[str]:
    """The names that the change brought into a member."""
    names: set[str] = set()
    for hunk in case.diff.files[member.path].hunks:
        added = [line.text for line in hunk.added if member.first <= line.number <= member.last]
        names |= set(_NAMES.all("\n".join(added))) - set(
            _NAMES.all("\n".join(line.text for line in hunk.removed)) if added else ()
        )
    return names


def _paths(ask: Every, case: Case) -> list[str]:
    """With no place named, members are looked for in the files that the change touched."""
    paths = (
        sorted(ask.place.paths)
        if ask.place
        else [file.path for file in case.files() if not roles.is_test(file.path) and not roles.is_doc(file.path)]
    )
    return [path for path in paths if path in case.after.entries and not roles.is_foreign(path)][:_FILES]


def _member(case: Case, path: str, first: int, last: int, label: str) -> Member:
    code, raw = case.lines(path)
    return Member(path, first, last, label, "\n".join(code[first - 1 : last]), "\n".join(raw[first - 1 : last]))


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
        if (not touched or roles.extension(path) in touched) and (path in case.diff.files or not aside):
            yield _member(case, path, 1, len(case.lines(path)[1]), path)


def _calls(ask: Every, case: Case) -> Iterator[Member]:
    for mention in Corpus(case.after).find(ask.name):
        path, source = mention.path, mention.source
        if not mention.in_code or (
            path not in ask.place.paths if ask.place else roles.is_test(path) or roles.is_foreign(path)
        ):
            continue
        callee, bracket, _ = mention.after.partition("(")
        method = callee.removeprefix(".")
        if (
            not bracket
            or (callee and not (callee[0] == "." and method.isidentifier()))
            or method[:1].isupper()
            and source.outline.family != "go"
            or method in _NOT_REQUESTS
        ):
            continue
        if not any(item.offset == mention.offset for item in source.defined.get(mention.text, ())):
            end = _closing(source.outline.bare_code, mention.offset + len(mention.text) + len(callee))
            member = _member(case, path, mention.line, source.outline.line_at(end), f"This call to {ask.name}{callee}")
            if "**" not in member.text and "..." not in member.text:
                yield member._replace(
                    raw=" ".join(item.name for item in source.outline.enclosing(mention.line)) + " " + member.raw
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
                yield _member(case, path, _top(case.lines(path)[1], item.line), item.end_line, f"`{item.name}`")


def _qualifies(item: Definition, parsed: Outline, qualifiers: list[str], noun: str, case: Case) -> bool:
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
        found = case.after.search([".route(", "app.get(", "app.post(", "router.get(", "router.post(", "Mapping"])
        paths = sorted(
            {*paths, *(path for path in found[:_FILES] if roles.extension(path) in kinds and not roles.is_test(path))}
        )
    for path in paths:
        code, raw = case.lines(path)
        if any(
            ".use(" in line.text or "before_request" in line.text or "middleware" in line.text.lower()
            for line in case.diff.added(path)
        ):
            return  # one piece of middleware covers them all
        starts = [number for number, line in enumerate(code, 1) if _ROUTE.match(line[:200])]
        for start, following in zip(starts, [*starts[1:], len(code) + 1], strict=False):
            end = _top(raw, following) - 1 if following <= len(code) else len(code)
            member = _member(
                case, path, _top(raw, start), max(start, end), f"The route `{code[start - 1].strip()[:60]}`"
            )
            if not ask.name or ask.name == "api" or holds_word(code[start - 1].lower(), ask.name.strip("/`")):
                yield member
        if not starts and ask.place and not ask.name and "andler" in ask.said.text:
            yield from (
                m
                for m in _definitions(Every(ask.said, "", "function", ""), case)
                if m.path == path and ("andle" in m.label or "ResponseWriter" in m.text)
            )


def _tags(ask: Every, case: Case) -> Iterator[Member]:
    for mention in Corpus(case.after).find(ask.name, ignore_case=True):
        inside = (
            mention.path in ask.place.paths
            if ask.place
            else not (roles.is_doc(mention.path) or roles.is_test(mention.path) or roles.is_foreign(mention.path))
        )
        if inside and mention.before.endswith("<") and mention.after[:1] in (" ", ">", "/", ""):
            tag = mention.source.content[mention.offset : mention.offset + 1000].replace("=>", "==").partition(">")[0]
            yield Member(mention.path, mention.line, mention.line + tag.count("\n"), f"This <{ask.name}>", tag, tag)


def _blocks(ask: Every, case: Case) -> Iterator[Member]:
    """The entries under a key named for the members, such as `services:`, or the sections of an INI or TOML file."""
    for path in _paths(ask, case):
        if roles.extension(path) not in roles.SETTINGS | {"json"}:
            continue
        code = case.lines(path)[0]
        rows = [
            (number, len(line) - len(line.lstrip()), line.strip())
            for number, line in enumerate(code, 1)
            if line.strip()
        ]
        sections = [row for row in rows if row[2].startswith("[") and not row[1] and row[2] != "["]
        for (start, _, title), (end, *_) in zip(sections, [*sections[1:], (len(code) + 1,)], strict=False):
            if ask.name == "section" or ask.name in stems(title):
                yield _member(case, path, start, end - 1, title)
        parent = next(
            (
                at
                for at, row in enumerate(rows[:-1])
                if singular(row[2].strip('":{[ ').lower()) == ask.name and rows[at + 1][1] > row[1]
            ),
            None,
        )
        if parent is not None:
            depth = rows[parent + 1][1]
            stop = next((row[0] for row in rows[parent + 1 :] if row[1] < depth), len(code) + 1)
            heads = [row for row in rows[parent + 1 :] if row[0] < stop and row[1] == depth and row[2][0] not in "}]"]
            for (start, _, title), (end, *_) in zip(heads, [*heads[1:], (stop,)], strict=True):
                yield _member(case, path, start, end - 1, f"`{title.strip(':{ ')[:60] or ask.name}`")


_MEMBERS = {
    "files": _files,
    "calls": _calls,
    "definitions": _definitions,
    "routes": _routes,
    "tags": _tags,
    "blocks": _blocks,
}
