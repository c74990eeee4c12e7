"""What the interfaces share: starting on the terminal, the gated way to the model, and where a turn ends.

Each is its headless runner, with that runner's program, credential and settings, started another way. Nobody calls
`ask`: the user types, and the session tells its Recorder. That happens on many threads, and always under `lock`.
"""

import os
import socket
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from http.client import HTTPResponse
from typing import ClassVar, Protocol

from msgspec.structs import replace

from onrecord import text
from onrecord.agents.boxed import TurnEnded
from onrecord.agents.gating import proxy
from onrecord.agents.gating.exchange import Listener, Request
from onrecord.agents.program import Program
from onrecord.agents.session import Answer, Launch
from onrecord.agents.terminal import kit
from onrecord.agents.terminal.shell import Observer, ShellRequest, ShellServer, send_streams
from onrecord.box.folders import Scratch
from onrecord.box.net.network import Network
from onrecord.box.net.wire import Head
from onrecord.box.plan import MODEL_PORT, CommandGrants, HostRequest, Mount, Plan
from onrecord.errors import BadInput
from onrecord.turn import Receipt

# What a program needs to know of the terminal and its user. None of it is secret.
_INHERITED = (
    *("TERM", "COLORTERM", "COLORFGBG", "NO_COLOR", "TERM_PROGRAM", "TERM_PROGRAM_VERSION"),
    *("EDITOR", "VISUAL"),
)


class Recorder(Protocol):
    def asked(self, words: str, offer: str | None = None) -> None:
        """The user's own words, which begin a turn or join the one under way, and what they agreed to."""

    def on_receipt(self, receipt: Receipt) -> None: ...

    def close_turn(self, answer: Answer, hosts: Sequence[HostRequest]) -> str:
        """Gives what the user is to see in place of the draft."""


