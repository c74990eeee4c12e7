"""Trying `setup` and the tests in a box, and saying what they seem to lack."""

import os
import re
import time
from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from onrecord import limits, text
from onrecord.audit.testrun import probing
from onrecord.box.environment import grants, setup
from onrecord.box.environment.recipe import Prepared, Recipe
from onrecord.box.sandbox.box import Box
from onrecord.box.sandbox.support import bubblewrap
from onrecord.environment import MODEL_KEYS, Environment
from onrecord.errors import Unavailable
from onrecord.git import Repo

_LINES_SHOWN = 25
_REFUSED_PORT = re.compile(r"(?:localhost|127\.0\.0\.1|::1)\W{1,12}(?:port\W{1,2})?(\d{4,5})\b")
_MISSING_MODULE = re.compile(
    r"No module named '?([\w.]+)|Cannot find (?:module|package) '([@\w][^']*)'"
)
_NO_REMOTE = re.compile(r"(?i)\bremote\W+origin\b|'origin' does not appear")
_ORDINARY_VARIABLES = ("PATH", "HOME", "USER", "SHELL", "TERM", "LANG", "PWD", "PYTHONPATH")


class TrialResult(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"  # the tests could not run
    NO_SETUP = "setup failed"
    NO_TESTS = "no tests"


class SetupTrial(Struct, frozen=True, kw_only=True):
    result: TrialResult
    command: str | None = None
    seconds: float = 0
    output: str = ""  # its end
    missing: tuple[str, ...] = ()  # each with the way to let it in


def attempt(repo: Repo, commit: str, environment: Environment, command: str | None) -> SetupTrial:
    """What `setup` makes is cached, so the first run need not wait for it."""
    try:
        bubblewrap()
        return _attempt(repo, commit, environment, command)
    except Unavailable as error:  # the answers still serve the checks that need no box
        return SetupTrial(result=TrialResult.ERROR, missing=(str(error),))


def _attempt(repo: Repo, commit: str, environment: Environment, command: str | None) -> SetupTrial:
    with Recipe(repo=repo, environment=environment, base=commit).prepare(commit) as ready:
        if failure := ready.setup_failure:
            missing = (failure.message, *ready.warnings)
            return SetupTrial(
                result=TrialResult.NO_SETUP, output=_end(failure.output), missing=missing
            )
        if command is None:
            missing = ("No test command was found. Name one with --test.",)
            return SetupTrial(result=TrialResult.NO_TESTS, missing=missing)
        started = time.monotonic()
        with Box(replace(ready.plan, env=ready.plan.env | {"CI": "1"})) as box:
            done = box.run([box.SHELL, "-c", command], timeout=limits.WITNESS_TESTS)
            refused = setup.refused_hosts(box)
        output = text.without_colour(grants.masked(done.output, ready.secrets))
        ended = probing.CommandEnd(exit_code=done.exit_code, output=output)
        result = TrialResult(probing.plain_run(command, ended, mask=str).result)
        return SetupTrial(
            result=result,
            command=command,
            seconds=round(time.monotonic() - started, 1),
            output=_end(output),
            missing=() if result is TrialResult.PASS else tuple(_missing(ready, output, refused)),
        )


def _missing(ready: Prepared, output: str, refused: tuple[str, ...]) -> Iterator[str]:
    yield from ready.warnings
    yield from (f"The box refused {host}: --allow {host}" for host in refused)
    if "refused" in output.lower():
        for port in dict.fromkeys(_REFUSED_PORT.findall(output)):
            yield f"Nothing answered on port {port} in the box. If that server is outside: --allow localhost:{port}"
    for name in dict.fromkeys(re.findall(r"\b[A-Z][A-Z0-9_]{3,}\b", output)):
        if name in os.environ and name not in {*ready.plan.env, *_ORDINARY_VARIABLES, *MODEL_KEYS}:
            yield f"The output names {name}, which is set here and not in the box: --env {name}"
    for name in dict.fromkeys(map("".join, _MISSING_MODULE.findall(output))):
        yield f"{name} is not installed in the box. Give a --setup that installs it."
    if _NO_REMOTE.search(output):
        yield "A step seems to need git's remote, and a box has none. Give a --test without that step."


def _end(output: str) -> str:
    return "\n".join(text.without_colour(output).rstrip().splitlines()[-_LINES_SHOWN:])
