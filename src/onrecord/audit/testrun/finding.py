"""Finding a project's test command."""

import os
import re
from pathlib import Path

import msgspec

from onrecord import config, limits, text
from onrecord.errors import BadInput
from onrecord.git import Repo

_NODE = {
    "pnpm-lock.yaml": "pnpm test",
    "yarn.lock": "yarn test",
    "bun.lock": "bun run test",
    "bun.lockb": "bun run test",
}
_BY_FILE = {
    "Cargo.toml": "cargo test",
    "go.mod": "go test ./...",
    "mix.exs": "mix test",
    "deno.json": "deno test",
    ".rspec": "bundle exec rspec",
    "gradlew": "./gradlew test",
    "pom.xml": "mvn -q test",
}
_PYTHON_SETTINGS = (
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "requirements.txt",
    "requirements-dev.txt",
)
_TESTS_READ = 5  # files, to tell which runner they are written for
_PYTHON_TEST = re.compile(r"test[^/]*\.py|[^/]*_test\.py")


def test_command(repo: Repo, commit: str) -> str | None:
    """The command that onrecord.toml names at this commit, or else the usual one for its kind of project."""
    settings = repo.file(commit, config.FILE_NAME)
    if settings and len(settings) > limits.SETTINGS:
        raise BadInput(
            f"{config.FILE_NAME} is over the limit of 1 MB.", "Check that it is the right file."
        )
    if (named := config.parse(settings).test) is not None:
        return named.strip() or None  # an empty one says that there is none
    paths = os.fsdecode(
        repo.run("ls-tree", "-r", "-z", "--name-only", "--full-tree", commit)
    ).split("\0")
    names = set(paths)
    tests = [path for path in paths if _PYTHON_TEST.fullmatch(path.rpartition("/")[2])]
    wanted = ("package.json", "Makefile", *_PYTHON_SETTINGS, *tests[:_TESTS_READ])
    files = _read(repo, commit, [name for name in wanted if name in names and "\n" not in name])
    if _has_test_script(files.get("package.json")):
        return next((command for lock, command in _NODE.items() if lock in names), "npm test")
    is_python = not names.isdisjoint((*_PYTHON_SETTINGS, "setup.py", "pytest.ini"))
    if not (tests and is_python):
        if command := next((command for name, command in _BY_FILE.items() if name in names), None):
            return command
        if re.search(rb"^test *:(?!=)", files.get("Makefile", b""), re.MULTILINE):
            return "make test"
    return _python_command(repo, names, tests, files) if tests else None


test_command.__test__ = False  # type: ignore[attr-defined]  # pytest would collect it wherever it is imported


def _read(repo: Repo, commit: str, names: list[str]) -> dict[str, bytes]:
    asked = b"".join(os.fsencode(f"{commit}:{name}\n") for name in names)
    rest = repo.run("cat-file", "--batch", stdin=asked) if names else b""
    files = {}
    for name in names:
        head, _, rest = rest.partition(b"\n")
        if (size := head.rpartition(b" ")[2]).isdigit():
            files[name], rest = rest[: int(size)], rest[int(size) + 1 :]
    return files


def _has_test_script(package: bytes | None) -> bool:
    try:
        script = msgspec.json.decode(text.decode(package or b""))["scripts"]["test"]
    except (msgspec.DecodeError, RecursionError, KeyError, TypeError):
        return False
    return isinstance(script, str) and "no test specified" not in script  # what `npm init` writes


def _python_command(
    repo: Repo, names: set[str], tests: list[str], files: dict[str, bytes]
) -> str | None:
    venv = next(
        (name for name in (".venv", "venv") if (repo.root / name / "pyvenv.cfg").exists()), None
    )
    if venv:
        python = f"{venv}/bin/python"
    elif "uv.lock" in names:
        python = "uv run python"
    else:
        python = "python3"
    samples = [files[name] for name in tests if name in files]
    plain_functions = any(
        re.search(rb"^(async )?def test", sample, re.MULTILINE) for sample in samples
    )
    named = any(b"pytest" in content for content in files.values())
    if (
        plain_functions
        or named
        or any(name.rpartition("/")[2] in ("conftest.py", "pytest.ini") for name in names)
    ):
        return f"{python} -m pytest"
    if "manage.py" in names:
        return f"{python} manage.py test"
    if not any(b"unittest" in sample for sample in samples):
        return f"{python} -m pytest" if any(b"def test" in sample for sample in samples) else None
    return _unittest_command(python, names, tests)


def _unittest_command(python: str, names: set[str], tests: list[str]) -> str:
    """Discovery passes when it finds nothing, so it must be pointed at the tests."""
    import shlex

    nearest = min(tests, key=lambda path: path.count("/"))
    folder, _, name = nearest.rpartition("/")
    is_package = all(f"{parent}/__init__.py" in names for parent in Path(nearest).parents[:-1])
    options = [] if is_package else ["-s", folder]
    if not name.startswith("test"):
        options += ["-p", "*_test.py"]
    return f"{python} -m unittest" + (f" discover {shlex.join(options)}" if options else "")
