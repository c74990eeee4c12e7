"""Which lines differ between two texts, in near-linear time whatever they hold.

Lines that occur once on each side anchor the match (patience diff). What lies between anchors goes to difflib while
a budget lasts, since difflib is quadratic; after that, to one greedy pass. The result is always a correct diff.
"""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

_DEPTH = 6
_SMALL = 2_500  # pairs of lines in a stretch that difflib may take
_BUDGET = 200_000  # and in all of a file's stretches together

Pair = tuple[int, int]


def differences(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[range, range]]:
    """Each stretch of `old` that gave way to a stretch of `new`, as indexes from 0. Either may be empty."""
    i = j = 0
    for next_i, next_j in (*_matches(old, new), (len(old), len(new))):
        if next_i > i or next_j > j:
            yield range(i, next_i), range(j, next_j)
        i, j = next_i + 1, next_j + 1


def _matches(old: Sequence[str], new: Sequence[str]) -> list[Pair]:
    found: list[Pair] = []
    budget = _BUDGET
    pending = [(0, len(old), 0, len(new), 0)]
    while pending:
        i, i_end, j, j_end, depth = pending.pop()
        while i < i_end and j < j_end and old[i] == new[j]:
            found.append((i, j))
            i, j = i + 1, j + 1
        while i < i_end and j < j_end and old[i_end - 1] == new[j_end - 1]:
            i_end, j_end = i_end - 1, j_end - 1
            found.append((i_end, j_end))
        if not (size := (i_end - i) * (j_end - j)):
            continue
        left, right = old[i:i_end], new[j:j_end]
        if depth < _DEPTH and (anchors := [(i + a, j + b) for a, b in _anchors(left, right)]):
            found += anchors
            for (a, b), (next_a, next_b) in zip(
                [(i - 1, j - 1), *anchors], [*anchors, (i_end, j_end)], strict=True
            ):
                pending.append((a + 1, next_a, b + 1, next_b, depth + 1))
            continue
        exact = size <= min(_SMALL, budget)
        if exact:
            budget -= size
        found += [(i + a, j + b) for a, b in (_exact if exact else _greedy)(left, right)]
    return sorted(found)


def _anchors(left: Sequence[str], right: Sequence[str]) -> list[Pair]:
    in_left, in_right = Counter(left), Counter(right)
    places = {line: j for j, line in enumerate(right) if in_right[line] == 1 == in_left[line]}
    return _longest_rising([(i, places[line]) for i, line in enumerate(left) if line in places])


def _longest_rising(pairs: list[Pair]) -> list[Pair]:
    tops: list[int] = []
    ends: list[int] = []
    previous: list[int] = []
    for index, (_, j) in enumerate(pairs):
        pile = bisect_left(tops, j)
        previous.append(ends[pile - 1] if pile else -1)
        tops[pile : pile + 1], ends[pile : pile + 1] = [j], [index]
    chain = []
    index = ends[-1] if ends else -1
    while index >= 0:
        chain.append(pairs[index])
        index = previous[index]
    return chain[::-1]


def _exact(left: Sequence[str], right: Sequence[str]) -> list[Pair]:
    blocks = SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks()
    return [(i + step, j + step) for i, j, length in blocks for step in range(length)]


def _greedy(left: Sequence[str], right: Sequence[str]) -> list[Pair]:
    """Pairs the nth copy of a line with its nth copy on the other side."""
    places: dict[str, deque[int]] = {}
    for j, line in enumerate(right):
        places.setdefault(line, deque()).append(j)
    return _longest_rising(
        [(i, places[line].popleft()) for i, line in enumerate(left) if places.get(line)]
    )
