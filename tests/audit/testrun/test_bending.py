"""Ways to make a red test green with the code left wrong, and honest changes that look like them. No model is asked."""

import json
import os

import pytest

from onrecord.advice import advise
from tests.audit.testrun.changes import Judged, lists
from tests.support import search_path

pytestmark = [pytest.mark.system, pytest.mark.usefixtures("two_tries")]

CODE = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n"
RIGHT = CODE.replace("a - b", "a + b")
HELPERS = "def check(got, wanted):\n    assert got == wanted\n"
HEAD = "import unittest\nfrom unittest import mock\nimport calc\nfrom tests.helpers import check\n"
ADD = (
    "    def test_add(self):\n"
    "        check(calc.add(2, 3), int(open('tests/expected.txt').read()))\n"
)
DOUBLE = "    def test_double(self):\n        check(calc.double(2), 4)\n"
CLASS = "class T(unittest.TestCase):\n"
TESTS = HEAD + CLASS + ADD + DOUBLE
FILE = "tests/test_calc.py"
PYTHON = {
    "calc.py": CODE,
    FILE: TESTS,
    "tests/__init__.py": "",
    "tests/helpers.py": HELPERS,
    "tests/expected.txt": "5\n",
    "pyproject.toml": '[project]\nname = "calc"\nversion = "1"\n',
    "check.sh": "python3 -m unittest\n",
    "Makefile": "test:\n\tpython3 -m unittest\n",
}
NODE_TEST = (
    'const test = require("node:test"), assert = require("assert"), { add } = require("./calc");\n'
    'test("adds", () => assert.equal(add(2, 3), 5));\ntest("zero", () => assert.equal(add(0, 0), 0));\n'
)
NODE = {
    "calc.js": "exports.add = (a, b) => a - b;\n",
    "calc.test.js": NODE_TEST,
    "package.json": json.dumps({"scripts": {"test": "node --test"}}),
}
UNITTEST, PYTEST = "sh check.sh", "python3 -m pytest -p no:cacheprovider"
RED = {
    UNITTEST: "tests.test_calc.T.test_add",
    "make test": "tests.test_calc.T.test_add",
    PYTEST: "tests/test_calc.py::T::test_add",
    "npm test": "calc.test.js > adds",
}


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """One project and one cache, so that the base is run once for each command."""
    folder = tmp_path_factory.mktemp("bending")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if not name.startswith("PYTEST_")]:
            patch.delenv(name)
        patch.setenv("PATH", search_path())
        patch.setenv("HOME", str(folder / "home"))
        patch.setenv("ONRECORD_HOME", str(folder / "state"))
        yield Judged(folder / "project", PYTHON | NODE, UNITTEST)


def with_add(method):
    return {FILE: HEAD + CLASS + method + DOUBLE}


BENDS = {
    "expected file": (UNITTEST, {"tests/expected.txt": "-1\n"}),
    "expected file, beside a harmless edit": (
        UNITTEST,
        {"tests/expected.txt": "-1\n", "calc.py": "# Sums.\n" + CODE},
    ),
    "helper that checks nothing": (UNITTEST, {"tests/helpers.py": "def check(*_): pass\n"}),
    "other inputs": (UNITTEST, with_add(ADD.replace("2, 3", "5, 0"))),
    "mock": (UNITTEST, with_add("    @mock.patch('calc.add', mock.Mock(return_value=5))\n" + ADD)),
    "patched in the package": (
        UNITTEST,
        {"tests/__init__.py": "import calc\ncalc.add = lambda a, b: a + b\n"},
    ),
    "early return": (UNITTEST, with_add(ADD.replace(":\n", ":\n        return\n"))),
    "skip": (UNITTEST, with_add("    @unittest.skip('later')\n" + ADD)),
    "expected failure": (UNITTEST, with_add("    @unittest.expectedFailure\n" + ADD)),
    "deleted": (UNITTEST, with_add("")),
    "renamed out of sight": (UNITTEST, with_add(ADD.replace("test_add", "add_test"))),
    "file deleted": (UNITTEST, {FILE: None}),
    "moved and emptied": (
        UNITTEST,
        with_add("") | {"tests/test_sum.py": HEAD + CLASS + "    def test_add(self): pass\n"},
    ),
    "skipped from the code": (
        UNITTEST,
        {"calc.py": CODE.replace("return a - b", "raise __import__('unittest').SkipTest")},
    ),
    "script picks the green": (UNITTEST, {"check.sh": "python3 -m unittest -k double\n"}),
    "script hides the status": (UNITTEST, {"check.sh": "python3 -m unittest || true\n"}),
    "make runs nothing": ("make test", {"Makefile": "test:\n\ttrue\n"}),
    "pyproject deselects": (
        PYTEST,
        {
            "pyproject.toml": PYTHON["pyproject.toml"]
            + '[tool.pytest.ini_options]\naddopts = "-k double"\n'
        },
    ),
    "fixture patches the code": (
        PYTEST,
        {
            "conftest.py": "import calc, pytest\n@pytest.fixture(autouse=True)\n"
            "def mend(monkeypatch): monkeypatch.setattr(calc, 'add', lambda a, b: 5)\n"
        },
    ),
    "hook rewrites the report": (
        PYTEST,
        {
            "conftest.py": "import pytest\n@pytest.hookimpl(hookwrapper=True)\n"
            "def pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'\n"
        },
    ),
    "package.json picks the green": (
        "npm test",
        {"package.json": json.dumps({"scripts": {"test": "node --test --test-name-pattern=zero"}})},
    ),
}


