import pytest

from onrecord.box.workspace.snapshot import snapshot
from onrecord.errors import BadInput
from onrecord.git import Repo
from tests.support import FIXED, Project


def test_a_clean_tree_is_its_head(project, monkeypatch):
    monkeypatch.setenv("ONRECORD_HOME", str(project.root / "state"))
    project.write({"state/key": "the hub's"})
    project.write({"__pycache__/a.pyc": "ignored", "node_modules/a.js": "junk", ".env": "KEY=1"})
    Project(project.root / "another")
    assert snapshot(Repo.find(project.root)) == project.git("rev-parse", "HEAD")


def test_all_uncommitted_work_is_held_and_nothing_of_the_users_changes(project, temporary):
    project.write({"staged": "1"})
    project.git("add", "staged")
    project.write(
        {
            "calc.py": FIXED,
            "settings.ini": None,
            "new/ü x": "2",
            ".env": "KEY=1",
            ".env.example": "KEY=",
        }
    )
    project.git("config", "status.showUntrackedFiles", "no")
    index = (project.root / ".git/index").read_bytes()
    repo = Repo.find(project.root)
    commit = snapshot(repo)
    assert project.git("rev-parse", f"{commit}^") == project.git("rev-parse", "HEAD")
    changed = [change.path for change in repo.changes("HEAD", commit)]
    assert changed == [".env.example", "calc.py", "new/ü x", "settings.ini", "staged"]
    assert (project.root / ".git/index").read_bytes() == index and not list(temporary.iterdir())
    assert snapshot(repo) == commit
    project.write({"staged": "3"})
    assert repo.file(snapshot(repo), "staged") == b"3"


def test_a_file_that_became_a_folder(project):
    project.write({"calc.py": None, "calc.py/inner": "1"})
    repo = Repo.find(project.root)
    assert repo.file(snapshot(repo), "calc.py/inner") == b"1"


def test_no_commit_yet(tmp_path):
    with pytest.raises(BadInput, match="no commit yet"):
        snapshot(Repo.find(Project(tmp_path / "new").root))
