"""The sessions of Pi and of its fork Oh My Pi, and the `--mode json` stream.

Pi's shell tool makes any exit code but 0 an error, and names it in the last line of the output.
"""

import re
from typing import ClassVar

from msgspec.structs import replace

from onrecord.logs.calls import mapping, mappings, text_of, word
from onrecord.logs.formats import Row
from onrecord.logs.injected import from_pi
from onrecord.logs.steps import TRAILER, KnownTool, Steps
from onrecord.turn import Kind, State

_EXIT = re.compile(r"\s*^Command exited with code (-?\d{1,9})$", re.M)
_KILLED = re.compile(r"^\[?Command (?:timed out|aborted|cancelled)", re.M)
_UNSEEN = ("task", "subagent", "eval", "python", "codemode")  # what they run leaves no entry here


class SessionLog(Steps):
    agent = "pi"
    folder_arguments = ("cwd",)
    tools: ClassVar = {
        "bash": KnownTool(Kind.SHELL, "command"),
        "powershell": KnownTool(Kind.SHELL, "command"),
        "read": KnownTool(Kind.READ),
        "edit": KnownTool(Kind.EDIT, "input"),
        "write": KnownTool(Kind.WRITE),
        "grep": KnownTool(Kind.SEARCH, "pattern"),
        "find": KnownTool(Kind.SEARCH, "pattern"),
        "glob": KnownTool(Kind.SEARCH, "pattern"),
        "ls": KnownTool(Kind.SEARCH),
        "web_search": KnownTool(Kind.WEB, "query"),
        "task": KnownTool(Kind.SUBAGENT, "task"),
        "subagent": KnownTool(Kind.SUBAGENT, "task"),
    }

    def step(self, row: Row) -> None:
        kind = row.get("type")
        if kind in ("message", "message_end"):
            self._message(mapping(row.get("message")))
        elif kind in ("custom_message", "compaction", "branch_summary"):
            self.notice()

    def _message(self, message: Row) -> None:
        role, said = message.get("role"), text_of(message.get("content"))
        if role == "assistant":
            self._answer(message, said)
        elif role == "toolResult":
            self._result(str(message.get("toolCallId")), message, said)
        elif role in ("bashExecution", "pythonExecution"):
            self.unseen_work()
        elif (
            role == "user"
            and message.get("attribution") != "agent"
            and not message.get("synthetic")
        ):
            self.prompt(from_pi(said))
        elif role != "system":
            self.notice()

    def _answer(self, message: Row, said: str) -> None:
        if message.get("stopReason") == "aborted":
            self.interrupt()
        elif message.get("stopReason") != "error":  # Pi tries again, and runs none of its calls
            self.speak(said)
            for block in mappings(message.get("content")):
                if block.get("type") == "toolCall":
                    self.call(str(block.get("id")), block.get("name"), block.get("arguments"))
                    self.calls.complete &= block.get("name") not in _UNSEEN

    def _result(self, call: str, message: Row, output: str) -> None:
        details, failed = mapping(message.get("details")), message.get("isError")
        cut = bool(details.get("truncation") or mapping(details.get("meta")).get("truncation"))
        start = max(len(output) - TRAILER, 0)
        if (edit := self.receipt(call)) and edit.kind is Kind.EDIT and not edit.path:
            self.calls.put(replace(edit, path=word(details.get("path"))))
        if word(mapping(details.get("async")).get("state")) == "running":
            self.result(call, output, state=State.RUNNING)
        elif self.kind_of(call) is not Kind.SHELL:
            self.result(call, output, failed=bool(failed), cut=cut)
        elif failed is False:
            self.result(call, output, code=0, cut=cut)
        elif ends := list(_EXIT.finditer(output, start)):
            self.result(call, output[: ends[-1].start()], code=int(ends[-1][1]), cut=cut)
        else:
            killed = _KILLED.search(output, start)
            self.result(call, output, state=State.KILLED if killed else State.UNKNOWN)
