"""The definitions that a change took out of a file, and what each was renamed to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from onrecord.residue.corpus import Corpus, SourceFile, holds, is_history
from onrecord.trees.diff import Diff
from onrecord.trees.syntax import Definition, language_of

MODULAR = ("python", "javascript")  # a name from another file must be imported
_CATCH_ALL = ("__getattr__", "method_missing", "__get", "__call")


class Gone(NamedTuple):
    definition: Definition
    old: SourceFile
    home: str | None  # the file's path now; None if it was deleted
    successor: str | None
    called_anew: bool  # the change itself calls a method of this name, so some other type has one


def gone_definitions(diff: Diff, before: Corpus, after: Corpus) -> Iterator[Gone]:
    added = (
        line.text for file in diff.files.values() if language_of(file.path) for line in file.added
    )
    called = {name for line in added for name in re.findall(r"(?<!self)(?<!this)\.(\w+)\(", line)}
    for file in diff.files.values():
        if (
            is_history(file.old_path)
            or not language_of(file.old_path, file.old_text or "")
            or not file.removed
        ):
            continue
        old, new = before.source(file.old_path), after.source(file.path)
        if not old or not old.outline.parsed or (new and not new.outline.parsed):
            continue
        had, has = _shared(old), _shared(new) if new else {}
        # A definition may start above its name: at an annotation, or at its enum's first line.
        come = {
            new.outline.line_at(item.offset): item
            for key, item in has.items()
            if new and key not in had
        }
        hunks = {
            gone.number: (hunk, index)
            for hunk in file.hunks
            for index, gone in enumerate(hunk.removed)
        }
        for key, item in had.items():
            line = old.outline.line_at(item.offset)
            if (
                key in has
                or line not in hunks
                or item.name.endswith("__")
                or len(item.name) < 2
                or item.name == "default"
            ):
                continue
            if (
                _is_an_alias(item, old)
                or _is_a_fallback(item, old)
                or (item.owner and not _owner_stays(item.owner, old, new))
            ):
                continue
            hunk, index = hunks[line]
            twin = hunk.added[index] if index < len(hunk.added) else None
            heir = come.get(twin.number) if twin else None
            renamed = (
                twin
                and heir
                and hunk.removed[index].text.replace(item.name, heir.name) == twin.text
            )
            successor = heir.name if heir and renamed else None
            yield Gone(
                item,
                old,
                file.path if new else None,
                successor,
                item.name in called and not successor,
            )


def _is_an_alias(item: Definition, old: SourceFile) -> bool:
    """It only held something from elsewhere, such as a built-in that older versions lacked."""
    if item.kind != "variable" or item.owner or old.outline.family not in MODULAR:
        return False
    rest = old.outline.bare_code[item.offset + len(item.name) : min(item.end, item.offset + 400)]
    return not rest.strip() or "require(" in rest or holds(rest, item.name)


def _is_a_fallback(item: Definition, old: SourceFile) -> bool:
    """A macro under a condition stands in for one that a system's headers may give."""
    if old.outline.family != "c" or not old.lines[item.line - 1].lstrip().startswith("#"):
        return False
    above = old.content[max(0, item.offset - 4000) : item.offset]
    guards = len(re.findall(r"(?m)^#ifndef (\w+)\n#define \1$", above))
    return len(re.findall(r"(?m)^# {0,9}if", above)) - guards > len(
        re.findall(r"(?m)^# {0,9}endif", above)
    )


def _owner_stays(owner: str, old: SourceFile, new: SourceFile | None) -> bool:
    """If a type went or changed its bases, something else may offer its members now. Its own name is still traced."""
    if not new or any(
        item.owner == owner for name in _CATCH_ALL for item in new.defined.get(name, ())
    ):
        return False
    was, now = (
        [
            file.lines[item.line - 1].partition("{")[0].strip()
            for item in file.defined.get(owner, ())[:1]
        ]
        for file in (old, new)
    )
    return was == now


def _shared(source: SourceFile) -> dict[tuple[str | None, str], Definition]:
    return {(item.owner, item.name): item for item in source.outline.definitions if not item.local}
