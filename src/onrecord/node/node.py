"""The node: it keeps up with the ledger, works out the facts of each open run, and does what control/table.py says.

Nodes pull work and there is no scheduler. A standing node takes any record; one inside a command takes only that
command's. Several may share a folder, and a copy of the folder is a different instance.
"""

import hashlib
import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from onrecord.control.messages import NodeStatement, Outcome
from onrecord.control.state import Person, Run, short
from onrecord.control.table import Action, Fact, action_for, facts_that
from onrecord.errors import Denied, OnrecordError, Unavailable
from onrecord.ledger.arrivals import Role
from onrecord.node import enforcement, run_accounts, run_folder, supervision, work
from onrecord.node.answers import Answers, unclaimed_facts
from onrecord.node.job import ENLIST, Job, NodeContext, Task
from onrecord.node.run_folder import RunFolder
from onrecord.tools.caller import Caller

SLOTS = 4
# Between looks at what no message announces: expiry, crashes, broken restrictions.
_LOOK_SECONDS = 0.5
# Nodes choose among this many of the oldest records, so that they seldom claim the same one.
_WINDOW = 8
# A standing node that has sent nothing for this long repeats its statement, to show that it is up.
QUIET_SECONDS = 900
_REMEMBERED_OBSTACLES = 10_000
_RETRY_SECONDS = 5  # before a record is tried again, after its job could not respond
_SHUT_DOWN = "The node was shut down."


