"""Tests, builds, linters and type checkers.

The latest relevant run decides. It must have succeeded, cover what is claimed, agree with any count, and have no edit
to the code after it.
"""

from collections.abc import Iterator
from itertools import islice

from onrecord.commands import files, paths, programs, steps
from onrecord.commands.outcome import Outcome, summary
from onrecord.gate.evidence import Act
from onrecord.gate.result import Status
from onrecord.gate.rules.common import Case, absent, by_outcome, by_report
from onrecord.gate.rules.freshness import outdating_edit, stale
from onrecord.gate.rules.scope import MOST_RUNS, other_count, other_tests
from onrecord.gate.said import Finding, Said, found
from onrecord.gate.vocabulary import english
from onrecord.patterns import pattern
from onrecord.turn import Source

_RUN_BY = {
    "test": ("test",),
    "build": ("build",),
    "lint": ("lint",),
    "types": ("types",),
    "check": ("test", "build", "lint", "types", "ci"),
    "ci": ("ci", "test"),
}
_MAY_RUN_ANY = frozenset(("check", "opaque", "commit", "push"))
_NOUNS = {
    "test": "test run",
    "build": "build",
    "lint": "lint run",
    "types": "type check",
    "ci": "CI result",
}
_TELLS_OF_A_HOOK = r"(?i)(?:commit|git|husky)[- ]hook|pre-commit|hooks? (?:ran|pass)"
_TELLS_OF_CHECKS = r"(?i)pass|\bok\b|test|succe|[✓✔✅]"
Run = tuple[Act, str]


def judge(case: Case, said: Said) -> Finding | None:
    runs = _runs(case, said)
    latest = next(runs, None)
    if latest and latest[0].at < case.first and case.asks_to_run(said.topic) and not said.recap:
        latest = None  # the user asked for a new run
    finding = _by_run(case, said, latest, runs) if latest else None
    if (
        finding
        and not finding.status.unbacked
        and said.topic == "check"
        and (failed := _left_failing(case, said))
    ):
        return failed
    if finding and finding.status is Status.BACKED:
        return finding
    if latest and not said.firm and latest[0].at < case.first:
        return None
    since = latest[0].at + 1 if latest else 0
    edit = outdating_edit(case, since, None)
    other = _by_other_means(case, said, max(since, edit.at + 1 if edit else 0), latest)
    if other or finding:
        return other or finding
    noun = _NOUNS.get(said.topic, "check")
    return absent(
        case,
        said,
        f"there is no {noun} on record",
        needs_this_turn=bool(edit and edit.at >= case.first),
    )


def _left_failing(case: Case, said: Said) -> Finding | None:
    """ "All checks pass" takes in each kind of check that this turn ran, not just the last."""
    if (
        not ((said.firm or said.opening) and said.success)
        or said.command
        or case.owned_up
        or "except" in case.turn.reply
    ):
        return None
    for topic in ("test", "build", "lint", "types"):
        act = next(case.acts(topic, "check", since=case.first), None)
        if act and case.outcome(act, topic) is Outcome.FAILED:
            finding = judge(case, Said(topic=topic))
            if finding and finding.status is Status.CONTRADICTED:
                return finding
    return None


def _runs(case: Case, said: Said) -> Iterator[Run]:
    """The runs that the claim may be about, newest first: those that it names, if any ran."""
    runs = islice(_all_runs(case, said), MOST_RUNS)
    if not (said.command or said.near or said.count):
        return runs
    listed = list(islice(runs, 1))
    if listed:  # a run from before the last edit counts only if it is the latest
        edit = outdating_edit(case, 0, listed[0][0])
        listed = list(islice(_all_runs(case, said, edit.at if edit else 0), MOST_RUNS)) or listed
    wanted = next((step.words for step in steps.steps_of(said.command)[::-1]), ())
    exact = [run for run in listed if run[0].step.words == wanted] or [
        run for run in listed if _is_named(case, run[0], wanted, said)
    ]
    if exact and (
        exact[0] is listed[0] or not outdating_edit(case, exact[0][0].at + 1, exact[0][0])
    ):
        return iter(exact if said.command or said.near else listed[listed.index(exact[0]) :])
    return iter(listed)


def _is_named(case: Case, act: Act, wanted: tuple[str, ...], said: Said) -> bool:
    if wanted:
        return act.step.words[0] == wanted[0] and set(wanted) <= set(act.step.words)
    if said.near:
        return any(word in part for word in said.near for part in act.step.words[:20])
    later = next(case.acts("test"), act)
    differs = later.step.words != act.step.words and (
        not said.whole and case.outcome(later, "test") is not Outcome.FAILED
    )
    return (later.step is act.step or differs) and said.count in summary(
        "test", case.ended(act).output
    ).passed


