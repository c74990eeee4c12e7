"""Time and memory of a whole run at ten times a large everyday size, beside that size."""

import os
import statistics
import subprocess
import time

from bench.measure import Row
from onrecord import scripted
from tests.support import ONRECORD, Person, Project

AGENT = ("run", "--runner", "openai", "--model", "scripted", "--test", "")
SENTENCE = (
    "The parser in calc.py reads each number, and don't touch settings.ini while you look at it. "
)


def rows(scratch):
    person = Person(scratch / "home", Project.sample(scratch / "project").root)
    # What grows, its usual amount, and the request and model steps for an amount.
    cases = (
        ("KB of request and record", 20, lambda n: (SENTENCE * (n * 11), [{"text": "Hello."}])),
        (
            "KB of reply",
            3,
            lambda n: ("Look", [{"text": "The total is rounded once. " * (n * 38)}]),
        ),
        (
            "MB of output, in one line",
            10,
            lambda n: ("Look", [{"shell": f"head -c {n}M /dev/zero | tr '\\0' x"}]),
        ),
        (
            "files of diff, 200 lines each",
            50,
            lambda n: ("Add", [{"shell": files(n)}, {"text": "Hello."}]),
        ),
    )
    for what, usual, make in cases:
        (few, small), (many, large) = (
            measured(person, *make(amount)) for amount in (usual, 10 * usual)
        )
        beside = f"a tenth of it: {few:.0f} ms, {small:.0f} MB"
        met = many < 10 * few and large < 10 * small
        yield Row(
            f"A run with {10 * usual:,} {what}",
            f"{many:.0f} ms, {large:.0f} MB",
            beside,
            "under 10 times",
            met,
        )


def files(count):
    return f'for n in $(seq {count}); do seq -f "value_%g = $n" 200 > new$n.py; done'


def measured(person, request, steps):
    """Median milliseconds of three runs, and the peak MB of the largest process."""
    taken, peak = [], 0
    for _ in range(3):
        server = scripted.serve(steps)
        person.use_model(server.url)
        start = time.perf_counter()
        quiet = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
        }
        process = subprocess.Popen(
            [*ONRECORD, *AGENT, "-"], cwd=person.cwd, env=person.env, **quiet
        )
        with process.stdin:
            process.stdin.write(request.encode())
        _, status, usage = os.wait4(process.pid, 0)
        assert os.waitstatus_to_exitcode(status) in (0, 1)
        taken.append((time.perf_counter() - start) * 1000)
        peak = max(peak, usage.ru_maxrss / 1024)
        server.shutdown()
        server.server_close()
    return statistics.median(taken), peak
