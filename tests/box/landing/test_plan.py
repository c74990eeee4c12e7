import shutil

import pytest

from onrecord.box.landing.merge import Conflict, Earlier, Work
from onrecord.errors import BadInput
from onrecord.git import Repo
from tests.box.landing.helpers import LINES, every_byte, land, undo, work
from tests.support import FIXED, Project


@pytest.fixture
def run(project):
    """`run(files)` makes a run's commit, leaves the tree at its base, and gives a function that applies it."""

    def make(files):
        made = work(project, files)
        return lambda: land(project.root, made)

    return make


def test_changes_merge_into_a_dirty_tree_and_the_index_stays(project, run):
    project.commit({"lines": LINES, "old/only": "1"})
    apply = run(
        {"lines": "first\n" + LINES, "calc.py": FIXED, "old/only": None, "new/ü -x": b"\0\1"}
    )
    project.write({"lines": LINES + "last\n", "mine": "my own"})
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
    with pytest.raises(BadInput, match=r"2 files: dir, file\."):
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


@pytest.mark.parametrize("name", [".git", ".GIT", ".."])
def test_a_forbidden_path_is_refused(project, name):
    repo = Repo.find(project.root)
    tree = repo.line(
        "mktree", stdin=f"040000 tree {project.git('rev-parse', 'HEAD:')}\t{name}\n".encode()
    )
    with pytest.raises(BadInput, match="forbidden path"):
        land(
            project.root, Work("HEAD", project.git("commit-tree", "-p", "HEAD", "-m", "bad", tree))
        )


def test_an_ignored_file_is_neither_overwritten_nor_removed(project, run):
    apply = run({"notes": "the run's", "out": "a file"})
    project.write({".git/info/exclude": "notes\nout/\n", "notes": "mine", "out/log": "mine"})
    with pytest.raises(Conflict, match="notes"):
        apply()
    project.write({"notes": None})
    with pytest.raises(BadInput, match="in the way of 1 file: out"):
        apply()
    assert project.read("out/log") == "mine"


def test_an_edit_that_git_was_told_to_overlook_is_kept(project, run):
    project.commit({"lines": LINES})
    apply = run({"lines": "first\n" + LINES})
    project.git("update-index", "--assume-unchanged", "lines")
    project.write({"lines": LINES + "last\n"})
    apply()
    assert project.read("lines") == f"first\n{LINES}last\n"


@pytest.mark.parametrize("setting", ["* text=auto", "* text", "autocrlf=input", "autocrlf=true"])
def test_a_file_committed_with_crlf_is_no_conflict(project, setting):
    project.commit({"a.txt": b"1\r\n2\r\n"})
    made = work(project, {"a.txt": b"1\r\n3\r\n"})
    if setting.startswith("autocrlf"):
        project.git("config", *f"core.{setting}".split("="))
    else:
        project.write({".git/info/attributes": setting})
    land(project.root, made)
    assert (project.root / "a.txt").read_bytes() == b"1\r\n3\r\n"


@pytest.mark.parametrize("renamer", ["user", "run"])
def test_a_rename_and_an_edit_are_merged(project, run, renamer):
    project.commit({"old": LINES})
    rename, edit = {"old": None, "src/new": LINES}, {"old": LINES + "last\n"}
    apply = run(rename if renamer == "run" else edit)
    project.write(edit if renamer == "run" else rename)
    apply()
    assert project.read("src/new") == LINES + "last\n" and not (project.root / "old").exists()


@pytest.fixture
def notebook(project):
    """A file whose lines that begin with `out` are hidden from git."""
    project.git("config", "filter.strip.clean", "sed /^out/d")
    project.commit({".gitattributes": "*.nb filter=strip\n", "a.nb": LINES})
    return LINES.replace("3\n", "3\nout: 42\n")


