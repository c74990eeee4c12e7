"""The files of a commit that say what to install, and what a change to them asks for."""

import functools
import os
import re
from collections.abc import Iterator

from onrecord import text
from onrecord.git import Repo
from onrecord.patterns import Pattern

_LOCK = r"[^/]*\.lockb?|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|pylock[^/]*\.toml|go\.sum"
_REQUIREMENTS = (
    r"(?:requirements/)[^/]*\.(?:txt|in)|[^/]*(?:requirements|constraints)[^/]*\.(?:txt|in)"
)
_DECLARING = (
    r"package\.json|pyproject\.toml|setup\.py|setup\.cfg|Pipfile|Cargo\.toml|go\.mod|Gemfile|pom\.xml"
    r"|build\.gradle(?:\.kts)?|composer\.json|mix\.exs|pubspec\.yaml|environment\.ya?ml|[^/]*\.(?:gemspec|csproj)"
)
_STEERING = (
    r"\.npmrc|\.yarnrc(?:\.yml)?|pnpm-workspace\.yaml|\.pnpmfile\.cjs|uv\.toml|go\.work|deno\.jsonc?"
    r"|\.python-version|\.nvmrc|\.node-version|\.tool-versions|[^/]*\.(?:prisma|whl|tgz)"
)
_MANIFEST = Pattern("|".join((_LOCK, _REQUIREMENTS, _DECLARING, _STEERING)), exact_case=True)
_FOLDERS = ("requirements", "patches")  # all their files count
_SCRIPTS_OF = {"make": ("Makefile", "GNUmakefile"), "just": ("justfile", "Justfile")}
_TABLES = ("dependencies", "dependency-groups", "packages", "require", "require-dev")


@functools.lru_cache(maxsize=16)
def of(repo: Repo, commit: str, setup: str = "") -> dict[str, str]:
    """Each manifest's path and blob. A file that the `setup` command names counts as one."""
    listed = os.fsdecode(repo.run("ls-tree", "-r", "-z", "--full-tree", commit))
    entries = (entry.split("\t", 1) for entry in listed.split("\0")[:-1])
    named = _named_by(setup)
    return {path: about.split()[-1] for about, path in entries if _is_manifest(path, named)}


def differ(repo: Repo, base: str, commit: str, setup: str = "") -> bool:
    """Far quicker than listing both, in a large project."""
    if base == commit:
        return False
    listed = os.fsdecode(repo.run("diff-tree", "-r", "-z", "--name-only", base, commit))
    named = _named_by(setup)
    return any(_is_manifest(path, named) for path in listed.split("\0")[:-1])


def is_lock(path: str) -> bool:
    return bool(re.fullmatch(_LOCK, path.rpartition("/")[2]))


def is_requirements(path: str) -> bool:
    return bool(re.fullmatch(rf"(?:.*/)?(?:{_REQUIREMENTS})", path))


def newly_required(repo: Repo, base: str, commit: str) -> dict[str, list[str]]:
    """The manifests that ask for something which the base's did not, each with what. A lock file lists nothing."""
    if not differ(repo, base, commit):
        return {}
    before = of(repo, base)
    found: dict[str, list[str]] = {}
    for path, blob in of(repo, commit).items():
        if before.get(path) == blob:
            continue
        if is_lock(path):
            found[path] = []
        elif added := _required(repo, commit, path) - _required(repo, base, path):
            found[path] = sorted(added)
    return found


def all_required(repo: Repo, commit: str) -> set[str]:
    return {each for path in of(repo, commit) for each in _required(repo, commit, path)}


def _named_by(setup: str) -> set[str]:
    words = [word.removeprefix("./") for word in re.findall(r"[\w./@+-]+", setup)]
    return {*words, *(script for word in words for script in _SCRIPTS_OF.get(word, ()))}


def _is_manifest(path: str, named: set[str]) -> bool:
    folder, _, name = path.rpartition("/")
    return path in named or folder.endswith(_FOLDERS) or bool(_MANIFEST.fullmatch(name))


def _required(repo: Repo, commit: str, path: str) -> set[str]:
    import json
    import tomllib

    from onrecord.trees.manifests import dependencies

    content, name = text.decode(repo.file(commit, path) or b""), path.rpartition("/")[2]
    if is_requirements(path):
        lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in content.splitlines())
        return set(filter(None, lines))
    if not re.fullmatch(_DECLARING, name):
        return set()
    if not name.endswith((".json", ".toml", "Pipfile")):
        return dependencies(path, content) or set()
    try:
        return set(
            _listed(json.loads(content) if name.endswith(".json") else tomllib.loads(content))
        )
    except (ValueError, RecursionError):
        return set()


def _listed(value: object, inside: bool = False) -> Iterator[str]:
    """Requirements with their versions, so that an upgrade counts too."""
    if isinstance(value, list) and inside:
        yield from (item for item in value if isinstance(item, str))
    elif isinstance(value, dict):
        for key, item in value.items():
            if inside and not isinstance(item, list):
                yield f"{key}@{item}"
            elif key not in ("setuptools", "scripts", "hatch"):
                yield from _listed(item, inside or key.lower().endswith(_TABLES))
