"""What the hooks keep between events, under ONRECORD_HOME/hooks: each session's files, drafts and overrides.

Hooks of one session can run at once, so a file is either replaced whole or appended to in one write. Whatever has
the shape of a token is masked on its way in.
"""

import os
import re
import time
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from onrecord import config, limits, masking, text
from onrecord.errors import OnrecordError

Json = dict[str, Any]
T = TypeVar("T")
_SESSION_DAYS = 30
_LONGEST_NAME = 100
_ESCAPE = r"\\(?:u....|.)"  # in JSON
_BRIEF = 2 * limits.KB  # of each text of an event, once the journal has limits.TURN_OUTPUT


class GatedReply(Struct, frozen=True):
    """A reply that has been through the gate."""

    draft: str
    reply: str
    note_held: bool = False  # it had a note, which waits for the end of the turn


def folder(*names: str) -> Path:
    """A folder of ours, made if need be. Only its owner can enter it."""
    top = config.home() / "hooks"
    path = top.joinpath(*names)
    if not path.is_dir():
        top.parent.mkdir(0o700, parents=True, exist_ok=True)
        top.mkdir(0o700, exist_ok=True)
        path.mkdir(parents=True, exist_ok=True)
    return path


def write(path: Path, data: bytes, mode: int = 0o600) -> None:
    """All or nothing, so that a full disk leaves the old content."""
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
        partial.chmod(mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def masked(value: object) -> bytes:
    """As JSON. Few values hold a secret, and one pass over all their words is much quicker than one for each string."""
    data = msgspec.json.encode(value)
    words = re.sub(_ESCAPE, " ", data.decode()).replace('"', " ")
    if "PRIVATE KEY" not in words and masking.mask(words) == words:
        return data
    return msgspec.json.encode(masking.mask_within(msgspec.to_builtins(value)))


def append(path: Path, value: object) -> None:
    with path.open("ab", buffering=0) as file:
        file.write(masked(value) + b"\n")


def load(path: Path, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (OSError, ValueError):
        return None


def parse(data: bytes) -> Json | None:
    try:
        value = msgspec.json.decode(data)
    except (ValueError, RecursionError):
        from onrecord.logs.lines import mended

        value = msgspec.json.decode(mended(data) or b"null")
    return value if isinstance(value, dict) else None


def text_in(event: Json, key: str) -> str:
    value = event.get(key)
    return value if isinstance(value, str) else ""


def file_name(given: str) -> str:
    """An id from an event, made safe to name a file."""
    return re.sub(r"[^A-Za-z0-9-]", "_", given)[:_LONGEST_NAME]


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def unchecked(error: Exception) -> str:
    """The mark for something that a failure of ours kept from being checked."""
    cause = str(error) if isinstance(error, OnrecordError) else f"{type(error).__name__}: {error}"
    return f"[onrecord: unchecked. {text.one_line(cause, 300)}]"


class HookSession:
    """One conversation in one agent program, as an event names it."""

    def __init__(self, agent: str, event: Json) -> None:
        self.agent = agent
        self.id = file_name(str(event.get("session_id") or "unnamed"))
        self.cwd = Path(text_in(event, "cwd") or Path.cwd())
        log = text_in(event, "transcript_path")
        self.log = Path(log) if log else None
        self.asides: dict[str, int] = {}  # as a log's reader has them, once the turn has been read
        self._folder: Path | None = None

    def path(self, name: str) -> Path:
        self._folder = self._folder or folder("sessions", self.id)
        return self._folder / name

    def save(self, name: str, value: object) -> None:
        write(self.path(name), masked(value))

    def journal(self, event: Json) -> None:
        """Keep an event of this turn. The first prompt after a reply starts the journal afresh."""
        ended = self.path("ended")
        if event.get("hook_event_name") == "UserPromptSubmit" and ended.exists():
            self.path("journal").unlink(missing_ok=True)
            ended.unlink()
        if isinstance(response := event.get("tool_response"), dict):
            response.pop("originalFile", None)
        size = self._journal_size()
        if size < limits.LOG_TURN:
            room = limits.OUTPUT if size < limits.TURN_OUTPUT else _BRIEF
            append(self.path("journal"), _cut_within(event, room))

    def journal_is_whole(self) -> bool:
        return self._journal_size() < limits.LOG_TURN

    def _journal_size(self) -> int:
        path = self.path("journal")
        return path.stat().st_size if path.exists() else 0

    def journalled(self) -> list[Json]:
        path = self.path("journal")
        if not path.exists():
            return []
        return [event for line in path.read_bytes().splitlines() if (event := parse(line))]


def _cut_within(value: Any, room: int) -> Any:
    if isinstance(value, dict):
        return {key: _cut_within(each, room) for key, each in value.items()}
    if isinstance(value, list):
        return [_cut_within(each, room) for each in value]
    return text.cut(value, room) if isinstance(value, str) else value


def forget_old_sessions() -> None:
    import shutil

    with os.scandir(folder("sessions")) as entries:
        old = [
            entry.path
            for entry in entries
            if entry.stat().st_mtime < time.time() - _SESSION_DAYS * 86400
        ]
    for path in old:
        shutil.rmtree(path, ignore_errors=True)
