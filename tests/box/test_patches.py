import shutil

import pytest

from onrecord.box.workspace import patches
from onrecord.errors import BadInput, Unavailable
from onrecord.git import Repo
from tests.support import FIXED

LINES = "".join(f"{number}\n" for number in range(12))


@pytest.fixture
def run(project):
    """`run(files)` makes a run's commit, leaves the tree at its base, and gives a function that applies it."""

    def make(files):
        base = project.git("rev-parse", "HEAD")
        result = project.commit(files() or {} if callable(files) else files)
        project.git("reset", "-q", "--hard", base)
        return lambda: patches.apply(Repo.find(project.root), base, result)

    return make


def test_changes_merge_into_a_dirty_tree_and_the_index_stays(project, run):
    project.commit({"lines": LINES, "old/only": "1"})
    apply = run(
        {"lines": "first\n" + LINES, "calc.py": FIXED, "old/only": None, "new/ü -x": b"\0\1"}
    )
    project.write({"lines": LINES + "last\n", "mine": "1"})
    (project.root / "calc.py").chmod(0o600)
    index = (project.root / ".git/index").read_bytes()
    for _ in range(2):
        apply()
        assert project.read("lines") == f"first\n{LINES}last\n" and project.read("calc.py") == FIXED
    assert project.read("new/ü -x") == "\0\1" and not (project.root / "old").exists()
    assert (project.root / "calc.py").stat().st_mode & 0o777 == 0o600
    assert (project.root / ".git/index").read_bytes() == index


def test_a_conflict_names_its_files_and_changes_nothing(project, run):
    apply = run(
        {
            "calc.py": FIXED,
            "settings.ini": None,
            "both": "theirs",
            "fine": "1",
            "dir": "1",
            "file/a": "1",
        }
    )
    project.write({"calc.py": "mine", "settings.ini": "mine", "both": "mine"})
    before = project.git("status", "-s")
    with pytest.raises(BadInput, match=r"3 files: both, calc\.py, settings\.ini\."):
        apply()
    assert project.git("status", "-s") == before
    project.git("checkout", ".")
    project.write({"both": None, "dir/mine": "1", "file": "mine"})
    with pytest.raises(BadInput, match=r"2 files: dir, file/a\."):
        apply()


@pytest.mark.parametrize(("link", "target"), [("n.md", "file"), ("n.md", "dangling"), ("docs", "")])
def test_nothing_is_written_through_a_link(project, run, tmp_path, link, target):
    (outside := tmp_path / "outside").mkdir()
    (outside / "file").write_text("private")
    apply = run({"n.md": "new", "docs/file": "new"})
    (project.root / link).symlink_to(outside / target)
    with pytest.raises(BadInput, match=link):
        apply()
    assert [path.read_text() for path in outside.iterdir()] == ["private"]


def test_kinds_and_modes_change(project, run, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (project.root / "link").symlink_to(outside)
    project.commit({"folder/a": "1"})

    def change():
        shutil.rmtree(project.root / "folder")
        (project.root / "folder").symlink_to("./calc.py")
        (project.root / "calc.py").chmod(0o755)
        return {"link": None, "link/a": "1"}

    apply = run(change)
    apply()
    apply()
    project.git("add", "-A")
    assert project.git("write-tree") == project.git("rev-parse", "HEAD@{1}^{tree}") and not list(
        outside.iterdir()
    )


def test_the_users_line_endings_are_kept(project, run):
    project.commit({".gitattributes": "*.txt text eol=crlf\n", "a.txt": "1\r\n"})
    run({"a.txt": "2\r\n"})()
    assert (project.root / "a.txt").read_bytes() == b"2\r\n"


def test_a_failure_half_way_is_undone(project, run, monkeypatch):
    apply = run({"settings.ini": None, "calc.py": FIXED, "new/a": "1", "z": "1"})
    move = shutil.move

    def full_at_last(source, target):
        if target == project.root / "z":
            raise OSError("No space left on device")
        move(source, target)

    monkeypatch.setattr(shutil, "move", full_at_last)
    with pytest.raises(Unavailable, match="No space"):
        apply()
    assert project.git("status", "-s") == "" and not (project.root / "new").exists()


@pytest.mark.parametrize("name", [".git", ".GIT", ".."])
def test_a_forbidden_path_is_refused(project, name):
    repo = Repo.find(project.root)
    tree = repo.line(
        "mktree", stdin=f"040000 tree {project.git('rev-parse', 'HEAD:')}\t{name}\n".encode()
    )
    with pytest.raises(BadInput, match="forbidden path"):
        patches.apply(repo, "HEAD", project.git("commit-tree", "-p", "HEAD", "-m", "bad", tree))
