"""The client's side of the Agent Client Protocol: JSON-RPC both ways, on the program's stdin and stdout.

An agent is a subclass. It says where its model is (`find_target`) and how it starts (`command`, `furnish`).
"""

import math
import re
import shutil
import time
from pathlib import Path
from typing import ClassVar

from msgspec.structs import replace

from onrecord import limits, text
from onrecord.agents.acp import calls
from onrecord.agents.acp.calls import ToolCall
from onrecord.agents.acp.meter import Meter
from onrecord.agents.acp.targets import Target
from onrecord.agents.boxed import TOOLS_NAME, TOOLS_URL, TurnEnded
from onrecord.agents.home import PROGRAMS, Home, read
from onrecord.agents.program import Json, Program
from onrecord.agents.session import Launch
from onrecord.agents.shims import real_program
from onrecord.box.plan import Mount, Plan
from onrecord.errors import Unavailable
from onrecord.logs.calls import Calls, mapping, word
from onrecord.turn import Kind, Receipt, Source, State

_VERSION = 1
_HELLO, _OPEN, _PROMPT = 1, 2, 3  # ids of our requests
_NO_SUCH_METHOD = {"code": -32601, "message": "onrecord does not offer that."}
_COMMAND_SIGNS = ("/", "$", "!")  # with which a program takes a request for a command of its own
_FINISHED = ("end_turn", "max_tokens")  # the second leaves a reply, though a cut one
_NEEDS_NO_TOOL = (Kind.OTHER,)  # such as a list of things to do


