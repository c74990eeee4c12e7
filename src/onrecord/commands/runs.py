"""Finding the runs of a check among the receipts, also where a script, a task or a commit's hook ran it."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from onrecord.commands import programs, steps
from onrecord.commands.evidence import Act, Evidence
from onrecord.commands.outcome import CommandOutcome, PrintedSummary, outcome, summary
from onrecord.patterns import pattern
from onrecord.text import CUT
from onrecord.turn import Kind, Receipt

LOCAL_CHECKS = ("test", "build", "lint", "types")
_MOST_RUNS = 40
_MOST_STEPS = 20
_MAY_FAIL = programs.CHECKS | {"commit", "push", "pr", "issue", "merge", "install", "deploy"}
_MOST_ECHOED = 20
_MAY_RUN_ANY = frozenset(("check", "opaque", "commit", "push"))
_ECHOED = r"^(?:\[[\w:-]{1,40}\] )?[$>] (\w.{1,200})"

_MOST_SEARCHED = 400
_GITS_OWN = r"^(?:\[[^]\n]{1,200} [0-9a-f]{7,40}\] |To \S)"
_HOOKS_OWN = r"(?i)pass|lint|format|hook|[✓✔✅]"
_ASKS_CI = r"(?i)check|status|actions|workflow|pipeline|\brun\b|\bci\b|build"
_CI_STATE = r"(?i)\b(?:state|status|conclusion|result)\W{1,4}(?:(pass|success)|fail)"


class CheckRun(Struct, frozen=True):
    act: Act
    check: str
    outcome: CommandOutcome
    output: str

    @property
    def shown(self) -> PrintedSummary:
        return summary(self.check, self.output)

    @property
    def failure(self) -> str:
        failed = self.shown.failed
        counted = f" ({failed} failing)" if failed else ""
        return f"{self.act.label} shows a failure{counted}"


def runs_of(evidence: Evidence, checks: tuple[str, ...], since: int = 0) -> Iterator[CheckRun]:
    """Newest first."""
    return islice(_runs(evidence, checks, since), _MOST_RUNS)


def _runs(evidence: Evidence, checks: tuple[str, ...], since: int) -> Iterator[CheckRun]:
    quiet: dict[tuple[str, ...], Act] = {}  # later tasks whose output names no check
    for act in evidence.acts(since=since):
        step = act.step
        check = next((check for check in checks if check in step.topics), None)
        if check is None and (step.task or not _MAY_RUN_ANY.isdisjoint(step.topics)):
            check = _run_inside(evidence, act, checks)
            if check is None and step.task:
                quiet.setdefault(step.words, act)
        if check:
            # Many tools say what they are only when they fail.
            if step.words in quiet and evidence.outcome(act, check) is CommandOutcome.FAILED:
                act = quiet[step.words]
            yield CheckRun(act, check, evidence.outcome(act, check), evidence.ended(act).output)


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
    if "check" not in act.step.topics:
        return None
    if checks == ("test",) and not _may_test(act.step):
        return None
    return checks[0] if _may_test(act.step) else checks[-1]


def _may_test(step: steps.Step) -> bool:
    """`make check` and `ci.sh` may run the tests. `verify_licences.sh` and a manager of hooks are for other checks."""
    if not step.task:
        return step.words[0] not in programs.HOOK_MANAGERS
    names = (word.rpartition(".")[0] or word for word in step.words if word[:1] != "-")
    parts = (pattern("[a-z0-9]+").findall(name.lower()) for name in names)
    return any(each and programs.ONLY_SAYS_CHECK.issuperset(each) for each in parts)


def hook_spoke(act: Act) -> bool:
    """Whether a commit or a push printed more than git does, so that a hook ran something."""
    if act.step.topics.isdisjoint(("commit", "push")):
        return False
    before_git = pattern(_GITS_OWN).split(act.receipt.output, maxsplit=1)[0]
    return pattern(_HOOKS_OWN).search(before_git) is not None


def look_at_ci(evidence: Evidence, since: int) -> Receipt | None:
    """The latest call that asked a forge how its checks stand."""
    for act in islice(evidence.acts(since=since), _MOST_SEARCHED):
        receipt = evidence.ended(act)
        if act.receipt.kind is Kind.OTHER or act.step.words[0] in ("gh", "glab", "curl"):
            asked = " ".join(word for word in act.step.words if " " not in word)
            if pattern(_ASKS_CI).search(asked) or ci_states(receipt):
                return receipt
        elif "ci" in act.step.topics:
            return receipt
    return None


def ci_states(look: Receipt) -> list[bool]:
    """Whether each run that a look at CI lists passed."""
    return list(map(bool, pattern(_CI_STATE).findall(look.output)))


def last_failed(evidence: Evidence, checks: tuple[str, ...]) -> CheckRun | None:
    """This turn's last run of one of these checks, if it failed. A run that gave no result is passed over."""
    for run in runs_of(evidence, checks, evidence.first):
        if run.outcome is CommandOutcome.FAILED:
            return run
        if run.outcome in (CommandOutcome.OK, CommandOutcome.UNKNOWN, CommandOutcome.RUNNING):
            break
    return None


