"""`onrecord witness` on any git repository: choose the trees, run the tests afresh, and audit."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from onrecord import config, gittree, limits, text
from onrecord.audit.witness import audit
from onrecord.config import WitnessSettings
from onrecord.errors import BadInput, Unavailable
from onrecord.git import Repo
from onrecord.witness import Report, TestRun, UserTurn


def witness(
    folder: Path,
    turns: Sequence[str],
    *,
    base: str | None = None,
    head: str | None = None,
    scope: str = "forest",
    run_tests: bool = True,
    test: str | None = None,
    runner: str | None = None,
    model: str | None = None,
) -> Report:
    """Settings and the test command come from the base, so a change cannot choose how it is judged."""
    words = _words(turns)
    repo = Repo.find(folder)
    before, after = gittree.base_of(repo, base), repo.commit(head) if head else None
    settings = choose_model(
        config.parse(repo.file(before, config.FILE_NAME)).witness, runner, model
    )
    trial = base_trial = None
    why_not = "--no-tests was given" if not run_tests else None
    if run_tests and words and scope != "principle":
        try:
            trial, base_trial = _trials(repo, before, after, test)
            why_not = None if trial else "the base has no test command; give --test"
        except Unavailable as error:
            why_not = str(error)
    report = audit(
        repo,
        before,
        after,
        words,
        trial=trial,
        base_trial=base_trial,
        settings=settings,
        scope=scope,
    )
    explained = (
        f"{line}: {why_not}" if line == "tests: not run" and why_not else line
        for line in report.unchecked
    )
    return replace(report, unchecked=tuple(explained))


def choose_model(
    settings: WitnessSettings, runner: str | None, model: str | None
) -> WitnessSettings:
    """The project's choice, unless the command line makes another. The runner "none" is rules alone."""
    if runner == "none":
        return WitnessSettings()
    if model and not (runner or settings.runner):
        raise BadInput("--model needs a runner.", "Add --runner claude, codex or openai.")
    kept = settings.model if runner in (None, settings.runner) else None
    return WitnessSettings(runner or settings.runner, model or kept)


def _words(turns: Sequence[str]) -> list[UserTurn]:
    if any(len(turn) > limits.REQUEST for turn in turns):
        raise BadInput(
            f"A turn is over the limit of {limits.REQUEST // limits.MB} MB.",
            "Give the request alone.",
        )
    return [UserTurn(text.well_formed(turn)) for turn in turns]


def _trials(
    repo: Repo, before: str, after: str | None, command: str | None
) -> tuple[TestRun | None, TestRun | None]:
    if not repo.resolve(before):
        raise Unavailable("the repository has no commit yet")
    from onrecord.audit.testrun import run_trial, test_command
    from onrecord.box.sandbox.support import bubblewrap

    if not (command := command or test_command(repo, before)):
        return None, None
    bubblewrap()
    from onrecord.box.workspace.snapshot import snapshot

    trial = run_trial(repo, after or snapshot(repo), command, wall=limits.WITNESS_TESTS)
    return trial, run_trial(
        repo, before, command, wall=limits.WITNESS_TESTS
    ) if trial.result == "fail" else None
