"""Copilot CLI's events, as stored or as `--output-format json` prints them.

A `user.message` that names another source is the program's. A subagent's events lie among its parent's.
"""

import re
from typing import ClassVar

from onrecord import text
from onrecord.logs.calls import mapping, whole_number, word
from onrecord.logs.formats import Row
from onrecord.logs.injected import from_copilot
from onrecord.logs.reader import Subagents
from onrecord.logs.steps import TRAILER, KnownTool, Steps
from onrecord.turn import Kind, State

_EXIT = re.compile(r"\n?<(?:exited|shellId: \S+ completed) with exit code (-?\d{1,9})>\s*\Z")
_RUNNING = re.compile(
    r"<command (?:with|started in [\w ]{1,30} with) (?:shell|session)Id: ([^\s>]+)"
)
_POLLS = ("read_bash", "read_powershell", "write_bash", "write_powershell")
_LAST_WORDS = "task_complete"  # the tool by which autopilot gives its report


class SessionLog(Steps):
    agent = "copilot"
    tools: ClassVar = {
        "bash": KnownTool(Kind.SHELL, "command"),
        "powershell": KnownTool(Kind.SHELL, "command"),
        "view": KnownTool(Kind.READ),
        "edit": KnownTool(Kind.EDIT),
        "str_replace": KnownTool(Kind.EDIT),
        "apply_patch": KnownTool(Kind.EDIT, "input"),
        "create": KnownTool(Kind.WRITE),
        "grep": KnownTool(Kind.SEARCH, "pattern"),
        "rg": KnownTool(Kind.SEARCH, "pattern"),
        "glob": KnownTool(Kind.SEARCH, "pattern"),
        "web_fetch": KnownTool(Kind.WEB, "url"),
        "web_search": KnownTool(Kind.WEB, "query"),
        "task": KnownTool(Kind.SUBAGENT, "prompt"),
    }

    def __init__(self, subagents: Subagents, *, whole: bool = False) -> None:
        super().__init__(subagents, whole=whole)
        self._shells: dict[str, str] = {}  # a shell that is still running -> the call that began it
        self._polls: dict[str, str] = {}  # a call that looks at such a shell -> the shell
        self._report = ""  # the call that gave autopilot's report

    def step(self, row: Row) -> None:
        kind, event = row.get("type"), mapping(row.get("data"))
        subagent = word(row.get("agentId")) or word(event.get("parentToolCallId"))
        if kind == "tool.execution_start":
            self._start(str(event.get("toolCallId")), event, subagent)
        elif kind == "tool.execution_complete":
            self._complete(str(event.get("toolCallId")), event)
        elif kind == "system.notification":
            self._notified(mapping(event.get("kind")))
        elif subagent is None:
            self._conversation(kind, event)

    def _conversation(self, kind: object, event: Row) -> None:
        said = word(event.get("content")) or ""
        if kind == "user.message":
            is_autopilot = event.get("isAutopilotContinuation")
            typed = event.get("source") in (None, "user") and not is_autopilot
            if typed and (words := from_copilot(said)):
                self.prompt(words)
            else:
                self.notice()
        elif kind == "assistant.message":
            if not event.get("toolRequests") and event.get("phase") != "commentary":
                self.speak(said)
        elif kind in ("abort", "session.error"):
            self.close()
        elif kind == "tool.user_requested":
            self.unseen_work()
        elif kind in ("session.start", "session.resume", "session.context_changed"):
            self.cwd = word(mapping(event.get("context", event)).get("cwd")) or self.cwd

    def _start(self, call: str, event: Row, subagent: str | None) -> None:
        name, arguments = event.get("toolName"), mapping(event.get("arguments"))
        if name == _LAST_WORDS and subagent is None:
            self._report = call
            self.speak(f"{self.reply}\n\n{word(arguments.get('summary')) or ''}".strip())
            return
        if name in _POLLS:
            self._polls[call] = str(arguments.get("shellId") or arguments.get("sessionId"))
        elif name == "str_replace_editor":  # older versions' one tool for files
            name = (
                arguments["command"] if arguments.get("command") in ("view", "create") else "edit"
            )
        self.call(call, name, event.get("arguments"), subagent)

    def _complete(self, call: str, event: Row) -> None:
        if call == self._report:
            return
        error, kind = mapping(event.get("error")), self.kind_of(call)
        output = (
            word(mapping(event.get("result")).get("content")) or word(error.get("message")) or ""
        )
        if error.get("code") in ("denied", "rejected"):
            self.result(call, output, state=State.DENIED)
        elif kind is Kind.SHELL:
            self._command(call, output, mapping(event.get("shellExecution")).get("exitCode"))
        else:
            self.result(call, output, failed=event.get("success") is False)
        if started := self._shells.pop(self._polls.pop(call, ""), None):
            # A poll may give only what is new.
            self._command(started, f"{text.CUT}\n{output}", None)
        if kind is Kind.SUBAGENT and not any(receipt.subagent for receipt in self.calls.receipts):
            self.calls.complete = False

    def _command(self, call: str, output: str, code: object) -> None:
        start = max(len(output) - TRAILER, 0)
        cut = output.startswith("Output too large")
        if ended := _EXIT.search(output, start):
            self.result(call, output[: ended.start()], code=int(ended[1]), cut=cut)
        elif code is None and (running := _RUNNING.search(output, start)):
            self._shells[running[1]] = call
            self.result(call, output, state=State.RUNNING)
        else:
            self.result(call, output, code=whole_number(code), cut=cut)

    def _notified(self, news: Row) -> None:
        self.notice()
        call = self._shells.get(str(news.get("shellId")), "")
        if (started := self.receipt(call)) and "exitCode" in news:
            self.result(call, started.output, code=whole_number(news["exitCode"]), cut=True)