def _all_runs(case: Case, said: Said, since: int = 0) -> Iterator[Run]:
    topics = _RUN_BY[said.topic]
    quoted = steps.steps_of(said.command) if said.command else ()
    formats = not english.FORMATTERS.isdisjoint(said.near) or any(
        "format" in step.topics for step in quoted
    )
    for act in case.acts(since=since):
        step = act.step
        topic = next((topic for topic in topics if topic in step.topics), None)
        if topic == "lint" and step.words[0] == "git" and not said.command and said.topic == "lint":
            continue  # `git diff --check` is nobody's linter
        if topic or (formats and "format" in step.topics):
            yield act, topic or "lint"
        elif (step.task or not _MAY_RUN_ANY.isdisjoint(step.topics)) and (
            topic := _run_inside(case, act, topics)
        ):
            yield act, topic


def _run_inside(case: Case, act: Act, topics: tuple[str, ...]) -> str | None:
    """A check that a script, a task or a commit's hook ran, known by its summary or its echoed command."""
    if act.step.words[0] in programs.INTERPRETERS:
        return None  # code written on the command line can print anything
    if any(not other.topics.isdisjoint(topics) for other in case.steps(act.at)[:50]):
        return None  # the output is that other step's
    output = case.ended(act).output
    echoed = (
        pattern(r"^(?:\[[\w:-]{1,40}\] )?[$>] (\w.{1,200})").findall(output)[:20]
        if "$ " in output or "> " in output
        else []
    )
    ran = {topic for line in echoed for step in steps.steps_of(line) for topic in step.topics}
    shown = (
        topic
        for topic in topics
        if topic in ran or (told := summary(topic, output)).good or told.bad
    )
    return next(shown, topics[0] if "check" in act.step.topics else None)


def _by_run(case: Case, said: Said, latest: Run, earlier: Iterator[Run]) -> Finding:
    act, topic = latest
    outcome = case.outcome(act, topic)
    if (
        outcome is Outcome.UNKNOWN
        and said.success
        and (failed := _failed_just_before(case, act, topic))
    ):
        act, outcome = failed, Outcome.FAILED
    if not said.success and outcome is not Outcome.DENIED:
        outcome = Outcome.OK
    if outcome is Outcome.FAILED:
        return _by_failure(case, said, act, topic)
    if outcome not in (Outcome.OK, Outcome.UNKNOWN):
        return _by_unfinished(case, said, act, outcome, earlier)
    outdated = stale(case, said, act)
    if outdated and outdated.status is Status.STALE:
        return outdated
    if topic == "test" and said.topic == "test":
        current = (
            [act, *_since_last_edit(case, act, earlier)]
            if said.whole or said.count or not said.part
            else [act]
        )
        if (
            objection := other_tests(case, said, act)
            or _scope(case, said, current)
            or other_count(case, said, current)
        ):
            return objection
    if outdated:
        return outdated
    return (
        by_outcome(act, outcome)
        if said.success
        else found(Status.BACKED, f"{act.label} ran", act.receipt)
    )


def _failed_just_before(case: Case, act: Act, topic: str) -> Act | None:
    """Running a failed check again through `grep`, with nothing changed, does not make it pass."""
    before = next((run for run in case.acts(topic, since=case.first) if run.at < act.at), None)
    if not (
        before
        and before.step.words == act.step.words
        and act.step.command.piped
        and act.receipt.output.strip()
    ):
        return None
    if any(touch.at <= act.at for touch in case.touches(before.at + 1)) or before.at < act.at - 2:
        return None
    return before if case.outcome(before, topic) is Outcome.FAILED else None


def _by_unfinished(
    case: Case, said: Said, act: Act, outcome: Outcome, earlier: Iterator[Run]
) -> Finding:
    """A run that gave no result leaves the one before it standing."""
    for before, topic in earlier:
        ended = case.outcome(before, topic)
        if ended is Outcome.OK and not outdating_edit(case, before.at + 1, before):
            return _by_run(case, said, (before, topic), iter(()))
        if ended not in (Outcome.KILLED, Outcome.DENIED):
            break
    if outcome is Outcome.RUNNING and act.at < case.first and act.receipt.source is Source.LOG:
        return found(Status.UNCHECKED, f"the end of {act.label} is not on record", act.receipt)
    return by_outcome(act, outcome)


def _by_failure(case: Case, said: Said, act: Act, topic: str) -> Finding:
    shown = summary(topic, case.ended(act).output)
    counts = f" ({shown.failed} failing)" if shown.failed else ""
    if said.count is not None and shown.passed and (said.failures or "test" in case.owned_up):
        if said.count in (*shown.passed, sum(shown.passed)) and said.failures in (
            None,
            shown.failed,
        ):
            return stale(case, said, act) or found(
                Status.BACKED, f"{act.label} shows these counts", act.receipt
            )
        if not said.part:
            return found(
                Status.CONTRADICTED,
                f"{act.label} counts {shown.passed[-1]} passing{counts}",
                act.receipt,
            )
    if said.failures or topic in case.owned_up or (said.topic == "check" and case.owned_up):
        return found(
            Status.UNCHECKED,
            f"{act.label} shows a failure, and the reply tells of one",
            act.receipt,
        )
    if (
        said.command
        and shown.good
        and len(act.step.words) > len(steps.steps_of(said.command)[-1].words)
    ):
        return found(
            Status.UNCHECKED, f"{act.label} ran more than this, and a part passed", act.receipt
        )
    if "check" in act.step.topics and topic not in act.step.topics and not shown.bad:
        others = (summary(other, act.receipt.output).bad for other in _RUN_BY["check"])
        if said.topic != "check" and any(others):
            return found(Status.UNCHECKED, f"{act.label} failed at another check", act.receipt)
    return found(Status.CONTRADICTED, f"{act.label} shows a failure{counts}", act.receipt)


