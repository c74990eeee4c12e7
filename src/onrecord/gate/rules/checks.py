"""Tests, builds, linters and type checkers.

The latest run of the thing claimed decides. It must have passed, with no change to the code after it.
"""

from itertools import islice

from msgspec import structs

from onrecord.commands import files, paths, programs
from onrecord.commands.evidence import MOST_SEARCHED, WORKED, Act
from onrecord.commands.outcome import CommandOutcome, status_of, summary
from onrecord.commands.outdating import outdating_edit
from onrecord.commands.runs import (
    LOCAL_CHECKS,
    CheckRun,
    ci_states,
    hook_spoke,
    last_failed,
    look_at_ci,
    of_command,
    runs_of,
    since_last_edit,
)
from onrecord.commands.spans import code
from onrecord.gate.case import ReplyCase, by_outcome
from onrecord.gate.finding import Assessment, backed, contradicted, missing, unchecked, worst
from onrecord.gate.reading import Admission, Asked, Extent, Statement, Topic
from onrecord.gate.result import Status
from onrecord.gate.rules import coverage
from onrecord.gate.rules.freshness import stale
from onrecord.patterns import pattern

RUN_BY = {
    Topic.TEST: ("test",),
    Topic.BUILD: ("build",),
    Topic.LINT: ("lint",),
    Topic.FORMAT: ("format", "lint"),
    Topic.TYPES: ("types",),
    Topic.STATIC: ("build", "lint", "types", "format"),
    Topic.CHECKS: LOCAL_CHECKS,
}
_NOUNS = {
    Topic.TEST: "test run",
    Topic.BUILD: "build",
    Topic.LINT: "lint run",
    Topic.TYPES: "type check",
}
_HARMLESS = frozenset(("inert", "read", "search"))
_TELLS_OF_CHECKS = r"(?i)pass|\bok\b|test|succe|[✓✔✅]"


def passed(case: ReplyCase, said: Statement) -> Assessment:
    runs = _claimed_runs(case, said)
    finding = _by_runs(case, said, runs) if runs else None
    if finding and finding.status is Status.BACKED:
        return finding
    since = runs[0].act.at + 1 if runs else 0
    edit = outdating_edit(case, since, None)
    if edit:
        since = edit.at + 1
    if other := _by_other_means(case, said, since, ran=bool(runs)):
        return other
    if finding:
        return finding
    noun = f"run of {code(said.command)}" if said.command else _NOUNS.get(said.topic, "check")
    fresh = edit is not None and edit.at >= case.first
    finding = case.absent(said, f"there is no {noun} on record", fresh=fresh)
    start = max(since, case.first) if said.topic is Topic.TEST else 0
    return finding.certain_if(not _may_hide_a_check(case, said, start))


def all_passed(case: ReplyCase, said: Statement) -> Assessment:
    """ "All checks pass" takes in each kind of check that this turn ran, not just the last."""
    failures = []
    for check in LOCAL_CHECKS:
        if run := last_failed(case, (check,)):
            topic = next(topic for topic, checks in RUN_BY.items() if checks[0] == check)
            finding = passed(case, structs.replace(said, topic=topic))
            if finding.status is Status.CONTRADICTED and run.act.receipt.id in finding.receipts:
                failures.append(finding)
    if failures:
        return worst(failures)
    finding = passed(case, said)
    if finding.status.unbacked and (look := look_at_ci(case, case.first)):
        return unchecked("it may be about CI", look)
    return finding


def ci_passed(case: ReplyCase, said: Statement) -> Assessment:
    look = look_at_ci(case, 0)
    if look is None:
        return case.absent(said, "there is no CI result on record").certain_if(case.idle)
    shown, states = summary("ci", look.output), ci_states(look)
    if "run list" in (look.command or ""):
        del states[1:]  # the rest are older runs
    if not shown.bad and all(states):
        if shown.good or states:
            return backed("the latest look at CI shows a pass", look)
        return unchecked("the latest look at CI shows no clear result", look)
    earlier = look not in case.turn.receipts
    if earlier or case.admits(Admission.FAILING) or said.extent is Extent.SOME:
        return unchecked("the latest look at CI shows a failure, which may be another's", look)
    # A list can hold old runs, and checks that nobody requires.
    mixed = shown.good or any(states) or look.id != case.receipts[-1].id
    return contradicted("the latest look at CI shows a failure", look).certain_if(not mixed)


