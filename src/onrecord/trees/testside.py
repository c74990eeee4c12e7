"""The tests' side of a project: whatever decides whether the code passes, and is not the code.

Most files belong wholly to one side. Some hold both, as pyproject.toml or a Rust module does, and are taken apart.
"""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable
from typing import Any

from onrecord.patterns import words
from onrecord.trees import roles

_FOLDERS = words(
    "fixtures golden goldens expected snapshots cassettes mocks testutil testutils testhelpers"
    " testsupport test_data test-data test_utils test-utils test_helpers test-helpers"
)
_NAMES = re.compile(
    r"\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc|(site|user)customize\.py"
    r"|(jest|vitest|ava|karma|playwright|cypress)[.-](config|conf|setup|workspace)\..+"
    r"|\.mocharc(\..+)?|mocha\.opts|\.(c8|nyc)rc(\..+)?|\.rspec|phpunit\.xml(\.dist)?|nextest\.toml"
    r"|(setup[-_]?tests?|tests?[-_.]?(setup|utils?|helpers?)|run[-_]?tests?)\.\w+"
    r"|.+\.(snap|ambr|golden|expected)|.+\.(approved|expected|golden)\.\w+"
    r"|expected([-_].*)?\.(txt|out|json|csv|tsv|ya?ml|xml|html)"
)
_SHADOWS_A_RUNNER = ("pytest.py", "unittest.py")
_SCRIPT_WORDS = re.compile(r"test|check|verify|\bci\b")
_HELPER_WORDS = re.compile(r"help|support|fixture|mock|fake|stub|factor(y|ies)|assert|testing")
_TESTS_OWN_CODE = re.compile(rb"\bassert|\bexpect\(|\b[Mm]ock|pytest|unittest|testing\.[TB]")
_ANSWER_WORDS = re.compile(r"expect|golden|fixture|baseline|snapshot|cases|vectors|answers|\bwant")
_VITE_TEST_SECTION = re.compile(rb"\btest\s*:")

_PYPROJECT_TOOLS = ("pytest", "coverage", "tox")
_PACKAGE_KEYS = ("jest", "vitest", "mocha", "ava", "tap", "c8", "nyc")
_TEST_SCRIPT = re.compile(r"(pre|post)?test([:_-].*)?")
_SETUP_CFG_SECTION = re.compile(
    r"^\[(?:tool:pytest|coverage:|tox:|testenv).*\n?(?:(?!\[).*\n?)*", re.MULTILINE
)
_MAKE_RULE = re.compile(
    r"^(?:test|check)[\w-]*[ \t]*:(?!=).*\n?(?:\t.*\n?)*"
    r"|^(?:PYTEST|TEST)\w*[ \t]*[:?+]?=.*\n?",
    re.MULTILINE,
)
_RUST_TEST_ATTRIBUTE = re.compile(r"#\[\s*(cfg\(\s*(all\(\s*)?test\b|(\w+::)*(test|rstest)\b)")

# Takes the code's version and the tests' version of a file. None if the two have the same tests.
Splice = Callable[[str, str], str | None]


def is_wholly_tests(path: str, command: str, folder: str = "") -> bool:
    """A test, fixture, expected file or helper, a runner's settings, or the script that `command` starts."""
    name = roles.name_of(path)
    if roles.is_test(path) or _NAMES.fullmatch(name) or path in _SHADOWS_A_RUNNER:
        return True
    if not _FOLDERS.isdisjoint(roles.folders(path)):
        return roles.extension(path) not in ("md", "rst")
    is_script = roles.extension(path) in ("", "sh", "bash") or "scripts" in roles.folders(path)
    is_for_tests = roles.extension(path) in ("sh", "bash") or _SCRIPT_WORDS.search(name)
    return bool(is_script and is_for_tests) and path in paths_named(command, folder)


def looks_like_support(path: str, content: Callable[[], bytes]) -> bool:
    """Whether a file outside the tests' folders could be their helper or their data. It is if only tests use it."""
    if roles.extension(path) in roles.CODE:
        return bool(_HELPER_WORDS.search(path.lower()) and _TESTS_OWN_CODE.search(content()))
    return bool(_ANSWER_WORDS.search(path.lower())) and not roles.is_doc(path)


def paths_named(command: str, folder: str = "") -> set[str]:
    """Each word of a command that runs in `folder`, read as a path from the project's root."""
    return {
        posixpath.normpath(posixpath.join(folder, word))
        for word in re.split(r"""[\s"'=;&|()<>]+|::\S*""", command)
        if word
    }


