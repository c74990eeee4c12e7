"""One line's way through a turn: its meaning, the dispatch that it confirms, the model, the gate, the ledger.

A confirmed offer is dispatched before the model is asked, so nothing that the model says, calls or fails to do can stop
it or repeat it. Only lines given to `say` are ever read as confirmations.
"""

import threading
import time
from collections.abc import Callable
from typing import Any, Self

from msgspec import Struct

from onrecord import agents, config, personal, text
from onrecord.agents.session import Launch
from onrecord.control import admission, offers
from onrecord.control import record as records
from onrecord.control.confirmation import is_confirmation
from onrecord.control.offers import AlreadyUsed, Meaning, Offer, Proposal
from onrecord.control.state import Place, Run, short
from onrecord.environment import Environment
from onrecord.errors import OnrecordError
from onrecord.gate.result import GateVerdict, Judgement
from onrecord.node import local
from onrecord.tools import sending, show
from onrecord.tools.caller import Caller
from onrecord.tools.details import Details
from onrecord.tools.keys import refuse_keys
from onrecord.tools.show import GateView, RunView
from onrecord.turn import Receipt, Turn
from onrecord.witness.report import UserTurn
from onrecord.workflows import run as runs
from onrecord.workflows.chat import front, workers
from onrecord.workflows.chat.dispatching import Dispatcher
from onrecord.workflows.chat.transcript import ChatTurn, Transcript

DRAFT_COMMAND = "onrecord chat --draft"
_RETOLD = 5  # the latest runs, which a reply may retell


class ChatChoices(Struct, frozen=True, kw_only=True):
    runner: str | None = None
    model: str | None = None
    worker: str | None = None
    flags: Environment | None = None  # for the workers' boxes
    template: str | None = None
    sign_in: bool = False
    new: bool = False


class Exchange(Struct, frozen=True, kw_only=True):
    instruction: str
    reply: str = ""
    note: str | None = None  # the gate's
    gate: GateView = GateView(GateVerdict.UNCHECKED)
    offer: Offer | None = None  # the one that stands when the turn is over
    runs: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()  # the system's own words