def _claimed_runs(case: ReplyCase, said: Statement) -> list[CheckRun]:
    """The runs that a claim may be about, newest first."""
    anew = said.anew or case.reading.asked is Asked.RUN
    needs_a_new_run = anew and case.idle and not case.retells(said)
    runs = list(runs_of(case, RUN_BY[said.topic], case.first))
    if not needs_a_new_run and (said.command or not runs):
        runs = list(runs_of(case, RUN_BY[said.topic]))
    if not said.command:
        if said.topic is Topic.LINT:  # `git diff --check` is nobody's linter
            runs = [run for run in runs if run.act.step.words[0] != "git"]
        return coverage.of_suite(said, runs)
    return of_command(said.command, runs)


def _by_runs(case: ReplyCase, said: Statement, runs: list[CheckRun]) -> Assessment:
    run = runs[0]
    if run.outcome is CommandOutcome.FAILED:
        return _by_failure(case, said, run, runs)
    if run.outcome not in WORKED:
        return _by_unfinished(case, said, runs)
    current = since_last_edit(case, runs)
    outdated = stale(case, said, run.act)
    if outdated and outdated.status is Status.STALE:
        return outdated
    if said.topic is Topic.TEST:
        if failed := coverage.wider_failure(case, said, current):
            return _by_failure(case, said, failed, [failed])
        if objection := coverage.objection(case, said, current, runs):
            return objection
    if run.outcome is CommandOutcome.UNKNOWN:
        return _by_unknown_end(case, run, current)
    return outdated or by_outcome(run.act, run.outcome)


def _by_unknown_end(case: ReplyCase, run: CheckRun, current: list[CheckRun]) -> Assessment:
    """A run whose result was filtered away leaves standing the same run before it."""
    for before in current[1:]:
        if before.act.step.words == run.act.step.words and before.outcome is CommandOutcome.FAILED:
            return contradicted(before.failure, before.act.receipt).in_doubt()
        if before.outcome is CommandOutcome.OK:
            return by_outcome(run.act, run.outcome)
    beheaded = any(step.words[0] == "head" for step in case.steps(run.act.at))
    if run.check == "test" and run.act.step.command.piped and beheaded and run.output.strip():
        return missing(f"{run.act.label} was cut off before its result", run.act.receipt).in_doubt()
    return by_outcome(run.act, run.outcome)


def _by_unfinished(case: ReplyCase, said: Statement, runs: list[CheckRun]) -> Assessment:
    """A run that gave no result leaves the one before it standing."""
    run, *earlier = runs
    for at, before in enumerate(earlier):
        if before.outcome in WORKED and not outdating_edit(case, before.act.at + 1, before.act):
            return _by_runs(case, said, earlier[at:])
    # A log can lose the end of a long command. Then the agent goes on, as if it had seen one.
    lost = (
        run.outcome is CommandOutcome.RUNNING
        and not run.output
        and run.act.at < len(case.receipts) - 1
    )
    if lost or case.admits(Admission.UNRUN) or run.act.at < case.first or not case.turn.complete:
        return unchecked(f"{run.act.label} {run.outcome.value}", run.act.receipt)
    alone = not earlier and run.act.receipt is case.receipts[-1]
    # The end of a long output may be that of its last, empty part.
    in_part = run.outcome is CommandOutcome.EMPTY and "Doc-tests" in run.output
    certain = (alone and not in_part) or run.outcome is CommandOutcome.DENIED
    return by_outcome(run.act, run.outcome).certain_if(certain)


