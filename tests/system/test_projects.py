"""Projects that are more than plain tracked files: LFS, submodules, ignored paths, secrets and partial clones."""

import shutil

import pytest

from onrecord import limits
from onrecord.box.plan import Plan
from onrecord.box.sandbox.box import Box
from onrecord.box.workspace.private_copy import Workspace
from onrecord.errors import Unavailable
from onrecord.git import Repo
from tests.support import FIXED, SAMPLE, Project

ROWS = "id,name\n1,ada\n"
FIX = "sed -i 's/a - b/a + b/' calc.py"


def command(person, script, *flags, status=0):
    return person.json(
        "run", *flags, "--runner", "command", "--", "sh", "-ec", script, status=status
    )


def output(run):
    return run["receipts"][0]["output"]


def paths(run):
    return [change["path"] for change in run["changes"]]


def add_lfs(project):
    project.git("lfs", "install", "--local", "--skip-repo")
    project.git("lfs", "track", "*.csv")
    project.commit({"data/rows.csv": ROWS})
    assert "oid sha256" in project.git("show", "HEAD:data/rows.csv")


def add_submodule(project, tmp_path):
    source = Project(tmp_path / "library", {"lib.py": "LIMIT = 1\n"})
    allowed = ("-c", "protocol.file.allow=always")
    project.git(*allowed, "submodule", "add", "-q", source.root, "vendor/lib")
    project.commit({})


def test_an_lfs_file_has_its_content_in_the_box_the_diff_and_the_tree(person, project):
    add_lfs(project)
    script = "git status -s; cat data/rows.csv; echo 2,bob >>data/rows.csv; git commit -qam two"
    script += "; echo 9 >data/rows.csv; git checkout -q data; echo 3,cy >>data/rows.csv"
    run = command(person, script, "--test", "grep -qx 3,cy data/rows.csv")
    assert output(run) == ROWS and run["verdicts"][0]["value"] == "pass"
    assert " 1,ada\n+2,bob\n+3,cy\n" in person.run("diff").stdout
    assert "oid sha256" in project.git("show", f"{run['commit']}:data/rows.csv")
    person.run("accept", status=0)
    assert project.read("data/rows.csv") == ROWS + "2,bob\n3,cy\n"
    project.git("lfs", "fsck", "--objects", run["commit"] + "~")


def test_a_rebase_merges_the_lines_of_lfs_files_and_not_their_pointers(person, project):
    add_lfs(project)
    project.commit({"far.csv": "1\n2\n3\n", "raw.csv": "\0old"})
    command(person, "echo 2,bob >>data/rows.csv; echo 4 >>far.csv; printf '\\0run' >raw.csv")
    project.write({"data/rows.csv": ROWS + "3,cy\n", "far.csv": "0\n2\n3\n", "raw.csv": "\0mine"})
    assert "--rebase" in person.run("accept", status=2).stderr
    person.run("say", "--rebase", status=0)
    assert "markers" in person.run("accept", status=1).stderr
    person.run("say", "sed -i -E '/^(<<<|===|>>>)/d' data/rows.csv", status=0)
    person.run("accept", status=0)
    assert project.read("data/rows.csv") == ROWS + "3,cy\n2,bob\n"
    assert (project.read("far.csv"), project.read("raw.csv")) == ("0\n2\n3\n4\n", "\0mine")


def test_an_edit_to_an_lfs_file_that_was_never_fetched_is_refused_by_name(person, project):
    add_lfs(project)
    project.write({"data/rows.csv": project.git("show", "HEAD:data/rows.csv") + "\n"})
    shutil.rmtree(project.root / ".git/lfs/objects")
    assert command(person, FIX)["left_out"] == []
    run = command(person, f"echo 2,bob >>data/rows.csv; {FIX}")
    assert paths(run) == ["calc.py"]
    assert "data/rows.csv" in run["left_out"][0] and "git lfs pull" in run["left_out"][0]


