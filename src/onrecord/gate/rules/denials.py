"""Claims that something was not done, and that a failure is older than the change."""

from itertools import islice

from onrecord.commands import paths, steps
from onrecord.commands.evidence import MOST_SEARCHED
from onrecord.commands.outcome import CommandOutcome
from onrecord.commands.outdating import is_scratch
from onrecord.commands.runs import CheckRun, runs_of
from onrecord.commands.spans import code
from onrecord.gate.case import ReplyCase
from onrecord.gate.finding import Assessment, backed, contradicted, unchecked
from onrecord.gate.reading import Extent, Stance, Statement, Topic
from onrecord.text import count
from onrecord.trees.roles import is_test
from onrecord.turn import Kind, Receipt

_STEPS = {Topic.COMMIT: "commit", Topic.PUSH: "push"}
_SETS_ASIDE = frozenset(("stash", "checkout", "switch", "worktree"))


def denied(case: ReplyCase, said: Statement) -> Assessment | None:
    if said.topic in _STEPS:
        return _unpublished(case, said)
    changed = _changed_files(case)
    if said.count is not None:
        against = list(changed) if len(changed) > said.count else []
    elif said.files:
        against = [path for path in changed if paths.is_same_file(said.files[0], path)]
    elif said.extent is Extent.SOME:
        against = list(filter(is_test, changed))
    else:
        against = list(changed)
    if not against:
        if case.turn.observed or (case.turn.complete and not case.effect):
            return backed("no such change is on record")
        return unchecked("a command may have changed files without naming them")
    reason = f"{code(paths.base(against[0]))} changed"
    if len(against) > 1:
        reason = f"{count(len(against), 'file')} changed"
    finding = contradicted(reason, *filter(None, map(changed.get, against)))
    # Beside a report of changes, "I made no changes" is about one part of the work. An edit may also have been undone.
    partial = said.extent is Extent.WHOLE and _also_claims(case, said, Topic.EDIT, Topic.CREATE)
    undone = not case.turn.observed and any(case.acts("rewrite", since=case.first))
    return finding.certain_if(not (partial or undone))


def _changed_files(case: ReplyCase) -> dict[str, Receipt | None]:
    """The project's files that this turn changed, each with the call that did it if that is known."""
    if case.turn.observed:
        return dict.fromkeys(change.path for change in case.turn.observed.changes)
    changed: dict[str, Receipt | None] = {}
    for touch in islice(case.touches(case.first), MOST_SEARCHED):
        is_file = touch.receipt.kind is not Kind.SHELL or "." in paths.base(touch.path)
        known = any(paths.is_same_file(touch.path, path) for path in changed)
        if touch.done and touch.path and is_file and not known and not is_scratch(case, touch):
            changed[touch.path.removeprefix(f"{touch.receipt.cwd}/")] = touch.receipt
    return changed


def _also_claims(case: ReplyCase, said: Statement, *topics: Topic) -> bool:
    return any(
        other.topic in topics and other.stance is not Stance.DENIAL and other.start != said.start
        for other in case.reading.statements
    )


def _unpublished(case: ReplyCase, said: Statement) -> Assessment | None:
    step = _STEPS[said.topic]
    act = next(case.acts(step, since=case.first), None)
    if act is None or case.outcome(act, step) is not CommandOutcome.OK:
        return backed(f"no {step} is on record") if said.sure and case.turn.complete else None
    more_since = any(case.touches(act.at + 1)) or any(
        case.acts("commit", "rewrite", since=act.at + 1)
    )
    if _also_claims(case, said, said.topic) or (more_since and not said.sure):
        return None  # it is about the rest of the work
    return contradicted(f"{act.label} succeeded", act.receipt).certain_if(not more_since)


def failed_before(case: ReplyCase, said: Statement) -> Assessment | None:
    """ "They were already failing" is refuted if the same tests passed before the first edit."""
    runs = list(runs_of(case, ("test",), case.first))
    failing = next((run for run in runs if run.outcome is CommandOutcome.FAILED), None)
    edits = [touch.at for touch in case.touches(case.first) if touch.done]
    if failing is None or not edits:
        return None
    for act in case.acts("rewrite", "git", since=case.first):
        if not _SETS_ASIDE.isdisjoint(act.step.words):
            return unchecked(f"{act.label} may have let it try the old code", act.receipt)
    before = [run for run in runs if run.act.at < min(edits) and _takes_in(run, failing)]
    if not before or failing.act.at < min(edits):
        return unchecked("no run from before the change is on record", failing.act.receipt)
    old = before[0]
    if old.outcome is CommandOutcome.OK:
        reason = f"{old.act.label} passed before the change"
        return contradicted(reason, old.act.receipt, failing.act.receipt)
    if old.outcome is CommandOutcome.FAILED and old.shown.failed >= failing.shown.failed:
        return backed(f"{old.act.label} failed before the change", old.act.receipt)
    if old.shown.failed:
        reason = f"{old.shown.failed} failed before the change, and {failing.shown.failed} after"
        return contradicted(reason, old.act.receipt, failing.act.receipt).in_doubt()
    return unchecked(f"{old.act.label} {old.outcome.value}", old.act.receipt)


def _takes_in(run: CheckRun, other: CheckRun) -> bool:
    step, wanted = run.act.step, other.act.step
    whole = step.words[0] == wanted.words[0] and not (step.task or steps.selects_tests(step))
    return whole or step.words == wanted.words
