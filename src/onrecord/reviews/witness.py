"""`onrecord witness` on any git repository: choose the trees, run the tests afresh, and audit."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from onrecord import config, gittree, limits, personal
from onrecord.advice import advise, report_doubts, report_refusals
from onrecord.audit.witness import NO_MODEL, audit
from onrecord.config import WitnessSettings
from onrecord.environment import Environment
from onrecord.errors import BadInput, Unavailable
from onrecord.git import Repo
from onrecord.reviews.turns import user_turns
from onrecord.testresults import Advice, TestVerdict
from onrecord.witness import Report, Scope, UserTurn, asks_for_passing_tests


def witness(
    folder: Path,
    turns: Sequence[str],
    *,
    base: str | None = None,
    head: str | None = None,
    scope: str = "forest",
    run_tests: bool = True,
    test: str | None = None,
    flags: Environment | None = None,
    runner: str | None = None,
    model: str | None = None,
) -> Report:
    """Settings and the test command come from the base, so a change cannot choose how it is judged."""
    words, within = user_turns(turns), Scope.named(scope)
    repo = Repo.find(folder)
    before, after = gittree.base_of(repo, base), repo.commit(head) if head else None
    settings = choose_model(
        personal.settings(repo.root, repo.file(before, config.FILE_NAME)).witness, runner, model
    )
    tests = None
    why_not = None if run_tests else "--no-tests was given"
    if run_tests and words and within is not Scope.PRINCIPLE:
        try:
            tests = _tests(repo, before, after, flags or Environment(test=test), words)
            why_not = None if tests else "the base has no test command; give --test"
        except Unavailable as error:
            why_not = str(error)
    report = audit(
        repo,
        before,
        after,
        words,
        trial=tests.result if tests else None,
        base_trial=tests.base if tests else None,
        test_changes=tests.changes if tests else None,
        settings=settings,
        why_untested=why_not,
        scope=within,
    )
    return replace(report, advice=_advice(report, tests, why_not))


def _advice(report: Report, tests: TestVerdict | None, why_no_tests: str | None) -> Advice:
    refusals = [tests.refusal] if tests and tests.refusal else []
    doubts = [*report_doubts(report)]
    if why_no_tests:
        doubts.append(f"No tests ran: {why_no_tests.rstrip('.')}.")
    return advise([*refusals, *report_refusals(report)], doubts, tests)


def choose_model(
    settings: WitnessSettings, runner: str | None, model: str | None
) -> WitnessSettings:
    """The project's choice, unless the command line makes another. The runner "none" is rules alone."""
    if runner == NO_MODEL:
        return WitnessSettings()
    if model and (runner or settings.runner) in (None, NO_MODEL):
        raise BadInput("--model needs a runner.", "Name one with --runner.")
    kept = settings.model if runner in (None, settings.runner) else None
    return WitnessSettings(runner or settings.runner, model or kept, settings.command)


def _tests(
    repo: Repo, before: str, after: str | None, flags: Environment, words: Sequence[UserTurn]
) -> TestVerdict | None:
    if not repo.resolve(before):
        raise Unavailable("the repository has no commit yet")
    # These need Linux, and the rest of the witness does not.
    from onrecord.audit.testrun import judge_change, test_command
    from onrecord.box.environment import chosen
    from onrecord.box.environment.recipe import Recipe
    from onrecord.box.sandbox.support import bubblewrap
    from onrecord.box.workspace.snapshot import snapshot

    environment = chosen.environment(repo, flags)
    command = environment.test or test_command(repo, before)
    if not command:
        return None
    bubblewrap()
    recipe = Recipe(repo=repo, environment=environment, base=before)
    return judge_change(
        recipe,
        after or snapshot(repo),
        command,
        wall=limits.WITNESS_TESTS,
        must_pass=asks_for_passing_tests(words),
    )
