"""The tool calls in a Codex rollout's model conversation, for calls that left no item.

Older versions write no items at all, and Codex itself wrote those tools' results. A code-mode script is different:
the model decides what it prints. So a command that a script names, and that left no item, gets a receipt with no
output and no success: it is `running`, `denied` or `unknown`.
"""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from onrecord import text
from onrecord.logs import codex_calls
from onrecord.logs.calls import Calls, arguments_text, mapping, whole_number, word
from onrecord.turn import Kind, Receipt, Source, State

_SHELLS = frozenset({"exec_command", "shell", "shell_command", "local_shell", "container.exec"})
_KINDS = {
    "spawn_agent": Kind.SUBAGENT,
    "wait_agent": Kind.SUBAGENT,
    "view_image": Kind.READ,
    "read_file": Kind.READ,
    "grep_files": Kind.SEARCH,
    "list_dir": Kind.SEARCH,
    "web_search": Kind.WEB,
}
_HEAD = 200  # characters of a result in which Codex says that it was aborted
_PATCH_END = 40  # characters at the end of a command that is only a patch
_LONGEST_LITERAL = 20_000  # characters of a command that a script names
_FOLLOWED = 200  # commands still running that are followed at once
_HEADER = re.compile(
    r"^(?:(?:Process exited with code|Exit code:) (-?\d{1,9})|Process running with session ID (\d{1,18}))$",
    re.M,
)
_DENIED = re.compile(
    r"(?:exec_command failed|exec command rejected|patch rejected|approval policy|Command blocked|rejected by)"
)
_SCRIPT_CALL = re.compile(r"tools\.(exec_command|apply_patch)\(")
_SCRIPT_COMMAND = re.compile(
    r"""\{\s{0,40}["']?cmd["']?\s{0,9}:\s{0,9}("(?>(?:[^"\\\n]|\\.)*)")\s{0,40}[,}]"""
)


