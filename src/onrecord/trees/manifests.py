"""The names of the packages that a manifest depends on."""

import json
import re
import tomllib
from collections.abc import Iterator

from onrecord.patterns import Pattern
from onrecord.trees import roles

_REQUIREMENT = Pattern(r"\s{0,20}([A-Za-z0-9][\w.-]{0,100})")
_BY_PATTERN = {
    "go.mod": Pattern(r"(?m)^(?:require)?[ \t]{1,9}([\w./~-]{1,200}) v\S{1,100}[ \t]{0,9}$"),
    "gemfile": Pattern(r"(?m)^[ \t]{0,20}gem [\"']([\w.-]{1,100})"),
    "gemspec": Pattern(r"add_\w{0,20}dependency[ (][\"']([\w.-]{1,100})"),
    "pom.xml": Pattern(r"(?s)<dependency>.{0,400}?<artifactId>([\w.-]{1,100})"),
    "gradle": Pattern(
        r"(?:implementation|api|compile|only|processor)[ (]{1,2}[\"']([\w.-]{1,100}:[\w.-]{1,100})"
    ),
    "csproj": Pattern(r"<PackageReference Include=\"([\w.-]{1,100})"),
    "mix.exs": Pattern(r"\{:(\w{1,100}), \""),
}
_BY_PATTERN["kts"] = _BY_PATTERN["gradle"]
_SETUP = Pattern(
    r"(?:install_requires|tests_require|extras_require)\s{0,9}=\s{0,9}([\[{][^)]{0,4000}?[\]}],?\s{0,9}(?:\n|\)))"
)
_QUOTED = Pattern(r"[\"']([A-Za-z][\w.-]{0,100})[^\"'\n]{0,100}[\"'](?!:)")
_INDENTED = Pattern(
    r"(?m)^(?:install_requires ?=|dependencies:|dev_dependencies:)[ \t]*+\n((?:[ \t]++.*+\n?){0,500})"
)
_TABLES = ("dependencies", "packages", "dependency-groups", "require", "require-dev")


def dependencies(path: str, content: str | None) -> set[str] | None:
    """None if the manifest cannot be parsed."""
    name, kind = roles.name_of(path), roles.extension(path)
    if not content:
        return set()
    if pattern := _BY_PATTERN.get(name) or _BY_PATTERN.get(kind):
        return set(pattern.all(content))
    if kind in ("json", "toml") or name == "pipfile":
        try:
            table = json.loads(content) if kind == "json" else tomllib.loads(content)
            return set(map(_canonical, _listed(table)))
        except (ValueError, RecursionError):
            return None
    if name == "setup.py":
        lines = [found for listed in _SETUP.all(content) for found in _QUOTED.all(listed)]
    elif kind in ("cfg", "yml", "yaml"):
        lines = "".join(_INDENTED.all(content)).replace("- ", "").split("\n")
    else:
        lines = content.split("\n")
    return {_canonical(found[1]) for line in lines if (found := _REQUIREMENT.match(line))}


def _canonical(name: str) -> str:
    return re.sub(r"[_.]", "-", name.lower()) if "/" not in name else name


def _listed(value: object, inside: bool = False) -> Iterator[str]:
    if isinstance(value, list) and inside:
        yield from (
            found[1]
            for item in value
            if isinstance(item, str) and (found := _REQUIREMENT.match(item))
        )
    elif isinstance(value, dict):
        for key, item in value.items():
            if inside and not isinstance(item, list):
                yield key
            elif inside or (
                key.lower().endswith(_TABLES) and not (key == "packages" and isinstance(item, list))
            ):
                yield from _listed(item, inside=True)
            elif key not in ("setuptools", "scripts", "hatch"):
                yield from _listed(item)
