"""The hosts that an install command needs. Each package manager is asked, so that a mirror is found too."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from onrecord.box.environment import managers
from onrecord.box.net.hosts import LOOPBACK
from onrecord.git import Repo

_PATIENCE = 30  # seconds for a package manager to print a setting
_PIP_DEFAULTS = (
    "from pip._internal.models.index import PyPI;"
    "print(PyPI.simple_url, 'https://' + PyPI.file_storage_domain)"
)
_MAIN_INDEX = ("index-url", "default-index", "no-index")
_FIXED = {
    "cargo": ("index.crates.io", "static.crates.io"),
    "bundle": ("rubygems.org", "index.rubygems.org"),
    "composer": ("repo.packagist.org", "api.github.com", "codeload.github.com"),
    "mix": ("repo.hex.pm", "builds.hex.pm"),
    "mvn": ("repo.maven.apache.org",),
}
_LOCKED_URL = re.compile(rb'(?:url = |registry = |resolved"?:? )"(https?://[^/"]+)')


def hosts(repo: Repo, commit: str, command: str) -> tuple[str, ...]:
    """As `--allow` takes them."""
    programs = set(re.findall(r"[a-z]+", command))
    named = [_host(url) for url in _urls(repo, commit, programs)]
    named += [host for program in sorted(programs) for host in _FIXED.get(program, ())]
    return tuple(dict.fromkeys(filter(None, named)))


def _urls(repo: Repo, commit: str, programs: set[str]) -> Iterator[str]:
    settings = managers.read()
    configured = settings.urls
    if programs & {"pip", "uv", "poetry", "pdm", "pipenv"}:
        for setting in (*_MAIN_INDEX, "index", "extra-index-url", "find-links"):
            yield from configured.get(setting, ())
        if not any(setting in configured for setting in _MAIN_INDEX):
            yield from _printed("python3", "-I", "-c", _PIP_DEFAULTS)
        yield from _locked(repo, commit, "uv.lock")
    if programs & {"npm", "pnpm", "yarn", "bun"}:
        yield from _printed("npm", "config", "get", "registry")
        yield from (url for name in configured if ":registry" in name for url in configured[name])
        yield from _locked(repo, commit, "yarn.lock")
    if "go" in programs:
        yield from configured.get("GOPROXY", ["https://proxy.golang.org"])
        yield "https://sum.golang.org"


def _locked(repo: Repo, commit: str, lock: str) -> list[str]:
    found = _LOCKED_URL.findall(repo.file(commit, lock) or b"")
    urls = [url.decode(errors="replace") for url in dict.fromkeys(found)]
    return [url for url in urls if urlsplit(url).hostname not in LOOPBACK]


def _printed(program: str, *arguments: str) -> list[str]:
    """Run outside the project, whose files must not steer a program that is in no box."""
    with suppress(OSError, subprocess.TimeoutExpired):
        if found := shutil.which(program):
            done = subprocess.run(
                [found, *arguments],
                cwd="/",
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_PATIENCE,
            )
            return done.stdout.decode(errors="replace").split()
    return []


def _host(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        if parts.hostname in LOOPBACK:  # one port, and not all of this machine
            return f"{parts.hostname}:{parts.port or 80}"
        return parts.hostname
    except ValueError:
        return None
