"""One rule for each topic. A rule gives None where the words may not be a claim and the receipts say nothing."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from onrecord.gate.rules.common import Case
from onrecord.gate.said import Finding, Said
from onrecord.patterns import table

Rule = Callable[[Case, Said], Finding | None]
# By name, so that a reply loads only the rules that it needs.
_RULES = table(
    checks_judge="test build lint types check ci",
    history_commit="commit",
    history_push="push",
    history_forge="pr issue merge comment",
    edits_judge="create edit delete",
    looks_read="read",
    looks_search="search absent",
    looks_ran="ran output",
    doings_operation="install deploy start",
    doings_worker="dispatch worker",
    doings_promise="promise",
    doings_work="work",
)


def apply(case: Case, said: Said) -> Finding | None:
    return _rule(said.topic)(case, said)


@cache
def _rule(topic: str) -> Rule:
    module, _, name = _RULES[topic].partition("_")
    rule: Rule = getattr(import_module(f"{__name__}.{module}"), name)
    return rule
