"""The scripted model's HTTP server. It listens on loopback or a Unix socket, and never connects out."""

import contextlib
import json
import re
import socket
import socketserver
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import ModuleType
from typing import Any

from onrecord.scripted import anthropic, completions, gemini, programs, responses
from onrecord.scripted.wire import Json, ScriptedCall, ScriptedReply, offered, user_texts

Step = Json | Callable[[Json], Json]
Script = Sequence[Step] | Mapping[str, Any]

EXHAUSTED = "[mock: script exhausted]"
NOTHING_FOUND: Json = {"text": '{"requirements": [], "findings": [], "unchecked": []}'}
_WITNESS_ASKS = re.compile(r"^<turn-[0-9a-f]+ number=", re.M)
_APIS = {
    "messages": anthropic,
    "responses": responses,
    "completions": completions,
    "generateContent": gemini,
    "streamGenerateContent": gemini,
}
_ROUTING = '{"complexity_reasoning": "Mock.", "complexity_score": 50}'
_CALLS = {"tool", "shell", "read", "write", "edit", "mcp"}
# Text in the newest user message that marks an agent program's housekeeping, although tools are offered.
_HOUSEKEEPING = (
    "[SUGGESTION MODE",
    "create a detailed summary of the conversation",
    "CONTEXT CHECKPOINT COMPACTION",
    "Generate a concise, single-line task title",
)


