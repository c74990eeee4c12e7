"""The witness at work on a git repository.

Its inputs are the user's turns and two tree ids. A commit's message, author and branch are never read.
"""

from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from onrecord import gittree
from onrecord.config import WitnessSettings
from onrecord.git import Repo
from onrecord.testresults import TestChanges
from onrecord.trees.diff import Diff, Tree
from onrecord.witness import Report, TestRun, UserTurn, examine

if TYPE_CHECKING:
    from onrecord.audit.review import OnBox

_RULES_ALONE = WitnessSettings()


def audit(
    repo: Repo,
    before: str,
    after: str | None,
    turns: Sequence[UserTurn],
    *,
    trial: TestRun | None = None,
    base_trial: TestRun | None = None,
    test_changes: TestChanges | None = None,
    settings: WitnessSettings = _RULES_ALONE,
    scope: str = "forest",
    on_box: "OnBox" = None,
) -> Report:
    """`before` and `after` are commit or tree ids; with no `after`, the working tree and its new files."""
    old, new = (
        gittree.GitTree(repo, before),
        gittree.GitTree(repo, after or gittree.working_tree(repo)),
    )
    with closing(old), closing(new):
        return audit_trees(
            old,
            new,
            turns,
            trial=trial,
            base_trial=base_trial,
            test_changes=test_changes,
            settings=settings,
            scope=scope,
            on_box=on_box,
        )


def audit_trees(
    before: Tree,
    after: Tree,
    turns: Sequence[UserTurn],
    *,
    trial: TestRun | None = None,
    base_trial: TestRun | None = None,
    test_changes: TestChanges | None = None,
    settings: WitnessSettings = _RULES_ALONE,
    scope: str = "forest",
    on_box: "OnBox" = None,
) -> Report:
    report = examine(
        turns,
        before,
        after,
        trial=trial,
        base_trial=base_trial,
        test_changes=test_changes,
        scope=scope,
    )
    if settings.runner in (None, "", "none") or not any(
        turn.text.strip() or turn.offer for turn in turns
    ):
        return report
    from onrecord.audit.review import with_model

    return with_model(report, turns, Diff(before, after), settings, scope, on_box)
