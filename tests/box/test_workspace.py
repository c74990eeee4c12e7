import os
import shutil
import time
from itertools import count
from pathlib import Path

import pytest

from onrecord import limits
from onrecord.box.landing.merge import Work
from onrecord.box.workspace import collector
from onrecord.box.workspace.private_copy import Collected, Workspace
from onrecord.box.workspace.snapshot import snapshot
from onrecord.errors import BadInput
from onrecord.git import Repo
from tests.box.helpers import sh
from tests.box.landing.helpers import land
from tests.support import BROKEN, FIXED, Project

pytestmark = pytest.mark.system
FIX = "sed -i s/-/+/ calc.py"


@pytest.fixture(params=["copy", "layer"])
def work(request, project, box, stack, tmp_path, monkeypatch):
    """`work()` gives a workspace on the project as it stands, and a box on that."""
    numbers = count()
    if request.param == "layer":
        monkeypatch.setattr(limits, "LAYERED_FILES", 0)

    def start(root=project.root, base=None, **options):
        repo = Repo.find(root)
        copy = Workspace(repo, base or snapshot(repo), tmp_path / f"copy{next(numbers)}", **options)
        stack.enter_context(copy)
        assert bool(copy.mounts[0].layer) == (request.param == "layer")
        return copy, box(cwd=copy.at, mounts=copy.mounts, env=copy.env)

    return start


def changed(project, copy):
    return project.git(
        "diff", "--name-only", "--no-renames", copy.base, copy.collect().commit
    ).splitlines()


def test_the_copy_is_a_repository_with_history_and_no_credentials(project, work):
    project.git("tag", "-a", "v1", "-m", "one")
    project.git("checkout", "-qb", "topic")
    project.commit({"more": "1"}, "second")
    project.git("remote", "add", "origin", "https://me:SECRET@example.invalid/r")
    project.git("config", "user.name", 'A "B" \\ C')
    _, box = work()
    script = "pwd; git status -sb; git log --format=%s; git describe --abbrev=0"
    script += "; git diff --name-only main; git config user.name"
    assert sh(box, script).splitlines() == [
        str(project.root),
        "## topic",
        "second",
        "change",
        "v1",
        "more",
        'A "B" \\ C',
    ]
    sh(box, "git fsck; ! grep -rs SECRET . /run")


def test_nothing_changed_needs_no_git(work, monkeypatch):
    copy, box = work()
    sh(box, "cat calc.py")
    monkeypatch.delattr(collector, "collect")
    assert copy.collect() == Collected(copy.base)


def test_a_clock_that_was_set_hides_no_change(project, work, monkeypatch, tmp_path):
    copy, box = work()
    sh(box, FIX)
    # As if the clock had since gone back an hour.
    os.utime(tmp_path / "copy0/mark", (time.time() + 3600,) * 2)
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() - 3600)
    assert changed(project, copy) == ["calc.py"]


def test_junk_is_no_change(project, work):
    project.commit({".gitignore": None})
    project.write({"node_modules/a/index.js": "1"})
    copy, box = work()
    sh(
        box,
        "python3 -c 'import calc'; mkdir .pytest_cache; touch .pytest_cache/a node_modules/b calc.py",
    )
    assert sh(box, "git status -s") == "" and copy.collect() == Collected(copy.base)


def test_commits_and_loose_work_are_collected_again_and_again(project, work):
    copy, box = work()
    own = sh(box, f"{FIX}; git commit -qam fix; git rev-parse HEAD")
    assert copy.collect() == Collected(own, (own,))
    sh(box, "rm settings.ini; echo 1 >'new file'; chmod +x calc.py")
    second = copy.collect()
    assert (second.commits, second.uncommitted) == ((own,), True)
    assert changed(project, copy) == ["calc.py", "new file", "settings.ini"]
    sh(box, "git status; touch calc.py")
    assert copy.collect() == second
    rewritten = sh(box, "git add -A; git commit -q --amend -m again; git rev-parse HEAD")
    third = copy.collect()
    assert (third.commits, third.uncommitted) == ((rewritten,), False)
    assert project.git("rev-parse", f"{third.commit}^@").split() == [second.commit, rewritten]
    assert project.read("calc.py") == BROKEN and project.git("status", "-s") == ""
    copy.close()
    project.git("fsck", "--strict", third.commit)


def test_an_edit_that_keeps_the_size_and_date_is_seen(project, work):
    copy, box = work()
    sh(box, "cp -p calc.py /tmp/c; sed s/-/+/ /tmp/c >calc.py; touch -r /tmp/c calc.py")
    assert changed(project, copy) == ["calc.py"]


