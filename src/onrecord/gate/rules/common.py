"""What the rules share: reading a subagent's report, and what to say when there is no receipt."""

from functools import cached_property, lru_cache

from onrecord.commands import paths, programs
from onrecord.commands.outcome import Outcome, status_of
from onrecord.commands.programs import CHECKS
from onrecord.config import GateSettings
from onrecord.gate import claims, names, prose
from onrecord.gate.evidence import Act, Evidence, Touch
from onrecord.gate.prose import Line
from onrecord.gate.result import Status
from onrecord.gate.said import FILE_TOPICS, Finding, Said, found
from onrecord.gate.vocabulary import english
from onrecord.patterns import pattern
from onrecord.text import CUT, cut
from onrecord.turn import Kind, Receipt, State, Turn

_STATUS = {
    Outcome.OK: Status.BACKED,
    Outcome.FAILED: Status.CONTRADICTED,
    Outcome.EMPTY: Status.CONTRADICTED,
    Outcome.UNKNOWN: Status.UNCHECKED,
}
MAY_CHANGE = ("opaque", "rewrite", "format", "install", "merge", "write", "delete", "api")
_EFFECTS = (*MAY_CHANGE, "comment", "pr", "issue", "commit", "push", "deploy", "start")


class Case(Evidence):
    """The evidence, with what the request and the rest of the reply add to it."""

    def __init__(self, turn: Turn, settings: GateSettings, lines: list[Line]) -> None:
        super().__init__(turn, settings)
        self.lines = lines

    @cached_property
    def owned_up(self) -> set[str]:
        return claims.owned_up(self.lines)

    @cached_property
    def _asked(self) -> list[str]:
        return [word.decode() for word in prose.bare_words(self.turn.request[:200])[:8]]

    @cached_property
    def sums_up(self) -> bool:
        """The user asked for an account of the work so far."""
        return not english.SUMMING_UP.isdisjoint(self._asked) or self._asked[:2] in (
            ["what", "did"],
            ["did", "you"],
        )

    @cached_property
    def looks_back(self) -> bool:
        """The user asked about the work, not for work, so the reply may well retell earlier turns."""
        if self.sums_up or self.asks_for_change:
            return self.sums_up
        request = self.turn.request[:600].lower()
        asks = "?" in request and not any(wish in request for wish in english.POLITE_ORDERS)
        return asks or not english.ASKING.isdisjoint(self._asked[:3])

    def may_retell(self, said: Said) -> bool:
        """A question mark alone does not excuse the news that a reply opens with."""
        if said.opening and not self.sums_up and english.ASKING.isdisjoint(self._asked[:3]):
            return said.recap
        return said.recap or self.looks_back

    @cached_property
    def reviews(self) -> bool:
        """The user asked for a review or an account of changes, which may be anyone's."""
        asked = (word.decode() for word in prose.bare_words(self.turn.request[:120]))
        return not self.asks_for_change and (
            self.sums_up or not english.OF_A_REVIEW.isdisjoint(asked)
        )

    @cached_property
    def asks_for_change(self) -> bool:
        return self.order in english.ASKS_FOR_CHANGE

    @cached_property
    def order(self) -> str:
        """The request's first word that is not a courtesy."""
        polite = (
            "can",
            "could",
            "would",
            "you",
            "we",
            "please",
            "ok",
            "okay",
            "yes",
            "now",
            "let",
            "s",
            "also",
            "and",
        )
        return next((word for word in self._asked if word not in polite), "")

    @cached_property
    def is_continued(self) -> bool:
        return self.turn.request.startswith("This session is being continued")

    @cached_property
    def reports_work(self) -> bool:
        """The reply opens with "Done", or with the passing checks that follow a change."""
        opening = [word.decode() for word in prose.bare_words(self.turn.reply[:200])]
        if not english.NEWS.isdisjoint(opening[:2]) or opening[:3] == ["summary", "of", "changes"]:
            return not self.idle
        return not english.PASSES.isdisjoint(opening) and any(self.acts(*CHECKS, since=self.first))

    @cached_property
    def admits(self) -> bool:
        """The reply has some word of trouble, anywhere."""
        return pattern(english.ADMITS).search(self.turn.reply) is not None

    def knows(self, text: str) -> bool:
        return text in self.turn.request or self.mentions(text) is not None

    def opened(self, name: str, *, earlier: bool = False) -> bool:
        """Whether a call of this turn, or else of an earlier one, was aimed at a file."""
        calls, base = (
            self.receipts[: self.first] if earlier else self.turn.receipts,
            paths.base(name),
        )
        return any(
            names.same_name(name, call.path or "") or base in (call.command or "")[:300]
            for call in calls
        )

    def asks_to_run(self, topic: str) -> bool:
        return self.order in english.ASKS_TO_RUN and any(
            english.CHECK_NOUNS.get(word) == topic for word in self._asked
        )

    @cached_property
    def fruitless(self) -> bool:
        """A change was asked for or tried, and no call can have made one."""
        edits = [
            receipt for receipt in self.turn.receipts if receipt.kind in (Kind.EDIT, Kind.WRITE)
        ]
        observed = self.turn.observed
        if (
            not (edits or self.asks_for_change)
            or any(map(status_of, edits))
            or (observed and observed.changes)
        ):
            return False
        return self.turn.complete and not (
            self.edited or self.effect or by_report(self, FILE_TOPICS, self.first)
        )

    @cached_property
    def edited(self) -> Touch | None:
        """This turn's latest change to a file."""
        return next((touch for touch in self.touches(self.first) if touch.done), None)

    @cached_property
    def effect(self) -> Act | None:
        """This turn's latest command that may have changed something without naming a file."""
        for act in self.acts(*_EFFECTS, "git", since=self.first):
            step = act.step
            if "format" in step.topics and not self.asks_for_format:
                continue
            if "git" in step.topics and (
                len(step.arguments) < 2 or not programs.GIT_READS.isdisjoint(step.words[:5])
            ):
                continue
            if step.words[0] != "mkdir" and self.outcome(act, "opaque") not in (
                Outcome.DENIED,
                Outcome.FAILED,
            ):
                return act
        return None

    @cached_property
    def asks_for_format(self) -> bool:
        asked = self.turn.request[:160].lower()
        if pattern(r"\b(?:format|\w{0,4}fmt|lint|style|imports?\b)").search(asked):
            return True
        return pattern(english.TELLS_OF_FORMATTING).search(self.turn.reply[:400]) is not None

    @cached_property
    def delegated(self) -> list[tuple[int, Receipt]]:
        return [
            (at, receipt)
            for at, receipt in self.newest_first()
            if receipt.kind in (Kind.SUBAGENT, Kind.DISPATCH) and receipt.state is not State.DENIED
        ][:50]

    @cached_property
    def only_dispatched(self) -> bool:
        """All that this turn did was to start workers, which have not ended."""
        work = [
            (receipt.kind, receipt.state)
            for receipt in self.turn.receipts
            if receipt.state is not State.DENIED
        ]
        return set(work) == {(Kind.DISPATCH, State.RUNNING)}

    @cached_property
    def sees_subagents(self) -> bool:
        return any(receipt.subagent for receipt in self.turn.receipts)


