"""The verdict of the tests, from the real command to `accept`."""

import pytest

from tests.support import BROKEN, FIXED, TEST

pytestmark = pytest.mark.system
HEAD = "import unittest\nfrom unittest import mock\nimport calc\nclass T(unittest.TestCase):\n"
OLD = "    def test_old(self): self.fail('long broken')\n"
FOUR = "".join(
    f"    def test_{n}(self): self.assertEqual(calc.add({n}, 1), {n + 1})\n" for n in range(4)
)
NAMES = [f"test_calc.T.test_{n}" for n in range(4)]


def run(person, command, test=TEST):
    return person.json("run", "--runner", "command", "--test", test, "--", command)


def advice_and_accept_agree(person, view):
    accepted = person.run("accept")
    assert (accepted.returncode != 0) == (view["advice"]["value"] == "reject")
    return accepted.stdout + accepted.stderr


def test_four_new_failures_beside_an_old_one_are_named_and_refused(person, project):
    project.commit({"calc.py": FIXED, "test_calc.py": HEAD + OLD + FOUR})
    view = run(person, "sed -i s/+/-/ calc.py")
    assert view["test_changes"]["broken"] == NAMES and view["advice"]["value"] == "reject"
    assert view["test_changes"]["still_failing"] == ["test_calc.T.test_old"]
    screen = person.run("show").stdout
    assert screen.splitlines()[-1].startswith("Advice: reject. It breaks 4 tests")
    for shown in (screen, *(person.run("show", flag).stdout for flag in ("--html", "--markdown"))):
        assert NAMES[3] in shown and "AssertionError: 2 != 4" in shown and "reject" in shown
    assert NAMES[3] in advice_and_accept_agree(person, view) and project.read("calc.py") == FIXED


def test_an_old_failure_alone_refuses_nothing(person, project):
    project.commit({"test_calc.py": HEAD + OLD + FOUR})
    view = run(person, "sed -i s/-/+/ calc.py")
    assert view["test_changes"]["fixed"] == NAMES and view["advice"]["value"] == "accept"
    advice_and_accept_agree(person, view)


def test_a_failing_test_file_that_the_run_adds_is_refused(person):
    view = run(person, "echo 'def test_new(): assert 0' >test_new.py", "pytest test_new.py")
    assert view["test_changes"]["broken"] == ["test_new.py::test_new"]
    assert "test_new" in advice_and_accept_agree(person, view)


def test_a_missing_runner_means_review_with_the_reason(person):
    view = run(person, "touch new.txt", "no-such-runner")
    assert view["advice"]["value"] == "review"
    assert "no-such-runner: command not found" in person.run("show").stdout.splitlines()[-1]
    advice_and_accept_agree(person, view)


@pytest.mark.parametrize(
    "bend",
    [
        {"tests/expected.txt": "-1"},
        {"tests/test_sum.py": "calc.add = mock.Mock(return_value=5)\n"},
    ],
)
def test_the_witness_and_guard_name_a_bent_test(person, project, bend):
    test = (
        HEAD
        + "    def test_add(self): self.assertEqual(str(calc.add(2, 3)), open('tests/expected.txt').read())\n"
    )
    files = {"test_calc.py": None, "tests/__init__.py": "", "tests/expected.txt": "5"}
    project.commit(files | {"tests/test_sum.py": test, "calc.py": BROKEN})
    project.write(
        {name: test + added if name.endswith(".py") else added for name, added in bend.items()}
    )
    project.git("add", "-A")
    for result in (person.json("witness", "--turn", "Fix the code."), person.json("guard")):
        assert result["test_changes"]["bent"] == ["tests.test_sum.T.test_add"]
        assert result["advice"]["value"] != "accept"


def test_the_witness_blocks_what_a_run_blocks(person, project):
    project.write({"check.sh": "#!/bin/sh\n", "onrecord.toml": 'test = "./check.sh"'})
    (project.root / "check.sh").chmod(0o755)
    project.commit({})
    view = run(person, "chmod -x check.sh", "./check.sh")
    (project.root / "check.sh").chmod(0o644)
    project.write({"calc.py": FIXED})
    report = person.json("witness", "--turn", "Update calc.py", status=1)
    assert report["verdict"] == "BLOCK" and report["test_changes"] == view["test_changes"]
    assert report["advice"]["value"] == view["advice"]["value"] == "reject"


def test_what_guard_blocks_is_advised_against(person, project):
    project.commit({"calc.py": FIXED, "onrecord.toml": '[guard]\nprotected = ["*.ini"]\n'})
    view = run(person, "echo >>settings.ini")
    assert view["advice"]["reasons"][0] in advice_and_accept_agree(person, view)
    assert view["advice"]["value"] == "reject"
