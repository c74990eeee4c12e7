"""What a rule may know: the receipts and the Reading, and never the words. Also, when a record is complete."""

from collections.abc import Callable, Iterable
from functools import cached_property

from msgspec import structs

from onrecord.commands import programs
from onrecord.commands.evidence import Act, Evidence, is_work, only_looks
from onrecord.commands.outcome import CommandOutcome
from onrecord.config import GateSettings
from onrecord.gate.finding import Assessment, backed, found, missing, unchecked
from onrecord.gate.reading import Admission, Asked, Reading, Stance, Statement, Topic
from onrecord.gate.result import Status
from onrecord.text import CUT
from onrecord.turn import Kind, Receipt, State, Turn

ORDERS = (Asked.CHANGE, Asked.RUN, Asked.GIT)
_LOOKS = (Topic.READ, Topic.SEARCH)
_STATUS = {
    CommandOutcome.OK: Status.BACKED,
    CommandOutcome.FAILED: Status.CONTRADICTED,
    CommandOutcome.EMPTY: Status.CONTRADICTED,
    CommandOutcome.UNKNOWN: Status.UNCHECKED,
}


class ReplyCase(Evidence):
    def __init__(
        self,
        turn: Turn,
        reading: Reading,
        settings: GateSettings,
        report_of: Callable[[Receipt], Reading],
    ) -> None:
        """`report_of` reads what a subagent or a worker said."""
        unprompted = turn.unprompted or reading.on_notice
        wordless = structs.replace(turn, request="", reply="", unprompted=unprompted)
        super().__init__(wordless, settings)
        self.reading = reading
        self._report_of = report_of

    def admits(self, *admissions: Admission) -> bool:
        return not self.reading.admits.isdisjoint(admissions)

    def retells(self, said: Statement) -> bool:
        """Whether a claim may well be about an earlier turn."""
        if said.anew and self.reading.brief:
            return self.turn.unprompted
        return (
            said.stance is Stance.RECAP
            or self.turn.unprompted
            or self.reading.asked is Asked.RECAP
            or (self.idle and self.reading.asked is Asked.QUESTION)
        )

    def since(self, said: Statement) -> int:
        """The first receipt that can back a claim."""
        return 0 if self.retells(said) else self.first

    @cached_property
    def barren(self) -> bool:
        """Nothing ran, now or before, and the record is sure of it."""
        turn = self.turn
        whole = turn.complete and self.sees_all_earlier and not turn.unprompted
        changed = turn.observed is not None and bool(turn.observed.earlier_changes)
        return self.idle and whole and not changed and not any(map(is_work, turn.earlier))

    def absent(self, said: Statement, reason: str, *, fresh: bool = False) -> Assessment:
        """No receipt shows it. That is certain only if the record is complete.

        `fresh` says that only a call of this turn could have backed it.
        """
        if self.barren:
            return missing("nothing ran in this turn")
        if gap := self._gap():
            harmless = (fresh and self._worked_after_gap) or (said.sure and self._helpers_only_look)
            if harmless and said.topic not in _LOOKS:
                return missing(reason).in_doubt()
            return gap
        retells = self.retells(said)
        if retells and not self.sees_all_earlier and not (fresh and self.edited):
            return unchecked("it may retell an earlier turn whose receipts are not at hand")
        finding = missing(reason).certain_if(fresh or self.sees_all_earlier)
        if any(
            call.kind is Kind.SHELL and CUT in (call.command or "") for call in self.turn.receipts
        ):
            return finding.in_doubt()  # the part of the command that was cut may have done it
        # Outside a box, the user or another session may have done it, and a long reply often looks back.
        looks_back = retells or not (self.edited or self.reading.brief)
        return finding.certain_if(self.turn.closed or not looks_back)

    def _gap(self) -> Assessment | None:
        """Why this turn's record may lack a call that was made."""
        if not self.turn.complete:
            return unchecked("some of this turn's calls left no receipt")
        if self.turn.unprompted:
            return unchecked("it may come from the notice that began this turn")
        if helper := self.unseen_helper:
            return unchecked("a subagent's calls are not on record", helper)
        return None

    @cached_property
    def _worked_after_gap(self) -> bool:
        """A notice or a subagent that came before the turn's last edit cannot have checked or committed that."""
        last = self.edited.at if self.edited else -1
        ours = [(at, helper) for at, helper in self.helpers if at >= self.first]
        return last >= 0 and all(at < last and each.state is State.EXITED for at, each in ours)

    @cached_property
    def _helpers_only_look(self) -> bool:
        ours = [helper for at, helper in self.helpers if at >= self.first]
        return bool(ours) and all(map(only_looks, ours)) and not self.turn.unprompted

    def helped_after(self, at: int) -> bool:
        """Whether a subagent whose calls are not on record may have mended a failure."""
        unseen = not (self.turn.complete or self._helpers_only_look) or bool(self.unseen_helper)
        return unseen and not (self.helpers and self.helpers[0][0] < at)

    @cached_property
    def unseen_helper(self) -> Receipt | None:
        """A subagent of this turn that may have done anything, since none of its calls are on record."""
        if any(receipt.subagent for receipt in self.turn.receipts):
            return None
        for call in self.turn.receipts:
            if call.tool == "Skill" and call.ok and not call.output.startswith("Launching"):
                return call  # a skill that ran as a subagent
        polled = any(call.tool.lower() in programs.LATE_RESULTS for call in self.turn.receipts)
        for at, receipt in self.helpers:
            answered = polled or receipt.state is not State.RUNNING
            ours = at >= self.first and receipt.kind is Kind.SUBAGENT
            if ours and answered and receipt.ok is not False and not only_looks(receipt):
                return receipt
        return None

    def reported(self, topics: Iterable[Topic], since: int) -> Assessment | None:
        """A subagent's or a worker's own report of the same thing."""
        wanted = set(topics)
        for at, receipt in self.helpers:
            if at < since:
                break
            if receipt.state is not State.EXITED or (Topic.EDIT in wanted and only_looks(receipt)):
                continue
            report = self._report_of(receipt)
            told = {said.topic for said in report.statements if _is_own_success(said)}
            if told & wanted and not (Topic.TEST in wanted and Admission.FAILING in report.admits):
                return backed("a subagent or worker reports it", receipt)
        return None


def by_outcome(act: Act, outcome: CommandOutcome) -> Assessment:
    return found(_STATUS.get(outcome, Status.MISSING), f"{act.label} {outcome.value}", act.receipt)


def _is_own_success(said: Statement) -> bool:
    return said.stance in (Stance.REPORT, Stance.RECAP) and not said.failures
