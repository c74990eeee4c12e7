"""Claude Code's transcripts and its `-p` stream.

Rows of type `user` also carry what the program injects. Newer versions mark those rows; older ones are known by how
their text begins. None of it is ever a request.
"""

from collections import deque
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onrecord.logs.calls import mapping, text_of, word
from onrecord.logs.claude_calls import NOTICE, ClaudeCalls, Detail
from onrecord.logs.injected import from_claude, tag
from onrecord.logs.reader import Logged, Reader, Subagents
from onrecord.turn import Kind, Receipt, Source

_REMEMBERED = 100_000  # rows whose replay would be known


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class _Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[_Block] = ""


class _Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    prompt: Any = None
    command_mode: str = "prompt"
    origin: Any = None


class _Row(Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str | None = None
    message: _Message | None = None
    attachment: _Attachment | None = None
    session_id: str | None = None
    agent_id: str | None = None
    cwd: str | None = None
    timestamp: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    is_aborted_mid_stream: bool | None = None
    prompt_source: str | None = None
    row_source: str | None = None
    origin: Any = None
    tool_denial_kind: Any = None


class _DetailedRow(_Row, rename="camel", gc=False):
    tool_use_result: Detail | str | None = None


_decode_detailed = msgspec.json.Decoder(_DetailedRow).decode
_decode_row = msgspec.json.Decoder(_Row).decode
decode_object = msgspec.json.Decoder(dict[str, Any]).decode


class SessionLog(Reader):
    agent = "claude-code"
    calls: ClaudeCalls

    def __init__(self, subagents: Subagents, *, whole: bool = False) -> None:
        super().__init__(subagents, whole=whole)
        self.calls = ClaudeCalls(Source.LOG)
        self._message: str | None = None  # the one that the reply is from
        self._own: bool | None = None  # what `isSidechain` is on the rows of this log's own agent
        self._inline = False  # old versions keep a subagent's rows in the parent's log
        self._taken: set[int] = set()

    def take(self, line: bytes) -> None:
        detail = None
        try:
            detailed = _decode_detailed(line)
            row: _Row = detailed
            detail = detailed.tool_use_result
        except msgspec.ValidationError:  # a tool's result may have any shape
            row = _decode_row(line)
        if row.uuid and self._is_replayed(hash((row.uuid, row.timestamp))):
            return
        if row.message is None:
            if row.attachment and row.attachment.type == "queued_command":
                self._queued(row.attachment)
        elif row.type == "assistant":
            self._assistant(row, row.message)
        elif row.type == "user":
            self._user(row, row.message, detail if isinstance(detail, Detail) else None)
        while self.calls.ended_agents:
            agent = self.calls.ended_agents.pop()
            if not self._inline:
                self.adopt(agent)

    def _is_replayed(self, row: int) -> bool:
        """A resumed session can write its old rows into the log again. They are no new turn."""
        if row in self._taken:
            return True
        if len(self._taken) >= _REMEMBERED:
            self._taken.clear()
        self._taken.add(row)
        return False

    def _subagent(self, row: _Row) -> str | None:
        if self._own is None:
            self._own = bool(row.is_sidechain)
            self.session = (row.agent_id if self._own else None) or row.session_id or ""
        if self._own or not row.is_sidechain:
            return None
        self._inline = True
        return row.agent_id or "subagent"

    def _assistant(self, row: _Row, message: _Message) -> None:
        subagent = self._subagent(row)
        blocks = (
            [_Block("text", message.content)]
            if isinstance(message.content, str)
            else message.content
        )
        for block in blocks:
            if block.type == "tool_use":
                self.calls.start(block.id, block.name, block.input, row.cwd, subagent)
                if not subagent:
                    self.reply = ""
            elif block.type == "text" and not subagent and block.text.strip():
                if (
                    row.is_api_error_message
                    or row.is_aborted_mid_stream
                    or message.model == "<synthetic>"
                ):
                    continue
                goes_on = (
                    self.reply
                    and message.id
                    and message.id == self._message
                    and block.text != self.reply
                )
                self.say(f"{self.reply}\n\n{block.text}" if goes_on else block.text)
                self._message, self.when, self.cwd = message.id, row.timestamp or "", row.cwd

    def _user(self, row: _Row, message: _Message, detail: Detail | None) -> None:
        subagent = self._subagent(row)
        if isinstance(message.content, str):
            said = message.content
        else:
            results = [block for block in message.content if block.type == "tool_result"]
            for block in results:
                output, denied = text_of(block.content), bool(row.tool_denial_kind)
                self.calls.finish(block.tool_use_id, output, bool(block.is_error), detail, denied)
            if results:
                return
            said = "\n".join(block.text for block in message.content if block.type == "text")
        if not subagent:
            self._prompt(row, said)

    def _prompt(self, row: _Row, said: str) -> None:
        if row.is_compact_summary:
            if not (self.count or self.request):  # it sums up another log
                self.calls.earlier_complete, self.calls.unprompted = False, True
        elif said.startswith(NOTICE):
            self._wake()
            self.calls.notice(said)
        elif said.startswith("<bash-"):
            self._own_command(said)
        elif row.prompt_source == "system" or not _from_person(row.origin):
            self._wake()
        elif (
            not row.is_meta
            and row.row_source not in ("hook", "harness")
            and (from_claude(said) or not said)
        ):
            self.close()
            # A subagent's instruction is its parent's words.
            self.request = "" if self._own else from_claude(said)

    def _wake(self) -> None:
        """Something other than the user speaks. If the agent had ended its turn, this begins another."""
        if self.reply:
            self.close()
        self.calls.unprompted |= not self.request

    def _queued(self, queued: _Attachment) -> None:
        said = text_of(queued.prompt)
        if said.startswith(NOTICE):
            self.calls.notice(said)
        elif (
            queued.command_mode == "prompt"
            and _from_person(queued.origin)
            and (words := from_claude(said))
        ):
            self.ask_more(words)

    def _own_command(self, said: str) -> None:
        """What the user ran with `!`. The agent sees it, and may report it."""
        if said.startswith("<bash-input>"):
            self.close()
            self.calls.put(
                Receipt(
                    id=f"user-{self.line}",
                    kind=Kind.SHELL,
                    source=Source.LOG,
                    command=tag(said, "bash-input"),
                )
            )
        elif (ran := self.calls.receipts) and ran[-1].id.startswith("user-"):
            self.calls.put(
                replace(
                    ran[-1],
                    output=f"{tag(said, 'bash-stdout')}\n{tag(said, 'bash-stderr')}".strip(),
                )
            )


def _from_person(origin: object) -> bool:
    return mapping(origin).get("kind") in ("human", "composer", "bridge", "sdk", None)


class Stream(Reader):
    """`claude -p --output-format stream-json`. A `result` can come long after its reply, and after the next one."""

    agent = "claude-code"
    calls: ClaudeCalls

    def __init__(self, subagents: Subagents, *, whole: bool = False) -> None:
        super().__init__(subagents, whole=whole)
        self.calls = ClaudeCalls(Source.LOG)
        # The turn as it stood at each text that may prove a reply.
        self._said: deque[Logged] = deque(maxlen=8)

    def take(self, line: bytes) -> None:
        event = decode_object(line)
        self.session = word(event.get("session_id")) or self.session
        self.cwd = word(event.get("cwd")) or self.cwd
        if event.get("type") == "result":
            self._result(word(event.get("result")) or "", failed=bool(event.get("is_error")))
            return
        started = self.calls.event(event, self.cwd)
        self.calls.ended_agents.clear()  # their calls are in the stream
        message = event.get("message")
        if (
            event.get("type") == "assistant"
            and isinstance(message, dict)
            and not event.get("parent_tool_use_id")
        ):
            if started and self._said and self.reply:
                self._said.pop()
            self.say("" if started else text_of(message.get("content")))
            if self.reply:
                self._said.append(Logged(self.turn(), self.line, cwd=self.cwd))

    def _result(self, reply: str, *, failed: bool) -> None:
        while self._said and self._said[0].turn.reply != reply:
            self._said.popleft()
        self.say("" if failed else reply)
        if self._said and self.reply:
            said = self._said.popleft()
            self.done.append(replace(said, turn=replace(said.turn, id=self.turn().id)))
            self.count += 1
            self.reply = ""
        if not self._said:
            self.close()