@pytest.mark.parametrize("name", ["a.nb", "moved.nb"])
def test_what_a_filter_hides_is_kept(project, run, notebook, name):
    apply = run({"a.nb": None} | {name: LINES.replace("3\n", "three\n")})
    project.write({"a.nb": notebook})
    apply()
    assert project.read(name) == notebook.replace("3\n", "three\n")


def test_a_change_that_would_lose_what_a_filter_hides_is_refused(project, run, notebook):
    apply = run({"a.nb": LINES.replace("3\n4\n", "both\n")})
    project.write({"a.nb": notebook})
    with pytest.raises(BadInput, match=r"filter hides part of a\.nb"):
        apply()
    assert project.read("a.nb") == notebook


def test_a_file_is_written_through_its_filter(project, run):
    """As git-lfs does: git holds one thing, and the tree another."""
    for way in ("clean", "smudge"):
        project.git("config", f"filter.turn.{way}", "tr a-zA-Z A-Za-z")
    project.commit({".gitattributes": "*.dat filter=turn\n", "a.dat": "row\n"})
    run({"a.dat": "row\nmore\n"})()
    assert project.read("a.dat") == "row\nmore\n"


def test_changes_outside_a_sparse_checkout_land_and_can_be_undone(project, run):
    project.commit({"near/a": "1", "far/edited": "1", "far/gone": "2", "far/same": "3"})
    apply = run({"near/a": "2", "far/edited": "2 more", "far/gone": None, "far/new": "4"})
    project.git("sparse-checkout", "set", "near")
    before = every_byte(project.root)
    apply()
    assert project.git("status", "-s").split() == [
        *("M", "far/edited", "D", "far/gone", "M", "near/a", "??", "far/new")
    ]
    undo(project.root)
    assert every_byte(project.root) == before and project.git("status", "-s") == ""


def test_a_submodules_files_are_merged_with_the_users_edits_there(project, tmp_path):
    source = Project(tmp_path / "library", {"lines": LINES})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", source.root, "lib")
    project.commit({})
    inner = Project(project.root / "lib")
    inside = work(inner, {"lines": "first\n" + LINES})
    inner.git("checkout", "-q", inside.result)
    made = work(project, {})
    inner.git("checkout", "-q", inside.base)
    inner.write({"lines": "mine\n" + LINES})
    with pytest.raises(Conflict, match="lib/lines"):
        land(project.root, made)
    inner.write({"lines": LINES + "last\n"})
    land(project.root, made)
    assert inner.read("lines") == f"first\n{LINES}last\n"
    undo(project.root)
    assert inner.read("lines") == LINES + "last\n"


def test_what_is_left_of_an_earlier_accept_is_read_from_each_file(project):
    first = work(project, dict.fromkeys(["kept", "dropped", "reworked", "taken back"], "1\n"))
    land(project.root, first)
    second = work(
        project, dict.fromkeys(["dropped", "reworked"], "1\n") | {"kept": "2\n", "taken back": None}
    )
    project.write({"kept": "1\n", "reworked": "mine\n", "taken back": "1\n"})
    with pytest.raises(Conflict, match="1 file: reworked"):
        land(project.root, Work(first.base, second.result, (Earlier(first.result, False),)))
    land(project.root, Work(first.base, second.result, (Earlier(first.result, True),)))
    assert [project.read(name) for name in ("kept", "dropped", "reworked")] == [
        "2\n",
        "1\n",
        "mine\n",
    ]
    assert not (project.root / "taken back").exists()


def test_a_renaming_by_case_is_refused_only_where_both_names_are_one_file(project, run):
    project.commit({"notes": LINES})
    apply = run({"notes": None, "Notes": LINES})
    (project.root / "Notes").hardlink_to(project.root / "notes")  # as a Mac's disk shows it
    with pytest.raises(BadInput, match="for one file"):
        apply()
    (project.root / "Notes").unlink()
    apply()
    assert project.read("Notes") == LINES and not (project.root / "notes").exists()
