"""The user's files as a git tree, for merging."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from onrecord.box.landing import entries, files
from onrecord.box.landing.entries import IndexEntry, TemporaryIndex
from onrecord.box.landing.files import Content, FileKind
from onrecord.git import Repo

_BATCH = 200  # paths on one command line


class Present(Struct, frozen=True):
    tree: str
    contents: dict[str, Content]  # of the paths that were read, as they were before git read them
    outside_checkout: set[str]  # those of them that a sparse checkout leaves out


def read(repo: Repo, snapshot: str, paths: Mapping[str, IndexEntry | None]) -> Present:
    """A snapshot, with these paths read afresh. Each is given with its entry in the run's base.

    A snapshot does not see files that are ignored, look secret, or that git was told to assume unchanged.
    """
    contents = {path: files.content_at(repo.root, path) for path in paths}
    absent = {path for path, content in contents.items() if not content.has_bytes}
    outside = absent & _skipped(repo) if absent else set()
    with TemporaryIndex.of(repo, snapshot) as index:
        index.put(dict.fromkeys(absent - outside))
        index.read_files(path for path in contents if path not in absent)
        tree = index.tree()
    return Present(_without_conversions(repo, tree, paths, contents), contents, outside)


def _skipped(repo: Repo) -> set[str]:
    listed = entries.split(repo.run("ls-files", "-t", "-z"))
    return {line.removeprefix("S ") for line in listed if line.startswith("S ")}


def _without_conversions(
    repo: Repo, tree: str, base: Mapping[str, IndexEntry | None], contents: Mapping[str, Content]
) -> str:
    """A file with the very bytes of the base is unchanged, even if git would now convert its line ends."""
    known = {path: entry for path, entry in base.items() if entry}
    paths = [path for path in known if contents[path].kind is FileKind.FILE]
    same = {path for path, blob in _raw_ids(repo, paths) if blob == known[path].id}
    if not same:
        return tree
    converted = {}
    for line in entries.split(repo.run("ls-tree", "-r", "-z", tree)):
        about, _, path = line.partition("\t")
        mode, _, blob = about.split()
        if path in same and blob != known[path].id:
            converted[path] = IndexEntry(mode, known[path].id)
    return entries.with_entries(repo, tree, converted)


def _raw_ids(repo: Repo, paths: Sequence[str]) -> list[tuple[str, str]]:
    ids = []
    for start in range(0, len(paths), _BATCH):
        ids += repo.line(
            "hash-object", "--no-filters", "--", *paths[start : start + _BATCH]
        ).split()
    return list(zip(paths, ids, strict=True))