def may_hold_tests(path: str) -> bool:
    return _splice_for(path) is not None


def with_tests_of(path: str, code: bytes, tests: bytes) -> bytes | None:
    """A file's `code` version with the test parts of its `tests` version. None if those parts are the same.

    A version that does not exist is empty. One that cannot be parsed has no parts, and counts as code.
    """
    splice = _splice_for(path)
    if splice is None:
        return None
    try:
        spliced = splice(_text(code), _text(tests))
    except (ValueError, RecursionError):
        return None
    return None if spliced is None else spliced.encode()


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig").replace("\r\n", "\n")


def _splice_for(path: str) -> Splice | None:
    name = roles.name_of(path)
    if name.endswith(".rs"):
        return _rust
    if name.startswith("vite.config."):
        return _vite
    by_name: dict[str, Splice] = {
        "pyproject.toml": _pyproject,
        "cargo.toml": _cargo,
        "package.json": _package,
        "setup.cfg": _setup_cfg,
        "makefile": _makefile,
    }
    return by_name.get(name)


def _copy_keys(target: Any, source: Any, wanted: Callable[[str], object]) -> bool:
    """Make two tables agree on the wanted keys. Returns whether they differed."""
    if not (isinstance(target, dict) and isinstance(source, dict)):
        raise ValueError("not a table")
    own = {key: value for key, value in target.items() if wanted(key)}
    other = {key: value for key, value in source.items() if wanted(key)}
    for key in own:
        del target[key]
    target.update(other)
    return own != other


def _pyproject(code: str, tests: str) -> str | None:
    import tomlkit

    table, other = tomllib.loads(code), tomllib.loads(tests)
    tools = table.setdefault("tool", {})
    differ = _copy_keys(tools, other.get("tool", {}), lambda key: key in _PYPROJECT_TOOLS)
    return tomlkit.dumps(table) if differ else None


def _cargo(code: str, tests: str) -> str | None:
    import tomlkit

    table, other = tomllib.loads(code), tomllib.loads(tests)
    differences = [_copy_keys(table, other, lambda key: key == "test")]
    for section, keys in (("package", ("autotests",)), ("lib", ("test", "doctest", "harness"))):
        if section in table:
            differences.append(
                _copy_keys(table[section], other.get(section, {}), keys.__contains__)
            )
    return tomlkit.dumps(table) if any(differences) else None


def _package(code: str, tests: str) -> str | None:
    table, other = json.loads(code or "{}"), json.loads(tests or "{}")
    settings_differ = _copy_keys(table, other, lambda key: key in _PACKAGE_KEYS)
    scripts = table.setdefault("scripts", {})
    scripts_differ = _copy_keys(scripts, other.get("scripts", {}), _TEST_SCRIPT.fullmatch)
    return json.dumps(table, indent=2) + "\n" if settings_differ or scripts_differ else None


def _vite(code: str, tests: str) -> str | None:
    """It is a program, and cannot be taken apart. It is the tests' if it configures them."""
    configures_tests = _VITE_TEST_SECTION.search((code + tests).encode())
    return tests if configures_tests and tests != code else None


def _setup_cfg(code: str, tests: str) -> str | None:
    return _by_pattern(_SETUP_CFG_SECTION, code, tests)


def _makefile(code: str, tests: str) -> str | None:
    return _by_pattern(_MAKE_RULE, code, tests)


def _by_pattern(part: re.Pattern[str], code: str, tests: str) -> str | None:
    own, other = ([found.strip() for found in part.findall(each)] for each in (code, tests))
    if own == other:
        return None
    return "\n".join([part.sub("", code), *other, ""])


def _rust(code: str, tests: str) -> str | None:
    if not (code and tests) or "test" not in code + tests:
        return None  # a module's tests come and go with it
    (rest, own), (_, other) = _split_rust(code), _split_rust(tests)
    return None if own == other else "\n".join([*rest, *other, ""])


def _split_rust(source: str) -> tuple[list[str], list[str]]:
    """A file's top-level items: those that are always built, and those built only for tests."""
    from ast_grep_py import SgRoot

    always: list[str] = []
    for_tests: list[str] = []
    leading: list[str] = []  # attributes and comments, which go with the item after them
    for node in SgRoot(source, "rust").root().children():
        leading.append(node.text().rstrip("\n"))
        if node.kind() not in ("attribute_item", "line_comment", "block_comment"):
            is_for_tests = any(_RUST_TEST_ATTRIBUTE.match(part) for part in leading)
            (for_tests if is_for_tests else always).append("\n".join(leading))
            leading = []
    return always, for_tests
