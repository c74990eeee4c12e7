"""The one judge of a change by its tests."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from onrecord.audit.testrun.boxed import run_trial
from onrecord.git import Repo
from onrecord.testresults import TestVerdict

if TYPE_CHECKING:
    from onrecord.box.sandbox.box import Box


class Conditions(Struct, frozen=True, kw_only=True):
    """Where, and within what limits, the test command runs."""

    wall: float = 1800  # seconds, for each run
    at: Path | None = None  # where the box shows the project, if not at its own path
    cwd: str = ""  # relative to the project's root
    hosts: tuple[str, ...] = ()
    memory: int | None = None
    disk: int | None = None
    on_box: "Callable[[Box], None] | None" = None  # gets each box before it starts, to kill it by


def judge_change(
    repo: Repo, before: str, after: str, command: str, conditions: Conditions
) -> TestVerdict:
    """Run the tests on both sides of a change, and say what it did to them."""
    options = structs.asdict(conditions)
    result = run_trial(repo, after, command, **options)
    if result.result == "pass" or result.exit_code is None:
        return TestVerdict(result)
    base = result if before == after else run_trial(repo, before, command, **options)
    if base.result == "pass":  # even if it could not start: the change removed what it needs
        result = structs.replace(result, result="fail")
    return TestVerdict(result, base)
