"""Values that a change took off a list: an enum, a constant, a folder of like things, a build file's tasks."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from onrecord.residue import vocabulary as words
from onrecord.residue.corpus import (
    Corpus,
    FileRole,
    Mention,
    Residue,
    ResidueKind,
    SourceFile,
    holds,
    is_aside,
    is_history,
)
from onrecord.trees.diff import Diff
from onrecord.trees.roles import is_test
from onrecord.trees.syntax import Definition

_SCHEMAS = (".yml", ".yaml", ".json")
_COMMANDS = "commands"
_LINE = 600  # characters; longer lines are data
_FEWEST_BESIDE, _MOST_BESIDE = 2, 6  # old siblings that a member must stand among
_COLLECTION = re.compile(
    r"""[^={\n]*=\s*(?:[\[{|]|\(\s*["']|&\[|["'][\w.-]+["']\s*[|,]|map\[|new |array\(|"""
    r"(?:\w+\.)?(?:Literal|frozenset|set|tuple|freeze|enum|of|asList|listOf|setOf)[\[(])"
)
_JOINT = r"""[`'"*]*(?: ?[,|/] ?(?:or |and )?| or | and )[`'"*]*"""
_RUN = re.compile(rf"\w[\w.+-]*+(?>(?:{_JOINT}\w[\w.+-]*+)*)")
_COMMAND = re.compile(
    r"""(?:\badd_parser\(|\.command\((?:name=)?|\bUse: {1,20})\s{0,40}["']([a-z][\w-]{1,39})["' ]"""
)
_DECORATED = re.compile(r"\.command\(\)\n(?:[ @)].{0,300}\n){0,30}?def (\w+)")
_SCHEMA_ENUM = re.compile(
    r"""([\w-]{1,60})"?:[ {]{0,2}\n(?:.{0,80}\btype"?:.{0,40}\n)? {0,80}"?(?:enum|choices|options)"?:"""
    r"( ?\[[^\]]{0,2000}|(?:\n {0,80}- [^\n:]{1,60}(?=\n|$)){1,200})"
)
_BARE_KEY = re.compile(r"[{,]\s*+([A-Z][A-Z0-9_]{1,60}): ")
_VALUE = re.compile(r"""(["'])([A-Za-z][\w.+-]{0,39})\1""")


def gone_tasks(diff: Diff) -> dict[str, str]:
    """`make lint` or `npm run lint` -> the file that had it. A task that any changed file still has is not gone."""
    had: dict[str, str] = {}
    has: set[str] = set()
    for file in diff.files.values():
        if file.new_text:
            had |= dict.fromkeys(_tasks(file.old_path, file.old_text or ""), file.old_path)
        has.update(_tasks(file.path, file.new_text or ""))
    return {task: path for task, path in had.items() if task not in has}


def _tasks(path: str, content: str) -> list[str]:
    if path.lower().endswith(("makefile", ".mk")):
        rules = re.findall(r"^(\w[\w -]{0,200}):(?!:?=)", content, re.M)
        return [f"make {target}" for rule in rules for target in rule.split()]
    scripts = (
        re.search(r'"scripts": ?\{((?>(?:[^"}]|"(?>(?:[^"\\]|\\.)*)")*))', content)
        if path.endswith("package.json")
        else None
    )
    names = re.findall(r'"([\w:-]{1,80})": ?"', scripts[1]) if scripts else []
    return [f"{tool} {name}" for name in names for tool in ("npm run", "pnpm run", "yarn run")]


def stale_tasks(tasks: dict[str, str], after: Corpus) -> Iterator[Residue]:
    for task, path in tasks.items():
        folder, name = posixpath.split(path)
        others = set(after.resolver.ending(name)) - {path}
        if any(
            task in _tasks(other, source.content)
            for other in others
            if (source := after.source(other))
        ):
            continue
        for mention in after.find(task):
            run = (
                not mention.in_prose
                and not re.match(r"[:-]\w", mention.after)
                and mention.path.startswith(folder)
            )
            if run and not mention.tells_of_the_past:
                yield mention.residue(
                    mention.kind(ResidueKind.EXAMPLE), task, f"`{task}` was removed from {path}."
                )


class ListMember(NamedTuple):
    value: str
    siblings: frozenset[str]  # those that stay
    of: str
    staying: int  # fewer than the siblings where a member has both a name and a value


def gone_members(
    diff: Diff, before: Corpus, after: Corpus, paths: dict[str, str | None]
) -> list[ListMember]:
    found = list(_gone_from_folders(paths, after))
    written: set[str] = set()
    for file in diff.files.values():
        old, new = before.source(file.old_path), after.source(file.path)
        if (
            not new
            or not (new.role is FileRole.CODE or new.path.endswith(_SCHEMAS))
            or is_aside(new.path)
            or is_history(new.path)
        ):
            continue
        if new.role is FileRole.CODE:
            written.update(
                value[2] for line in file.added for value in _VALUE.finditer(line.text[:_LINE])
            )
        if not old or not file.removed:
            continue
        has = _collections(new)
        members = Counter(item.owner for item in new.outline.definitions if item.kind == "member")
        for name, values in _collections(old).items():
            if siblings := frozenset(values & has.get(name, set())):
                found += [
                    ListMember(
                        value, siblings, f"`{name}` in {file.path}", members[name] or len(siblings)
                    )
                    for value in sorted(values - has[name])
                    if not _still_in(new, name, value)
                ]
    return [member for member in found if member.value not in written]


def _still_in(source: SourceFile, collection: str, value: str) -> bool:
    """It is in the same definition in another way: as a value, where it was a key."""
    code = source.outline.code
    # A key may be bare.
    form = value if value.isupper() and source.outline.family == "javascript" else f'"{value}"'
    return any(
        holds(code[item.offset : item.end], form) for item in source.defined.get(collection, ())[:1]
    )


def _collections(source: SourceFile) -> dict[str, set[str]]:
    """The members of each enum, and the short strings in each constant or union of literals."""
    found: dict[str, set[str]] = defaultdict(set)
    if source.role is not FileRole.CODE:
        if re.search("enum|choices|options", source.content):
            for name, listed in _SCHEMA_ENUM.findall(source.outline.code):
                found[name].update(re.findall(r"[A-Za-z][\w.+-]*", listed))
        return found
    found[_COMMANDS] = {*_COMMAND.findall(source.outline.code)}
    found[_COMMANDS].update(
        name.replace("_", "-") for name in _DECORATED.findall(source.outline.code)
    )
    for item in source.outline.definitions:
        if item.kind == "member" and item.owner:
            found[item.owner] |= {item.name, *_values(source, item)}
        elif typed := _go_constant(source, item):
            found[typed[1]].add(typed[2])
        elif (
            not item.local
            and item.kind != "function"
            and not item.name.startswith("__")
            and _is_a_collection(source, item)
        ):
            found[item.name] |= _values(source, item)
    for choices in re.finditer(
        r"""["'](--[\w-]+)["'][^()\[]{0,200}(?:choices=|Choice\()([^\])]{1,600})""",
        source.outline.code,
    ):
        found[choices[1]] = {value[2] for value in _VALUE.finditer(choices[2])}
    return found


def _go_constant(source: SourceFile, item: Definition) -> re.Match[str] | None:
    """Go has no enums: constants of one named type stand for one."""
    if source.outline.family != "go" or item.local:
        return None
    return re.match(
        r'\w+ +([A-Z]\w*) += "([\w.+-]+)"', source.outline.code[item.offset : item.offset + 200]
    )


def _is_a_collection(source: SourceFile, item: Definition) -> bool:
    return bool(
        _COLLECTION.match(source.outline.code[item.offset : min(item.end, item.offset + 300)])
    )


def _values(source: SourceFile, item: Definition) -> set[str]:
    text = source.outline.code[item.offset : min(item.end, item.offset + 20_000)]
    keys = {
        value[2] for value in _VALUE.finditer(text) if text[value.end() : value.end() + 1] == ":"
    }
    bare = _BARE_KEY.findall(text) if source.outline.family == "javascript" else ()
    return (keys or {value[2] for value in _VALUE.finditer(text)}) | set(bare)


def _gone_from_folders(paths: dict[str, str | None], after: Corpus) -> Iterator[ListMember]:
    """A folder of plug-ins, skills or commands is a list too."""
    if not paths:
        return
    stems = defaultdict(set)
    for path in after.resolver.paths | after.resolver.folders:
        stems[posixpath.dirname(path)].add(posixpath.basename(path).partition(".")[0])
    every = set().union(*stems.values())
    siblings = {folder: frozenset(names) for folder, names in stems.items()}
    for path in paths:
        folder, stem = posixpath.dirname(path), posixpath.basename(path).partition(".")[0]
        if (
            folder
            and folder in siblings
            and len(stem) > 2
            and stem not in every
            and not is_test(path)
        ):
            yield ListMember(stem, siblings[folder], f"{folder}/", len(siblings[folder]))


def stale_members(members: list[ListMember], after: Corpus) -> Iterator[Residue]:
    for member in members:
        mentions = after.find(member.value, ignore_case=True)
        siblings = {name.lower() for name in member.siblings} - {member.value.lower()}
        of_a_folder = member.of.endswith("/")
        if of_a_folder and any(
            m.source.role is FileRole.CODE and m.text in m.source.defined for m in mentions
        ):
            continue
        command = member.of.startswith(f"`{_COMMANDS}`")
        if command and any(map(_is_decorated, after.find(member.value.replace("-", "_")))):
            continue
        for mention in mentions:
            if _reads_the_key(mention, member):
                yield mention.residue(
                    ResidueKind.ENUM,
                    member.value,
                    f"`{member.value}` was removed from {member.of}.",
                )
            run = command and _is_run(mention, siblings, after)
            if (run or _listed(mention, siblings, member)) and not mention.tells_of_the_past:
                kind = ResidueKind.EXAMPLE if run else ResidueKind.ENUM
                if mention.source.role is FileRole.TEMPLATE:
                    kind = ResidueKind.TEMPLATE
                yield mention.residue(
                    kind, member.value, f"`{member.value}` was removed from {member.of}."
                )


def _is_decorated(mention: Mention) -> bool:
    """A function of that name has a decorator, which may well make it a command."""
    defines = mention.in_code and mention.before.endswith("def ") and not is_aside(mention.path)
    return defines and mention.source.lines[max(0, mention.line - 2)].lstrip().startswith(
        ("@", ")")
    )


def _reads_the_key(mention: Mention, member: ListMember) -> bool:
    """`Level.MID`, where a JavaScript object stands for an enum."""
    keyed = mention.in_code and mention.text == member.value and member.value.isupper()
    return (
        keyed
        and mention.source.outline.family == "javascript"
        and member.of.startswith(f"`{mention.qualifier}`")
    )


def _is_run(mention: Mention, siblings: set[str], after: Corpus) -> bool:
    """It follows a program's name: one that a manifest gives, or that the same page runs with the other commands."""
    program = re.search(r"([\w.-]{2,40}) $", mention.before[-41:])
    if (
        not program
        or mention.in_prose
        or mention.source.role is FileRole.CODE
        or re.match(r"[\w./-]", mention.after)
    ):
        return False
    if words.OTHER_COMMAND.search(f"{program[0]}{mention.text} "):
        return False
    manifests = (
        source.content
        for name in ("pyproject.toml", "package.json")
        if (source := after.source(name))
    )
    named = re.compile(
        rf'(?m)^{re.escape(program[1])} = "[\w.]+:|"{re.escape(program[1])}": "[\w./-]+\.[cm]?js"'
    )
    return any(map(named.search, manifests)) or any(
        holds(mention.source.content, program[0] + name) for name in siblings
    )


def _listed(mention: Mention, siblings: set[str], member: ListMember) -> bool:
    """It stands among its old siblings, in a table, a list or a run of names."""
    source, of_a_folder = mention.source, member.of.endswith("/")
    if mention.in_code or is_test(mention.path) or re.match(r"[-/]\w|\.\w", mention.after):
        return False
    if source.role in (FileRole.DOC, FileRole.TEMPLATE) and mention.heads_an_item:
        if not re.match(r"[`*_\"'\]<]|\s*([|:(—–-]|$)", mention.after):
            return False
        around = source.listing(mention.line)
    elif of_a_folder:
        return False
    elif source.role is FileRole.DATA and re.fullmatch(r"\s*- [\"']?", mention.before):
        around = source.listing(mention.line)
    elif mention.quoted and not mention.before[:-1].strip():
        around = "\n".join(
            line[:_LINE] for line in source.lines[max(0, mention.line - 6) : mention.line + 5]
        )
    else:
        runs = _RUN.finditer(mention.before + mention.text + mention.after)
        around = next(
            (run[0] for run in runs if run.start() <= len(mention.before) < run.end()), ""
        )
    present = {
        word
        for word in re.findall(r"\w+(?:[.+-]\w+)*", around.lower())
        if word in siblings and holds(around.lower(), word)
    }
    if of_a_folder:
        return len(present) >= _FEWEST_BESIDE
    share = len(siblings) // (2 if source.role is FileRole.CODE else 4)
    needed = min(len(siblings), max(_FEWEST_BESIDE, share), _MOST_BESIDE, member.staying)
    return len(present) >= max(1, needed)
