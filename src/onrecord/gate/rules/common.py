"""What the rules share: reading a subagent's report, and what to say when there is no receipt."""

from functools import cached_property, lru_cache

from onrecord.config import GateSettings
from onrecord.gate import claims, prose
from onrecord.gate.evidence import Act, Evidence
from onrecord.gate.outcome import Outcome
from onrecord.gate.prose import Line
from onrecord.gate.result import Status
from onrecord.gate.said import Finding, Said, found
from onrecord.gate.vocabulary import english, programs
from onrecord.text import CUT, cut
from onrecord.turn import Kind, Receipt, State, Turn

_STATUS = {
    Outcome.OK: Status.BACKED,
    Outcome.FAILED: Status.CONTRADICTED,
    Outcome.EMPTY: Status.CONTRADICTED,
    Outcome.UNKNOWN: Status.UNCHECKED,
}
_LOOKING_BACK = frozenset(word.encode() for word in english.LOOKING_BACK)


class Case(Evidence):
    """The evidence, with what the request and the rest of the reply add to it."""

    def __init__(self, turn: Turn, settings: GateSettings, lines: list[Line]) -> None:
        super().__init__(turn, settings)
        self.lines = lines

    @cached_property
    def owns_up(self) -> bool:
        return claims.owns_up(self.lines)

    @cached_property
    def looks_back(self) -> bool:
        """The user asked about the work, not for work, so the reply may well retell earlier turns."""
        request = self.turn.request[:600]
        words = prose.bare_words(request)
        asks = "?" in request and not {b"can", b"could", b"please", b"would"} & set(words[:4])
        return asks or not _LOOKING_BACK.isdisjoint(words[:8])

    @cached_property
    def delegated(self) -> list[tuple[int, Receipt]]:
        return [
            (at, receipt)
            for at, receipt in self.newest_first()
            if receipt.kind in (Kind.SUBAGENT, Kind.DISPATCH) and receipt.state is not State.DENIED
        ][:50]

    @cached_property
    def sees_subagents(self) -> bool:
        return any(receipt.subagent for receipt in self.turn.receipts)


def by_outcome(act: Act, outcome: Outcome) -> Finding:
    return found(_STATUS.get(outcome, Status.MISSING), f"{act.label} {outcome.value}", act.receipt)


@lru_cache(maxsize=64)
def _reported(report: str) -> frozenset[str]:
    return frozenset(said.topic for _, _, said in claims.read(prose.lines(report)) if said.success)


def by_report(case: Case, topics: tuple[str, ...], since: int) -> Finding | None:
    """What a subagent or a worker says that it did, or may have done unseen."""
    unsure = None
    for at, receipt in case.delegated:
        if at < since:
            break
        if not _reported(cut(receipt.output, 8000).replace("\\n", "\n")).isdisjoint(topics):
            return found(Status.BACKED, "a subagent or worker reports it", receipt)
        if at >= case.first and may_have_acted(case, receipt):
            unsure = unsure or found(Status.UNCHECKED, "a subagent's calls are not on record", receipt)
    return unsure


def may_have_acted(case: Case, receipt: Receipt) -> bool:
    if receipt.kind is Kind.DISPATCH:
        return CUT in receipt.output
    task = prose.bare_words((receipt.command or "")[:80].partition(":")[0])
    looks = any(word.decode() in programs.LOOKING_TASKS for word in task)
    return not (looks or case.sees_subagents or receipt.ok is False)


def absent(case: Case, said: Said, reason: str, *, needs_this_turn: bool = False) -> Finding | None:
    """No receipt shows it. That is `missing`, unless a call that the gate cannot see might."""
    if not said.firm:
        return None
    if not case.turn.complete and not case.idle:
        return Finding(Status.UNCHECKED, "some of this turn's calls left no receipt")
    if not case.sees_all_earlier and not needs_this_turn and (said.recap or case.looks_back):
        return Finding(Status.UNCHECKED, "it may retell an earlier turn whose receipts are not at hand")
    return Finding(Status.MISSING, "nothing ran in this turn" if case.idle and not case.first else reason)
