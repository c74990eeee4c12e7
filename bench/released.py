"""The hook and `check`, beside an earlier release. BENCH_RELEASED is the Python of an environment that holds it."""

import json
import os
import subprocess
import sys

from bench import logs
from bench.check import GB, measured
from bench.hook import HOOK, MB, conversation
from bench.measure import Row, medians
from tests.support import Person

FILES = 20


def rows(scratch):
    released = os.environ.get("BENCH_RELEASED")
    if not released:
        print("Set BENCH_RELEASED to compare with an earlier release.", file=sys.stderr)
        return
    person = Person(scratch / "home", scratch)
    event = json.dumps(conversation(scratch, 10 * MB)[0])

    def hook(python):
        done = subprocess.run(
            [python, *HOOK[1:]],
            input=event,
            env=person.env,
            cwd=scratch,
            capture_output=True,
            text=True,
        )
        assert "not verified" in done.stdout, done

    ours, theirs = medians(lambda: hook(sys.executable), lambda: hook(released))
    beside = f"the release: {theirs:.0f} ms"
    yield Row("The hook on 10 MB", f"{ours:.0f} ms", beside, "1.25 times", ours <= 1.25 * theirs)

    (folder := scratch / "logs").mkdir()
    for seed in range(FILES):
        logs.write(folder / f"{seed}.jsonl", GB // FILES, seed)
    ours, theirs = (
        measured(person, [python, "-P", "-m", "onrecord", "check", "--json", folder])
        for python in (sys.executable, released)
    )
    yield Row(
        f"`check` of {GB // MB:,} MB",
        f"{ours[0]:.1f} s ({ours[1]:.1f} s of CPU)",
        f"the release: {theirs[0]:.1f} s ({theirs[1]:.1f} s of CPU)",
        "no slower",
        ours[1] <= theirs[1],
    )
