"""What a run wrote to paths that git ignores. No commit has it, so what may be work is kept apart."""

import os
import stat
from collections.abc import Iterator, Sequence, Set
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path, PurePosixPath

from msgspec import Struct

from onrecord import limits
from onrecord.box.folders import walk
from onrecord.patterns import Pattern

_CACHE = Pattern(
    r"\.?(.*[._-])?cache_*|node_modules|bower_components|\.?venv|.*\.egg-info|__pypackages__|vendor|deps"
    r"|\.(git|tox|nox|pixi|hypothesis|gradle|dart_tool|stack-work|yarn|pnpm-store|turbo|terraform|eggs)",
    exact_case=True,
)
_BUILT = Pattern(
    r"dist|[._]?build|target|out|bin|obj|lib|_?site|coverage|htmlcov|dist-newstyle|cmake-build.*"
    r"|\.(next|nuxt|svelte-kit|output|nyc_output)",
    exact_case=True,
)
_BYPRODUCT = Pattern(
    r".*\.(py[cod]|[oad]|so|dylib|class|jar|log|tmp|swp|pid|lock|map|tsbuildinfo|gc(da|no)|\w*cache)"
    r"|\.coverage.*|coverage\.(xml|out|json)|\.DS_Store|package-lock\.json|_version\.py",
    exact_case=True,
)
_DOCUMENTS = (".md", ".rst", ".pdf", ".docx", ".xlsx", ".csv", ".ipynb")
_CROWD = 20  # more files in one ignored folder than this were made by a program
_LOOKED_AT = 20_000  # entries of one ignored folder


class IgnoredFile(Struct, frozen=True):
    path: str
    content: bytes | None = None  # None if it is past a limit, and is only named


def read(tree: Path, listed: Sequence[str], given: Set[str]) -> tuple[IgnoredFile, ...]:
    """`listed` are the ignored files and folders, as git names them. The box was `given` some of them."""
    paths = {path for name in listed for path in _work_in(tree, name, given)}
    ranked = sorted(paths, key=lambda path: (not path.endswith(_DOCUMENTS), path))
    room, found = limits.IGNORED_WORK, []
    for path in ranked[: limits.IGNORED_FILES]:
        content = read_file(tree, path, room)
        room -= len(content or b"")
        found.append(IgnoredFile(os.fsencode(path).decode(errors="replace"), content))
    return tuple(found)


def read_file(tree: Path, path: str, most: int) -> bytes | None:
    """None unless it is a plain file of at most that size. A box may be changing the tree, so no link is followed."""
    with suppress(OSError), ExitStack() as opened:
        opened.callback(os.close, place := os.open(tree, os.O_RDONLY))
        for part in path.split("/"):
            place = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=place)
            opened.callback(os.close, place)
        status = os.fstat(place)
        if stat.S_ISREG(status.st_mode) and status.st_size <= most:
            return os.read(place, status.st_size)
    return None


def _work_in(tree: Path, name: str, given: Set[str]) -> Iterator[str]:
    top = PurePosixPath(name)
    if _is_known(top, given, is_folder=name.endswith("/")):
        return
    if name.endswith("/"):
        inside = islice(walk(tree / top), _LOOKED_AT)
        files = [PurePosixPath(p).relative_to(tree) for p, it in inside if stat.S_ISREG(it.st_mode)]
    else:
        files = [] if (tree / top).is_symlink() else [top]
    files = [file for file in files if not _is_known(file, given, is_folder=False)]
    documents = [file for file in files if file.suffix in _DOCUMENTS]
    is_built = name.endswith("/") and _BUILT.fullmatch(top.name)
    if is_built:
        files = documents if len(documents) <= _CROWD else []
    elif len(files) > _CROWD:
        files = documents or files[:_CROWD]
    yield from map(str, files)


def _is_known(path: PurePosixPath, given: Set[str], *, is_folder: bool) -> bool:
    """Whether it was put there for the box, or is a cache or a byproduct."""
    folders = path.parts if is_folder else path.parts[:-1]
    return (
        any(str(each) in given for each in (path, *path.parents))
        or any(_CACHE.fullmatch(part) for part in folders)
        or (not is_folder and bool(_BYPRODUCT.fullmatch(path.name)))
    )
