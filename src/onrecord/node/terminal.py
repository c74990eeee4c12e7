"""A run whose turns are typed into the agent's own interface.

Each turn is checked in and sealed as it ends. Its verdicts are ordered only once somebody wants them, on leaving or
on `accept`, or every prompt would start the whole test suite. Until then the order waits in the run's folder.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress

from msgspec import Struct
from msgspec.structs import replace

from onrecord import suspension, text
from onrecord.agents.session import Answer
from onrecord.agents.terminal import interfaces
from onrecord.box import folders
from onrecord.box.environment.recipe import Prepared
from onrecord.box.plan import HostRequest, Plan
from onrecord.box.workspace.private_copy import Workspace
from onrecord.control.messages import Outcome
from onrecord.errors import OnrecordError
from onrecord.gate.result import with_note
from onrecord.node import conversation as conversations
from onrecord.node.conversation import Conversation
from onrecord.node.deliveries import Prompt
from onrecord.node.history import History
from onrecord.node.job import Ending, Job
from onrecord.node.run_folder import Held
from onrecord.turn import Receipt
from onrecord.witness.report import UserTurn

_BEGUN = "begun"  # a file that says that the copy is whole, and may hold work


class Terminal(Struct, frozen=True):
    """What the command that a person typed lends to its node."""

    device: int  # the descriptor that the interface is to use
    attached: Callable[[], AbstractContextManager[None]]  # meanwhile the person types into it
    arguments: Sequence[str] = ()  # the program's own


def attend(job: Job, terminal: Terminal) -> Ending:
    """The task for a terminal session."""
    with conversations.opened(job) as conversation:
        recorder = _Recorder(conversation)
        (job.folder.path / _BEGUN).touch()
        try:
            ending = _converse(job, terminal, recorder)
        except Exception as error:  # the turns that it finished still count
            ending = Ending.after(error)
        recorder.order_verdicts()
        (job.folder.path / _BEGUN).unlink()
        return conversation.result(ending)


def salvage(job: Job, receipts: Sequence[Receipt]) -> Ending | None:
    """Check in what a session left in its copy when its process was killed. None if it had not begun."""
    work, aside = job.folder.path / "work", job.folder.path / "left"
    if not (job.folder.path / _BEGUN).exists():
        return None
    if not (aside / "tree").exists():  # an earlier try may have been killed too
        folders.remove(aside)
        with suppress(FileNotFoundError):
            work.rename(aside)
    if not (aside / "tree").exists():
        return None
    folders.remove(work)
    history = History(job.caller, job.run)
    # No box will run the project, so nothing is set up that could fail.
    with Workspace(job.caller.project, history.start, work, at=job.context.mount) as workspace:
        workspace.adopt(aside)
        ready = Prepared(plan=Plan(cwd=workspace.at), workspace=workspace)
        conversation = Conversation(job, history, ready)
        recorder = _Recorder(conversation)
        recorder.close_last_turn(Answer(receipts=tuple(receipts), complete=False), ())
        recorder.order_verdicts()
        reason = "Its process was killed. The work so far is kept."
        if recorder.problem:
            reason = f"Its process was killed, and its last work was not kept. {recorder.problem}"
        return conversation.result(Ending(Outcome.LOST, reason))


def _converse(job: Job, terminal: Terminal, recorder: "_Recorder") -> Ending:
    conversation = recorder.conversation
    told = filter(None, [conversation.launch.instructions, conversation.preamble()])
    launch = replace(conversation.launch, instructions="\n\n".join(told))
    session = interfaces.BY_RUNNER[launch.runner](
        launch, terminal.device, terminal.arguments, recorder
    )
    with terminal.attached(), session.opened(conversation.plan):
        try:
            job.guard_secrets(*session.secrets)
            job.attach_box(session)
            session.on_exit(recorder.news.set)
            while session.alive and not recorder.ending:
                recorder.news.wait()
                recorder.news.clear()
                recorder.flush()
        finally:
            status = session.finish()
            with session.lock:
                recorder.close_last_turn(session.take_answer(), session.hosts)
    if recorder.problem:
        return Ending(Outcome.FAILED, recorder.problem)
    if recorder.ending:
        return recorder.ending
    if session.ended:
        return Ending(Outcome.STOPPED, str(session.ended))
    if status or session.breach:
        return Ending(
            Outcome.FAILED, session.breach or f"{session.title} ended with status {status}."
        )
    return Ending(Outcome.DONE)


class _Recorder:
    def __init__(self, conversation: Conversation) -> None:
        self.conversation, self._job = conversation, conversation.job
        self.news = threading.Event()  # there is something to send, or the interface has ended
        self.ending: Ending | None = None
        self.problem: str | None = None  # why the latest turn's work could not be kept
        self.on_receipt = conversation.on_receipt
        self._held = Held(self._job.context.folder, self._job.run.id)
        conversation.order_verdicts = self._held.keep_order
        self._words = self._held.words()
        self._complete, self._tokens, self._turns = True, 0, 0
        self._closed = False

    def asked(self, words: str, offer: str | None = None) -> None:
        turn = UserTurn(text.well_formed(words.strip()), offer and text.well_formed(offer))
        self._words.append(self._job.redact(turn))
        self._held.keep_words(self._words)

    def close_turn(self, answer: Answer, hosts: Sequence[HostRequest]) -> str:
        if self._closed:
            return ""
        self._complete &= answer.complete
        self._tokens += answer.tokens
        if not (answer.draft or self._words):  # nothing was under way; any calls join the next turn
            return ""
        return self._seal(answer, hosts)

    def close_last_turn(self, answer: Answer, hosts: Sequence[HostRequest]) -> None:
        """Once nothing runs: the turn that was cut short, or what changed after the last reply."""
        self._complete &= answer.complete
        self._tokens += answer.tokens
        try:
            is_due = bool(self._words or answer.receipts) or self.conversation.has_loose_ends()
        except OnrecordError:  # sealing meets it again, and says so
            is_due = True
        if is_due:
            self._seal(answer, hosts)
        self._closed = True

    @suspension.deferred()  # so that `diff` after Ctrl-Z has the turn that was just shown
    def flush(self) -> None:
        if self._job.has_unsent:
            self._job.flush()

    def order_verdicts(self) -> None:
        if order := self._held.order(self.conversation.publisher.checkin):
            self._job.queue(order)

    @suspension.deferred()
    def _seal(self, answer: Answer, hosts: Sequence[HostRequest]) -> str:
        prompt = Prompt("\n\n".join(each.text for each in self._words), tuple(self._words))
        answer = replace(answer, complete=self._complete, tokens=self._tokens)
        problem = self.conversation.close_turn(prompt, answer, hosts, failed=not answer.draft)
        self.problem = problem
        self._turns += bool(self._words)
        self._words, self._complete, self._tokens = [], True, 0
        self._held.keep_words([])
        if self._turns >= (budget := self._job.record.budget.turns):
            spent = f"It used its budget of {text.count(budget, 'turn')}."
            self.ending = Ending(Outcome.STOPPED, spent)
        self.news.set()
        judgement = self.conversation.judgement
        shown = with_note(judgement.reply, judgement.note)
        # The session goes on, since the user can have the agent mend that.
        return with_note(shown, problem and f"This turn's work is not kept yet. {problem}")
