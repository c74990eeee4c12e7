"""What a job's thread does: claim, work, respond. Whatever goes wrong in between becomes the response."""

from msgspec.structs import replace

from onrecord.control.messages import Outcome
from onrecord.errors import OnrecordError
from onrecord.ledger.arrivals import Role
from onrecord.node import enforcement
from onrecord.node.job import Ending, Job
from onrecord.node.run_folder import PendingSend, Progress
from onrecord.tools import details
from onrecord.tools.details import Details
from onrecord.tools.sending import verdict_order
from onrecord.turn import State

_ATTEMPTS = 3  # at one verdict, in case the tests are what brings the node down


def perform(job: Job) -> None:
    if not job.start():
        return
    try:
        if job.record.battery:
            from onrecord.battery import attempt

            ending = attempt.make(job, job.record.battery)
        elif job.run.gives_verdicts:
            from onrecord.node import judging

            ending = judging.judge(job)
        else:
            from onrecord.node.conversation import Conversation

            ending = Conversation(job).run()
    except (OnrecordError, OSError) as error:
        ending = Ending(Outcome.FAILED, str(error))
    except Exception as error:  # a fault of ours must still end in a response
        import traceback

        place = traceback.extract_tb(error.__traceback__)[-1]
        ending = Ending(
            Outcome.FAILED, f"A fault in onrecord, in {place.name}, line {place.lineno}: {error!r}"
        )
    job.box = None
    if not job.ending and (
        breach := enforcement.breach(job)
    ):  # it may have happened since the node last looked
        ending = Ending(Outcome.UNENFORCED, breach)
    _finish(job, job.ending or ending)


def recover(job: Job) -> None:
    """Answer for a run whose process died. It is never started again."""
    job.caller.sync()
    run = job.caller.state.run(job.run.id)
    if run is None or not run.open:
        return
    job.claim = run.claim
    if kept := job.desk.kept():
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
        for receipt in Progress(job.site.folder, run.id).news()
        if receipt.id not in known
    }
    if seen:
        receipts = (
            replace(each, state=State.UNKNOWN) if each.state is State.RUNNING else each
            for each in seen.values()
        )
        base = turns[0].end.base if turns else run.record.base
        job.note_turn(
            Details(request=run.record.title, receipts=tuple(receipts)), gate="unchecked", base=base
        )
    reason = "Its node crashed or was killed. It is not run again; send it anew if you want it."
    _finish(job, Ending(Outcome.LOST, reason))


def _finish(job: Job, ending: Ending) -> None:
    """A standing node that went down while testing or auditing orders that verdict anew: nobody else could."""
    run, state = job.run, job.caller.state
    went_down = ending.outcome is Outcome.LOST or (
        ending.outcome is Outcome.STOPPED and job.site.closing.is_set()
    )
    if went_down and job.site.standing and run.role is Role.NODE and not job.unsent:
        alike = [
            each
            for each in state.ordered_verdicts(run.record.judges)
            if each.record.runner == run.record.runner
        ]
        if len(alike) < _ATTEMPTS and not any(each.stopped_by for each in alike):
            job.unsent.append(PendingSend((verdict_order(job.caller, run.record, run.place),)))
    job.finish(ending)
