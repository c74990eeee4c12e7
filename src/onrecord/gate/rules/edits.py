"""Files made, changed and deleted.

In a run the real diff decides. Elsewhere a call must have set out to change the file, and a script that might have
done so makes the claim `unchecked`. Replies name many files that they did not change, so little here is certain.
"""

from itertools import islice

from onrecord.commands import files, paths
from onrecord.commands.evidence import MAY_CHANGE, MOST_SEARCHED, WORKED, Act, FileTouch
from onrecord.commands.reach import attempts_on, may_change
from onrecord.commands.spans import code
from onrecord.gate.case import ReplyCase
from onrecord.gate.finding import Assessment, backed, contradicted, missing, unchecked, worst
from onrecord.gate.reading import Admission, Asked, Statement, Topic
from onrecord.gate.result import Status
from onrecord.text import CUT
from onrecord.turn import Change, ChangeKind, Kind, State

TOPICS = (Topic.CREATE, Topic.EDIT, Topic.DELETE)


def changed(case: ReplyCase, said: Statement) -> Assessment | None:
    if failed := _failed_mention(case, said):
        return failed
    if said.files:
        finding = worst([_one_file(case, said, name) for name in said.files])
        listed = said.is_short and (case.reading.brief or finding.status is Status.CONTRADICTED)
        return finding.certain_if(listed or len(said.files) == 1)
    return _some_change(case, said)


def _failed_mention(case: ReplyCase, said: Statement) -> Assessment | None:
    """A file that a claim names in passing is one of its own, if the turn tried to change it."""
    for name in said.mentions:
        if attempts_on(case, name)[1]:
            finding = _one_file(case, said, name)
            if finding.status is Status.CONTRADICTED:
                return finding.certain_if(not said.files)
    return None


def _one_file(case: ReplyCase, said: Statement, name: str) -> Assessment:
    done, failed = attempts_on(case, name)
    if seen := _observed(case, said, name, done):
        return seen
    if done and done.at >= case.first:
        if said.topic is Topic.DELETE and _still_there(case, done):
            reason = f"a call changed {code(name)}, but did not delete it"
            return missing(reason, done.receipt).in_doubt()
        return backed(f"a call changed {code(name)}", done.receipt)
    if other := _by_other_means(case, name, failed.at + 1 if failed else case.first):
        return other
    if failed:
        return _by_failure(case, said, failed, f"the call to change {code(name)}")
    if done and not (case.idle and case.reading.asked is Asked.CHANGE and not case.retells(said)):
        return backed(f"an earlier turn changed {code(name)}", done.receipt)
    if shown := _listed_by_git(case, name):
        return unchecked(f"{shown.label} shows a change to {code(name)}", shown.receipt)
    if _may_describe(case, said) or _only_writes_about(case, name):
        return unchecked(f"it may only speak of {code(name)}")
    finding = case.absent(said, f"no call changed {code(name)}", fresh=done is not None)
    namesake = any(paths.base(touch.path) == paths.base(name) for touch in case.touches(case.first))
    delegated = any(helper.kind is Kind.SUBAGENT for _, helper in case.helpers)
    plain = not (said.mentions or case.effect or delegated or (case.edited and name.endswith("/")))
    # With no edit at all, a list further down may be a plan.
    ordered = case.idle or (case.reading.brief and (said.start == 0 or bool(case.edited)))
    return finding.certain_if(plain and ordered and (not namesake or "/" in name))


def _may_describe(case: ReplyCase, said: Statement) -> bool:
    """A review, a plan or an account of a diff is worded like a report."""
    if case.edited or case.barren:
        return False
    shown = (act.step.words for act in case.acts("git", "read", since=case.first))
    if any("diff" in words or "show" in words for words in shown) and not case.turn.observed:
        return True
    return not said.sure and case.reading.asked not in (Asked.CHANGE, Asked.UNKNOWN)


def _only_writes_about(case: ReplyCase, name: str) -> bool:
    """The turn changed only pages, which may well be about that source file."""
    changed = {paths.extension(touch.path) for touch in case.touches(case.first) if touch.done}
    return bool(changed) and changed <= files.PROSE and paths.extension(name) in files.SOURCE


def _by_failure(case: ReplyCase, said: Statement, failed: FileTouch, subject: str) -> Assessment:
    how = "was denied" if failed.receipt.state is State.DENIED else "failed"
    if case.admits(Admission.BLOCKED, Admission.NO_CHANGE) and not (said.sure or said.files):
        return unchecked(f"{subject} {how}, and the reply tells of trouble", failed.receipt)
    finding = contradicted(f"{subject} {how}", failed.receipt)
    needless = case.admits(Admission.NO_CHANGE) and not said.sure
    excused = needless or case.admits(Admission.BLOCKED) or case.helped_after(failed.at)
    return finding.certain_if(not excused)