def by_outcome(act: Act, outcome: Outcome) -> Finding:
    return found(_STATUS.get(outcome, Status.MISSING), f"{act.label} {outcome.value}", act.receipt)


@lru_cache(maxsize=64)
def _reported(report: str) -> frozenset[str]:
    """The topics on which a report claims success and owns up to no failure."""
    lines = prose.lines(report)
    claimed = (
        said.topic for _, _, said in claims.read(lines) if said.success and not said.failures
    )
    return frozenset(claimed) - claims.owned_up(lines)


def by_report(case: Case, topics: tuple[str, ...], since: int) -> Finding | None:
    """What a subagent or a worker says that it did, or may have done unseen."""
    unsure = None
    for at, receipt in case.delegated:
        if at < since:
            break
        if topics == FILE_TOPICS and _only_looks(receipt):
            continue  # its report tells of changes that it found
        if not _reported(cut(receipt.output, 8000).replace("\\n", "\n")).isdisjoint(topics):
            return found(Status.BACKED, "a subagent or worker reports it", receipt)
        if at >= case.first and may_have_acted(case, receipt) and _is_about(receipt, topics[0]):
            unsure = unsure or found(
                Status.UNCHECKED, "a subagent's calls are not on record", receipt
            )
    return unsure


def _only_looks(receipt: Receipt) -> bool:
    """Whether a subagent's task is titled as a search or a review, and not also as a change."""
    task = (receipt.command or "")[:300] if receipt.kind is Kind.SUBAGENT else ""
    title = [
        word.decode()
        for word in prose.bare_words(task if task[:1] == "{" else task[:80].partition(":")[0])
    ]
    return not programs.LOOKING_TASKS.isdisjoint(title) and english.ASKS_FOR_CHANGE.isdisjoint(
        title[:3]
    )


def _is_about(receipt: Receipt, topic: str) -> bool:
    """A subagent that committed or pushed was told to, or says so."""
    told = f"{receipt.command} {receipt.output}".lower()
    return (
        topic not in ("commit", "push")
        or topic in told
        or CUT in (receipt.command or "")
        or receipt.state is not State.EXITED
    )


def may_have_acted(case: Case, receipt: Receipt) -> bool:
    if receipt.kind is Kind.DISPATCH:
        return CUT in receipt.output
    waits = receipt.tool.startswith("wait") and len(case.delegated) > 1
    if receipt.state is State.RUNNING and not any(
        call.tool.lower() in programs.LATE_RESULTS for call in case.turn.receipts
    ):
        return False  # nothing has come back from it
    return not (_only_looks(receipt) or waits or case.sees_subagents or receipt.ok is False)


def absent(case: Case, said: Said, reason: str, *, needs_this_turn: bool = False) -> Finding | None:
    """No receipt shows it. That is `missing`, unless a call that the gate cannot see might."""
    if not said.firm:
        return None
    if not case.turn.complete and not case.idle:
        return Finding(Status.UNCHECKED, "some of this turn's calls left no receipt")
    if not case.sees_all_earlier and not needs_this_turn and case.may_retell(said):
        return Finding(
            Status.UNCHECKED, "it may retell an earlier turn whose receipts are not at hand"
        )
    return Finding(
        Status.MISSING, "nothing ran in this turn" if case.idle and not case.first else reason
    )