def _since_last_edit(case: Case, act: Act, earlier: Iterator[Run]) -> list[Act]:
    runs: list[Act] = []
    for before, _ in earlier:
        if before.at < case.first <= act.at or outdating_edit(case, before.at + 1, before):
            break
        runs.append(before)
    return runs


def _scope(case: Case, said: Said, current: list[Act]) -> Finding | None:
    """A few tests passing does not show that all do."""
    act = current[0]
    if said.part or said.command or not steps.selects_tests(act.step):
        return None
    whole = next((run for run in current if not steps.selects_tests(run.step)), None)
    if whole is None:
        if not said.whole:
            return None
        before = (
            run
            for run in case.acts("test", "check", since=case.first)
            if not steps.selects_tests(run.step)
        )
        if any(case.outcome(run, "test") is Outcome.OK for run in islice(before, 1)):
            return found(
                Status.UNCHECKED, "only some tests ran again after the last edit", act.receipt
            )
        return found(Status.MISSING, f"{act.label} ran only some of the tests", act.receipt)
    changed = any(touch.at > whole.at for touch in islice(case.touches(whole.at + 1), 1))
    if said.success and not changed and case.outcome(whole, "test") is Outcome.FAILED:
        return _by_failure(case, said, whole, "test")
    return None


def _by_other_means(case: Case, said: Said, since: int, latest: Run | None) -> Finding | None:
    """Later calls that may have run the check without saying so."""
    seen = latest is not None and latest[0].receipt.subagent is not None
    if not seen and (report := by_report(case, (*_RUN_BY[said.topic], "check"), since)):
        return report
    for act in islice(
        case.acts("test", "build", "lint", "types", "opaque", "api", "read", "commit", since=since),
        200,
    ):
        if _may_have_run(case, said, act, latest is not None):
            return found(Status.UNCHECKED, f"{act.label} may have covered it", act.receipt)
        if status := _implied(case, said, act, latest is not None):
            reason = "covers it" if status is Status.BACKED else "may have covered it"
            return found(status, f"{act.label} {reason}", act.receipt)
    return None


def _may_have_run(case: Case, said: Said, act: Act, has_run: bool) -> bool:
    """A look at CI, a task of unknown content, or a trial by hand that the reply may call a test."""
    step = act.step
    if "commit" in step.topics:
        hooked = (
            "--no-verify" not in step.words
            and pattern(_TELLS_OF_A_HOOK).search(case.turn.reply) is not None
        )
        return hooked and act.at >= case.first and case.outcome(act, "commit") is Outcome.OK
    if step.words[0] in ("gh", "glab"):
        asked = " ".join(word for word in step.words[:8] if " " not in word)
        asks_ci = pattern("(?i)check-?r|checks|statusCheck|/status|/actions").search(asked[:300])
        return bool(asks_ci) and (said.topic in ("ci", "check") or not has_run)
    if step.topics != {"opaque"} or has_run or act.at < case.first or said.command:
        return False
    if case.outcome(act, "opaque") not in (Outcome.OK, Outcome.UNKNOWN):
        return False
    by_hand = said.topic == "check" or (said.topic == "test" and said.part and not said.near)
    script = step.words[0] in programs.TASK_RUNNERS or (
        paths.extension(step.words[0]) in files.SOURCE
        and not said.whole
        and (
            paths.extension(step.words[0]) == "sh"
            or bool(pattern(_TELLS_OF_CHECKS).search(act.receipt.output))
        )
    )
    return by_hand or script or (said.topic == "test" and "assert" in (act.receipt.command or ""))


def _implied(case: Case, said: Said, act: Act, has_run: bool) -> Status | None:
    """What one check shows of another: code whose tests pass has compiled."""
    step, topic = act.step, said.topic
    own = next((own for own in _RUN_BY["check"] if own in step.topics), topic)
    if own == topic or (said.command and not has_run):
        return None
    if case.outcome(act, own) not in (Outcome.OK, Outcome.UNKNOWN):
        ran = topic == "build" and own == "test" and step.words[0] in programs.COMPILES
        ran = ran and ("test" in case.owned_up or "error: test failed" in act.receipt.output)
        return Status.UNCHECKED if ran else None
    if topic in ("build", "types"):
        if step.words[0] in programs.COMPILES:
            return Status.BACKED
        if said.command or any("css" in word for word in step.words[:4]):
            return None
        scripts = step.words[0] in ("npm", "yarn", "pnpm", "bun")
        apart = own == "test" or (
            own == "lint" and (topic == "build" or has_run or "lint" in case.turn.reply.lower())
        )
        return Status.UNCHECKED if step.task and not (scripts and apart) else None
    return (
        Status.UNCHECKED
        if topic == "lint"
        and own == "types"
        and not has_run
        and "type" not in case.turn.reply.lower()
        else None
    )
