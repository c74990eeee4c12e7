"""The few MCP methods that a box needs. The SDK serves `onrecord mcp`; importing it would add a second to each run.

A client of a revision with no handshake is told that `server/discover` is unknown, and falls back to `initialize`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from onrecord import config, text
from onrecord.errors import OnrecordError
from onrecord.tools.catalog import Tool

READING = ("verdicts", "status", "queue", "activity", "show", "diff")
_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")


class _Request(msgspec.Struct):
    method: str
    id: int | str | None = None
    params: dict[str, Any] | None = None


def answer(
    message: bytes, tools: Sequence[Tool], call: Callable[[Tool, dict[str, Any]], object]
) -> bytes | None:
    """The reply to one JSON-RPC message; None to a notification."""
    try:
        request = msgspec.json.decode(message, type=_Request)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        return _reply(None, error={"code": -32700, "message": str(error)})
    params = request.params or {}
    if request.id is None:
        return None
    if request.method == "initialize":
        version = (
            params.get("protocolVersion")
            if params.get("protocolVersion") in _VERSIONS
            else _VERSIONS[-1]
        )
        server = {"name": "onrecord", "version": "1"}
        hello: dict[str, object] = {
            "protocolVersion": version,
            "capabilities": {"tools": {}},
            "serverInfo": server,
        }
        return _reply(request.id, result=hello)
    if request.method == "tools/list":
        return _reply(request.id, result={"tools": [listed(tool) for tool in tools]})
    if request.method == "tools/call":
        return _reply(
            request.id,
            result=outcome(tools, str(params.get("name")), params.get("arguments"), call),
        )
    if request.method == "ping":
        return _reply(request.id, result={})
    return _reply(request.id, error={"code": -32601, "message": "No such method."})


def outcome(
    tools: Sequence[Tool],
    name: str,
    arguments: object,
    call: Callable[[Tool, dict[str, Any]], object],
) -> dict[str, Any]:
    """A tool's result as MCP spells it. A refusal is a result too, so that the model reads why."""
    named = {tool.name: tool for tool in tools}
    try:
        result = call(
            named[config.choose(name, named, "There is no tool")],
            arguments if isinstance(arguments, dict) else {},
        )
        said, failed = (
            result if isinstance(result, str) else msgspec.json.encode(result).decode(),
            False,
        )
    except (OnrecordError, OSError) as error:
        said, failed = text.well_formed(str(error)), True
    return {"content": [{"type": "text", "text": said}], "isError": failed}


def listed(tool: Tool) -> dict[str, Any]:
    hints = {"annotations": {"readOnlyHint": True}} if tool.name in READING else {}
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.schema(),
        **hints,
    }


def _reply(request: int | str | None, **body: object) -> bytes:
    return msgspec.json.encode({"jsonrpc": "2.0", "id": request, **body})