class Interface(Program):
    refused_options: ClassVar[tuple[str, ...]]  # would leave the box, the gate or the record
    # The program's own ways to go on, which would find no history in a new run.
    resuming: ClassVar[tuple[str, ...]]
    # Variables that the interface sets, and commands do not get.
    private_variables: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self, launch: Launch, terminal: int, arguments: Sequence[str], recorder: Recorder
    ) -> None:
        super().__init__(launch)
        self.terminal, self.arguments, self.recorder = terminal, arguments, recorder
        self.on_receipt = recorder.on_receipt
        self.lock = threading.RLock()
        self.ended: TurnEnded | None = None  # why onrecord ended it
        self._tokens_before = 0

    @classmethod
    def check_arguments(cls, arguments: Sequence[str]) -> None:
        for argument in arguments:
            if (option := argument.partition("=")[0]) in cls.resuming:
                raise BadInput(
                    f"{cls.title}'s own `{option}` does not know onrecord's runs.",
                    f"To go on with one: onrecord {cls.name} --resume [RUN]",
                )
            if option in cls.refused_options:
                raise BadInput(
                    f"{cls.title}'s {option} cannot be used in a session on the record.",
                    f"Leave it out. `onrecord {cls.name} --help` lists onrecord's own options.",
                )

    def interface(self) -> tuple[list[str], dict[str, str], CommandGrants]:
        """The interface's arguments and environment, and what it alone is given."""
        raise NotImplementedError

    def listener_for(self, request: Request) -> Listener | None:
        raise NotImplementedError

    def covers(self) -> tuple[Mount, ...]:
        """What commands get in place of the interface's own files."""
        return ()

    def observer_for(self, request: ShellRequest) -> Observer | None:
        """Who is to be told of a command that the interface has started."""
        return None

    def prepare(self, plan: Plan) -> Plan:
        self.kit = kit.Kit(self.cleanup.enter_context(Scratch()).path)
        plan = super().prepare(plan)
        # The box gets no way to the model but `serve_model`.
        self._upstream = Network(Plan(cwd=plan.cwd, model=plan.model))
        self.cleanup.callback(self._upstream.close)
        return replace(plan, model=None)

    def start(self) -> None:
        arguments, own_env, extras = self.interface()
        env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        # A HOME of its own: a command could put anything in the start-up files of the other.
        env |= {"HOME": str(kit.PRIVATE), "XDG_RUNTIME_DIR": str(kit.PRIVATE)}
        env |= {"PATH": kit.INTERFACE_PATH, **own_env}
        env |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        for_commands = CommandGrants(mounts=(*self.kit.mounts, *self.covers()))
        shell = ShellServer(
            self.box, for_commands, self.observer_for, {*env, *self.private_variables}
        )
        self.cleanup.callback(shell.close)
        shell.listen(self.kit.private)
        mounts = (*self.kit.mounts, Mount(self.kit.private, kit.PRIVATE, "rw"), *extras.mounts)
        self._process = self.box.spawn(
            [str(kit.BIN / "attach"), str(self._inside), *arguments],
            env,
            extras=replace(extras, mounts=mounts),
        )
        self.cleanup.callback(self._process.close)
        send_streams(self._process, [self.terminal])

    def on_exit(self, callback: Callable[[], None]) -> None:
        """The callback runs once `alive` is false."""

        def wait() -> None:
            self._process.wait()
            callback()

        threading.Thread(target=wait, name="interface", daemon=True).start()

    def finish(self) -> int:
        """End every process and the turn under way, and give the interface's exit status."""
        self.kill()
        with self.lock:
            self._cut_short()
        return self._process.wait()

    @property
    def hosts(self) -> tuple[HostRequest, ...]:
        return (*self._upstream.hosts, *super().hosts)

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Take the lock. A spent budget ends the session, and an event of an unknown shape may hide a call."""
        with self.lock:
            try:
                yield
            except TurnEnded as ended:
                self.ended = self.ended or ended
                threading.Thread(target=self.kill, daemon=True).start()
            except (KeyError, TypeError, AttributeError):
                self.calls.complete = False

    def close_turn(self, draft: str = "") -> str:
        """Gives what the user is to see. With no draft, the turn was cut short."""
        with self.lock:
            return self.recorder.close_turn(self.take_answer(draft), self.hosts)

    def take_answer(self, draft: str = "") -> Answer:
        """The turn so far. What comes after belongs to the next."""
        answer = Answer(
            draft=text.well_formed(draft),
            receipts=self.calls.receipts,
            complete=self.calls.complete,
            tokens=self.tokens - self._tokens_before,
            session=self.session,
        )
        self.calls.next_turn()
        self._shown, self._tokens_before = set(), self.tokens
        return answer

    def serve_model(self, client: socket.socket) -> None:
        proxy.serve(client, self._forward, self.listener_for)

    @contextmanager
    def _forward(self, request: Request) -> Iterator[HTTPResponse]:
        """Through the box's usual proxy, which knows the endpoint and adds the credential."""
        ours, theirs = socket.socketpair()
        with ours:
            ours.settimeout(proxy.SILENCE_SECONDS)
            self._upstream.serve(theirs, self._upstream.services[MODEL_PORT])
            ours.sendall(_head(request, {"Content-Length": str(len(request.body))}) + request.body)
            with HTTPResponse(ours, method=request.method) as response:
                response.begin()
                yield response


class MainThread(Listener):
    """Listens to a response that the user reads."""

    gates = True

    def __init__(self, interface: Interface) -> None:
        self.interface = interface

    def reply(self, draft: str) -> str:
        return self.interface.close_turn(draft)

    def remark(self, said: str) -> None:
        with self.interface.recording():
            self.interface.remark(said)


def _head(request: Request, added: Mapping[str, str]) -> bytes:
    start = (request.method, request.target, "HTTP/1.1")
    return Head(start, list(request.headers.items())).passed_on(" ".join(start), (), added.items())
