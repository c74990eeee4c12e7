"""The tools over standard input and output, one message a line.

Nothing is opened until a tool is called, so it starts anywhere. Each message has a thread, so that a long check holds
up no other call. The standard descriptors are moved aside: nothing else, a child included, can read or write the wire.
"""

import os
import threading
import traceback
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from onrecord.errors import OnrecordError, Unavailable
from onrecord.mcp import tools
from onrecord.tools import rpc
from onrecord.tools.catalog import Tool

_INSTRUCTIONS = (
    "onrecord runs agents and commands in a sandbox, and checks their work. `create` returns at once: follow the run "
    "with `show`. Approving a loop, confirming a trap or a rule, and overriding a verdict are the user's alone."
)
_PARTING = 2.0  # seconds that each unanswered message is given once the client has sent its last


def serve() -> None:
    sending = threading.Lock()
    working: list[threading.Thread] = []
    writing: WeakSet[threading.Thread] = WeakSet()  # waited for at the end: none is cut off halfway

    def call(tool: Tool, arguments: dict[str, Any]) -> object:
        if tool.name not in (*rpc.READING, *tools.CHECKS):
            writing.add(threading.current_thread())
        return _call(tool, arguments)

    def reply(message: bytes) -> None:
        if answer := rpc.answer(message, tools.TOOLS, call, _INSTRUCTIONS):
            with sending, suppress(OSError, ValueError):  # the client has gone
                outgoing.write(answer + b"\n")
                outgoing.flush()

    with os.fdopen(os.dup(0), "rb") as incoming, os.fdopen(os.dup(1), "wb") as outgoing:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        for line in filter(bytes.strip, incoming):
            (thread := threading.Thread(target=reply, args=(line,), daemon=True)).start()
            working = [*filter(threading.Thread.is_alive, working), thread]
        for thread in working:
            thread.join(_PARTING)
            if thread in writing:
                thread.join()


def _call(tool: Tool, arguments: dict[str, Any]) -> object:
    try:
        return tools.call(tool, arguments)
    except (OnrecordError, OSError):
        raise
    except Exception as error:  # left alone, it would keep the client waiting for ever
        traceback.print_exc()
        raise Unavailable(f"The tool failed: {type(error).__name__}: {error}.", "Please report this.") from error
