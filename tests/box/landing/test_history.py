import pytest

from onrecord.box.landing import history
from onrecord.box.landing.merge import Conflict, Work
from onrecord.box.workspace.snapshot import snapshot
from onrecord.git import IDENTITY, Repo
from tests.box.landing.helpers import LINES


@pytest.fixture
def repo(project):
    project.commit({"lines": LINES}, "lines")
    return Repo.find(project.root)


def left(repo, project, files, *parents):
    """The commit that holds what an agent did not commit."""
    project.write(files)
    project.git("add", "-A")
    options = [word for parent in parents for word in ("-p", parent)]
    message = "Work as the agent left it"
    return repo.line(
        "commit-tree", *options, "-m", message, project.git("write-tree"), env=IDENTITY
    )


def subjects(project, start, tip):
    return project.git("log", "--reverse", "--format=%s", f"{start}..{tip}").splitlines()


def test_the_agents_commits_are_kept_and_the_rest_gets_a_message(project, repo):
    base = repo.commit()
    own = project.commit({"a": "1"}, "Add a")
    work = Work(base, left(repo, project, {"b": "2"}, own))
    tip = history.add_to(repo, base, base, work, "Add b")
    assert subjects(project, base, tip) == ["Add a", "Add b"] and repo.commit(f"{tip}^") == own
    assert project.git("log", "-1", "--format=%an", tip) == "Test"

    project.git("reset", "-q", "--hard", base)
    moved = project.commit({"c": "3"})
    tip = history.add_to(repo, moved, base, work, "Add b")
    assert subjects(project, moved, tip) == ["Add a", "Add b"]
    assert project.git("diff", "--name-only", moved, tip).split() == ["a", "b"]
    assert history.add_to(repo, tip, base, work, "Again") == tip


@pytest.mark.parametrize("committed", [["a"], ["a", "lines", "notes"]])
def test_the_users_uncommitted_work_stays_off_the_branch(project, repo, committed):
    head = repo.commit()
    project.write({"lines": LINES + "mine\n", "notes": "mine"})
    base = snapshot(repo)
    project.write({"a": "1"})
    project.git("add", *committed)
    project.git("commit", "-qm", "Add a")
    result = left(repo, project, {"lines": f"first\n{LINES}mine\n"}, base, repo.commit())
    tip = history.add_to(repo, head, base, Work(base, result), "The rest")
    assert subjects(project, head, tip) == ["Add a", "The rest"]
    assert project.git("diff", "--name-only", head, f"{tip}^") == "a"
    assert repo.file(tip, "lines").decode() == "first\n" + LINES and not repo.file(tip, "notes")


def test_a_rebase_marks_conflicts_and_no_marker_reaches_the_branch(project, repo):
    base = repo.commit()
    project.commit({"a": "1"}, "Add a")
    work = Work(base, project.commit({"lines": LINES + "the run's\n"}, "Add a line"))
    project.git("reset", "-q", "--hard", base)
    onto = project.commit({"lines": LINES + "the user's\n"})
    with pytest.raises(Conflict):
        history.add_to(repo, onto, base, work, "")
    moved = history.rebase(repo, onto, base, work)
    assert list(moved.conflicts) == history.unresolved(repo, onto, moved.commit) == ["lines"]

    project.git("reset", "-q", "--hard", moved.commit)
    resolved = project.commit({"lines": LINES + "both\n"}, "Resolve")
    assert history.unresolved(repo, onto, resolved) == []
    tip = history.add_to(repo, onto, onto, Work(onto, resolved), "")
    assert subjects(project, onto, tip) == ["Add a", "Add a line"]
    assert "<<<" not in project.git("log", "-p", f"{onto}..{tip}")
