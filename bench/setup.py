"""What an unchanged `setup` adds to a box, beside the same box with none."""

import os
from functools import partial
from unittest import mock

from bench.measure import Row, medians
from onrecord.box.environment import manifests
from onrecord.box.environment.recipe import Recipe
from onrecord.box.sandbox.box import Box
from onrecord.environment import Environment
from onrecord.git import Repo
from tests.support import SAMPLE, Person, Project

SETUP = "mkdir node_modules && cd node_modules && seq 20000 | xargs touch"
TARGET_MS = 100


def rows(scratch):
    sources = {f"src/{number // 50}/{number}.js": f"{number}\n" for number in range(5000)}
    project = Project(scratch / "project", SAMPLE | sources | {"package.json": "{}"})
    base = project.git("rev-parse", "HEAD")
    change = project.commit({"calc.py": "changed = True\n"})
    repo = Repo.find(project.root)
    with mock.patch.dict(os.environ, Person(scratch / "home", project.root).env, clear=True):
        cached = partial(box, repo, base, change, SETUP, "test -e node_modules/20000")
        bare = partial(box, repo, base, change, "", "true")
        with_setup, without = medians(cached, bare, runs=21)
    yield Row(
        "An unchanged `setup` of 20,000 files, in a project of 5,000",
        f"{with_setup - without:.0f} ms more",
        f"The copy and the box with none: {without:.0f} ms",
        f"Under {TARGET_MS} ms",
        with_setup - without < TARGET_MS,
    )


def box(repo, base, commit, setup, command):
    manifests.of.cache_clear()  # as in a new process
    recipe = Recipe(repo=repo, environment=Environment(setup=setup), base=base)
    with recipe.prepare(commit) as ready, Box(ready.plan) as made:
        assert made.run(["sh", "-c", command]).exit_code == 0
