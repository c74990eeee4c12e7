"""The tools over standard input and output, with the official SDK.

Nothing is opened until a tool is called, so it starts anywhere. While it serves, the SDK points descriptor 1 at
standard error, which keeps stray output, a child's too, off the wire.
"""

from importlib.metadata import version
from typing import Any

import anyio
from mcp import types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from onrecord.mcp import tools
from onrecord.tools import rpc

_INSTRUCTIONS = (
    "onrecord runs agents and commands in a sandbox, and checks their work. `create` returns at once: follow the run "
    "with `show`. Approving a loop, confirming a trap or a rule, and overriding a verdict are the user's alone."
)


def serve() -> None:
    anyio.run(_serve)


async def _serve() -> None:
    server: Server[Any] = Server(
        "onrecord",
        version=version("onrecord"),
        instructions=_INSTRUCTIONS,
        on_list_tools=_list,
        on_call_tool=_call,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _list(
    _: ServerRequestContext[Any], __: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    return types.ListToolsResult(
        tools=[types.Tool.model_validate(rpc.listed(tool)) for tool in tools.TOOLS]
    )


async def _call(
    _: ServerRequestContext[Any], request: types.CallToolRequestParams
) -> types.CallToolResult:
    # A call that writes is waited for even when cancelled, so that it is not cut off halfway.
    abandon = request.name in (*rpc.READING, *tools.CHECKS)
    result = await anyio.to_thread.run_sync(
        rpc.outcome,
        tools.TOOLS,
        request.name,
        request.arguments,
        tools.call,
        abandon_on_cancel=abandon,
    )
    return types.CallToolResult.model_validate(result)
