"""The one judge of a change by its tests: which runs to make, and which results can be taken from the cache.

The tests run on the result and on the base. If test files changed, the two sides are also crossed. A finding against
the change rests on several fresh runs, so that neither a flaky test nor a stale result can accuse it.
"""

import os
import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

from msgspec.structs import replace

from onrecord import config, limits, personal, text
from onrecord.audit.testrun import boxed, cache, unboxed
from onrecord.audit.testrun.compare import Runs, compare
from onrecord.audit.testrun.crossing import Crossing
from onrecord.audit.testrun.results import Results, with_another_run
from onrecord.box.environment.recipe import Recipe
from onrecord.errors import BadInput
from onrecord.git import Repo
from onrecord.testresults import TestChanges, TestRun, TestVerdict
from onrecord.trees import roles, testside

_CHANGING_DETAIL = re.compile(r"0x[0-9a-f]+|\d+|/tmp/\S+")  # of a failure's cause, from run to run
_CUT_OFF = "The tests pass, but time ran out before they could be compared with the base's."


def judge_change(
    recipe: Recipe,
    after: str,
    command: str,
    *,
    wall: float,
    in_a_box: bool = True,
    must_pass: bool = False,
) -> TestVerdict:
    """Run the tests on the change from `recipe.base` to the commit `after`, and say what it did to each.

    `wall` limits each run, in seconds, and no spare try starts that would end past it.
    Only the user's own code may be run outside a box.
    With `must_pass`, the user asked for passing tests, so an old failure counts too, and is tried again like a new one.
    """
    repo = recipe.repo
    named = personal.settings(repo.root, repo.file(recipe.base, config.FILE_NAME)).junit
    junit = _pattern(named) if named and named.strip() else None
    if in_a_box:
        run = partial(boxed.run_tests, recipe, command=command, wall=wall, junit=junit)
        runner = _Runner(repo, run, (command, junit or "", recipe.fingerprint()))
    else:
        run = partial(
            unboxed.run_tests,
            repo,
            command=command,
            environment=recipe.environment,
            wall=wall,
            junit=junit,
        )
        runner = _Runner(repo, run, None)
    judge = _Judge(runner, recipe, after, command, time.monotonic() + wall)
    try:
        verdict = judge.verdict(must_pass)
    except _Stopped as stopped:
        return judge.so_far or TestVerdict(stopped.run)
    if junit and verdict.changes and not verdict.changes.named:
        doubt = f"The tests wrote no JUnit report at {junit}, which `junit` names."
        changes = replace(verdict.changes, doubts=(*verdict.changes.doubts, doubt))
        return replace(verdict, changes=changes)
    return verdict


def _pattern(written: str) -> str:
    """The `junit` setting as a shell pattern, from the folder where the tests run."""
    pattern = written.strip().replace("\\", "/")
    if pattern.startswith(("/", "~")) or ".." in pattern.split("/"):
        raise BadInput(
            f"`junit` names {text.one_line(written)!r}, which is outside the project.",
            "Give a path or a pattern from the folder where the tests run, such as build/junit.xml.",
        )
    is_a_folder = not pattern.lower().endswith((".xml", "*"))
    return f"{pattern.rstrip('/')}/**/*.xml" if is_a_folder else pattern


class _Stopped(Exception):
    """A person, or the limit of the whole job, ended one of the runs, so no other may start."""

    def __init__(self, run: TestRun) -> None:
        self.run = run


class _Runner:
    """Runs the tests on a commit, unless the same tree has been run before."""

    def __init__(
        self, repo: Repo, run: Callable[[str], Results], conditions: tuple[str, ...] | None
    ) -> None:
        """`conditions` is all but the tree that decides a result. With None, no result is kept."""
        self._repo, self._run, self._conditions = repo, run, conditions
        self._trees: dict[str, str] = {}
        self._fresh: dict[str, Results] = {}
        self.longest = 0.0  # seconds that one run has taken

    def results(self, commit: str, *, failure_may_be_old: bool = True) -> Results:
        tree = self.tree(commit)
        if tree in self._fresh:
            return self._fresh[tree]
        kept = cache.find(cache.key(tree, *self._conditions)) if self._conditions else None
        if kept and (failure_may_be_old or kept.run.result == "pass"):
            return kept
        return self.again(commit)

    def fresh(self, commit: str) -> Results:
        return self._fresh.get(self.tree(commit)) or self.again(commit)

    def again(self, commit: str) -> Results:
        tree = self.tree(commit)
        started = time.monotonic()
        results = self._fresh[tree] = self._run(commit)
        self.longest = max(self.longest, time.monotonic() - started)
        if results.stopped:
            raise _Stopped(results.run)
        if self._conditions and results.run.result != "error" and not results.doubt:
            cache.keep(cache.key(tree, *self._conditions), results)
        return results

    def tree(self, commit: str) -> str:
        if commit not in self._trees:
            self._trees[commit] = self._repo.line("rev-parse", f"{commit}^{{tree}}")
        return self._trees[commit]