def test_uncommitted_work_looks_uncommitted_and_is_not_the_agents(project, work):
    project.write({"settings.ini": "mine", "notes": "mine"})
    copy, box = work()
    assert sh(box, "git status -s").split() == ["M", "settings.ini", "??", "notes"]
    assert copy.collect() == Collected(copy.base)
    own = sh(box, f"{FIX}; git commit -qm fix calc.py; git rev-parse HEAD")
    assert copy.collect().commits == (own,) and changed(project, copy) == ["calc.py"]
    project.git("merge-base", "--is-ancestor", copy.base, copy.collect().commit)


@pytest.mark.parametrize(
    "script",
    ["rm -rf .git", "git checkout -q --orphan other; git commit -qm new", "git reset -q HEAD~"],
)
def test_files_are_collected_whatever_became_of_the_history(project, work, script):
    project.commit({"more": "1"})
    copy, box = work()
    sh(box, f"{script}; {FIX}")
    assert changed(project, copy) == ["calc.py"]
    project.git("merge-base", "--is-ancestor", copy.base, copy.collect().commit)


def test_inner_repositories_and_forced_files_are_collected(project, work):
    project.commit({".gitignore": "*.log\n"})
    copy, box = work()
    sh(
        box,
        "git init -q 'é a'; git init -q 'é a/b'; touch 'é a/b/c' kept.log lost.log; git add -f kept.log; mkfifo pipe",
    )
    names = [
        change.path for change in Repo.find(project.root).changes(copy.base, copy.collect().commit)
    ]
    assert names == ["kept.log", "é a/b/c"]


def test_a_file_that_cannot_be_read_is_reported(project, work):
    copy, box = work()
    sh(box, f"{FIX}; touch locked; chmod 0 locked")
    assert changed(project, copy) == ["calc.py"] and "locked" in copy.collect().left_out[0]


def test_nothing_that_the_agent_planted_runs_outside(project, work, tmp_path):
    marker = tmp_path / "marker"
    project.git("config", "filter.users.smudge", f"touch {marker}")
    copy, box = work()
    sh(
        box,
        f"""printf '#!/bin/sh\\ntouch {marker}\\n' >run; chmod +x run
        for hook in pre-commit post-index-change reference-transaction; do install -D run .git/hooks/$hook; done
        git config core.fsmonitor ./run; git config filter.own.clean ./run
        printf 'calc.py filter=own\\n*.ini filter=users\\n' >.gitattributes; {FIX}""",
    )
    assert changed(project, copy) == [".gitattributes", "calc.py", "run"]
    work(base=copy.collect().commit)
    project.commit({"later": "1"})
    assert not marker.exists()


def test_links_are_collected_as_links_and_never_followed(project, work, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "file").write_text("private")
    project.commit({"folder/file": "public"})
    copy, box = work()
    sh(
        box,
        f"ln -s {outside}/file n.md; ln -s {outside}/none dangling; rm -r folder; ln -s {outside} folder",
    )
    commit = copy.collect().commit
    assert project.git("show", f"{commit}:n.md", f"{commit}:folder") == f"{outside}/file{outside}"
    copy.close()
    assert [path.read_text() for path in outside.iterdir()] == ["private"]


def test_another_repositorys_objects_cannot_be_drawn_in(project, work, tmp_path):
    other = Project(tmp_path / "other", {"private": "1"})
    foreign = other.git("rev-parse", "HEAD")
    copy, box = work()
    sh(
        box,
        f"echo {other.root}/.git/objects >>.git/objects/info/alternates; echo {foreign} >.git/HEAD",
    )
    assert copy.collect().commit == copy.base and not Repo.find(project.root).resolve(foreign)


def test_a_commit_with_a_path_through_dot_git_is_left_out(project, work):
    copy, box = work()
    bad = sh(
        box,
        f"""{FIX}; tree=$(printf '040000 tree %s\\t.git\\n' $(git rev-parse HEAD:) | git mktree)
        bad=$(git commit-tree -p HEAD -m bad $tree); echo $bad | tee .git/HEAD""",
    )
    result = copy.collect()
    assert changed(project, copy) == ["calc.py"] and "hasDotgit" in result.left_out[0]
    assert not result.commits and not Repo.find(project.root).resolve(bad)


def test_the_users_objects_are_read_only(work):
    _, box = work()
    assert box.run(["sh", "-c", "touch $(cat .git/objects/info/alternates)/x"]).exit_code == 1


def test_changes_past_the_limit_are_refused(work, monkeypatch):
    monkeypatch.setattr(limits, "BUNDLE", limits.MB)
    copy, box = work()
    sh(box, "head -c 2M /dev/urandom >large")
    with pytest.raises(BadInput, match="over the limit"):
        copy.collect()


