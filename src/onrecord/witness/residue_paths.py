"""References to files, folders and sections that a change removed or moved.

A reference is stale if it led somewhere before the change and leads nowhere after it.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote

from onrecord.turn import ChangeKind
from onrecord.witness import residue_words as words
from onrecord.witness.residue_corpus import Corpus, Kind, Mention, Residue, Role, Source, is_history, is_test, role_of
from onrecord.witness.syntax import Place, language_of
from onrecord.witness.syntax_imports import Import, module_name
from onrecord.witness.trees import Diff

_PATH_PART = re.compile(r"[\w./@%+:~-]*")
_LINK_LEAD = re.compile(r"""(\]\(<?|\]: *|(href|src)=["']|(include|image|figure):: *)$""")
_OWN_URL = re.compile(r"/(?:blob|tree|raw)/(?:main|master|HEAD)/(.+)")
_LINK = re.compile(r"\]\(([^()\s#:]{1,300})[)#]")


def gone_paths(diff: Diff, before: Corpus, after: Corpus) -> dict[str, str | None]:
    """Old path -> new path, or None. Folders count."""
    gone = {
        file.old_path: file.path if file.kind is ChangeKind.RENAMED else None
        for file in diff.files.values()
        if file.kind in (ChangeKind.DELETED, ChangeKind.RENAMED)
    }
    if not gone:
        return {}
    ignore = after.source(".gitignore")
    ignored = {line.strip().strip("/") for line in ignore.lines} if ignore else set()
    gone |= dict.fromkeys(sorted(before.resolver.folders - after.resolver.folders))
    return {path: new for path, new in gone.items() if ignored.isdisjoint([path, *path.split("/")])}  # only untracked


def path_words(gone: dict[str, str | None]) -> set[str]:
    names = {posixpath.basename(path) for path in gone}
    return names | {quote(name) for name in names} | {module_name(path) for path in gone if language_of(path)}


def stale_paths(gone: dict[str, str | None], before: Corpus, after: Corpus) -> Iterator[Residue]:
    if not gone:
        return
    names = {posixpath.basename(path) for path in gone}
    for name in sorted(names | {quote(name) for name in names}):
        for mention in after.find(name):
            if (old := _old_path(mention, gone, before, after)) and not mention.tells_of_the_past:
                yield mention.residue(mention.kind(Kind.FILE), old, _fate(old, gone))
    moved_from = {new: old for old, new in gone.items() if new}
    importers = {path: source for path in moved_from if (source := after.source(path)) and not is_history(path)}
    for name in sorted({module_name(path) for path in gone if language_of(path)}):
        for mention in after.find(name):
            importers[mention.path] = mention.source
            if old := _old_module(mention, gone, before, after):
                yield mention.residue(mention.kind(Kind.FILE), old, _fate(old, gone))
    for path, source in importers.items():
        yield from _broken_imports(source, moved_from.get(path, path), gone, before, after)
        if path in moved_from and source.role is Role.DOC:
            yield from _broken_by_moving(source, moved_from[path], before, after)


def _fate(old: str, gone: dict[str, str | None]) -> str:
    return f"{old} was moved to {gone[old]}." if gone[old] else f"{old} was removed."


def _old_path(mention: Mention, gone: dict[str, str | None], before: Corpus, after: Corpus) -> str | None:
    lead = (_PATH_PART.match(mention.before[::-1]) or [""])[0][::-1]
    if re.match(r"[-+]?\w|\.\w", mention.after) or (lead and lead[-1] not in "/:@") or mention.path.endswith("ignore"):
        return None
    linked = bool(_LINK_LEAD.search(mention.before[: len(mention.before) - len(lead)][-20:]))
    written = unquote(lead + mention.text)
    if "://" in written:
        own = _OWN_URL.search(written)
        return own[1] if own and own[1] in gone and "/" in own[1] else None
    written = re.split("[:@]", written)[-1]
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(mention.path), written))
    rooted = posixpath.normpath(written).lstrip("/")
    old = next((path for path in (beside, rooted) if path in gone), None)
    if linked and old:
        return old if beside not in after.resolver.paths and beside not in after.resolver.folders else None
    exact = old is not None
    if beside in after.resolver.paths or (
        rooted in after.resolver.paths if exact and "/" in written else after.resolver.ending(rooted)
    ):
        return None
    if not old and (written.startswith("/") or (is_test(mention.path) and mention.place is Place.STRING)):
        return None  # an address on a site, or a name that a test made up
    old = old or next((path for path in before.resolver.ending(rooted) if path in gone), None)
    if (
        not old
        or mention.beside(gone[old])
        or not _reads_as_a_path(mention, written, exact, old in before.resolver.paths)
    ):
        return None
    return old


