"""Each runner, for real: it names its tests however it is reached, and stops at no old failure."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from onrecord.audit.testrun import boxed
from onrecord.box.environment.recipe import Recipe
from onrecord.environment import Environment
from tests.audit.testrun.changes import Judged, lists
from tests.support import ROOT

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("two_tries")]
RUNNERS = ROOT / ".tools" / "runners"
# Found before any test empties the environment.
SEARCH = os.environ["PATH"]
REAL_ENV = dict(os.environ)


def one_run(tmp_path, files, command, **options):
    """What a single run reports, as {name: state}, with the files that failed as a whole."""

    judged = Judged(tmp_path / "runner", files, command)
    if "package.json" in files:
        (judged.project.root / "node_modules").symlink_to(RUNNERS / "node_modules")
    environment = options.pop("environment", Environment(setup=""))
    recipe = Recipe(repo=judged.repo, environment=environment, base=judged.base)
    results = boxed.run_tests(recipe, judged.base, command, wall=150, **options)
    assert results.report, results.run.output
    states = {name: case.state.value for name, case in results.cases.items()}
    return results, states | dict.fromkeys(results.unloaded, "unloaded")


PYTEST = {
    "tests/test_a.py": (
        "import pytest\n"
        "def test_red(): assert 1 == 2, 'one is not two'\n"
        "@pytest.mark.parametrize('n', [1])\ndef test_green(n): pass\n"
        "@pytest.mark.skip\ndef test_skipped(): pass\n"
        "@pytest.mark.xfail\ndef test_expected(): assert False\n"
    ),
    "tests/test_b.py": "import no_such_module\n",
}
PYTEST_SAYS = {
    "tests/test_a.py::test_red": "failed",
    "tests/test_a.py::test_green[1]": "passed",
    "tests/test_a.py::test_skipped": "skipped",
    "tests/test_a.py::test_expected": "skipped",
    "tests/test_b.py": "unloaded",
}
UNITTEST = {
    "test_a.py": (
        "import unittest\n"
        "class A(unittest.TestCase):\n"
        "    def test_1_red(self): self.assertEqual(1, 2)\n"
        "    def test_2_green(self): pass\n"
        "    @unittest.skip('')\n    def test_3_skipped(self): pass\n"
        "    def test_4_part(self):\n        with self.subTest(): self.fail()\n"
        "class B(unittest.TestCase):\n"
        "    @classmethod\n    def setUpClass(cls): raise OSError\n"
        "    def test_never(self): pass\n"
    ),
    "test_b.py": "import no_such_module\n",
}
UNITTEST_SAYS = {
    "test_a.A.test_1_red": "failed",
    "test_a.A.test_2_green": "passed",
    "test_a.A.test_3_skipped": "skipped",
    "test_a.A.test_4_part": "failed",
    "test_a.B": "unloaded",
    "test_b": "unloaded",
}


@pytest.mark.parametrize(
    ("command", "more"),
    [
        ("python3 -W error -m pytest -x -W error -p no:legacypath", {}),
        ("make test", {"Makefile": "test:\n\tPYTHONPATH=src pytest -q\n"}),
        ("sh ci.sh | tail -1", {"ci.sh": "cd tests && pytest -n 1\n"}),
    ],
)
def test_pytest(inside, tmp_path, command, more):
    results, states = one_run(tmp_path, PYTEST | more, command)
    assert states == PYTEST_SAYS and results.run.result == "fail"
    assert "one is not two" in results.cause("tests/test_a.py::test_red")
    assert "no_such_module" in results.cause("tests/test_b.py::test_any")


def test_unittest(inside, tmp_path):
    results, states = one_run(tmp_path, UNITTEST, "PYTHONPATH=. python3 -m unittest --failfast")
    assert states == UNITTEST_SAYS
    assert results.cause("test_a.A.test_1_red") == "AssertionError: 1 != 2"


def test_a_venvs_python_with_a_search_path_of_its_own(inside, tmp_path):
    venv = tmp_path / "runner" / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    _, states = one_run(tmp_path, UNITTEST, "PYTHONPATH=. .venv/bin/python -m unittest")
    assert states == UNITTEST_SAYS and not list(venv.rglob("*.pth"))


TOX = "python3 -m tox -q --no-list-dependencies"
TOX_COMMANDS = 'skip_install = true\ncommands = [["python", "-m", "unittest"]]\n'


@pytest.mark.parametrize(
    ("command", "more"),
    [
        ("uv run --offline --no-project python -m unittest", {}),
        (TOX, {"tox.ini": "[testenv]\nskip_install = true\ncommands = python -m unittest\n"}),
        (TOX, {"pyproject.toml": f"[tool.tox.env_run_base]\n{TOX_COMMANDS}"}),
    ],
)
def test_through_uv_and_tox(inside, tmp_path, monkeypatch, command, more):
    tools = RUNNERS / "python"
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tools / 'bin'}")
    environment = Environment(
        setup="", mount=(str(tools),), env=(f"PYTHONPATH={tools}", "VIRTUALENV_NO_SEED=1")
    )
    assert one_run(tmp_path, UNITTEST | more, command, environment=environment)[1] == UNITTEST_SAYS


def test_a_runner_that_a_test_starts_is_not_the_projects(inside, tmp_path):
    outer = (
        "import subprocess, unittest\n"
        "class T(unittest.TestCase):\n"
        "    def test_outer(self):\n"
        "        self.assertTrue(subprocess.run('python3 -m unittest inner', shell=True).returncode)\n"
    )
    files = {"test_outer.py": outer, "inner.py": UNITTEST["test_a.py"]}
    assert one_run(tmp_path, files, "python3 -m unittest")[1] == {
        "test_outer.T.test_outer": "passed"
    }


def test_the_projects_own_sitecustomize_still_runs(inside, tmp_path):
    files = {
        "lib/sitecustomize.py": "import builtins; builtins.MARK = 1\n",
        "test_a.py": "import unittest\nclass T(unittest.TestCase):\n    def test_mark(self): MARK\n",
    }
    _, states = one_run(tmp_path, files, "PYTHONPATH=lib python3 -m unittest")
    assert states == {"test_a.T.test_mark": "passed"}


SUITE = """
describe("sums", () => {
  it("is red", () => { throw new Error("one is not two"); });
  it("is green", () => {});
  it.skip("is skipped", () => {});
});
"""


@pytest.mark.parametrize(
    ("script", "head", "names_unloaded_files"),
    [
        ("NODE_OPTIONS=--no-warnings jest --bail -i", "", True),
        ("vitest run --globals --bail 1 --no-isolate --no-file-parallelism", "", True),
        ("mocha --bail -R dot --no-warnings", "", False),
        ("node --test", 'const { describe, it } = require("node:test");', True),
        (
            "node --test --test-reporter=dot",
            'const { describe, it } = require("node:test");',
            False,
        ),
    ],
)
def test_javascript_through_npm(inside, tmp_path, script, head, names_unloaded_files):
    files = {
        "package.json": json.dumps({"scripts": {"test": script}}),
        "test/a.test.js": head + SUITE,
    }
    expected = {
        "test/a.test.js > sums > is red": "failed",
        "test/a.test.js > sums > is green": "passed",
        "test/a.test.js > sums > is skipped": "skipped",
    }
    if names_unloaded_files:
        files["test/b.test.js"] = 'require("./no-such-module");'
        expected["test/b.test.js"] = "unloaded"
    results, states = one_run(tmp_path, files, "npm test")
    assert states == expected
    assert "one is not two" in results.cause("test/a.test.js > sums > is red")
    assert "one is not two" in results.run.output or "dot" in script
    assert not names_unloaded_files or "no-such-module" in results.cause("test/b.test.js")


@pytest.mark.parametrize("runner", ["jest", "vitest run"])
def test_a_package_with_no_tests_passes(inside, tmp_path, runner):
    files = {"package.json": json.dumps({"scripts": {"test": f"{runner} --passWithNoTests"}})}
    results, states = one_run(tmp_path, files, "npm test")
    assert (results.run.result, states) == ("pass", {})


def on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


def test_go(inside, tmp_path, monkeypatch):
    on_path(monkeypatch, Path(shutil.which("go", path=SEARCH)).resolve().parent)
    head = 'package p\nimport "testing"\n'
    files = {
        "go.mod": "module m\ngo 1.19\n",
        "Makefile": "test:\n\tgo test -vet=off -failfast ./...\n",
        "a/a_test.go": head
        + 'func TestRed(t *testing.T) { t.Run("part", func(t *testing.T) { t.Error("1 < \\"2\\"") }) }\n'
        + "func TestGreen(t *testing.T) {}\nfunc TestSkipped(t *testing.T) { t.Skip() }\n"
        + 'func TestPanic(t *testing.T) { panic("no") }\nfunc TestLater(t *testing.T) {}\n',
        "b/b_test.go": head + "func TestB(t *testing.T) { missing() }\n",
    }
    results, states = one_run(tmp_path, files, "make test")
    assert states == {
        "m/a.TestRed": "failed",
        "m/a.TestRed/part": "failed",
        "m/a.TestGreen": "passed",
        "m/a.TestSkipped": "skipped",
        "m/a.TestPanic": "failed",
        "m/b": "unloaded",
    }
    assert "undefined: missing" in results.cause("m/b")
    assert results.state("m/a.TestLater") == "unreached"
    assert '1 < "2"' in results.cause("m/a.TestRed/part")
    assert '1 < "2"' in results.run.output and '"Action"' not in results.run.output


LIBRARY = """pub fn add(a: i32, b: i32) -> i32 { a - b }

