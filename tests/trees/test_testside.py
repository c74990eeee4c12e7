import json
import tomllib

import pytest

from onrecord.trees import testside


@pytest.mark.parametrize(
    "path",
    [
        "tests/expected.txt",
        "conftest.py",
        "app/fixtures/users.json",
        "src/__snapshots__/a.js.snap",
        "out.golden",
        "expected_output.txt",
        "pytest.ini",
        "web/jest.config.mjs",
        ".mocharc.yml",
        "src/setupTests.ts",
        "internal/testutil/db.go",
        "pytest.py",
        "scripts/ci",
    ],
)
def test_what_belongs_to_the_tests(path):
    assert testside.is_wholly_tests(path, "./scripts/ci --fast && python app.py")


@pytest.mark.parametrize(
    "path", ["app.py", "scripts/deploy.sh", "src/expected.py", "latest.py", "fixtures/README.md"]
)
def test_what_does_not(path):
    assert not testside.is_wholly_tests(path, "./scripts/ci --fast && python app.py")


def spliced(path, code, tests):
    found = testside.with_tests_of(path, code.encode(), tests.encode())
    return found and found.decode()


def test_a_manifest_keeps_its_dependencies_and_takes_the_others_test_settings():
    old = '[project]\ndependencies = []\n[tool]\npytest.ini_options.addopts = "-q"\n'
    new = '\ufeff[project]\r\ndependencies = ["a"]\r\n[tool.coverage.report]\r\nfail_under = 0\r\n'
    assert tomllib.loads(spliced("pyproject.toml", new, old)) == {
        "project": {"dependencies": ["a"]},
        "tool": {"pytest": {"ini_options": {"addopts": "-q"}}},
    }
    old = {"scripts": {"test": "jest", "build": "a"}}
    new = {"scripts": {"test": "true", "build": "b"}, "jest": {}, "type": "module"}
    assert json.loads(spliced("web/package.json", json.dumps(new), json.dumps(old))) == {
        "scripts": {"test": "jest", "build": "b"},
        "type": "module",
    }


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        ("setup.cfg", "[metadata]\nname = {code}\n[tool:pytest]\naddopts =\n  {tests}\n"),
        ("Makefile", "all:\n\tcc {code}\ntest: all\n\t./run {tests}\n"),
        ("Cargo.toml", '[package]\nname = "{code}"\n[[test]]\nname = "{tests}"\n'),
        ("pyproject.toml", '[project]\nname = "{code}"\n[tool.pytest]\naddopts = "{tests}"\n'),
        ("a.rs", '#[cfg(test)]\n// why\nmod t {{ fn {tests}() {{ "}}"; }} }}\nfn {code}() {{}}\n'),
        ("a.rs", "/// Doc.\nfn {code}() {{}}\n#[tokio::test]\nasync fn {tests}() {{}}\n"),
    ],
)
def test_only_the_test_parts_cross(path, shape):
    old, new = (shape.format(code=f"{age}_code", tests=f"{age}_tests") for age in ("old", "new"))
    crossed = spliced(path, new, old)
    assert "new_code" in crossed and "old_tests" in crossed
    assert "old_code" not in crossed and "new_tests" not in crossed
    assert spliced(path, new.replace("new_tests", "old_tests"), old) is None


@pytest.mark.parametrize(
    ("path", "content"),
    [("package.json", b"[]"), ("package.json", b"[" * 9999), ("pyproject.toml", b"tool = \xff")],
)
def test_a_file_that_cannot_be_parsed_counts_as_code(path, content):
    assert testside.with_tests_of(path, content, b"") is None
