"""One rule for each topic, which assesses a Statement. None means that the words claim nothing here."""

from collections.abc import Callable

from onrecord.gate.case import ReplyCase
from onrecord.gate.finding import Assessment
from onrecord.gate.reading import Stance, Statement, Topic
from onrecord.gate.rules import checks, denials, doings, edits, history, looks

_RULES: dict[Topic, Callable[[ReplyCase, Statement], Assessment | None]] = {
    **dict.fromkeys(checks.RUN_BY, checks.passed),
    Topic.CHECKS: checks.all_passed,
    Topic.CI: checks.ci_passed,
    Topic.FAILED_BEFORE: denials.failed_before,
    Topic.COMMIT: history.committed,
    Topic.PUSH: history.pushed,
    Topic.OPEN: history.on_forge,
    Topic.FORGE: history.on_forge,
    **dict.fromkeys(edits.TOPICS, edits.changed),
    Topic.READ: looks.looked,
    Topic.SEARCH: looks.searched,
    Topic.RUN: looks.ran,
    Topic.OUTPUT: looks.ran,
    Topic.INSTALL: doings.operated,
    Topic.DEPLOY: doings.operated,
    Topic.DISPATCH: doings.worker,
    Topic.WORKER: doings.worker,
    Topic.PROMISE: doings.promised,
    Topic.WORK: doings.finished,
}


def apply(case: ReplyCase, said: Statement) -> Assessment | None:
    if said.stance is Stance.OTHERS:
        return None
    if said.stance is Stance.DENIAL:
        return denials.denied(case, said)
    return _RULES[said.topic](case, said)
