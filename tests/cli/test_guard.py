import json
import shutil
import subprocess

import pytest

from onrecord.git import Repo
from onrecord.guarding import review
from tests.support import BROKEN, FIXED, TEST, Project

TOKEN = "ghp_" + "q7Zp2LmV9xKd4RtB8n" * 2


def stage(project, files):
    project.write(files)
    project.git("add", *files)


def commit(person, *args):
    return subprocess.run(
        ["git", "commit", *args], cwd=person.cwd, env=person.env, capture_output=True, text=True
    )


@pytest.fixture
def without_a_box(person, tmp_path):
    (folder := tmp_path / "bin").mkdir()
    for name in ("git", "python3"):
        (folder / name).symlink_to(shutil.which(name, path=person.env["PATH"]))
    person.env["PATH"] = str(folder)


def only_the_staged_code_is_tested(person, project):
    stage(project, {"calc.py": FIXED})
    project.write({"calc.py": BROKEN})
    passed = person.json("guard", status=0)
    stage(project, {"calc.py": BROKEN + "# still\n"})
    project.write({"calc.py": FIXED})
    assert [item["kind"] for item in person.json("guard", status=1)["findings"]] == ["tests"]
    assert not (person.state / "projects").exists()
    return passed


@pytest.mark.system
def test_the_tests_run_in_a_box(person, project):
    result = only_the_staged_code_is_tested(person, project)
    assert (result["verdict"], result["tests"]["command"], result["unboxed"]) == (
        "PASS",
        TEST,
        None,
    )


@pytest.mark.system
def test_an_old_failure_among_passing_tests_warns_and_a_new_one_blocks(person, project):
    old = "import unittest\nclass T(unittest.TestCase):\n    def test_old(self): self.fail()\n"
    project.commit({"calc.py": FIXED, "test_old.py": old})
    stage(project, {"calc.py": FIXED + "# more\n"})
    screen = person.run("guard", status=0).stdout
    assert "WARN" in screen and "Failing on HEAD too: test_old.T.test_old" in screen
    stage(project, {"calc.py": BROKEN})
    assert "Newly failing: test_calc" in person.run("guard", status=1).stdout


def test_without_a_box_they_run_in_a_copy_and_it_says_so(person, project, without_a_box):
    assert "bubblewrap" in only_the_staged_code_is_tested(person, project)["unboxed"]


def test_a_secret_is_never_printed_even_by_the_tests(person, project, without_a_box):
    stage(project, {"a.py": f'print("{TOKEN}"); exit(1)\n'})
    for flags in ([], ["--json"], ["--sarif"]):
        done = person.run("guard", "--test", "python3 a.py", *flags, status=1)
        assert "a.py" in done.stdout and TOKEN not in done.stdout + done.stderr
    assert [result["level"] for result in json.loads(done.stdout)["runs"][0]["results"]] == [
        "error",
        "error",
    ]


def test_a_loose_secret_file_only_warns(person, project):
    project.write({".env": "A=1\n"})
    assert person.json("guard", status=0)["verdict"] == "WARN"
    person.run("guard", "--strict", status=1)


def test_a_change_cannot_loosen_its_own_rules(inside, project):
    before = project.commit({"onrecord.toml": '[guard]\nprotected = ["*.ini"]\n'})
    after = project.commit(
        {"onrecord.toml": '[guard]\nallow = ["*"]\n', "settings.ini": "", ".env": "A=1"}
    )
    found = [(item.kind, item.blocks) for item in review(Repo.find(project.root), before, after)]
    assert found == [("sensitive-file", True), ("protected", True), ("settings", False)]


def test_broken_settings_are_blocked_and_their_repair_is_not(inside, project):
    commits = [project.commit({"onrecord.toml": content}) for content in ("", "[guard", "[guard]")]
    repo = Repo.find(project.root)
    assert [item.blocks for item in review(repo, *commits[:2])] == [True]
    assert review(repo, *commits[1:]) == ()


@pytest.mark.system
def test_as_a_hook_from_the_first_commit_and_under_commit_all(person, tmp_path):
    project = Project(tmp_path / "fresh")
    person.cwd = project.root
    person.run("guard", "--install", status=0)
    stage(project, {"a.txt": "good\n", "onrecord.toml": 'test = "grep -q good a.txt"\n'})
    first = commit(person, "-m", "first")
    assert (
        first.returncode == 0 and "passes" in first.stderr and "without a box" not in first.stderr
    )
    project.write({"a.txt": "bad\n"})
    assert "fails on what is staged" in commit(person, "-am", "second").stderr
    assert project.git("rev-list", "--count", "HEAD") == "1"
    assert project.git("status", "--porcelain") == "M a.txt" and not project.git("diff", "--cached")
    person.run("guard", "--uninstall", status=0)
    assert not (project.root / ".git/hooks/pre-commit").exists()


def test_an_existing_hook_is_kept(person, project):
    project.git("config", "core.hooksPath", "hooks")
    own = "#!/bin/sh\necho mine\nexit 0\n"
    project.write({"hooks/pre-commit": own})
    (project.root / "hooks/pre-commit").chmod(0o755)
    for _ in range(2):
        person.run("guard", "--install", status=0)
    said = commit(person, "--allow-empty", "-m", "empty").stderr
    assert said.count("Nothing is staged") == 1 and "mine" in said
    person.run("guard", "--uninstall", status=0)
    assert project.read("hooks/pre-commit") == own
    assert [path.name for path in (project.root / "hooks").iterdir()] == ["pre-commit"]
    project.write({"hooks/pre-commit": "#!/usr/bin/env python3\n"})
    assert "left as it is" in person.run("guard", "--install", status=2).stderr
