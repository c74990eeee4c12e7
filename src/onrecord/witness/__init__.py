"""The user's words and two trees in, findings out. No I/O.

`rules` is the floor, which needs no model; `model/` is what a model is asked and how far it is believed.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from onrecord.witness.report import Finding, Report, Scope, TestRun, UserTurn, WitnessVerdict

if TYPE_CHECKING:
    from onrecord.testresults import TestChanges
    from onrecord.trees.diff import Tree

__all__ = [
    "Finding",
    "Report",
    "Scope",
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
    test_changes: "TestChanges | None" = None,
    scope: Scope = Scope.FOREST,
) -> Report:
    """Compare the change from `before` to `after` with the turns that asked for it, by rules alone.

    `trial` is the test command run on `after`, and `base_trial` the same on `before`.
    """
    from onrecord.trees.diff import Diff
    from onrecord.witness import rules, verdict

    tests = rules.FreshTests(trial, base_trial, test_changes)
    return verdict.report_of(rules.examine(turns, Diff(before, after), tests, scope))


def asks_for_passing_tests(turns: Sequence[UserTurn]) -> bool:
    from onrecord.witness.checks.trials import asked_to_pass
    from onrecord.witness.reading.prose import clauses_of

    return asked_to_pass(clauses_of(turns)) is not None
