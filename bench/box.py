"""A box with its copy of the project, from a new Python process, without the ledger."""

import subprocess
import sys

from bench.measure import Row, medians
from tests.support import SAMPLE, Person, Project

IMPORTS = "import sys, pathlib; from onrecord.git import Repo; repo = Repo.find(pathlib.Path())"
WHOLE = f"""{IMPORTS}
from onrecord.box.plan import Plan
from onrecord.box.sandbox import Box
from onrecord.box.snapshot import snapshot
from onrecord.box.workspace import Workspace

with Workspace(repo, snapshot(repo), pathlib.Path(sys.argv[1])) as copy:
    with Box(Plan(cwd=repo.root, mounts=copy.mounts, env=copy.env)) as box:
        assert box.run(["true"]).exit_code == 0
    assert copy.collect().commit == copy.base
"""


def rows(scratch):
    small = Project.sample(scratch / "small")
    sources = {f"src/{number // 50}/{number}.js": f"export const n = {number};\n" * 80 for number in range(5000)}
    large = Project(scratch / "large", SAMPLE | sources | {".gitignore": "node_modules/\n"})
    large.write({f"node_modules/{number // 20}/{number}.js": "1" for number in range(20_000)})
    large.git("status")
    env = Person(scratch / "home", scratch).env
    trees = (scratch / f"worktree{number}" for number in range(1000))

    def python(project, code):
        return lambda: subprocess.run(
            [sys.executable, "-c", code, scratch / "copy"], cwd=project.root, env=env, check=True
        )

    floor, ours = medians(python(small, IMPORTS), python(small, WHOLE))
    yield Row(
        "snapshot, copy, box, collect and close; 5 files",
        f"{ours:.0f} ms",
        f"Python finding the repository: {floor:.0f} ms",
        "at most 100 ms more",
        ours <= floor + 100,
    )
    few, many, worktree = medians(
        python(small, WHOLE), python(large, WHOLE), lambda: large.git("worktree", "add", "-q", next(trees)), runs=9
    )
    yield Row(
        "the same; 5,000 files and 20,000 in node_modules",
        f"{many:.0f} ms",
        f"5 files: {few:.0f} ms; git worktree add: {worktree:.0f} ms",
        "at most their sum",
        many <= few + worktree,
    )
