"""The model that the user talks to. It has no shell, no files and no project: only `dispatch`.

Its memory lasts only while it matches the transcript. After a replaced reply the session is thrown away, with the agent
program's HOME, and the next one is given the past as the user saw it. So no program can keep a draft.
"""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from onrecord import agents, config, limits, text
from onrecord.agents.session import Answer, Launch, Session
from onrecord.box.plan import Plan
from onrecord.errors import BadInput, OnrecordError
from onrecord.node.deliveries import quote
from onrecord.tools import rpc
from onrecord.tools.caller import Caller
from onrecord.tools.catalog import Tool
from onrecord.turn import Receipt, State
from onrecord.workflows.chat.dispatching import DESCRIPTION, Dispatch
from onrecord.workflows.chat.transcript import ChatTurn

INSTRUCTIONS = (
    "You talk with the owner of a software project. You cannot read, run or change anything yourself. "
    "When the owner wants work done or the project looked at, call `dispatch` at once with the whole task; "
    "the system asks the owner to confirm it. Lines that begin with [onrecord] come from the system and say what has "
    "started and ended. Never say that work has started or is done unless the system has told you so. Reply briefly."
)
SHELL = " The worker is a shell, so an instruction is one shell command."
_REMEMBERED = 60_000  # characters of past turns that a new session is given


class Front:
    def __init__(self, caller: Caller, launch: Launch) -> None:
        agents.preflight(launch)
        self.caller, self.launch = caller, launch
        # The latest turn that the live session remembers just as the transcript has it.
        self.knows: str | None = None
        self._stack = ExitStack()
        self._session: Session | None = None
        self._dispatch: Callable[[Dispatch], str] | None = None
        self._tool = Tool("dispatch", DESCRIPTION, Dispatch, self._call)

    def ask(
        self,
        request: str,
        past: Sequence[ChatTurn],
        dispatch: Callable[[Dispatch], str],
        cancel: threading.Event,
    ) -> Answer:
        session, self._dispatch = self._session, dispatch
        try:
            if not (session and session.alive and past and past[-1].note.hash == self.knows):
                session, recap = self._open(past)
                request = recap + request
            return _supervised(session, request, cancel)
        except OnrecordError as error:
            return Answer(error=str(error))
        finally:
            self._dispatch = self.knows = None

    def close(self) -> None:
        self._session = None
        self._stack.close()

    def _open(self, past: Sequence[ChatTurn]) -> tuple[Session, str]:
        self.close()
        exchanges = _exchanges(past)
        launch = replace(self.launch, tools=self._serve, past=exchanges)
        plan = Plan(cwd=Path("/tmp"), hidden=(config.home(), self.caller.folder))
        self._session = self._stack.enter_context(agents.converse(launch, plan))
        return self._session, "" if launch.runner == "openai" else _recap(exchanges)

    def _serve(self, message: bytes) -> bytes | None:
        server = rpc.Server([self._tool], lambda tool, given: tool.call(self.caller, given))
        return server.answer(message)

    def _call(self, _: Caller, given: Any) -> str:
        if (dispatch := self._dispatch) is None:
            raise BadInput("The turn is over, and nothing has started.")
        return dispatch(given)


def _supervised(session: Session, request: str, cancel: threading.Event) -> Answer:
    """One turn, ended early if the user gives up, the model takes too long, or it does nothing but call."""
    over, calls, why = threading.Event(), set[str](), list[str]()
    deadline = time.monotonic() + limits.CHAT_REPLY

    def end(reason: str) -> None:
        why.append(reason)
        session.kill()

    def count(receipt: Receipt) -> None:
        calls.add(receipt.id)
        if len(calls) >= limits.CHAT_CALLS and receipt.state is not State.RUNNING:
            end(f"It made {limits.CHAT_CALLS} calls without replying, and was stopped.")

    def watch() -> None:
        while not (over.wait(0.05) or why):
            if cancel.is_set():
                end("It was interrupted.")
            elif time.monotonic() > deadline:
                end(f"It had not finished after {config.duration(limits.CHAT_REPLY)}.")

    threading.Thread(target=watch, daemon=True).start()
    try:
        answer = session.ask(request, count)
    finally:
        over.set()
    return replace(answer, error=why[0]) if why and answer.error else answer


def _exchanges(past: Sequence[ChatTurn]) -> tuple[tuple[str, str], ...]:
    kept: list[tuple[str, str]] = []
    room = _REMEMBERED
    for entry in reversed(past):
        request, reply = (
            text.cut(each, _REMEMBERED // 4) for each in (entry.turn.request, entry.turn.reply)
        )
        if (room := room - len(request) - len(reply)) < 0:
            break
        kept.insert(0, (request, reply or "(No reply.)"))
    return tuple(kept)


def _recap(exchanges: Sequence[tuple[str, str]]) -> str:
    """An agent program cannot be handed past turns, so it is told of them."""
    turns = "\n\n".join(
        f"Sent to you:\n{quote(request)}\nYour reply:\n{quote(reply)}"
        for request, reply in exchanges
    )
    if not turns:
        return ""
    return f"[onrecord] The conversation so far:\n\n{turns}\n\n[onrecord] The new turn:\n\n"
