"""Guard: tests, secrets and the project's rules, before a change is committed or accepted. It needs no ledger.

The rules and the test command come from before the change, so a change cannot loosen what it is judged by.
"""

from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec import Struct

from onrecord import config, gittree, globs, personal
from onrecord.advice import advise
from onrecord.environment import Environment
from onrecord.errors import BadInput
from onrecord.git import Repo
from onrecord.guarding import review, rules, secrets, settings_for
from onrecord.guarding.rules import Objection
from onrecord.testresults import Advice, TestChanges, TestRun

__all__ = ["Guarded", "Objection", "guard", "review"]


class Guarded(Struct, frozen=True, kw_only=True):
    verdict: str  # "PASS", "WARN" or "BLOCK"
    staged: int  # files
    findings: tuple[Objection, ...] = ()
    tests: TestRun | None = None
    test_changes: TestChanges | None = None
    unboxed: str | None = None  # why the tests ran without a box
    unchecked: tuple[str, ...] = ()
    advice: Advice  # `reject` exactly when the commit is blocked


def guard(
    folder: Path,
    *,
    test: str | None = None,
    run_tests: bool = True,
    flags: Environment | None = None,
) -> Guarded:
    """Check what is staged."""
    flags = flags or Environment(test=test)
    test = flags.test
    if test is not None and not test.strip():
        raise BadInput("The test command is empty.", "Give one, or use --no-tests.")
    repo = Repo.find(folder)
    before, staged = gittree.base_of(repo), gittree.staged_tree(repo)
    diff = gittree.between(repo, before, staged)
    settings, readable = settings_for(repo, diff)
    found = [*rules.objections(diff, settings), *_unignored(repo, settings)]
    environment = personal.environment(repo.root, flags)
    tests = unboxed = why_not = None
    if not run_tests:
        why_not = "--no-tests was given"
    elif not (diff.files or test):
        why_not = "nothing is staged"
    elif command := environment.test or _test_command(repo, before if readable else None, staged):
        from onrecord.box.environment import chosen
        from onrecord.reviews.guard import staged_tests  # slow to import

        base = repo.resolve(before) if readable else None
        tests, unboxed = staged_tests.judge(
            repo, base, staged, command, chosen.environment(repo, flags)
        )
        found += staged_tests.objections(tests)
    else:
        why_not = f"no test command was found; give --test, or set `test` in {config.FILE_NAME}"
    blocking = [item.sentence for item in found if item.blocks]
    doubts = [item.sentence for item in found if not item.blocks]
    verdict = "WARN" if found else "PASS"
    if why_not:
        doubts.append(f"No tests ran: {why_not}.")
    unchecked = [f"tests: {why_not}"] if why_not else []
    if settings.protected or settings.allow:
        unchecked += unmatched(settings, {*diff.before.entries, *diff.after.entries})
    return Guarded(
        verdict="BLOCK" if blocking else verdict,
        staged=len(diff.files),
        findings=tuple(found),
        tests=tests.result if tests else None,
        test_changes=tests.changes if tests else None,
        unboxed=unboxed,
        unchecked=tuple(unchecked),
        advice=advise(blocking, doubts, tests),
    )


def unmatched(settings: config.GuardSettings, paths: Collection[str]) -> list[str]:
    """A rule that matches nothing may be a slip, and would guard nothing."""
    return [
        *globs.unmatched(settings.protected, paths, "guard.protected"),
        *globs.unmatched(settings.allow, paths, "guard.allow"),
    ]


def _test_command(repo: Repo, before: str | None, staged: str) -> str | None:
    from onrecord.audit.testrun import test_command

    try:
        return (before and test_command(repo, before)) or test_command(repo, staged)
    except BadInput:  # the staged settings are broken, which is already an objection
        return None


def _unignored(repo: Repo, settings: config.GuardSettings) -> Iterator[Objection]:
    allowed = globs.matcher(settings.allow, config.FILE_NAME)
    untracked = repo.run("ls-files", "-z", "--others", "--exclude-standard")
    for path in untracked.decode(errors="replace").split("\0"):
        if secrets.sensitive_name(path) and not allowed(path):
            message = "Not staged, but `git add -A` would stage it. Add it to .gitignore."
            yield Objection("unignored", path, None, message, blocks=False)
