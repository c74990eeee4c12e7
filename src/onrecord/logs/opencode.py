"""opencode's messages, from an export or its store, and bare parts, from `run --format json` or a dump of its tables.

What opencode adds to a user's message, such as an attached file's text, is marked `synthetic`.
"""

from datetime import UTC, datetime
from typing import ClassVar

from onrecord.logs.calls import mapping, mappings, whole_number, word
from onrecord.logs.formats import Row
from onrecord.logs.steps import TRAILER, KnownTool, Steps
from onrecord.turn import Kind, State

_DENIED = ("The user rejected permission", "The user has specified a rule")
_KILLED = ("tool terminated command", "User aborted the command", "Tool execution aborted")


class SessionLog(Steps):
    agent = "opencode"
    path_arguments = ("filePath", "path")
    folder_arguments = ("workdir",)
    tools: ClassVar = {
        "bash": KnownTool(Kind.SHELL, "command"),
        "shell": KnownTool(Kind.SHELL, "command"),
        "read": KnownTool(Kind.READ),
        "edit": KnownTool(Kind.EDIT),
        "multiedit": KnownTool(Kind.EDIT),
        "patch": KnownTool(Kind.EDIT, "patchText"),
        "apply_patch": KnownTool(Kind.EDIT, "patchText"),
        "write": KnownTool(Kind.WRITE),
        "grep": KnownTool(Kind.SEARCH, "pattern"),
        "glob": KnownTool(Kind.SEARCH, "pattern"),
        "list": KnownTool(Kind.SEARCH),
        "webfetch": KnownTool(Kind.WEB, "url"),
        "websearch": KnownTool(Kind.WEB, "query"),
        "task": KnownTool(Kind.SUBAGENT, "prompt"),
    }
    _in_step = False  # the model is at work

    def step(self, row: Row) -> None:
        if "parts" in row:
            self._message(mapping(row.get("info")), mappings(row["parts"]))
        elif row.get("type") == "error":
            self.interrupt()
        elif "part" in row:
            self.stamp = _time(row.get("timestamp"))
            self._part(mapping(row["part"]))
        elif row.get("table") == "part":
            part = mapping(row.get("data"))
            if part.get("type") == "text" and not self._in_step:  # a dump does not say whose it is
                self._asked([part])
            else:
                self._part(part)

    def _message(self, about: Row, parts: list[Row]) -> None:
        times = mapping(about.get("time"))
        self.stamp = _time(times.get("completed") or times.get("created"))
        if about.get("role") == "user":
            self._asked(parts)
        elif about.get("summary") is not True:
            self.end_if_answered()
            for part in parts:
                self._part(part)
            if about.get("error"):
                self.interrupt()
            elif about.get("finish") == "tool-calls":
                self.reply = ""

    def _asked(self, parts: list[Row]) -> None:
        if words := "\n".join(filter(None, map(_text, parts))):
            self.prompt(words)
        else:
            self.notice()

    def _part(self, part: Row) -> None:
        kind = part.get("type")
        if kind == "step-start":
            self.end_if_answered()
            self._in_step = True
        elif kind == "step-finish":
            self._in_step = False
            if part.get("reason") == "tool-calls":
                self.reply = ""
        elif kind == "tool":
            self._tool(str(part.get("callID")), part.get("tool"), mapping(part.get("state")))
        elif words := _text(part):
            self.speak(f"{self.reply}\n\n{words}".strip())

    def _tool(self, call: str, name: object, progress: Row) -> None:
        self.call(call, name, progress.get("input"))
        about, kind = mapping(progress.get("metadata")), self.kind_of(call)
        if kind is Kind.SUBAGENT:
            self.adopt(word(about.get("sessionId")) or "")
        if progress.get("status") not in ("completed", "error"):
            return
        output = word(progress.get("output")) or word(progress.get("error")) or ""
        failed, code = progress["status"] == "error", whole_number(about.get("exit"))
        state = State.EXITED
        if failed and output.removeprefix("Error: ").startswith(_DENIED):
            state = State.DENIED
        elif code is None and (failed or kind is Kind.SHELL):
            ending = output[-TRAILER:]
            if any(sign in ending for sign in _KILLED):
                state = State.KILLED
        cut = about.get("truncated") is True
        self.result(call, output, failed=failed, code=code, state=state, cut=cut)


def _text(part: Row) -> str:
    if part.get("type") != "text" or part.get("synthetic") or part.get("ignored"):
        return ""
    return word(part.get("text")) or ""


def _time(milliseconds: object) -> str:
    if not isinstance(milliseconds, int | float):
        return ""
    try:
        return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat(timespec="seconds")
    except (OverflowError, OSError, ValueError):
        return ""
