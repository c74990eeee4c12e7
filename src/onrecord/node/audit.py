"""The witness at work on a git repository.

Its inputs are the user's turns and two tree ids. A commit's message, author and branch are never read.
"""

from collections.abc import Sequence
from contextlib import closing

from onrecord import gittree
from onrecord.config import WitnessSettings
from onrecord.git import Repo
from onrecord.witness import Report, Trial, Words, examine

_RULES_ALONE = WitnessSettings()


def audit(
    repo: Repo,
    before: str,
    after: str | None,
    turns: Sequence[Words],
    *,
    trial: Trial | None = None,
    base_trial: Trial | None = None,
    settings: WitnessSettings = _RULES_ALONE,
    scope: str = "forest",
) -> Report:
    """`before` and `after` are commit or tree ids; with no `after`, the working tree and its new files."""
    old, new = gittree.GitTree(repo, before), gittree.GitTree(repo, after or gittree.working_tree(repo))
    with closing(old), closing(new):
        report = examine(turns, old, new, trial=trial, base_trial=base_trial, scope=scope)
        return report