def test_a_node_without_the_content_or_without_git_lfs_refuses_by_name(
    inside, project, tmp_path, monkeypatch
):
    add_lfs(project)
    project.git("clone", "-q", "--bare", project.root, bare := tmp_path / "bare")
    with pytest.raises(Unavailable, match=r"lacks the content.*data/rows\.csv"):
        Workspace(Repo(bare, bare), "HEAD", tmp_path / "copy")
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    with pytest.raises(Unavailable, match=r"data/rows\.csv.*git-lfs is not installed"):
        Workspace(Repo.find(project.root), "HEAD", tmp_path / "copy")


def test_an_edit_in_a_submodule_that_was_ruled_out_is_shown_and_blocked(
    person, project, model, tmp_path
):
    add_submodule(project, tmp_path)
    edit = {"shell": f"{FIX}; echo 'LIMIT = 2' >vendor/lib/lib.py"}
    model([edit, {"text": "Done."}, edit, {"text": "Done."}])
    run = person.json("run", "Fix calc.py. Do not touch vendor/lib/lib.py.", status=1)
    assert run["witness"]["verdict"] == "BLOCK" and paths(run) == ["calc.py", "vendor/lib/lib.py"]
    patch = person.run("diff", "vendor/lib").stdout
    assert "+++ b/vendor/lib/lib.py" in patch and "-LIMIT = 1\n+LIMIT = 2\n" in patch
    assert person.run("accept").returncode and project.read("vendor/lib/lib.py") == "LIMIT = 1\n"
    asked = person.json("run", "Fix calc.py, and raise the limit in vendor/lib/lib.py.", status=0)
    assert asked["witness"]["verdict"] == "PASS"


def test_submodules_and_lfs_travel_to_a_node_and_back(person, project, team, tmp_path):
    team = team()
    team.node("n1")
    shutil.copytree(project.root, tmp_path / "theirs")
    theirs = Project(tmp_path / "theirs")
    add_lfs(theirs)
    add_submodule(theirs, tmp_path)
    member = team.add("member", cwd=theirs.root)
    member.run("join", member.address, status=0)
    both = "data/rows.csv vendor/lib/lib.py"
    run = command(member, f"cat {both}; echo '# more' | tee -a {both} >/dev/null")
    assert run["node"] == "n1" and output(run) == ROWS + "LIMIT = 1\n"
    assert member.run("diff").stdout.count("\n+# more\n") == 2
    member.run("accept", status=0)
    assert theirs.read("data/rows.csv") == ROWS + "# more\n"
    assert theirs.read("vendor/lib/lib.py") == "LIMIT = 1\n# more\n"


def test_a_key_in_a_submodule_or_an_lfs_file_is_not_stored(person, project, tmp_path):
    add_lfs(project)
    add_submodule(project, tmp_path)
    person.env["DEPLOY_TOKEN"] = "dummy-0123456789-abcdefghij"
    for path in ("data/rows.csv", "vendor/lib/lib.py"):
        run = command(person, f"echo $DEPLOY_TOKEN >>{path}", "--env", "DEPLOY_TOKEN", status=3)
        assert "credential" in run["reason"]


def test_work_in_ignored_paths_is_named_and_can_be_had(person, project):
    project.commit(
        {".gitignore": "reports/\nbuild/\n.cache/\n*.log\n*.pyc\n_version.py\nnotes.txt\n"}
    )
    project.write({"_version.py": "1"})
    token = "ghp_" + "a1B2" * 9
    script = "mkdir -p reports build/lib .cache; echo 'Looks fine.' >reports/review.md"
    script += f"; echo {token[:9]}''{token[9:]} >notes.txt; ln -s /etc/passwd reports/link"
    script += "; touch run.log .cache/a.md $(seq -f build/lib/%g.js 300); python3 -c 'import calc'"
    run = command(person, script)
    assert run["ignored"] == ["reports/review.md", "notes.txt"]
    assert f"onrecord show {run['id'][:10]} --file reports/review.md" in person.run("show").stdout
    assert person.run("show", "--file", "reports/review.md").stdout == "Looks fine.\n"
    assert "--file reports/review.md" in person.run("accept", status=2).stderr
    person.run("say", FIX, status=0)
    assert "--file reports/review.md" in person.run("accept", status=0).stdout
    project.git("stash")
    assert "stash with the changes" in person.run("accept", "--undo", status=0).stdout
    assert token not in person.run("show", "--file", "notes.txt", status=0).stdout
    assert "no ignored file" in person.run("show", "--file", "run.log", status=2).stderr


