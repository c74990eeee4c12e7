"""An agent's run: workspace, box, and for each turn the gate, a check-in and the order for its verdicts."""

import time
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from onrecord import agents, config, limits, text
from onrecord.agents.session import Answer, Session
from onrecord.box import folders
from onrecord.box.plan import HostRequest, Mount, Plan
from onrecord.box.workspace.private_copy import Result, Workspace
from onrecord.control.messages import Outcome
from onrecord.control.record import Record
from onrecord.control.state import CheckInKind, Person, short
from onrecord.errors import OnrecordError
from onrecord.gate.result import GateVerdict, Judgement
from onrecord.ledger.arrivals import Role
from onrecord.node import deliveries, enforcement, services
from onrecord.node.deliveries import Prompt
from onrecord.node.job import Ending, Job
from onrecord.node.publisher import Publisher
from onrecord.node.run_folder import PendingSend
from onrecord.tools import code, details
from onrecord.tools.details import Details
from onrecord.turn import Change, Observed, Receipt, Turn
from onrecord.witness.report import UserTurn

_CUT_SHORT = "[onrecord: the owner asked this earlier. That turn was cut short, and none of its changes were kept.]"
_NEEDED_LATER = tuple(
    f"onrecord.{name}"
    for name in ("gate.decide", "witness.rules", "node.judging", "audit.witness", "audit.testrun")
)
_HOME_DAYS = 30  # after that, a follow-up gets a recap in place of the agent program's own memory


class _Work(Struct, frozen=True):
    changes: tuple[Change, ...]  # since the conversation began
    observed: Observed | None = None
    left_out: tuple[str, ...] = ()
    orders: tuple[PendingSend, ...] = ()  # for its verdicts


