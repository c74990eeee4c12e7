"""Inspect: code finds the risky parts of a diff, called triggers, and they choose the checks. It never blocks.

With no trigger nothing more is read and no model is asked. What needs judgement is asked of one only if it was named.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from onrecord import gittree
from onrecord.audit import model as models
from onrecord.git import Repo
from onrecord.residue.corpus import Corpus
from onrecord.reviews.inspect import risks
from onrecord.reviews.inspect.dependents import Dependents, dependents, importers
from onrecord.reviews.inspect.risks import Risk
from onrecord.reviews.inspect.triggers import CHECKS, Concern, Trigger, edits, triggers
from onrecord.reviews.turns import user_turns
from onrecord.trees.diff import Diff

QUESTIONS = {
    Concern.DEPENDENCIES: "Does each file that depends on the change still work with it?",
    Concern.ASSUMPTIONS: "What does the change take for granted, and is that so everywhere it runs?",
    Concern.SIDE_EFFECTS: "What else changes with it: stored data, other services, jobs, caches, access?",
    Concern.ROLLBACK: "If it is reverted after it has run, what stays broken or lost?",
}
_QUESTION = """Inspect this change. Run these checks and no others, and report only what you confirmed in the files, \
each at its file and line. No findings is a good answer.

{checks}

Why they were chosen:
{triggers}

{change}"""


class Risks(Struct):
    findings: Annotated[list[Risk], Meta(max_length=100)]


class Inspected(Struct, frozen=True, kw_only=True):
    changed: int  # files
    triggers: tuple[Trigger, ...] = ()
    checks: tuple[Concern, ...] = ()
    dependents: tuple[Dependents, ...] = ()
    findings: tuple[Risk, ...] = ()  # by code
    judged: tuple[Risk, ...] = ()  # by a model
    unchecked: tuple[str, ...] = ()  # questions that need judgement, when no model was asked
    dropped: int = 0  # a model's findings at no real place, or for a check that was not chosen


def inspect(
    folder: Path,
    *,
    base: str | None = None,
    turns: Sequence[str] = (),
    runner: str | None = None,
    model: str | None = None,
    wall: str | None = None,
) -> Inspected:
    """Compare `base` (HEAD) with the working tree. `turns` are the user's words, which can be a trigger too."""
    who = models.chosen(runner, model, wall)
    words = [turn.text for turn in user_turns(turns)]
    repo = Repo.find(folder)
    before = gittree.base_of(repo, base)
    diff = gittree.between(repo, before, gittree.working_tree(repo))
    result = examine(diff, words)
    if not (who and result.checks):
        return result
    question = _QUESTION.format(
        checks="\n".join(result.unchecked),
        triggers="\n".join(
            f"- {item.file or item.name}: {item.reason}" for item in result.triggers[:100]
        ),
        change=models.shown_change(repo, before),
    )
    answer = models.investigate(repo, who, question, Risks).value
    told = [replace(risk, file=models.relative(repo, risk.file)) for risk in answer.findings]
    kept = tuple(
        risk
        for risk in told
        if risk.check in result.checks and models.exists(diff.after, risk.file, risk.line)
    )
    return replace(result, judged=kept, unchecked=(), dropped=len(told) - len(kept))


def examine(diff: Diff, turns: Sequence[str] = ()) -> Inspected:
    """All that code can say of a diff."""
    before, after = Corpus(diff.before), Corpus(diff.after)
    changed = list(edits(diff, before, after))
    files = [edit.file for edit in changed]
    imported_by = importers(diff, files, after)
    fired = tuple(triggers(changed, imported_by, turns))
    if not (diff.files and fired):
        return Inspected(changed=len(diff.files))
    checks = tuple(dict.fromkeys(check for trigger in fired for check in CHECKS[trigger.name]))
    depending = tuple(dependents(files, imported_by, before, after))
    return Inspected(
        changed=len(diff.files),
        triggers=fired,
        checks=checks,
        dependents=depending,
        findings=(
            *risks.data_risks(changed, fired, before, after),
            *risks.caller_risks(changed, depending, before, after),
        ),
        unchecked=tuple(f"{check}: {QUESTIONS[check]}" for check in checks),
    )
