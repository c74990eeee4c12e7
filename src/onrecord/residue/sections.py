"""Links to, and citations of, the sections that a change removed or retitled."""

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
    is_history,
    role_of,
)
from onrecord.residue.paths import LINK_LEAD, PATH_PART, from_file, own_path
from onrecord.trees.diff import Diff


class DocSection(NamedTuple):
    path: str  # of its document now, or before if that was deleted
    title: str  # empty for a bare anchor
    anchor: str
    successor: str | None
    level: int  # 0 for a bare anchor


def gone_sections(diff: Diff, before: Corpus, after: Corpus) -> Iterator[DocSection]:
    for file in diff.files.values():
        if (
            role_of(file.old_path) not in (FileRole.DOC, FileRole.TEMPLATE)
            or is_history(file.old_path)
            or not file.removed
        ):
            continue
        if not (old := before.source(file.old_path)):
            continue
        new = after.source(file.path)
        had, has = _anchors(old), _anchors(new) if new else {}
        fresh = {line: title for anchor, (title, line) in has.items() if anchor not in had}
        levels = {heading.line: heading.level for heading in old.headings} if new else {}
        swapped = {
            a.number: b.number
            for hunk in file.hunks
            if len(hunk.removed) == len(hunk.added)
            for a, b in zip(hunk.removed, hunk.added, strict=True)
        }
        for anchor, (title, line) in had.items():
            if anchor and anchor not in has:
                yield DocSection(
                    file.path, title, anchor, fresh.get(swapped.get(line, 0)), levels.get(line, 0)
                )


def _anchors(source: SourceFile) -> dict[str, tuple[str, int]]:
    """Anchor -> title and line. Anchors are made as GitHub makes them."""
    found = {}
    for mark in re.finditer(
        r"""(?:\b(?:id|name)=["']|\{ ?#|^\.\. _)([\w.-]+)(?:["'}]| \}|:$)""", source.content, re.M
    ):
        found[mark[1].lower()] = ("", source.outline.line_at(mark.start()))
    copies: dict[str, int] = {}
    for heading in source.headings:
        title = re.sub(r"\]\([^)]*\)|\{ ?#.*|<[^>]*>|[`*\[]", "", heading.title).strip()
        anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        copies[anchor] = copies.get(anchor, -1) + 1
        found[f"{anchor}-{copies[anchor]}" if copies[anchor] else anchor] = (title, heading.line)
    return found


def stale_sections(gone: list[DocSection], after: Corpus) -> Iterator[Residue]:
    for section in gone:
        name = section.title or section.anchor
        fate = (
            f'was renamed to "{section.successor}" in' if section.successor else "was removed from"
        )
        links = [
            m for m in after.find(section.anchor, ignore_case=True) if _links_to(m, section, after)
        ]
        # Without a number or an emoji before it.
        section = section._replace(title=re.sub(r"^[\W\d]{1,12} ", "", section.title))
        titles = after.find(section.title, ignore_case=True)
        if any(_is_a_heading(mention) for mention in titles):  # it moved, or has a namesake
            titles = []
        for mention in (*links, *(mention for mention in titles if _cites(mention, section))):
            if not mention.tells_of_the_past:
                yield mention.residue(
                    ResidueKind.SECTION,
                    name,
                    f'The section "{name}" {fate} {section.path}.',
                    sure=mention in links,
                )


def _links_to(mention: Mention, section: DocSection, after: Corpus) -> bool:
    if re.match(r"[\w-]", mention.after):
        return False
    if (
        re.search(r":ref:`([^`<]*<)?$", mention.before[-100:])
        and mention.after[:1] in "`>"
        and not section.title
    ):
        in_rst = (m.before == ".. " for m in after.find("_" + section.anchor, ignore_case=True))
        in_myst = (
            m.before == "(" and m.after.startswith(")=")
            for m in after.find(section.anchor, ignore_case=True)
        )
        return not (any(in_rst) or any(in_myst))
    if not mention.before.endswith("#") or section.path not in after.resolver.paths:
        return False
    target = (PATH_PART.match(mention.before[-2::-1]) or [""])[0][::-1]
    if not target:
        return mention.path == section.path and bool(LINK_LEAD.search(mention.before[-20:-1]))
    if "://" in target:
        return own_path(target, after) == section.path
    beside = from_file(mention.path, target)
    meant = beside if beside in after.resolver.paths else target.lstrip("/")
    return section.path in (
        meant,
        *(path.removesuffix(".html") + ".md" for path in (beside, meant)),
    )


def _is_a_heading(mention: Mention) -> bool:
    whole = not re.search(r"[^\W\d]", mention.before) and not mention.after.strip("#*` ")
    return whole and mention.line in mention.source.heading_lines


def _cites(mention: Mention, section: DocSection) -> bool:
    """The words are used as a title, not as words."""
    if mention.in_code or mention.beside(section.successor):
        return False
    if mention.before.endswith("[") and mention.after.startswith("]("):
        target = mention.after[2:].partition(")")[0]  # one with an anchor is judged by that
        titled = mention.text == section.title and section.level > 1
        return titled and from_file(mention.path, target) == section.path
    marks = "\"'“”‘’*_`"
    lead, rest = mention.before.rstrip(marks), mention.after.lstrip(marks)
    marked = lead != mention.before and rest != mention.after
    as_written = mention.text == section.title and (mention.text[0].isupper() or marked)
    if (
        mention.path == section.path
        and mention.before.endswith("`")
        and mention.after.startswith("`_")
    ):
        return True
    if re.match(r" (section|chapter)\b", rest, re.I) or re.search(
        r"(\b(section|chapter) |§ ?)$", lead[-12:], re.I
    ):
        return as_written or " " in section.title or mention.path == section.path
    if as_written and " " in section.title and mention.text[0].isupper():
        capitals = section.title.istitle() and re.search(r"\b(in|under|see|read) $", lead[-8:])
        if (capitals and not re.match(r" [A-Z]", rest)) or (
            marked and re.match(r" (part|heading|step)\b", rest)
        ):
            return not mention.ticked
    pointed = re.search(r"\b(see|under|refer to|described in)( the| also)? $", lead[-24:], re.I)
    ends = marked or re.match(r"[.,;)]|$| (above|below|for|in)\b", rest)
    return bool(as_written and pointed and ends and not mention.ticked)
