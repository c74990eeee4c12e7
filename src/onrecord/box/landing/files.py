"""What is at a path in the working tree, and one step from that to something else. No link is followed."""

import hashlib
import os
import shutil
import stat
from enum import StrEnum
from pathlib import Path

from msgspec import Struct, field

from onrecord.box.folders import through_link


class FileKind(StrEnum):
    NOTHING = "nothing"
    FILE = "file"
    LINK = "link"
    FOLDER = "folder"
    SPECIAL = "special"  # a pipe, socket or device, which is never replaced


class Content(Struct, frozen=True):
    kind: FileKind
    digest: str = ""
    mode: int = 0

    @property
    def has_bytes(self) -> bool:
        return self.kind in (FileKind.FILE, FileKind.LINK)

    def matches(self, other: "Content") -> bool:
        return self == other or self.kind is other.kind is FileKind.FOLDER

    def is_same_to_git(self, other: "Content") -> bool:
        """A checkout or a stash writes a file anew, and keeps only whether it is a program."""
        is_alike = (self.kind, self.digest) == (other.kind, other.digest)
        return self.matches(other) or (is_alike and not (self.mode ^ other.mode) & stat.S_IXUSR)


NOTHING = Content(FileKind.NOTHING)
NEW_FOLDER = Content(FileKind.FOLDER)  # with the usual permissions


class FileStep(Struct, frozen=True):
    """A folder only comes from nothing or goes to nothing, so that each step is one system call."""

    name: bytes = field(name="path")  # relative to the tree's top; it need not be UTF-8
    before: Content
    after: Content

    @property
    def path(self) -> str:
        return os.fsdecode(self.name)

    @property
    def is_folder(self) -> bool:
        return FileKind.FOLDER in (self.before.kind, self.after.kind)

    def reversed(self) -> "FileStep":
        return FileStep(self.name, self.after, self.before)


def parents(path: str) -> list[str]:
    return [str(parent) for parent in Path(path).parents[:-1]]


def content_at(root: Path, path: str) -> Content:
    if through_link(root, Path(path).parent):
        return NOTHING
    return content_of(root / path)


def content_of(path: Path) -> Content:
    try:
        mode = path.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return NOTHING
    if stat.S_ISLNK(mode):
        target = os.readlink(bytes(path))  # noqa: PTH115 - Path.readlink would tidy it
        return Content(FileKind.LINK, hashlib.sha256(target).hexdigest())
    if stat.S_ISDIR(mode):
        return Content(FileKind.FOLDER, mode=stat.S_IMODE(mode))
    if not stat.S_ISREG(mode):
        return Content(FileKind.SPECIAL)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Content(FileKind.FILE, digest, stat.S_IMODE(mode))


def copy(source: Path, target: Path) -> None:
    """Copy a file or a link, and wait until the disk has it."""
    shutil.copy2(source, target, follow_symlinks=False)
    if not target.is_symlink():
        flush(target)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
