"""The turns that a conversation has had, and what its agent is told about them."""

from contextlib import suppress

from onrecord import text
from onrecord.audit.offers import answering
from onrecord.control.record import Record
from onrecord.control.state import CheckInKind, Person, Run
from onrecord.errors import OnrecordError
from onrecord.ledger.arrivals import Role
from onrecord.node import deliveries, rebasing
from onrecord.node.deliveries import Prompt
from onrecord.tools import code, details
from onrecord.tools.caller import Caller
from onrecord.witness.report import UserTurn

_CUT_SHORT = "[onrecord: the owner asked this earlier. That turn was cut short, and none of its changes were kept.]"
_RECAP_CHARACTERS = 40_000


class History:
    """Read from the ledger when `run` starts. Each turn that it then takes is added to `turns`."""

    def __init__(self, caller: Caller, run: Run) -> None:
        self._caller, self._run = caller, run
        self._is_agent = run.record.runner != "command"
        self._ends = [row.end for row in caller.state.turns(run.conversation)]
        self.turns = [details.load(caller.ledger, end.details) for end in self._ends]
        began = run.onto or caller.state.base_of(run.conversation)
        # Where the conversation began or was moved to, as the ledger names it, and as a commit.
        self.base = began or run.record.base or _default_base(caller)
        self.origin = code.commit_of(caller, self.base)
        # Where this run takes it up: the latest check-in, and its commit.
        latest = next((end for end in reversed(self._ends) if end.checkin), None)
        self.checkin = latest.checkin if latest else None
        self.start = self.origin
        self.moved = None
        if run.onto:
            self.moved = rebasing.move(caller, run.conversation, self.checkin, self.origin)
            self.start = self.moved.commit
        elif latest and latest.checkin and latest.commit:
            self.start = code.commit_of(caller, latest.checkin)
        # The agent program's own name for the conversation.
        self.session = next((end.session for end in reversed(self._ends) if end.session), None)

    def opening(self) -> Prompt:
        """This run's request, after those that ended with no turn to show. They still bind."""
        unanswered, own = self._unanswered(), self._prompt(self._run.record)
        words = tuple(words for each in (*unanswered, own) for words in each.words)
        if not self._is_agent:
            return Prompt(own.text, words)
        recalled = (f"{_CUT_SHORT}\n{deliveries.quote(each.text)}\n\n" for each in unanswered)
        return Prompt("".join(recalled) + own.text, words)

    def needs_no_runner(self, prompt: Prompt) -> bool:
        """Whether this run is a rebase that leaves nothing to be done."""
        return bool(
            self.moved and not prompt.text and not (self.moved.conflicts and self._is_agent)
        )

    def words_with(self, prompt: Prompt) -> tuple[UserTurn, ...]:
        """All that the owner has said, for the witness. A "yes" comes with the offer that it answered."""
        replies = ["", *(turn.reply for turn in self.turns)]
        spoken = [*(turn.words for turn in self.turns), prompt.words]
        words: list[UserTurn] = []
        for reply, turns in zip(replies, spoken, strict=True):
            words += [each if each.offer else answering(reply, each.text) for each in turns[:1]]
            words += turns[1:]
        return tuple(words)

    def correction(self) -> str:
        """What the agent's reader saw, if that is not what the agent last wrote."""
        if not self.turns or self.turns[-1].draft is None:
            return ""
        seen = deliveries.quote(self.turns[-1].reply)
        return f"[onrecord: your last reply was not shown as written. Its reader saw:]\n{seen}\n\n"

    def recap(self) -> str:
        """The conversation so far, for an agent whose program does not remember it."""
        if not self.turns:
            return ""
        turns = (
            f"Request:\n{deliveries.quote(each.request)}\nReply:\n{deliveries.quote(each.reply)}"
            for each in self.turns
        )
        recap = text.cut("\n\n".join(turns), _RECAP_CHARACTERS)
        return f"[onrecord: the conversation so far]\n{recap}\n\n[onrecord: the owner's new turn]\n"

    def _unanswered(self) -> list[Prompt]:
        """The requests since the last kept turn, such as a lost run's."""
        if self._run.id == self._run.conversation:
            return []
        kept = {end.run for end, turn in zip(self._ends, self.turns, strict=False) if turn.words}
        asked: list[Prompt] = []
        for run in self._caller.state.runs_of(self._run.conversation):
            if run.id in kept:
                asked.clear()
            elif run.record.terminal or not run.record.objective:  # it has no words of its own
                continue
            elif run.position < self._run.position and (run.started or run.id == run.conversation):
                with suppress(OnrecordError):
                    asked.append(self._prompt(run.record))
        return asked

    def _prompt(self, record: Record) -> Prompt:
        request = deliveries.objective(self._caller, record, self.start)
        if record.words or not (self._is_agent and request):
            return Prompt(request, record.words)
        return Prompt(request, (UserTurn(request),))


def _default_base(caller: Caller) -> str:
    """For a record that names none: this machine's HEAD, or else the newest thing that a person stored."""
    if head := caller.project.resolve("HEAD"):
        return head
    state = caller.state
    stored = list(reversed(state.bases()))
    trunk = state.tip("trunk")
    if trunk and trunk.kind is CheckInKind.PLAIN:
        stored.append(trunk)
    for row in stored:
        sender = state.named(Person, row.sender)
        # An agent does not choose what others' runs start from.
        if sender and sender.role is not Role.AGENT:
            return row.hash
    return code.empty_commit(caller.project)
