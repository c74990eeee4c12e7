"""`show`: one conversation, whole, from the ledger alone."""

from msgspec import Struct
from msgspec.structs import replace

from onrecord import text, verdicts
from onrecord.box.plan import HostRequest
from onrecord.control.messages import Decision, Outcome
from onrecord.control.record import Record
from onrecord.control.state import TurnRow
from onrecord.gate.result import Claim, GateVerdict, Judgement
from onrecord.gate.settle import settle
from onrecord.ledger.arrivals import Role
from onrecord.testresults import Advice, TestChanges, TestVerdict
from onrecord.tools import acceptance, branches, code, details, ignored_files, reading
from onrecord.tools.caller import Caller
from onrecord.tools.details import Details
from onrecord.turn import Change, Receipt, Remark
from onrecord.verdicts import Verdict
from onrecord.witness.report import Report, WitnessVerdict

VERDICT_OF = {"command": verdicts.CI, "witness": verdicts.AUDITED}  # by the runner that writes it
_DOUBTS = (WitnessVerdict.WARN, WitnessVerdict.INSUFFICIENT_GROUND_TRUTH, "error")


class GateView(Struct, frozen=True):
    verdict: GateVerdict
    claims: tuple[Claim, ...] = ()
    reader: str = ""


class TurnView(Struct, frozen=True, kw_only=True):
    request: str
    delivery: bool  # the request was another user's post or check-in, not the owner's turn
    reply: str
    note: str | None = None  # the gate's, shown under the reply
    draft: str | None  # only when asked for
    gate: GateView
    receipts: tuple[str, ...]
    remarks: tuple[Remark, ...] = ()  # said between calls, and not gated
    checkin: str | None
    time: float


class RunView(Struct, frozen=True, kw_only=True):
    id: str
    outcome: Outcome | None
    reason: str
    reply: str
    note: str | None = None
    draft: str | None
    gate: GateView
    turns: tuple[TurnView, ...]
    commit: str | None
    branch: str | None
    witness: Report | None
    receipts: tuple[Receipt, ...]
    verdicts: tuple[Verdict, ...]
    awaits: tuple[str, ...]  # verdicts that were ordered and have not been written
    unwritten: dict[str, str]  # those of them whose records have ended, and why
    tests: TestVerdict | None
    test_changes: TestChanges | None
    advice: Advice
    base: str | None
    checkin: str | None
    changes: tuple[Change, ...]
    notices: tuple[str, ...]  # of the latest turn
    left_out: tuple[str, ...]
    ignored: tuple[str, ...]  # files that it wrote to paths that git ignores
    hosts: tuple[HostRequest, ...]
    tokens: int
    cost: float | None
    decision: Decision | None
    accepted_turn: int | None = None  # whose changes stay accepted, whatever became of later ones
    in_terminal: bool = False  # its latest turns are typed there, however it began
    record: Record
    sender: str
    node: str | None
    time: float
    started: float | None
    ended: float | None

    def exit_status(self, *, strict: bool = False) -> int:
        """3 if the run did not end well, 1 if the gate or a verdict objects or one is owed, and else 0."""
        if self.outcome not in (Outcome.DONE, Outcome.STARTED):
            return 3
        doubts = _DOUBTS if strict else ()
        failed = any(
            verdict.objects or verdict.value in doubts for verdict in verdicts.heeded(self.verdicts)
        )
        return int(failed or bool(self.awaits) or self.gate.verdict is GateVerdict.REPLACED)


def show(caller: Caller, name: str | None = None, *, drafts: bool = False) -> RunView:
    first = reading.find_run(caller, name)
    state = caller.state
    latest = state.current_run(first.id)
    rows, summary = state.turns(first.id), state.summary(first.id)
    loaded = [details.load(caller.ledger, row.end.details) for row in rows]
    turns = tuple(_turn(row, each, drafts) for row, each in zip(rows, loaded, strict=True))
    checked_in = [each for row, each in zip(rows, loaded, strict=True) if row.end.checkin]
    checkin = summary.checkin if summary else None
    judged = checkin or first.record.judges
    report, tests = evidence(caller, judged)
    if turns and tests:
        turns = (*turns[:-1], _settled(turns[-1], tests))
    commit = summary.commit if summary else None
    awaits = awaited(caller, checkin)
    discarded = summary and summary.decision and not summary.decision.accepted
    base = state.base_of(first.id) if rows else first.record.base
    found = acceptance.Grounds(
        verdicts=state.verdicts(judged),
        awaits=awaits,
        unwritten=_unwritten(caller, checkin, awaits),
        tests=tests,
        witness=report,
        has_request=first.record.runner != "command" or bool(first.record.words),
        gate=turns[-1].gate.verdict if turns else GateVerdict.UNCHECKED,
        note=turns[-1].note if turns else None,
        outcome=latest.outcome,
        left_out=tuple(dict.fromkeys(note for each in loaded for note in each.left_out)),
        decision=summary.decision if summary else None,
    )
    return RunView(
        id=first.id,
        outcome=latest.outcome,
        reason=latest.reason or latest.fault or "",
        reply=turns[-1].reply if turns else "",
        note=turns[-1].note if turns else None,
        draft=turns[-1].draft if turns else None,
        gate=turns[-1].gate if turns else GateView(GateVerdict.UNCHECKED),
        turns=turns,
        commit=commit,
        branch=branches.name_of(first.id, caller.repo) if commit and not discarded else None,
        witness=report,
        receipts=tuple(receipt for each in loaded for receipt in each.receipts),
        verdicts=found.verdicts,
        awaits=awaits,
        unwritten=found.unwritten,
        tests=tests,
        test_changes=tests.changes if tests else None,
        advice=acceptance.advise(caller, first, base, found),
        base=base,
        checkin=checkin,
        changes=checked_in[-1].changes if checked_in else (),
        notices=loaded[-1].notices if loaded else (),
        left_out=found.left_out,
        ignored=tuple(ignored_files.latest(loaded)),
        hosts=_hosts(loaded),
        tokens=sum(each.tokens for each in loaded),
        cost=reading.total_cost(row.end.cost for row in rows),
        decision=found.decision,
        accepted_turn=state.accepted_turn(first.id),
        in_terminal=latest.record.terminal,
        record=first.record,
        sender=first.sender,
        node=latest.node,
        time=first.time,
        started=first.started,
        ended=latest.ended,
    )