class ModelServer(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True
    request_queue_size = 128

    def __init__(
        self, script: Script, port: int, unix: str | None, log: str | None, key: str | None
    ) -> None:
        if unix:
            self.address_family = socket.AF_UNIX
        address: Any = unix or ("127.0.0.1", port)
        super().__init__(address, _Handler)
        parts: Mapping[str, Any] = script if isinstance(script, Mapping) else {"steps": script}
        lanes = {**parts.get("lanes", {}), "": parts.get("steps", [])}
        self.lanes: dict[str, deque[Step]] = {
            marker: deque(steps) for marker, steps in lanes.items()
        }
        self.witness: deque[Step] = deque(parts.get("witness", ()))
        self.models: list[str] | None = parts.get("models")
        self.url = unix or f"http://127.0.0.1:{self.server_address[1]}"
        self.requests: list[Json] = []
        self.witnessed: list[Json] = []  # the witness's requests, apart from the agent's
        self.key = key
        self._log = log
        self._lock = threading.Lock()

    def record(self, request: Json) -> None:
        with self._lock:
            by_witness = request.get("lane") == "witness"
            (self.witnessed if by_witness else self.requests).append(request)
            if self._log:
                with Path(self._log).open("a") as log:
                    log.write(json.dumps(request) + "\n")

    def next_step(self, body: Json) -> tuple[str, Json]:
        """The request's lane, and its step."""
        if body.get("generationConfig", {}).get("responseMimeType") == "application/json":
            return "side", {"text": _ROUTING}  # Gemini CLI, choosing a model
        texts = user_texts(body)
        if texts and _WITNESS_ASKS.search(texts[-1]):
            with self._lock:
                step = self.witness.popleft() if self.witness else NOTHING_FOUND
            return "witness", step(body) if callable(step) else step
        if _is_housekeeping(body, texts):
            return "side", {"text": "Mock summary."}
        lane = next(
            (marker for marker in self.lanes if marker and any(marker in text for text in texts)),
            "",
        )
        with self._lock:
            step = self.lanes[lane].popleft() if self.lanes[lane] else {"text": EXHAUSTED}
        return lane or "main", step(body) if callable(step) else step


def _is_housekeeping(body: Json, texts: list[str]) -> bool:
    from_program = "client_metadata" in body or "session" in str(body.get("metadata", ""))
    # A request that thinks is a real turn, though it has no tools.
    thinks = body.get("thinking", {}).get("type", "disabled") != "disabled"
    if from_program and not thinks and not offered(body):
        return True
    return bool(texts) and any(mark in texts[-1] for mark in _HOUSEKEEPING)


def _said(api: ModuleType, step: Json, body: Json) -> ScriptedReply:
    tools = offered(body)
    calls = []
    for one in step.get("calls") or ([step] if step.keys() & _CALLS else []):
        if "tool" in one:
            namespace = one.get("namespace") or tools.get(one["tool"])
            calls.append(
                ScriptedCall(one["tool"], one.get("input", {}), namespace, one.get("arguments"))
            )
        else:
            calls.append(programs.call(one, body) or api.call(one, tools))
    usage = step.get("usage", (10, 10))
    usage = (usage[0], usage[1]) if usage else None
    text = step.get("text", "")
    return ScriptedReply(
        model=body.get("model", "mock"),
        texts=tuple(filter(None, [text] if isinstance(text, str) else text)),
        thinking=step.get("thinking", ""),
        stop=step.get("stop"),
        calls=tuple(calls),
        usage=usage,
    )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: ModelServer

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # a client may leave at any time
            super().handle()

    def log_message(self, *args: Any) -> None:
        pass

    def do_CONNECT(self) -> None:
        self._record()
        self._fail(403, "no tunnels")

    def do_GET(self) -> None:
        self._record()
        if self.server.models is not None and self.path.endswith("/models"):
            self._reply(
                200, {"object": "list", "data": [{"id": name} for name in self.server.models]}
            )
        else:  # 426 makes a client that tries a WebSocket first fall back at once
            self._fail(426 if self.headers.get("Upgrade") else 404, "POST only")

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_POST(self) -> None:
        try:
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length") or 0)))
        except ValueError:
            self._record()
            return self._fail(400, "body is not plain JSON (compressed or chunked?)")
        name = self.path.split("?")[0].rstrip("/").rsplit("/", 1)[-1].rpartition(":")[2]
        if not self._authorised():
            self._record(body=body)
            return self._fail(401, "wrong key")
        if name not in _APIS:
            self._record(body=body)
            return (
                self._reply(200, {"input_tokens": 10})
                if name == "count_tokens"
                else self._fail(404, "no such API")
            )
        lane, step = self.server.next_step(body)
        self._record(lane=lane, step=step, body=body)
        return self._play(_APIS[name], step, body)

    def _authorised(self) -> bool:
        key = self.server.key
        return (
            not key
            or key in map(self.headers.get, ("x-api-key", "x-goog-api-key"))
            or f"Bearer {key}" == self.headers.get("Authorization")
        )

    def _play(self, api: ModuleType, step: Json, body: Json) -> None:
        time.sleep(step.get("delay", 0))
        if "status" in step:
            return self._fail(
                step["status"], step.get("message", "scripted error"), step.get("headers")
            )
        whole, events = api.answer(_said(api, step, body))
        if not step.get("stream", body.get("stream") or ":stream" in self.path):
            return self._reply(200, whole)
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for event in events[: step.get("drop_after")]:
            head = f"event: {event['type']}\n" if "type" in event else ""
            self._chunk(f"{head}data: {json.dumps(event)}\n\n".encode())
            if "chunk_delay" in step and event.get("type", "delta").endswith("delta"):
                time.sleep(step["chunk_delay"])
        if "drop_after" not in step:
            if api is completions:
                self._chunk(b"data: [DONE]\n\n")
            self._chunk(b"")
        return None

    def _chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def _record(self, **more: object) -> None:
        seen = {
            "t": time.time(),
            "method": self.command,
            "path": self.path,
            "headers": dict(self.headers),
        }
        self.server.record(seen | more)

    def _begin(self, status: int, headers: Json) -> None:
        self.send_response(status)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def _reply(self, status: int, value: Json, headers: Json | None = None) -> None:
        data = json.dumps(value).encode()
        self._begin(
            status,
            {"Content-Type": "application/json", "Content-Length": len(data), **(headers or {})},
        )
        if self.command != "HEAD":
            self.wfile.write(data)

    def _fail(self, status: int, message: str, headers: Json | None = None) -> None:
        self._reply(
            status,
            {"type": "error", "error": {"type": "api_error", "message": f"mock: {message}"}},
            headers,
        )
