"""Codex's rollouts, from the first format on, and its `exec --json` stream.

The user's words come from Codex's own `UserMessage` events. Messages with the role `user` also carry what Codex
injects, so they count only in a turn that has no such event, and only if they begin like nothing that it injects.
"""

import re
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onrecord.logs import codex_calls
from onrecord.logs.calls import Calls, text_of, word
from onrecord.logs.codex_tools import CodexCalls
from onrecord.logs.injected import from_codex
from onrecord.logs.reader import Reader, Subagents
from onrecord.turn import Kind, Receipt, Source, State

_WORKERS_KEPT = 400  # names of subagents that are followed at once
_SPAWNED_AT_ONCE = 50  # subagents of one call whose logs are read
_ENDS = frozenset({"exec_command_end", "patch_apply_end", "mcp_tool_call_end"})
_SPAWNED = re.compile(r'"agent_id": ?"([\w-]{1,80})"')


class _Payload(Struct, gc=False):
    type: str = ""
    id: Any = None
    role: str | None = None
    content: Any = None
    message: Any = None
    phase: str | None = None
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    item: dict[str, Any] | None = None
    cwd: str | None = None
    turn_id: str | None = None
    author: str | None = None
    forked_from_id: str | None = None


class _Row(_Payload, gc=False):
    """The first format had no envelope: its rows are payloads."""

    payload: _Payload | None = None
    timestamp: str | None = None


_decode = msgspec.json.Decoder(_Row).decode
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


class Rollout(Reader):
    agent = "codex"
    calls: CodexCalls

    def __init__(self, subagents: Subagents, *, whole: bool = False) -> None:
        super().__init__(subagents, whole=whole)
        self.calls = CodexCalls(Source.LOG)
        self.task: str | None = None  # Codex's id for the turn in progress
        self.answered = ""  # the last call whose result the model was given
        self._typed = False  # the request came from an event
        self._stamp = ""
        self._searches = 0  # they have no ids
        # A running subagent's thread, and its name -> the call that started it.
        self._workers: dict[str, str] = {}

    def take(self, line: bytes) -> None:
        row = _decode(line)
        payload = row.payload or row
        self._stamp = row.timestamp or self._stamp
        if row.type == "event_msg":
            self._event(payload, line)
        elif row.type == "response_item" or (row.payload is None and row.type):
            self._conversation(payload, line)
        elif row.type == "compacted":
            if not self._typed:  # what seemed a reply is the summary
                self.reply = ""
        elif row.type in ("session_meta", "turn_context", ""):
            self.cwd = payload.cwd or self.cwd
            self.session = self.session or word(payload.id) or ""
            self.calls.earlier_complete &= not payload.forked_from_id

    def say(self, reply: str) -> None:
        super().say(reply)
        self.when = self._stamp

    def close(self) -> None:
        super().close()
        self.task, self._typed = None, False

    def _spoke(self, said: str, phase: str | None) -> None:
        self.overhear(said)
        if phase != "commentary":
            self.say(said)

    def _event(self, event: _Payload, line: bytes) -> None:
        if event.item is not None:
            self._item(event.item)
        elif event.type in _ENDS:
            self.calls.item(_decode_object(line)["payload"], self.cwd)
        elif event.type == "user_message":
            self._ask(word(event.message) or "", from_event=True)
        elif event.type == "agent_message":
            self._spoke(word(event.message) or "", event.phase)
        elif event.type in ("task_started", "turn_started"):
            if self.reply or self.task:
                self.close()
            self.task = event.turn_id or "unnamed"
        elif event.type in ("task_complete", "turn_complete", "turn_aborted"):
            if event.type == "turn_aborted":
                self.reply = ""
            self.close()

    def _item(self, item: dict[str, Any]) -> None:
        kind = item.get("type")
        if kind == "UserMessage":
            self._ask(text_of(item.get("content")), from_event=True)
        elif kind == "AgentMessage":
            self._spoke(text_of(item.get("content")), item.get("phase"))
        elif kind == "SubAgentActivity":
            thread = str(item.get("agent_thread_id"))
            if item.get("kind") == "started":
                self._spawned(str(item.get("id")), thread, str(item.get("agent_path")))
            elif item.get("kind") == "completed":
                self._ended(thread)
        else:
            self.calls.item(item, self.cwd)

    def _conversation(self, said: _Payload, line: bytes) -> None:
        call = said.call_id or str(said.id)
        if said.type == "message":
            self._message(said)
        elif said.type in ("function_call", "custom_tool_call", "local_shell_call"):
            self.calls.start(
                call,
                said.name or "local_shell",
                said.arguments or said.input or said.action,
                self.cwd,
            )
            self.reply = ""
        elif said.type in ("function_call_output", "custom_tool_call_output"):
            output = text_of(
                said.output.get("content") if isinstance(said.output, dict) else said.output
            )
            self.answered = call
            self._output(call, output)
        elif said.type == "web_search_call":
            self._searches += 1
            self.calls.item(
                {"type": said.type, "id": f"web-{self._searches}", "action": said.action}, None
            )
        elif said.type == "agent_message" and (
            receipt := self.calls.get(self._workers.get(said.author or "", ""))
        ):
            self.calls.put(
                replace(receipt, output=text_of(said.content).rpartition("Payload:\n")[2])
            )

    def _message(self, message: _Payload) -> None:
        if message.role == "assistant":
            self._spoke(text_of(message.content), message.phase)
        elif message.role == "user":
            said = text_of(message.content)
            if said.startswith("<subagent_notification>"):
                self.calls.unprompted |= not self.request
                self._look_for_ends(said)
            elif said.startswith("<user_shell_command>"):
                self.calls.complete = False
            self._ask(said, from_event=False)

    def _ask(self, said: str, *, from_event: bool) -> None:
        if not from_codex(said) or (self._typed and not from_event and self.task):
            return
        if not self.task and (self.reply or (self.calls.receipts and not from_event)):
            self.close()
        if self._typed and from_event and self.task:
            self.ask_more(said)
        else:
            self.request = said
        self._typed = from_event

    def _output(self, call: str, output: str) -> None:
        receipt = self.calls.get(call)
        if receipt and receipt.tool == "spawn_agent":
            if found := _SPAWNED.search(output):
                self._spawned(call, found[1])
            if call in self._workers.values():
                return
        elif self._workers and receipt and receipt.kind is not Kind.SHELL:
            self._look_for_ends(output)
        self.calls.finish(call, output)

    def _spawned(self, call: str, *names: str) -> None:
        started = self.calls.get(call) or Receipt(
            id=call, kind=Kind.SUBAGENT, source=Source.LOG, tool="spawn_agent"
        )
        self.calls.put(replace(started, state=State.RUNNING, ok=None))
        self._workers = dict(list(self._workers.items())[-_WORKERS_KEPT:]) | dict.fromkeys(
            names, call
        )

    def _look_for_ends(self, said: str) -> None:
        """Older versions tell of a subagent's end only in the model's conversation."""
        if '"completed"' not in said:
            return
        for thread in self._workers:
            if thread in said:
                self._ended(thread)

    def _ended(self, thread: str) -> None:
        if started := self.calls.get(self._workers.get(thread, "")):
            self.calls.put(replace(started, state=State.EXITED, ok=True))
        self.adopt(thread)


