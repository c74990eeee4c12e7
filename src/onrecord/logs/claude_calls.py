"""Claude Code's tool calls, as receipts. The log, the `-p` stream and the hooks all say the same things.

A call that is not an error has no exit code: Claude Code also reports `grep` finding nothing, and a command that it
moved to the background, as success. A background call stays `running` until its notice arrives or it is polled.
"""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onrecord import text
from onrecord.logs.calls import Calls, arguments_text, mapping, mappings, text_of, word
from onrecord.logs.injected import tag
from onrecord.turn import Kind, Receipt, Source, State

# Tool -> its kind, the input that is its command, and the input that is its path.
_TOOLS = {
    "Bash": (Kind.SHELL, "command", ""),
    "PowerShell": (Kind.SHELL, "command", ""),
    "Read": (Kind.READ, "", "file_path"),
    "NotebookRead": (Kind.READ, "", "notebook_path"),
    "Edit": (Kind.EDIT, "", "file_path"),
    "MultiEdit": (Kind.EDIT, "", "file_path"),
    "NotebookEdit": (Kind.EDIT, "", "notebook_path"),
    "Write": (Kind.WRITE, "", "file_path"),
    "Grep": (Kind.SEARCH, "pattern", "path"),
    "Glob": (Kind.SEARCH, "pattern", "path"),
    "LS": (Kind.SEARCH, "", "path"),
    "WebFetch": (Kind.WEB, "url", ""),
    "WebSearch": (Kind.WEB, "query", ""),
    "Agent": (Kind.SUBAGENT, "prompt", ""),
    "Task": (Kind.SUBAGENT, "prompt", ""),
}
_POLLS = frozenset({"TaskOutput", "BashOutput", "AgentOutputTool"})
_STOPS = frozenset({"TaskStop", "KillShell", "KillBash"})
_SUMMARY_END = 40  # characters in which a summary names an exit code
_TASKS = 200  # background tasks followed at once

_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})\b\n?")
_LINE_NUMBER = re.compile(r"(?m)^ {0,8}\d{1,9}[\t→]")
_LATE_EXIT = re.compile(r"exit code:? (-?\d{1,9})\)?$")
_DENIED = re.compile(
    r"(?:Error: |<tool_use_error>)?(?:The user doesn't want to |User rejected|Permission (?:to use|for this)"
    r"|Claude requested permissions|This (?:Bash )?command (?:requires|contains)|PreToolUse:|Hook PreToolUse"
    r"|Sibling tool call errored|Cancelled: parallel|Blocked: )"
)
_KILLED = re.compile(r"\[Request interrupted|Interrupted by user|Command (?:timed out|was aborted)")
_BACKGROUND = re.compile(
    r"Command (?:running in background with ID: |[^\n]{0,80}background(?:ed by user with| \()\s?ID: )([\w-]+)"
    r"|Async agent launched[^\n]{0,400}\nagentId: ([\w-]+)"
)
NOTICE = "<task-notification>"


class _Window(Struct, rename="camel"):
    num_lines: int = 0
    total_lines: int = 0


class _Changed(Struct, rename="camel"):
    changed_files: tuple[str, ...] = ()


class Detail(Struct, rename="camel"):
    """What we use of a result's structured form, which also holds whole files."""

    interrupted: bool | None = None
    background_task_id: str | None = None
    exit_meaning: str | None = None
    bash_edit_diff: _Changed | None = None
    persisted_output_path: str | None = None
    file: _Window | None = None
    agent_id: str | None = None
    is_async: bool | None = None


_NO_DETAIL = Detail()


def detail_from(value: object) -> Detail:
    try:
        return msgspec.convert(value, Detail) if isinstance(value, dict) else _NO_DETAIL
    except msgspec.ValidationError:  # another tool's result may use the same keys in its own way
        return _NO_DETAIL


