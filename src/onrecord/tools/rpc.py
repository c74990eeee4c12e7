"""The one MCP server: JSON-RPC for the few methods that tools need, in a box and over a stream.

The official SDK would add a second to each run, so only the tests use it, as a client. A client of a revision with no
handshake is told that `server/discover` is unknown, and falls back to `initialize`.
"""

import threading
import traceback
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, BinaryIO, Generic, Protocol, TypeVar

import msgspec

from onrecord import config, text
from onrecord.errors import OnrecordError

READING = ("verdicts", "status", "queue", "activity", "show", "diff")
_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_UNREADABLE, _NO_SUCH_METHOD, _OUR_FAULT = -32700, -32601, -32603


class Offered(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def description(self) -> str: ...

    def schema(self) -> dict[str, Any]: ...


T = TypeVar("T", bound=Offered)


def schema_of(kind: type) -> dict[str, Any]:
    """A JSON Schema with no references, which some model servers cannot follow."""
    whole = msgspec.json.schema(kind)

    def inline(node: Any) -> Any:
        if isinstance(node, list):
            return [inline(each) for each in node]
        if not isinstance(node, dict):
            return node
        target = whole["$defs"][node["$ref"].rsplit("/", 1)[1]] if "$ref" in node else {}
        merged = {
            **{key: value for key, value in target.items() if key not in ("title", "description")},
            **node,
        }
        return {key: inline(value) for key, value in merged.items() if key not in ("$ref", "$defs")}

    inlined: dict[str, Any] = inline(whole)
    return inlined


class _Request(msgspec.Struct):
    method: str
    id: int | str | None = None  # None: a notification
    params: dict[str, Any] | None = None


class Server(Generic[T]):
    def __init__(
        self,
        tools: Sequence[T],
        call: Callable[[T, dict[str, Any]], object],
        version: str = "1",
        instructions: str = "",
    ) -> None:
        self._tools, self._call = {tool.name: tool for tool in tools}, call
        self._version, self._instructions = version, instructions

    def answer(self, message: bytes) -> bytes | None:
        """The reply to one JSON-RPC message; None to a notification."""
        request = _read(message)
        return request if isinstance(request, bytes) else self.reply_to(request)

    def reply_to(self, request: _Request) -> bytes | None:
        if request.id is None:
            return None
        params = request.params or {}
        match request.method:
            case "initialize":
                result = self._greeting(params.get("protocolVersion"))
            case "tools/list":
                result = {"tools": [listed(tool) for tool in self._tools.values()]}
            case "tools/call":
                result = self.outcome(str(params.get("name")), params.get("arguments"))
            case "ping":
                result = {}
            case _:
                return _error(request.id, _NO_SUCH_METHOD, "No such method.")
        return msgspec.json.encode({"jsonrpc": "2.0", "id": request.id, "result": result})

    def outcome(self, name: str, arguments: object) -> dict[str, Any]:
        """A tool's result as MCP spells it. A refusal is a result too, so that the model reads why."""
        try:
            tool = self._tools[config.choose(name, self._tools, "There is no tool")]
            result = self._call(tool, arguments if isinstance(arguments, dict) else {})
            said = result if isinstance(result, str) else msgspec.json.encode(result).decode()
            failed = False
        except (OnrecordError, OSError) as error:
            said, failed = text.well_formed(str(error)), True
        return {"content": [{"type": "text", "text": said}], "isError": failed}

    def _greeting(self, asked: object) -> dict[str, Any]:
        greeting = {
            "protocolVersion": asked if asked in _VERSIONS else _VERSIONS[-1],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "onrecord", "version": self._version},
        }
        return greeting | {"instructions": self._instructions} if self._instructions else greeting


class Connection:
    """One client, a message a line. Each call has a thread, so a slow one holds up no other.

    A cancelled call gets no reply. It still runs to its end, so that no write is cut off halfway. When the client
    leaves, calls are waited for, except those to the `abandoned` tools, which are slow and write nothing.
    """

    def __init__(
        self, server: Server[Any], outgoing: BinaryIO, abandoned: Collection[str] = ()
    ) -> None:
        self._server, self._outgoing, self._abandoned = server, outgoing, abandoned
        self._lock = threading.Lock()
        self._wanted: set[int | str] = set()  # calls in progress that were not cancelled
        self._awaited: list[threading.Thread] = []

    def serve(self, incoming: Iterable[bytes]) -> None:
        for line in incoming:
            if line.strip():
                self._take(line)
        for thread in self._awaited:
            thread.join()

    def _take(self, line: bytes) -> None:
        request = _read(line)
        if isinstance(request, bytes):
            self._write(request)
        elif request.method == "notifications/cancelled":
            if isinstance(cancelled := (request.params or {}).get("requestId"), int | str):
                self._wanted.discard(cancelled)
        elif request.method == "tools/call" and request.id is not None:
            self._wanted.add(request.id)
            thread = threading.Thread(target=self._call, args=(request,), daemon=True)
            thread.start()
            if str((request.params or {}).get("name")) not in self._abandoned:
                self._awaited = [*filter(threading.Thread.is_alive, self._awaited), thread]
        else:
            self._write(self._server.reply_to(request))

    def _call(self, request: _Request) -> None:
        try:
            reply = self._server.reply_to(request)
        except Exception as error:  # the client would otherwise wait for ever
            traceback.print_exc()
            reply = _error(request.id, _OUR_FAULT, f"A fault in onrecord: {error!r}")
        if request.id in self._wanted:
            self._wanted.discard(request.id)
            self._write(reply)

    def _write(self, reply: bytes | None) -> None:
        if reply:
            with self._lock, suppress(BrokenPipeError):  # the client has left
                self._outgoing.write(reply + b"\n")
                self._outgoing.flush()


def listed(tool: Offered) -> dict[str, Any]:
    hints = {"annotations": {"readOnlyHint": True}} if tool.name in READING else {}
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.schema(),
        **hints,
    }


def _read(message: bytes) -> _Request | bytes:
    """The request, or else the reply that says why it cannot be read."""
    try:
        return msgspec.json.decode(message, type=_Request)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        return _error(None, _UNREADABLE, str(error))


def _error(request: int | str | None, code: int, message: str) -> bytes:
    error = {"code": code, "message": text.well_formed(message)}
    return msgspec.json.encode({"jsonrpc": "2.0", "id": request, "error": error})
