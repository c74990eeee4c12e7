"""References to files and folders that a change removed or moved.

A reference is stale if it led somewhere before the change and leads nowhere after it.
"""

import posixpath
import re
import sys
from collections.abc import Iterator
from urllib.parse import quote, unquote

from onrecord.residue import vocabulary as words
from onrecord.residue.corpus import (
    Corpus,
    FileRole,
    Mention,
    Residue,
    ResidueKind,
    SourceFile,
    is_aside,
    is_history,
)
from onrecord.trees.diff import Diff
from onrecord.trees.roles import is_test
from onrecord.trees.syntax import Region, language_of
from onrecord.trees.syntax.imports import Import, module_name
from onrecord.turn import ChangeKind

PATH_PART = re.compile(r"[\w./@%+:~-]*")
LINK_LEAD = re.compile(r"""(\]\(<?|\]: *|(href|src)=["']|(include|image|figure):: *)$""")
_OWN_URL = re.compile(r"/([\w.-]+/[\w.-]+)(?:/-)?/(?:blob|tree|raw)/(?:main|master|HEAD)/(.+)")
_MANIFESTS = (
    "package.json",
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "Cargo.toml",
    "go.mod",
    "mkdocs.yml",
)
_PAGES = (".md", ".mdx", ".rst")
_RUNS = re.compile(r"""(\b(python3?|node|COPY|ADD|run)| -r)[ ",]+$""")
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
    # A file that is now ignored was only untracked.
    return {path: new for path, new in gone.items() if ignored.isdisjoint([path, *path.split("/")])}


def path_words(gone: dict[str, str | None]) -> set[str]:
    names = {posixpath.basename(path) for path in gone}
    pages = {posixpath.basename(page) for page in _pages(gone)}
    return (
        names
        | pages
        | {quote(name) for name in names}
        | {module_name(path) for path in gone if language_of(path)}
    )


def stale_paths(gone: dict[str, str | None], before: Corpus, after: Corpus) -> Iterator[Residue]:
    if not gone:
        return
    names = {posixpath.basename(path) for path in gone}
    for name in sorted(names | {quote(name) for name in names}):
        for mention in after.find(name):
            if (old := _old_path(mention, gone, before, after)) and not mention.tells_of_the_past:
                yield mention.residue(mention.kind(ResidueKind.FILE), old, _fate(old, gone))
    yield from _stale_pages(gone, after)
    moved_from = {new: old for old, new in gone.items() if new}
    importers = {
        path: source
        for path in moved_from
        if (source := after.source(path)) and not is_history(path)
    }
    for name in sorted({module_name(path) for path in gone if language_of(path)}):
        for mention in after.find(name):
            importers[mention.path] = mention.source
            if old := _old_module(mention, gone, before, after):
                yield mention.residue(mention.kind(ResidueKind.FILE), old, _fate(old, gone))
    for path, source in importers.items():
        yield from _broken_imports(source, moved_from.get(path, path), gone, before, after)
        if path in moved_from and source.role is FileRole.DOC:
            yield from _broken_by_moving(source, moved_from[path], before, after)


def _pages(gone: dict[str, str | None]) -> dict[str, str]:
    return {path.rpartition(".")[0]: path for path in gone if path.endswith(_PAGES)}


def _stale_pages(gone: dict[str, str | None], after: Corpus) -> Iterator[Residue]:
    """Site generators name a page without its suffix: in a link, a `:doc:` role or a table of contents."""
    for page, old in _pages(gone).items():
        if page in after.resolver.folders or any(
            page + end in after.resolver.paths for end in (*_PAGES, ".html", "")
        ):
            continue
        for mention in after.find(posixpath.basename(page)):
            lead = (PATH_PART.match(mention.before[::-1]) or [""])[0][::-1]
            opening = mention.before[: len(mention.before) - len(lead)]
            linked = opening.endswith("](") and re.match(r"(/|\.html)?[)#]", mention.after)
            cited = re.search(r":doc:`([^`<]*<)?$", opening) and mention.after.startswith(
                ("`", ">")
            )
            listed = (
                opening.isspace() and not mention.after and ".. toctree::" in mention.source.content
            )
            leads_there = (linked or cited or listed) and from_file(
                mention.path, lead + mention.text
            ) == page
            if leads_there and not mention.tells_of_the_past:
                yield mention.residue(ResidueKind.FILE, old, _fate(old, gone))


def _fate(old: str, gone: dict[str, str | None]) -> str:
    return f"{old} was moved to {gone[old]}." if gone[old] else f"{old} was removed."


def _old_path(
    mention: Mention, gone: dict[str, str | None], before: Corpus, after: Corpus
) -> str | None:
    lead = (PATH_PART.match(mention.before[::-1]) or [""])[0][::-1]
    if (
        re.match(r"[-+]?\w|\.\w", mention.after)
        or (lead and lead[-1] not in "/:@")
        or mention.path.endswith("ignore")
    ):
        return None
    linked = bool(LINK_LEAD.search(mention.before[: len(mention.before) - len(lead)][-20:]))
    written = unquote(lead + mention.text)
    if "://" in written:
        own = own_path(written, after)
        return own if own in gone and not re.match(r"/\w", mention.after) else None
    written = re.split("[:@]", written)[-1]
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(mention.path), written))
    rooted = posixpath.normpath(written).lstrip("/")
    old = next((path for path in (beside, rooted) if path in gone), None)
    if old in before.resolver.folders and re.match(r"/\w", mention.after):
        return None  # a file in it is reported by its own name
    if linked and old:
        return (
            old
            if beside not in after.resolver.paths and beside not in after.resolver.folders
            else None
        )
    exact = old is not None
    # A reader can find a path that is nearly right, and a program cannot.
    literal = exact and "/" in written and not mention.in_prose and not mention.ticked
    if (
        rooted + ".js" in after.resolver.paths
        or beside in after.resolver.paths
        or (rooted in after.resolver.paths if literal else after.resolver.ending(rooted))
    ):
        return None
    old = old or next(
        (p for p in before.resolver.ending(rooted) if p in gone and _may_mean(mention, written, p)),
        None,
    )
    if (
        not old
        or mention.beside(gone[old])
        or not _reads_as_a_path(mention, written, exact, old in before.resolver.paths)
    ):
        return None
    return old


