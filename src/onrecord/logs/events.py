"""Hook events, as receipts: live from a hook or the mod, or from a file in which someone kept them."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from onrecord.logs import claude
from onrecord.logs.calls import mappings, text_of, word
from onrecord.logs.claude_calls import NOTICE, ClaudeCalls, detail_from
from onrecord.logs.injected import from_claude
from onrecord.logs.reader import Reader, Subagents
from onrecord.turn import Kind, Source, State

Event = Mapping[str, Any]


def replay(calls: ClaudeCalls, event: Event) -> None:
    """Apply one of Claude Code's hook events."""
    name, call = event.get("hook_event_name"), str(event.get("tool_use_id"))
    if name == "UserPromptSubmit":
        prompt = word(event.get("prompt")) or ""
        calls.unprompted |= bool(prompt) and not from_claude(prompt)
        if prompt.startswith(NOTICE):
            calls.notice(prompt)
    elif name in ("PreToolUse", "PostToolUse", "PostToolUseFailure"):
        if calls.get(call) is None:
            cwd, subagent = word(event.get("cwd")), word(event.get("agent_id"))
            calls.start(call, str(event.get("tool_name")), event.get("tool_input"), cwd, subagent)
        if name == "PostToolUse":
            response = event.get("tool_response")
            calls.finish(
                call, word(event.get("text")) or _output(response), detail=detail_from(response)
            )
        elif name == "PostToolUseFailure":
            calls.finish(call, word(event.get("error")) or "", failed=True)
    elif name == "PostToolBatch":
        _refused(calls, mappings(event.get("tool_calls")), event)


def _refused(calls: ClaudeCalls, batch: list[dict[str, Any]], event: Event) -> None:
    """A call that never ran has no event of its own after PreToolUse."""
    for one in batch:
        known = calls.get(str(one.get("tool_use_id")))
        if known is None or (known.state is State.RUNNING and not known.output):
            failure = {
                "hook_event_name": "PostToolUseFailure",
                "error": text_of(one.get("tool_response")),
            }
            replay(calls, {**event, **one, **failure})


def _output(response: object) -> str:
    if not isinstance(response, dict):
        return text_of(response)
    if task := word(response.get("backgroundTaskId")):
        return f"Command running in background with ID: {task}"
    if "stdout" in response:
        return "\n".join(filter(None, (word(response.get("stdout")), word(response.get("stderr")))))
    if isinstance(file := response.get("file"), dict):
        return word(file.get("content")) or ""
    if "structuredPatch" in response:
        return f"File {'created' if response.get('type') == 'create' else 'updated'} successfully."
    if isinstance(task := response.get("task"), dict):
        # A poll, in the form that the model is given.
        names = {"status": "status", "exit_code": "exitCode", "output": "output"}
        return "".join(f"<{name}>{task.get(key)}</{name}>" for name, key in names.items())
    found = response.get("filenames")
    listed = ("\n".join(map(str, found)) or "No matches found") if isinstance(found, list) else None
    return text_of(response.get("content")) or listed or msgspec.json.encode(response).decode()


class Events(Reader):
    """One hook event a line. Codex's give a command's output but not its exit code."""

    calls: ClaudeCalls

    def __init__(self, subagents: Subagents, *, whole: bool = False) -> None:
        super().__init__(subagents, whole=whole)
        self.calls = ClaudeCalls(Source.LOG)

    def take(self, line: bytes) -> None:
        event = claude.decode_object(line)
        name, prompt = event.get("hook_event_name"), word(event.get("prompt")) or ""
        if "turn_id" in event and "prompt_id" not in event:
            self.agent = "codex"
        self.agent = self.agent or "claude-code"
        if (
            self.reply
            and name not in ("Stop", "MessageDisplay")
            and (name == "UserPromptSubmit" or "agent_id" in event)
        ):
            self.close()
        self.session = word(event.get("session_id")) or self.session
        self.cwd = word(event.get("cwd")) or self.cwd
        if name == "Stop":
            self.say(word(event.get("last_assistant_message")) or "")
        self.request = from_claude(prompt) or self.request
        replay(self.calls, event)
        self.calls.ended_agents.clear()  # their calls are events too
        if self.agent == "codex" and name in ("PreToolUse", "PostToolUse"):
            self._as_codex(event)

    def _as_codex(self, event: Event) -> None:
        from onrecord.logs.codex_calls import patched

        receipt = self.calls.get(str(event.get("tool_use_id")))
        given = event.get("tool_input")
        if receipt and receipt.kind is Kind.SHELL:
            self.calls.put(replace(receipt, ok=None))
        elif receipt and receipt.tool == "apply_patch" and isinstance(given, dict):
            self.calls.put(patched(receipt, word(given.get("command")) or ""))
