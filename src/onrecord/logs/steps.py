"""Turns built from four steps: a prompt, a call, its result and a reply. An agent's reader only names the steps."""

import ntpath
import posixpath
from collections.abc import Mapping
from typing import Any, ClassVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from onrecord import text
from onrecord.logs.calls import RANGE_ARGUMENTS, Calls, arguments_text, mapping, word
from onrecord.logs.codex_calls import patched
from onrecord.logs.formats import Log, Row
from onrecord.logs.reader import Reader, Subagents
from onrecord.turn import Kind, Receipt, Source, State

TRAILER = 600  # characters at an output's end in which a program says how the command ended
_PATCH = "*** Begin Patch"


_decode = msgspec.json.Decoder(dict[str, Any]).decode


class KnownTool(Struct, frozen=True):
    """A tool's kind, and the argument that is its command."""

    kind: Kind
    command: str = ""


class Steps(Reader):
    tools: ClassVar[Mapping[str, KnownTool]]
    path_arguments: ClassVar[tuple[str, ...]] = ("path",)
    folder_arguments: ClassVar[tuple[str, ...]] = ()  # where a command runs

    def __init__(self, subagents: Subagents, *, whole: bool = False) -> None:
        super().__init__(subagents, whole=whole)
        self.calls = Calls(Source.LOG)
        self.delegated = False  # a subagent's log, whose prompts are its parent's words
        self.stamp = ""  # of the row in hand
        self._renamed: dict[str, str] = {}  # an id that was used again -> its latest receipt

    def begin(self, log: Log) -> None:
        self.session, self.cwd, self.delegated = log.name, log.cwd, log.parent is not None

    def take(self, line: bytes) -> None:
        row = _decode(line)
        self.stamp = word(row.get("timestamp")) or self.stamp
        self.step(row)

    def step(self, row: Row) -> None:
        raise NotImplementedError

    def prompt(self, words: str) -> None:
        """The user's own words. Before a reply, they add to the turn's request."""
        self.end_if_answered()
        if not self.calls.receipts:
            self.calls.unprompted = False
        if not self.delegated:
            self.ask_more(words)

    def notice(self) -> None:
        """The program spoke in the user's place."""
        self.end_if_answered()
        self.calls.unprompted |= not self.request

    def unseen_work(self) -> None:
        """Something ran that leaves no receipt, such as a command that the user typed."""
        self.end_if_answered()
        self.calls.complete = False

    def speak(self, words: str) -> None:
        """The reply, unless a call follows."""
        if words.strip():
            self.say(words)
            self.when = self.stamp

    def end_if_answered(self) -> None:
        if self.reply:
            self.close()

    def interrupt(self) -> None:
        """The turn was cancelled or failed, so what was said so far is no reply."""
        self.reply = ""
        self.close()

    def call(self, call: str, name: object, given: object, subagent: str | None = None) -> None:
        if subagent is None:
            self.reply = ""
        self.end_if_answered()  # a subagent may work on after its parent's reply
        if self.calls.get(call):  # some providers number each response's calls from one
            self._renamed[call] = f"{call}.{self.line}"
        arguments, named = mapping(given), word(name) or ""
        tool = self.tools.get(named)
        receipt = Receipt(
            id=self._renamed.get(call, call),
            kind=tool.kind if tool else Kind.OTHER,
            state=State.RUNNING,
            source=Source.LOG,
            tool=named,
            cwd=self.cwd,
            subagent=subagent,
        )
        if tool is None:
            self.calls.put(replace(receipt, command=arguments_text(given)))
            return
        command = word(arguments.get(tool.command) if arguments else given)
        if tool.kind is Kind.SHELL:
            receipt = replace(receipt, command=command, cwd=self._folder(arguments))
        elif tool.kind is Kind.EDIT and command and _PATCH in command:
            receipt = patched(receipt, command)
        else:
            receipt = replace(
                receipt,
                command=None if tool.kind is Kind.EDIT else command,
                path=_first(arguments, self.path_arguments),
                partial=tool.kind is Kind.READ and any(map(arguments.get, RANGE_ARGUMENTS)),
            )
        self.calls.put(receipt)

    def result(
        self,
        call: str,
        output: str,
        *,
        failed: bool = False,
        code: int | None = None,
        state: State = State.EXITED,
        cut: bool = False,
    ) -> None:
        """How a call ended. These programs call a failing command a success, so only a code settles one."""
        receipt = self.receipt(call)
        if receipt is None:
            self.calls.orphan(call, output)
            return
        if state is State.EXITED and receipt.kind is Kind.SHELL and code is None:
            state = State.UNKNOWN
        ok = None
        if state not in (State.RUNNING, State.UNKNOWN):
            ok = state is State.EXITED and not failed and not code
        self.calls.put(
            replace(
                receipt,
                state=state,
                ok=ok,
                exit_code=code if state is State.EXITED else None,
                output=output + text.CUT if cut else output,
                partial=receipt.partial or (cut and receipt.kind is Kind.READ),
            )
        )

    def receipt(self, call: str) -> Receipt | None:
        return self.calls.get(self._renamed.get(call, call))

    def kind_of(self, call: str) -> Kind | None:
        receipt = self.receipt(call)
        return receipt.kind if receipt else None

    def _folder(self, arguments: Row) -> str | None:
        folder = _first(arguments, self.folder_arguments)
        if not (folder and self.cwd):
            return folder or self.cwd
        paths = posixpath if self.cwd.startswith("/") else ntpath  # the log's system, not ours
        return str(paths.normpath(paths.join(self.cwd, folder)))


def _first(arguments: Row, names: tuple[str, ...]) -> str | None:
    return next(filter(None, (word(arguments.get(name)) for name in names)), None)
