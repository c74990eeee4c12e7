"""The tools that write, besides `create`."""

import time

import msgspec

from onrecord import text, verdicts
from onrecord.box.workspace.snapshot import snapshot
from onrecord.control import admission, authority, restrictions, widening
from onrecord.control import record as records
from onrecord.control.messages import Note, Order, Outcome, Response, Say, Speech, Stop
from onrecord.control.record import Record
from onrecord.control.state import Place, Run, short
from onrecord.environment import Environment
from onrecord.errors import BadInput, Denied
from onrecord.ledger.arrivals import Role
from onrecord.tools import code, environments, keys, reading
from onrecord.tools.caller import Caller

_GRACE = 5.0  # seconds past `wall` in which a node's own `timeout` is still expected


def stop(caller: Caller, name: str | None = None) -> str:
    """Ask for a run to end. An admin's stop also answers `lost` for a run whose node is gone and whose wall is past."""
    first = _directed(caller, name, "stop")
    open_runs = caller.state.open_runs(first.conversation)
    targets = [first] if open_runs else []
    if not open_runs and caller.role is Role.ADMIN:  # what is left of it: its tests and its audit
        targets = open_runs = caller.state.owed_verdicts(first.conversation)
    if not targets:
        raise BadInput(
            f"Run {short(first.id)} has already ended.",
            f"See it with `onrecord show {short(first.id)}`.",
        )
    for run in reversed(targets):
        caller.tell(f"Stop {short(run.id)}", Stop(run=run.id), run.place)
    if caller.role is Role.ADMIN:
        for run in open_runs:
            give_up(caller, run, _GRACE)
    return first.id


def give_up(caller: Caller, run: Run, grace: float) -> None:
    """As an admin, answer `lost` for a run that is more than `grace` seconds past its wall."""
    if run.started and time.time() > run.started + run.record.budget.seconds + grace:
        reason = f"The node {run.node} gave no answer within the run's wall."
        caller.tell(
            f"Lost: {short(run.id)}",
            Response(run=run.id, outcome=Outcome.LOST, reason=reason),
            run.place,
        )


def say(
    caller: Caller,
    name: str | None,
    words: str,
    *,
    terminal: bool = False,
    onto: str | None = None,
    flags: Environment | None = None,
) -> str:
    """Give a run its next turn. `flags` widen the run. Returns the message's hash."""
    first = _directed(caller, name, "give a turn to")
    records.check_request(words, may_be_empty=terminal or onto is not None)
    if any(run.record.terminal for run in caller.state.open_runs(first.id)):
        raise BadInput(f"Run {short(first.id)} is open in a terminal.", "Type it there.")
    if not first.takes_turns:
        raise BadInput(f"Run {short(first.id)} takes no further turns.", "Start a new run.")
    if caller.ledger.is_redacted(first.id):  # another turn would store its changes again
        raise BadInput(f"Run {short(first.id)} was redacted, and has ended.", "Start a new run.")
    latest = environments.latest_record(caller, first)
    is_local = caller.state.node_of(first) == records.LOCAL_NODE
    widen = environments.widening(caller, flags, is_local, latest) if flags else None
    record = widening.next_record(first.record, latest, widen, caller.role)
    admission.check(caller.state, record, caller.user, caller.role)
    if widen and is_local:
        environments.warnings(caller, record)  # refuses now what no box may be given
    headline = f"Resumed {short(first.id)}" if terminal else f"To {short(first.id)}: {words}"
    return caller.tell(
        headline,
        Say(run=first.id, text=words, terminal=terminal, onto=onto, widen=widen),
        first.place,
    )


def post(caller: Caller, words: str, thread: str | None = None) -> str:
    """Post to whoever hears the caller. An agent's post goes in its own thread unless it names another."""
    records.check_request(words)
    own = caller.run.place if caller.run else None
    place = reading.find_place(caller, thread) if thread else own
    return caller.tell(words, Speech(text=words), place)


def verdict(caller: Caller, checkin: str, name: str, value: str) -> str:
    restrictions.check_tag(caller.restrict)
    return caller.send(
        caller.build(verdicts.tag(reading.find_checkin(caller, checkin).hash, name, value))
    )


def verdict_order(node: Caller, record: Record, place: Place) -> bytes:
    """The message in which a node asks for a check-in to be tested or audited."""
    title = "Audit" if record.runner == "witness" else "Test"
    return node.compose(
        f"{title} {short(record.judges or '')}", Order(msgspec.to_builtins(record)), place
    )


def push(
    caller: Caller, branch: str | None = None, comment: str | None = None, base: str | None = None
) -> str:
    """Publish a person's tree, uncommitted work included, as a check-in of its changes since `base`."""
    repo = caller.project
    branch = branch or repo.line("branch", "--show-current") or "trunk"
    records.check_branch(branch)
    commit, head, tip = snapshot(repo), repo.commit(), caller.state.tip(branch)
    if tip and tip.commit == commit:
        raise BadInput(
            f"Nothing has changed since check-in {short(tip.hash)}.", "Change something, then push."
        )
    if base:
        start = repo.commit(base)
    elif commit != head:
        start = head
    else:
        start = repo.resolve("HEAD^") or code.empty_commit(repo)
    keys.refuse_keys(comment or "")
    for stored_commit in {start, commit}:
        keys.refuse_in_tree(repo, stored_commit)
    stored = code.store_base(caller, start)
    comment = comment or (
        repo.line("log", "-1", "--format=%s") if commit == head else "Uncommitted work"
    )
    made = code.check_in(
        caller, start, commit, branch=branch, comment=comment, parent=tip.hash if tip else None
    )
    return caller.send(*stored, *made)


def note(caller: Caller, topic: str, key: str, body: object, place: Place | None = None) -> str:
    """Keep a workflow's fact, for `ControlState.notes` to read back. A `summary` in the body shows in `activity`."""
    return caller.tell(
        f"Note: {topic} {text.one_line(key, 40)}", Note(topic=topic, key=key, body=body), place
    )


def _directed(caller: Caller, name: str | None, verb: str) -> Run:
    first = reading.find_run(caller, name)
    if not authority.may_direct(caller.user, caller.role, first.sender):
        raise Denied(f"Only {first.sender} or an admin may {verb} run {short(first.id)}.")
    return first
