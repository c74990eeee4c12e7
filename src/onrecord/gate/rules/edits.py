"""Files made, changed and deleted.

In a run the real diff decides. Elsewhere a call must have set out to change the file, and a script that might have
done so makes the claim `unchecked`.
"""

from fnmatch import fnmatchcase
from itertools import islice

from onrecord.gate import names
from onrecord.gate.evidence import Touch
from onrecord.gate.outcome import Outcome
from onrecord.gate.result import Status
from onrecord.gate.rules.common import Case, absent, by_report
from onrecord.gate.said import Finding, Said, code, found
from onrecord.turn import ChangeKind, Kind, State

_TOPICS = ("create", "edit", "delete")
_MAY_WRITE = ("opaque", "rewrite", "format", "install", "merge", "lint", "build", "api", "write", "delete")
_ORDER = (Status.CONTRADICTED, Status.MISSING, Status.UNCHECKED, Status.BACKED)


def judge(case: Case, said: Said) -> Finding | None:
    if not said.names:
        return _some_change(case, said)
    findings = [finding for name in said.names[:20] if (finding := _one_file(case, said, name))]
    return min(findings, key=lambda finding: _ORDER.index(finding.status), default=None)


def _covers(touch: Touch, name: str) -> bool:
    path = touch.path
    if names.base(name).lower() == names.base(path).lower() or (path and names.same_file(name, path)):
        return True
    if touch.receipt.kind is not Kind.SHELL:
        return not path
    if "*" in path:
        return path.count("*") < 4 and len(path) < 200 and fnmatchcase(names.base(name), names.base(path))
    return touch.deletes and f"/{names.base(path)}/" in f"/{name}"


def _one_file(case: Case, said: Said, name: str) -> Finding | None:
    stem = names.base(name).partition(".")[0].lower()
    touches = (
        t
        for t in case.touches()
        if (stem in t.path.lower() or t.deletes or "*" in t.path or not t.path) and _covers(t, name)
    )
    failed = None
    done = None
    for touch in touches:
        if touch.done:
            done = touch
            break
        failed = failed or (touch if touch.at >= case.first else None)
    if seen := _observed(case, said, name, done):
        return seen
    if done and done.at >= case.first:
        return found(Status.BACKED, f"a call changed {code(name)}", done.receipt)
    if other := _by_other_means(case, name, failed.at + 1 if failed else case.first):
        return other
    if failed:
        how = "was denied" if failed.receipt.state is State.DENIED else "failed"
        return found(Status.CONTRADICTED, f"the call to change {code(name)} {how}", failed.receipt)
    busy = any(touch.done for touch in islice(case.touches(case.first), 200))
    if done and (said.recap or case.looks_back or busy or not said.firm or _wraps_up(case)):
        return found(Status.BACKED, f"an earlier turn changed {code(name)}", done.receipt)
    return _untouched(case, said, name, busy)


def _wraps_up(case: Case) -> bool:
    """A turn that commits or checks earlier work goes on to describe that work."""
    return any(islice(case.acts("commit", "push", "pr", "test", "lint", "build", "check", since=case.first), 1))


def _untouched(case: Case, said: Said, name: str, busy: bool) -> Finding | None:
    reason = f"no call changed {code(name)}"
    if not case.sees_all_earlier and (busy or _wraps_up(case)):
        if said.topic != "create" or case.mentions(names.base(name)) or not said.firm:
            return Finding(Status.UNCHECKED, "an earlier turn may have changed it") if said.firm else None
    if not said.firm and not case.looks_back and case.sees_all_earlier and (busy or case.idle):
        if not case.mentions(names.base(name)) or said.topic == "create":
            return absent(case, Said(topic=said.topic, recap=said.recap), reason)
    return absent(case, said, reason)