def shows_failure(receipt: Receipt) -> bool:
    """Whether any step of a call failed, whatever its exit status says."""
    line = steps.steps_of(receipt.command or "")
    return any(
        outcome(receipt, step, topic, line) is CommandOutcome.FAILED
        for step in line[:_MOST_STEPS]
        for topic in step.topics & _MAY_FAIL
    )


def of_command(command: str, runs: list[CheckRun]) -> list[CheckRun]:
    """The runs of a quoted command, or else those that take it in."""
    quoted = steps.steps_of(command)
    if not quoted:
        return runs
    wanted = quoted[-1]
    exact = [run for run in runs if run.act.step.words == wanted.words]
    longer = [run for run in runs if set(wanted.words) <= set(run.act.step.words)]
    if longer and not (exact and longer[0].outcome is CommandOutcome.FAILED):
        return longer
    wider = [
        run
        for run in runs
        if "check" in run.act.step.topics
        or run.check not in run.act.step.topics
        or (not wanted.task and run.act.step.task)
        or (not wanted.task and _is_whole_run_of(run, wanted.words[0]))
        or all(word in (run.act.receipt.command or "") for word in wanted.arguments)
    ]
    return exact or wider


def _is_whole_run_of(run: CheckRun, program: str) -> bool:
    step = run.act.step
    return run.check != "format" and step.words[0] == program and not steps.selects_tests(step)


def is_partial(run: CheckRun) -> bool:
    """A folder of tests, such as `backend/tests`, may well be the whole suite."""
    step = run.act.step
    folder = any(word.rstrip("/").endswith(("/tests", "/test")) for word in step.arguments)
    return "test" in step.topics and steps.selects_tests(step) and not folder


def fair_counts(run: CheckRun) -> list[int]:
    """How many tests passed in a run, then other numbers that someone might fairly give for it."""
    output, passed = run.output, run.shown.passed
    partial = CUT in output or run.act.step.command.piped
    if not passed:  # go prints no count, and people count its subtests in many ways
        tests, subtests = f"\n{output}".count("\n--- PASS"), output.count("  --- PASS")
        if partial or not tests:
            return []
        return [tests, *range(tests + subtests + 1)] if subtests else [tests]
    by_file = map(int, pattern(r"\((\d{1,9}) tests?\)").findall(output))
    return [sum(passed), *passed, *by_file]


def since_last_edit(evidence: Evidence, runs: list[CheckRun]) -> list[CheckRun]:
    """The latest run, and those before it that saw the same code."""
    edit = next(
        (touch for touch in evidence.touches() if touch.done and touch.at < runs[0].act.at), None
    )
    start = edit.at if edit else 0
    if runs[0].act.at >= evidence.first:
        start = max(start, evidence.first)
    return [run for run in runs if run.act.at >= start]
