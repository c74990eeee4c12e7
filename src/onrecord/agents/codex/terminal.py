"""Codex's own interface, joined to its app-server by the node.

The interface speaks WebSocket, and the app-server JSON lines. Between them the node reads the user's words from one
side and the calls from the other. Commands run beside the app-server, and share its way to the model. So each thread
is given a password for that, which is in no file and no environment.
"""

import hmac
import secrets
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from onrecord.agents.codex import home as codex_home
from onrecord.agents.codex.runner import Runner
from onrecord.agents.codex.websocket import WebSocket
from onrecord.agents.gating import responses
from onrecord.agents.gating.exchange import Json, Listener, Request, parsed
from onrecord.agents.home import Home
from onrecord.agents.lines import Lines
from onrecord.agents.session import Answer, Launch
from onrecord.agents.terminal.session import Interface, MainThread, Recorder
from onrecord.box.net.wire import hang_up
from onrecord.box.plan import INTERFACE_PORT, MODEL_PORT, MODEL_URL, CommandGrants, Plan
from onrecord.box.sandbox.box import Process
from onrecord.logs.calls import text_of

_PASSWORD = "x-onrecord-thread"
_OPENING = ("thread/start", "thread/resume", "thread/fork")
_ASKING = ("turn/start", "turn/steer")
# With a proxy it would ask for announcements, and the run would list that host as refused.
_INTERFACE_ENV = {"HTTPS_PROXY": "", "https_proxy": "", "HTTP_PROXY": "", "http_proxy": ""}
_NO_SANDBOX = 'sandbox_mode="danger-full-access"'
_CATCH_UP = "onrecord-catch-up"
_CATCH_UP_SECONDS = 10


class CodexTerminal(Interface, Runner):
    refused_options = (
        *("--remote", "--cloud", "--oss", "--local-provider", "--worktree", "-C", "--cd"),
        *("-s", "--sandbox", "-a", "--ask-for-approval"),
    )
    resuming = ("resume", "fork")

    def __init__(
        self, launch: Launch, terminal: int, arguments: Sequence[str], recorder: Recorder
    ) -> None:
        super().__init__(launch, terminal, arguments, recorder)
        self.password = secrets.token_hex(16)
        self._bridges: list[_Bridge] = []
        self._spare: Process | None = None
        self._typed: str | None = None  # the id of the user's latest message
        self._unsaved: set[str] = set()  # threads that Codex forgets, such as that of /side
        self._resumable = launch.resume

    def prepare(self, plan: Plan) -> Plan:
        plan = super().prepare(plan)
        return replace(plan, services={**plan.services, MODEL_PORT: self.serve_model})

    def start(self) -> None:
        self._spare = self._app_server()  # it starts while the interface does
        super().start()

    def interface(self) -> tuple[list[str], dict[str, str], CommandGrants]:
        codex_home.furnish_interface(Home(self.kit.private))
        arguments = ["resume", self.launch.resume] if self.launch.resume else []
        arguments += ["--remote", f"ws://127.0.0.1:{INTERFACE_PORT}"]
        if self.launch.model:
            arguments += ["--model", self.launch.model]
        extras = CommandGrants(services={INTERFACE_PORT: self._serve_interface})
        return [*arguments, *self.arguments], _INTERFACE_ENV, extras

    def listener_for(self, request: Request) -> Listener | None:
        given = request.headers.pop(_PASSWORD, "")
        knows_password = hmac.compare_digest(given.encode(), self.password.encode())
        if request.method != "GET" and not knows_password:
            return None
        return _Reply(self) if responses.is_for_reader(request) else Listener()

    def catch_up(self) -> None:
        """Wait for the events that the app-server has sent so far. They come by another way than its requests."""
        for bridge in list(self._bridges):
            bridge.catch_up()

    def from_interface(self, message: Json) -> None:
        """Read one of its requests, and amend it."""
        method, params = message.get("method"), message.get("params") or {}
        if method in _OPENING:
            # This outranks config.toml, where a command could name a model of its own making.
            params["modelProvider"] = "onrecord"
            params["config"] = (params.get("config") or {}) | {
                "model_providers.onrecord.base_url": MODEL_URL,
                f"model_providers.onrecord.http_headers.{_PASSWORD}": self.password,
            }
            if not params.get("ephemeral"):
                params["developerInstructions"] = self.launch.instructions
        elif method in _ASKING and (typed := params.get("clientUserMessageId")):
            # Codex's own prompts have no id. One that came too late for a turn is sent again, to start the next.
            is_new, self._typed, self.session = typed != self._typed, typed, params["threadId"]
            if self.session not in {*self._unsaved, *self._subagents}:
                self._resumable = self.session
            if is_new and (words := text_of(params["input"])):
                self.recorder.asked(words)

    def from_server(self, event: Json) -> None:
        if "id" not in event:
            self.take(event)
            return
        match event.get("result"):
            case {"thread": {"id": thread, "ephemeral": True}}:
                self._unsaved.add(thread)

    def take_answer(self, draft: str = "") -> Answer:
        return replace(super().take_answer(draft), session=self._resumable)

    def _serve_interface(self, client: socket.socket) -> None:
        with self.lock:
            server, self._spare = self._spare, None
        bridge = _Bridge(self, server or self._app_server())
        self._bridges.append(bridge)
        try:
            bridge.serve(client)
        finally:
            self._bridges.remove(bridge)

    def _app_server(self) -> Process:
        arguments, env = self.command()
        # Its own sandbox cannot be made in ours, and /diff runs git outside any thread.
        return self.box.spawn([str(self._inside), *arguments, "-c", _NO_SANDBOX], env)

    def _said(self, thread: str, item: Json) -> None:
        if thread != self.session:  # the main thread's words pass the proxy
            super()._said(thread, item)

    # Codex tells the user of its model's failures, and the user decides whether to try again.
    def _retrying(self, thread: str, status: int | None, said: str) -> None:
        pass

    def _recover(self, thread: str, status: int | None, said: str) -> None:
        self.close_turn()


