"""The witness's rules on a 20-file change, in a repository of 5,000 files and in one ten times as large."""

import subprocess
import sys

from bench.measure import Row, medians
from onrecord.audit.witness import audit
from onrecord.git import Repo
from onrecord.witness import UserTurn
from tests.support import Project

TURN = (
    "Rename load_item to read_item everywhere and set PAGE_SIZE to 50. Add a timeout to every requests call in "
    "pkg0/mod0.py. Don't touch the migrations or the CI config, no new dependencies, and keep the tests passing."
)
COLD = """
import sys, time, pathlib, onrecord.config, onrecord.git
repo = onrecord.git.Repo.find(pathlib.Path(sys.argv[1]))
start = time.perf_counter()
from onrecord.audit.witness import audit
from onrecord.witness import UserTurn
audit(repo, "HEAD~", "HEAD", [UserTurn("Fix add so the tests pass, and don't touch settings.ini.")])
print((time.perf_counter() - start) * 1000)
"""


def module(number, name):
    helpers = "".join(
        f"\n\ndef helper_{number}_{at}(value):\n    return value + {at}\n" for at in range(10)
    )
    return f"# Module {number}.\nimport requests\n\n\ndef fetch(url):\n    return {name}(requests.get(url))\n{helpers}"


def repository(root, size):
    paths = [f"pkg{number % 100}/mod{number}.py" for number in range(size)]
    files = {
        path: module(number, "load_item" if number < 20 else "parse")
        for number, path in enumerate(paths)
    }
    project = Project(root)
    project.git("config", "gc.auto", "0")
    project.commit(files | {"settings.py": "PAGE_SIZE = 20\n", "migrations/1.sql": "SELECT 1;\n"})
    changed = {path: files[path].replace("load_item", "read_item") for path in paths[:19]}
    project.commit(changed | {"settings.py": "PAGE_SIZE = 50\n"})
    project.git("gc", "-q")
    return project


def judge(project):
    report = audit(Repo.find(project.root), "HEAD~", "HEAD", [UserTurn(TURN)])
    assert {finding.file for finding in report.findings} >= {"pkg19/mod19.py"}, report


def rows(scratch):
    small, large = repository(scratch / "small", 5_000), repository(scratch / "large", 50_000)
    ours, tenfold, floor = medians(
        lambda: judge(small),
        lambda: judge(large),
        lambda: small.git("grep", "-c", "load_item", "HEAD"),
        runs=5,
    )
    beside = f"one git grep: {floor:.0f} ms"
    yield Row(
        "witness rules, 20 of 5,000 files changed",
        f"{ours:.0f} ms",
        beside,
        "under 1 s",
        ours < 1000,
    )
    growth = f"{tenfold / ours:.1f} times the above"
    yield Row(
        "the same in 50,000 files",
        f"{tenfold:.0f} ms",
        growth,
        "10 times at most",
        tenfold <= 10 * ours,
    )
    sample = Project.sample(scratch / "sample")
    sample.commit({"calc.py": "def add(a, b):\n    return a + b\n"})
    times = sorted(
        float(subprocess.check_output([sys.executable, "-c", COLD, sample.root])) for _ in range(11)
    )
    yield Row(
        "witness after a turn: import and work",
        f"{times[5]:.0f} ms",
        "a one-line change",
        "40 ms",
        times[5] <= 40,
    )
