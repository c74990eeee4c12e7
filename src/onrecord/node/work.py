"""What a job's thread does: claim, work, respond. Whatever goes wrong in between becomes the response."""

from msgspec.structs import replace

from onrecord.control.messages import Outcome
from onrecord.ledger.arrivals import Role
from onrecord.node import enforcement
from onrecord.node.job import Ending, Job, Task
from onrecord.node.run_folder import PendingSend, Progress
from onrecord.tools import details
from onrecord.tools.details import Details
from onrecord.tools.sending import verdict_order
from onrecord.turn import State

_ATTEMPTS = 3  # at one verdict, in case the tests are what brings the node down


def perform(job: Job, task: Task) -> None:
    if not job.start():
        return
    try:
        ending = task(job)
    except Exception as error:
        ending = Ending.after(error)
    job.detach_box()
    if job.context.standing and job.context.closing.is_set() and not (job.begun or job.has_unsent):
        job.hand_back()
        return
    if job.ending:  # it was ended from outside, and that is the cause
        ending = replace(ending, outcome=job.ending.outcome, reason=job.ending.reason)
    elif breach := enforcement.breach(job):  # it may have happened since the node last looked
        ending = replace(ending, outcome=Outcome.UNENFORCED, reason=breach)
    _finish(job, ending)


def disown(job: Job) -> None:
    """Answer for a record whose command died before claiming it. Nobody else has that command's environment."""
    reason = (
        "The command that sent it ended before it began. Nothing ran; send it anew if you want it."
    )
    if job.start():
        job.finish(Ending(Outcome.LOST, reason))


def recover(job: Job) -> None:
    """Answer for a run whose process died. It is never started again."""
    job.caller.sync()
    run = job.caller.state.run(job.run.id)
    if run is None or not run.open:
        return
    job.take_over(run)
    if kept := job.folder.kept():
        job.deliver(kept)
        return
    turns = job.caller.state.turns(run.conversation)
    known = {
        receipt.id
        for row in turns
        for receipt in details.load(job.caller.ledger, row.end.details).receipts
    }
    seen = {
        receipt.id: receipt
        for receipt in Progress(job.context.folder, run.id).news()
        if receipt.id not in known
    }
    receipts = tuple(
        replace(each, state=State.UNKNOWN) if each.state is State.RUNNING else each
        for each in seen.values()
    )
    if run.record.terminal:
        from onrecord.node import terminal

        if ending := terminal.salvage(job, receipts):
            _finish(job, ending)
            return
    if receipts:
        base = job.caller.state.base_of(run.conversation) or run.record.base
        job.note_turn(
            Details(request=run.record.title, receipts=receipts), gate="unchecked", base=base
        )
    reason = "Its node crashed or was killed. It is not run again; send it anew if you want it."
    _finish(job, Ending(Outcome.LOST, reason))


def _finish(job: Job, ending: Ending) -> None:
    """A standing node that went down while testing or auditing orders that verdict anew: nobody else could."""
    run, state = job.run, job.caller.state
    shut_down = ending.outcome is Outcome.STOPPED and job.context.closing.is_set()
    went_down = shut_down or ending.outcome is Outcome.LOST
    if went_down and job.context.standing and run.role is Role.NODE and not job.has_unsent:
        alike = [
            each
            for each in state.ordered_verdicts(run.record.judges)
            if each.record.runner == run.record.runner
        ]
        if len(alike) < _ATTEMPTS and not any(each.stopped_by for each in alike):
            job.queue(PendingSend((verdict_order(job.caller, run.record, run.place),)))
    job.finish(ending)
