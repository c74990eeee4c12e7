"""Receipts for the commands of Claude Code's interface, as the node sees them run."""

import codecs
import shlex
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from onrecord import limits, text
from onrecord.agents.claude.live import LiveCalls
from onrecord.agents.terminal.session import Interface
from onrecord.agents.terminal.shell import ShellRequest
from onrecord.logs.calls import text_of
from onrecord.turn import Kind, Receipt, Source, State

_PROGRESS_SECONDS = 0.5  # between reports of a command's output so far


class ObservedCalls(LiveCalls):
    """What was seen of a command from outside stands, whatever Claude Code then says of it."""

    def __init__(self) -> None:
        super().__init__(has_stream=False)
        self._answered: set[str] = set()  # calls that ran, until their batch has ended

    def hook(self, given: Mapping[str, Any]) -> Receipt | None:
        if given["hook_event_name"] != "PreToolUse":
            self._answered.add(given["tool_use_id"])
        return super().hook(given)

    def refused(self, batch: Mapping[str, Any]) -> Iterator[Receipt]:
        """A call that was denied, or an edit that did not match, ends with no hook of its own."""
        for call in batch["tool_calls"]:
            name = call["tool_use_id"]
            if name not in self._answered:
                self.start(name, call["tool_name"], call["tool_input"], None, batch.get("agent_id"))
                if receipt := self.finish(name, text_of(call.get("tool_response")), failed=True):
                    yield receipt
            self._answered.discard(name)

    def put(self, receipt: Receipt) -> Receipt:
        known = self.get(receipt.id)
        if known and known.source is Source.OBSERVED:
            if not receipt.changed:
                return known
            receipt = replace(known, changed=receipt.changed)
        return super().put(receipt)

    def observe(self, receipt: Receipt) -> Receipt:
        return super().put(replace(receipt, source=Source.OBSERVED))

    def receipt_for(self, request: ShellRequest) -> Receipt | None:
        """That of the Bash call that a command belongs to, or a new one for what the user typed after `!`."""
        if (command := _evaluated(request.argv[-1])) is None:
            return None
        waiting = [
            each
            for each in self.receipts
            if (each.kind, each.state, each.source) == (Kind.SHELL, State.RUNNING, Source.REPORTED)
        ]
        for asked in waiting:
            if _same(asked.command or "", command):
                return replace(asked, cwd=request.cwd)
        if waiting:  # whose it is cannot be told, so the hook's word stands
            return None
        typed = Receipt(id=f"user-{uuid.uuid4()}", kind=Kind.SHELL, state=State.RUNNING)
        return replace(typed, tool="Bash", command=command, cwd=request.cwd)


class LiveCommand:
    """Keeps a receipt up to date as its command prints and ends."""

    def __init__(self, session: Interface, calls: ObservedCalls, started: Receipt) -> None:
        self._session, self._calls, self._receipt = session, calls, started
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._due = 0.0
        self._report()

    def printed(self, output: bytes) -> None:
        whole = text.cut(self._receipt.output + self._decoder.decode(output), limits.OUTPUT)
        self._receipt = replace(self._receipt, output=whole)
        if time.monotonic() >= self._due and self._is_of_this_turn():
            self._report()

    def ended(self, status: int | None) -> None:
        state = State.KILLED if status is None else State.EXITED
        self._receipt = replace(self._receipt, state=state, exit_code=status, ok=status == 0)
        self._report()

    def _is_of_this_turn(self) -> bool:
        """A server that prints on would otherwise be a call of every later turn."""
        with self._session.lock:
            return any(each.id == self._receipt.id for each in self._calls.receipts)

    def _report(self) -> None:
        self._due = time.monotonic() + _PROGRESS_SECONDS
        with self._session.recording():
            self._session.show(self._calls.observe(self._receipt))


def _evaluated(script: str) -> str | None:
    """The command in the script that Claude Code wraps it in: `… && eval 'COMMAND' … && pwd -P >| FILE`."""
    _, found, rest = script.partition(" && eval ")
    if found:
        words = shlex.shlex(rest, posix=True)
        words.whitespace_split, words.commenters = True, ""
        with suppress(ValueError):
            return words.get_token()
    return None


def _same(asked: str, run: str) -> bool:
    """Claude Code may quote a command afresh, and close its stdin."""
    unquoted = str.maketrans("", "", " \t\n'\"\\")
    one, other = (each.translate(unquoted).replace("</dev/null", "") for each in (asked, run))
    return one == other
