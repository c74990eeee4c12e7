"""What all runners share: the box, the receipts of a turn, the token budget, and how a turn ends early.

A runner checks what it needs in `__init__`, adds to the plan in `prepare`, and does one turn in `turn`, which returns
the draft or raises Ended. Everything but `kill` happens on the thread that called `ask`.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from msgspec.structs import replace

from onrecord import limits, text
from onrecord.agents.endpoint import Endpoint, Route
from onrecord.agents.home import read
from onrecord.agents.question import ModelReply, NoAnswer, OnCall, Question
from onrecord.agents.session import Answer, Launch
from onrecord.box.environment.absences import Absence
from onrecord.box.plan import TOOLS_PORT, HostRequest, Plan
from onrecord.environment import Environment
from onrecord.errors import OnrecordError
from onrecord.logs.calls import Calls
from onrecord.turn import Receipt, Source, State

if TYPE_CHECKING:
    from onrecord.agents.mcp_servers import ServerEntry
    from onrecord.box.sandbox.box import Box

TOOLS_NAME = "onrecord"
TOOLS_URL = f"http://127.0.0.1:{TOOLS_PORT}/mcp"
STOPPED = "The run was stopped before it had finished."


class TurnEnded(Exception):
    """The turn cannot go on. Says why, and the next step."""


class OverBudget(TurnEnded):
    """The agent has used more tokens than its budget."""


class Boxed:
    package: ClassVar[str] = ""  # the npm package of an agent program
    needs_box = True  # False when nothing runs in one
    box: "Box"
    endpoint: Endpoint | None = None  # of its model, if it has one

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.calls = Calls(Source.OBSERVED)
        self.session = launch.resume
        self.secrets: tuple[str, ...] = ()
        self.tokens = 0  # since the box was made
        self.cost: float | None = None  # of this turn
        self.killed = threading.Event()
        self.cleanup = ExitStack()  # what `prepare` adds is unwound after the box has gone
        self.on_receipt: Callable[[Receipt], None] | None = None
        self._shown: set[str] = set()
        self._notices: list[str] = []  # each is given once

    @classmethod
    def installed(cls) -> bool:
        return True

    @classmethod
    def credentials(cls) -> tuple[bool, bool]:
        """Whether there is a key in the environment, and whether there is a stored sign-in."""
        return False, False

    @classmethod
    def question_route(cls, name: str, question: Question | None) -> Route | None:
        """Where `answer` would send a question. Raises an error if it would refuse."""
        question = question or Question(instructions="", material="", schema={}, model="any")
        return cls(_to_ask(name, question)).route

    @classmethod
    def answer(cls, name: str, question: Question, on_call: OnCall) -> ModelReply:
        """Put one question to the model, with no tools. A runner that can do so outside a box overrides this."""
        plan = Plan(cwd=Path("/tmp"), toolchains=False)
        with cls(_to_ask(name, question)).opened(plan) as session:
            on_call(session)
            answer = session.ask(question.material)
        if answer.error:
            raise NoAnswer(answer.error)
        return ModelReply(answer.draft, answer.tokens)

    @classmethod
    def absences(cls, project: Path, environment: Environment) -> Iterator[Absence]:
        """What the user's own agent has, and the one in a box lacks."""
        return iter(())

    @classmethod
    def known_servers(cls, project: Path | None) -> dict[str, "ServerEntry"]:
        """The MCP servers that the program would start outside a box."""
        return {}

    def prepare(self, plan: Plan) -> Plan:
        return plan

    def start(self) -> None:
        pass

    def turn(self, request: str) -> str:
        raise NotImplementedError

    @contextmanager
    def opened(self, plan: Plan) -> Iterator[Self]:
        if self.launch.tools:
            from onrecord.agents.tools_service import service

            plan = replace(plan, services={**plan.services, TOOLS_PORT: service(self.launch.tools)})
        with self.cleanup:
            self._refuse_key_in(plan)
            self.plan = self.prepare(plan)
            if self.needs_box:
                from onrecord.box.sandbox.box import Box

                self.box = self.cleanup.enter_context(Box(self.plan))
            try:
                self.start()
                yield self
            finally:
                self.kill()

    def ask(self, request: str, on_receipt: Callable[[Receipt], None] | None = None) -> Answer:
        self.calls.next_turn()
        self.on_receipt, self._shown, tokens_before = on_receipt, set(), self.tokens
        draft, ended, self.cost = "", None, None
        notices_before = len(self._notices)
        try:
            self.check_killed()
            draft = self.turn(text.well_formed(request))
        except (TurnEnded, OnrecordError) as early:
            ended = early
            self._cut_short()
        return Answer(
            draft=text.cut(draft, limits.REPLY),
            receipts=self.calls.receipts,
            complete=self.calls.complete,
            error=str(ended) if ended else None,
            notices=tuple(self._notices[notices_before:]),
            over_budget=isinstance(ended, OverBudget),
            tokens=self.tokens - tokens_before,
            cost=self.cost,
            session=self.session,
        )

    def kill(self) -> None:
        self.killed.set()
        if self.needs_box:
            self.box.kill()

    def exposes(self, path: Path) -> bool:
        return self.needs_box and self.box.exposes(path)

    @property
    def route(self) -> Route | None:
        return self.endpoint.route if self.endpoint else None

    @property
    def alive(self) -> bool:
        return not (self.killed.is_set() or self.breach)

    @property
    def breach(self) -> str | None:
        return self.box.breach if self.needs_box else None

    @property
    def hosts(self) -> tuple[HostRequest, ...]:
        return self.box.hosts if self.needs_box else ()

    def check_killed(self) -> None:
        if self.breach or self.killed.is_set():
            raise TurnEnded(self.breach or STOPPED)

    def note(self, receipt: Receipt) -> None:
        """Keep a new or changed receipt, and pass it on."""
        self.show(self.calls.put(receipt))

    def show(self, receipt: Receipt) -> None:
        """Pass on a receipt that is already among the calls."""
        if self.on_receipt:
            self.on_receipt(receipt)
        self._shown.add(receipt.id)
        if len(self._shown) >= limits.RECEIPTS and receipt.state is State.RUNNING:
            raise TurnEnded(
                f"The agent made {limits.RECEIPTS:,} calls in one turn, and was stopped."
            )

    def remark(self, said: str) -> None:
        if self.launch.on_remark and said.strip():
            self.launch.on_remark(text.well_formed(said.strip()))

    def notify(self, notice: str) -> None:
        if notice not in self._notices:
            self._notices.append(notice)

    def interjection(self) -> str | None:
        said = self.launch.interjection() if self.launch.interjection else None
        return said and text.well_formed(said)

    def spend(self, tokens: int) -> None:
        self.tokens += max(tokens, 0)
        budget = self.launch.tokens
        if budget is not None and self.tokens > budget:
            raise OverBudget(
                f"The agent used {self.tokens:,} tokens, past its budget of {budget:,}. Raise the budget."
            )

    def _refuse_key_in(self, plan: Plan) -> None:
        """Only the runner knows a key that has a name of its own, or is in the program's settings."""
        if not self.endpoint:
            return
        for name, value in plan.env.items():
            self.endpoint.refuse_key_in(f"The variable {name}", value)
        for mount in plan.mounts:
            self.endpoint.refuse_key_in(str(mount.source), text.decode(read(mount.source)))

    def _cut_short(self) -> None:
        for receipt in self.calls.receipts:
            if receipt.state is State.RUNNING:
                killed = self.calls.put(replace(receipt, state=State.KILLED))
                if self.on_receipt:
                    self.on_receipt(killed)


def _to_ask(runner: str, question: Question) -> Launch:
    return Launch(
        runner=runner,
        program=Path(question.command[0]) if question.command else None,
        arguments=question.command[1:],
        model=question.model,
        instructions=question.instructions,
        own_tools=False,
        personal=False,
        schema=question.schema,
    )
