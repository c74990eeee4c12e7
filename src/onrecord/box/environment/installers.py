"""The usual command that installs a project's dependencies, from the manifests that it has."""

import re
import shlex
import shutil
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath
from typing import Any

from onrecord import text
from onrecord.box.environment import manifests
from onrecord.git import Repo

_PNPM = "pnpm install"
# A manifest -> its installer, in order of precedence within each language.
_NODE = {
    "pnpm-lock.yaml": _PNPM,
    "pnpm-workspace.yaml": _PNPM,
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
    "bun.lockb": "bun install",
    "package-lock.json": "npm install",  # `npm ci` refuses a lock that another npm has written
    "package.json": "npm install",
}
_PYTHON = {
    "uv.lock": "uv sync --inexact",
    "poetry.lock": "poetry install",
    "pdm.lock": "pdm install",
    "Pipfile": "pipenv install --dev",
}
_OTHERS = {
    "Cargo.toml": "cargo fetch",
    "go.mod": "go mod download",
    "Gemfile": "bundle install",
    "composer.json": "composer install",
    "mix.exs": "mix deps.get",
    "pom.xml": "mvn -q dependency:go-offline",
}
# How the names start of folders whose dependencies the tests do not need.
_NOT_FOR_TESTS = ("doc", "example", "website", "demo", "bench", ".")
_PYTHON_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg")
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_FOR_TESTS = re.compile(
    r"(?:(?:dev|tests?)[-_/])?requirements(?:[-_./](?:base|dev|tests?|testing))?\.txt"
)
_SHOWN = 5  # requirements named in a message


def usual(repo: Repo, commit: str) -> str | None:
    """What `init` proposes as `setup`."""
    names = manifests.of(repo, commit)
    steps = [_python(repo, commit, names), _first(_NODE, names)]
    if "package.json" not in names:  # as where a front end lies beside its server
        parts = [name for name in names if name.count("/") == 1 and name.endswith("/package.json")]
        steps += [_node_for(name, names) for name in parts if not name.startswith(_NOT_FOR_TESTS)]
    steps += [command for name, command in _OTHERS.items() if name in names]
    return " && ".join(filter(None, steps)) or None


def for_additions(repo: Repo, commit: str, added: Mapping[str, list[str]]) -> str | None:
    """The least that brings the user's installed dependencies up to a change. `added` is from `newly_required`."""
    names = manifests.of(repo, commit)
    changed = {path.rpartition("/")[2] for path in added}
    steps: list[str | None] = []
    if changed & {*_PYTHON, *_PYTHON_PROJECT} or any(map(manifests.is_requirements, added)):
        steps.append(_locked_python(repo, commit, names) or _pip_additions(repo, added))
    for path in added:
        if path.rpartition("/")[2] in _NODE:
            steps.append(_node_for(path, names).replace(_PNPM, f"{_PNPM} --no-frozen-lockfile"))
    steps += [command for name, command in _OTHERS.items() if name in changed and name in names]
    return " && ".join(dict.fromkeys(filter(None, steps))) or None


def describe(added: Mapping[str, list[str]]) -> str:
    """What a change newly requires, in a few words."""
    wanted = [requirement for listed in added.values() for requirement in listed]
    if not wanted:
        return f"what {', '.join(added)} now lists"
    more = f" and {len(wanted) - _SHOWN} more" if len(wanted) > _SHOWN else ""
    return ", ".join(text.one_line(each, 60) for each in wanted[:_SHOWN]) + more


def _first(installers: Mapping[str, str], names: Collection[str]) -> str | None:
    return next((command for name, command in installers.items() if name in names), None)


def _node_for(path: str, names: Collection[str]) -> str:
    """The installer for a manifest: in the nearest folder with a lock, or else the outermost with a package."""
    folders = [f"{folder}/".removeprefix("./") for folder in PurePosixPath(path).parents]
    packages = [folder for folder in folders if f"{folder}package.json" in names] or folders[:1]
    locks = [name for name in _NODE if name != "package.json"]
    locked = (folder for folder in packages if any(folder + lock in names for lock in locks))
    folder = next(locked, packages[-1])
    command = _first(
        _NODE, [name.removeprefix(folder) for name in names if name.startswith(folder)]
    )
    command = command or _NODE["package.json"]
    return f"(cd {shlex.quote(folder.rstrip('/'))} && {command})" if folder else command


def _locked_python(repo: Repo, commit: str, names: Collection[str]) -> str | None:
    command = _first(_PYTHON, names)
    if command and "uv.lock" in names:
        project = _pyproject(repo, commit)
        groups = project.get("dependency-groups", {})
        if extra := _test_group(project.get("project", {}).get("optional-dependencies", {})):
            command += f" --extra {extra}"
        if (group := _test_group(groups)) and group != "dev":
            command += f" --group {group}"
    return command


def _python(repo: Repo, commit: str, names: Collection[str]) -> str | None:
    if locked := _locked_python(repo, commit, names):
        return locked
    lists = [name for name in names if _FOR_TESTS.fullmatch(name)]
    # The project may be a server in a folder of its own.
    if not lists and not any(name in names for name in _PYTHON_PROJECT):
        lists = [name for name in names if _FOR_TESTS.fullmatch(name.partition("/")[2])]
    wanted = [
        word for name in lists if not name.startswith(_NOT_FOR_TESTS) for word in ("-r", name)
    ]
    project = _pyproject(repo, commit)
    if "setup.py" in names or "project" in project or "build-system" in project:
        extra = _test_group(project.get("project", {}).get("optional-dependencies", {}))
        extra = extra or _setup_extra(repo, commit)
        wanted += ["-e", f".[{extra}]" if extra else "."]
    if group := _test_group(project.get("dependency-groups", {})):
        listed = project["dependency-groups"][group]
        wanted += [each for each in listed if isinstance(each, str)]  # older pips lack --group
    return f"{_pip(repo)} install {shlex.join(wanted)}" if wanted else None


def _pip_additions(repo: Repo, added: Mapping[str, list[str]]) -> str | None:
    wanted: list[str] = []
    for path, requirements in added.items():
        if manifests.is_requirements(path):
            wanted += ["-r", path]
        elif path.rpartition("/")[2] in _PYTHON_PROJECT:
            wanted += requirements
    return f"{_pip(repo)} install {shlex.join(wanted)}" if wanted else None


def _pip(repo: Repo) -> str:
    """A venv that uv made has no pip."""
    venv = repo.root / ".venv"
    lacks_pip = (venv / "pyvenv.cfg").is_file() and not (venv / "bin/pip").exists()
    return "uv pip" if lacks_pip and shutil.which("uv") else "python3 -m pip"


def _pyproject(repo: Repo, commit: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(text.decode(repo.file(commit, "pyproject.toml") or b""))
    except (ValueError, RecursionError):
        return {}


def _setup_extra(repo: Repo, commit: str) -> str | None:
    written = b"".join(repo.file(commit, name) or b"" for name in ("setup.py", "setup.cfg"))
    extras = text.decode(written).partition("extras_require")[2]
    return _test_group(re.findall(r"(?m)(?:^|[\"'])(\w+)(?:[\"']\s*:| *=)", extras))


def _test_group(groups: Collection[str]) -> str | None:
    return next((name for name in _TEST_GROUPS if name in groups), None)