def _reads_as_a_path(mention: Mention, written: str, exact: bool, is_file: bool) -> bool:
    if mention.in_code and mention.source.outline.family != "bash":
        return False
    if not is_file:  # a folder; a file in it is reported by its own name
        closed = re.match(r"/(?![\w.])", mention.after)
        return bool((closed and exact) or ("/" in written.strip("./") and not mention.after.startswith("/")))
    if "/" in written.removeprefix("./"):
        return True
    if mention.line in mention.source.fenced and not exact:
        return False  # an example may name a file of the reader's
    made_up = is_test(mention.path) and mention.place is Place.STRING
    return "." in written and not made_up and (written.startswith("./") or not words.STOCK_FILES.match(written))


def _old_module(mention: Mention, gone: dict[str, str | None], before: Corpus, after: Corpus) -> str | None:
    """A Python module by its dotted name, outside an import statement: in settings, docs or a string."""
    lead = (re.match(r"[\w.]*", mention.before[::-1]) or [""])[0][::-1]
    imported = re.search(r"(\bfrom|^[\s>]*import| -m) $", mention.before) and not mention.in_prose
    if not (lead.endswith(".") or imported) or mention.in_code or mention.tells_of_the_past:
        return None
    dotted = lead + mention.text
    if dotted.startswith(".") or after.resolver.module(mention.path, "python", dotted):
        return None
    old = next((path for path in before.resolver.module(mention.path, "python", dotted) if path in gone), None)
    return None if not old or _offered(old, after) else old


def _offered(old: str, after: Corpus) -> bool:
    """The package now has a name of its own where the module was."""
    package = after.source(posixpath.join(posixpath.dirname(old), "__init__.py"))
    name = module_name(old)
    if not package or name in package.defined:
        return bool(package)
    return (item := package.imported.get(name)) is not None and item.module.strip(".") not in (
        "",
        module_name(package.path),
    )


def _broken_imports(
    source: Source, was: str, gone: dict[str, str | None], before: Corpus, after: Corpus
) -> Iterator[Residue]:
    family = source.outline.family
    for whole in source.outline.imports if source.role is Role.CODE else ():
        parts = [whole._replace(names=(name,)) for name in whole.names] if family == "python" else []
        for item in (whole._replace(names=()), *parts):
            led, leads = before.resolver.resolve(was, family, item), after.resolver.resolve(source.path, family, item)
            lost = len(leads) < len(led) if family == "python" else led and not leads
            if lost and not (item.names and _offered(led[-1], after)) and _has_no_other_home(item, family):
                old = led[-1]
                message = _fate(old, gone) if old in gone else f"This import led to {old} before the file was moved."
                yield Residue(Kind.FILE, source.path, source.outline.line_at(item.offset), message, old)
                break


def _has_no_other_home(item: Import, family: str | None) -> bool:
    """A script that shadowed a standard module may go."""
    import sys

    return family != "python" or item.module not in sys.stdlib_module_names


def _broken_by_moving(source: Source, was: str, before: Corpus, after: Corpus) -> Iterator[Residue]:
    for link in _LINK.finditer(source.content):
        led, leads = (_beside(path, unquote(link[1])) for path in (was, source.path))
        if led in before.resolver.paths and led in after.resolver.paths and leads not in after.resolver.paths:
            message = f"This link led to {led} before the file was moved."
            yield Residue(Kind.FILE, source.path, source.outline.line_at(link.start()), message, led)


def _beside(path: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), relative)).lstrip("/")


class Section(NamedTuple):
    path: str  # of its document now, or before if that was deleted
    title: str  # empty for a bare anchor
    anchor: str
    successor: str | None = None