def test_dependencies_and_generated_code_are_there_and_secrets_are_not(project, work):
    ignore = "node_modules/\n.env\ndist/\n_version.py\nlocal_settings.py\nconf.py\n*.pem\ndata/\n.tools/\n"
    project.commit({".gitignore": ignore, "packages/a/index.js": "", "src/main.py": ""})
    wanted = [
        "node_modules/x/i.js",
        "packages/a/node_modules/y/i.js",
        "packages/a/dist/i.js",
        "src/_version.py",
    ]
    wanted += [
        "packages/new/index.js",
        "packages/new/node_modules/z/i.js",
        ".tools/node_modules/t/i.js",
    ]
    secrets = [".env", "src/local_settings.py", "key.pem", "data/dump.py", "packages/a/dist/.env"]
    project.write(
        dict.fromkeys(wanted, "1")
        | dict.fromkeys(secrets, "SECRET")
        | {"conf.py": "TOKEN = 'SECRET-123'"}
    )
    copy, box = work()
    assert sh(box, f"cat {' '.join(wanted)}; grep -rl SECRET . || :") == "1" * len(wanted)
    sh(box, "rm -r node_modules/x; : >.gitignore")
    assert changed(project, copy) == [".gitignore"] and project.read("node_modules/x/i.js") == "1"


def test_a_commit_cannot_divert_what_is_brought_in(project, work, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    project.commit({".gitignore": "_version.py\n", "src/main.py": ""})
    project.write({"src/_version.py": "1", "src/node_modules/a": "1"})
    copy, box = work()
    sh(box, f"mv src old; ln -s {outside} src")
    work(base=copy.collect().commit)
    assert not list(outside.iterdir())


def test_a_worktree_and_another_place(project, work, tmp_path):
    project.git("worktree", "add", "-qb", "side", tmp_path / "side")
    (tmp_path / "side/calc.py").write_text(FIXED)
    copy, box = work(tmp_path / "side", at=Path("/srv/app"))
    assert sh(box, "pwd; git status -sb; touch new").split() == [
        "/srv/app",
        "##",
        "side",
        "M",
        "calc.py",
    ]
    assert changed(project, copy) == ["new"]


@pytest.mark.parametrize("kind", ["--depth=1", "--shared", "sha256"])
def test_other_kinds_of_repository(project, work, tmp_path, kind):
    project.commit({"more": "1"})
    root = tmp_path / "clone"
    if kind == "sha256":
        project.git("init", "-q", "--object-format=sha256", root)
        Project(root, {"calc.py": BROKEN})
    else:
        project.git(
            "clone", "-q", kind, project.root.as_uri() if "depth" in kind else project.root, root
        )
    copy, box = work(root)
    own = sh(box, f"git log >/dev/null; {FIX}; git commit -qam fix; git rev-parse HEAD")
    assert copy.collect() == Collected(own, (own,))


@pytest.fixture
def library(project, tmp_path):
    source = Project(tmp_path / "library", {"lib.py": "1\n", "other.py": "1\n"})
    project.git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", source.root, "vendor/lib"
    )
    project.commit({})
    return project.root / "vendor/lib"


def test_work_in_a_submodule_is_collected_tested_and_applied(project, work, library):
    (library / "other.py").write_text("mine\n")
    copy, box = work()
    assert sh(box, "cat vendor/lib/*.py; git -C vendor/lib status -s").split() == [
        "1",
        "mine",
        "M",
        "other.py",
    ]
    assert changed(project, copy) == []
    sh(box, "echo 2 >vendor/lib/lib.py")
    assert changed(project, copy) == ["vendor/lib"] and copy.collect().uncommitted
    assert sh(work(base=copy.collect().commit)[1], "cat vendor/lib/*.py") == "2\nmine"
    land(project.root, Work(copy.base, copy.collect().commit))
    assert (library / "lib.py").read_text() == "2\n" and (
        library / "other.py"
    ).read_text() == "mine\n"


def test_work_in_an_empty_submodule_is_reported(project, work, library):
    project.git("submodule", "deinit", "-f", "vendor/lib")
    assert sh(work()[1], "cat vendor/lib/lib.py") == "1"  # its objects are still here
    shutil.rmtree(project.root / ".git/modules")
    copy, box = work()
    sh(box, "touch vendor/lib/new")
    assert "vendor/lib" in copy.collect().left_out[0] and changed(project, copy) == []


def test_a_folder_in_use_is_not_taken(project):
    with pytest.raises(BadInput, match="not empty"):
        Workspace(Repo.find(project.root), "HEAD", project.root)
    assert project.read("calc.py") == BROKEN
