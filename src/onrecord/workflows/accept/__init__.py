"""`accept`: runs land together or not at all, in the working tree or on a branch. `undo` takes the last accept back."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct

from onrecord.box.environment import installers, manifests
from onrecord.box.landing import transaction
from onrecord.box.landing.merge import Conflict
from onrecord.control.messages import Decision
from onrecord.control.state import short
from onrecord.errors import BadInput, CheckFailed
from onrecord.node import local
from onrecord.testresults import TestVerdict
from onrecord.tools import decisions, review
from onrecord.tools.caller import Caller
from onrecord.tools.keys import refuse_keys
from onrecord.tools.show import RunView, show
from onrecord.tools.work import work_of
from onrecord.workflows.accept import next_steps, readiness, targets, together
from onrecord.workflows.accept.readiness import Candidate

_UNTESTED = "The merged result was not tested."


class Accepted(Struct, frozen=True, kw_only=True):
    runs: tuple[RunView, ...]
    files: tuple[str, ...]  # that changed, in the tree or on the branch
    branch: str | None = None
    spared: tuple[str, ...] = ()  # files whose uncommitted edits a run undid unasked, which stay
    tests: tuple[TestVerdict, ...] = ()  # of several runs' merged result
    needs: str | None = None  # the dependencies that the runs add, in words


class TakenBack(Struct, frozen=True, kw_only=True):
    runs: tuple[str, ...]
    files: tuple[str, ...]  # that were put back in the tree
    branch: str | None = None


def accept(
    caller: Caller,
    names: Sequence[str] = (),
    *,
    branch: str | None = None,
    override: bool = False,
    reason: str = "",
) -> Accepted:
    """With no name, the latest run that was started in this working tree."""
    refuse_keys(reason)
    local.settle(caller)
    target = targets.choose(caller.project, branch)
    found = (review.run_to_decide(caller, name) for name in names or [""])
    firsts = {first.id: first for first in found}.values()
    candidates = [readiness.examine(caller, first, branch, override) for first in firsts]
    _refuse_a_repeat(caller, candidates, target)
    if not override:
        _refuse_objections(candidates)
    try:
        tests = () if override else together.test(caller, target, candidates)
        with decisions.locked_tree(caller) as tree:
            tree.recover()
            caller.index.catch_up()
            untested = [_UNTESTED] if override and len(candidates) > 1 else []
            made = [_decision(each, branch, reason, untested) for each in candidates]
            landing = target.prepare(tree, candidates, decisions.encode(made))
            if not landing.files:  # another accept may just have landed it
                _refuse_a_repeat(caller, candidates, target)
            tree.change(landing.journal, landing.sources)
    except Conflict as conflict:
        views = [each.view for each in candidates]
        raise next_steps.after_conflict(conflict, views, target) from None
    return Accepted(
        runs=tuple(show(caller, each.view.id) for each in candidates),
        files=landing.files,
        branch=branch,
        spared=tuple(dict.fromkeys(path for each in candidates for path in each.changes.spared)),
        tests=tests,
        needs=_needs(caller, candidates),
    )


def foresee(caller: Caller, view: RunView) -> Accepted:
    """What accepting a run would have to say beside its changes. Nothing lands."""
    changes = work_of(caller, view.id, view.checkin or "", None)
    needs = _needs(caller, [Candidate(view, changes, ())])
    return Accepted(runs=(view,), files=(), spared=tuple(changes.spared), needs=needs)


def last_accepted(caller: Caller) -> tuple[str, ...]:
    """The runs that `undo` would take back."""
    kept = transaction.kept(caller.project)
    return tuple(each.run for each in decisions.decode(kept[0].journal.record)) if kept else ()


def undo(caller: Caller, reason: str = "") -> TakenBack:
    refuse_keys(reason)
    with decisions.locked_tree(caller) as tree:
        tree.recover()
        kept = transaction.kept(caller.project)
        if not kept:
            raise BadInput("There is no accept to take back in this working tree.")
        move = kept[0].journal.branch
        if move:
            targets.check_can_go_back(caller.project, move)
        made = [
            Decision(run=each.run, accepted=False, undone=True, checkin=each.checkin, reason=reason)
            for each in decisions.decode(kept[0].journal.record)
        ]
        done = tree.undo(kept[0], decisions.encode(made))
    for each in made:
        review.keep_branch(caller, show(caller, each.run))  # `clean` may have removed it
    return TakenBack(
        runs=tuple(each.run for each in made),
        files=targets.shown(done.paths),
        branch=move.name if move else None,
    )


def _needs(caller: Caller, candidates: list[Candidate]) -> str | None:
    added: dict[str, list[str]] = {}
    for changes in (each.changes for each in candidates):
        required = manifests.newly_required(caller.project, changes.origin, changes.work.result)
        for manifest, names in required.items():
            added.setdefault(manifest, []).extend(names)
    return installers.describe(added) if added else None


def _decision(candidate: Candidate, branch: str | None, reason: str, more: list[str]) -> Decision:
    return Decision(
        run=candidate.view.id,
        accepted=True,
        checkin=candidate.view.checkin,
        overridden=(*candidate.objections, *more),
        reason=reason,
        branch=branch,
    )


def _refuse_objections(candidates: list[Candidate]) -> None:
    refusals = [
        next_steps.after_objections(each.view, each.objections)
        for each in candidates
        if each.objections
    ]
    if refusals and len(candidates) > 1:
        refusals.append("The runs land together or not at all, so none has landed.")
    if refusals:
        raise CheckFailed("\n".join(refusals))


def _refuse_a_repeat(caller: Caller, candidates: list[Candidate], target: targets.Target) -> None:
    """Changes that the user made by hand are accepted once, so that the run leaves the queue."""
    for view in (each.view for each in candidates):
        summary = caller.state.summary(view.id)
        if not summary or summary.accepted.get(caller.user) != view.checkin:
            return
    with suppress(Conflict):
        if target.holds(candidates):
            runs = ", ".join(short(each.view.id) for each in candidates)
            raise BadInput(
                f"You have already accepted run {runs}.", f"Its changes are {target.words}."
            )
