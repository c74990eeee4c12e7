"""Guard's reading of a change: secrets and the project's rules. Both `guard` and the advice on a run use it."""

from msgspec.structs import replace

from onrecord import config, gittree, globs, personal
from onrecord.errors import BadInput
from onrecord.git import Repo
from onrecord.guarding import rules
from onrecord.guarding.rules import Objection
from onrecord.trees.diff import Diff


def review(repo: Repo, before: str, after: str) -> tuple[Objection, ...]:
    """The objections to a change between two commits or trees. Runs no tests."""
    diff = gittree.between(repo, before, after)
    return tuple(rules.objections(diff, settings_for(repo, diff)[0]))


def settings_for(repo: Repo, diff: Diff) -> tuple[config.GuardSettings, bool]:
    """The rules, and whether they could be read. A broken file must not block the change that mends it."""
    try:
        settings = personal.settings(repo.root, diff.before.read(config.FILE_NAME)).guard
        globs.matcher(settings.protected + settings.allow, config.FILE_NAME)
    except BadInput:
        if config.FILE_NAME not in diff.files:
            raise
        return config.GuardSettings(), False
    protected, allow = (
        tuple(globs.from_root(pattern, repo.root) for pattern in patterns)
        for patterns in (settings.protected, settings.allow)
    )
    return replace(settings, protected=protected, allow=allow), True
