"""HTTP to an OpenAI-compatible endpoint, from outside the box. No redirect is followed: the key goes nowhere else."""

import queue
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import TypeVar

import msgspec

from onrecord import limits
from onrecord.agents import endpoint
from onrecord.agents.boxed import STOPPED, TurnEnded
from onrecord.agents.openai.reply import Completion, Json
from onrecord.box.net import client, sse

T = TypeVar("T")

_BUSY_MODEL = 600  # seconds of silence allowed to a model that has answered before
_BROKEN_OFF = ("error", "insufficient_system_resource")  # finish reasons that are failures
_BODY = 8 * limits.MB


class ModelFailure(Exception):
    def __init__(self, status: int | None, detail: str, wait: float | None = None) -> None:
        self.status, self.detail, self.wait = status, detail, wait


class Client:
    def __init__(self, where: endpoint.Endpoint, killed: threading.Event, timeout: float) -> None:
        self.endpoint = where
        self._timeout = timeout
        self._killed = killed
        self._has_answered = False
        self._socket: socket.socket | None = None

    def models(self) -> list[str]:
        """What the endpoint lists. Empty if it lists nothing, or cannot say."""

        def fetch() -> list[str]:
            with self._request("GET", "/models", None) as response:
                listed = msgspec.json.decode(response.read(_BODY))["data"]
            return [model["id"] for model in listed if isinstance(model["id"], str)]

        try:
            return self._interruptibly(fetch)
        except ModelFailure:
            return []

    def complete(
        self, body: Callable[[], bytes], cap: int, adapt: Callable[[int | None, str], bool]
    ) -> Completion:
        """Ask until there is a reply. After a failure, `adapt` may change what `body` gives, and says if it did."""
        failures = 0
        while True:
            try:
                reply = self._interruptibly(lambda: self._reply(body(), cap))
                self._has_answered = True
                return reply
            except ModelFailure as failure:
                if adapt(failure.status, failure.detail):
                    continue
                failures += 1
                wait = max(failure.wait or 0, endpoint.backoff(failures))
                if refusal := self.endpoint.gives_up(
                    failures, failure.status, failure.detail, wait, self._has_answered
                ):
                    raise TurnEnded(refusal) from None
            if self._killed.wait(wait):
                raise TurnEnded(STOPPED)

    def _interruptibly(self, work: Callable[[], T]) -> T:
        """Work on another thread, since a name lookup or a connect cannot be broken off."""
        outcome: queue.SimpleQueue[tuple[T] | Exception] = queue.SimpleQueue()

        def attempt() -> None:
            try:
                outcome.put((work(),))
            except Exception as error:
                outcome.put(error)

        threading.Thread(target=attempt, name="model", daemon=True).start()
        try:
            while not self._killed.is_set():
                with suppress(queue.Empty):
                    found = outcome.get(timeout=0.05)
                    if isinstance(found, Exception):
                        raise self._explained(found)
                    return found[0]
            raise TurnEnded(STOPPED)
        finally:
            if self._socket:  # hanging up is what stops a server generating
                with suppress(OSError):
                    socket.socket.shutdown(self._socket, socket.SHUT_RDWR)

    def _explained(self, error: Exception) -> Exception:
        if isinstance(error, OSError | HTTPException):
            return ModelFailure(None, getattr(error, "strerror", None) or str(error))
        if isinstance(
            error, ValueError | TypeError | LookupError | AttributeError | RecursionError
        ):
            return ModelFailure(200, "what it sent is not a chat completion")
        return error

    def _reply(self, body: bytes, cap: int) -> Completion:
        reply = Completion(cap)
        with self._request("POST", "/chat/completions", body) as response:
            for data in _payloads(response):
                if data == b"[DONE]":
                    return reply
                chunk = msgspec.json.decode(data, type=Json)
                if chunk.get("error"):
                    code = chunk["error"].get("code") if isinstance(chunk["error"], dict) else None
                    raise ModelFailure(
                        code if isinstance(code, int) and code >= 400 else 500, _message(data)
                    )
                reply.add(chunk)
                if reply.finish in _BROKEN_OFF:
                    raise ModelFailure(500, f"the reply ended with {reply.finish}")
                if reply.tokens > cap or _is_whole(chunk):
                    return reply
        if reply.finish is None:
            raise ModelFailure(None, "the connection closed in the middle of a reply")
        return reply

    @contextmanager
    def _request(self, method: str, path: str, body: bytes | None) -> Iterator[client.Response]:
        upstream = self.endpoint.upstream
        headers = {"Content-Type": "application/json", "User-Agent": "onrecord"}
        if upstream.secret:
            headers[upstream.header] = upstream.prefix + upstream.secret
        patience = max(self._timeout, _BUSY_MODEL if self._has_answered else 0)
        self._socket = None
        try:
            with client.request(
                method,
                upstream.url,
                path,
                body=body,
                headers=headers,
                timeout=patience,
                on_connect=self._connected,
            ) as response:
                if response.status != 200:
                    said = _message(response.read(limits.OUTPUT))
                    raise ModelFailure(response.status, said, _wait(response))
                yield response
        except TimeoutError:
            if self._socket is None:  # it was never reached, which is worth another try
                raise
            raise TurnEnded(self.endpoint.silence(patience)) from None

    def _connected(self, server: socket.socket) -> None:
        self._socket = server
        if self._killed.is_set():
            raise TurnEnded(STOPPED)


def _payloads(response: client.Response) -> Iterator[bytes]:
    """Each chunk of a streamed reply, or the whole body of a server that does not stream."""
    first_line = response.readline(_BODY)
    if first_line.lstrip().startswith((b"{", b"<")):
        yield first_line + response.read(_BODY)
        return
    for event in sse.events(response, first_line):
        # A chunk is one line, and some servers put no blank line between two.
        yield from filter(None, map(bytes.strip, event.data_lines))
        if event.raw.endswith(b"[DONE]"):  # with no line end after it
            yield b"[DONE]"


def _is_whole(chunk: Json) -> bool:
    return any(
        "message" in choice and "delta" not in choice for choice in chunk.get("choices") or ()
    )


def _message(body: bytes) -> str:
    with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
        whole = msgspec.json.decode(body)
        error = (whole[0] if isinstance(whole, list) else whole)["error"]
        if isinstance(error, str):
            return error
        code = f" [{error['code']}]" if isinstance(error.get("code"), str) else ""
        # A router's own message is only "Provider returned error".
        return f"{error['message']}{code} {(error.get('metadata') or {}).get('raw', '')}".rstrip()
    return body.decode(errors="replace")


def _wait(response: client.Response) -> float | None:
    """Retry-After, which is seconds or a date."""
    given = response.getheader("Retry-After") or ""
    with suppress(ValueError):
        return float(given) if float(given) >= 0 else None
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(given).timestamp() - time.time()
    return None
