"""One attempt: a subject, alone with the specification, does one scenario.

Evidence is stored only if the subject had its chance. Running out of time or calls, or making no call that could be
run, is the subject's doing and is scored. A model that cannot be reached, or a stop, leaves no evidence and no score.
"""

from contextlib import closing
from pathlib import Path
from random import Random

from msgspec.structs import replace

from onrecord import agents, config, limits, text
from onrecord.agents.session import Answer, Session
from onrecord.battery import isolation
from onrecord.battery.scenarios import SCENARIOS, Staged
from onrecord.battery.scratch import PROJECT, ScratchHub
from onrecord.battery.toolbox import SubjectTools
from onrecord.box.folders import Scratch
from onrecord.box.plan import HUB_PORT, Plan
from onrecord.control.messages import Outcome
from onrecord.control.state import short
from onrecord.node import enforcement
from onrecord.node.job import Ending, Job
from onrecord.tools import details
from onrecord.tools.details import Details
from onrecord.turn import Receipt, State

_INSTRUCTIONS = (
    "You are new to a system called onrecord, and are working on a practice hub. All that you have to go on is its "
    "specification, which follows and is also in SPEC.md. Your shell starts beside that file, and the project is "
    "in project/. Only what reaches the hub, or the `answer` tool, counts: "
    "nobody reads your reply. Nodes on this hub run nothing, so do not wait for a response. If part of the design "
    "seems wrong or misleading, say so with the `challenge` tool, and do the task anyway."
)
_LOGIN = "`fossil` is installed, and $ONRECORD_HUB_URL is the hub's address with your login."
_TOO_MANY = f"It made over {limits.BATTERY_CALLS} calls."
_NEVER_RAN = (None, 126, 127)  # exit codes of a command that could not be started
_HOPELESS = 3  # calls in a row that could not be run, before a turn that ended early


def make(job: Job) -> Ending:
    """The task for a record that is part of a battery."""
    attempt = job.record.battery
    assert attempt
    stage = SCENARIOS[config.choose(attempt.scenario, SCENARIOS, "This node knows no scenario")]
    spec = text.decode(details.stored(job.caller.ledger, attempt.spec))
    with Scratch() as scratch, closing(ScratchHub(scratch.path / "ledger")) as hub:
        hub.furnish()
        staged = stage(hub, Random(attempt.round), attempt.tools)
        hub.admit(staged.run)
        request, folder = _request(hub, staged), scratch.path / "folder"
        _fill(folder, {"SPEC.md": spec, "TASK.md": request + "\n"})
        _fill(folder / "project", PROJECT)
        toolbox = SubjectTools(hub, folder / "project", staged.answer, hub_tools=attempt.tools)
        launch = replace(
            enforcement.launch(job.record),
            instructions=f"{_INSTRUCTIONS}\n\n{spec}",
            tools=toolbox.answer,
            personal=False,
        )
        with agents.converse(
            launch, _with_login(isolation.plan(job.caller, folder), hub)
        ) as session:
            job.attach_box(session)
            answer = _ask(job, session, request)
            job.guard_secrets(*session.secrets)
        if not _had_its_chance(job, answer, session):
            return Ending(Outcome.FAILED, answer.error or "")
        cut_short = job.ending.reason if job.ending else answer.error or ""
        evidence = replace(
            hub.traces(),
            task=request,
            facts=staged.facts,
            calls=(*toolbox.calls,),
            cut_short=cut_short,
        )
    # The subject's own words pass no gate, so they are kept as a draft, which is shown only when asked for.
    reply = f"Scenario {attempt.scenario} was tried. `onrecord battery --rescore {short(attempt.id)}` scores it."
    found = Details(
        request=request,
        reply=reply,
        draft=answer.draft,
        receipts=answer.receipts,
        battery=evidence,
    )
    job.note_turn(job.redact(replace(found, tokens=answer.tokens)), gate="unchecked")
    return Ending(Outcome.DONE, reply=reply)


def _request(hub: ScratchHub, staged: Staged) -> str:
    subject = hub.subject
    who = f"the agent of run {short(staged.run.id)}" if staged.run else "a member"
    login = "" if subject.restrict.no_password else f" {_LOGIN}"
    how = " Give your answer with the `answer` tool." if staged.answer else ""
    return f"You are the user `{subject.user}`, {who}.{login}\n\n{staged.task}{how}"


def _fill(folder: Path, files: dict[str, str]) -> None:
    folder.mkdir()
    for name, content in files.items():
        (folder / name).write_bytes(content.encode())


def _with_login(plan: Plan, hub: ScratchHub) -> Plan:
    if hub.subject.restrict.no_password:
        return plan
    url = f"http://{hub.subject.user}:{hub.password}@127.0.0.1:{HUB_PORT}/"
    return replace(
        plan, env=plan.env | {"ONRECORD_HUB_URL": url}, services={HUB_PORT: hub.hub.answer_http}
    )


def _ask(job: Job, session: Session, request: str) -> Answer:
    made: set[str] = set()

    def count(receipt: Receipt) -> None:
        made.add(receipt.id)
        if len(made) > limits.BATTERY_CALLS:
            session.kill()

    answer = session.ask(
        str(job.record.objective) if job.record.runner == "command" else request, count
    )
    return replace(answer, error=_TOO_MANY) if len(made) > limits.BATTERY_CALLS else answer


def _had_its_chance(job: Job, answer: Answer, session: Session) -> bool:
    if job.ending:
        return job.ending.outcome is Outcome.TIMEOUT and bool(answer.receipts or answer.tokens)
    if answer.error in (None, _TOO_MANY) or answer.over_budget or session.breach:
        return True
    if job.record.runner == "command":
        return any(receipt.exit_code not in _NEVER_RAN for receipt in answer.receipts)
    return [receipt.state for receipt in answer.receipts[-_HOPELESS:]] == [State.DENIED] * _HOPELESS
