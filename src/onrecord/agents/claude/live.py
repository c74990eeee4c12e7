"""Claude Code's calls as they happen, when its hook callbacks add what its stream leaves out."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from onrecord.logs.calls import mapping, text_of, word
from onrecord.logs.claude_calls import ClaudeCalls, Detail, detail_from
from onrecord.turn import Kind, Receipt, Source, State


class LiveCalls(ClaudeCalls):
    def __init__(self, *, has_stream: bool = True) -> None:
        super().__init__(Source.REPORTED)
        self._has_stream = has_stream
        self._ends: dict[str, tuple[Detail, int]] = {}  # of commands whose result is on its way

    def hook(self, given: Mapping[str, Any]) -> Receipt | None:
        """Take a PreToolUse, PostToolUse or PostToolUseFailure. Gives the receipt that it started or changed."""
        call, event = given["tool_use_id"], given["hook_event_name"]
        subagent = word(given.get("agent_id"))
        if event == "PreToolUse":
            return self.start(
                call, given["tool_name"], given.get("tool_input"), word(given.get("cwd")), subagent
            )
        response = mapping(given.get("tool_response"))
        if event == "PostToolUse" and given["tool_name"] == "Bash":
            # Exit 1 from grep, diff, test or find counts as success, and comes with a reading of what it means.
            excused = response.get("returnCodeInterpretation") or response.get("exitMeaning")
            self._ends[call] = detail_from(response), 1 if excused else 0
        if self._has_stream and not subagent:
            return None
        # The stream leaves out what a subagent's own subagents do.
        if event == "PostToolUseFailure":
            return self._finish(call, word(given.get("error")) or "", True, None, False)
        printed = "\n".join(filter(None, (word(response.get(key)) for key in ("stdout", "stderr"))))
        said = printed or text_of(
            (response.get("file") or response).get("content") or given["tool_response"]
        )
        return self._finish(call, said, False, detail_from(response), False)

    def next_turn(self) -> None:
        super().next_turn()
        self._ends.clear()

    def start(
        self,
        call: str,
        tool: str,
        given: object,
        cwd: str | None = None,
        subagent: str | None = None,
    ) -> Receipt:
        """The hook and the stream both announce a call, in either order."""
        known = self.get(call)
        if known and not cwd:
            return known
        return super().start(call, tool, given, cwd, subagent)

    def finish(
        self,
        call: str,
        output: str,
        failed: bool = False,
        detail: Detail | None = None,
        denied: bool = False,
    ) -> Receipt | None:
        receipt = self._finish(call, output, failed, detail, denied)
        self._ends.pop(call, None)
        return receipt

    def settle(
        self, call: str, task: str, status: str, summary: str, output: str = ""
    ) -> Receipt | None:
        """A slow command in the foreground is a task too. Its result follows, and is the one to show."""
        receipt = super().settle(call, task, status, summary, output)
        if receipt and receipt.kind is Kind.SHELL and task not in self._tasks:
            return None
        return receipt

    def _finish(
        self, call: str, output: str, failed: bool, detail: Detail | None, denied: bool
    ) -> Receipt | None:
        detail, code = self._ends.get(call, (detail, None))
        receipt = super().finish(call, output, failed, detail, denied)
        self.ended_agents.clear()
        if receipt and code is not None and receipt.state is State.EXITED and receipt.ok:
            return self.put(replace(receipt, exit_code=code))
        return receipt
