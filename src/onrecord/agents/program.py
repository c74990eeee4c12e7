"""An agent program that takes JSON lines on stdin and reports its events as JSON lines on stdout.

The program runs in the box, with a placeholder for its credential. Its stdout is a socket, which its own tool commands
cannot reopen. Whatever ends a turn early also ends the program; its conversation is in HOME, and can be resumed.
"""

import math
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, ClassVar

import msgspec
from msgspec.structs import replace

from onrecord import text
from onrecord.agents import endpoint, mcp_servers
from onrecord.agents.boxed import Boxed, TurnEnded
from onrecord.agents.home import PROGRAMS, Home
from onrecord.agents.lines import Lines
from onrecord.agents.question import last_words
from onrecord.agents.session import Launch
from onrecord.agents.shims import real_program
from onrecord.box.environment.absences import Absence
from onrecord.box.plan import Mount, Plan
from onrecord.environment import Environment
from onrecord.errors import Unavailable
from onrecord.logs.lines import mended
from onrecord.turn import State

Json = dict[str, Any]

_TICK = 0.2  # seconds between looks at the clock while the program is quiet
_EVENT = msgspec.json.Decoder(Json)


class Program(Boxed):
    name: str  # on PATH
    title: ClassVar[str]
    endpoint: endpoint.Endpoint

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        found = shutil.which(launch.program or self.name)
        if not found:
            where = (
                f"{launch.program} is not a program"
                if launch.program
                else f"`{self.name}` is not on PATH"
            )
            raise Unavailable(
                f"{self.title} is not installed: {where}.", f"Run `npm install -g {self.package}`."
            )
        self.program = Path(found).absolute()
        self.timeout = endpoint.timeout()
        self.has_answered = False
        self._answer_by = 0.0
        self.finish_at: float | None = (
            None  # the turn is over at this time, unless an event puts it off
        )
        self.draft = ""
        self.servers: dict[str, mcp_servers.ServerEntry] = {}
        if launch.mcp:
            self.servers = mcp_servers.allowed(self.known_servers(launch.project), launch.mcp)

    @classmethod
    def installed(cls) -> bool:
        return shutil.which(cls.name) is not None

    @classmethod
    def absences(cls, project: Path, environment: Environment) -> Iterator[Absence]:
        return mcp_servers.absences(cls.known_servers(project), environment)

    def furnish(self, home: Home) -> None:
        """Put the program's settings in its HOME."""

    def command(self) -> tuple[list[str], dict[str, str]]:
        """The program's arguments and environment."""
        raise NotImplementedError

    def begin(self, request: str) -> None:
        raise NotImplementedError

    def interject(self, words: str) -> None:
        """Give the agent more words in the turn under way."""
        raise NotImplementedError

    def take(self, event: Json) -> None:
        """Act on one event. Sets `draft`, and `finish_at` once nothing more is awaited."""
        raise NotImplementedError

    def locate(self, real: Path) -> tuple[Path, Path]:
        """The file to run, and the file or folder that it needs."""
        package = next(
            (folder for folder in reversed(real.parents) if folder.name == "node_modules"), None
        )
        return real, package if package and real.suffix in (".js", ".cjs", ".mjs") else real

    def prepare(self, plan: Plan) -> Plan:
        from onrecord.box.folders import Scratch

        for name, server in self.servers.items():
            self.endpoint.refuse_key_in(f"The MCP server {name}", repr(server.settings))
        root = plan.home or self.cleanup.enter_context(closing(Scratch())).path / "home"
        try:
            self.furnish(home := Home(root))
        except OSError as error:
            raise Unavailable(
                f"{self.title}'s HOME cannot be set up: {error}.", "Start a new run."
            ) from None
        real, needed = self.locate(real_program(self.program, self.name))
        self._inside = PROGRAMS / real.relative_to(needed.parent)
        mounts = (*plan.mounts, Mount(needed, PROGRAMS / needed.name), *home.mounts)
        plan = mcp_servers.provided_for(
            self.servers, replace(plan, mounts=mounts), self.launch.project
        )
        self.secrets += tuple(secret for each in self.servers.values() for secret in each.secrets)
        return replace(plan, home=home.root, model=self.endpoint.upstream)

    def start(self) -> None:
        arguments, env = self.command()
        self._process = self.box.spawn([str(self._inside), *arguments], env)
        self.cleanup.callback(self._process.close)
        self._lines = Lines(self._process.stdout.fileno(), self._process.stderr.fileno())

    @property
    def alive(self) -> bool:
        return super().alive and self._process.poll() is None

    def send(self, **message: object) -> None:
        data = memoryview(msgspec.json.encode(message) + b"\n")
        with suppress(OSError, ValueError):  # the program has gone; the next read says why
            while data:
                data = data[os.write(self._process.stdin.fileno(), data) :]

    def turn(self, request: str) -> str:
        self.draft, self.finish_at = "", None
        try:
            self.begin(request)
            for event in self._events():
                try:
                    self.take(event)
                except (KeyError, TypeError, AttributeError):
                    # The event has a shape that this version of onrecord does not know.
                    self.calls.complete = False
        except BaseException:
            self.kill()
            raise
        return self.draft

    def retrying(self, attempt: int, status: int | None, detail: str = "", wait: float = 0) -> None:
        """The program is about to try its model again. Left alone, it would go on for minutes."""
        if refusal := self.endpoint.gives_up(
            attempt, *self._cause(status, detail), wait, self.has_answered
        ):
            raise TurnEnded(refusal)
        # It may be heeding a Retry-After without saying so.
        if not wait and status in endpoint.BUSY:
            wait = endpoint.LONGEST_WAIT
        self._answer_by = time.monotonic() + wait + self.timeout

    def failed(self, status: int | None, said: str) -> TurnEnded:
        """The program has given up, because of its model or for a reason of its own."""
        if status or self.box.model_status not in (None, 200):
            return TurnEnded(self.endpoint.failure(*self._cause(status, said)))
        return TurnEnded(f"{self.title} could not go on: {text.one_line(said, 400)}")

    def _cause(self, status: int | None, detail: str) -> tuple[int | None, str]:
        """The proxy knows best: it answers 502 itself for an endpoint that it cannot reach."""
        seen = self.box.model_status
        if isinstance(seen, str):
            return None, seen.removeprefix("cannot reach the model: ")
        return status or (seen if seen and seen >= 400 else None), detail

    def _events(self) -> Iterator[Json]:
        self._answer_by = time.monotonic() + self.timeout
        while (left := self._time_left()) > 0:
            try:
                line = self._lines.next(min(left, _TICK))
            except EOFError:
                self.check_killed()
                raise self._crashed() from None
            if self._lines.skipped:
                self.calls.complete, self._lines.skipped = False, 0
            if line is None:
                self.check_killed()
                if self._is_in_a_call() and (words := self.interjection()):
                    self.interject(words)
                if (
                    not self.has_answered
                    and self.box.model_status != 200
                    and time.monotonic() > self._answer_by
                ):
                    raise TurnEnded(self.endpoint.silence(self.timeout))
            elif event := self._decode(line):
                yield event

    def _time_left(self) -> float:
        return math.inf if self.finish_at is None else self.finish_at - time.monotonic()

    def _is_in_a_call(self) -> bool:
        """Then the model will be asked again, and can be told more. Otherwise it may be writing its reply."""
        running = (each for each in self.calls.receipts if each.state is State.RUNNING)
        return not self.draft and any(not each.subagent for each in running)

    def _decode(self, line: bytes) -> Json | None:
        with suppress(ValueError, RecursionError):
            return _EVENT.decode(line)
        with suppress(ValueError, RecursionError):
            return _EVENT.decode(mended(line) or b"")
        self.calls.complete &= not line.startswith(b"{")
        return None

    def _crashed(self) -> TurnEnded:
        deadline = time.monotonic() + 1
        while (status := self._process.poll()) is None and time.monotonic() < deadline:
            time.sleep(0.01)
        how = "" if status is None else f" with status {status}"
        ended = f"{self.title} ended{how} before it had answered"
        # Its stderr may now quote the model, and an error does not pass the gate.
        if self.has_answered:
            return TurnEnded(f"{ended}. A command may have killed it, or memory ran out.")
        said = last_words(self._lines.errors)
        return TurnEnded(
            f"{ended}{said and ': '}{said}. Check that `{self.name} --version` works, and update it."
        )
