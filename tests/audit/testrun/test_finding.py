import pytest

from onrecord.audit import testrun as trial
from onrecord.git import Repo
from tests.support import TEST, Project

pytestmark = pytest.mark.usefixtures("inside")
UNITTEST = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"
NPM = '{"scripts": {"test": "node --test"}}'


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"onrecord.toml": 'test = "./check"', "package.json": NPM}, "./check"),
        ({"onrecord.toml": 'test = ""', "package.json": NPM}, None),
        ({"package.json": NPM}, "npm test"),
        ({"package.json": "\ufeff" + NPM, "pnpm-lock.yaml": ""}, "pnpm test"),
        (
            {"package.json": '{"scripts": {"test": "echo Error: no test specified && exit 1"}}'},
            None,
        ),
        ({"package.json": "[", "go.mod": ""}, "go test ./..."),
        ({"Cargo.toml": "", "scripts/test_a.py": UNITTEST}, "cargo test"),
        ({"Makefile": "all:\ntest: all\n"}, "make test"),
        ({"Makefile": "test := 1\n"}, None),
        ({"tests/test_a.py": "def test_a(): pass"}, "python3 -m pytest"),
        (
            {"test_a.py": UNITTEST, "pyproject.toml": "[tool.pytest]", "uv.lock": ""},
            "uv run python -m pytest",
        ),
        ({"test_a.py": UNITTEST, ".venv/pyvenv.cfg": ""}, ".venv/bin/python -m unittest"),
        ({"tests/test_a.py": UNITTEST}, "python3 -m unittest discover -s tests"),
        ({"tests/test_a.py": UNITTEST, "tests/__init__.py": ""}, "python3 -m unittest"),
        ({"testimony.py": "print(1)"}, None),
    ],
)
def test_the_command_is_found(tmp_path, files, command):
    assert trial.test_command(Repo.find(Project(tmp_path / "other", files).root), "HEAD") == command


def test_the_command_is_the_commits_and_not_the_working_trees(project):
    project.write({"onrecord.toml": 'test = "true"'})
    assert trial.test_command(Repo.find(project.root), "HEAD") == TEST
