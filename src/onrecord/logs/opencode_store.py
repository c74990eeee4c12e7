"""opencode's SQLite store, which holds the sessions of every project. It is only read, and may be in use."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from onrecord.logs.formats import Format, Log

_SESSIONS = "SELECT id, parent_id, directory FROM session ORDER BY time_created, id"
_MESSAGES = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT data FROM part WHERE message_id = ? ORDER BY id"
_NEWER_MESSAGES = "SELECT 1 FROM session_message WHERE session_id = ? AND type = 'assistant'"


def sessions(path: Path) -> list[Log] | None:
    """None if this is another program's database."""
    with _opened(path) as store:
        if not _tables(store) >= {"session", "message", "part"}:
            return None
        store.text_factory = lambda data: data.decode("utf-8", "replace")
        return [Log(path, Format.OPENCODE_STORE, *row) for row in store.execute(_SESSIONS)]


def messages(log: Log) -> Iterator[bytes]:
    """Each message as a line in the form of an export's."""
    with _opened(log.path) as store:
        store.text_factory = bytes
        found = False
        for name, about in store.execute(_MESSAGES, [log.name]):
            found = True
            parts = b",".join(part or b"" for (part,) in store.execute(_PARTS, [name.decode()]))
            yield b'{"info":%b,"parts":[%b]}\n' % (about or b"", parts)
        store.text_factory = str
        if found or "session_message" not in _tables(store):
            return
        if store.execute(_NEWER_MESSAGES, [log.name]).fetchone():
            raise OSError(errno.ENOTSUP, f"session {log.name} is stored in a newer form")


def _tables(store: sqlite3.Connection) -> set[str]:
    return {name for (name,) in store.execute("SELECT name FROM sqlite_master")}


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    # Even a reader leaves files beside a closed database, or fails if it may not, unless told that nobody writes.
    path = path.resolve()
    mode = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)) as store:
            yield store
    except sqlite3.Error as error:
        raise OSError(errno.EIO, str(error)) from error
