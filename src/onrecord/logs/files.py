"""Log files: telling their formats apart, finding a subagent's, and reading one whole or only its end."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from onrecord.logs import lines
from onrecord.logs.calls import word
from onrecord.logs.reader import Logged, Reader
from onrecord.turn import Receipt

_SNIFFED = 200  # lines in which a log must show its format
_DEPTH = 4  # of subagents within subagents
_SIBLINGS = 500  # renamed files in which a subagent's log is looked for
_NAME = re.compile(r"[\w-]{1,80}")
_CODEX_ROWS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_CODEX_FIRST_ROWS = ("message", "function_call", "function_call_output", "local_shell_call")
_CLAUDE_NOTES = (
    "summary",
    "file-history-snapshot",
    "queue-operation",
    "permission-mode",
    "last-prompt",
)


class Format(StrEnum):
    CLAUDE = "Claude Code transcript"
    CLAUDE_STREAM = "Claude Code stream"
    CODEX = "Codex rollout"
    CODEX_STREAM = "Codex stream"
    EVENTS = "hook events"
    PLAIN = "plain turns"


class Log(Struct, frozen=True):
    path: Path
    format: Format
    name: str = ""  # of its session or subagent
    parent: str | None = None  # a subagent's log: the session that it belongs to
    cwd: str | None = None


def identify(path: Path, rows: Iterable[bytes] | None = None) -> Log | None:
    """What the file is, by its first lines. None if it is no log."""
    fallback = None
    for line in islice(
        (line for line in rows or lines.lines_of(path) if not lines.is_blank(line)), _SNIFFED
    ):
        row = _object(line)
        if found := _identify(path, row):
            return found
        if row.get("type") in _CLAUDE_NOTES:
            fallback = Log(path, Format.CLAUDE)
        elif "record_type" in row or row.keys() >= {"id", "timestamp", "instructions"}:
            fallback = Log(path, Format.CODEX)
    return fallback


def _identify(path: Path, row: dict[str, Any]) -> Log | None:
    kind, payload = word(row.get("type")) or "", row.get("payload")
    if "hook_event_name" in row and not kind:
        return Log(path, Format.EVENTS)
    if kind in _CODEX_ROWS and isinstance(payload, dict):
        return _rollout(path, payload if kind == "session_meta" else {})
    if kind in _CODEX_FIRST_ROWS and row.keys() & {"role", "call_id"}:
        return Log(path, Format.CODEX)
    if kind in ("thread.started", "turn.started", "item.started", "item.completed"):
        return Log(path, Format.CODEX_STREAM)
    if (
        kind in ("system", "assistant", "user", "result")
        and "session_id" in row
        and "sessionId" not in row
    ):
        return Log(path, Format.CLAUDE_STREAM)
    if kind in ("user", "assistant") and isinstance(row.get("message"), dict):
        session, cwd = word(row.get("sessionId")) or "", word(row.get("cwd"))
        if row.get("isSidechain"):
            return Log(path, Format.CLAUDE, word(row.get("agentId")) or "", session, cwd)
        return Log(path, Format.CLAUDE, session, None, cwd)
    return Log(path, Format.PLAIN) if isinstance(row.get("reply"), str) else None


def _rollout(path: Path, about: dict[str, Any]) -> Log:
    source = about.get("source")
    parent = word(about.get("parent_thread_id"))
    if parent is None and isinstance(source, dict) and "subagent" in source:
        spawn = (
            source["subagent"].get("thread_spawn") if isinstance(source["subagent"], dict) else None
        )
        parent = (word(spawn.get("parent_thread_id")) if isinstance(spawn, dict) else None) or ""
    return Log(path, Format.CODEX, word(about.get("id")) or "", parent, word(about.get("cwd")))


def _object(line: bytes) -> dict[str, Any]:
    try:
        value = msgspec.json.decode(line)
    except (ValueError, RecursionError):
        mended = lines.mended(line) if b"{" in line[:20] else None
        return _object(mended) if mended and mended != line else {}
    return value if isinstance(value, dict) else {}


def reader_for(log: Log, depth: int = 0) -> Reader:
    kind: type[Reader]
    if log.format in (Format.CLAUDE, Format.CLAUDE_STREAM):
        from onrecord.logs import claude

        kind = claude.Transcript if log.format is Format.CLAUDE else claude.Stream
    elif log.format in (Format.CODEX, Format.CODEX_STREAM):
        from onrecord.logs import codex

        kind = codex.Rollout if log.format is Format.CODEX else codex.Stream
    elif log.format is Format.EVENTS:
        from onrecord.logs.events import Events as kind  # noqa: N813
    else:
        from onrecord.logs.plain import Plain as kind  # noqa: N813
    return kind(lambda name: _subagent_receipts(log, name, depth + 1), whole=depth > 0)


def turns_in(
    log: Log,
    on_damage: Callable[[int, str], None] | None = None,
    rows: Iterable[bytes] | None = None,
) -> Iterator[Logged]:
    reader = reader_for(log)
    yield from reader.read(rows or lines.lines_of(log.path), on_damage)
    reader.close()
    yield from reader.done


def end_of(log: Log, span: int) -> Reader:
    """A reader that has taken the log's last `span` bytes, with the last turn still open."""
    start = max(log.path.stat().st_size - span, 0)
    reader = reader_for(log)
    reader.calls.earlier_complete = reader.calls.complete = not start
    for _ in reader.read(lines.lines_of(log.path, start)):
        pass
    return reader


def _subagent_receipts(parent: Log, name: str, depth: int) -> Sequence[Receipt] | None:
    if depth > _DEPTH or not _NAME.fullmatch(name):
        return None
    try:
        found = next(filter(None, map(identify, _places(parent.path, name))), None)
        found = found or _subagents_in(parent.path.parent).get(name)
        if found is None or found.path == parent.path:
            return None
        reader = reader_for(found, depth)
        for _ in reader.read(lines.lines_of(found.path)):
            pass
    except OSError:
        return None
    return reader.calls.receipts


def _places(parent: Path, name: str) -> Iterator[Path]:
    """Where the programs keep a subagent's log."""
    claude = (
        parent.with_suffix("") / "subagents" / f"agent-{name}.jsonl",
        parent.with_name(f"agent-{name}.jsonl"),
    )
    yield from filter(Path.is_file, claude)
    if parent.name.startswith("rollout-"):
        yield from parent.parent.glob(f"rollout-*-{name}.jsonl")
        if (
            len(parent.parents) > 3 and parent.parents[3].name == "sessions"
        ):  # it may have started on a later day
            yield from parent.parents[3].glob(f"*/*/*/rollout-*-{name}.jsonl")


@lru_cache(maxsize=16)
def _subagents_in(folder: Path) -> dict[str, Log]:
    """For logs that were copied and renamed: the subagents' logs that lie in a folder, by their ids."""
    with os.scandir(folder) as entries:
        names = [
            entry.name for entry in entries if entry.name.endswith(".jsonl") and entry.is_file()
        ]
    renamed = [name for name in names if not re.search(r"[0-9a-f]{4}-[0-9a-f]{12}\.jsonl$", name)]
    found = filter(None, (identify(folder / name) for name in renamed[:_SIBLINGS]))
    return {log.name: log for log in found if log.parent is not None}


def peeked(path: Path) -> tuple[Log | None, Iterable[bytes]]:
    """What a file is, and all of its lines, reading it once: it may be a pipe."""
    rows = lines.lines_of(path)
    head: list[bytes] = []

    def kept() -> Iterator[bytes]:
        for line in rows:
            head.append(line)
            yield line

    return identify(path, kept()), chain(head, rows)
