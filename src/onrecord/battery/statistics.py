"""Intervals and comparisons that hold at the few runs that people can afford.

A score's interval is Wilson's for all attempts together. Scenarios of unequal difficulty narrow the true spread, and
then it errs wide. Comparisons are exact tests, and all the tests of one comparison share a 5% chance of a false alarm.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from onrecord.intervals import wilson

NO_DIFFERENCE = "no detectable difference"
_ALPHA = 0.05


class PassCount(NamedTuple):
    passed: int
    runs: int


class Comparison(Struct, frozen=True, kw_only=True):
    against: str
    result: str  # "better", "worse", "mixed" or NO_DIFFERENCE
    difference: float  # of the scores, over the scenarios that both have
    p: float  # for the scores
    better: tuple[str, ...]  # scenarios that differ by themselves
    worse: tuple[str, ...]


def score(tallies: Sequence[PassCount]) -> float:
    """The mean number of scenarios passed. Each must have been run."""
    return round(sum(passed / runs for passed, runs in tallies), 4)


def score_interval(tallies: Sequence[PassCount]) -> tuple[float, float]:
    count = len(tallies)
    # The number of attempts, when each scenario has as many; less, when they differ.
    worth = count**2 / sum(1 / runs for _, runs in tallies)
    low, high = wilson(score(tallies) / count, worth)
    return round(low * count, 3), round(high * count, 3)


def compare(
    ours: Mapping[str, PassCount], theirs: Mapping[str, PassCount], against: str
) -> Comparison | None:
    """None if no scenario was run by both."""
    pairs = {
        name: (one, theirs[name])
        for name, one in ours.items()
        if one.runs and theirs.get(name, (0, 0))[1]
    }
    if not pairs:
        return None
    # Half of the 5% goes to the scores, and half is shared between the scenarios.
    whole, each = (_ALPHA / 2, _ALPHA / 2 / len(pairs)) if len(pairs) > 1 else (_ALPHA, _ALPHA)
    alone = {name: _exact([pair]) for name, pair in pairs.items()}
    better = tuple(name for name, (p, ahead) in alone.items() if p <= each and ahead)
    worse = tuple(name for name, (p, ahead) in alone.items() if p <= each and not ahead)
    p, ahead = _exact(list(pairs.values()))
    up, down = bool(better) or (p <= whole and ahead), bool(worse) or (p <= whole and not ahead)
    return Comparison(
        against=against,
        result=_direction(up, down),
        difference=round(
            score([one for one, _ in pairs.values()])
            - score([other for _, other in pairs.values()]),
            4,
        ),
        p=float(f"{p:.3g}"),
        better=better,
        worse=worse,
    )


def _direction(up: bool, down: bool) -> str:
    if up:
        return "mixed" if down else "better"
    return "worse" if down else NO_DIFFERENCE


def _exact(pairs: Sequence[tuple[PassCount, PassCount]]) -> tuple[float, bool]:
    """Fisher's test, summed over scenarios: how often chance would deal the passes this unevenly, and to whom."""
    chances = {0: 1.0}
    for one, other in pairs:
        passed = one.passed + other.passed
        ways = math.comb(one.runs + other.runs, passed)
        following: defaultdict[int, float] = defaultdict(float)
        for dealt in range(max(0, passed - other.runs), min(one.runs, passed) + 1):
            chance = math.comb(one.runs, dealt) * math.comb(other.runs, passed - dealt) / ways
            for total, before in chances.items():
                following[total + dealt] += before * chance
        chances = following
    seen = sum(one.passed for one, _ in pairs)
    at_least = sum(chance for total, chance in chances.items() if total >= seen)
    at_most = sum(chance for total, chance in chances.items() if total <= seen)
    return min(1.0, 2 * min(at_least, at_most)), at_least < at_most
