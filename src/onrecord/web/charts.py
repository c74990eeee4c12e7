"""Where a line chart's points go, as percentages, so that its text keeps its size on any screen."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_MARGIN = 4  # percent, at each side
_TOP, _BOTTOM = 16, 82


class Point(NamedTuple):
    x: float
    y: float
    place: int  # in the values given
    value: float


def points(values: Sequence[float | None]) -> list[Point]:
    """A missing value leaves a gap."""
    known = {
        at: value for at, value in enumerate(values) if value is not None and math.isfinite(value)
    }
    # Halved, so that their difference cannot overflow.
    low, high = min(known.values(), default=0) / 2, max(known.values(), default=0) / 2
    found = []
    for at, value in known.items():
        across = at / (len(values) - 1) if len(values) > 1 else 0.5
        up = (value / 2 - low) / (high - low) if high > low else 0.5
        x, y = _MARGIN + across * (100 - 2 * _MARGIN), _BOTTOM - up * (_BOTTOM - _TOP)
        found.append(Point(round(x, 2), round(y, 2), at, value))
    return found
