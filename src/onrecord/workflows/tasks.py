"""Which task a node runs for a record."""

from onrecord.control.messages import Outcome
from onrecord.node.job import Ending, Job


def for_any_record(job: Job) -> Ending:
    # This is where a job's thread enters. Commands that only read never load a runner or a check.
    if job.record.terminal:
        reason = "It has no terminal. Start a session with `onrecord claude` or `onrecord codex`."
        return Ending(Outcome.FAILED, reason)
    job.begun = bool(job.record.battery or job.run.gives_verdicts)  # a conversation says so itself
    if job.record.battery:
        from onrecord.battery import attempt

        return attempt.make(job)
    if job.run.gives_verdicts:
        from onrecord.node import judging

        return judging.judge(job)
    from onrecord.node import conversation

    return conversation.converse(job)
