"""Placeholders that nothing fills any more.

A change took away a keyword, a key or a field, and a template still asks for it. It is reported only if the word is
nowhere in the code that could fill it.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from onrecord.residue.corpus import (
    Corpus,
    FileRole,
    Mention,
    Residue,
    ResidueKind,
    SourceFile,
    is_aside,
    is_history,
    role_of,
)
from onrecord.trees.diff import Diff
from onrecord.trees.roles import is_test
from onrecord.trees.syntax import Region

_LINE = 600  # characters; longer lines are data
_MOST = 200  # words that are traced
_SUPPLIED = re.compile(
    r"""(?:^|[(,{\[])[ \t]{0,80}+["']?([A-Za-z_]\w{1,60}+)(?:["']\]? ?)?(?:=(?!=)|:(?![:=]))"""
)
_BINDS = re.compile(r"\b(set|for|with|as|macro|import|block|assign|let)\b(?!.*( in |=))|\$$")


class Supply(NamedTuple):
    name: str
    path: str
    field: bool  # of an object or of settings, so that it is reached through a dot


def gone_supplies(diff: Diff, before: Corpus, after: Corpus) -> list[Supply]:
    found: dict[str, Supply] = {}
    for file in diff.files.values():
        if not file.removed or is_aside(file.path) or is_history(file.path):
            continue
        old, new = before.source(file.old_path), after.source(file.path)
        if not old or not new or old.role not in (FileRole.CODE, FileRole.DATA):
            continue
        lines, code = {line.number for line in file.removed}, old.outline.code.split("\n")
        keys = {name for number in lines for name in _SUPPLIED.findall(code[number - 1][:_LINE])}
        fields = {
            item.name
            for item in old.outline.definitions
            if item.line in lines and item.owner and not item.local
        }
        kept = set(re.findall(r"\w+", new.outline.bare_code))
        for name in sorted((keys | fields) - kept):
            found[name] = Supply(name, file.path, name in fields or old.role is FileRole.DATA)
    return list(found.values())[:_MOST]


def stale_placeholders(supplies: list[Supply], diff: Diff, after: Corpus) -> Iterator[Residue]:
    for supply in supplies:
        mentions = after.find(supply.name)
        holes = [mention for mention in mentions if _is_a_hole(mention, supply)]
        if not holes:
            continue
        templates = {hole.source for hole in holes}
        fillers = {m.source for m in mentions if _may_fill(m, templates)}
        bound = {m.path for m in mentions if m.source in templates and _binds(m)}
        changed = after.source(supply.path)
        fills = {
            template: _filled(template, changed, fillers, supply, diff) for template in templates
        }
        for hole in holes:
            if hole.path not in bound and not fills[hole.source] and not hole.tells_of_the_past:
                yield hole.residue(
                    ResidueKind.TEMPLATE,
                    supply.name,
                    f"`{supply.name}` is no longer supplied by {supply.path}.",
                )


def _filled(
    template: SourceFile,
    changed: SourceFile | None,
    fillers: set[SourceFile],
    supply: Supply,
    diff: Diff,
) -> bool:
    """Where the changed file names its template, only files that do so too, or that changed, can fill it."""
    name = posixpath.basename(template.path)
    if supply.field or not changed or not (template is changed or name in changed.content):
        return any(
            source.role is FileRole.CODE or _akin(source.path, supply.path) for source in fillers
        )
    if template is changed:
        name = name.partition(".")[0]
    return any(
        source is template or source.path in diff.files or name in source.content
        for source in fillers
    )


def _akin(settings: str, changed: str) -> bool:
    """Settings files stand in for each other only within one folder. For code, any of them may hold the value."""
    return role_of(changed) is FileRole.CODE or settings.startswith(posixpath.dirname(changed))


def _tag(mention: Mention) -> str | None:
    """What precedes the mention inside `{{ }}`, `{% %}` or `<%= %>`."""
    start = max(mention.before.rfind(mark) for mark in ("{{", "{%", "<%"))
    lead = mention.before[start + 2 :]
    inside = (
        start >= 0
        and not re.search(r"\}\}|%[}>]", lead)
        and not mention.before[:start].endswith("$")
    )
    return lead if inside and lead.count('"') % 2 == lead.count("'") % 2 == 0 else None


def _is_a_hole(mention: Mention, supply: Supply) -> bool:
    source = mention.source
    shown = source.role is FileRole.DOC and not source.path.endswith((".html", ".htm"))
    if (
        shown
        or is_test(mention.path)
        or (source.role is FileRole.CODE and mention.place is not Region.STRING)
    ):
        return False
    if (lead := _tag(mention)) is not None:
        called = lead.rstrip().endswith("|") or re.match(r"\(| ?=(?!=)", mention.after)
        keyword = mention.before.endswith(("{% ", "{%- ", "{{#", "{{/"))
        return not called and not keyword and (supply.field or not re.search(r"\w\.$", lead))
    braced = mention.before.endswith("{") and bool(
        re.match(r"(![rs]|:[^{}]{0,12})?\}", mention.after)
    )
    if mention.before.endswith(("$", "${")) and source.outline.family == "python":
        return not supply.field and "Template(" in source.content
    routed = mention.before.endswith(("/{", "${"))
    return (
        braced
        and not routed
        and not supply.field
        and source.role in (FileRole.CODE, FileRole.TEMPLATE)
    )


def _may_fill(mention: Mention, templates: set[SourceFile]) -> bool:
    if mention.source.role is FileRole.CODE:
        return not is_test(mention.path) and (mention.in_code or mention.quoted)
    return (
        mention.source.role is FileRole.DATA
        and mention.source not in templates
        and _tag(mention) is None
    )


def _binds(mention: Mention) -> bool:
    """The template gives the name a value itself, or allows for its absence."""
    lead = _tag(mention)
    own = lead is not None and (
        _BINDS.search(lead) or re.match(r" ?=(?!=)| is (not )?defined| ?\| ?default", mention.after)
    )
    return bool(own)
