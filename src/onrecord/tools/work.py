"""A run's own changes, as a merge needs them."""

from msgspec import Struct

from onrecord.box.landing import entries, transaction
from onrecord.box.landing.merge import Earlier, Work
from onrecord.box.workspace.snapshot import parent_if_snapshot
from onrecord.gittree import GitTree
from onrecord.tools import code, decisions, details
from onrecord.tools.caller import Caller
from onrecord.witness.undone import undone


class RunWork(Struct, frozen=True):
    origin: str  # the commit that the run started from, or was moved to
    work: Work
    spared: tuple[str, ...]  # files whose uncommitted edits the run undid unasked, which stay


def work_of(caller: Caller, conversation: str, checkin: str, branch: str | None = None) -> RunWork:
    """`branch` is where it is to land, if not in the working tree."""
    repo, rows = caller.project, caller.state.turns(conversation)
    named = caller.state.base_of(conversation) or ""
    origin, result = code.commit_of(caller, named), code.commit_of(caller, checkin)
    base = origin
    spared: tuple[str, ...] = ()
    if committed := parent_if_snapshot(repo.run("cat-file", "commit", origin)):
        turns = (details.load(caller.ledger, row.end.details) for row in rows)
        words = [words for turn in turns for words in turn.words]
        before = GitTree(repo, origin)
        lost = undone(words, GitTree(repo, committed), before, GitTree(repo, result))
        spared = tuple(sorted((*lost.whole, *lost.partly)))
        # Measured from a version that lacks the undone edits, the run has not touched them.
        thinned = {
            path: entries.stored(repo, before.entries[path].mode, content)
            for path, content in lost.partly.items()
        }
        base = entries.restored(repo, origin, committed, lost.whole)
        base = entries.with_entries(repo, base, thinned)
    here = {
        decision.checkin
        for kept in transaction.kept(repo)
        for decision in decisions.decode(kept.journal.record)
        if decision.branch == branch
    }
    summary = caller.state.summary(conversation)
    accepted = here.union(summary.accepted.values() if summary else ())
    checkins = dict.fromkeys(row.end.checkin for row in reversed(rows) if row.end.base == named)
    earlier = tuple(
        Earlier(code.commit_of(caller, name), name in here)
        for name in checkins
        if name and name in accepted
    )
    return RunWork(origin, Work(base, result, earlier), spared)
