"""Layers over a clean checkout. test_workspace.py runs the collector's tests on them too."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from onrecord import limits
from onrecord.box.environment.recipe import Recipe
from onrecord.box.plan import Plan
from onrecord.box.sandbox.box import Box
from onrecord.box.workspace import clean_checkouts, layered
from onrecord.box.workspace.private_copy import Workspace
from onrecord.environment import Environment
from onrecord.git import Repo
from tests.box.helpers import sh
from tests.support import BROKEN, wait_for

pytestmark = pytest.mark.system
FILES = {"src/a/one": "1\n", "src/a/deep/two": "2\n", "src/b/three": "3\n", "docs/four": "4\n"}
LISTING = "find . -path ./.git -prune -o -type f -print | sort | xargs grep -H ''"


@pytest.fixture
def work(project, box, stack, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LAYERED_FILES", 0)
    project.commit(FILES)
    numbers = count()

    def start(base="HEAD"):
        copy = Workspace(Repo.find(project.root), base, tmp_path / f"copy{next(numbers)}")
        stack.enter_context(copy)
        return copy, box(cwd=copy.at, mounts=copy.mounts, toolchains=False)

    return start


def checkouts():
    return sorted(clean_checkouts.top().glob("*/*/tree"))


def contents(tree):
    return {str(p.relative_to(tree)): p.read_text() for p in tree.rglob("*") if p.is_file()}


def changed(project, copy):
    return project.git("diff", "--name-status", "--no-renames", copy.base, copy.collect().commit)


def test_nothing_that_one_box_writes_reaches_another_or_the_checkout(work):
    (_, first), (_, beside) = work(), work()
    (tree,) = checkouts()
    clean, listed = contents(tree), sh(beside, LISTING)
    sh(first, "echo x >>calc.py; ln docs/four l; echo x >l; chmod 0 settings.ini; rm -rf src .git")
    assert contents(tree) == clean
    assert sh(beside, LISTING) == listed == sh(work()[1], LISTING + "; git status -s")


def test_a_checkout_moves_by_the_difference_and_never_under_a_live_box(project, work):
    old, old_box = work()
    (tree,) = checkouts()
    untouched, listed = (tree / "docs/four").stat().st_ctime_ns, sh(old_box, LISTING)
    project.commit({"src/a/one": "new\n", "src/b/three": None, "added": "5\n"})
    new, new_box = work()
    assert sh(new_box, "cat src/a/one added; ls src; git status -s").split() == ["new", "5", "a"]
    assert sh(old_box, LISTING) == listed and (tree / "src/a/one").read_text() == "1\n"
    sh(new_box, "echo 6 >added")
    assert changed(project, new) == "M\tadded"
    old.close(), new.close()
    work()
    assert checkouts() == [tree] and (tree / "src/a/one").read_text() == "new\n"
    assert not (tree / "src/b").exists() and (tree / "docs/four").stat().st_ctime_ns == untouched


def test_runs_on_different_bases_at_once_each_see_their_own(project, work, tmp_path):
    bases = [project.commit({"src/a/one": f"{n}\n", f"only{n}": ""}) for n in range(3)]

    def look(number):
        repo, folder = Repo.find(project.root), tmp_path / f"parallel{number}"
        with Workspace(repo, bases[number % 3], folder) as copy:
            plan = Plan(cwd=copy.at, mounts=copy.mounts, toolchains=False)
            with Box(plan) as box:
                return sh(box, "echo x >>docs/four; cat src/a/one docs/four; ls only* | wc -l")

    with ThreadPoolExecutor(3) as pool:
        seen = list(pool.map(look, range(6)))
    assert seen == [f"{n % 3}\n4\nx\n{n % 3 + 1}" for n in range(6)]


def test_a_checkout_whose_update_was_killed_is_never_used(project, work, tmp_path):
    work()[0].close()
    before = project.git("rev-parse", "HEAD")
    project.commit({"src/a/one": "new\n", "docs/four": "new\n"})
    dying = f"""
import os, pathlib
from onrecord import limits
from onrecord.box.workspace import private_copy, unpacking
from onrecord.git import Repo
def half(self, old, new):
    (self.tree / "docs/four").write_text("new")
    os.kill(os.getpid(), 9)
