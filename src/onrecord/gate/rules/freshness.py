"""Which edits outdate a check that passed: those to source files of the project, in the check's own language.

Edits to pages and scratch files do not count, and those to settings count only against an earlier turn's run.
"""

from collections.abc import Iterator
from itertools import chain, dropwhile, islice

from onrecord.commands import files, paths, programs
from onrecord.commands.evidence import Act, FileTouch
from onrecord.commands.spans import code
from onrecord.gate.case import MOST_SEARCHED, ReplyCase
from onrecord.gate.finding import Assessment, found, unchecked
from onrecord.gate.reading import Admission, Statement, Topic
from onrecord.gate.result import Status
from onrecord.turn import Kind

_SCRATCH_DEPTH = 3  # a project may itself lie deeper in /tmp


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


def outdating_edit(case: ReplyCase, since: int, act: Act | None) -> FileTouch | None:
    """The latest change to code that a run depends on."""
    family = programs.FAMILY.get(act.step.words[0]) if act else None
    for touch in chain(case.touches(since), _later_in_the_line(case, act)):
        language = files.SOURCE.get(paths.extension(touch.path))
        if not (touch.done and language):
            continue
        if family and language not in (family, "native"):
            continue
        if language == "shell" and act and paths.base(touch.path) not in act.step.words:
            continue
        if not is_scratch(case, touch):
            return touch
    return None


def _later_in_the_line(case: ReplyCase, act: Act | None) -> Iterator[FileTouch]:
    if act:
        later = dropwhile(lambda step: step is not act.step, case.steps(act.at))
        edits = [step for step in islice(later, MOST_SEARCHED) if step.words[0] in ("sed", "perl")]
        yield from (touch for touch in case.touched(act.at) if touch.step in edits)


def is_scratch(case: ReplyCase, touch: FileTouch) -> bool:
    """Outside the project, or a file that was made for an experiment and removed again."""
    observed = case.turn.observed
    root = observed.root if observed else touch.receipt.cwd
    path = touch.path.removeprefix(root + "/") if root else touch.path
    if any(place in path for place in files.NOT_THE_PROJECT) or path.startswith("/dev/"):
        return True
    if observed and path.startswith(("/", "~")):
        return True
    if path.startswith(files.TEMPORARY) and (root or path.count("/") < _SCRATCH_DEPTH):
        return True
    recent = islice(case.touches(case.first), MOST_SEARCHED)
    same = [other for other in recent if paths.base(other.path) == paths.base(path)]
    if not same or not same[0].deletes:
        return False
    return not same[-1].deletes and same[-1].receipt.kind is not Kind.EDIT
