"""What a person who follows a run is shown as it happens."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from onrecord.control.messages import Outcome
from onrecord.control.state import Run, TurnRow
from onrecord.node.run_folder import Progress
from onrecord.tools import details
from onrecord.tools.caller import LOCAL_NODE, Caller
from onrecord.tools.create import Created
from onrecord.turn import Receipt, Remark, in_order


class Phase(Struct, frozen=True):
    """What a run is waiting for or doing now."""

    words: str


Update = Phase | Receipt | Remark | TurnRow | Created
Watcher = Callable[[Update], None]


class Feed:
    """What is new in a conversation since the last call. Live receipts come only from a node on this machine."""

    def __init__(self, caller: Caller, conversation: str, *, past: bool = True) -> None:
        self.caller, self.conversation = caller, conversation
        self._progress: dict[str, Progress] = {}
        self._last_turn = (
            0
            if past
            else max((row.position for row in caller.state.turns(conversation)), default=0)
        )
        self._position, self._phase = -1, ""
        self._shown: dict[str, object] = {}
        self._remarks: set[Remark] = set()

    def news(self) -> Iterator[Update]:
        for progress in self._progress.values():
            for update in progress.updates():
                if isinstance(update, Receipt):
                    self._shown[update.id] = update.state
                else:
                    self._remarks.add(update)
                yield update
        if self.caller.ledger.head() == self._position:
            return
        self._position, state = self.caller.index.catch_up(), self.caller.state
        runs = state.open_runs(self.conversation)
        for row in state.turns(self.conversation, after=self._last_turn):
            self._last_turn = row.position
            found = details.load(self.caller.ledger, row.end.details)
            yield from filter(self._is_new, in_order(found.receipts, found.remarks))
            yield row
        for live in (
            run for run in runs if run.outcome is Outcome.STARTED and run.id not in self._progress
        ):
            self._progress[live.id] = Progress(self.caller.folder / "node", live.id)
        if (phase := self._describe(runs)) != self._phase:
            self._phase = phase
            yield Phase(phase)

    def _is_new(self, update: Receipt | Remark) -> bool:
        if isinstance(update, Receipt):
            return self._shown.get(update.id) != update.state
        return update not in self._remarks

    def _describe(self, runs: list[Run]) -> str:
        if current := next(iter(runs), None):
            if current.node is None:
                return "Starting" if current.record.node == LOCAL_NODE else "Waiting for a node"
            place = "" if current.node == LOCAL_NODE else f" on {current.node}"
            return f"{current.record.runner} is working{place}"
        judging = next(iter(self.caller.state.owed_verdicts(self.conversation)), None)
        if judging is None:
            return ""
        return (
            "The witness is comparing the changes with your words"
            if judging.record.runner == "witness"
            else f"Running the tests afresh: {judging.record.title}"
        )