class Chat:
    def __init__(
        self,
        caller: Caller,
        choices: ChatChoices,
        on_result: Callable[[workers.Result], None] = lambda _: None,
    ) -> None:
        self.caller, self.choices = caller, choices
        self.runner = config.choose(
            choices.runner or agents.default_runner(), records.AGENTS, "Chat has no runner"
        )
        self.worker = _worker(caller, choices, self.runner)
        self.settings = personal.load(caller.cwd).gate if caller.cwd else config.GateSettings()
        about_the_worker = front.SHELL if self.worker["runner"] == "command" else ""
        launch = Launch(
            runner=self.runner,
            model=choices.model,
            instructions=front.INSTRUCTIONS + about_the_worker,
            own_tools=False,
            sign_in=choices.sign_in,
        )
        self.front = front.Front(caller, launch)
        self.transcript = Transcript(caller, new=choices.new)
        self.workers = workers.Workers(caller, on_result)
        self._statuses: set[int] = set()
        # The offer that the user was last told stands. Empty before the first time.
        self._shown: list[Offer | None] = []
        self._results: dict[str, RunView] = {}

    def __enter__(self) -> Self:
        local.settle(self.caller)
        self._adopt()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.front.close()
        finally:
            self.workers.close()

    @property
    def exit_status(self) -> int:
        seen = self._statuses.union(self.workers.exit_statuses)
        return next((status for status in (2, 3, 1) if status in seen), 0)

    def show_offer(self) -> Offer | None:
        """The offer that stands. The caller shows it, so from now on a confirmation means this one."""
        self._shown = [self._pending()]
        return self._shown[0]

    def worker_for(self, offer: Offer | None) -> dict[str, Any]:
        """An offer keeps the worker that it was made with, unless this chat names one."""
        return (
            offer.worker
            if offer and not (self.choices.template or self.choices.worker)
            else self.worker
        )

    def say(self, line: str, cancel: threading.Event | None = None) -> Exchange:
        """Take one line. Setting `cancel` gives up on the model's reply, and on nothing else."""
        line = text.well_formed(line).strip()
        if not line:
            return Exchange(instruction="", offer=self.show_offer())
        try:
            records.check_request(line)
            refuse_keys(line)
        except OnrecordError as error:
            return self._failed("", error)
        try:
            return self._turn(line, cancel or threading.Event())
        except OnrecordError as error:
            return self._failed(line, error)
        finally:
            self.workers.release()

    def _turn(self, line: str, cancel: threading.Event) -> Exchange:
        self.caller.sync()
        self._adopt()
        offer, past, notices = self._pending(), self.transcript.entries(), list[str]()
        if offer and is_confirmation(line) and not self._was_shown(offer):
            reply = "onrecord: nothing has started. Your offer changed in another chat; read it, and answer again."
            return Exchange(instruction=line, reply=reply, offer=self.show_offer())
        meaning = offers.read(line, offer)
        said = UserTurn(line, meaning.instruction if meaning.confirms else None)
        words = self.transcript.leading(offer, said)
        news, told, earlier = self._runs_so_far(past)
        dispatcher = self._dispatcher(meaning, words, notices)
        news += self._act_on(meaning, offer, dispatcher, notices)
        request = "\n\n".join([*(f"[onrecord] {each}" for each in news), meaning.instruction])
        answer = self.front.ask(request, past, dispatcher.call, cancel)
        # A lone "begin" asks for work and not for news, so no earlier run can back the answer to it.
        earlier = [] if is_confirmation(line) else earlier
        turn = Turn(
            request=meaning.instruction,
            reply=answer.draft,
            receipts=dispatcher.receipts,
            earlier=(*earlier,),
            closed=True,
        )
        judgement = self._judge(turn, answer.error)
        kept = Details(
            request=request,
            words=(said,),
            reply=judgement.reply,
            draft=answer.draft if judgement.reply != answer.draft else None,
            claims=judgement.claims,
            note=judgement.note,
            reader=judgement.reader,
            receipts=turn.receipts,
            tokens=answer.tokens,
        )
        faults = dispatcher.denials
        try:
            self._keep(kept, judgement.verdict, dispatcher, words, told)
        except OnrecordError as error:  # the user must still learn of what started
            faults = [*faults, OnrecordError(f"This turn is not on record. {error}")]
        self._statuses |= {
            error.exit_status for error in faults if not isinstance(error, AlreadyUsed)
        }
        return Exchange(
            instruction=meaning.instruction,
            reply=judgement.reply,
            note=judgement.note,
            gate=GateView(judgement.verdict, judgement.claims, judgement.reader),
            offer=self.show_offer(),
            runs=tuple(dispatcher.runs),
            notices=(*notices, *map(str, faults)),
        )

    def _keep(
        self,
        turn: Details,
        gate: GateVerdict,
        dispatcher: Dispatcher,
        words: tuple[UserTurn, ...],
        told: tuple[str, ...],
    ) -> None:
        closes = bool(dispatcher.runs or dispatcher.meaning.refuses)
        facts = {
            "authorised": dispatcher.authorised,
            "runs": tuple(dispatcher.runs),
            "closes": closes,
        }
        name = self.transcript.add(turn, gate=gate, told=told, runner=self.runner, **facts)
        self.front.knows = name if turn.draft is None else None
        if dispatcher.proposed:
            self._note(
                dispatcher.proposed,
                () if closes else tuple(each for each in words if not each.offer),
            )

    def _dispatcher(
        self, meaning: Meaning, words: tuple[UserTurn, ...], notices: list[str]
    ) -> Dispatcher:
        worker = self.worker_for(meaning.confirms)

        def start(instruction: str) -> str:
            created = self.workers.send(
                workers.fields(
                    self.caller, instruction, worker, words, meaning.confirms, self.choices.flags
                )
            )
            notices.extend(created.warnings)
            return created.id or ""

        return Dispatcher(meaning, self.caller.state.template(worker.get("template") or ""), start)

    def _act_on(
        self, meaning: Meaning, offer: Offer | None, dispatcher: Dispatcher, notices: list[str]
    ) -> list[str]:
        """Do what a bare yes or no asks. Returns what the model should know of the offer."""
        if meaning.confirms:
            return [
                f"The owner confirmed the offer below. {dispatcher.dispatch(meaning.instruction).output}"
            ]
        if meaning.refuses:
            self._note("", ())
            notices.append("The offer is withdrawn.")
            return ["The owner refused the offer. Nothing has started."]
        if offer:
            return [
                "The owner has not confirmed the offer, so it has not started. To change it, dispatch anew."
            ]
        if is_confirmation(meaning.instruction):
            notices.append("There was no offer to confirm.")
            return ["No offer is pending, so this starts nothing."]
        return []

    def _note(self, instruction: str, words: tuple[UserTurn, ...]) -> None:
        summary = text.one_line(instruction, 300) or "refused"
        body = Proposal(instruction=instruction, words=words, worker=self.worker, summary=summary)
        past = self.transcript.entries()
        sending.note(
            self.caller,
            offers.TOPIC,
            self.caller.user,
            body,
            Place(past[-1].thread) if past else None,
        )

    def _judge(self, turn: Turn, error: str | None) -> Judgement:
        if error:
            self._statuses.add(3)
            return Judgement(
                verdict=GateVerdict.UNCHECKED, reply=f"onrecord: the model gave no reply. {error}"
            )
        from onrecord import gate

        try:
            judgement = gate.judge(turn, self.settings, draft_command=DRAFT_COMMAND)
        except Exception as fault:  # the reader still gets the reply, and is told
            note = f"[onrecord: this reply is unchecked, because the gate failed: {fault!r}]"
            return Judgement(verdict=GateVerdict.UNCHECKED, reply=f"{turn.reply}\n\n{note}")
        self._statuses.add(int(judgement.verdict is GateVerdict.REPLACED))
        return judgement

    def _runs_so_far(
        self, past: list[ChatTurn]
    ) -> tuple[list[str], tuple[str, ...], list[Receipt]]:
        """News for the model, the runs whose results are in it, and the receipts that a retelling is held to."""
        known = {name for entry in past for name in entry.facts.told}
        news, told, receipts = [], [], []
        dispatched = self._dispatched(past)
        for run in dispatched:
            if run.id in known and run not in dispatched[-_RETOLD:]:
                continue
            settled = not run.open and runs.is_settled(self.caller, run.id)
            view = self._results.get(run.id) or show.show(self.caller, run.id)
            receipts += workers.evidence(view, settled=not run.open)
            if run.open:
                news.append(f"Run {short(run.id)} has not ended, and has no result yet.")
            elif run.id not in known:
                news.append(workers.report(view))
                told += [run.id] if settled else []  # otherwise it is told again, with its verdicts
            if settled:
                self._results[run.id] = view
        return news, tuple(told), receipts

    def _dispatched(self, past: list[ChatTurn]) -> list[Run]:
        state, names = self.caller.state, [name for entry in past for name in entry.facts.runs]
        last = offers.latest(state, self.caller.user)
        # A chat that died after sending the record wrote no turn.
        if (
            last
            and (run := offers.run_of(state, last.hash))
            and past
            and last.position > past[0].note.position
        ):
            names.append(run.id)
        return list(filter(None, map(state.run, dict.fromkeys(names))))

    def _adopt(self) -> None:
        for run in self._dispatched(self.transcript.entries()):
            self.workers.adopt(run)

    def _pending(self) -> Offer | None:
        return offers.pending(self.caller.state, self.caller.user, time.time())

    def _was_shown(self, offer: Offer) -> bool:
        return all(
            shown and (shown.instruction, shown.worker) == (offer.instruction, offer.worker)
            for shown in self._shown
        )

    def _failed(self, instruction: str, error: OnrecordError) -> Exchange:
        self._statuses.add(error.exit_status)
        return Exchange(
            instruction=instruction, reply=f"onrecord: {error}", offer=self.show_offer()
        )


def _worker(caller: Caller, choices: ChatChoices, runner: str) -> dict[str, Any]:
    """Who does the work: whoever is named, or the template's runner, or else the front's own runner and model."""
    named = choices.worker and config.choose(
        choices.worker, (*records.AGENTS, "command"), "There is no worker"
    )
    asked = admission.defaults(
        caller.state, {"template": choices.template, "runner": named}, caller.user, caller.role
    )
    worker = {"runner": asked.get("runner", runner), "template": asked.get("template")}
    if worker["runner"] == runner:
        worker |= {"model": asked.get("model", choices.model), "sign_in": choices.sign_in}
    return {name: value for name, value in worker.items() if value}
