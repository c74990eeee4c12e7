"""Starting Codex with its model's address pointed at our proxy. Nothing is written to its settings."""

import json
import os
import re
import shutil
import signal
import socket
import socketserver
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import pairwise
from typing import Any

from onrecord.agents.codex import settings
from onrecord.agents.codex.route import Provider
from onrecord.agents.gating import proxy, responses
from onrecord.agents.gating.exchange import Listener, Request
from onrecord.box.net import client, dial
from onrecord.errors import BadInput, Unavailable
from onrecord.hooks import receipts, reply
from onrecord.hooks.store import HookSession, Json
from onrecord.logs import places
from onrecord.logs.codex import Rollout
from onrecord.logs.reader import Reader
from onrecord.turn import Turn

_PAST_THE_PROXY = ("--oss", "--local-provider", "--cloud", "--remote")

# Whether a request has a ChatGPT sign-in -> the model's base URL.
Upstream = Callable[[bool], str]


class _Server(socketserver.ThreadingTCPServer):
    """Requests pass unchanged, with Codex's own credentials."""

    daemon_threads = True

    def __init__(self, upstream: Upstream, variables: dial.Variables = None) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._upstream, self._variables = upstream, variables
        self._last_calls: dict[str, str] = {}

    def finish_request(self, request: Any, client_address: Any) -> None:
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        proxy.serve(request, self._forward, self._listener_for)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Codex owns the terminal, and reports a broken request itself."""

    def _listener_for(self, request: Request) -> Listener:
        if not responses.is_for_reader(request):
            return Listener()
        return _Turn(responses.labels(request), self._last_calls)

    def _forward(self, request: Request) -> AbstractContextManager[client.Response]:
        return client.request(
            request.method,
            self._upstream("chatgpt-account-id" in request.headers).rstrip("/"),
            request.target,
            timeout=proxy.SILENCE_SECONDS,
            body=request.body or None,
            headers=request.headers,
            variables=self._variables,
        )


class _Turn(Listener):
    """Receipts come from the rollout. In the conversation, a tool's output is whatever the model's script printed."""

    gates = True

    def __init__(self, about: Json, last_calls: dict[str, str]) -> None:
        self._about, self._last_calls = about, last_calls
        self._id = str(about.get("turn_id"))

    def called(self, call: str) -> None:
        self._last_calls[self._id] = call

    def reply(self, draft: str) -> str:
        return _gate(self._about, self._last_calls.pop(self._id, ""), draft)


def run(arguments: Sequence[str]) -> int:
    """Codex's exit status."""
    program = shutil.which("codex")
    if program is None:
        raise Unavailable("codex is not on PATH.", "Install it: npm install -g @openai/codex")
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    options = list(arguments[:cut])
    for flag in options:
        if flag.partition("=")[0] in _PAST_THE_PROXY:
            raise BadInput(
                f"With {flag}, Codex's replies would not pass the gate.",
                "Name a provider in its config.toml.",
            )
    key, upstream = _provider(options)
    with _Server(upstream, settings.environment()) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        # Last, so that it wins. Codex leaves its shared daemon aside when a setting is overridden.
        command = [program, *options, "-c", f"{key}={json.dumps(server.url)}", *arguments[cut:]]
        direct = ",".join(
            filter(None, [os.environ.get("NO_PROXY") or os.environ.get("no_proxy"), "127.0.0.1"])
        )
        variables = {**os.environ, "NO_PROXY": direct, "no_proxy": direct}
        try:
            return _wait(subprocess.Popen(command, env=variables))
        finally:
            server.shutdown()


def _wait(codex: "subprocess.Popen[bytes]") -> int:
    signal.signal(signal.SIGINT, lambda *_: None)  # the terminal sends it to Codex too
    signal.signal(signal.SIGTERM, lambda *_: codex.terminate())
    status = codex.wait()
    return status if status >= 0 else 128 - status


def _provider(options: Sequence[str]) -> tuple[str, Upstream]:
    """The setting that holds the model's address, and where that leads now."""
    profiles, overrides = _values(options, "-p", "--profile"), _values(options, "-c", "--config")
    own = "--ignore-user-config" not in options
    provider = Provider(settings.load(list(profiles), overrides, own=own))
    provider.url(signed_in=False)  # a bad one is refused before Codex starts
    return provider.url_setting, lambda signed_in: provider.url(signed_in=signed_in)


def _values(options: Sequence[str], short: str, long: str) -> Iterator[str]:
    for before, option in pairwise(["", *options]):
        if before in (short, long):
            yield option
        elif found := re.fullmatch(f"(?:{long}=|{short}=?)(.+)", option):
            yield found[1]


def _gate(about: Json, last_call: str, draft: str) -> str:
    session = HookSession("codex", {"session_id": about.get("thread_id")})

    def caught_up(log: Reader) -> bool:
        assert isinstance(log, Rollout)
        return about.get("turn_id") in (None, log.task) and last_call in ("", log.answered)

    def turn() -> Turn:
        found = (places.codex_home() / "sessions").glob(f"*/*/*/rollout-*{session.id}*.jsonl")
        session.log = max(found, key=lambda path: path.stat().st_mtime, default=None)
        return receipts.from_log(session, draft, caught_up)

    return reply.shown_for(session, draft, turn)