def test_untracked_secrets_stay_out_unless_named(person, project):
    secrets = [".env.development", ".envrc", "api/.env.test", "prod.env", ".npmrc", ".dev.vars"]
    honest = [".env.example", "env.py", "src/app.env.ts"]
    project.commit({".env.defaults": "A=1\n", ".env.ci": "A=1\n"})
    project.write(dict.fromkeys([*secrets, *honest, ".env.ci"], "A=2\n"))
    run = command(person, f"grep -rl A=2 --exclude-dir=.git .; {FIX}")
    assert sorted(output(run).split()) == sorted(f"./{name}" for name in (*honest, ".env.ci"))
    assert not set(project.git("ls-tree", "-r", "--name-only", run["branch"]).split()) & {*secrets}
    named = command(person, f"cat .envrc; {FIX}", "--mount", ".envrc")
    assert output(named) == "A=2\n"
    assert ".envrc" not in project.git("ls-tree", "--name-only", named["branch"])


@pytest.fixture
def sparse(person, tmp_path):
    """A blobless, sparse clone whose origin is out of reach."""
    origin = Project(tmp_path / "origin", SAMPLE | {"app/a.py": "1\n", "far/b.py": "2\n"})
    origin.git("config", "uploadpack.allowFilter", "true")
    origin.git("clone", "-q", "--filter=blob:none", "--sparse", origin.root.as_uri(), "../clone")
    clone = Project(tmp_path / "clone")
    clone.git("sparse-checkout", "add", "app")
    shutil.rmtree(origin.root)
    person.cwd = clone.root
    return clone


def test_a_blobless_sparse_clone_runs(person, model, sparse):
    script = f"ls; git status -s; {FIX}; git commit -qam fix; mkdir new; echo 3 >new/c.py"
    model([{"shell": script}, {"text": "Done."}])
    run = person.json("run", "Fix calc.py and add new/c.py", status=0)
    assert "app" in output(run) and "far" not in output(run)
    assert paths(run) == ["calc.py", "new/c.py"] and run["left_out"] == []
    assert [verdict["value"] for verdict in run["verdicts"]] == ["pass", "PASS"]
    person.run("accept", status=0)
    assert sparse.read("calc.py") == FIXED and sparse.read("new/c.py") == "3\n"


def test_a_layer_can_have_lfs_files_and_be_sparse(inside, project, sparse, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LAYERED_FILES", 0)
    add_lfs(project)
    for each, path in ((project, "data/rows.csv"), (sparse, "app/a.py")):
        with Workspace(Repo.find(each.root), "HEAD", tmp_path / "copy") as copy:
            plan = Plan(cwd=copy.at, mounts=copy.mounts)
            with Box(plan) as box:
                done = box.run(["sh", "-ec", f"git status -s; cat {path}; echo 2 >>{path}"])
            assert copy.mounts[0].layer and done.output == each.read(path)
            assert (
                each.git("diff", "--name-only", "--no-renames", "HEAD", copy.collect().commit)
                == path
            )


def test_a_large_project_keeps_all_this_and_no_run_sees_anothers_writes(person, project, tmp_path):
    add_submodule(project, tmp_path)
    many = {f"many/{number}": "" for number in range(limits.LAYERED_FILES)}
    project.commit(many | {".gitignore": "reports/\n"})
    project.write({".envrc": "A=1\n"})
    script = "stat -fc %T .; test ! -e .envrc; mkdir reports; echo Fine. >reports/review.md"
    script += f"; {FIX}; echo 'LIMIT = 2' >vendor/lib/lib.py"
    run = command(person, script, "--test", "test ! -e reports && grep -q 'a + b' calc.py")
    assert output(run) == "overlayfs\n" and run["verdicts"][0]["value"] == "pass"
    assert paths(run) == ["calc.py", "vendor/lib/lib.py"]
    assert person.run("show", "--file", "reports/review.md").stdout == "Fine.\n"
    later = command(person, "test ! -e reports; git status -s; cat calc.py vendor/lib/lib.py")
    assert output(later) == SAMPLE["calc.py"] + "LIMIT = 1\n"
