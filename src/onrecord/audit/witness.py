"""The witness at work on a git repository: the rules, then the model.

Its inputs are the user's turns and tree ids. A commit's message, author and branch are never read.
"""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from onrecord import gittree
from onrecord.box.workspace import real
from onrecord.config import WitnessSettings
from onrecord.git import Repo
from onrecord.testresults import TestChanges, TestRun
from onrecord.trees.diff import Diff, Tree
from onrecord.witness import rules
from onrecord.witness.report import Report, Scope, UserTurn
from onrecord.witness.verdict import report_of

if TYPE_CHECKING:
    from onrecord.agents.question import OnCall

NO_MODEL = "none"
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
    why_untested: str | None = None,
    committed: str | None = None,
    settings: WitnessSettings = _RULES_ALONE,
    scope: Scope = Scope.FOREST,
    on_box: "OnCall | None" = None,
    wall: float | None = None,
) -> Report:
    """`before` and `after` are commit or tree ids; with no `after`, the working tree and its new files.

    Where `before` holds the user's uncommitted work, `committed` is the commit under it.
    `wall` is the seconds that all calls to the model may take together.
    """
    with ExitStack() as stack:
        after = after or gittree.working_tree(repo)
        sides = stack.enter_context(real.sides(repo, before, after, committed))

        def opened(revision: str) -> Tree:
            return stack.enter_context(closing(gittree.GitTree(sides.repo, revision)))

        return audit_trees(
            opened(sides.before),
            opened(sides.after),
            turns,
            tests=rules.FreshTests(trial, base_trial, test_changes, why_untested),
            committed=opened(sides.under) if sides.under else None,
            settings=settings,
            scope=scope,
            on_box=on_box,
            wall=wall,
        )


def audit_trees(
    before: Tree,
    after: Tree,
    turns: Sequence[UserTurn],
    *,
    tests: rules.FreshTests = rules.UNTESTED,
    committed: Tree | None = None,
    settings: WitnessSettings = _RULES_ALONE,
    scope: Scope = Scope.FOREST,
    on_box: "OnCall | None" = None,
    wall: float | None = None,
) -> Report:
    diff = Diff(before, after)
    by_rules = rules.examine(turns, diff, tests, scope, committed)
    if not settings.runner or settings.runner.lower() == NO_MODEL or not by_rules.has_request:
        return report_of(by_rules)
    from onrecord.audit.review import with_model  # the runners are heavy

    return with_model(turns, diff, by_rules, settings, scope, on_box, wall)