class _Reply(MainThread):
    interface: CodexTerminal

    def reply(self, draft: str) -> str:
        self.interface.catch_up()
        return super().reply(draft)


class _Bridge:
    """One connection of the interface, and the app-server that answers it."""

    def __init__(self, session: CodexTerminal, server: Process) -> None:
        self._session, self._server = session, server
        self._sending, self._asking = threading.Lock(), threading.Lock()
        self._caught_up = threading.Event()

    def serve(self, client: socket.socket) -> None:
        interface = WebSocket(client)
        answers = threading.Thread(target=self._answer, args=(interface, client), daemon=True)
        answers.start()
        try:
            for sent in interface.messages():
                message = parsed(sent)
                with self._session.recording():
                    self._session.from_interface(message)
                self._send(message)
        finally:
            self._server.kill()
            answers.join()
            self._server.close()

    def catch_up(self) -> None:
        with self._asking:
            self._caught_up.clear()
            self._send({"id": _CATCH_UP, "method": "thread/loaded/list", "params": {}})
            self._caught_up.wait(_CATCH_UP_SECONDS)

    def _send(self, message: Json) -> None:
        with self._sending, suppress(OSError, ValueError):
            self._server.stdin.write(msgspec.json.encode(message) + b"\n")
            self._server.stdin.flush()

    def _answer(self, interface: WebSocket, client: socket.socket) -> None:
        lines = Lines(self._server.stdout.fileno(), self._server.stderr.fileno())
        with suppress(EOFError, OSError):
            while True:
                if (line := lines.next(_CATCH_UP_SECONDS)) is None:
                    continue
                event = parsed(line)
                if event.get("id") == _CATCH_UP:
                    self._caught_up.set()
                    continue
                with self._session.recording():
                    self._session.calls.complete &= not lines.skipped
                    lines.skipped = 0
                    self._session.from_server(event)
                interface.send(line)
        hang_up(client)
