"""Punch, guard and inspect on a 20-file change, beside the floor: one `git grep` of the same tree."""

from bench.measure import Row, medians
from onrecord.git import Repo
from onrecord.guarding import review
from onrecord.reviews.inspect import inspect
from onrecord.reviews.punch import punch
from tests.support import Project

CHANGED = 20


def module(number):
    body = "".join(
        f"def step_{number}_{step}(value):\n    return value + {step}\n\n\n" for step in range(10)
    )
    other = number // 2
    return f"from app.part{other} import step_{other}_0\n\n\n{body}def run():\n    return step_{other}_0(1)\n"


def measure(folder, files):
    project = Project(folder, {f"app/part{number}.py": module(number) for number in range(files)})
    project.git("repack", "-adq")
    renamed = {
        f"app/part{number}.py": module(number).replace(
            f"def step_{number}_0", f"def first_{number}"
        )
        for number in range(files // 4, files // 4 + CHANGED)
    }
    before, after = project.git("rev-parse", "HEAD"), project.commit(renamed)
    assert len(punch(folder, base=before).findings) == CHANGED * 4
    return medians(
        lambda: project.git("grep", "-l", "first_", after),
        lambda: punch(folder, base=before),
        lambda: review(Repo.find(folder), before, after),
        lambda: inspect(folder, base=before),
        runs=3,
    )


def rows(scratch):
    for files, budget in ((5_000, 1_000), (50_000, 10_000)):
        floor, *times = measure(scratch / str(files), files)
        for name, taken in zip(("punch", "guard's rules", "inspect"), times, strict=True):
            work = f"{name}, {CHANGED} of {files:,} files changed"
            yield Row(
                work,
                f"{taken:.0f} ms",
                f"git grep: {floor:.0f} ms",
                f"under {budget:,} ms",
                taken < budget,
            )