def evidence(caller: Caller, checkin: str | None) -> tuple[Report | None, TestVerdict | None]:
    """The latest report behind a check-in's heeded verdicts, and the worst result of the commands that tested it."""
    rows = [row for row in reversed(caller.state.turns_judging(checkin or "")) if row.trusted]
    found = [details.load(caller.ledger, row.end.details) for row in rows]
    tests = [
        TestVerdict(each.trial, each.base_trial, each.test_changes) for each in found if each.trial
    ]
    worst = max(
        tests, key=lambda each: (each.regressed, each.result.result == "fail"), default=None
    )
    return next((each.report for each in found if each.report), None), worst


def awaited(caller: Caller, checkin: str | None) -> tuple[str, ...]:
    """What a check-in's own records have yet to write. An admin's word stands in for one; another record's not."""
    state = caller.state
    ordered = {run.id: run.record.runner for run in state.ordered_verdicts(checkin)}
    answered = {
        row.runner for row in state.turns_judging(checkin or "") if row.conversation in ordered
    }
    written = {(verdict.name, verdict.role) for verdict in state.verdicts(checkin)}
    return tuple(
        name
        for runner, name in VERDICT_OF.items()
        if runner in ordered.values()
        and not (
            (name, Role.ADMIN) in written or (runner in answered and (name, Role.NODE) in written)
        )
    )


def diff(caller: Caller, name: str | None = None) -> bytes:
    """A run's changes since its base, as a patch that is cut at `limits.DIFF`."""
    first = reading.find_run(caller, name)
    summary = caller.state.summary(first.id)
    row = caller.state.checkin(summary.checkin or "") if summary and summary.commit else None
    if row is None:
        return b""
    if row.base:
        return code.patch_of(caller, row)
    base = caller.state.base_of(first.id) or ""
    return caller.project.patch(code.commit_of(caller, base), code.commit_of(caller, row.hash))


def _unwritten(caller: Caller, checkin: str | None, awaits: tuple[str, ...]) -> dict[str, str]:
    ordered = caller.state.ordered_verdicts(checkin) if awaits else []
    coming = {run.record.runner for run in ordered if run.open}
    last = {
        VERDICT_OF.get(run.record.runner): run for run in ordered if run.record.runner not in coming
    }
    return {
        name: f"Its record ended as {run.outcome}, with no verdict. {text.one_line(run.reason, 200)}".strip()
        for name in awaits
        if (run := last.get(name))
    }


def _turn(row: TurnRow, found: Details, drafts: bool) -> TurnView:
    draft = found.reply if found.draft is None else found.draft
    return TurnView(
        request=found.request,
        delivery=bool(row.end.heard) and not found.words,
        reply=found.reply,
        note=found.note,
        draft=draft if drafts else None,
        gate=GateView(GateVerdict(row.end.gate), found.claims, found.reader),
        receipts=tuple(receipt.id for receipt in found.receipts),
        remarks=found.remarks,
        checkin=row.end.judged or row.end.checkin,
        time=row.time,
    )


def _settled(turn: TurnView, tests: TestVerdict) -> TurnView:
    """The fresh test run decides the claims about tests that the receipts left open."""
    gate = turn.gate
    stored = Judgement(verdict=gate.verdict, reply=turn.reply, claims=gate.claims, note=turn.note)
    now = settle(stored, tests)
    return replace(
        turn, reply=now.reply, note=now.note, gate=GateView(now.verdict, now.claims, gate.reader)
    )


def _hosts(turns: list[Details]) -> tuple[HostRequest, ...]:
    counts: dict[tuple[str, int, bool], int] = {}
    for asked in (host for turn in turns for host in turn.hosts):
        key = (asked.host, asked.port, asked.allowed)
        counts[key] = counts.get(key, 0) + asked.count
    return tuple(HostRequest(*key, count) for key, count in counts.items())
