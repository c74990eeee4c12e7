"""`accept` and `discard`: a person's decision on a run, kept in the ledger."""

import fcntl
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from onrecord import verdicts
from onrecord.box.workspace.snapshot import snapshot
from onrecord.control import authority
from onrecord.control.messages import Decision
from onrecord.control.state import short
from onrecord.errors import BadInput, CheckFailed, Denied, Unavailable
from onrecord.git import Repo
from onrecord.tools import code, reading
from onrecord.tools.caller import Caller
from onrecord.tools.keys import refuse_keys
from onrecord.tools.show import RunView, git_branch, show

Guard = Callable[[Repo, str, str], Iterable[str]]


def objections(view: RunView) -> Iterator[str]:
    """Why the verdicts of nodes and admins stand in the way."""
    heeded = verdicts.heeded(view.verdicts)
    for name in view.awaits:
        yield f"Its `{name}` verdict has not been written. {view.unwritten.get(name, '')}".strip()
    if not view.awaits and all(verdict.name != verdicts.AUDITED for verdict in heeded):
        yield "No node or admin has audited it."
    tested = any(verdict.name == verdicts.CI and verdict.value != "error" for verdict in heeded)
    if (
        view.tests and view.tests.result.exit_code is None and not tested
    ):  # or a hang would get round `ci`
        yield "Its tests did not run to an end."
    inherited = view.tests and view.tests.result.result == "fail" and not view.tests.regressed
    for verdict in heeded:
        if verdict.objects and verdict.name == verdicts.AUDITED:
            findings = view.witness.findings if view.witness else ()
            first = next((finding for finding in findings if finding.check != 3), None)
            yield f"The audit says BLOCK ({verdict.sender})." + (
                f" {first.message}" if first else ""
            )
        elif verdict.objects and not (inherited and verdict.role == "node"):
            yield f"`ci` fails ({verdict.sender}), and the base did not."


def accept(
    caller: Caller, name: str | None, guard: Guard, *, override: bool = False, reason: str = ""
) -> RunView:
    """Apply a run's own changes to the caller's tree, dirty or not."""
    with (caller.folder / "accept.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        caller.index.catch_up()
        return _accept(caller, name, guard, override, reason)


def _accept(caller: Caller, name: str | None, guard: Guard, override: bool, reason: str) -> RunView:
    from onrecord.box.workspace import patches

    view, repo = show(caller, name), caller.project
    label, applied = short(view.id), _applied(caller, view)
    if not (
        (view.commit or applied) and view.checkin and view.base
    ):  # a follow-up may have undone what was applied
        ended = "changed nothing" if view.ended else "has no changes yet"
        raise BadInput(
            f"Run {label} {ended}, so there is nothing to accept.",
            f"See it with `onrecord show {label}`.",
        )
    if applied == view.checkin:
        raise BadInput(f"You have already accepted run {label}.", "Its changes are in your tree.")
    before, after = (
        code.commit_of(caller, applied or view.base),
        code.commit_of(caller, view.checkin),
    )
    standing = [*objections(view), *guard(repo, before, after)]
    if view.decision and not view.decision.accepted:
        standing.append("It was discarded.")
    if standing and not override:
        raise CheckFailed(
            "\n  ".join([f"Run {label} was not accepted.", *standing])
            + f"\nAsk for a fix with `onrecord say {label} TEXT`, or accept with --override, which is recorded."
        )
    refuse_keys(reason)
    decision = Decision(
        run=view.id, accepted=True, checkin=view.checkin, overridden=tuple(standing), reason=reason
    )
    patches.apply(repo, before, after)
    try:
        caller.tell(f"Accepted {label}", decision, reading.find_run(caller, view.id).place)
    except BaseException:
        patches.apply(repo, after, before)  # no change to the tree without its record
        raise
    return show(caller, view.id)


def discard(caller: Caller, name: str | None, reason: str = "") -> RunView:
    """Drop a run's branch and take it off the queue. Its record stays."""
    view = show(caller, name)
    first = reading.find_run(caller, view.id)
    if not authority.may_direct(caller.user, caller.role, first.sender):
        raise Denied(f"Only {first.sender} or an admin may discard run {short(view.id)}.")
    if not view.ended:
        raise BadInput(
            f"Run {short(view.id)} has not ended.", f"End it first: onrecord stop {short(view.id)}"
        )
    if view.decision and view.decision.accepted:
        raise BadInput(f"Run {short(view.id)} was accepted.", "Undo it in your tree with git.")
    decision = Decision(run=view.id, accepted=False, checkin=view.checkin, reason=reason)
    caller.tell(f"Discarded {short(view.id)}", decision, first.place)
    if caller.repo:
        caller.repo.attempt("branch", "-D", git_branch(view.id, caller.repo))
    return show(caller, view.id)


def keep_branch(caller: Caller, view: RunView) -> None:
    """Put a run's commit on its local git branch, wherever it ran. A branch that a person has moved is left alone."""
    if not (view.branch and view.checkin and caller.repo):
        return
    now, earlier = (
        caller.repo.resolve(view.branch),
        [row.end.commit for row in caller.state.turns(view.id)],
    )
    if now != view.commit and (now is None or now in earlier):
        with suppress(Unavailable):  # its base may be on another machine only
            caller.repo.attempt("branch", "-f", view.branch, code.commit_of(caller, view.checkin))


def _applied(caller: Caller, view: RunView) -> str | None:
    """The check-in that the caller last accepted, unless this tree has none of it: it was undone, or is another one."""
    summary, repo = caller.state.summary(view.id), caller.project
    if not (summary and view.base and (applied := summary.accepted.get(caller.user))):
        return None
    base = code.commit_of(caller, view.base)
    accepted = {change.path for change in repo.changes(base, code.commit_of(caller, applied))}
    # A file that git ignores is in no snapshot.
    new = (
        path
        for path in accepted
        if os.path.lexists(repo.root / path) and repo.file(base, path) is None
    )
    return (
        applied
        if any(change.path in accepted for change in repo.changes(base, snapshot(repo))) or any(new)
        else None
    )
