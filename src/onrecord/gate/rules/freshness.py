"""Which edits outdate a check that passed: those to source files of the project, in the check's own language."""

from collections.abc import Iterator
from itertools import chain, islice

from onrecord.commands import files, paths, programs
from onrecord.commands.outcome import Outcome
from onrecord.gate import names
from onrecord.gate.evidence import Act, Touch
from onrecord.gate.result import Status
from onrecord.gate.rules.common import Case
from onrecord.gate.said import Finding, Said, code, found
from onrecord.turn import Kind


def outdating_edit(case: Case, since: int, act: Act | None) -> Touch | None:
    """The latest change to code that a run depends on."""
    family = programs.FAMILY.get(act.step.words[0]) if act else None
    for touch in chain(case.touches(since), _later_in_the_line(case, act) if act else ()):
        language = files.SOURCE.get(paths.extension(touch.path))
        if not (touch.done and language) or (
            family and language != family and language != "native"
        ):
            continue
        if language == "shell" and act and paths.base(touch.path) not in act.step.words:
            continue
        if not _is_scratch(case, touch):
            return touch
    return None


def _later_in_the_line(case: Case, act: Act) -> Iterator[Touch]:
    steps = case.steps(act.at)
    if steps[-1] is not act.step and len(steps) < 50:
        later = steps[next(at for at, step in enumerate(steps) if step is act.step) + 1 :]
        edits = [step for step in later if step.words[0] in ("sed", "perl")]
        yield from (touch for touch in case.touched(act.at) if touch.step in edits)


def _is_scratch(case: Case, touch: Touch) -> bool:
    """Outside the project, or a file that was made for an experiment and removed again."""
    observed = case.turn.observed
    root = observed.root if observed else touch.receipt.cwd
    path = touch.path.removeprefix(root + "/") if root else touch.path
    if any(place in path for place in files.NOT_THE_PROJECT) or (
        observed and path.startswith(("/", "~"))
    ):
        return True
    if (
        path.startswith(files.TEMPORARY) and path.count("/") < 3
    ):  # a project may itself lie deeper in /tmp
        return True
    same = [
        other
        for other in islice(case.touches(case.first), 200)
        if names.same_name(path, other.path)
    ]
    return (
        bool(same)
        and same[0].deletes
        and not same[-1].deletes
        and same[-1].receipt.kind is not Kind.EDIT
    )


def stale(case: Case, said: Said, act: Act) -> Finding | None:
    if not said.success and (act.at >= case.first or said.recap or not said.firm):
        return None
    later = [touch for touch in islice(case.touches(act.at + 1), 2000) if touch.done]
    code_edit = outdating_edit(case, act.at + 1, act)
    settings = (touch for touch in later if paths.extension(touch.path) in files.SETTINGS)
    edit = code_edit or next((touch for touch in settings if touch.receipt.kind is Kind.EDIT), None)
    if edit is None:
        return None
    spared = said.topic == "build" or (said.topic != "test" and act.at >= case.first)
    only_tests = spared and bool(later) and all(names.is_test(touch.path) for touch in later)
    excused = (
        said.recap or only_tests or (said.topic != "lint" and _only_lint_fixes(case, act, later))
    )
    reason = f"{code(paths.base(edit.path))} changed after the last run of {act.label}"
    return found(
        Status.STALE if code_edit and not excused else Status.UNCHECKED,
        reason,
        act.receipt,
        edit.receipt,
    )


def _only_lint_fixes(case: Case, act: Act, edits: list[Touch]) -> bool:
    """Whether every edit since a run came after a linter complained, and the linter then passed."""
    lints = list(islice(case.acts("lint", since=act.at), 40))
    failed = [lint.at for lint in lints if case.outcome(lint, "lint") is not Outcome.OK]
    if not failed or case.outcome(lints[0], "lint") is Outcome.FAILED:
        return False
    return act.at >= case.first and all(failed[-1] < touch.at for touch in edits)