class Stream(Reader):
    """`codex exec --json`. It leaves out the calls of subagents, and calls that were refused."""

    agent = "codex"

    def __init__(self, subagents: Subagents, *, whole: bool = False) -> None:
        super().__init__(subagents, whole=whole)
        self.calls = Calls(Source.LOG)
        self._runs = 0
        self._workers: list[str] = []

    def take(self, line: bytes) -> None:
        event = _decode_object(line)
        kind, item = event.get("type"), event.get("item")
        if kind == "thread.started":
            self.close()
            self.session = word(event.get("thread_id")) or ""
            self._runs += 1
        elif kind in ("turn.completed", "turn.failed"):
            if kind == "turn.failed":
                self.reply = ""
            self.close()
        elif isinstance(item, dict):
            self._item(item)

    def close(self) -> None:
        while self._workers:
            self.adopt(self._workers.pop())
        super().close()

    def _item(self, item: dict[str, Any]) -> None:
        if item.get("type") == "agent_message":
            if item.get("phase") != "commentary":
                self.say(word(item.get("text")) or "")
        elif receipt := codex_calls.receipt_from(item, Source.LOG):
            # Each run counts from item_0.
            name = receipt.id if self._runs < 2 else f"{receipt.id}.{self._runs}"
            if not self.calls.get(name):
                self.reply = ""
            self.calls.put(replace(receipt, id=name))
            threads = item.get("receiver_thread_ids")
            if receipt.tool == "spawn_agent" and receipt.ok and isinstance(threads, list):
                self._workers += map(str, threads[:_SPAWNED_AT_ONCE])
