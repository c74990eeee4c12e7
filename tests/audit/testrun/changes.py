"""A project whose changes are judged by the real judge, in real boxes."""

from onrecord.audit.testrun import judge_change
from onrecord.box.environment.recipe import Recipe
from onrecord.environment import Environment
from onrecord.git import Repo
from tests.support import Project

LISTS = ("broken", "fixed", "still_failing", "removed", "bent", "updated", "idle", "flaky")


class Judged:
    def __init__(self, root, files, command):
        self.project, self.command = Project(root), command
        self.project.write({".gitignore": "node_modules\n.venv\n"})
        self.base = self.project.commit(files)
        self.repo = Repo.find(self.project.root)
        self.runs = 0

    def change(self, files, command=None, *, wall=120, environment=None, on_box=None, **options):
        """The verdict on a change from the base. `runs` is how often the tests ran for it."""
        self.project.git("reset", "-q", "--hard", self.base)
        after, self.runs = self.project.commit(files), 0

        def count(box):
            self.runs += 1
            if on_box:
                on_box(box)

        environment = environment or Environment(setup="")
        recipe = Recipe(repo=self.repo, environment=environment, base=self.base, on_box=count)
        return judge_change(recipe, after, command or self.command, wall=wall, **options)


def lists(verdict):
    """The lists of `test_changes` that hold anything."""
    assert verdict.changes, verdict.result.output
    found = {key: list(getattr(verdict.changes, key)) for key in LISTS}
    return {key: names for key, names in found.items() if names}
