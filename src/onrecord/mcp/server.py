"""The tools over standard input and output. Nothing is opened until one is called, so it starts anywhere."""

import os
import sys
from importlib.metadata import version
from typing import Any

from onrecord import system
from onrecord.mcp.checks import CHECKS, GitTool
from onrecord.tools import rpc

_INSTRUCTIONS = (
    "onrecord runs agents and commands in a sandbox, and checks their work. `create` returns at once: follow the run "
    "with `show`. Approving a loop, confirming a trap or a rule, and overriding a verdict are the user's alone."
)
_CHECKS_ONLY = "onrecord checks changes. Its tools for runs, notes and loops need Linux, and are not offered here."


def serve() -> None:
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Nothing else, not even a child, may read a request or write on the wire.
    sys.stdout.flush()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    rpc.Connection(_server(), outgoing, abandoned={check.name for check in CHECKS}).serve(incoming)


def _server() -> rpc.Server[Any]:
    if not system.has_file_locks():
        return rpc.Server(CHECKS, GitTool.call, version("onrecord"), _CHECKS_ONLY)
    from onrecord.mcp import tools

    return rpc.Server(tools.TOOLS, tools.call, version("onrecord"), _INSTRUCTIONS)
