"""`onrecord check`: one small log beside proof-of-done, and 1 GB beside `json.loads` on each line."""

import os
import subprocess
import sys
import time

from bench import logs
from bench.measure import Row, medians
from tests.support import ONRECORD, Person

GB = int(os.environ.get("BENCH_LOG_MB", "1024")) * 1024**2
FLOOR = "import json, sys\nfor path in sys.argv[1:]:\n    for line in open(path, 'rb'):\n        json.loads(line)"
READ = (
    "import pathlib, sys\nfrom onrecord.agents.logs import files\nfor path in sys.argv[1:]:\n"
    "    for turn in files.turns_in(files.identify(pathlib.Path(path))):\n        pass"
)


def measured(person, command):
    """Seconds, CPU seconds and the peak MB of the largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=person.cwd, env=person.env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def rows(scratch):
    person = Person(scratch / "home", scratch)
    logs.write(small := scratch / "small.jsonl", 100_000)
    ours, theirs = medians(
        lambda: measured(person, [*ONRECORD, "check", "--json", small]),
        lambda: measured(person, [logs.peer(), "check", "--json", "--transcript", small]),
    )
    yield Row(
        "`check` of one small log",
        f"{ours:.0f} ms",
        f"proof-of-done {theirs:.0f} ms",
        "no slower",
        ours <= theirs,
    )

    for count in (1, 500):
        (folder := scratch / f"logs-{count}").mkdir()
        paths = [folder / f"{number}.jsonl" for number in range(count)]
        turns = sum(logs.write(path, GB // count, seed) for seed, path in enumerate(paths))
        floor, floor_cpu, _ = measured(person, [sys.executable, "-c", FLOOR, *paths])
        seconds, cpu, peak = measured(person, [*ONRECORD, "check", "--json", folder])
        yield Row(
            f"`check` of {GB // 1024**2:,} MB in {count} file{'s' * (count > 1)}, {turns:,} turns",
            f"{seconds:.1f} s ({cpu:.1f} s of CPU), {peak:.0f} MB",
            f"`json.loads` {floor:.1f} s ({floor_cpu:.1f} s of CPU)",
            "no slower, under 200 MB",
            seconds <= floor and peak < 200,
        )
        _, cpu, _ = measured(person, [sys.executable, "-c", READ, *paths])
        beside = f"`json.loads` {floor_cpu:.1f} s"
        yield Row(
            "The same logs into turns, without the gate",
            f"{cpu:.1f} s of CPU",
            beside,
            "no slower",
            cpu <= floor_cpu,
        )
        for path in paths:
            path.unlink()
