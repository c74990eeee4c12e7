"""How far a share that was counted in a few trials may be from the truth."""

import math

_Z = 1.96


def wilson(share: float, runs: float) -> tuple[float, float]:
    """The 95% interval for a share."""
    if not runs:
        return 0.0, 1.0
    centre = (share * runs + _Z**2 / 2) / (runs + _Z**2)
    reach = _Z * math.sqrt(share * (1 - share) * runs + _Z**2 / 4) / (runs + _Z**2)
    return round(max(0.0, centre - reach), 4), round(min(1.0, centre + reach), 4)