class _Judge:
    def __init__(
        self, runner: _Runner, recipe: Recipe, after: str, command: str, deadline: float
    ) -> None:
        self.deadline = deadline
        self.runner, self.repo, self.folder = runner, recipe.repo, recipe.cwd
        self.before, self.after, self.command = recipe.base, after, command
        self.crossing = Crossing(self.repo, self.before, after, command, self.folder)
        self.command_is_new = self._names_an_added_file()
        self.so_far: TestVerdict | None = None  # what stands if the later runs are cut off

    def verdict(self, must_pass: bool) -> TestVerdict:
        # Whoever asks again after a failure has often mended something outside the tree.
        new = self.runner.results(self.after, failure_may_be_old=False)
        if new.run.exit_code is None or (new.run.result == "error" and new.doubt):
            return TestVerdict(new.run)
        if new.run.result == "pass":
            unknown = TestChanges(named=False, doubts=(_CUT_OFF,))
            self.so_far = TestVerdict(new.run, changes=unknown)
        base = self.runner.results(self.before)
        if new.run.result == "error":
            base = self.runner.fresh(self.before)
            if base.run.result == "error":
                return TestVerdict(new.run, base.run)
            return self._no_longer_starts(new, base)
        runs = self._crossed(base, new)
        changes = compare(runs)
        self.so_far = TestVerdict(new.run, base.run, changes)
        was_suspected = _accuses(changes, must_pass)
        if changes.broken or _fails_in_another_way(base, new, changes):
            base = self.runner.fresh(self.before)
            runs = self._crossed(base, new)
            changes = compare(runs)
        if was_suspected or changes.broken:
            for _ in chain([None], self._spare_tries()):  # the second try is always made
                self.so_far = TestVerdict(new.run, base.run, changes)
                new = with_another_run(new, self.runner.again(self.after))
                runs = self._crossed(base, new)
                changes = compare(runs)
                if not _accuses(changes, must_pass):
                    break
        if changes.bent and self.crossing.test_files:
            changes = self._confirm_bent(runs)
        # The base's output explains nothing beside a result that passes.
        base_run = replace(base.run, output="") if new.run.result == "pass" else base.run
        return TestVerdict(new.run, base_run, changes)

    def _no_longer_starts(self, new: Results, base: Results) -> TestVerdict:
        """The command starts on the base, so the change removed something that it needs."""
        run = replace(new.run, result="fail")
        causes = {self.command: run.cause}
        return TestVerdict(
            run, base.run, TestChanges(broken=(self.command,), named=False, causes=causes)
        )

    def _crossed(self, base: Results, new: Results) -> Runs:
        runs = Runs(
            base=base, new=new, old_tests=new, source_files=tuple(self.crossing.source_files)
        )
        if (base.run.result == "error" and not base.cases) or self._lacks_the_command(base):
            # Nothing failed on the base, since nothing ran there.
            nothing = Results(run=TestRun(command=self.command, result="pass"))
            runs = replace(runs, base=nothing, base_has_tests=False)
        if not self.crossing.test_files:
            return runs
        runs = replace(runs, test_files=self.crossing.test_files)
        if runs.base_has_tests:
            old_tests = self.runner.results(self.crossing.new_code_with_old_tests)
            has_tests = not base.fails_unexplained or self._base_has_tests()
            runs = replace(runs, old_tests=old_tests, base_has_tests=has_tests)
        if any(name not in runs.base.passing for name in new.passing):
            old_code = self.runner.results(self.crossing.old_code_with_new_tests)
            runs = replace(runs, old_code=old_code)
        return runs

    def _confirm_bent(self, runs: Runs) -> TestChanges:
        """The old tests have failed on two trees already, unless the change touched tests alone."""
        commit = self.crossing.new_code_with_old_tests

        def tried_again(runs: Runs) -> Runs:
            old_tests = with_another_run(runs.old_tests, self.runner.again(commit))
            return replace(runs, old_tests=old_tests)

        if self.runner.tree(commit) == self.runner.tree(self.before):
            runs = tried_again(runs)
        for _ in self._spare_tries():
            if not compare(runs).bent:
                break
            runs = tried_again(runs)
        return compare(runs)

    def _spare_tries(self) -> Iterator[None]:
        """The tries after the second, while there is time. Each halves the chance of blaming a coin's toss."""
        end = min(self.deadline, time.monotonic() + limits.TEST_RETRYING)
        for _ in range(limits.TEST_TRIES - 2):
            if time.monotonic() + self.runner.longest < end:
                yield

    def _lacks_the_command(self, base: Results) -> bool:
        return self.command_is_new and base.run.result == "fail" and not base.cases

    def _names_an_added_file(self) -> bool:
        """As a path, as a Python module, or by a folder that the base does not have."""
        named = testside.paths_named(self.command, self.folder)
        for path in self.crossing.added:
            module = path.removesuffix(".py")
            if path in named or any(
                f"{it.replace('.', '/')}/".startswith(f"{module}/") for it in named
            ):
                return True
        folders = [
            it for it in named if any(path.startswith(f"{it}/") for path in self.crossing.added)
        ]
        return any(
            self.repo.attempt("cat-file", "-e", f"{self.before}:{it}") is None for it in folders
        )

    def _base_has_tests(self) -> bool:
        listed = self.repo.run("ls-tree", "-r", "-z", "--name-only", "--full-tree", self.before)
        changed = set(self.crossing.test_files) - set(self.crossing.added)
        return bool(changed) or any(map(roles.is_test, os.fsdecode(listed).split("\0")))


def _accuses(changes: TestChanges, must_pass: bool) -> bool:
    return bool(changes.broken or (must_pass and changes.still_failing))


def _fails_in_another_way(base: Results, new: Results, changes: TestChanges) -> bool:
    """Then the base's failure may have been of its day, as when a database was down, and must not excuse this one."""

    def gist(results: Results, name: str) -> str:
        return _CHANGING_DETAIL.sub("", results.cause(name))

    return any(gist(base, name) != gist(new, name) for name in changes.still_failing)
