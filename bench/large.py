"""Runs on large projects, beside `git worktree add` and beside the bare agent and its tests.

FILES=20000 in the environment leaves out the largest, which takes 5 GB, and longer to delete than to measure.
"""

import itertools
import os
import subprocess
from functools import partial

from bench.measure import Row, medians
from bench.run import alone, rules_alone, turn
from onrecord import scripted
from tests.support import BROKEN, SAMPLE, TEST, Person, Project

SIZES = [int(size) for size in os.environ.get("FILES", "20000 200000").split()]
ROUNDS = 5


def rows(scratch):
    for size in SIZES:
        project = generated(scratch / f"files{size}", size)
        person = Person(scratch / f"home{size}", project.root)
        yield second_run(scratch, project, person, size)
        if size == SIZES[0]:
            yield turn_with_tests(scratch, project, person, size)


def generated(root, size):
    sources = {
        f"src/{n // 2500}/{n // 50}/{n}.js": f"export const n = {n};\n" * 80 for n in range(size)
    }
    project = Project(root, {".gitignore": ""})
    project.git("config", "gc.auto", "0")
    project.commit(SAMPLE | sources)
    project.git("repack", "-adq", "--window=0")  # as a clone has its objects
    os.sync()
    project.git("status")
    return project


def second_run(scratch, project, person, size):
    """The round that warms up makes the clean checkout."""
    trees = (scratch / f"worktree{size}" / str(number) for number in itertools.count())
    ours, worktree = medians(
        partial(person.run, "run", "--runner", "command", "--", "true", status=0),
        lambda: project.git("worktree", "add", "-q", "--detach", next(trees)),
        runs=ROUNDS if size == SIZES[0] else 3,
    )
    os.sync()
    beside = f"`git worktree add` {worktree:.0f} ms"
    work = f"A second run of `true`; {size:,} files"
    return Row(work, f"{ours:.0f} ms", beside, "at most half", ours <= worktree / 2)


def turn_with_tests(scratch, project, person, size):
    """Each turn's edit differs, so no result of its tests comes from a cache."""
    edits = (f"sed -i 's/a - b/a + b/' calc.py; echo 'N = {n}' >>calc.py" for n in range(99))
    steps = [step for edit in edits for step in ({"shell": edit}, {"text": "Hello."})]
    server = scripted.serve(steps)
    person.use_model(server.url)
    rules_alone(person)

    def through():
        run = turn(person, "claude", "Fix calc.py")
        assert run["verdicts"][0]["value"] == "pass"

    def bare():
        alone("claude", person, scratch / "bare", "--allowedTools=Bash")
        subprocess.run(
            TEST, shell=True, cwd=project.root, env=person.env, check=True, capture_output=True
        )
        project.write({"calc.py": BROKEN})

    try:
        ours, theirs = medians(through, bare, runs=ROUNDS)
    finally:
        server.shutdown()
        server.server_close()
    return Row(
        f"A turn of claude with an edit and tests; {size:,} files",
        f"{ours:.0f} ms",
        f"bare, and its tests {theirs:.0f} ms",
        "under 1 s more",
        ours < theirs + 1000,
    )
