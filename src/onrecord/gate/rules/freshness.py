"""Whether a check that passed is too old to back a claim.

An edit to settings counts only against an earlier turn's run.
"""

from itertools import islice

from onrecord.commands import files, paths, programs
from onrecord.commands.evidence import MOST_SEARCHED, Act, FileTouch
from onrecord.commands.outdating import outdating_edit
from onrecord.commands.spans import code
from onrecord.gate.case import ReplyCase
from onrecord.gate.finding import Assessment, found, unchecked
from onrecord.gate.reading import Admission, Statement, Topic
from onrecord.gate.result import Status
from onrecord.turn import Kind


def stale(case: ReplyCase, said: Statement, act: Act) -> Assessment | None:
    """A last touch after a run is common and mostly harmless. It is certain only if no run saw any of the change."""
    edit = outdating_edit(case, act.at + 1, act)
    if edit is None:
        later = islice(case.touches(act.at + 1), MOST_SEARCHED)
        settings = next(filter(_is_to_settings, later), None)
        if settings is None:
            return None
        return _outdated_by(settings, case, said, act)
    if case.retells(said) and edit.at < case.first:
        return unchecked(_reason(edit, act), act.receipt, edit.receipt)
    saw_some = any(touch.done and touch.at < act.at for touch in case.touches(case.first))
    checked_since = any(case.acts(*programs.CHECKS, "opaque", "commit", since=edit.at + 1))
    if checked_since and said.topic is not Topic.TEST:
        return _outdated_by(edit, case, said, act)
    excused = (
        case.admits(Admission.LATE_EDIT, Admission.UNRUN)
        or case.retells(said)
        or not case.turn.complete
    )
    settled_later = case.turn.retested and said.topic is Topic.TEST
    finding = found(Status.STALE, _reason(edit, act), act.receipt, edit.receipt)
    return finding.certain_if(not (saw_some or checked_since or excused or settled_later))


def _outdated_by(edit: FileTouch, case: ReplyCase, said: Statement, act: Act) -> Assessment:
    """An edit that seldom matters is worth a note only if an earlier turn's run is given as news of it."""
    old_news = act.at < case.first <= edit.at and said.sure and not case.retells(said)
    status = Status.STALE if old_news else Status.UNCHECKED
    return found(status, _reason(edit, act), act.receipt, edit.receipt).in_doubt()


def _reason(edit: FileTouch, act: Act) -> str:
    return f"{code(paths.base(edit.path))} changed after the last run of {act.label}"


def _is_to_settings(touch: FileTouch) -> bool:
    by_hand = touch.done and touch.receipt.kind is Kind.EDIT
    return by_hand and paths.extension(touch.path) in files.SETTINGS
