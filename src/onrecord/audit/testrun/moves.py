"""Telling a test that was moved or renamed from one that is gone. No I/O."""

import re
from collections import Counter
from collections.abc import Callable

from msgspec.structs import replace

from onrecord.audit.testrun.results import Results, TestState

_PARAMETERS = re.compile(r"\[.*\]$")


def moved(base: Results, new: Results) -> dict[str, str]:
    """The new name of each test that has left the base's, where only one new test can be meant."""
    gone = [name for name in base.cases if new.state(name) is TestState.ABSENT]
    come = [name for name in new.cases if base.state(name) is TestState.ABSENT]

    def same_failure(name: str) -> str:
        case = base.cases.get(name) or new.cases[name]
        return case.cause if case.state is TestState.FAILED else ""

    pairs: dict[str, str] = {}
    for likeness in (_own_name, _without_parameters, same_failure):
        taken = set(pairs.values())
        old = _unique([name for name in gone if name not in pairs], likeness)
        now = _unique([name for name in come if name not in taken], likeness)
        pairs |= {name: now[mark] for mark, name in old.items() if mark in now}
    return pairs


def renamed(results: Results, names: dict[str, str]) -> Results:
    if not (names and results.report):
        return results
    cases = {names.get(name, name): case for name, case in results.cases.items()}
    return replace(results, report=replace(results.report, cases=cases))


def _unique(names: list[str], likeness: Callable[[str], str]) -> dict[str, str]:
    marks = [likeness(name) for name in names]
    counts = Counter(marks)
    return {
        mark: name for mark, name in zip(marks, names, strict=True) if mark and counts[mark] == 1
    }


def _own_name(name: str) -> str:
    """Without its file, class and suite."""
    plain = _without_parameters(name)
    separator = next((mark for mark in (" > ", "::") if mark in plain), ".")
    return plain.rpartition(separator)[2] + name[len(plain) :]


def _without_parameters(name: str) -> str:
    return _PARAMETERS.sub("", name)
