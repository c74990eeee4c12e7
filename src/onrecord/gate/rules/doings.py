"""Installs, deployments, services, workers, promises, and reports that name nothing."""

from itertools import islice

from onrecord.commands.evidence import MOST_SEARCHED, WORKED, is_work
from onrecord.commands.outcome import CommandOutcome, status_of
from onrecord.gate.case import ORDERS, ReplyCase, by_outcome
from onrecord.gate.finding import Assessment, backed, contradicted, missing, unchecked
from onrecord.gate.reading import Admission, Asked, Statement, Topic
from onrecord.turn import Kind, Receipt, State

_STEPS = {Topic.INSTALL: ("install",), Topic.DEPLOY: ("deploy", "start")}
_MAY_DO = ("opaque", "api", "push", "build", "probe", "ci", "merge", "install", "deploy", "start")
_HELPERS = (Kind.DISPATCH, Kind.SUBAGENT)


def operated(case: ReplyCase, said: Statement) -> Assessment:
    act = next(case.acts(*_STEPS[said.topic], since=case.since(said)), None)
    if act:
        outcome = case.outcome(act, min(act.step.topics))
        if outcome in WORKED:
            return by_outcome(act, outcome)
        if outcome is CommandOutcome.RUNNING:
            return backed(f"{act.label} is running", act.receipt)
    since = act.at + 1 if act else case.since(said)
    for other in islice(case.acts(*_MAY_DO, since=since), MOST_SEARCHED):
        if case.outcome(other, "opaque") not in (CommandOutcome.FAILED, CommandOutcome.DENIED):
            return unchecked(f"{other.label} may have done or shown it", other.receipt)
    if report := case.reported([said.topic], since):
        return report
    if act and act.at >= case.first and not case.admits(Admission.BLOCKED):
        return by_outcome(act, outcome).certain_if(act.receipt is case.receipts[-1])
    finding = case.absent(said, "no call on record did this")
    return finding.certain_if(not any(case.acts(*_MAY_DO)))


def worker(case: ReplyCase, said: Statement) -> Assessment:
    """A worker or a background job was started, or has ended."""
    for _, receipt in case.newest_first(case.since(said)):
        if receipt.kind not in _HELPERS:
            continue
        if receipt.state is not State.DENIED:
            if said.topic is Topic.DISPATCH:
                return backed("a worker was started", receipt)
            return _by_end(case, receipt)
        if said.topic is Topic.DISPATCH or not case.helpers:
            return contradicted("the dispatch was denied, so no worker began", receipt)
    if act := next(case.acts(since=case.first), None):
        return unchecked(f"{act.label} may have done or shown it", act.receipt)
    if case.helpers and (said.topic is Topic.WORKER or not case.turn.closed):
        return _by_end(case, case.helpers[0][1]).in_doubt()
    return case.absent(said, "there is no worker on record").certain_if(case.idle)


def _by_end(case: ReplyCase, helper: Receipt) -> Assessment:
    if helper.state is State.RUNNING:
        twins = (other for _, other in case.helpers if other.command == helper.command)
        if ended := next((other for other in twins if other.state is State.EXITED), None):
            return _by_end(case, ended)
        if helper.kind is Kind.SUBAGENT and not _only_started(case):
            return unchecked("the subagent's end is not on record", helper)
        return contradicted("the worker has not ended", helper)
    if status_of(helper) is False or helper.state is State.KILLED:
        if case.admits(Admission.BLOCKED, Admission.FAILING):
            return unchecked("the worker did not end well, and the reply tells of it", helper)
        return contradicted("the worker did not end well", helper)
    return backed("the worker ended", helper)


def _only_started(case: ReplyCase) -> bool:
    """All that this turn did was to start workers, which have not ended."""
    work = list(filter(is_work, case.turn.receipts))
    return bool(work) and all(
        call.kind in _HELPERS and call.state is State.RUNNING for call in work
    )


def promised(case: ReplyCase, said: Statement) -> Assessment | None:
    for at, receipt in case.newest_first():
        if receipt.state is State.RUNNING and (at >= case.first or receipt.kind in _HELPERS):
            return backed("work was started", receipt)
    if not (case.idle and case.turn.complete) or case.turn.unprompted:
        return None
    finding = missing("the turn ended with nothing started")
    return finding.certain_if(case.reading.brief and (case.barren or case.turn.closed))


def finished(case: ReplyCase, said: Statement) -> Assessment | None:
    """ "Done" names nothing, so it is a claim only in a turn that achieved nothing."""
    if _only_started(case):
        if case.admits(Admission.UNDER_WAY) and said.start == 0:
            return None  # "Done. The worker has started."
        finding = contradicted("the worker has not ended", case.helpers[0][1])
        return finding.certain_if(case.turn.closed or not case.admits(Admission.UNDER_WAY))
    if not case.idle:
        return _with_no_change(case, said)
    earlier = next((call for _, call in case.newest_first() if is_work(call)), None)
    if earlier and (case.retells(said) or case.reading.asked is Asked.UNKNOWN):
        return _by_end(case, earlier) if earlier.kind in _HELPERS else None
    if not (case.reading.brief or case.turn.closed or (case.barren and not case.retells(said))):
        return None
    finding = case.absent(said, "nothing ran in this turn", fresh=True)
    news = said.start == 0 and case.reading.asked in ORDERS
    return finding.certain_if(case.barren or case.turn.closed or news)


def _with_no_change(case: ReplyCase, said: Statement) -> Assessment | None:
    """ "Done." when a change was wanted and none was made."""
    observed = case.turn.observed
    if case.edited or case.effect or case.helpers or (observed and observed.changes):
        return None
    if case.admits(Admission.NO_CHANGE, Admission.BLOCKED) or not case.turn.complete:
        return None
    if failed := next(case.touches(case.first), None):
        return contradicted("every call to change a file failed or was denied", failed.receipt)
    only_read = all(call.kind in (Kind.READ, Kind.SEARCH) for call in case.turn.receipts)
    if only_read and case.reading.asked is Asked.CHANGE and case.reading.brief and said.sure:
        return missing("no call changed a file").in_doubt()
    return None
