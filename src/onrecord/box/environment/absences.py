"""What the user's checkout has and a box lacks, each with the way to let it in."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from onrecord.box.environment import grants, managers
from onrecord.box.folders import below
from onrecord.box.workspace.ignored import is_secret
from onrecord.environment import Environment
from onrecord.git import Repo

_VARIABLE_FILES = (".env*", "*.env", ".flaskenv", ".dev.vars", "*/.env*", "*/*/.env")
_EDITABLE = ("*.pth", "*.egg-link", "__editable__*finder.py")
_NAMED_PATH = re.compile(r"""(?m)^(/[^\n]+)$|['"](/[^'"\n]+)['"]""")
_PROJECT_MARKS = ("pyproject.toml", "setup.py", "package.json")
# Settings that are not filtered, and may hold credentials -> the manifest of projects that use them.
_UNFILTERED = {
    ".cargo/config.toml": "Cargo.toml",
    ".m2/settings.xml": "pom.xml",
    ".gradle/gradle.properties": "gradlew",
    ".yarnrc.yml": "yarn.lock",
    ".bundle/config": "Gemfile",
}


class Absence(Struct, frozen=True):
    what: str
    flags: tuple[str, ...] = ()  # that let it in
    note: str = ""  # where no flag does, or besides

    def __str__(self) -> str:
        ways = filter(None, [shlex.join(self.flags), self.note])
        return f"{self.what}: {'; '.join(ways)}"


def needed_by_tests(repo: Repo, environment: Environment) -> list[Absence]:
    """Files of variables that git does not track, and packages that are installed from outside the project."""
    mounted = [repo.root / name for name in environment.mount]
    found = [
        _by_mount(repo, str(file.relative_to(repo.root)), str(file.relative_to(repo.root)))
        for file in _variable_files(repo, mounted)
    ]
    for path in dict.fromkeys(map(_project_of, _linked_packages(repo.root))):
        if not any(below(path, top) for top in (repo.root, *mounted)):
            name = (
                os.path.relpath(path, repo.root) if path.parent == repo.root.parent else str(path)
            )
            found.append(_by_mount(repo, f"the package installed from {name}", name))
    return found


def of_package_managers(repo: Repo, environment: Environment) -> Iterator[Absence]:
    for source in managers.read().without_credentials:
        is_file = source.startswith("/")
        if source not in (environment.mount if is_file else environment.variable_names):
            flags = ("--mount" if is_file else "--env", source)
            yield Absence(f"the credentials in {source}", flags, "the agent can then read them")
    for name, manifest in _UNFILTERED.items():
        path = Path.home() / name
        if (
            (repo.root / manifest).exists()
            and path.is_file()
            and str(path) not in environment.mount
        ):
            yield Absence(str(path), ("--mount", str(path)))


def _by_mount(repo: Repo, what: str, name: str) -> Absence:
    if refusal := grants.refusal(repo, os.path.normpath(repo.root / name)):
        return Absence(what, note=refusal.rstrip("."))
    return Absence(what, ("--mount", name))


def _variable_files(repo: Repo, mounted: Sequence[Path]) -> list[Path]:
    files = sorted(file for pattern in _VARIABLE_FILES for file in repo.root.glob(pattern))
    names = [
        str(file.relative_to(repo.root))
        for file in files
        if file.is_file()
        and not any(below(file, top) for top in mounted)
        and not {"node_modules", ".venv", ".git"} & set(file.relative_to(repo.root).parts)
        and is_secret(file.name)
    ]
    listed = repo.attempt("--literal-pathspecs", "ls-files", "-zo", "--", *names) if names else b""
    return [repo.root / name for name in os.fsdecode(listed or b"").split("\0") if name]


def _linked_packages(root: Path) -> Iterator[Path]:
    venvs = [root / ".venv", root / "venv"]
    for venv in venvs:
        for pattern in _EDITABLE:
            for file in venv.glob(f"lib/*/site-packages/{pattern}"):
                with suppress(OSError):
                    for alone, quoted in _NAMED_PATH.findall(file.read_text(errors="replace")):
                        path = Path(os.path.normpath(alone or quoted))
                        if path.exists() and "site-packages" not in path.parts and path.name:
                            yield path
    modules = (root / "node_modules").resolve()
    for pattern in ("*", "@*/*"):
        for link in modules.glob(pattern):
            if link.is_symlink() and link.exists() and not below(link.resolve(), modules):
                yield link.resolve()


def _project_of(path: Path) -> Path:
    """The folder that a package was installed from, given that or its sources."""
    nearby = (path, *path.parents[:2])
    marked = (place for place in nearby if any((place / mark).exists() for mark in _PROJECT_MARKS))
    return next(marked, path)
