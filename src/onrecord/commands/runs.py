"""Finding the runs of a check among the receipts, also where a script, a task or a commit's hook ran it."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from onrecord.commands import programs, steps
from onrecord.commands.evidence import Act, Evidence
from onrecord.commands.outcome import Outcome, Summary, outcome, summary
from onrecord.patterns import pattern
from onrecord.turn import Receipt

LOCAL_CHECKS = ("test", "build", "lint", "types")
_MOST_RUNS = 40
_MOST_STEPS = 20
_MAY_FAIL = programs.CHECKS | {"commit", "push", "pr", "issue", "merge", "install", "deploy"}
_MOST_ECHOED = 20
_MAY_RUN_ANY = frozenset(("check", "opaque", "commit", "push"))
_ECHOED = r"^(?:\[[\w:-]{1,40}\] )?[$>] (\w.{1,200})"


class Run(Struct, frozen=True):
    act: Act
    check: str
    outcome: Outcome
    output: str

    @property
    def shown(self) -> Summary:
        return summary(self.check, self.output)

    @property
    def failure(self) -> str:
        failed = self.shown.failed
        counted = f" ({failed} failing)" if failed else ""
        return f"{self.act.label} shows a failure{counted}"


def runs_of(evidence: Evidence, checks: tuple[str, ...], since: int = 0) -> Iterator[Run]:
    """Newest first."""
    return islice(_runs(evidence, checks, since), _MOST_RUNS)


def _runs(evidence: Evidence, checks: tuple[str, ...], since: int) -> Iterator[Run]:
    for act in evidence.acts(since=since):
        step = act.step
        check = next((check for check in checks if check in step.topics), None)
        if check is None and (step.task or not _MAY_RUN_ANY.isdisjoint(step.topics)):
            check = _run_inside(evidence, act, checks)
        if check:
            yield Run(act, check, evidence.outcome(act, check), evidence.ended(act).output)


def _run_inside(evidence: Evidence, act: Act, checks: tuple[str, ...]) -> str | None:
    """A check that a step ran in its turn, known by its summary or its echoed command."""
    if act.step.words[0] in programs.INTERPRETERS:
        return None  # code written on the command line can print anything
    if not evidence.topics(act.at).isdisjoint(checks):
        return None  # the output is another step's
    output = evidence.ended(act).output
    echoed = pattern(_ECHOED).findall(output) if "$ " in output or "> " in output else []
    ran = {
        topic
        for line in echoed[:_MOST_ECHOED]
        for step in steps.steps_of(line)
        for topic in step.topics
    }
    for check in checks:
        shown = summary(check, output)
        if check == "test" and "build" in act.step.topics and not (shown.passed or shown.failed):
            continue  # "BUILD SUCCESS" after `mvn -DskipTests`
        if check in ran or shown.good or shown.bad:
            return check
    return checks[0] if "check" in act.step.topics else None


def last_failed(evidence: Evidence, checks: tuple[str, ...]) -> Run | None:
    """This turn's last run of one of these checks, if it failed. A run that gave no result is passed over."""
    for run in runs_of(evidence, checks, evidence.first):
        if run.outcome is Outcome.FAILED:
            return run
        if run.outcome in (Outcome.OK, Outcome.UNKNOWN, Outcome.RUNNING):
            break
    return None


def shows_failure(receipt: Receipt) -> bool:
    """Whether any step of a call failed, whatever its exit status says."""
    line = steps.steps_of(receipt.command or "")
    return any(
        outcome(receipt, step, topic, line) is Outcome.FAILED
        for step in line[:_MOST_STEPS]
        for topic in step.topics & _MAY_FAIL
    )