class CodexCalls(Calls):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._terminals: dict[str, str] = {}  # a running command's session id -> its call
        self._polls: dict[str, str] = {}  # a write_stdin call -> the call whose command it polls
        # The code-mode call in progress, and its source.
        self._script: tuple[str, str] | None = None
        self._seen: list[Receipt] = []  # the items of that script
        # A script's command with no item yet -> its stand-in receipt.
        self._awaited: dict[str, str] = {}

    def item(self, item: Mapping[str, Any], cwd: str | None) -> None:
        if (receipt := codex_calls.receipt_from(item, self.source, cwd)) is None:
            return
        if stand_in := self._awaited.pop(receipt.command or "", None):
            receipt = replace(receipt, id=stand_in)
        elif self._script:
            self._seen.append(receipt)
        self.put(receipt)

    def start(self, call: str, tool: str, given: object, cwd: str | None) -> None:
        if tool == "exec" and isinstance(given, str) and not given.startswith("{"):
            self._script, self._seen = (call, given), []
            return
        arguments = _object(given)
        receipt = Receipt(
            id=call, kind=Kind.OTHER, state=State.RUNNING, source=self.source, tool=tool, cwd=cwd
        )
        if tool in _SHELLS:
            command = codex_calls.command_from(arguments.get("cmd") or arguments.get("command"))
            receipt = replace(
                receipt, kind=Kind.SHELL, command=command, cwd=word(arguments.get("workdir")) or cwd
            )
            only_a_patch = (
                command.startswith("apply_patch") and "*** End Patch" in command[-_PATCH_END:]
            )
            self.put(codex_calls.patched(receipt, command) if only_a_patch else receipt)
        elif tool == "apply_patch":
            self.put(
                codex_calls.patched(receipt, word(arguments.get("input")) or word(given) or "")
            )
        elif tool == "write_stdin":
            self._polls[call] = self._terminals.get(str(arguments.get("session_id")), "")
            if (keys := word(arguments.get("chars")) or "").strip(" \n\x03\x04"):
                self.put(replace(receipt, kind=Kind.SHELL, command=keys.strip()))
        elif tool != "wait" or "cell_id" not in arguments:  # the rest of a script's output
            path = word(
                arguments.get("path") or arguments.get("file_path") or arguments.get("dir_path")
            )
            asked = word(arguments.get("message") or arguments.get("pattern"))
            asked = asked or arguments_text(given)
            self.put(replace(receipt, kind=_KINDS.get(tool, Kind.OTHER), command=asked, path=path))

    def finish(self, call: str, output: str) -> None:
        if self._script and self._script[0] == call:
            self._end_script(call, self._script[1], output)
            return
        polled, receipt = self._polls.pop(call, None), self.get(call)
        if polled is not None:
            if (started := self.get(polled)) and started.state is State.RUNNING:
                self._result(started, output)
            if receipt:  # typed into a running program, which says nothing of how it went
                self.put(replace(receipt, state=State.UNKNOWN, output=_parts(output)[2]))
        elif receipt and receipt.state in (State.RUNNING, State.UNKNOWN):
            self._result(receipt, output)

    def _result(self, receipt: Receipt, output: str) -> None:
        if receipt.kind not in (Kind.SHELL, Kind.EDIT, Kind.WRITE):
            self.put(
                replace(
                    receipt,
                    state=State.EXITED,
                    ok=not output.startswith("unsupported call"),
                    output=output,
                )
            )
            return
        code, terminal, printed = _parts(output)
        state, ok = State.EXITED, code == 0
        if terminal:
            state = State.RUNNING
            _remember(self._terminals, terminal, receipt.id)
        elif (
            code is None
            and receipt.kind is not Kind.SHELL
            and printed.startswith(("Success", "Done"))
        ):
            ok = True
        elif code is None:
            state = _state_without_code(output)
        failed = state in (State.DENIED, State.KILLED) or output.startswith(
            ("apply_patch", "failed in sandbox")
        )
        if failed and state is State.UNKNOWN:
            state = State.EXITED
        known = state is State.EXITED or failed
        self.put(
            replace(
                receipt,
                state=state,
                exit_code=code,
                ok=ok if known else None,
                output=receipt.output + printed,
            )
        )

    def _end_script(self, call: str, script: str, output: str) -> None:
        named = Counter(
            _literal(script, found.end()) if found[1] == "exec_command" else None
            for found in _SCRIPT_CALL.finditer(script)
        )
        seen, self._script, self._seen = self._seen, None, []
        # A hook may have rewritten a command, so count before comparing.
        if len(seen) >= named.total():
            return
        state = State.UNKNOWN
        if output.startswith("Script running") or (
            '"session_id"' in output and '"exit_code"' not in output
        ):
            state = State.RUNNING
        elif output.startswith("Script failed") and "Script error:" in output:
            state = State.DENIED
        absent = named - Counter(
            receipt.command if receipt.command in named else None for receipt in seen
        )
        self.complete &= None not in absent or state is State.DENIED
        for number, command in enumerate(filter(None, absent), 1):
            name = f"{call}.{number}"
            self.put(
                Receipt(
                    id=name,
                    kind=Kind.SHELL,
                    state=state,
                    source=self.source,
                    tool="exec",
                    command=command,
                )
            )
            if state is State.RUNNING:
                _remember(self._awaited, command, name)


def _state_without_code(output: str) -> State:
    if _DENIED.match(output):
        return State.DENIED
    return State.KILLED if "aborted" in output[:_HEAD] else State.UNKNOWN


def _literal(script: str, start: int) -> str | None:
    found = _SCRIPT_COMMAND.match(script, start, start + _LONGEST_LITERAL)
    try:
        return msgspec.json.decode(found[1], type=str) if found else None
    except ValueError:  # JavaScript has escapes that JSON lacks
        return None


def _parts(output: str) -> tuple[int | None, str | None, str]:
    """A shell tool's result: the exit code, the session id if it still runs, and what it printed."""
    wrapped = _object(output)
    if isinstance(about := wrapped.get("metadata"), dict):
        return whole_number(about.get("exit_code")), None, word(wrapped.get("output")) or ""
    header, divided, printed = output.partition("\nOutput:\n")
    if not divided or not (found := _HEADER.findall(header)):
        return None, None, output
    code, terminal = found[-1]  # the header may begin with the command, which is the model's text
    return (
        int(code) if code else None,
        terminal or None,
        printed + (text.CUT if "tokens truncated" in header else ""),
    )


def _object(given: object) -> Mapping[str, Any]:
    if isinstance(given, str) and given.startswith("{"):
        try:
            given = msgspec.json.decode(given)
        except (ValueError, RecursionError):
            return {}
    return mapping(given)


def _remember(table: dict[str, str], key: str, value: str) -> None:
    table[key] = value
    if len(table) > _FOLLOWED:
        del table[next(iter(table))]
