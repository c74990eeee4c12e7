"""Where a working tree's journals are kept: in its own git folder. Every command looks here, so this imports little."""

from pathlib import Path

PENDING = "pending"  # files may be changing: if it is found so, it is rolled back
APPLIED = "applied"  # every file has changed: if it is found so, it is recorded


def folder_of(root: Path) -> Path:
    git = root / ".git"
    if git.is_file():  # a linked worktree or a submodule
        named = git.read_text(errors="surrogateescape").removeprefix("gitdir:").strip()
        git = root / named
    return git / "onrecord"


def is_interrupted(root: Path) -> bool:
    """Whether an accept is under way in this working tree, or was cut short."""
    folder = folder_of(root)
    return (folder / PENDING).exists() or (folder / APPLIED).exists()
