"""Finding a project's root without starting git, for which a hook has no time."""

from collections.abc import Iterator
from pathlib import Path


def root(folder: Path) -> Path:
    """The nearest folder, from this one up, that holds `.git`. Outside a repository, the folder itself."""
    return next(filter(is_root, up_to_root(folder)), folder)


def up_to_root(folder: Path) -> Iterator[Path]:
    """The folder and each one above it, as far as the project's root, or else the file system's."""
    for place in (folder, *folder.parents):
        yield place
        if is_root(place):
            return


def is_root(folder: Path) -> bool:
    return (folder / ".git").exists()