def gone_sections(diff: Diff, before: Corpus, after: Corpus) -> Iterator[Section]:
    for file in diff.files.values():
        if role_of(file.old_path) not in (Role.DOC, Role.TEMPLATE) or is_history(file.old_path) or not file.removed:
            continue
        if not (old := before.source(file.old_path)):
            continue
        new = after.source(file.path)
        had, has = _anchors(old), _anchors(new) if new else {}
        fresh = {line: title for anchor, (title, line) in has.items() if anchor not in had}
        swapped = {
            a.number: b.number
            for hunk in file.hunks
            if len(hunk.removed) == len(hunk.added)
            for a, b in zip(hunk.removed, hunk.added, strict=True)
        }
        for anchor, (title, line) in had.items():
            if anchor and anchor not in has:
                yield Section(file.path, title, anchor, fresh.get(swapped.get(line, 0)))


def _anchors(source: Source) -> dict[str, tuple[str, int]]:
    """Anchor -> title and line. Anchors are made as GitHub makes them."""
    found = {}
    for mark in re.finditer(r"""(?:\b(?:id|name)=["']|\{ ?#|^\.\. _)([\w.-]+)(?:["'}]| \}|:$)""", source.content, re.M):
        found[mark[1].lower()] = ("", source.outline.line_at(mark.start()))
    copies: dict[str, int] = {}
    for heading in source.headings:
        title = re.sub(r"\]\([^)]*\)|\{ ?#.*|<[^>]*>|[`*\[]", "", heading.title).strip()
        anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        copies[anchor] = copies.get(anchor, -1) + 1
        found[f"{anchor}-{copies[anchor]}" if copies[anchor] else anchor] = (title, heading.line)
    return found


def stale_sections(gone: list[Section], after: Corpus) -> Iterator[Residue]:
    for section in gone:
        name = section.title or section.anchor
        fate = f'was renamed to "{section.successor}" in' if section.successor else "was removed from"
        links = [m for m in after.find(section.anchor, ignore_case=True) if _links_to(m, section, after)]
        titles = after.find(section.title, ignore_case=True)
        if any(_is_a_heading(mention) for mention in titles):  # it moved, or has a namesake
            titles = []
        for mention in (*links, *(mention for mention in titles if _cites(mention, section))):
            if not mention.tells_of_the_past:
                yield mention.residue(Kind.SECTION, name, f'The section "{name}" {fate} {section.path}.')


def _links_to(mention: Mention, section: Section, after: Corpus) -> bool:
    if re.match(r"[\w-]", mention.after):
        return False
    if re.search(r":ref:`([^`<]*<)?$", mention.before[-100:]) and not section.title:
        return not any(m.before == ".. " for m in after.find("_" + section.anchor, ignore_case=True))
    if not mention.before.endswith("#") or section.path not in after.resolver.paths:
        return False
    target = (_PATH_PART.match(mention.before[-2::-1]) or [""])[0][::-1]
    if not target:
        return mention.path == section.path and bool(_LINK_LEAD.search(mention.before[-20:-1]))
    if own := _OWN_URL.search(target):
        return own[1] == section.path
    beside = _beside(mention.path, target)
    meant = beside if beside in after.resolver.paths else target.lstrip("/")
    return section.path in (meant, beside + ".md", meant + ".md")


def _is_a_heading(mention: Mention) -> bool:
    whole = not mention.before.strip("#=*`0123456789. ") and not mention.after.strip("#*` ")
    return whole and any(heading.line == mention.line for heading in mention.source.headings)


def _cites(mention: Mention, section: Section) -> bool:
    """The words are used as a title, not as words."""
    if mention.in_code or mention.beside(section.successor):
        return False
    if mention.before.endswith("[") and mention.after.startswith("]("):
        return False  # a link is judged by where it leads
    marks = "\"'“”‘’*_`"
    lead, rest = mention.before.rstrip(marks), mention.after.lstrip(marks)
    marked = lead != mention.before and rest != mention.after
    as_written = mention.text == section.title and (mention.text[0].isupper() or marked)
    if mention.path == section.path and mention.before.endswith("`") and mention.after.startswith("`_"):
        return True
    if re.match(r" (section|chapter)\b", rest, re.I) or re.search(r"(\b(section|chapter) |§ ?)$", lead[-12:], re.I):
        return as_written or " " in section.title or mention.path == section.path
    pointed = re.search(r"\b(see|under|refer to|described in)( the| also)? $", lead[-24:], re.I)
    ends = marked or re.match(r"[.,;)]|$| (above|below|for|in)\b", rest)
    return bool(as_written and pointed and ends and not mention.ticked)
