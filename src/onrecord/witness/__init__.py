"""The user's words and two trees in, findings out. No I/O."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from onrecord.testresults import TestChanges
from onrecord.witness.report import SCOPES, Finding, Report, TestRun, UserTurn, WitnessVerdict

if TYPE_CHECKING:
    from onrecord.trees.diff import Tree

__all__ = [
    "SCOPES",
    "Finding",
    "Report",
    "TestRun",
    "UserTurn",
    "WitnessVerdict",
    "asks_for_passing_tests",
    "examine",
]


def examine(
    turns: Sequence[UserTurn],
    before: "Tree",
    after: "Tree",
    *,
    trial: TestRun | None = None,
    base_trial: TestRun | None = None,
    test_changes: TestChanges | None = None,
    scope: str = "forest",
) -> Report:
    """Compare the change from `before` to `after` with the turns that asked for it, by rules alone.

    `trial` is the test command run on `after`, and `base_trial` the same on `before`.
    """
    from onrecord.witness import rules

    report = rules.examine(turns, before, after, trial, base_trial, scope)
    return replace(report, test_changes=test_changes)


def asks_for_passing_tests(turns: Sequence[UserTurn]) -> bool:
    from onrecord.witness.checks.trials import asked_to_pass
    from onrecord.witness.reading.prose import clauses_of

    return asked_to_pass(clauses_of(turns)) is not None
