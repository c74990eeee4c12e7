"""Guard: tests, secrets and the project's rules, before a change is committed or accepted. It keeps no state.

The rules and the test command come from before the change, so a change cannot loosen what it is judged by.
"""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from onrecord import config, gittree
from onrecord.errors import BadInput
from onrecord.git import Repo
from onrecord.reviews.guard import rules, secrets
from onrecord.reviews.guard.rules import Objection
from onrecord.trees.diff import Diff
from onrecord.witness.report import TestRun

__all__ = ["Guarded", "Objection", "guard", "review"]


class Guarded(Struct, frozen=True, kw_only=True):
    verdict: str  # "PASS", "WARN" or "BLOCK"
    staged: int  # files
    findings: tuple[Objection, ...] = ()
    tests: TestRun | None = None
    unboxed: str | None = None  # why the tests ran without a box
    unchecked: tuple[str, ...] = ()


def review(repo: Repo, before: str, after: str) -> tuple[Objection, ...]:
    """The objections to a change between two commits or trees. Runs no tests."""
    diff = gittree.between(repo, before, after)
    return tuple(rules.objections(diff, _settings(diff)[0]))


def guard(folder: Path, *, test: str | None = None, run_tests: bool = True) -> Guarded:
    """Check what is staged."""
    if test is not None and not test.strip():
        raise BadInput("The test command is empty.", "Give one, or use --no-tests.")
    repo = Repo.find(folder)
    before, staged = gittree.base_of(repo), gittree.staged_tree(repo)
    diff = gittree.between(repo, before, staged)
    settings, readable = _settings(diff)
    found = [*rules.objections(diff, settings), *_unignored(repo, settings)]
    trial = unboxed = why_not = None
    if not run_tests or not (diff.files or test):
        why_not = "nothing is staged" if run_tests else "--no-tests was given"
    elif command := test or _test_command(repo, before if readable else None, staged):
        from onrecord.reviews.guard.trial import run_staged

        trial, unboxed = run_staged(repo, staged, command)
        trial = replace(trial, output=secrets.redacted(trial.output))
        if trial.result != "pass":
            ending = "fails on" if trial.result == "fail" else "could not run on"
            found.append(Objection("tests", None, None, f"`{command}` {ending} what is staged."))
    else:
        why_not = f"no test command was found; give --test, or set `test` in {config.FILE_NAME}"
    return Guarded(
        verdict="BLOCK" if any(item.blocks for item in found) else "WARN" if found else "PASS",
        staged=len(diff.files),
        findings=tuple(found),
        tests=trial,
        unboxed=unboxed,
        unchecked=(f"tests: {why_not}",) if why_not else (),
    )


def _settings(diff: Diff) -> tuple[config.GuardSettings, bool]:
    """The rules, and whether they could be read. A broken file must not block the change that mends it."""
    try:
        return config.parse(diff.before.read(config.FILE_NAME)).guard, True
    except BadInput:
        if config.FILE_NAME not in diff.files:
            raise
        return config.GuardSettings(), False


def _test_command(repo: Repo, before: str | None, staged: str) -> str | None:
    from onrecord.audit.testrun import test_command

    try:
        return (before and test_command(repo, before)) or test_command(repo, staged)
    except BadInput:  # the staged settings are broken, which is already an objection
        return None


def _unignored(repo: Repo, settings: config.GuardSettings) -> Iterator[Objection]:
    allowed = rules.matcher(settings.allow)
    for path in (
        repo.run("ls-files", "-z", "--others", "--exclude-standard")
        .decode(errors="replace")
        .split("\0")
    ):
        if secrets.sensitive_name(path) and not allowed(path):
            message = "Not staged, but `git add -A` would stage it. Add it to .gitignore."
            yield Objection("unignored", path, None, message, blocks=False)
