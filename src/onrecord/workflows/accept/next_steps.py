"""Why runs did not land, with the commands that lead on from there."""

from collections.abc import Sequence

from onrecord.box.landing.merge import Conflict, naming
from onrecord.control.state import short
from onrecord.errors import BadInput, CheckFailed
from onrecord.tools.show import RunView
from onrecord.workflows.accept.targets import Target


class Conflicted(BadInput):
    """A rebase is the way on."""


def after_objections(view: RunView, objections: Sequence[str]) -> str:
    label = short(view.id)
    step = f"Ask for a fix with `onrecord say {label} TEXT`"
    if not view.ended or set(view.awaits) - set(view.unwritten):
        step = f"Wait for it with `onrecord wait {label}`"
    cause = "\n  ".join([f"Run {label} was not accepted.", *objections])
    return f"{cause}\n{step}, or accept with --override, which is recorded."


def after_conflict(conflict: Conflict, views: Sequence[RunView], target: Target) -> Conflicted:
    stuck = views[conflict.number]
    other = f"what is {target.words}"
    if conflict.number:
        other = f"{_labels(views[: conflict.number], ', ')} or {other}"
    resolver = "a command of yours" if stuck.record.runner == "command" else "its agent"
    words = ' "COMMAND"' if stuck.record.runner == "command" else ""
    return Conflicted(
        f"The changes of run {short(stuck.id)} conflict with {other}, in {naming(conflict.paths)}. "
        "Nothing was changed.",
        f"To have {resolver} resolve that:{_in_turn(views, conflict.number, target, words)}",
    )


def after_tests(refusals: Sequence[str], views: Sequence[RunView], target: Target) -> CheckFailed:
    words = ' "COMMAND"' if views[-1].record.runner == "command" else ' "Make the tests pass again"'
    cause = "\n  ".join(
        [f"Runs {_labels(views, ', ')} fail together. Nothing was changed.", *refusals]
    )
    steps = _in_turn(views, len(views) - 1, target, words)
    return CheckFailed(
        f"{cause}\nAccept with --override, which is recorded, or have the last one mend that:{steps}"
    )


def _in_turn(views: Sequence[RunView], number: int, target: Target, words: str) -> str:
    """Land the runs before one, move that one on top of them, and land the rest."""
    before, rest = views[:number], views[number:]
    commands = [f"accept {_labels(before)}{target.accept_flags}"] if before else []
    commands += [
        f"say {short(rest[0].id)} {target.rebase_flags(bool(before))}{words}",
        f"accept {_labels(rest)}{target.accept_flags}",
    ]
    return "".join(f"\n  onrecord {command}" for command in commands)


def _labels(views: Sequence[RunView], between: str = " ") -> str:
    return between.join(short(view.id) for view in views)