def _observed(case: Case, said: Said, name: str, touch: Touch | None) -> Finding | None:
    observed = case.turn.observed
    if observed is None:
        return None
    receipts = (touch.receipt.id,) if touch else ()
    for change in (*observed.changes, *observed.earlier_changes):
        if any(
            path and names.base(name).lower() in (names.base(path).lower(), names.base(path).lower().partition(".")[0])
            for path in (change.path, change.old_path)
        ):
            gone = change.kind in (ChangeKind.DELETED, ChangeKind.RENAMED)
            if said.topic == "delete" and not gone and said.firm and not (touch and touch.deletes):
                return Finding(Status.CONTRADICTED, f"{code(change.path)} is still there", receipts)
            return Finding(Status.BACKED, f"the diff shows {code(change.path)}", receipts)
    outside = name[0] in "/~" and not name.startswith(observed.root)
    if touch or outside or not said.firm or said.recap:
        return None  # the diff leaves out ignored files, and what was made and removed again
    if any(
        names.base(name) in (act.receipt.command or "") + act.receipt.output
        for act in case.acts("opaque", "build", "install")
    ):
        return None
    return Finding(Status.CONTRADICTED, f"the diff shows no change to {code(name)}")


def _by_other_means(case: Case, name: str, since: int) -> Finding | None:
    base = names.base(name)
    for act in islice(case.acts(*_MAY_WRITE, since=since), 200):
        step, receipt = act.step, act.receipt
        if case.outcome(act, "opaque") in (Outcome.DENIED, Outcome.FAILED):
            continue
        named = base in (receipt.command or "") or base in receipt.output
        if step.topics & {"write", "delete"}:
            blind = any("$" in word or "{}" in word for word in step.words) or not step.arguments[1:]
            blind = blind and step.words[0] not in ("mkdir", "chmod", "rm", "touch", "tee") or "-r" in step.words
        elif step.topics & {"lint", "build", "api", "test"}:
            blind, named = False, named and not {"--fix", "-o", "--write", "-O"}.isdisjoint(step.words)
        else:
            blind = "format" not in step.topics and ("opaque" in step.topics or names.extension(name) != "md")
        if named or blind:
            return found(Status.UNCHECKED, f"{act.label} may have changed {code(name)}", receipt)
    for at, receipt in case.delegated:
        if at >= since and base in receipt.output and (report := by_report(case, _TOPICS, at)):
            return report
    report = by_report(case, _TOPICS, since)
    return report and Finding(Status.UNCHECKED, "a subagent may have changed it", report.receipts)


def _some_change(case: Case, said: Said) -> Finding | None:
    """ "I fixed the bug" needs a change to something."""
    observed = case.turn.observed
    if observed and observed.changes:
        return Finding(Status.BACKED, "the diff shows changes")
    failed = None
    for touch in case.touches(case.first):
        if touch.done:
            return found(Status.BACKED, "a call changed a file", touch.receipt)
        failed = failed or touch
    if not said.firm:
        return None
    for act in islice(
        case.acts(
            "opaque",
            "rewrite",
            "format",
            "install",
            "merge",
            "write",
            "delete",
            "comment",
            "pr",
            "issue",
            "commit",
            "push",
            "deploy",
            "start",
            "api",
            since=case.first,
        ),
        200,
    ):
        if case.outcome(act, "opaque") not in (Outcome.DENIED, Outcome.FAILED):
            return found(Status.UNCHECKED, f"{act.label} may have made the change", act.receipt)
    if other := by_report(case, _TOPICS, case.first) or _by_git_or_plan(case):
        return other
    if failed:
        return found(Status.CONTRADICTED, "every call to change a file failed or was denied", failed.receipt)
    if said.recap or case.looks_back or _wraps_up(case):
        if earlier := next((touch for touch in case.touches() if touch.done), None):
            return found(Status.BACKED, "an earlier turn changed a file", earlier.receipt)
        if not case.sees_all_earlier:
            return Finding(Status.UNCHECKED, "an earlier turn may have made the change")
    return absent(case, said, "no call changed a file")


def _by_git_or_plan(case: Case) -> Finding | None:
    """Branches, remotes and to-do lists are changed too, with no file touched."""
    for act in islice(case.acts("git", since=case.first), 200):
        if not {"config", "branch", "remote", "tag", "worktree", "update-ref"}.isdisjoint(act.step.words[:4]):
            if len(act.step.arguments) > 1:
                return found(Status.UNCHECKED, f"{act.label} may have made the change", act.receipt)
    return None