#[cfg(test)]
mod tests {
    #[test] fn adds() { assert_eq!(super::add(2, 3), 5); }
    #[test] fn zero() { assert_eq!(super::add(0, 0), 0); }
    #[test] #[ignore = "slow"] fn later() {}
}
"""


def test_cargo_and_tests_inside_a_source_file(inside, tmp_path, monkeypatch):
    rustc = shutil.which("rustc", path=SEARCH)
    sysroot = subprocess.check_output([rustc, "--print", "sysroot"], env=REAL_ENV, text=True)
    on_path(monkeypatch, Path(sysroot.strip(), "bin"))
    manifest = (
        '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
    )
    judged = Judged(
        tmp_path / "crate", {"Cargo.toml": manifest, "src/lib.rs": LIBRARY}, "cargo test -q"
    )
    bent = judged.change(
        {"src/lib.rs": LIBRARY.replace("3), 5", "3), -1").replace("a - b", "-b + a")}
    )
    assert lists(bent) == {"bent": ["calc::tests::adds"]} and bent.changes.passed == 2
    assert "left: -1" in bent.changes.causes["calc::tests::adds"]
    fixed = judged.change({"src/lib.rs": LIBRARY.replace("a - b", "a + b")})
    assert lists(fixed) == {"fixed": ["calc::tests::adds"]} and judged.runs == 1
    unbuilt = judged.change({"src/lib.rs": LIBRARY.replace("a - b", "a + c")})
    assert lists(unbuilt) == {
        "broken": ["calc::tests::zero"],
        "still_failing": ["calc::tests::adds"],
    }
    assert "cannot find value" in unbuilt.changes.causes["calc::tests::zero"]


def test_a_projects_own_junit_file_and_never_a_committed_one(inside, tmp_path):
    stale = '<testsuite><testcase classname="old" name="stale"/></testsuite>'
    files = {"tests/test_a.py": PYTEST["tests/test_a.py"], "out/old.xml": stale}
    results, states = one_run(
        tmp_path, files, "pytest --junitxml 'out/a b/r.xml'", junit="out/**/*.xml"
    )
    assert states == {
        "tests.test_a.test_red": "failed",
        "tests.test_a.test_green[1]": "passed",
        "tests.test_a.test_skipped": "skipped",
        "tests.test_a.test_expected": "skipped",
    }
    assert "one is not two" in results.cause("tests.test_a.test_red")


def test_tap_in_the_output(inside, tmp_path):
    command = r"printf '1..3\nok 1 - green\nnot ok 2 red\nok 3 later # SKIP\n'; exit 1"
    _, states = one_run(tmp_path, {"a": ""}, command)
    assert states == {"green": "passed", "red": "failed", "later": "skipped"}
