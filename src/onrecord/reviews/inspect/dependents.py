"""Who depends on what changed: the files that import a changed file, and their uses of its changed definitions."""

import posixpath
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from onrecord.residue.corpus import Corpus, FileRole, SourceFile
from onrecord.trees.diff import Diff, FileDiff, Line
from onrecord.trees.syntax import Definition, language_of
from onrecord.trees.syntax.imports import Import, Resolver, imports_in, module_name
from onrecord.turn import ChangeKind

# In these, files of one package use each other without imports.
_SHARE_A_FOLDER = ("go", "java", "csharp", "swift")


class Dependent(Struct, frozen=True):
    name: str
    file: str
    line: int


class Dependents(Struct, frozen=True):
    file: str
    importers: tuple[str, ...]
    uses: tuple[Dependent, ...]  # of the definitions that changed


def importers(diff: Diff, files: Sequence[FileDiff], after: Corpus) -> dict[str, set[str]]:
    """Changed file -> the files that import it, by its new path or its old."""
    code = [file for file in files if language_of(file.path) and file.kind is not ChangeKind.ADDED]
    changed = {path: file.path for file in code for path in (file.old_path, file.path)}
    found: dict[str, set[str]] = defaultdict(set)
    if not changed:
        return found
    resolver = Resolver(diff.after.entries.keys() | changed.keys())

    def targets_of(source: SourceFile, imports: Iterable[Import]) -> set[str]:
        family = source.outline.family
        resolved = (resolver.resolve(source.path, family, item) for item in imports)
        return {target for targets in resolved for target in targets if target in changed}

    # A relative import of a package need not name it.
    packages = tuple(
        posixpath.dirname(path) + "/"
        for path in changed
        if module_name(path) not in posixpath.basename(path)
    )
    inside = [path for path in diff.after.entries if path.startswith(packages)]
    for path in {*diff.after.search({module_name(path) for path in changed}), *inside}:
        if not (source := after.source(path)) or source.role is not FileRole.CODE:
            continue
        # A quick look at the text spares the parsing of most files.
        if targets_of(source, imports_in(source.outline.family, source.content)):
            for target in targets_of(source, source.outline.imports) - {path}:
                found[changed[target]].add(path)
    return found


def dependents(
    files: Sequence[FileDiff], imported_by: dict[str, set[str]], before: Corpus, after: Corpus
) -> Iterator[Dependents]:
    names = {
        file.path: sorted({item.name for item in changed_definitions(file, before, after)})
        for file in files
    }
    after.expect(name for own in names.values() for name in own)
    for file in files:
        users = imported_by.get(file.path, set())
        source = after.source(file.path) or before.source(file.old_path)
        folder = (
            posixpath.dirname(file.path)
            if source and source.outline.family in _SHARE_A_FOLDER
            else None
        )
        uses = dict.fromkeys(
            Dependent(name, mention.path, mention.line)
            for name in names[file.path]
            for mention in after.find(name)
            if (mention.path in users or posixpath.dirname(mention.path) == folder)
            and mention.path != file.path
            and mention.in_code
            and not any(
                item.offset <= mention.offset < item.end for item in mention.source.outline.imports
            )
        )
        if users or uses:
            yield Dependents(file.path, tuple(sorted(users)), tuple(uses))


def changed_definitions(file: FileDiff, before: Corpus, after: Corpus) -> list[Definition]:
    if file.kind is ChangeKind.ADDED:
        return []
    return [
        *_touched(before.source(file.old_path), file.removed),
        *_touched(after.source(file.path), file.added),
    ]


def _touched(source: SourceFile | None, lines: tuple[Line, ...]) -> Iterator[Definition]:
    if source is None or source.role is not FileRole.CODE:
        return
    numbers = [line.number for line in lines if line.text.strip()]
    for item in source.outline.definitions:
        index = bisect_left(numbers, item.line)
        if not item.local and index < len(numbers) and numbers[index] <= item.end_line:
            yield item
