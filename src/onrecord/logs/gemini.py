"""Gemini CLI's chats, and its `-o stream-json` stream.

A chat writes a message again whenever it changes. Later patches only shorten what the model is sent, so they are
passed over. A command's `success` says nothing: its exit code is in a trailer under the output.
"""

import re
from typing import ClassVar

from onrecord.logs.calls import mapping, mappings, text_of, word
from onrecord.logs.formats import Row
from onrecord.logs.injected import from_gemini
from onrecord.logs.reader import Subagents
from onrecord.logs.steps import TRAILER, KnownTool, Steps
from onrecord.turn import Kind, State

_TRAILER = re.compile(
    r"(?:\nError: \(none\))?(?:\nExit Code: (?P<code>-?\d{1,9}|\(none\)))?(?:\nSignal: (?P<signal>.+))?"
    r"(?:\nBackground PIDs: .+)?\nProcess Group PGID: .+\Z"
)
_OUTPUT = re.compile(r"\A(?:Command: .*?\nDirectory: [^\n]*\n)?Output: (?:\(empty\)\Z)?", re.S)
_SHOWN_EXIT = re.compile(r"Command exited with code: (\d{1,9})")
_CUT = (
    "Output too large",
    "Tool output was too large",
    "<tool_output_masked>",
    "IMPORTANT: The file content has been truncated",
)
_BACKGROUND = ("Command is running in background", "Command moved to background")
_KILLED = ("Command was automatically cancelled", "Command was cancelled")
_DENIED = ("User denied", "User did not allow", "denied by policy")
_USERS_COMMAND = "I ran the following shell command:"


class _Gemini(Steps):
    agent = "gemini"
    path_arguments = ("file_path", "absolute_path", "dir_path", "path")
    folder_arguments = ("dir_path", "directory")
    tools: ClassVar = {
        "run_shell_command": KnownTool(Kind.SHELL, "command"),
        "read_file": KnownTool(Kind.READ),
        "read_many_files": KnownTool(Kind.SEARCH),
        "replace": KnownTool(Kind.EDIT),
        "write_file": KnownTool(Kind.WRITE),
        "grep_search": KnownTool(Kind.SEARCH, "pattern"),
        "search_file_content": KnownTool(Kind.SEARCH, "pattern"),
        "glob": KnownTool(Kind.SEARCH, "pattern"),
        "list_directory": KnownTool(Kind.SEARCH),
        "web_fetch": KnownTool(Kind.WEB, "prompt"),
        "google_web_search": KnownTool(Kind.WEB, "query"),
        "invoke_agent": KnownTool(Kind.SUBAGENT, "prompt"),
        "delegate_to_agent": KnownTool(Kind.SUBAGENT, "objective"),
        "codebase_investigator": KnownTool(Kind.SUBAGENT, "objective"),
        "generalist": KnownTool(Kind.SUBAGENT, "request"),
    }

    def asked(self, said: str) -> None:
        if words := from_gemini(said):
            self.prompt(words)
        elif said.startswith(_USERS_COMMAND):
            self.unseen_work()
        elif said:  # else it carries only results
            self.notice()


class SessionLog(_Gemini):
    def __init__(self, subagents: Subagents, *, whole: bool = False) -> None:
        super().__init__(subagents, whole=whole)
        self._seen: set[str] = set()
        self._latest = ""

    def step(self, row: Row) -> None:
        if "$rewindTo" in row:
            self.close()
            self.calls.earlier_complete = False  # the files may have been put back too
        elif "type" in row:
            self._message(row)
        elif not (self.count or self.request):  # later, a whole history repeats what was read
            for message in mappings(mapping(row.get("$set")).get("messages")):
                self._message(message)

    def _message(self, message: Row) -> None:
        name, kind = word(message.get("id")) or str(self.line), message.get("type")
        said = text_of(message.get("displayContent") or message.get("content"))
        new = name not in self._seen
        if new:
            self._seen.add(name)
            self._latest = name
        if kind == "gemini":
            calls = mappings(message.get("toolCalls"))
            if name == self._latest and not calls:
                self.speak(said)
            for call in calls:
                self._tool(call, current=name == self._latest)
        elif new and kind == "user":
            self.asked(said)
        elif new and (kind == "error" or said == "Request cancelled."):
            self.close()

    def _tool(self, entry: Row, *, current: bool) -> None:
        call, status = str(entry.get("id")), entry.get("status")
        known = self.calls.get(call)
        if known is None and current:
            self.call(call, entry.get("name"), entry.get("args"))
        elif known is None or known.state is not State.RUNNING:
            return
        if status not in ("success", "error", "cancelled"):
            return
        output = _output(entry.get("result"))
        cut = output.lstrip().startswith(_CUT)
        if entry.get("agentId") or self.kind_of(call) is Kind.SUBAGENT:
            self.adopt(word(entry.get("agentId")) or "")
        if status != "success" and any(sign in output[:TRAILER] for sign in _DENIED):
            self.result(call, output, state=State.DENIED)
        elif status == "cancelled":
            self.result(call, output, state=State.KILLED)
        elif self.kind_of(call) is Kind.SHELL:
            printed, code, state = _command_end(output)
            self.result(call, printed, code=code, state=state, cut=cut)
        else:
            self.result(call, output, failed=status == "error", cut=cut)


class Stream(_Gemini):
    """It gives a command's exit code only when the command printed nothing."""

    def step(self, row: Row) -> None:
        kind, call = row.get("type"), str(row.get("tool_id"))
        if kind == "message" and row.get("role") == "user":
            self.asked(text_of(row.get("content")))
        elif kind == "message":
            self.say(self.reply + text_of(row.get("content")))
            self.when = self.stamp
        elif kind == "tool_use":
            self.call(call, row.get("tool_name"), row.get("parameters"))
            self.calls.complete &= self.kind_of(call) is not Kind.SUBAGENT
        elif kind == "tool_result":
            output = word(row.get("output")) or word(mapping(row.get("error")).get("message")) or ""
            shown = _SHOWN_EXIT.fullmatch(output)
            code = int(shown[1]) if shown else None
            self.result(call, output, failed=row.get("status") != "success", code=code)
        elif kind == "result" and row.get("status") != "success":
            self.interrupt()
        elif kind in ("init", "result"):
            self.close()


def _output(result: object) -> str:
    for part in mappings(result):
        response = mapping(mapping(part.get("functionResponse")).get("response"))
        if said := word(response.get("output")) or word(response.get("error")):
            return said.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    return text_of(result)


def _command_end(output: str) -> tuple[str, int | None, State]:
    """What a command printed, its exit code and its state."""
    if output.startswith(_BACKGROUND):
        return output, None, State.RUNNING
    if output.startswith(_KILLED):
        return output, None, State.KILLED
    trailer = _TRAILER.search(output, max(len(output) - TRAILER, 0))
    if trailer is None:
        return output, None, State.UNKNOWN
    printed = _OUTPUT.sub("", output[: trailer.start()])
    if trailer["code"] == "(none)" or trailer["signal"] not in (None, "(none)", "0"):
        return printed, None, State.KILLED
    return printed, int(trailer["code"] or 0), State.EXITED  # a whole trailer leaves out only a 0
