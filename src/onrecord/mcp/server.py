"""The tools over standard input and output. Nothing is opened until one is called, so it starts anywhere."""

import os
import sys
from importlib.metadata import version

from onrecord.mcp import tools
from onrecord.tools import rpc

_INSTRUCTIONS = (
    "onrecord runs agents and commands in a sandbox, and checks their work. `create` returns at once: follow the run "
    "with `show`. Approving a loop, confirming a trap or a rule, and overriding a verdict are the user's alone."
)


def serve() -> None:
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Nothing else, not even a child, may read a request or write on the wire.
    sys.stdout.flush()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    server = rpc.Server(tools.TOOLS, tools.call, version("onrecord"), _INSTRUCTIONS)
    rpc.Connection(server, outgoing, abandoned={check.name for check in tools.CHECKS}).serve(
        incoming
    )