class Conversation:
    def __init__(self, job: Job) -> None:
        self.job, self.record, self.repo = job, job.record, job.caller.project
        self.is_agent = self.record.runner != "command"
        self.rows = job.caller.state.turns(job.run.conversation)
        self.past = [details.load(job.caller.ledger, row.end.details) for row in self.rows]
        self.base = (
            (self.rows[0].end.base if self.rows else None)
            or self.record.base
            or self._default_base()
        )
        self.origin = code.commit_of(job.caller, self.base)
        self.live: dict[str, Receipt] = {}  # this turn's receipts, by the runner's own ids
        self.counted: dict[tuple[str, int, bool], int] = {}
        self.judged: str | None = None

    def run(self) -> Ending:
        job = self.job
        latest = next((row.end for row in reversed(self.rows) if row.end.checkin), None)
        start = (
            code.commit_of(job.caller, latest.checkin or "")
            if latest and latest.commit
            else self.origin
        )
        self.previous, self.judged = start, latest.checkin if latest else None
        prompt = self._opening(start)
        workspace = Workspace(
            self.repo,
            start,
            job.desk.path / "work",
            at=job.site.mount,
            trash=job.site.folder / "trash",
        )
        with workspace, ExitStack() as box:
            self.publisher = Publisher(job, self.base, self.origin, workspace, self.judged)
            session, preamble = self._open(box, workspace)
            for module in (
                _NEEDED_LATER if self.is_agent else ()
            ):  # while the agent's program starts
                import_module(module)
            for taken in range(1, self.record.budget.turns + 1):
                answer = session.ask(preamble + prompt.text, self._on_receipt)
                self.job.guard_secrets(*session.secrets)
                ending = job.ending or _ending(answer, session)
                last = ending or not (job.run.listens or job.upcoming())
                hosts = self._new_hosts(session)
                if last:
                    box.close()  # nothing may change the copy after it is collected
                problem = self._close_turn(prompt, answer, hosts, failed=ending is not None)
                if last or problem:
                    return ending or Ending(
                        Outcome.FAILED if problem else Outcome.DONE, problem or ""
                    )
                job.flush()
                if taken == self.record.budget.turns or (event := job.receive()) is None:
                    break
                prompt, preamble = deliveries.prompt(job.caller, event), self._correction()
        spent = Ending(
            Outcome.STOPPED,
            f"It used its budget of {text.count(self.record.budget.turns, 'turn')}.",
        )
        return spent if taken == self.record.budget.turns else Ending(Outcome.DONE)

    def gate(
        self, draft: str, request: str, receipts: tuple[Receipt, ...], **more: object
    ) -> Judgement:
        if not draft:
            return Judgement(verdict=GateVerdict.PASS, reply="")
        from onrecord import gate

        earlier = tuple(receipt for turn in self.past for receipt in turn.receipts)
        turn = Turn(
            agent=self.record.runner,
            request=request,
            reply=draft,
            receipts=receipts,
            earlier=earlier,
        )
        command = f"onrecord show {short(self.job.run.conversation)} --draft"
        try:
            settings = config.parse(self.repo.file(self.origin, config.FILE_NAME)).gate
            return gate.judge(replace(turn, **more), settings, draft_command=command)
        except Exception as error:  # the reader still gets the reply, and is told
            note = f"[onrecord: this reply is unchecked, because the gate failed: {error!r}]"
            return Judgement(verdict=GateVerdict.UNCHECKED, reply=f"{draft}\n\n{note}")

    def _gate_aside(self, draft: str) -> Judgement:
        return self.gate(draft, "", tuple(self.live.values()))

    def _opening(self, start: str) -> Prompt:
        """This record's request, after those that ended with no turn to show, as a lost run's does. They still bind."""
        job = self.job
        asked: list[Prompt] = []
        kept = {row.end.run for row, turn in zip(self.rows, self.past, strict=True) if turn.words}
        for run in (
            job.caller.state.runs_of(job.run.conversation)
            if job.run.id != job.run.conversation
            else ()
        ):
            if run.id in kept:
                asked.clear()
            elif run.position < job.run.position and (run.started or run.id == run.conversation):
                with suppress(OnrecordError):
                    asked.append(self._prompt(run.record, start))
        own = self._prompt(self.record, start)
        recalled = "".join(
            f"{_CUT_SHORT}\n{deliveries.quote(each.text)}\n\n" for each in asked if self.is_agent
        )
        return Prompt(
            recalled + own.text, tuple(words for each in (*asked, own) for words in each.words)
        )

    def _prompt(self, record: Record, start: str) -> Prompt:
        request = deliveries.objective(self.job.caller, record, start)
        return Prompt(request, record.words or ((UserTurn(request),) if self.is_agent else ()))

    def _open(self, stack: ExitStack, workspace: Workspace) -> tuple[Session, str]:
        job, record = self.job, self.record
        home = self._home() if self.is_agent else None
        remembered = self.rows if home and any(home.iterdir()) else []
        session_id = next(
            (row.end.session for row in reversed(remembered) if row.end.session), None
        )
        env, ports = services.hub_access(job)
        plan = Plan(
            cwd=_enter(workspace, record.folder),
            home=home,
            mounts=(
                *workspace.mounts,
                *(Mount(Path(path), Path(path), "rw") for path in record.read_write),
            ),
            hidden=enforcement.hidden(job.caller),
            env={**workspace.env, **env},
            hosts=record.network,
            services=ports,
            memory=record.budget.size("memory"),
            disk=record.budget.size("disk"),
        )
        launch = replace(
            enforcement.launch(record),
            resume=session_id,
            instructions="\n\n".join(
                filter(None, [deliveries.instructions(job.run), record.briefing])
            ),
            tools=services.Toolbox(
                job, self.publisher, self._gate_aside, lambda: len(self.past)
            ).answer,
        )
        session = stack.enter_context(agents.converse(launch, plan))
        job.guard_secrets(*session.secrets)
        job.attach_box(session)
        return session, (
            self._correction() if session_id else self._recap()
        ) if self.is_agent else ""

    def _on_receipt(self, receipt: Receipt) -> None:
        self.job.desk.report(
            replace(shown := self._adopt(receipt), output=text.cut(shown.output, 4000))
        )

    def _adopt(self, receipt: Receipt) -> Receipt:
        """Number it within the conversation, and take any credential out of it."""
        known = self.live.get(receipt.id)
        number = (
            known.id
            if known
            else f"r{sum(len(turn.receipts) for turn in self.past) + len(self.live) + 1}"
        )
        self.live[receipt.id] = self.job.redact(replace(receipt, id=number))
        return self.live[receipt.id]

    def _close_turn(
        self, prompt: Prompt, answer: Answer, hosts: tuple[HostRequest, ...], failed: bool
    ) -> str | None:
        """Check the work in, gate the reply, and queue both. Returns why the work could not be kept, if so."""
        job = self.job
        for receipt in answer.receipts:
            self._adopt(receipt)
        order = {receipt.id: place for place, receipt in enumerate(answer.receipts)}
        receipts = tuple(
            self.live[name] for name in sorted(self.live, key=lambda name: order.get(name, -1))
        )
        try:
            work, problem = self._collect(prompt, answered=bool(prompt.words) and not failed), None
        except (OnrecordError, OSError) as error:
            work, problem = _Work(self.past[-1].changes if self.past else ()), str(error)
        draft = text.cut(job.redact(answer.draft), limits.REPLY)
        judgement = self.gate(
            draft, prompt.text, receipts, complete=answer.complete, observed=work.observed
        )
        found = Details(
            request=prompt.text,
            words=prompt.words,
            reply=judgement.reply,
            draft=draft if judgement.reply != draft else None,
            claims=judgement.claims,
            receipts=receipts,
            changes=work.changes,
            commits=work.observed.commits if work.observed else (),
            left_out=work.left_out,
            hosts=hosts,
            tokens=answer.tokens,
        )
        self.past.append(found)
        job.reply, job.checkin, self.live = judgement.reply, self.judged, {}
        job.note_turn(
            found,
            gate=judgement.verdict,
            heard=prompt.heard,
            base=self.base,
            checkin=self.judged,
            commit=self.publisher.commit if work.changes else None,
            session=answer.session,
        )
        job.unsent += work.orders
        return problem

    def _collect(self, prompt: Prompt, answered: bool) -> _Work:
        publisher, orders = self.publisher, []
        with publisher.lock:
            result = publisher.workspace.collect()
            observed = self._observe(result)
            total = (
                observed.changes
                if self.previous == self.origin
                else self.repo.changes(self.origin, result.commit)
            )
            # An answer that changed nothing is audited too: what was asked for may be absent.
            if result.commit != publisher.collected or (
                answered and publisher.checkin == self.judged
            ):
                self.job.unsent.append(publisher.check_in(result.commit, self.record.title))
            if publisher.checkin != self.judged:
                words = (*(each for turn in self.past for each in turn.words), *prompt.words)
                orders.append(publisher.verdict_records(words, changed=bool(total)))
            self.previous, self.judged = result.commit, publisher.checkin
        return _Work(total, observed, result.left_out, tuple(orders))

    def _observe(self, result: Result) -> Observed:
        return Observed(
            root=str(self.job.site.mount),
            changes=self.repo.changes(self.previous, result.commit),
            earlier_changes=self.past[-1].changes if self.past else (),
            commits=tuple(
                dict.fromkeys((*(self.past[-1].commits if self.past else ()), *result.commits))
            ),
            uncommitted=result.uncommitted,
        )

    def _new_hosts(self, session: Session) -> tuple[HostRequest, ...]:
        fresh = []
        for asked in session.hosts:
            key = (asked.host, asked.port, asked.allowed)
            if more := asked.count - self.counted.get(key, 0):
                fresh.append(replace(asked, count=more))
            self.counted[key] = asked.count
        return tuple(fresh)

    def _correction(self) -> str:
        if not self.past or self.past[-1].draft is None:
            return ""
        seen = deliveries.quote(self.past[-1].reply)
        return f"[onrecord: your last reply was not shown as written. Its reader saw:]\n{seen}\n\n"

    def _recap(self) -> str:
        turns = (
            f"Request:\n{deliveries.quote(each.request)}\nReply:\n{deliveries.quote(each.reply)}"
            for each in self.past
        )
        recap = text.cut("\n\n".join(turns), 40_000)
        return (
            recap
            and f"[onrecord: the conversation so far]\n{recap}\n\n[onrecord: the owner's new turn]\n"
        )

    def _home(self) -> Path:
        homes = self.job.site.folder / "homes"
        home = homes / self.job.run.conversation
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.touch()
        live = {run.conversation for run in self.job.caller.state.live_runs()}
        for other in homes.iterdir():
            with suppress(OSError):
                if (
                    other.name not in live
                    and time.time() - other.stat().st_mtime > _HOME_DAYS * 86400
                ):
                    folders.remove(other)
        return home

    def _default_base(self) -> str:
        """For a record that names none: this machine's HEAD, or else the newest thing that a person stored."""
        if head := self.repo.resolve("HEAD"):
            return head
        state = self.job.caller.state
        trunk = [row for row in [state.tip("trunk")] if row and row.kind is CheckInKind.PLAIN]
        for row in (*reversed(state.bases()), *trunk):
            sender = state.named(Person, row.sender)
            if (
                sender and sender.role is not Role.AGENT
            ):  # an agent does not choose what others' runs start from
                return row.hash
        return code.empty_commit(self.repo)


def _enter(workspace: Workspace, folder: str) -> Path:
    """The folder to start in. One that is empty or ignored in the project is in no commit, so it is made."""
    tree = workspace.mounts[0].source
    if folder and not (tree / folder).exists() and not folders.through_link(tree, folder):
        (tree / folder).mkdir(parents=True)
    return workspace.at / folder


def _ending(answer: Answer, session: Session) -> Ending | None:
    if answer.over_budget:
        return Ending(Outcome.STOPPED, answer.error or "It used its budget of tokens.")
    if reason := session.breach or answer.error:
        return Ending(Outcome.FAILED, reason)
    return None
