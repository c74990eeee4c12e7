"""Timing a piece of work beside its peer or floor, in the same run."""

import statistics
import time
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    ours: str
    beside: str
    target: str
    met: bool


def medians(*jobs, runs=15):
    """Median milliseconds of each job. They take turns, so a busy machine slows all alike."""
    taken = [[] for _ in jobs]
    for round_number in range(runs + 1):
        for job, times in zip(jobs, taken, strict=True):
            start = time.perf_counter()
            job()
            if round_number:  # the first round warms up
                times.append((time.perf_counter() - start) * 1000)
    return [statistics.median(times) for times in taken]
