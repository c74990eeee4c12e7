"""Records that write verdicts: a command as `ci`, and the witness as `audited`.

One with `judges` does so once. One that hears others does so for each check-in that it hears, until it is ended.
"""

from msgspec.structs import replace

from onrecord import agents, config, personal, text, verdicts
from onrecord.agents.question import Question
from onrecord.audit.testrun import judge_change
from onrecord.box.workspace.snapshot import parent_if_snapshot
from onrecord.control.messages import Outcome
from onrecord.control.record import AGENTS
from onrecord.control.state import CheckInRow, short
from onrecord.errors import BadInput, OnrecordError
from onrecord.node import deliveries, recipes, subscriptions
from onrecord.node.job import Ending, Job
from onrecord.node.run_folder import PendingSend
from onrecord.tools import code, show
from onrecord.tools.details import Details
from onrecord.turn import Kind, Receipt, Source, State
from onrecord.witness.report import Report, TestRun, UserTurn, WitnessVerdict


def judge(job: Job) -> Ending:
    """The task for a record that writes verdicts."""
    if job.record.judges:
        return _judge(job, job.record.judges, job.record.base, number=1)
    number, reply = 0, ""
    while event := job.receive():
        number += 1
        reply = _judge(job, event.hash, None, number).reply or reply
        job.flush()
    return Ending(Outcome.DONE, reply=reply)


def _judge(job: Job, name: str, base: str | None, number: int) -> Ending:
    checkin = job.caller.state.checkin(name)
    if checkin is None:
        raise BadInput(f"There is no check-in {short(name)}.")
    examine = _audit if job.record.runner == "witness" else _test
    found = examine(job, checkin, base)
    if job.ending and job.ending.outcome is not Outcome.TIMEOUT:
        return job.ending  # an interrupted check says nothing of the work
    if found.report:
        tag = verdicts.tag(name, verdicts.AUDITED, found.report.verdict)
        reply = found.report.summary
    else:
        assert found.trial
        tag = verdicts.tag(name, verdicts.CI, found.trial.result)
        reply = f"ci {found.trial.result} on {short(name)}"
        found = replace(found, receipts=(_receipt(found.trial, number),))
    job.note_turn(replace(found, request=f"Check-in {name}", reply=reply), judged=name, heard=name)
    signed = (job.as_agent().build(tag),)
    job.queue(job.own(signed, node_may_send=False) if job.run.account else PendingSend(signed))
    failed = found.trial and found.trial.result != "pass"
    return Ending(Outcome.FAILED if failed else Outcome.DONE, reason=reply, reply=reply)


def _commits_compared(job: Job, checkin: CheckInRow, base: str | None) -> tuple[str, str]:
    before = code.commit_of(job.caller, base) if base else code.before(job.caller, checkin)
    return before, code.commit_of(job.caller, checkin.hash)


def _test(job: Job, checkin: CheckInRow, base: str | None) -> Details:
    record = job.record
    try:
        before, after = _commits_compared(job, checkin, base)
        command = deliveries.objective(job.caller, record, after)
        recipe = recipes.for_tests(job, checkin, before)
        must_pass = _was_asked_to_pass(job, checkin)
        tests = judge_change(
            recipe, after, command, wall=record.budget.seconds, must_pass=must_pass
        )
    except OnrecordError as error:
        return Details(trial=TestRun(command=record.title, result="error", output=str(error)))
    finally:
        job.detach_box()
    return Details(trial=tests.result, base_trial=tests.base, test_changes=tests.changes)


def _was_asked_to_pass(job: Job, checkin: CheckInRow) -> bool:
    """By the words that the witness is about to judge this check-in by."""
    from onrecord.witness import asks_for_passing_tests

    ordered = job.caller.state.ordered_verdicts(checkin.hash)
    return any(asks_for_passing_tests(run.record.words) for run in ordered if run.record.words)


def _audit(job: Job, checkin: CheckInRow, base: str | None) -> Details:
    from onrecord.audit.witness import audit

    repo, record = job.caller.project, job.record
    try:
        before, after = _commits_compared(job, checkin, base)
        asked = deliveries.objective(job.caller, record, after)
        words = record.words or ((UserTurn(asked),) if asked.strip() else ())
        _, tests = show.evidence(job.caller, checkin.hash)
        settings = _whom_to_ask(job, checkin, before)
        refusal = _borrowing(job, settings)
        report = audit(
            repo,
            before,
            after,
            words,
            trial=tests.result if tests else None,
            base_trial=tests.base if tests else None,
            test_changes=tests.changes if tests else None,
            settings=config.WitnessSettings() if refusal else settings,
            committed=parent_if_snapshot(repo.run("cat-file", "commit", before)),
            on_box=job.attach_box,
        )
        if refusal:
            report = replace(
                report, unchecked=(*report.unchecked, f"No model was asked. {refusal}")
            )
    except OnrecordError as error:
        reason = text.one_line(str(error), 400)
        verdict = WitnessVerdict.INSUFFICIENT_GROUND_TRUTH
        report = Report(
            verdict=verdict, summary=f"Nothing was compared. {reason}", unchecked=(reason,)
        )
    return Details(report=report)


def _whom_to_ask(job: Job, checkin: CheckInRow, before: str) -> config.WitnessSettings:
    """The model that the settings name; or else, for an agent's work, that agent's own."""
    repo = job.caller.project
    chosen = personal.settings(repo.root, repo.file(before, config.FILE_NAME)).witness
    name = job.record.model or chosen.model
    run = job.caller.state.run(checkin.run) if checkin.run else None
    if run and run.record.runner in AGENTS and chosen.runner in (None, run.record.runner):
        record = run.record
        command = (str(record.program), *record.arguments) if record.runner == "acp" else ()
        return config.WitnessSettings(record.runner, name or record.model, command)
    return config.WitnessSettings(chosen.runner, name, chosen.command)


def _borrowing(job: Job, settings: config.WitnessSettings) -> str | None:
    """Why the witness may not use this node's subscription, which the agent program would spend unasked."""
    runner = (settings.runner or "").strip().lower()
    if runner not in agents.AGENTS or subscriptions.is_owners(job.caller, job.run):
        return None
    question = Question(
        instructions="", material="", schema={}, model=settings.model, command=settings.command
    )
    try:
        return subscriptions.refusal(job.caller, agents.question_route(runner, question))
    # The witness meets the same error before it sends anything, and reports it.
    except OnrecordError:
        return None


def _receipt(trial: TestRun, number: int) -> Receipt:
    return Receipt(
        id=f"r{number}",
        kind=Kind.SHELL,
        state=State.UNKNOWN if trial.exit_code is None else State.EXITED,
        source=Source.OBSERVED,
        command=trial.command,
        exit_code=trial.exit_code,
        output=trial.output,
    )