class Runner(Program):
    # The file in HOME that the program adds to its system prompt. With none, instructions precede the first request.
    notes: ClassVar[str | None] = None
    # The program's own remarks, where it mixes them into the model's text.
    asides: ClassVar[re.Pattern[str] | None] = None

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        if launch.sign_in:
            raise Unavailable(
                f"--sign-in does not work with {self.title}.",
                "Give it a key, and leave the flag out.",
            )
        self.calls = Calls(Source.REPORTED)
        self.target = self.find_target()
        self.endpoint = self.target.endpoint
        self.endpoint.check()
        self.secrets = self.endpoint.secrets
        self.meter = Meter()
        self.reported: dict[
            str, ToolCall
        ] = {}  # this turn's and those still running, by the agent's ids
        self._id: str | None = None  # of the session, once it is open
        self._can_load = False
        self._request = self._said = self._message = ""
        self._preamble = "" if self.notes else launch.instructions
        self._failures = 0  # of the model, in a row
        self._was_answered = False  # by the model, since the turn's latest call
        self._greet_within, self._greet_by = self.timeout, math.inf

    def find_target(self) -> Target:
        """Raises Unavailable for a setup that cannot be followed. Sends nothing."""
        raise NotImplementedError

    def own_notes(self) -> Path:
        """The user's instructions for every project."""
        return Path.home() / str(self.notes)

    def tool_name(self, call: ToolCall) -> str:
        """The protocol has only a title, which may be a name or a sentence."""
        title = word(call.first.get("title")) or ""
        return str(call.fields.get("kind", "other")) if len(title.split()) != 1 else title

    def receipt(self, call: ToolCall) -> Receipt:
        return calls.receipt_of(call, self.tool_name(call), str(self.plan.cwd))

    def furnish(self, home: Home) -> None:
        if self.notes:
            own = read(self.own_notes()) if self.launch.personal else b""
            parts = (text.decode(own), self.launch.instructions)
            home.write(self.notes, "\n\n".join(filter(None, parts)).encode())

    def prepare(self, plan: Plan) -> Plan:
        from onrecord.box.sandbox.support import bubblewrap

        bubblewrap()  # the witness may be asked for on any system
        plan = super().prepare(plan)
        if not plan.toolchains and (node := shutil.which("node")):  # the program may be a script
            folder = PROGRAMS / "interpreter"
            mount = Mount(real_program(Path(node), "node"), folder / "node")
            plan = replace(
                plan, mounts=(*plan.mounts, mount), first_on_path=(*plan.first_on_path, folder)
            )
        return replace(plan, model=plan.model and replace(plan.model, watcher=self.meter))

    def start(self) -> None:
        self.box.on_model_status = self.meter.statuses.put
        super().start()
        self._greet_by = time.monotonic() + self._greet_within
        client = {"name": "onrecord", "version": "1"}
        self._call(
            _HELLO, "initialize", protocolVersion=_VERSION, clientInfo=client, clientCapabilities={}
        )

    def begin(self, request: str) -> None:
        self._request, self._said, self._was_answered = request, "", False
        self.reported = {name: call for name, call in self.reported.items() if not call.has_ended}
        if self._id is None:
            return
        if request.lstrip().startswith(_COMMAND_SIGNS):
            request = f"Request:\n{request}"
        words = "\n\n".join(filter(None, (self._preamble, request)))
        self._preamble = ""
        self._call(
            _PROMPT, "session/prompt", sessionId=self._id, prompt=[{"type": "text", "text": words}]
        )

    def interjection(self) -> None:
        """The protocol has no way into a turn under way, so words wait for the next."""

    def check_killed(self) -> None:
        super().check_killed()
        if time.monotonic() > self._greet_by:
            raise TurnEnded(
                f"{self.title} did not answer in the Agent Client Protocol within {self._greet_within:g} seconds. "
                "Check its command and its version."
            )
        self.catch_up()

    def catch_up(self) -> None:
        """Act on what the proxy has seen."""
        while not self.meter.statuses.empty():
            status = self.meter.statuses.get()
            self._failures = 0 if status == 200 else self._failures + 1
            if status == 200:
                self.has_answered = self._was_answered = True
            if self._failures > 1:  # the program may shrug one off, as for a title
                self.retrying(self._failures, status if isinstance(status, int) else None)
        while not self.meter.tokens.empty():
            self.spend(self.meter.tokens.get())

    def take(self, event: Json) -> None:
        self.catch_up()
        match event.get("method"):
            case "session/update":
                if self._id is not None:  # until then, a loaded session is being replayed
                    self._updated(event["params"])
            case "session/request_permission":
                outcome = self._permit(mapping(event.get("params")))
                self.send(jsonrpc="2.0", id=event["id"], result=outcome)
            case str() if "id" in event:
                self.send(jsonrpc="2.0", id=event["id"], error=_NO_SUCH_METHOD)
            case None if event.get("id") in (_HELLO, _OPEN, _PROMPT):
                self._answered(event)

    def _call(self, number: int, method: str, **params: object) -> None:
        self.send(jsonrpc="2.0", id=number, method=method, params=params)

    def _answered(self, event: Json) -> None:
        """An answer that cannot be read ends the turn, since no other will come."""
        try:
            if error := event.get("error"):
                details = error.get("data") or ""
                raise self.failed(None, f"{error.get('message')} {details}")
            result = event.get("result") or {}
            if event["id"] == _HELLO:
                self._open(result)
            elif event["id"] == _OPEN:
                self._opened(result)
            else:
                self._finish(result["stopReason"])
        except (KeyError, TypeError, AttributeError):
            raise TurnEnded(
                f"{self.title} gave an answer that is not in the Agent Client Protocol. Update it."
            ) from None

    def _open(self, agent: Json) -> None:
        self._greet_by = math.inf
        if agent["protocolVersion"] != _VERSION:
            version = text.one_line(str(agent["protocolVersion"]), 20)
            raise TurnEnded(
                f"{self.title} speaks version {version} of the Agent Client Protocol, and onrecord version {_VERSION}."
            )
        abilities = agent.get("agentCapabilities") or {}
        self._can_load = bool(abilities.get("loadSession"))
        servers = []
        if self.launch.tools and (abilities.get("mcpCapabilities") or {}).get("http"):
            servers.append({"type": "http", "name": TOOLS_NAME, "url": TOOLS_URL, "headers": []})
        place = {"cwd": str(self.plan.cwd), "mcpServers": servers}
        if self.launch.resume and self._can_load:
            self._call(_OPEN, "session/load", sessionId=self.launch.resume, **place)
        else:
            self.session = None
            self._call(_OPEN, "session/new", **place)

    def _opened(self, result: Json) -> None:
        self._id = self.session or str(result["sessionId"])
        # With no session to name, a later run is told the conversation so far.
        self.session = self._id if self._can_load else None
        self.begin(self._request)

    def _finish(self, reason: str) -> None:
        if self._failures and not self._was_answered:  # its reply may be the model's error
            raise self.failed(None, "")
        if reason not in _FINISHED:
            raise self.failed(None, f"it ended its turn with `{reason}`.")
        self.draft, self.finish_at, self.has_answered = self._said, time.monotonic(), True

    def _updated(self, params: Json) -> None:
        update, is_main = params["update"], params["sessionId"] == self._id
        match update["sessionUpdate"]:
            case "agent_message_chunk" if is_main:
                self._heard(update)
            case "tool_call" | "tool_call_update" as kind:
                self.has_answered = True
                self.report(self._merged(update, announces=kind == "tool_call"))

    def _heard(self, update: Json) -> None:
        said = word(update["content"].get("text")) or ""
        if self.asides and self.asides.fullmatch(said):
            return
        message = word(update.get("messageId")) or ""
        if (update.get("_meta") or {}).get("reset"):  # the model's stream broke, and began again
            self._said = ""
        elif self._said and message != self._message:
            self._said += "\n\n"
        self._message = message
        if len(self._said) <= limits.REPLY:
            self._said += said

    def _merged(self, update: Json, *, announces: bool) -> ToolCall:
        name = str(update["toolCallId"])
        call = self.reported.get(name)
        if call is None or (announces and call.has_ended):
            is_reused = self.calls.get(name) is not None
            call = ToolCall(f"{name}-{time.monotonic_ns()}" if is_reused else name, update)
            self.reported[name] = call
            self.remark(self._said)  # only a call shows that it was no reply
            self._said, self._was_answered = "", False
        call.update(update)
        return call

    def report(self, call: ToolCall) -> None:
        receipt = self.receipt(call)
        known = self.calls.get(receipt.id)
        if receipt.kind is Kind.SUBAGENT:  # the protocol does not promise to show its calls
            self.calls.complete = False
            self._said = ""  # what was said meanwhile may be the subagent's
        if known and receipt.state is State.RUNNING and known.command == receipt.command:
            self.calls.put(replace(receipt, output=text.cut(receipt.output, limits.KB)))
        else:
            self.note(receipt)
        has_worked = receipt.ok or receipt.exit_code or receipt.state is State.UNKNOWN
        if has_worked and not self.launch.own_tools and receipt.kind not in _NEEDS_NO_TOOL:
            raise TurnEnded(f"{self.title} used a tool of its own, where it may have none.")

    def _permit(self, params: Json) -> Json:
        """The box takes the place of the program's prompts."""
        try:
            call = self._merged(params["toolCall"], announces=False)
            allowed = self.launch.own_tools or calls.our_tool(self.tool_name(call))
            wanted = ("allow_once", "allow_always") if allowed else ("reject_once", "reject_always")
            offered = {option["kind"]: option["optionId"] for option in params["options"]}
        except (KeyError, TypeError, AttributeError):
            return {"outcome": {"outcome": "cancelled"}}
        choice = next((offered[kind] for kind in wanted if kind in offered), None)
        call.denied = not allowed or choice is None
        self.report(call)
        if choice is None:
            return {"outcome": {"outcome": "cancelled"}}
        return {"outcome": {"outcome": "selected", "optionId": choice}}