class Node:
    def __init__(
        self,
        caller: Caller,
        task: Task | None = None,
        *,
        slots: int = SLOTS,
        mount: Path | None = None,
        only: Iterable[str] | None = None,
        log: Callable[[str], None] = lambda _: None,
    ) -> None:
        """`task` does the work of each record. Without one, the node only answers for what cannot run.

        `only` names the conversations to work on; None makes a standing node.
        """
        folder = caller.folder / "node"
        folder.mkdir(mode=0o700, exist_ok=True)
        self.caller, self.task, self.slots, self.log = caller, task, slots, log
        self.only = None if only is None else set(only)
        self.context = NodeContext(
            caller=caller,
            folder=folder,
            instance=_instance(folder),
            mount=mount or (caller.repo.root if caller.repo else Path("/project")),
            standing=only is None,
            closing=threading.Event(),
            wake=threading.Event(),
        )
        self.jobs: dict[str, Job] = {}
        self.errors: list[OnrecordError] = []
        self._answers = Answers(caller)
        self._reservations: dict[str, RunFolder] = {}
        self._obstacles: dict[str, str | None] = {}
        self.statement: NodeStatement | None = None
        self._announced = False
        self._repeated = -math.inf
        self._once = False  # it takes one record, and no more
        self._launched = self._won = 0  # jobs, and those whose claim won
        self._position, self._looked, self._trouble = -1, 0.0, ""

    def examine(self) -> NodeStatement:
        """What this node enforces and can run."""
        if self.statement is None:
            known = self.caller.state.nodes().get(self.caller.user)
            slots = known.slots if known and not self.context.standing else self.slots
            self.statement = enforcement.statement(
                self.caller, slots, None if self.context.standing else known
            )
        return self.statement

    def announce(self) -> NodeStatement:
        """Publish that, if the ledger does not say so already or this node has long been quiet."""
        statement, state, user = self.examine(), self.caller.state, self.caller.user
        is_news = not self._announced and statement != state.nodes().get(user)
        if is_news or self._has_been_quiet():
            self.caller.tell(f"Node {user}", statement)
            self._repeated = time.monotonic()
        self._announced = True
        return statement

    def _has_been_quiet(self) -> bool:
        # The hub dates a message, and its clock may be behind ours, so our own clock bounds the rate.
        if not self.context.standing or time.monotonic() < self._repeated + QUIET_SECONDS:
            return False
        return time.time() > (self.caller.state.last_seen(self.caller.user) or 0) + QUIET_SECONDS

    def reserve(self, run: str) -> None:
        """Keep a record that is about to be sent from the other processes of this node."""
        if taken := RunFolder.take(self.context.folder, run):
            taken.reserve()
            self._reservations[run] = taken
        self.take(run)

    def take(self, conversation: str) -> None:
        if self.only is not None:
            self.only.add(conversation)

    def serve(self, stop: threading.Event) -> None:
        """Work until told to stop, outlasting the hub's absences."""
        while not stop.is_set():
            self._tick_patiently(stop)
            self.wait()
        self.close(_SHUT_DOWN)

    def serve_once(self, stop: threading.Event) -> bool:
        """Run one record to its end. False if none was waiting, or other nodes took them all."""
        self._once = True
        while not (stop.is_set() or self._won or self.errors):
            launched = self._launched
            self.context.wake.set()
            self.tick()  # with nothing in hand, an absent hub is an error
            if self._launched == launched:
                break
            while self.jobs and not stop.is_set():
                self._tick_patiently(stop)
                self.wait()
        self.close(_SHUT_DOWN)
        if self.errors:
            raise self.errors[0]
        return bool(self._won)

    def _tick_patiently(self, stop: threading.Event) -> None:
        try:
            self.tick()
            trouble = ""
        except (OnrecordError, OSError) as error:
            trouble = str(error)
            stop.wait(_LOOK_SECONDS)
        if trouble != self._trouble:
            self.log(trouble or "In touch with the hub again.")
        self._trouble = trouble

    def wait(self) -> None:
        self.context.wake.wait(self.caller.ledger.poll_seconds)

    def tick(self) -> None:
        """Catch up with the ledger, and act if anything may have changed."""
        woken = self.context.wake.is_set()
        self.context.wake.clear()
        try:
            position = self.caller.sync()
        except Unavailable:
            self._supervise()  # a restriction can stop holding while the hub is away
            raise
        if woken or position != self._position or time.monotonic() > self._looked + _LOOK_SECONDS:
            self._look()
            self._position, self._looked = position, time.monotonic()

    def stop_claiming(self) -> None:
        self.context.closing.set()

    def end_jobs(self, reason: str) -> None:
        for job in list(self.jobs.values()):
            job.end(Outcome.STOPPED, reason)

    def close(self, reason: str) -> None:
        self.stop_claiming()
        self.end_jobs(reason)
        while self.jobs:
            self.context.wake.wait(0.05)
            self.context.wake.clear()
        while self._reservations:
            self._reservations.popitem()[1].release(clear=True)

    def _supervise(self) -> None:
        for job in list(self.jobs.values()):
            supervision.review(job)

    def _look(self) -> None:
        self._supervise()
        known = self.caller.state.named(Person, self.caller.user)
        # Each of its answers would be a message that needs an answer.
        if known and known.role is not Role.NODE:
            raise Denied(f"{self.caller.user} is not a node's account.", ENLIST)
        if self.context.standing:
            self.announce()
        self._recover()
        for run in self.caller.state.runs_to_answer(time.time()):
            self._answers.to_record(run, unclaimed_facts(run), self._obstacles.pop(run.id, None))
        if self.task and self.only != set():
            self._claim(self.task)
        self._answers.to_ignored_messages()
        if self._answers.send():
            self.context.wake.set()

    def _claim(self, task: Task) -> None:
        busy = [bool(job.record.judges) for job in list(self.jobs.values())]
        # Verdicts have slots of their own, or runs that listen for them could starve them.
        free = {judges: self.slots - busy.count(judges) for judges in (False, True)}
        with_room = [judges for judges in free if free[judges] > 0]
        ready = list(islice(self._ready(with_room), _WINDOW + self.slots))
        if len(self.caller.state.nodes()) > 1:
            ready.sort(
                key=lambda run: hashlib.sha256((self.context.instance + run.id).encode()).digest()
            )
        for run in ready:
            judges = bool(run.record.judges)
            if self.context.closing.is_set() or (self._once and (self.jobs or self._won)):
                return
            if free[judges] > 0 and self._launch(run, partial(work.perform, task=task)):
                free[judges] -= 1

    def _ready(self, judging: list[bool]) -> Iterator[Run]:
        """The records to claim, oldest first. On the way, those that name this node and cannot run are refused."""
        reserved = {run.id for run in self._reserved_by_others()}
        for run in self.caller.state.unclaimed(self.caller.user, judging):
            if run.id in reserved:
                continue
            if run.id in self.jobs or not self.wants(run) or self.caller.state.must_wait(run):
                continue
            obstacle, named = self._obstacle(run), run.record.node == self.caller.user
            facts = unclaimed_facts(run) | facts_that(
                {
                    Fact.NAMES_THIS_NODE: named,
                    Fact.OPEN_TO_THIS_NODE: True,
                    Fact.UNENFORCEABLE: obstacle,
                    Fact.READY: not obstacle,
                }
            )
            if action_for(facts) is Action.CLAIM:
                yield run
            elif named:
                self._answers.to_record(run, facts, obstacle)

    def wants(self, run: Run) -> bool:
        """Whether a record is among those that this node works on, or judges the work of one."""
        if self.only is None or run.conversation in self.only or run.family in self.only:
            return True
        # Not a verdict that someone else asks for: it would run their command on this person's machine and files.
        if run.role is not Role.NODE:
            return False
        checkin = self.caller.state.checkin(run.record.judges or "")
        judged = checkin and checkin.run and self.caller.state.run(checkin.run)
        return bool(judged and self.wants(judged))

    def will_run(self, run: Run) -> bool:
        return self.wants(run) and not self.caller.state.must_wait(run) and not self._obstacle(run)

    def _obstacle(self, run: Run) -> str | None:
        if run.id not in self._obstacles:
            if len(self._obstacles) > _REMEMBERED_OBSTACLES:
                self._obstacles.clear()
            obstacle = enforcement.obstacle(self.caller, self.announce(), run.record)
            self._obstacles[run.id] = obstacle or enforcement.borrowing(self.caller, run)
        return self._obstacles[run.id]

    def _recover(self) -> None:
        live = self.caller.state.live_runs()
        for run in live:
            mine = (run.node, run.instance) == (self.caller.user, self.context.instance)
            facts = facts_that({Fact.ABANDONED_HERE: mine and run.id not in self.jobs})
            if action_for(facts) is Action.RECOVER:
                self._launch(run, work.recover)
        for run in self._reserved_by_others():
            if not self.caller.state.must_wait(run):
                self._launch(run, work.disown)  # which does nothing while its command lives
        if self._position < 0:
            self._tidy(live)

    def _reserved_by_others(self) -> list[Run]:
        return [
            run
            for run in awaiting_their_command(self.caller)
            if run.id not in self._reservations and run.id not in self.jobs
        ]

    def _tidy(self, live: list[Run]) -> None:
        """On starting: the capabilities and folders that a crash left behind."""
        run_accounts.reconcile(self.caller)
        needed = {run.id for run in (*live, *awaiting_their_command(self.caller))}
        for name in set(run_folder.runs_with_a_folder(self.context.folder)) - needed:
            if left := RunFolder.take(self.context.folder, name):
                self.caller.index.catch_up()
                found = self.caller.state.run(name)
                left.release(clear=not (found and found.outcome is Outcome.STARTED))

    def _launch(self, run: Run, work_on: Callable[[Job], None]) -> bool:
        taken = self._reservations.pop(run.id, None) or RunFolder.take(self.context.folder, run.id)
        if taken is None:
            return False
        self._launched += 1
        job = self.jobs[run.id] = Job(self.context, run, taken)
        job.may_serve = lambda said: not enforcement.borrowing(self.caller, said)
        threading.Thread(
            target=self._work, args=(job, work_on), name=f"run-{short(run.id)}", daemon=True
        ).start()
        return True

    def _work(self, job: Job, work_on: Callable[[Job], None]) -> None:
        over = threading.Event()
        threading.Thread(target=supervision.keep_wall, args=(job, over), daemon=True).start()
        settled = False
        try:
            work_on(job)
            settled = True
        except Exception as error:  # whatever it is, trying again at once would spin
            self.log(f"{short(job.run.id)}: {error}")
            if self.context.standing and not self._once:
                self.context.closing.wait(_RETRY_SECONDS)
            else:
                self.errors.append(
                    error if isinstance(error, OnrecordError) else Unavailable(str(error))
                )
        finally:
            over.set()
            with suppress(OSError):
                job.folder.release(clear=settled)
            self._won += job.won
            try:
                if settled:
                    self._log_ending(job)
            finally:  # last, since the process may exit as soon as no job is left
                del self.jobs[job.run.id]
                self.context.wake.set()

    def _log_ending(self, job: Job) -> None:
        run = self.caller.state.run(job.run.id)
        if run and run.claim == job.claim:
            self.log(f"{short(run.id)} {run.outcome} {run.reason or run.record.title}")
        elif job.won:
            self.log(f"{short(job.run.id)} was handed back, since it had not begun.")


def awaiting_their_command(caller: Caller) -> list[Run]:
    """The unclaimed records that a command here has reserved, whether or not it still lives."""
    runs = filter(None, map(caller.state.run, run_folder.reserved(caller.folder / "node")))
    return [
        run
        for run in runs
        if run.outcome is None and not (run.fault or run.stopped_by) and time.time() < run.lapses
    ]


def _instance(folder: Path) -> str:
    machine = Path("/etc/machine-id")
    seen = (
        machine.read_text() if machine.exists() else os.uname().nodename,
        folder.resolve(),
        folder.stat().st_ino,
    )
    return hashlib.sha256(repr(seen).encode()).hexdigest()[:16]
