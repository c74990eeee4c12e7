"""Which edits outdate a check: those to source files of the project, in the check's own language."""

from collections.abc import Iterator
from itertools import chain, dropwhile, islice

from onrecord.commands import files, paths, programs
from onrecord.commands.evidence import MOST_SEARCHED, Act, Evidence, FileTouch
from onrecord.turn import Kind

_SCRATCH_DEPTH = 3  # a project may itself lie deeper in /tmp


def outdating_edit(evidence: Evidence, since: int, act: Act | None) -> FileTouch | None:
    """The latest change to code that a run depends on."""
    family = programs.FAMILY.get(act.step.words[0]) if act else None
    for touch in chain(evidence.touches(since), _later_in_the_line(evidence, act)):
        language = files.SOURCE.get(paths.extension(touch.path))
        if not (touch.done and language):
            continue
        if family and language not in (family, "native"):
            continue
        if language == "shell" and act and paths.base(touch.path) not in act.step.words:
            continue
        if not is_scratch(evidence, touch):
            return touch
    return None


def _later_in_the_line(evidence: Evidence, act: Act | None) -> Iterator[FileTouch]:
    if act:
        later = dropwhile(lambda step: step is not act.step, evidence.steps(act.at))
        edits = [step for step in islice(later, MOST_SEARCHED) if step.words[0] in ("sed", "perl")]
        yield from (touch for touch in evidence.touched(act.at) if touch.step in edits)


def is_scratch(evidence: Evidence, touch: FileTouch) -> bool:
    """Outside the project, or a file that was made for an experiment and removed again."""
    observed = evidence.turn.observed
    root = observed.root if observed else touch.receipt.cwd
    path = touch.path.removeprefix(root + "/") if root else touch.path
    if any(place in path for place in files.NOT_THE_PROJECT) or path.startswith("/dev/"):
        return True
    if observed and path.startswith(("/", "~")):
        return True
    if path.startswith(files.TEMPORARY) and (root or path.count("/") < _SCRATCH_DEPTH):
        return True
    recent = islice(evidence.touches(evidence.first), MOST_SEARCHED)
    same = [other for other in recent if paths.base(other.path) == paths.base(path)]
    if not same or not same[0].deletes:
        return False
    return not same[-1].deletes and same[-1].receipt.kind is not Kind.EDIT
