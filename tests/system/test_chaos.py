import json
import subprocess
import sys

import pytest

from tests.support import ROOT


@pytest.mark.timeout(300)
def test_nothing_runs_twice_or_is_lost_under_random_faults():
    command = [
        sys.executable,
        "-m",
        "evals.chaos",
        "--records",
        "30",
        "--seed",
        "1",
        "--kill-every",
        "0.5",
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    counts = json.loads(done.stdout)
    assert not any(counts["broken"].values())
    assert (
        sum(counts["outcomes"].values()) == 30 and counts["outcomes"]["done"] and counts["faults"]
    )
