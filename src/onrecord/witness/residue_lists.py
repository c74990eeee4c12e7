"""Values that a change took off a list: an enum, a constant, a folder of like things, a build file's tasks."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from onrecord.witness.residue_corpus import (
    Corpus,
    Kind,
    Mention,
    Residue,
    Role,
    Source,
    holds,
    is_aside,
    is_history,
    is_test,
)
from onrecord.witness.syntax import Definition
from onrecord.witness.trees import Diff

_LINE = 600  # characters; longer lines are data
_COLLECTION = re.compile(
    r"""[^={\n]*=\s*(?:[\[{|]|\(\s*["']|&\[|["'][\w.-]+["']\s*[|,]|map\[|new |array\(|"""
    r"(?:\w+\.)?(?:Literal|frozenset|set|tuple|freeze|enum|of|asList|listOf|setOf)[\[(])"
)
_JOINT = r"""[`'"*]*(?: ?[,|/] ?(?:or |and )?| or | and )[`'"*]*"""
_RUN = re.compile(rf"\w[\w.+-]*+(?:{_JOINT}\w[\w.+-]*+)*+")
_VALUE = re.compile(r"""(["'])([A-Za-z][\w.+-]{0,39})\1""")


def gone_tasks(diff: Diff) -> dict[str, str]:
    """`make lint` or `npm run lint` -> the file that had it. A task that any changed file still has is not gone."""
    had: dict[str, str] = {}
    has: set[str] = set()
    for file in diff.files.values():
        had |= dict.fromkeys(_tasks(file.old_path, file.old_text or ""), file.old_path) if file.new_text else {}
        has.update(_tasks(file.path, file.new_text or ""))
    return {task: path for task, path in had.items() if task not in has}


def _tasks(path: str, content: str) -> list[str]:
    if path.lower().endswith(("makefile", ".mk")):
        rules = re.findall(r"^(\w[\w -]{0,200}):(?!:?=)", content, re.M)
        return [f"make {target}" for rule in rules for target in rule.split()]
    scripts = (
        re.search(r'"scripts": ?\{((?:[^"}]|"(?:[^"\\]|\\.)*+")*+)', content) if path.endswith("package.json") else None
    )
    names = re.findall(r'"([\w:-]{1,80})": ?"', scripts[1]) if scripts else []
    return [f"{tool} {name}" for name in names for tool in ("npm run", "pnpm run", "yarn run")]


def stale_tasks(tasks: dict[str, str], after: Corpus) -> Iterator[Residue]:
    for task, path in tasks.items():
        folder, name = posixpath.split(path)
        others = set(after.resolver.ending(name)) - {path}
        if any(task in _tasks(other, source.content) for other in others if (source := after.source(other))):
            continue
        for mention in after.find(task):
            run = not mention.in_prose and not re.match(r"[:-]\w", mention.after) and mention.path.startswith(folder)
            if run and not mention.tells_of_the_past:
                yield mention.residue(mention.kind(Kind.EXAMPLE), task, f"`{task}` was removed from {path}.")


class Member(NamedTuple):
    value: str
    siblings: frozenset[str]  # those that stay
    of: str


def gone_members(diff: Diff, before: Corpus, after: Corpus, paths: dict[str, str | None]) -> list[Member]:
    found = list(_gone_from_folders(paths, after))
    written: set[str] = set()
    for file in diff.files.values():
        old, new = before.source(file.old_path), after.source(file.path)
        if not new or new.role is not Role.CODE or is_aside(new.path) or is_history(new.path):
            continue
        written.update(value[2] for line in file.added for value in _VALUE.finditer(line.text[:_LINE]))
        if not old or not file.removed:
            continue
        has = _collections(new)
        for name, values in _collections(old).items():
            if siblings := frozenset(values & has.get(name, set())):
                found += [
                    Member(value, siblings, f"`{name}` in {file.path}")
                    for value in sorted(values - has[name])
                    if not _still_in(new, name, value)
                ]
    return [member for member in found if member.value not in written]


def _still_in(source: Source, collection: str, value: str) -> bool:
    """It is in the same definition in another way: as a value, where it was a key."""
    code = source.outline.code
    return any(holds(code[item.offset : item.end], f'"{value}"') for item in source.defined.get(collection, ())[:1])


def _collections(source: Source) -> dict[str, set[str]]:
    """The members of each enum, and the short strings in each constant or union of literals."""
    found: dict[str, set[str]] = defaultdict(set)
    for item in source.outline.definitions:
        if item.kind == "member" and item.owner:
            found[item.owner] |= {item.name, *_values(source, item)}
        elif (
            not item.local
            and item.kind != "function"
            and not item.name.startswith("__")
            and _is_a_collection(source, item)
        ):
            found[item.name] |= _values(source, item)
    for choices in re.finditer(
        r"""["'](--[\w-]+)["'][^()\[]{0,200}(?:choices=|Choice\()([^\])]{1,600})""", source.outline.code
    ):
        found[choices[1]] = {value[2] for value in _VALUE.finditer(choices[2])}
    return found


def _is_a_collection(source: Source, item: Definition) -> bool:
    return bool(_COLLECTION.match(source.outline.code[item.offset : min(item.end, item.offset + 300)]))


def _values(source: Source, item: Definition) -> set[str]:
    text = source.outline.code[item.offset : min(item.end, item.offset + 20_000)]
    keys = {value[2] for value in _VALUE.finditer(text) if text[value.end() : value.end() + 1] == ":"}
    return keys or {value[2] for value in _VALUE.finditer(text)}


def _gone_from_folders(paths: dict[str, str | None], after: Corpus) -> Iterator[Member]:
    """A folder of plug-ins, skills or commands is a list too."""
    stems = defaultdict(set)
    for path in after.resolver.paths | after.resolver.folders if paths else ():
        stems[posixpath.dirname(path)].add(posixpath.basename(path).partition(".")[0])
    every = set().union(*stems.values())
    siblings = {folder: frozenset(names) for folder, names in stems.items()}
    for path in paths:
        folder, stem = posixpath.dirname(path), posixpath.basename(path).partition(".")[0]
        if folder and folder in siblings and len(stem) > 2 and stem not in every and not is_test(path):
            yield Member(stem, siblings[folder], f"{folder}/")


def stale_members(members: list[Member], after: Corpus) -> Iterator[Residue]:
    for member in members:
        mentions = after.find(member.value, ignore_case=True)
        siblings = {name.lower() for name in member.siblings} - {member.value.lower()}
        of_a_folder = member.of.endswith("/")
        if of_a_folder and any(m.source.role is Role.CODE and m.text in m.source.defined for m in mentions):
            continue
        for mention in mentions:
            if _listed(mention, siblings, of_a_folder) and not mention.tells_of_the_past:
                kind = Kind.TEMPLATE if mention.source.role is Role.TEMPLATE else Kind.ENUM
                yield mention.residue(kind, member.value, f"`{member.value}` was removed from {member.of}.")


def _listed(mention: Mention, siblings: set[str], of_a_folder: bool) -> bool:
    """It stands among its old siblings, in a table, a list or a run of names."""
    source = mention.source
    if mention.in_code or is_test(mention.path) or re.match(r"[-/]\w|\.\w", mention.after):
        return False
    if source.role in (Role.DOC, Role.TEMPLATE) and mention.heads_an_item:
        if not re.match(r"[`*_\"'\]]|\s*([|:(—–-]|$)", mention.after):
            return False
        around = source.listing(mention.line)
    elif of_a_folder:
        return False
    elif source.role is Role.DATA and re.fullmatch(r"\s*- [\"']?", mention.before):
        around = source.listing(mention.line)
    elif mention.quoted and not mention.before[:-1].strip():
        around = "\n".join(line[:_LINE] for line in source.lines[max(0, mention.line - 6) : mention.line + 5])
    else:
        runs = _RUN.finditer(mention.before + mention.text + mention.after)
        around = next((run[0] for run in runs if run.start() <= len(mention.before) < run.end()), "")
    present = {
        word
        for word in re.findall(r"\w+(?:[.+-]\w+)*", around.lower())
        if word in siblings and holds(around.lower(), word)
    }
    needed = 2 if of_a_folder else min(len(siblings), max(2, len(siblings) // (2 if source.role is Role.CODE else 4)))
    return len(present) >= max(1, min(needed, 6))
