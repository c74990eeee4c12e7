"""A run's turns: for each, its receipts, the gate, a check-in and the order for its verdicts.

`Conversation.run` takes the turns from the ledger. Whoever has them from elsewhere drives it so:

    with opened(job) as conversation:
        ...start the program with conversation.launch, in a box made from conversation.plan
        conversation.on_receipt(receipt)         as each call starts and ends
        conversation.gate(draft, request)        whenever a reply is about to be shown
        conversation.close_turn(prompt, answer)  when a turn ends, and then job.flush()
        return conversation.result(Ending(Outcome.DONE))
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

from msgspec import Struct
from msgspec.structs import replace

from onrecord import agents, config, gate, limits, masking, personal, text
from onrecord.agents.session import Answer, Launch, Session
from onrecord.box.environment.recipe import Prepared
from onrecord.box.plan import HostRequest
from onrecord.box.workspace import real
from onrecord.box.workspace.ignored_work import IgnoredFile
from onrecord.box.workspace.private_copy import Collected
from onrecord.control.messages import Outcome
from onrecord.control.state import short
from onrecord.errors import OnrecordError, Unavailable
from onrecord.gate.result import GateVerdict, Judgement
from onrecord.ledger.arrivals import Role
from onrecord.node import deliveries, enforcement, rebasing, recipes, run_box, services
from onrecord.node.deliveries import Prompt
from onrecord.node.history import History
from onrecord.node.job import Ending, Job
from onrecord.node.publisher import Publisher
from onrecord.node.run_folder import PendingSend
from onrecord.tools import ignored_files
from onrecord.tools.details import Details
from onrecord.turn import Change, Observed, Receipt, Remark, Turn

_LIVE_OUTPUT = 4000  # characters of a call's output that are shown while its turn goes on
_REMARKS = 1000  # kept of one turn, each cut as a live output is
_SEARCHED = 20_000  # characters of a prompt in a terminal session that a search can find


class _Work(Struct, frozen=True):
    changes: tuple[Change, ...]  # since the conversation began
    observed: Observed | None = None
    left_out: tuple[str, ...] = ()
    order: PendingSend | None = None  # for its verdicts
    ignored: tuple[IgnoredFile, ...] = ()


def converse(job: Job) -> Ending:
    """The task for a record that an agent or a command works on."""
    with opened(job) as conversation:
        try:
            ending = conversation.run()
        except Exception as error:  # the turns that it finished still count
            ending = Ending.after(error)
        return conversation.result(ending)


@contextmanager
def opened(job: Job) -> Iterator["Conversation"]:
    """A job's conversation, with a private copy of the project as its last turn left it."""
    history = History(job.caller, job.run)
    recipe = recipes.for_work(job, history.origin)
    folder, trash = job.folder.path / "work", job.context.folder / "trash"
    with recipe.prepare(history.start, folder=folder, trash=trash) as ready:
        job.detach_box()
        job.guard_secrets(*ready.secrets)
        # Later, the agent may be what mends it. Before any work, that would only waste a run.
        if ready.setup_failure and not history.turns and job.run.role is not Role.AGENT:
            raise Unavailable(ready.setup_failure.in_full)
        yield Conversation(job, history, ready)


def _load_the_judges() -> None:
    """Import the gate, the tests' judge, guard and the witness while the agent program starts, which takes as long."""
    import onrecord.audit.testrun
    import onrecord.audit.witness
    import onrecord.gate.decide
    import onrecord.guarding
    import onrecord.witness.rules  # noqa: F401