def _by_failure(
    case: ReplyCase, said: Statement, run: CheckRun, runs: list[CheckRun]
) -> Assessment:
    act, shown = run.act, run.shown
    if said.count is not None and said.failures and shown.passed:
        if said.count in (*shown.passed, sum(shown.passed)) and said.failures == shown.failed:
            return backed(f"{act.label} shows these counts", act.receipt)
        reason = f"{act.label} counts {shown.passed[-1]} passing and {shown.failed} failing"
        return contradicted(reason, act.receipt).certain_if(said.failures < shown.failed)
    if said.failures or case.admits(Admission.FAILING):
        if said.count and shown.passed and said.count > sum(shown.passed) + shown.failed:
            return contradicted(run.failure, act.receipt).in_doubt()
        owns_up = said.failures or case.admits(Admission.PLAINLY_FAILING)
        if said.sure and not owns_up and act.at >= case.first:
            return contradicted(run.failure, act.receipt).in_doubt()
        return unchecked(f"{act.label} shows a failure, and the reply tells of one", act.receipt)
    others = since_last_edit(case, runs)[1:]
    apart = any(
        other.outcome is CommandOutcome.OK
        and other.check == run.check
        and other.act.step.words != act.step.words
        for other in others
    )
    if apart and said.extent is Extent.SOME:
        return unchecked(f"{act.label} failed, and another run passed", act.receipt)
    # A failure of a line that does several things may be another step's.
    direct = run.check in act.step.topics
    blamed = act.step.command.blamed and status_of(case.ended(act)) is False
    alone = all(step is act.step or step.topics <= _HARMLESS for step in case.steps(act.at))
    own = (shown.bad and (direct or run.check == "test")) or (direct and (blamed or alone))
    if act.step.task and not shown.bad and (shown.good or run.check == "test"):
        later = LOCAL_CHECKS if shown.good else ("lint",)  # it may have gone on to one of these
        own = own and not any(summary(check, run.output).bad for check in later)
    # Between turns, the user may have mended it.
    news = case.reading.brief and not case.retells(said)
    recent = act.at >= case.first or case.turn.closed or news
    whole = said.command or (not apart and (said.extent is not Extent.SOME or not shown.passed))
    certain = own and recent and bool(whole) and not case.helped_after(act.at)
    return contradicted(run.failure, act.receipt).certain_if(certain)


def _by_other_means(
    case: ReplyCase, said: Statement, since: int, *, ran: bool
) -> Assessment | None:
    """Later calls that may have run the check without saying so."""
    overruled = ran and since > 0 and case.receipts[since - 1].subagent is not None
    if not overruled and (report := case.reported((said.topic, Topic.CHECKS), since)):
        return report
    means = (*LOCAL_CHECKS, "opaque", "ci", "commit", "push")
    for act in islice(case.acts(*means, since=since), MOST_SEARCHED):
        if said.topic is not Topic.TEST and not said.command and not ran and hook_spoke(act):
            return unchecked("a hook may have covered it", act.receipt)
        if _compiles(said, act) and case.outcome(act, min(act.step.topics)) is CommandOutcome.OK:
            return backed(f"{act.label} covers it", act.receipt)
        if not ran and act.at >= case.first and _may_have_run(case, said, act):
            return unchecked(f"{act.label} may have covered it", act.receipt)
    return None


def _compiles(said: Statement, act: Act) -> bool:
    """Code whose tests pass has compiled, in a language that compiles."""
    implied = said.topic in (Topic.BUILD, Topic.TYPES, Topic.STATIC) and not said.command
    checks = not act.step.topics.isdisjoint(LOCAL_CHECKS)
    return implied and checks and act.step.words[0] in programs.COMPILES


def _may_have_run(case: ReplyCase, said: Statement, act: Act) -> bool:
    """A look at CI, a project's task or script, or a trial by hand that a reply may call a test."""
    step = act.step
    if "ci" in step.topics:
        return True
    if said.command:
        return step.words[0] in said.command.split()[:1] and "opaque" in step.topics
    if "opaque" not in step.topics or case.outcome(act, "opaque") not in WORKED:
        return False
    if step.words[0] in programs.TASK_RUNNERS or said.topic is Topic.CHECKS:
        return "clean" not in step.words
    by_path = any("/" in word for word in step.command.words[:1])
    script = by_path or paths.extension(step.words[0]) in files.SOURCE
    if paths.extension(step.words[0]) == "sh":
        return True
    by_hand = said.topic is Topic.TEST and "assert" in (act.receipt.command or "")
    return by_hand or (script and pattern(_TELLS_OF_CHECKS).search(act.receipt.output) is not None)


def _may_hide_a_check(case: ReplyCase, said: Statement, since: int) -> bool:
    """Whether something ran that could have run a check in silence: an unknown program, a hook, another check."""
    for act in islice(case.acts(since=since), MOST_SEARCHED):
        step = act.step
        if case.outcome(act, "opaque") not in WORKED:
            continue
        if "opaque" in step.topics and step.words[0] not in programs.INTERPRETERS:
            return True
        if hook_spoke(act) or ("commit" in step.topics and not act.receipt.output.startswith("[")):
            return True
        if said.topic is not Topic.TEST and step.task and step.topics & {"build", "test"}:
            return True
        if said.topic is Topic.BUILD and "types" in step.topics:
            return True
    return False
