"""Judging a change by its tests once the base's result is cached, beside the floor: the test command alone."""

import os
import subprocess
from itertools import count
from unittest import mock

from bench.measure import Row, medians
from onrecord.audit.testrun import judge_change
from onrecord.box.environment.recipe import Recipe
from onrecord.environment import Environment
from onrecord.git import Repo
from tests.support import FIXED, Project, search_path

COMMAND = "python3 -B -m pytest -q -p no:cacheprovider"
TESTS = 1000
ROUNDS = 5
SUITE = (
    f"import pytest\nfrom calc import add\n\n@pytest.mark.parametrize('n', range({TESTS}))\n"
    "def test_add(n):\n    assert add(n, 1) == n + 1\n"
)


def rows(scratch):
    variables = {"ONRECORD_HOME": str(scratch / "state"), "PATH": search_path()}
    with mock.patch.dict(os.environ, variables):
        project = Project(scratch / "project", {"calc.py": FIXED, "test_calc.py": SUITE})
        yield measure(project, "no test file changed", allowed=1, tests_change=False)
        yield measure(project, "code and tests changed", allowed=3, tests_change=True)


def measure(project, title, *, allowed, tests_change):
    repo, base = Repo.find(project.root), project.git("rev-list", "--max-parents=0", "HEAD")
    commits, runs = [], []
    for number in range(ROUNDS + 1):  # each is a tree that no run has seen
        files = {"calc.py": f"{FIXED}# {title} {number}\n"}
        if tests_change:
            files["test_calc.py"] = f"{SUITE}def test_{number}():\n    assert add(0, 0) == 0\n"
        commits.append(project.commit(files))

    def judge():
        boxes = count()
        recipe = Recipe(
            repo=repo, environment=Environment(), base=base, on_box=lambda _: next(boxes)
        )
        assert judge_change(recipe, commits.pop(), COMMAND, wall=600).changes.passed >= TESTS
        runs.append(next(boxes))

    def floor():
        subprocess.run(COMMAND, shell=True, cwd=project.root, check=True, capture_output=True)

    ours, alone = medians(judge, floor, runs=ROUNDS)
    most = max(runs[1:])  # the first fills the cache
    return Row(
        f"Judging {TESTS:,} pytest tests, {title}",
        f"{ours:.0f} ms, {most} test runs" if most > 1 else f"{ours:.0f} ms, 1 test run",
        f"pytest alone: {alone:.0f} ms",
        f"{allowed} at most",
        most <= allowed,
    )
