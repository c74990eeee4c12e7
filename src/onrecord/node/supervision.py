"""The watch on a live run: what ends it, and when it has something to hear."""

import threading
import time

from onrecord.control.messages import Outcome
from onrecord.control.table import Action, Fact, action_for, facts_that
from onrecord.node import enforcement
from onrecord.node.job import Job


def review(job: Job) -> None:
    """End a live job, or wake it, if the table says so."""
    if job.deadline is None or job.ending:
        return
    run = job.caller.state.run(job.run.id) or job.run
    breach = enforcement.breach(job)
    facts = facts_that(
        {
            Fact.RUNNING_HERE: True,
            Fact.ENDED: not run.open,
            Fact.BREACHED: breach,
            Fact.STOP_ASKED: run.stopped_by,
            Fact.OVERDUE: time.monotonic() >= job.deadline,
            Fact.HEARD: run.listens and job.upcoming(),
        }
    )
    match action_for(facts):
        case Action.DROP:
            job.end(Outcome.LOST, "The run had already been answered.")
        case Action.UNENFORCE:
            job.end(Outcome.UNENFORCED, breach or "")
        case Action.STOP:
            job.end(Outcome.STOPPED, f"Stopped by {run.stopped_by}.")
        case Action.TIME_OUT:
            _time_out(job)
        case Action.DELIVER:
            job.nudge()


def keep_wall(job: Job, over: threading.Event) -> None:
    """On a thread of its own, and reading nothing: the wall must hold while the hub is silent or the disk is full."""
    while not over.wait(max((job.deadline or 0) - time.monotonic(), 0.05)):
        if job.deadline and time.monotonic() >= job.deadline:
            _time_out(job)
            return


def _time_out(job: Job) -> None:
    job.end(Outcome.TIMEOUT, f"It reached its wall of {job.record.budget.wall}.")
