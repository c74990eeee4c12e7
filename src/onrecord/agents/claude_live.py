"""Claude Code's calls as they happen, when its hook callbacks add what its stream leaves out."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from onrecord.agents.logs.calls import word
from onrecord.agents.logs.claude_calls import ClaudeCalls, Detail, detail_from
from onrecord.turn import Receipt, Source, State


class LiveCalls(ClaudeCalls):
    def __init__(self) -> None:
        super().__init__(Source.REPORTED)
        self._ends: dict[str, tuple[Detail, int]] = {}  # of commands whose result is on its way

    def hook(self, given: Mapping[str, Any]) -> Receipt | None:
        """Take a PreToolUse, or a command's PostToolUse. Gives the receipt that it started or changed."""
        call = given["tool_use_id"]
        if given["hook_event_name"] == "PreToolUse":
            cwd, subagent = word(given.get("cwd")), word(given.get("agent_id"))
            return self.start(call, given["tool_name"], given.get("tool_input"), cwd, subagent)
        response = given["tool_response"]
        # Exit 1 from grep, diff, test or find counts as success, and comes with a reading of what it means.
        excused = response.get("returnCodeInterpretation") or response.get("exitMeaning")
        self._ends[call] = detail_from(response), 1 if excused else 0
        return None

    def start(
        self, call: str, tool: str, given: object, cwd: str | None = None, subagent: str | None = None
    ) -> Receipt:
        """The hook and the stream both announce a call, in either order."""
        known = self.get(call)
        if known and not cwd:
            return known
        return super().start(call, tool, given, cwd, subagent)

    def finish(
        self, call: str, output: str, failed: bool = False, detail: Detail | None = None, denied: bool = False
    ) -> Receipt | None:
        detail, code = self._ends.pop(call, (detail, None))
        receipt = super().finish(call, output, failed, detail, denied)
        self.ended_agents.clear()
        if receipt and code is not None and receipt.state is State.EXITED and receipt.ok:
            return self.put(replace(receipt, exit_code=code))
        return receipt
