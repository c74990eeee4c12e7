"""The formats of logs, and how one row gives each away. No reader is imported here: hooks cannot afford them."""

from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Any

from msgspec import Struct

from onrecord.errors import BadInput
from onrecord.logs.calls import mapping, word

_CODEX_ROWS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_CODEX_FIRST_ROWS = ("message", "function_call", "function_call_output", "local_shell_call")
_CLAUDE_NOTES = (
    "summary",
    "file-history-snapshot",
    "queue-operation",
    "permission-mode",
    "last-prompt",
)
_COPILOT_ROWS = ("session.start", "session.resume", "user.message", "assistant.message")

Row = dict[str, Any]


class Format(StrEnum):
    CLAUDE = "Claude Code transcript"
    CLAUDE_STREAM = "Claude Code stream"
    CODEX = "Codex rollout"
    CODEX_STREAM = "Codex stream"
    COPILOT = "Copilot CLI events"
    GEMINI = "Gemini CLI chat"
    GEMINI_DOCUMENT = "Gemini CLI document"
    GEMINI_STREAM = "Gemini CLI stream"
    OPENCODE_EXPORT = "opencode export"
    OPENCODE_PARTS = "opencode parts"
    OPENCODE_STORE = "opencode store"
    PI = "Pi session"
    EVENTS = "hook events"
    PLAIN = "plain turns"


DOCUMENTS = (Format.GEMINI_DOCUMENT, Format.OPENCODE_EXPORT)  # one object, with a list of messages


class Log(Struct, frozen=True):
    """One conversation. A store holds many, under one path."""

    path: Path
    format: Format
    name: str = ""  # of its session or subagent
    parent: str | None = None  # a subagent's log: the session that it belongs to
    cwd: str | None = None


class Unsupported(BadInput):
    """A log of a known kind that has no reader."""

    def __init__(self, path: Path, kind: str, next_step: str = "") -> None:
        super().__init__(
            f"{path} is {kind}, which onrecord cannot read.",
            next_step or "Convert it to plain turns (see docs/check.md).",
        )


def shown_by(path: Path, row: Row) -> Log | None:
    """The log that this row must belong to. Raises Unsupported."""
    return next(filter(None, (recognise(path, row) for recognise in _RECOGNISERS)), None)


def hinted_by(path: Path, row: Row) -> Log | None:
    """The log that this row belongs to if no other row says more."""
    if row.get("type") in _CLAUDE_NOTES:
        return Log(path, Format.CLAUDE)
    if "record_type" in row or row.keys() >= {"id", "timestamp", "instructions"}:
        return Log(path, Format.CODEX)
    return None


def _unsupported(path: Path, row: Row) -> None:
    """Some of these look like Claude Code's. Read as such, they would seem to have run no command."""
    message = mapping(row.get("message"))
    if "qwen_code_version" in row or ("sessionId" in row and "parts" in message):
        raise Unsupported(path, "a Qwen Code log")
    cursor_stream = row.get("subtype") == "init" and "apiKeySource" in row and "tools" not in row
    if cursor_stream or ("role" in row and "content" in message and "type" not in row):
        raise Unsupported(path, "a Cursor log")
    if row.keys() >= {"id", "projectID", "directory"}:
        raise Unsupported(
            path,
            "a session in opencode's old storage",
            "Save it with `opencode export`, and check that file.",
        )


def _events(path: Path, row: Row) -> Log | None:
    return Log(path, Format.EVENTS) if "hook_event_name" in row and not row.get("type") else None


def _gemini(path: Path, row: Row) -> Log | None:
    if row.get("type") == "init" and "session_id" in row:
        return Log(path, Format.GEMINI_STREAM, word(row["session_id"]) or "")
    if row.keys() >= {"sessionId", "projectHash"}:
        kind = Format.GEMINI_DOCUMENT if "messages" in row else Format.GEMINI
        parent = path.parent.name if row.get("kind") == "subagent" else None
        return Log(path, kind, word(row["sessionId"]) or "", parent)
    return Log(path, Format.GEMINI) if row.get("type") == "gemini" else None


def _copilot(path: Path, row: Row) -> Log | None:
    if row.get("type") not in _COPILOT_ROWS or not (about := mapping(row.get("data"))):
        return None
    cwd = word(mapping(about.get("context")).get("cwd"))
    return Log(path, Format.COPILOT, word(about.get("sessionId")) or "", None, cwd)


def _opencode(path: Path, row: Row) -> Log | None:
    if (about := mapping(row.get("info"))) and isinstance(row.get("messages"), list):
        name, parent, cwd = (word(about.get(key)) for key in ("id", "parentID", "directory"))
        return Log(path, Format.OPENCODE_EXPORT, name or "", parent, cwd)
    if row.keys() >= {"sessionID", "part"} or (row.get("table") == "part" and "data" in row):
        return Log(path, Format.OPENCODE_PARTS, word(row.get("sessionID")) or "")
    return Log(path, Format.OPENCODE_PARTS) if row.get("table") == "message" else None


def _pi(path: Path, row: Row) -> Log | None:
    if row.get("type") == "session" and row.keys() >= {"id", "cwd"}:
        return Log(path, Format.PI, word(row["id"]) or "", None, word(row["cwd"]))
    entry = row.get("type") == "message" and "parentId" in row and "message" in row
    return Log(path, Format.PI) if entry else None


def _codex(path: Path, row: Row) -> Log | None:
    kind, payload = row.get("type"), row.get("payload")
    if kind in _CODEX_ROWS and isinstance(payload, dict):
        return _rollout(path, payload if kind == "session_meta" else {})
    if kind in _CODEX_FIRST_ROWS and row.keys() & {"role", "call_id"}:
        return Log(path, Format.CODEX)
    if kind in ("thread.started", "turn.started", "item.started", "item.completed"):
        return Log(path, Format.CODEX_STREAM)
    return None


def _rollout(path: Path, about: Row) -> Log:
    source = mapping(about.get("source"))
    parent = word(about.get("parent_thread_id"))
    if parent is None and "subagent" in source:
        spawn = mapping(mapping(source["subagent"]).get("thread_spawn"))
        parent = word(spawn.get("parent_thread_id")) or ""
    return Log(path, Format.CODEX, word(about.get("id")) or "", parent, word(about.get("cwd")))


def _claude(path: Path, row: Row) -> Log | None:
    kind = row.get("type")
    streamed = "session_id" in row and "sessionId" not in row
    if streamed and kind in ("system", "assistant", "user", "result"):
        return Log(path, Format.CLAUDE_STREAM)
    if kind not in ("user", "assistant") or not isinstance(row.get("message"), dict):
        return None
    session, cwd = word(row.get("sessionId")) or "", word(row.get("cwd"))
    if row.get("isSidechain"):
        return Log(path, Format.CLAUDE, word(row.get("agentId")) or "", session, cwd)
    return Log(path, Format.CLAUDE, session, None, cwd)


def _plain(path: Path, row: Row) -> Log | None:
    return Log(path, Format.PLAIN) if isinstance(row.get("reply"), str) else None


_RECOGNISERS: tuple[Callable[[Path, Row], Log | None], ...] = (
    _events,
    _unsupported,
    _gemini,
    _copilot,
    _opencode,
    _pi,
    _codex,
    _claude,
    _plain,
)
