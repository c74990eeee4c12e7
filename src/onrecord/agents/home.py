"""Furnishing the box's HOME before the box is made: the program's settings, and the user's instructions and skills.

On a resume, an agent has had the run of that folder. So nothing in it is read, and no link in it is followed.
"""

import json
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from onrecord import limits, text
from onrecord.box.plan import Mount
from onrecord.git import Repo
from onrecord.logs.calls import mapping

# Where an agent program, and what it borrows, appear in the box.
PROGRAMS = Path("/opt/onrecord-agent")
_SKILLS = 500  # each is a mount


class Home:
    def __init__(self, root: Path) -> None:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root = root
        self.mounts: list[Mount] = []

    def write(self, name: str, content: bytes) -> None:
        with self._vacated(name) as (folder, leaf):
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            with os.fdopen(os.open(leaf, flags, 0o600, dir_fd=folder), "wb") as file:
                file.write(content)

    def remove(self, name: str) -> None:
        with suppress(OSError), self._vacated(name):
            pass

    def copy(self, source: Path, name: str) -> None:
        """One of the user's files, if it is there."""
        if content := read(source):
            self.write(name, content)

    def copy_notes(self, source: Path, name: str) -> None:
        """The Markdown files below one of the user's folders."""
        for found in source.rglob("*.md"):
            self.copy(found, f"{name}/{found.relative_to(source)}")

    def lend_skills(self, source: Path, name: str) -> None:
        """Each skill in one of the user's folders, read-only. They can be large, and are often links."""
        for manifest in sorted(source.glob("*/SKILL.md"))[:_SKILLS]:
            target = PROGRAMS / "skills" / str(len(self.mounts)) / manifest.parent.name
            self.mounts.append(Mount(manifest.parent.resolve(), target))
            self.link(f"{name}/{manifest.parent.name}", target)

    def link(self, name: str, target: Path) -> None:
        """`target` is a path inside the box."""
        with self._vacated(name) as (folder, leaf):
            os.symlink(target, leaf, dir_fd=folder)

    @contextmanager
    def _vacated(self, name: str) -> Iterator[tuple[int, str]]:
        """The real folder that `name` belongs in, and its last part, with nothing at that place."""
        *parents, leaf = PurePosixPath(name).parts
        self.root.chmod(0o700)
        flags = os.O_RDONLY | os.O_DIRECTORY
        folder = os.open(self.root, flags)
        try:
            for part in parents:
                if not _is_folder(folder, part):
                    _clear(folder, part)
                    os.mkdir(part, 0o700, dir_fd=folder)
                os.chmod(part, 0o700, dir_fd=folder)
                outer, folder = folder, os.open(part, flags | os.O_NOFOLLOW, dir_fd=folder)
                os.close(outer)
            _clear(folder, leaf)
            yield folder, leaf
        finally:
            os.close(folder)


def read(path: Path) -> bytes:
    """One of the user's settings files. Empty if it is missing, unreadable or too large to be one."""
    try:
        return (
            path.read_bytes() if path.is_file() and path.stat().st_size <= limits.SETTINGS else b""
        )
    except OSError:
        return b""


def ignored_files(project: Path, names: Sequence[str]) -> list[str]:
    """The files at or below some paths of a checkout that git ignores, and that its copy therefore lacks."""
    if not (present := [name for name in names if (project / name).exists()]):
        return []
    arguments = ("--literal-pathspecs", "ls-files", "-zoi", "--exclude-standard", "--", *present)
    return os.fsdecode(Repo(project, project).attempt(*arguments) or b"").split("\0")[:-1]


def read_json(path: Path) -> dict[str, Any]:
    """Empty if it is missing or damaged."""
    try:
        return mapping(json.loads(text.decode(read(path))))
    except (ValueError, RecursionError):
        return {}


def _is_folder(folder: int, name: str) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode)
    except FileNotFoundError:
        return False


def _clear(folder: int, name: str) -> None:
    if _is_folder(folder, name):  # set aside: removing it could take any time, or fail
        os.rename(name, f".old-{os.urandom(6).hex()}", src_dir_fd=folder, dst_dir_fd=folder)
    else:
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=folder)