limits.LAYERED_FILES, unpacking.Unpacker.move = 0, half
private_copy.Workspace(Repo.find(pathlib.Path.cwd()), "HEAD", pathlib.Path({str(tmp_path / "killed")!r}))
"""
    assert subprocess.run([sys.executable, "-c", dying]).returncode == -signal.SIGKILL
    assert sh(work(before)[1], "cat docs/four src/a/one") == "4\n1"


def test_a_checkout_that_a_power_cut_damaged_is_made_again(work, monkeypatch):
    work()[0].close()
    (tree,) = checkouts()
    monkeypatch.setattr(clean_checkouts, "_boot", lambda: "second")
    work()[0].close()
    assert checkouts() == [tree]
    (tree / "calc.py").write_text("")
    monkeypatch.setattr(clean_checkouts, "_boot", lambda: "third")
    assert sh(work()[1], "cat calc.py") == BROKEN.strip()


def test_one_runs_attributes_do_not_rewrite_anothers_files(project, work):
    plain = project.git("rev-parse", "HEAD")
    work(project.commit({".gitattributes": "* text eol=crlf\n"}))[0].close()
    assert sh(work(plain)[1], "wc -c <docs/four") == "2"


def test_folders_can_be_renamed_removed_and_made_again(project, work):
    project.write({"src/a/node_modules/x/i.js": "1"})
    copy, box = work()
    sh(box, "git mv src/a src/moved; cat src/moved/deep/two src/moved/node_modules/x/i.js")
    sh(box, f"""python3 -c 'import os; os.rename("{project.root}/src/b", "b")'""")
    sh(box, "rm -rf docs; mkdir docs; echo 5 >docs/five; git stash -qu; git stash pop -q")
    assert sh(box, "ls -A b docs").split() == ["b:", "three", "docs:", "five"]
    assert changed(project, copy).split() == [
        *("A", "b/three", "A", "docs/five", "D", "docs/four", "D", "src/a/deep/two"),
        *("D", "src/a/one", "D", "src/b/three", "A", "src/moved/deep/two", "A", "src/moved/one"),
    ]


def test_a_rename_through_a_link_changes_nothing_outside(project, work, tmp_path):
    (outside := tmp_path / "outside/src").mkdir(parents=True)
    before = outside.stat().st_ino
    _, box = work()
    rename = """python3 -c 'import os; os.rename("link/src", "link/x")'"""
    assert box.run(["sh", "-c", f"ln -s {outside.parent} link; {rename}"]).exit_code == 1
    assert outside.stat().st_ino == before and os.listdir(outside.parent) == ["src"]  # noqa: PTH208


def test_only_what_the_layer_holds_is_read_unless_that_is_much(project, work, monkeypatch):
    copy, box = work()
    sh(box, "echo x >src/a/one; rm -r src/b; mkdir -p new/inner; touch new/inner/file '*'")
    held = {"src/a/one": True, "src/b": False, "new": True, "*": True}
    assert layered.touched(copy.mounts[0].layer, ()) == held
    expected = ["A", "*", "A", "new/inner/file", "M", "src/a/one", "D", "src/b/three"]
    assert changed(project, copy).split() == expected
    monkeypatch.setattr(limits, "LAYER_PATHS", 2)
    sh(box, "touch calc.py")
    assert layered.touched(copy.mounts[0].layer, ()) is None
    assert changed(project, copy).split() == expected


def test_two_commands_of_a_box_share_one_tree(work):
    _, box = work()
    script = "test ! -e late && cat docs/four && read _ && cat late docs/four; test ! -e src"
    waiting = box.spawn(["sh", "-c", script], merged=True)
    assert waiting.stdout.readline() == b"4\n"
    sh(box, "echo 1 >late; echo 5 >docs/four; rm -r src")
    with waiting.stdin:
        waiting.stdin.write(b"\n")
    assert waiting.stdout.read() == b"1\n5\n" and waiting.wait() == 0
    waiting.close()


def test_a_dead_owners_layer_is_salvaged_after_the_checkout_has_moved_on(project, work, tmp_path):
    base = project.git("rev-parse", "HEAD")
    dead, box = work()
    sh(box, "echo x >src/a/one; rm -r docs")
    dead._close_layer()
    work(project.commit({"src/b/three": "later\n"}))
    heir, _ = work(base)
    heir.adopt(tmp_path / "copy0")
    assert changed(project, heir).split() == ["D", "docs/four", "M", "src/a/one"]


def test_where_there_can_be_no_layer_the_project_is_copied(project, work, monkeypatch):
    monkeypatch.setattr("onrecord.box.sandbox.namespaces.mount_overlay", lambda *_: False)
    copy, box = work()
    sh(box, "git mv docs papers")
    assert copy.mounts[0].layer is None and not checkouts()
    assert changed(project, copy).split() == ["D", "docs/four", "A", "papers/four"]


def test_setup_runs_on_a_layer_and_its_result_reaches_a_box(project, work):
    setup = "mkdir -p made/inner; echo 1 >made/inner/f; echo 2 >src/a/built; echo no >docs/four"
    base = project.git("rev-parse", "HEAD")
    recipe = Recipe(repo=Repo.find(project.root), environment=Environment(setup=setup), base=base)
    with recipe.prepare(base) as ready, Box(ready.plan) as box:
        assert ready.plan.mounts[1].layer and ready.setup_failure is None
        assert sh(box, "cat made/inner/f src/a/built docs/four; git status -s") == "1\n2\n4"
        result = ready.workspace.collect()
        assert (result.commit, result.ignored) == (base, ())


def test_clean_frees_the_checkouts_that_no_box_has(person, work):
    copy, _ = work()
    person.run("run", "--runner", "command", "--", "true", status=0)
    person.run("clean", status=0)
    assert len(checkouts()) == 1
    copy.close()
    person.run("clean", status=0)
    wait_for(lambda: not checkouts())


def test_the_agents_git_rereads_only_files_that_changed(work):
    _, box = work()
    assert sh(box, "git diff-files --name-only") == ""
    edit = "echo 9 >docs/four; git diff-files --name-only"  # the same size, perhaps the same second
    assert sh(box, edit).split() == ["docs/four"]
