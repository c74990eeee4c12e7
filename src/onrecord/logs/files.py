"""Log files: telling what they hold, finding a subagent's, and reading one whole or only its end."""

import errno
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from onrecord import limits
from onrecord.logs import formats, lines
from onrecord.logs.formats import Format as Format
from onrecord.logs.formats import Log as Log
from onrecord.logs.reader import Logged, Reader
from onrecord.turn import Receipt

_SNIFFED = 200  # lines in which a log must show its format
_DEPTH = 4  # of subagents within subagents
_SIBLINGS = 500  # renamed files in which a subagent's log is looked for
_NAME = re.compile(r"[\w-]{1,80}")
_SQLITE = b"SQLite format 3\0"
# OpenCode's remark, which a redirection may put before the document.
_EXPORTING = b"Exporting session"


def logs_in(path: Path) -> list[Log] | None:
    """A file's one log, or a store's many. None if it is neither. Raises formats.Unsupported."""
    with path.open("rb") as file:
        is_database = file.read(len(_SQLITE)) == _SQLITE
    if is_database:
        from onrecord.logs import opencode_store

        return opencode_store.sessions(path)
    log = _recognise(path, lines.lines_of(path))
    return [log] if log else None


def identify(path: Path) -> Log | None:
    """What the file is, by its first lines. None if it is no log that can be read."""
    try:
        return _recognise(path, lines.lines_of(path))
    except formats.Unsupported:
        return None


def _recognise(path: Path, rows: Iterable[bytes]) -> Log | None:
    written = (line for line in rows if not lines.is_blank(line))
    fallback = None
    head: list[bytes] = []  # of a document that is spread over lines
    for line in islice(written, _SNIFFED):
        row = _object(line)
        if found := formats.shown_by(path, row):
            return found
        fallback = formats.hinted_by(path, row) or fallback
        if head or line.strip() == b"{" or line.startswith(_EXPORTING) or line is lines.TOO_LONG:
            head.append(line)
    if fallback or not head:
        return fallback
    found = formats.shown_by(path, _document(chain(head, written)))
    return found if found and found.format in formats.DOCUMENTS else None


def _document(rows: Iterable[bytes]) -> dict[str, Any]:
    """One JSON object, spread over any number of lines."""
    whole = bytearray()
    for line in rows:
        whole += line
        if line is lines.TOO_LONG or len(whole) > limits.LINE:
            raise OSError(errno.EFBIG, f"it is over the limit of {limits.LINE // limits.MB} MB")
    return _object(bytes(whole[max(whole.find(b"{"), 0) :]))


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

        kind = claude.SessionLog if log.format is Format.CLAUDE else claude.Stream
    elif log.format in (Format.CODEX, Format.CODEX_STREAM):
        from onrecord.logs import codex

        kind = codex.Rollout if log.format is Format.CODEX else codex.Stream
    else:
        from onrecord.logs.readers import READERS

        kind = READERS[log.format]
    reader = kind(lambda name: _subagent_receipts(log, name, depth + 1), whole=depth > 0)
    reader.begin(log)
    return reader


def _rows_of(log: Log, rows: Iterable[bytes] | None = None) -> Iterable[bytes]:
    """What the log's reader takes: its lines, or the messages of a document or a store."""
    if log.format is Format.OPENCODE_STORE:
        from onrecord.logs import opencode_store

        return opencode_store.messages(log)
    rows = rows or lines.lines_of(log.path)
    if log.format not in formats.DOCUMENTS:
        return rows
    messages = _document(rows).get("messages")
    if not isinstance(messages, list):
        raise OSError(errno.EIO, "it is not one JSON document with a list of messages")
    return map(msgspec.json.encode, messages)


def turns_in(
    log: Log,
    on_damage: Callable[[int, str], None] | None = None,
    rows: Iterable[bytes] | None = None,
) -> Iterator[Logged]:
    reader = reader_for(log)
    yield from reader.read(_rows_of(log, rows), on_damage)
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
        found = _subagent_log(parent, name)
        if found is None or (found.path, found.name) == (parent.path, parent.name):
            return None
        reader = reader_for(found, depth)
        for _ in reader.read(_rows_of(found)):
            pass
    except OSError:
        return None
    return reader.calls.receipts


def _subagent_log(parent: Log, name: str) -> Log | None:
    if parent.format is Format.OPENCODE_STORE:
        return next((log for log in logs_in(parent.path) or () if log.name == name), None)
    found = next(filter(None, map(identify, _places(parent, name))), None)
    suffix = ".json" if parent.format in formats.DOCUMENTS else ".jsonl"
    return found or _subagents_in(parent.path.parent, suffix).get(name)


def _places(parent: Log, name: str) -> Iterator[Path]:
    """Where the programs keep a subagent's log."""
    path = parent.path
    beside = [
        path.with_suffix("") / "subagents" / f"agent-{name}.jsonl",
        path.with_name(f"agent-{name}.jsonl"),
    ]
    if parent.format is Format.GEMINI and _NAME.fullmatch(parent.name):
        beside.append(path.with_name(parent.name) / f"{name}.jsonl")
    yield from filter(Path.is_file, beside)
    if path.name.startswith("rollout-"):
        yield from path.parent.glob(f"rollout-*-{name}.jsonl*")
        if len(path.parents) > 3 and path.parents[3].name == "sessions":
            # Begun on a later day.
            yield from path.parents[3].glob(f"*/*/*/rollout-*-{name}.jsonl*")


@lru_cache(maxsize=16)
def _subagents_in(folder: Path, suffix: str) -> dict[str, Log]:
    """For logs that were exported or renamed: the subagents' logs that lie in a folder, by their ids."""
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if entry.name.endswith(suffix) and entry.is_file()]
    renamed = [name for name in names if not re.search(r"[0-9a-f]{4}-[0-9a-f]{12}\.jsonl$", name)]
    found = filter(None, (identify(folder / name) for name in renamed[:_SIBLINGS]))
    return {log.name: log for log in found if log.parent is not None}


def peeked(path: Path) -> tuple[Log | None, Iterable[bytes]]:
    """What a file is, and all of its lines, reading it once: it may be a pipe. Raises formats.Unsupported."""
    rows = lines.lines_of(path)
    head: list[bytes] = []

    def kept() -> Iterator[bytes]:
        for line in rows:
            head.append(line)
            yield line

    return _recognise(path, kept()), chain(head, rows)
