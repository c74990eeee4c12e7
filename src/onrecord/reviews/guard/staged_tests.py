"""The tests, run on what is staged and not on the files beside it."""

import sys
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from onrecord import limits
from onrecord.audit.testrun import judge_change
from onrecord.audit.testrun.crossing import commit_of_tree
from onrecord.box.environment.recipe import Recipe
from onrecord.environment import Environment
from onrecord.errors import Unavailable
from onrecord.git import Repo
from onrecord.guarding import secrets
from onrecord.guarding.rules import Objection
from onrecord.testresults import TestChanges, TestVerdict, listed


def judge(
    repo: Repo, base: str | None, tree: str, command: str, environment: Environment
) -> tuple[TestVerdict, str | None]:
    """The verdict, and why there was no box if there was none. Staged code is the user's own, so it may run without.

    With no `base` there is nothing to compare with, and the tests run once.
    """
    commit = commit_of_tree(repo, tree, repo.resolve("HEAD"), "Staged changes")
    recipe = Recipe(repo=repo, environment=environment, base=base or commit)
    why_no_box = None if sys.platform == "linux" else "A box needs Linux."
    if why_no_box is None:
        try:
            verdict = judge_change(recipe, commit, command, wall=limits.GUARD_TESTS)
        except Unavailable as error:
            why_no_box = error.cause
    if why_no_box:
        verdict = judge_change(recipe, commit, command, wall=limits.GUARD_TESTS, in_a_box=False)
    return _without_secrets(verdict if base else TestVerdict(verdict.result)), why_no_box


def objections(verdict: TestVerdict) -> Iterator[Objection]:
    """A failure blocks the commit, unless the test is flaky or is known to fail on HEAD too."""
    run, changes = verdict.result, verdict.changes
    if run.result == "error":
        yield Objection("tests", None, None, f"`{run.command}` could not run on what is staged.")
    elif run.result == "fail" and (changes is None or changes.broken or changes.still_failing):
        said = [f"`{run.command}` fails on what is staged."]
        if changes and changes.named and changes.broken:
            said.append(f"Newly failing: {listed(changes.broken)}.")
        if changes and changes.named and changes.still_failing:
            said.append(f"Failing on HEAD too: {listed(changes.still_failing)}.")
        yield Objection(
            "tests", None, None, " ".join(said), blocks=not _has_only_old_failures(changes)
        )
    if changes and changes.bent:
        yield Objection("tests", None, None, changes.bent_sentence, blocks=False)


def _has_only_old_failures(changes: TestChanges | None) -> bool:
    """Where no test passes, or tests cannot be told apart, nothing shows that the commit breaks none."""
    return bool(changes and changes.passed and not (changes.broken or changes.doubts))


def _without_secrets(verdict: TestVerdict) -> TestVerdict:
    result = replace(verdict.result, output=secrets.redacted(verdict.result.output))
    if verdict.changes is None:
        return TestVerdict(result)
    changes = msgspec.convert(
        _redacted(msgspec.to_builtins(verdict.changes)), type(verdict.changes)
    )
    return TestVerdict(result, changes=changes)


def _redacted(value: object) -> object:
    """A secret may be in a test's name, as a parameter, or in why it failed."""
    if isinstance(value, str):
        return secrets.redacted(value)
    if isinstance(value, dict):
        return {_redacted(key): _redacted(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_redacted, value))
    return value