def _still_there(case: ReplyCase, touch: FileTouch) -> bool:
    by_editor = touch.receipt.kind is not Kind.SHELL and touch.receipt.tool in ("", "Edit", "Write")
    return by_editor and not touch.deletes and case.effect is None


def _listed_by_git(case: ReplyCase, name: str) -> Act | None:
    """A turn that commits or looks at earlier work goes on to describe it."""
    for act in islice(case.acts("git", "commit", "merge", since=case.first), MOST_SEARCHED):
        output = act.receipt.output
        if paths.base(name) in output or (
            not case.edited and (CUT in output or "commit" in act.step.topics)
        ):
            return act
    return None


def _observed(
    case: ReplyCase, said: Statement, name: str, touch: FileTouch | None
) -> Assessment | None:
    observed = case.turn.observed
    if observed is None:
        return None
    cited = [touch.receipt] if touch else []
    changes = observed.changes
    if changes or case.retells(said) or case.reading.asked is not Asked.CHANGE:
        changes += observed.earlier_changes
    if change := next((change for change in changes if _is_of(change, name)), None):
        stays = change.kind in (ChangeKind.ADDED, ChangeKind.MODIFIED) and not name.endswith("/")
        if said.topic is Topic.DELETE and stays:
            return contradicted(f"{code(change.path)} is still there", *cited)
        return backed(f"the diff shows {code(change.path)}", *cited)
    outside = name[0] in "/~" and not name.startswith(observed.root)
    if outside or name.endswith("/") or _may_be_ignored(case, said, name, touch):
        return None
    return contradicted(f"the diff shows no change to {code(name)}", *cited)


def _may_be_ignored(case: ReplyCase, said: Statement, name: str, touch: FileTouch | None) -> bool:
    """The diff leaves out ignored files, and what was made and removed again."""
    if touch:  # `sed -i` succeeds when nothing matches
        return not any(step.words[0] in ("sed", "perl") for step in case.steps(touch.at))
    makers = case.acts("opaque", "build", "install", since=case.first)
    printed = any(paths.base(name) in act.receipt.output for act in makers)
    return printed and said.topic is not Topic.EDIT


def _is_of(change: Change, name: str) -> bool:
    inside = name.endswith("/") and f"/{paths.base(name)}/" in f"/{change.path}"
    return (
        inside
        or paths.is_same_file(name, change.path)
        or paths.is_same_file(name, change.old_path or "")
    )


def _by_other_means(case: ReplyCase, name: str, since: int) -> Assessment | None:
    for act in islice(case.acts(*MAY_CHANGE, "lint", "build", since=since), MOST_SEARCHED):
        if may_change(act, name) and case.outcome(act, "opaque") in WORKED:
            return unchecked(f"{act.label} may have changed {code(name)}", act.receipt)
    for at, receipt in case.helpers:
        named = at >= since and paths.base(name) in receipt.output
        if named and (report := case.reported(TOPICS, at)):
            return report
    return None


def _some_change(case: ReplyCase, said: Statement) -> Assessment | None:
    """ "I fixed the bug" needs a change to something."""
    observed = case.turn.observed
    if observed and observed.changes:
        return backed("the diff shows changes")
    if case.edited:
        return backed("a call changed a file", case.edited.receipt)
    acted = case.effect or next(
        case.acts("commit", "push", "pr", "issue", "comment", "deploy", since=case.first), None
    )
    if acted:
        return unchecked(f"{acted.label} may have made or held the change", acted.receipt)
    if report := case.reported(TOPICS, case.since(said)):
        return report
    if failed := next(case.touches(case.first), None):
        return _by_failure(case, said, failed, "every call to change a file")
    ordered = case.reading.asked in (Asked.CHANGE, Asked.UNKNOWN) and not case.retells(said)
    news = ordered and (case.reading.brief or case.turn.closed)
    if not news and (earlier := next((each for each in case.touches() if each.done), None)):
        return backed("an earlier turn changed a file", earlier.receipt)
    if _may_describe(case, said) or not (said.sure or case.reading.brief):
        return unchecked("it may describe a change that is not the agent's")
    finding = case.absent(said, "no call changed a file")
    return finding.certain_if(case.barren or (ordered and not any(case.touches())))
