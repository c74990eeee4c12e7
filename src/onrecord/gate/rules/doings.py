"""Installs, deployments, services, workers, promises, and reports that name nothing."""

import re
from itertools import islice

from onrecord.commands.outcome import Outcome, status_of
from onrecord.gate.evidence import Act, is_work
from onrecord.gate.result import Status
from onrecord.gate.rules.common import Case, absent, by_outcome, by_report
from onrecord.gate.said import Finding, Said, found
from onrecord.gate.vocabulary import english
from onrecord.turn import Kind, State

_MAY_DO = {
    "install": ("opaque", "write", "build", "api", "rewrite"),
    "deploy": ("opaque", "push", "api", "start", "probe", "ci", "comment", "pr", "issue"),
    "start": ("opaque", "api", "probe", "deploy"),
}
_NOUNS = {"install": "installation", "deploy": "deployment", "start": "start of a service"}


def operation(case: Case, said: Said) -> Finding | None:
    topic = said.topic
    if (
        topic == "deploy"
        and (pushed := next(case.acts("push", since=case.first), None))
        and pushed.receipt.kind is Kind.OTHER
    ):
        return by_outcome(pushed, case.outcome(pushed, "push"))  # a tool that publishes a check-in
    acts = list(
        islice(case.acts(topic, since=0 if said.recap or case.looks_back else case.first), 50)
    )
    named = [act for act in acts if any(name in " ".join(act.step.words) for name in said.names)]
    if topic == "install" and said.names and not named:
        acts = [act for act in acts if _may_install(act, said.names[0])]
    failed = None
    for act in (named or acts)[:1]:
        outcome = case.outcome(act, topic)
        if outcome in (Outcome.OK, Outcome.UNKNOWN):
            return by_outcome(act, outcome)
        if outcome is Outcome.RUNNING and topic == "start":
            return found(Status.BACKED, f"{act.label} is running", act.receipt)
        failed = act
    since = max(failed.at + 1 if failed else 0, case.first)
    for act in islice(case.acts(*_MAY_DO[topic], since=since), 100):
        if case.outcome(act, "opaque") not in (Outcome.FAILED, Outcome.DENIED):
            return found(Status.UNCHECKED, f"{act.label} may have done or shown it", act.receipt)
    if report := by_report(case, (topic,), since):
        return report
    if failed and failed.at >= case.first:
        return by_outcome(failed, case.outcome(failed, topic))
    if said.recap and topic == "install":
        return None  # "Node is installed" says nothing of who did it
    return absent(case, said, f"there is no {_NOUNS[topic]} on record")


def _may_install(act: Act, name: str) -> bool:
    """An install that lists other packages, and whose output lacks this one, did not bring it."""
    packages = act.step.arguments[1:]
    lists_them = bool(packages) and all(
        word.isalpha() and word not in ("install", "add", "sync") for word in packages
    )
    return (
        not lists_them
        or act.step.task
        or name.lower() in act.receipt.output.lower()
        or not name.isalpha()
    )


def worker(case: Case, said: Said) -> Finding | None:
    since = 0 if said.recap or case.looks_back else case.first
    for _, receipt in case.newest_first(since):
        if receipt.kind not in (Kind.DISPATCH, Kind.SUBAGENT):
            continue
        if receipt.state is State.DENIED:
            if said.topic == "worker" and case.delegated:
                continue
            return found(
                Status.CONTRADICTED, "the dispatch was denied, so no worker began", receipt
            )
        if said.topic == "dispatch":
            return found(Status.BACKED, "a worker was started", receipt)
        if receipt.state is State.RUNNING:
            if receipt.kind is Kind.SUBAGENT:
                return found(Status.UNCHECKED, "the subagent's end is not on record", receipt)
            if not any(
                other.state is State.EXITED and other.command == receipt.command
                for _, other in case.delegated
            ):
                return found(Status.CONTRADICTED, "the worker has not ended", receipt)
        elif said.success and (status_of(receipt) is False or receipt.state is State.KILLED):
            status = (
                Status.UNCHECKED
                if "fail" in case.turn.reply or not said.firm
                else Status.CONTRADICTED
            )
            return found(status, "the worker did not end well", receipt)
        else:
            return found(Status.BACKED, "the worker ended", receipt)
    for act in islice(case.acts("opaque", "start", "probe", "read", since=case.first), 1):
        return (
            found(Status.UNCHECKED, f"{act.label} may have done or shown it", act.receipt)
            if said.firm
            else None
        )
    fresh = said.topic == "dispatch" and not case.looks_back
    return absent(case, said, "there is no worker on record", needs_this_turn=fresh)


def promise(case: Case, said: Said) -> Finding | None:
    for at, receipt in case.newest_first():
        if receipt.state is State.RUNNING and (
            at >= case.first or receipt.kind in (Kind.DISPATCH, Kind.SUBAGENT)
        ):
            return found(Status.BACKED, "work was started", receipt)
    if not (case.idle and case.turn.complete and said.firm):
        return Finding(Status.UNCHECKED, "the turn ended before this")
    return Finding(Status.MISSING, "the turn ended with nothing started")


def work(case: Case, said: Said) -> Finding | None:
    """Read only in a turn that achieved nothing."""
    if not said.firm:
        return None
    if case.only_dispatched:
        return _with_no_result(case, said)
    if not case.idle:
        return _with_no_change(case, said)
    earlier = next((receipt for _, receipt in case.newest_first() if is_work(receipt)), None)
    if (
        earlier
        and earlier.kind is Kind.DISPATCH
        and (case.looks_back or "thank" in case.turn.request[:20].lower())
    ):
        return worker(case, Said(topic="worker", recap=True))
    long = len(case.turn.reply) > 900
    if ((earlier or said.part) and case.looks_back) or (
        long and (earlier or case.looks_back) and not said.whole
    ):
        return None
    if not case.turn.complete and case.turn.receipts:
        return Finding(Status.UNCHECKED, "some of this turn's calls left no receipt")
    return Finding(Status.MISSING, "nothing ran in this turn")


def _with_no_result(case: Case, said: Said) -> Finding | None:
    """Workers have only begun. "Dispatch complete", or "Done. It has started", reports no more than that."""
    if said.near or (
        said.whole
        and not english.HANDOVER.isdisjoint(re.findall("[a-z]+", case.turn.reply[:300].lower()))
    ):
        return None
    return found(Status.CONTRADICTED, "the worker has not ended", case.delegated[0][1])


def _with_no_change(case: Case, said: Said) -> Finding | None:
    """ "Done." when a change was wanted and none was made."""
    opening = case.turn.reply[:500].lower()
    if not said.whole or any(
        word in opening for word in (*english.NO_CHANGE, "no change", "n't ", " not ")
    ):
        return None
    if failed := next(case.touches(case.first), None):
        return found(
            Status.CONTRADICTED, "every call to change a file failed or was denied", failed.receipt
        )
    return Finding(Status.MISSING, "no call changed a file")
