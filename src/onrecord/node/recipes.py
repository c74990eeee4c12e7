"""How a job's boxes are made, and with whom it shares what `setup` made."""

from msgspec.structs import replace

from onrecord.box.environment.recipe import Recipe
from onrecord.control.record import Record
from onrecord.control.state import CheckInRow, Run
from onrecord.ledger.arrivals import Role
from onrecord.node import enforcement
from onrecord.node.job import Job
from onrecord.tools import code, environments
from onrecord.tools.caller import Caller


def for_work(job: Job, base: str) -> Recipe:
    """`base` is the commit where the conversation began."""
    return replace(_recipe(job, job.record, job.run, base), on_setup=job.folder.report)


def for_tests(job: Job, checkin: CheckInRow, base: str) -> Recipe:
    """A node may not ask for files or variables. Its order gets those of the run that it did itself."""
    record, run = job.record, job.run
    if run.role is Role.NODE and checkin.run:
        earlier = job.caller.state.runs_of(checkin.run)
        own = [each for each in earlier if each.node == run.sender and each.position < run.position]
        if own:
            run, granted = own[-1], own[-1].record
            record = replace(
                record, mount=granted.mount, env=granted.env, env_values=granted.env_values
            )
    return _recipe(job, record, run, base)


def _recipe(job: Job, record: Record, run: Run, base: str) -> Recipe:
    trusted, owner = trust(job.caller, run)
    return Recipe(
        repo=job.caller.project,
        environment=environments.of_record(job.caller, record),
        base=base,
        trusted=trusted,
        owner=owner,
        run=run.conversation,
        at=job.context.mount,
        cwd=record.folder,
        hidden=enforcement.hidden(job.caller),
        memory=record.budget.memory_bytes,
        disk=record.budget.disk_bytes,
        on_box=job.attach_box,
    )


def trust(caller: Caller, run: Run) -> tuple[str | None, str]:
    """The commit whose `setup` may be shared, if it is not the base, and with whom.

    A base that is an earlier run's work is traced back to where a person began.
    """
    earliest = run
    while row := earliest.record.base and code.find_checkin(caller, earliest.record.base):
        earlier = caller.state.run(row.run) if row.run else None
        if earlier is None and row.sender == run.sender:
            break
        if earlier is None or earlier.position >= earliest.position:
            return None, run.conversation
        earliest = earlier
    if run.role not in (Role.ADMIN, Role.MEMBER) or earliest.sender != run.sender:
        return None, run.conversation
    owner = "" if run.role is Role.ADMIN else run.sender
    if earliest is run:
        return None, owner
    if earliest.record.base is None:
        return None, run.conversation
    return code.commit_of(caller, earliest.record.base), owner