class ClaudeCalls(Calls):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        # Subagents whose own logs are now worth reading; the caller empties it.
        self.ended_agents: list[str] = []
        self._tasks: dict[str, str] = {}  # a background task -> the call that started it

    def event(self, event: Mapping[str, Any], cwd: str | None = None) -> list[Receipt]:
        """Take one event of the `-p` stream. Gives the receipts that it started or changed."""
        if event.get("subtype") == "task_notification":
            call, task, status, summary = (
                word(event.get(key)) or ""
                for key in ("tool_use_id", "task_id", "status", "summary")
            )
            return [late] if (late := self.settle(call, task, status, summary)) else []
        blocks = mappings(mapping(event.get("message")).get("content"))
        before = {call: self.get(call) for call in self._tasks.values()}
        found = [receipt for block in blocks if (receipt := self._block(block, event, cwd))]
        polled = [
            now for call, then in before.items() if (now := self.get(call)) and now is not then
        ]
        return found + [receipt for receipt in polled if receipt not in found]

    def _block(
        self, block: Mapping[str, Any], event: Mapping[str, Any], cwd: str | None
    ) -> Receipt | None:
        if block.get("type") == "tool_use":
            subagent = word(event.get("agent_id")) or word(event.get("parent_tool_use_id"))
            return self.start(
                str(block.get("id")), str(block.get("name")), block.get("input"), cwd, subagent
            )
        if block.get("type") != "tool_result":
            return None
        call, notes = str(block.get("tool_use_id")), event.get("tool_result_meta")
        denied = any(
            note.get("id") == call and note.keys() & {"non_execution_kind", "refused_by"}
            for note in mappings(notes)
        )
        detail = detail_from(event.get("tool_use_result"))
        return self.finish(
            call, text_of(block.get("content")), bool(block.get("is_error")), detail, denied
        )

    def start(
        self,
        call: str,
        tool: str,
        given: object,
        cwd: str | None = None,
        subagent: str | None = None,
    ) -> Receipt:
        arguments = mapping(given)
        if tool in _TOOLS:
            kind, command_key, path_key = _TOOLS[tool]
            command, path = word(arguments.get(command_key)), word(arguments.get(path_key))
        else:
            kind, command, path = Kind.OTHER, arguments_text(arguments), None
        return self.put(
            Receipt(
                id=call,
                kind=kind,
                state=State.RUNNING,
                source=self.source,
                tool=tool,
                cwd=cwd,
                command=command,
                path=path,
                partial=kind is Kind.READ
                and bool(arguments.get("limit") or arguments.get("offset")),
                subagent=subagent,
            )
        )

    def finish(
        self,
        call: str,
        output: str,
        failed: bool = False,
        detail: Detail | None = None,
        denied: bool = False,
    ) -> Receipt | None:
        """A call's result. None if its start was never seen."""
        receipt = self.get(call)
        if receipt is None:
            self.orphan(call, output)
            return None
        if failed or denied:
            return self.put(_failure(receipt, output, denied))
        if self._tasks:
            self._follow(receipt, output)
        detail = detail or _NO_DETAIL
        if receipt.kind in (Kind.SHELL, Kind.SUBAGENT) and (
            task := _background_task(output, detail)
        ):
            self._tasks[task] = call
            if len(self._tasks) > _TASKS:
                del self._tasks[next(iter(self._tasks))]
            return self.put(replace(receipt, state=State.RUNNING, output=output))
        if receipt.kind is Kind.SUBAGENT:
            self.ended_agents.append(detail.agent_id or call)
        return self.put(_success(receipt, output, detail))

    def notice(self, notice: str) -> None:
        """Take the text by which the program tells the model that background tasks have ended."""
        for one in notice.split(NOTICE)[1:]:
            call, task, status = tag(one, "tool-use-id"), tag(one, "task-id"), tag(one, "status")
            if not self.settle(call, task, status, tag(one, "summary"), tag(one, "result")):
                self.unprompted = True

    def settle(
        self, call: str, task: str, status: str, summary: str, output: str = ""
    ) -> Receipt | None:
        """The late outcome of a background call."""
        receipt = self.get(self._tasks.get(task) or call)
        if receipt is None or status not in ("completed", "failed", "killed", "stopped"):
            return None
        code = _LATE_EXIT.search(summary[-_SUMMARY_END:]) if receipt.kind is Kind.SHELL else None
        if receipt.kind is Kind.SUBAGENT:
            self.ended_agents.append(task)
        polled = "" if _BACKGROUND.match(receipt.output) else receipt.output
        return self.put(
            replace(
                receipt,
                state=State.EXITED if status in ("completed", "failed") else State.KILLED,
                ok=status == "completed",
                exit_code=int(code[1]) if code else receipt.exit_code,
                output=output or polled or summary,
            )
        )

    def _follow(self, poll: Receipt, output: str) -> None:
        """A call that looks at a background task, or stops it, is that task's result."""
        named = poll.path or poll.command or ""
        for task, call in self._tasks.items():
            if task not in named or (started := self.get(call)) is None:
                continue
            if poll.tool in _STOPS and started.state is State.RUNNING:
                self.settle(call, task, "killed", "Stopped.")
            elif poll.tool in _POLLS:
                printed = tag(output, "output") or tag(output, "stdout") + tag(output, "stderr")
                self.settle(
                    call,
                    task,
                    tag(output, "status"),
                    f"exit code {tag(output, 'exit_code')}",
                    printed,
                )
            elif f"{task}.output" in named and started.kind is Kind.SHELL:
                printed = _LINE_NUMBER.sub("", output) if poll.kind is Kind.READ else output
                self.put(replace(started, output=printed))


def _background_task(output: str, detail: Detail) -> str | None:
    if task := detail.background_task_id or (detail.agent_id if detail.is_async else None):
        return task
    # A subagent's calls come without their structured form.
    found = _BACKGROUND.match(output) if detail is _NO_DETAIL else None
    return (found[1] or found[2]) if found else None


def _success(receipt: Receipt, output: str, detail: Detail) -> Receipt:
    partial = receipt.partial
    if detail.file and detail.file.total_lines:
        partial = detail.file.num_lines < detail.file.total_lines
    if detail.persisted_output_path or output.startswith("<persisted-output>"):
        output += text.CUT
    return replace(
        receipt,
        state=State.KILLED if detail.interrupted else State.EXITED,
        ok=not detail.interrupted,
        exit_code=1 if detail.exit_meaning == "no_match" else None,
        output=output,
        changed=detail.bash_edit_diff.changed_files if detail.bash_edit_diff else (),
        partial=partial,
    )


def _failure(receipt: Receipt, output: str, denied: bool) -> Receipt:
    code = _EXIT.match(output) if receipt.kind is Kind.SHELL else None
    printed = output[code.end() :] if code else output
    state = State.EXITED
    if _KILLED.match(printed):
        state = State.KILLED
    elif not code and (denied or _DENIED.match(output)):
        state = State.DENIED
    return replace(
        receipt, state=state, ok=False, exit_code=int(code[1]) if code else None, output=printed
    )
