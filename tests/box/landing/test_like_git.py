"""Over generated pairs of edits, landing agrees with `git merge` or refuses, and undoing restores every byte."""

import os
import random
import shutil
import subprocess

from onrecord.errors import BadInput
from tests.box.landing.helpers import every_byte, land, undo, work
from tests.support import Project

PAIRS = int(os.environ.get("ONRECORD_MERGE_PAIRS", 25))
NAMES = ("a", "b.txt", "dir/c", "dir/d.txt", "other/e")
ATTRIBUTES = ("", "* text=auto\n", "*.txt text eol=crlf\n")


def edit(root, chance):
    """One to three edits of any kind."""
    for _ in range(chance.randint(1, 3)):
        path = root / chance.choice(NAMES)
        if path.is_file() and not path.is_symlink():
            chance.choice(EDITS)(path, chance)


def change_line(path, chance):
    lines = path.read_bytes().splitlines(keepends=True)
    at = chance.randrange(len(lines))
    lines[at] = b"edit %d " % chance.randrange(3) + lines[at]
    path.write_bytes(b"".join(lines))


def rename(path, chance):
    path.rename(path.with_name(f"{path.stem}{chance.randrange(2)}{path.suffix}"))


def move_folder(path, _):
    if path.parent.name == "dir":
        path.parent.rename(path.parent.with_name("moved"))


def flip_line_ends(path, _):
    content = path.read_bytes()
    plain = content.replace(b"\r\n", b"\n")
    path.write_bytes(plain if plain != content else content.replace(b"\n", b"\r\n"))


def become_link(path, chance):
    path.unlink()
    path.symlink_to(chance.choice(["nowhere", "../a"]))


def become_folder(path, _):
    path.unlink()
    path.mkdir()
    (path / "inner").write_text("inner\n")


EDITS = (
    *[change_line] * 5,
    *(rename, rename, move_folder, flip_line_ends, become_link, become_folder),
    lambda path, _: path.chmod(0o755),
    lambda path, _: path.unlink(),
    lambda path, chance: path.with_name("new").write_text(f"{chance.randrange(2)}\n"),
)


def git_merge(project, result, copy):
    """The tree that git makes of the same two sides, or None if it finds a conflict."""
    shutil.copytree(project.root, copy, symlinks=True)
    other = Project(copy)
    other.commit({})
    merged = subprocess.run(["git", "merge", "-q", result], cwd=copy, capture_output=True)
    return None if merged.returncode else other.git("rev-parse", "HEAD^{tree}")


def test_landing_agrees_with_git_merge_and_undo_restores_every_byte(tmp_path):
    outcomes = []
    for seed in range(PAIRS):
        chance = random.Random(seed)
        end = chance.choice(["\n", "\r\n"])
        files = {name: "".join(f"{name} {line}{end}" for line in range(12)) for name in NAMES}
        project = Project(tmp_path / f"pair-{seed}", files)
        attributes = chance.choice(ATTRIBUTES)
        project.write({".gitattributes": attributes})
        if "eol" in attributes:  # or git would call a CRLF file edited or not by its date alone
            project.git("add", "--renormalize", ".")
        project.commit({})
        made = work(project, lambda project=project, chance=chance: edit(project.root, chance))
        edit(project.root, chance)
        before = every_byte(project.root)
        expected = git_merge(project, made.result, tmp_path / f"git-{seed}")
        try:
            land(project.root, made)
        except BadInput:
            outcomes.append("both refuse" if expected is None else "only git merges")
        else:
            outcomes.append("agree")
            project.git("read-tree", "HEAD")  # so that git reads every file, as it did in the copy
            project.git("add", "-A")
            assert project.git("write-tree") == expected, seed
            undo(project.root)
        assert every_byte(project.root) == before, seed
    print({name: outcomes.count(name) for name in set(outcomes)})
    assert outcomes.count("agree") > PAIRS / 2 and "both refuse" in outcomes
    assert outcomes.count("only git merges") <= PAIRS / 50