class Conversation:
    def __init__(self, job: Job, history: History, ready: Prepared) -> None:
        workspace = ready.workspace
        self.job, self.history, self.workspace = job, history, workspace
        self._setup_failure = ready.setup_failure
        self.record, self.repo = job.record, job.caller.project
        self.publisher = Publisher(job, history.base, history.origin, workspace, history.checkin)
        self.plan = run_box.plan(job, ready)
        self.launch = self._launch()
        self._previous = history.start  # the commit that this turn began from
        self._judged = history.checkin  # the latest check-in whose verdicts were ordered
        self._live: dict[str, Receipt] = {}  # this turn's receipts, by the runner's own ids
        self._counted: dict[tuple[str, int, bool], int] = {}  # requests to hosts in earlier turns
        self._last: Details | None = None  # the latest turn of this run
        self._remarks: list[Remark] = []
        self._interjected: list[Prompt] = []  # into this turn
        self._prompts = 0  # of this run, which its budget of turns limits
        self.judgement = Judgement(verdict=GateVerdict.PASS, reply="")  # of the latest turn
        # Is given each check-in, and the records that would test and audit it.
        self.order_verdicts: Callable[[str, PendingSend], None] = lambda _, order: job.queue(order)

    def run(self) -> Ending:
        """Start the runner, and give it the record's request and then each delivery."""
        job, budget = self.job, self.record.budget.turns
        prompt, preamble = self.history.opening(), self.preamble()
        if self.history.needs_no_runner(prompt):
            problem = self.close_turn(prompt, Answer())
            return Ending(Outcome.FAILED, problem) if problem else Ending(Outcome.DONE)
        with ExitStack() as box:
            launch = replace(self.launch, interjection=self._interjection)
            session = box.enter_context(agents.converse(launch, self.plan))
            job.guard_secrets(*session.secrets)
            job.attach_box(session)
            if self.record.runner in agents.PROGRAMS:
                _load_the_judges()
            if job.ending and job.context.standing and job.context.closing.is_set():
                return job.ending  # nothing was asked of it, so it is handed back
            job.begun = True
            while True:
                self._prompts += 1
                answer = session.ask(preamble + prompt.text, self.on_receipt)
                job.guard_secrets(*session.secrets)
                ending, hosts = job.ending or _ending(answer, session), session.hosts
                is_last = ending is not None or not (job.run.listens or job.upcoming())
                if is_last:
                    box.close()  # nothing may change the copy after it is collected
                problem = self.close_turn(prompt, answer, hosts, failed=ending is not None)
                if ending:
                    return ending
                if problem:
                    return Ending(Outcome.FAILED, problem)
                if is_last:
                    return Ending(Outcome.DONE)
                job.flush()
                if self._prompts >= budget:
                    break
                event = job.receive()
                if event is None:
                    return Ending(Outcome.DONE)
                prompt, preamble = deliveries.prompt(job.caller, event), self.history.correction()
        return Ending(Outcome.STOPPED, f"It used its budget of {text.count(budget, 'turn')}.")

    def preamble(self) -> str:
        """What an agent that has just started is told before the first request."""
        if self.record.runner == "command":
            return ""
        said = self.history.correction() if self.launch.resume else self.history.recap()
        if self.history.moved:
            said += rebasing.notice(self.history.moved)
        if self._setup_failure:
            failure = deliveries.quote(self._setup_failure.in_full)
            return f"[onrecord: before this turn]\n{failure}\n\n{said}"
        return said

    def on_receipt(self, receipt: Receipt) -> None:
        """Count a call as this turn's, and show it to whoever is following the run."""
        adopted = self._adopt(receipt)
        self.job.folder.report(replace(adopted, output=text.cut(adopted.output, _LIVE_OUTPUT)))

    def has_loose_ends(self) -> bool:
        """Whether anything was called or changed since the last turn closed."""
        with self.publisher.lock:
            return bool(self._live) or self.workspace.collect().commit != self._previous

    def gate(self, draft: str, request: str = "") -> Judgement:
        """Judge a draft by this turn's receipts so far. Nothing is stored."""
        return self._judge(self._turn(request, draft, tuple(self._live.values())))

    def close_turn(
        self,
        prompt: Prompt,
        answer: Answer,
        hosts: Iterable[HostRequest] = (),
        *,
        failed: bool = False,
    ) -> str | None:
        """Check the work in, gate the reply, and queue both. Returns why the work could not be kept, if so.

        `hosts` are the box's requests since it started.
        """
        job, turns = self.job, self.history.turns
        receipts = self._receipts(answer)
        interjected, self._interjected = self._interjected, []
        for more in interjected:
            prompt = Prompt(
                f"{prompt.text}\n\n{more.text}", prompt.words + more.words, prompt.heard
            )
        problem = None
        try:
            work = self._collect(prompt, answered=bool(prompt.words) and not failed)
        except (OnrecordError, OSError) as error:
            work, problem = _Work(turns[-1].changes if turns else ()), str(error)
            if not failed:  # a box that was killed for filling the disk must not keep it full
                problem += self._rescue()
        draft = text.cut(job.redact(answer.draft), limits.REPLY)
        turn = self._turn(prompt.text, draft, receipts)
        judgement = self._judge(replace(turn, complete=answer.complete, observed=work.observed))
        found = Details(
            request=prompt.text,
            words=prompt.words,
            reply=judgement.reply,
            draft=draft if judgement.reply != draft else None,
            claims=judgement.claims,
            note=judgement.note,
            reader=judgement.reader,
            receipts=receipts,
            remarks=tuple(self._remarks),
            changes=work.changes,
            commits=work.observed.commits if work.observed else (),
            notices=answer.notices,
            left_out=work.left_out,
            ignored=work.ignored,
            hosts=self._new_hosts(hosts),
            tokens=answer.tokens,
        )
        typed = job.redact(prompt.text) if self.record.terminal else ""
        turns.append(found)
        self._last, self._live, self._remarks, self.judgement = found, {}, [], judgement
        job.note_turn(
            found,
            gate=judgement.verdict,
            heard=prompt.heard,
            also_heard=tuple(more.heard for more in interjected),
            title=text.cut(typed, _SEARCHED),
            base=self.history.base,
            checkin=self._judged,
            commit=self.publisher.commit if work.changes else None,
            session=answer.session,
            tokens=answer.tokens,
            cost=answer.cost,
        )
        if work.order and self._judged:
            self.order_verdicts(self._judged, work.order)
        return problem

    def result(self, ending: Ending) -> Ending:
        """What the task returns: that ending, with the reply and check-in of this run's last turn."""
        if self._last is None:
            return ending
        return replace(ending, reply=self._last.reply, checkin=self._judged)

    def _launch(self) -> Launch:
        job, home = self.job, self.plan.home
        remembers = home is not None and any(home.iterdir())
        instructions = filter(None, [deliveries.instructions(job.run), self.record.briefing])
        tools = services.Toolbox(job, self.publisher, self.gate, lambda: len(self.history.turns))
        has_checkout = self.repo.root != self.repo.common
        return replace(
            enforcement.launch(self.record),
            resume=self.history.session if remembers else None,
            instructions="\n\n".join(instructions),
            tools=tools.answer,
            tools_on_request=not job.run.listens,
            project=self.repo.root if has_checkout and job.run.role is Role.ADMIN else None,
            mounted=tuple(self.repo.root / name for name in self.record.mount),
            mcp=self.record.mcp,
            on_remark=self._on_remark,
        )

    def _on_remark(self, said: str) -> None:
        latest = next(reversed(self._live.values()), None)
        remark = Remark(
            text.cut(self.job.redact(said), _LIVE_OUTPUT), latest.id if latest else None
        )
        if len(self._remarks) < _REMARKS:
            self._remarks.append(remark)
            self.job.folder.report(remark)

    def _interjection(self) -> str | None:
        """The next delivery, if it is words. A check-in is something to work on, and gets a turn of its own."""
        job = self.job
        event = job.upcoming() if self._prompts < self.record.budget.turns else None
        if event is None or event.kind not in ("say", "post") or not job.receive():
            return None
        self._prompts += 1
        self._interjected.append(deliveries.prompt(job.caller, event))
        return self._interjected[-1].text

    def _turn(self, request: str, draft: str, receipts: tuple[Receipt, ...]) -> Turn:
        return Turn(
            agent=self.record.runner,
            request=request,
            reply=draft,
            receipts=receipts,
            earlier=tuple(receipt for turn in self.history.turns for receipt in turn.receipts),
            # A person at its terminal, or another agent that it hears, may do what it then recounts.
            closed=not (self.record.terminal or self.job.run.listens),
        )

    def _judge(self, turn: Turn) -> Judgement:
        if not turn.reply:
            return Judgement(verdict=GateVerdict.PASS, reply="")
        command = f"onrecord show {short(self.job.run.conversation)} --draft"
        try:
            shared = self.repo.file(self.history.origin, config.FILE_NAME)
            settings = personal.settings(self.repo.root, shared).gate
            turn = replace(turn, retested=self.publisher.will_be_tested)
            return gate.judge(turn, settings, draft_command=command)
        except Exception as error:  # the reader still gets the reply, and is told
            note = f"[onrecord: this reply is unchecked, because the gate failed: {error!r}]"
            return Judgement(verdict=GateVerdict.UNCHECKED, reply=f"{turn.reply}\n\n{note}")

    def _adopt(self, receipt: Receipt) -> Receipt:
        """Number it within the conversation, and take any credential out of it."""
        if known := self._live.get(receipt.id):
            number = known.id
        else:
            earlier = sum(len(turn.receipts) for turn in self.history.turns)
            number = f"r{earlier + len(self._live) + 1}"
        self._live[receipt.id] = self.job.redact(replace(receipt, id=number))
        return self._live[receipt.id]

    def _receipts(self, answer: Answer) -> tuple[Receipt, ...]:
        """All of this turn's, in the answer's order. Those that it lacks come first."""
        for receipt in answer.receipts:
            self._adopt(receipt)
        order = {receipt.id: place for place, receipt in enumerate(answer.receipts)}
        names = sorted(self._live, key=lambda name: order.get(name, -1))
        return tuple(self._live[name] for name in names)

    def _collect(self, prompt: Prompt, answered: bool) -> _Work:
        """Read the private copy, queue a check-in if one is due, and word the order for its verdicts."""
        publisher, history, order = self.publisher, self.history, None
        with publisher.lock:
            result = self.workspace.collect()
            observed = self._observe(result)
            total = observed.changes
            if self._previous != history.origin:
                total = real.changes(self.repo, history.origin, result.commit)
            # An answer that changed nothing is audited too: what was asked for may be absent.
            unaudited_answer = answered and publisher.checkin == self._judged
            just_moved = history.moved is not None and publisher.checkin == history.checkin
            if result.commit != publisher.collected or unaudited_answer or just_moved:
                self.job.queue(publisher.check_in(result.commit, self.record.title))
            if publisher.checkin != self._judged:
                words = history.words_with(prompt)
                order = publisher.verdict_records(words, changed=bool(total))
            self._previous, self._judged = result.commit, publisher.checkin
        return _Work(total, observed, result.left_out, order, self._new_ignored(result))

    def _rescue(self) -> str:
        """Keep the files of a copy that could not be collected, and say where."""
        if self.workspace.is_collected:
            return ""
        try:
            place = run_box.rescue_place(self.job)
        except OSError:
            return ""
        self.workspace.rescue_to(place)
        return f" Its files are kept in {place}."

    def _new_ignored(self, result: Collected) -> tuple[IgnoredFile, ...]:
        """Those that no earlier turn has stored as they are now, with any credential taken out."""
        stored, found = ignored_files.latest(self.history.turns), []
        for file in result.ignored:
            content = file.content and masking.mask_bytes(file.content)
            for secret in self.job.secrets:
                content = content and content.replace(secret.encode(), b"[credential]")
            found.append(IgnoredFile(self.job.redact(file.path), content))
        return tuple(file for file in found if stored.get(file.path) != file)

    def _observe(self, result: Collected) -> Observed:
        last = self.history.turns[-1] if self.history.turns else Details()
        return Observed(
            root=str(self.job.context.mount),
            changes=real.changes(self.repo, self._previous, result.commit),
            earlier_changes=last.changes,
            commits=tuple(dict.fromkeys((*last.commits, *result.commits))),
            uncommitted=result.uncommitted,
        )

    def _new_hosts(self, hosts: Iterable[HostRequest]) -> tuple[HostRequest, ...]:
        fresh = []
        for asked in hosts:
            key = (asked.host, asked.port, asked.allowed)
            if more := asked.count - self._counted.get(key, 0):
                fresh.append(replace(asked, count=more))
            self._counted[key] = asked.count
        return tuple(fresh)


def _ending(answer: Answer, session: Session) -> Ending | None:
    if answer.over_budget:
        return Ending(Outcome.STOPPED, answer.error or "It used its budget of tokens.")
    if reason := session.breach or answer.error:
        return Ending(Outcome.FAILED, reason)
    return None