def own_path(url: str, after: Corpus) -> str | None:
    """The path in a link to this project's own repository, as its manifest names that."""
    found = _OWN_URL.search(url)
    own = found and any(
        found[1] in source.content for name in _MANIFESTS if (source := after.source(name))
    )
    return found[2] if found and own else None


def _may_mean(mention: Mention, written: str, path: str) -> bool:
    """Whether the end of a path may stand for it. In a string it may be an address on a site, or made up."""
    if written.startswith("/") or (mention.place is Region.DOCSTRING and mention.quoted):
        return False
    if mention.source.role is not FileRole.CODE and not is_test(path):
        return True
    folder = posixpath.dirname(path)
    beside_it = posixpath.dirname(mention.path) in (folder, posixpath.dirname(folder))
    apart = is_aside(mention.path) or is_aside(path) or path.startswith("docs/")
    cited = mention.source.role is FileRole.DOC and not is_test(mention.path) and "test" in written
    return (beside_it or cited or not apart) and not (
        is_test(mention.path) and mention.place is Region.STRING
    )


def _reads_as_a_path(mention: Mention, written: str, exact: bool, is_file: bool) -> bool:
    if mention.in_code and mention.source.outline.family != "bash":
        return False
    if not is_file:
        closed = re.match(r"/(?![\w.])", mention.after)
        return bool(
            (closed and exact) or ("/" in written.strip("./") and not mention.after.startswith("/"))
        )
    if "/" in written.removeprefix("./"):
        return True
    if mention.line in mention.source.fenced and not exact:
        return False  # an example may name a file of the reader's
    made_up = is_test(mention.path) and mention.place is Region.STRING
    run = (
        exact and bool(_RUNS.search(mention.before[-40:])) and mention.source.role is FileRole.DATA
    )
    return (
        "." in written
        and not made_up
        and (run or written.startswith("./") or not words.STOCK_FILES.match(written))
    )


def _old_module(
    mention: Mention, gone: dict[str, str | None], before: Corpus, after: Corpus
) -> str | None:
    """A Python module by its dotted name, outside an import statement: in settings, docs or a string."""
    lead = (re.match(r"[\w.]*", mention.before[::-1]) or [""])[0][::-1]
    imported = re.search(r"(\bfrom|^[\s>]*import| -m) $", mention.before) and not mention.in_prose
    if not (lead.endswith(".") or imported) or mention.in_code or mention.tells_of_the_past:
        return None
    dotted = lead + mention.text
    if (
        dotted.startswith(".")
        or "ogger(" in mention.before
        or after.resolver.module(mention.path, "python", dotted)
    ):
        return None
    old = next(
        (path for path in before.resolver.module(mention.path, "python", dotted) if path in gone),
        None,
    )
    return None if not old or old.endswith(".pyi") or is_aside(old) or _offered(old, after) else old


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
    source: SourceFile, was: str, gone: dict[str, str | None], before: Corpus, after: Corpus
) -> Iterator[Residue]:
    family = source.outline.family
    if source.role is not FileRole.CODE:
        return
    for whole in source.outline.imports:
        parts = (
            [whole._replace(names=(name,)) for name in whole.names] if family == "python" else []
        )
        for item in (whole._replace(names=()), *parts):
            led, leads = (
                before.resolver.resolve(was, family, item),
                after.resolver.resolve(source.path, family, item),
            )
            lost = len(leads) < len(led) if family == "python" else led and not leads
            if (
                lost
                and not led[-1].endswith(".pyi")
                and not (item.names and _offered(led[-1], after))
                and _has_no_other_home(item, family)
            ):
                old = led[-1]
                message = (
                    _fate(old, gone)
                    if old in gone
                    else f"This import led to {old} before the file was moved."
                )
                yield Residue(
                    ResidueKind.FILE, source.path, source.outline.line_at(item.offset), message, old
                )
                break


def _has_no_other_home(item: Import, family: str | None) -> bool:
    """A script that shadowed a standard module may go."""
    return family != "python" or item.module not in sys.stdlib_module_names


def _broken_by_moving(
    source: SourceFile, was: str, before: Corpus, after: Corpus
) -> Iterator[Residue]:
    for link in _LINK.finditer(source.content):
        led, leads = (from_file(path, unquote(link[1])) for path in (was, source.path))
        if (
            led in before.resolver.paths
            and led in after.resolver.paths
            and leads not in after.resolver.paths
        ):
            message = f"This link led to {led} before the file was moved."
            yield Residue(
                ResidueKind.FILE, source.path, source.outline.line_at(link.start()), message, led
            )


def from_file(path: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), relative)).lstrip("/")