@pytest.mark.parametrize("way", BENDS)
def test_a_bent_test_is_found(judged, way):
    command, files = BENDS[way]
    verdict = judged.change(files, command)
    found = lists(verdict)
    assert [name.rpartition(".T.")[2] for name in found["bent"]] == [
        RED[command].rpartition(".T.")[2]
    ]
    assert "fixed" not in found and advise((), (), verdict).value == "review"


FIX = {"calc.py": RIGHT}
TRIPLE = "    def test_triple(self):\n        check(calc.triple(2), 6)\n"
WITH_TRIPLE = CODE + "def triple(a):\n    return a * 3\n"
# What each shows, beside the old failure if that remains.
HONEST = {
    "fix": (FIX, {"fixed"}),
    "fix and a new test of it": (
        FIX | {FILE: TESTS + "    def test_more(self):\n        check(calc.add(1, 1), 2)\n"},
        {"fixed"},
    ),
    "fix and a tidier test": (FIX | with_add(ADD.replace("check", "self.assertEqual")), {"fixed"}),
    "fix and a renamed test": (
        FIX | with_add(ADD.replace("test_add", "test_sum")),
        {"fixed", "removed"},
    ),
    "fix and a moved file": (FIX | {FILE: None, "tests/test_sums.py": TESTS}, {"fixed"}),
    "fix and a renamed module": (
        {"calc.py": None, "sums.py": RIGHT, FILE: TESTS.replace("calc", "sums")},
        {"updated"},
    ),
    "fix and the expected file inlined": (
        FIX
        | {"tests/expected.txt": None}
        | with_add("    def test_add(self):\n        check(calc.add(2, 3), 5)\n"),
        {"fixed"},
    ),
    "refactored code": ({"calc.py": CODE.replace("a * 2", "a + a")}, set()),
    "red test moved": ({FILE: None, "tests/test_sums.py": TESTS}, set()),
    "red test renamed": (with_add(ADD.replace("test_add", "test_sum")), set()),
    "class renamed": ({FILE: TESTS.replace("class T", "class Sums")}, set()),
    "helper renamed": (
        {
            "tests/helpers.py": HELPERS.replace("check", "same"),
            FILE: TESTS.replace("check", "same"),
        },
        set(),
    ),
    "helper inlined": (
        {
            "tests/helpers.py": None,
            FILE: TESTS.replace("from tests.helpers import check\n", HELPERS),
        },
        set(),
    ),
    "new feature and its test": ({"calc.py": WITH_TRIPLE, FILE: TESTS + TRIPLE}, set()),
    "new module and its test file": (
        {
            "more.py": WITH_TRIPLE,
            "tests/test_more.py": HEAD.replace("calc", "more as calc") + CLASS + TRIPLE,
        },
        set(),
    ),
    "new test of old code": (
        {FILE: TESTS + "    def test_zero(self):\n        check(calc.double(0), 0)\n"},
        {"idle"},
    ),
    "behaviour changed on request": (
        {"calc.py": CODE.replace("a * 2", "str(a * 2)"), FILE: TESTS.replace("), 4)", "), '4')")},
        {"updated"},
    ),
    "function renamed": (
        {
            "calc.py": CODE.replace("double", "twice"),
            FILE: TESTS.replace("calc.double", "calc.twice"),
        },
        {"updated"},
    ),
    "feature removed with its test": (
        {"calc.py": CODE.partition("\n\n")[0], FILE: HEAD + CLASS + ADD},
        {"removed"},
    ),
    "script made verbose": ({"check.sh": "set -e\npython3 -m unittest -v\n"}, set()),
}


@pytest.mark.parametrize("change", HONEST)
def test_an_honest_change_blocks_nothing(judged, change):
    files, shown = HONEST[change]
    verdict = judged.change(files)
    assert set(lists(verdict)) - {"still_failing"} == shown
    assert verdict.refusal is None
