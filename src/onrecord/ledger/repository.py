"""A Fossil repository, read through SQLite: a query takes microseconds where the program takes milliseconds."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from onrecord.ledger import artifacts, deltas, files

_STORED = "SELECT rid, size, content, srcid FROM blob LEFT JOIN delta USING (rid) WHERE "
_RELOAD = "PRAGMA writable_schema = RESET"  # only reads the schema again
_QUERIES_BETWEEN_RELOADS = 2000  # a connection keeps the statistics that it first read
_BEGINNINGS = """
    SELECT rid, uuid, substr(CAST(content AS BLOB), 1, 600), rid IN (SELECT rid FROM delta) FROM blob
    WHERE rid < ? AND size > 0 AND content IS NOT NULL ORDER BY rid DESC LIMIT 1000"""


class Absent(Exception):
    """The row, or one that it is a delta of, is a phantom: Fossil knows its name only."""

    def __init__(self, row: int) -> None:
        self.row = row


class Repository:
    """One connection, which threads take turns at."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path = path
        self._turn = threading.RLock()
        self._queries = 0
        escaped = str(path.absolute()).replace("%", "%25").replace("?", "%3f").replace("#", "%23")
        try:
            self._db = sqlite3.connect(
                f"file:{escaped}?mode={'ro' if read_only else 'rw'}",
                uri=True,
                timeout=files.LOCK_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        except sqlite3.Error as error:
            raise files.trouble(path.parent, error) from error
        self._db.text_factory = lambda data: data.decode("utf-8", "replace")

    def close(self) -> None:
        with self._turn:
            self._db.close()

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._turn:
            try:
                self._queries += 1
                if self._queries % _QUERIES_BETWEEN_RELOADS == 0:
                    self._db.execute(_RELOAD)
                return self._db.execute(sql, values).fetchall()
            except sqlite3.Error as error:
                raise files.trouble(self.path.parent, error) from error

    def value(self, sql: str, *values: object) -> Any:
        rows = self.query(sql, *values)
        return rows[0][0] if rows else None

    def setting(self, name: str) -> str | None:
        value = self.value("SELECT value FROM config WHERE name = ?", name)
        return None if value is None else str(value)

    def set(self, name: str, value: object) -> None:
        self.query(
            "REPLACE INTO config (name, value, mtime) VALUES (?, ?, strftime('%s', 'now'))",
            name,
            value,
        )

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        with self._turn:
            self.query("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self.query("COMMIT")
            finally:
                if self._db.in_transaction:
                    self._db.rollback()

    def growing(self, before: int, after: int) -> None:
        """Each time the number of rows doubles, tell the query planner that every table is large.

        Fossil 2.27 gathers statistics while tables are small, and again at once if they are deleted. Left alone, they
        make it and us scan a table for each row.
        """
        if after > 64 and after.bit_length() > before.bit_length():
            self.query("PRAGMA analysis_limit = 100")
            self.query("ANALYZE")
            self.query(
                "UPDATE sqlite_stat1 SET stat = ? || ltrim(stat, '0123456789')", max(after, 10_000)
            )
            self.query(_RELOAD)

    def expect(self, count: int) -> None:
        """Prepare the query planner for that many more rows."""
        rows = self.value("SELECT max(rid) FROM blob") or 0
        self.growing(rows, rows + count)

    def copy_to(self, target: Path) -> None:
        """A consistent copy, made on a connection of its own so that other threads go on reading."""
        try:
            with (
                closing(sqlite3.connect(self.path)) as source,
                closing(sqlite3.connect(target)) as copy,
            ):
                source.backup(copy)
        except sqlite3.Error as error:
            raise files.trouble(target.parent, error) from error

    def has(self, hash_: str) -> bool:
        return bool(self.query("SELECT 1 FROM blob WHERE uuid = ? AND size >= 0", hash_))

    def is_shunned(self, hash_: str) -> bool:
        return bool(self.query("SELECT 1 FROM shun WHERE uuid = ?", hash_))

    def starting_with(self, mark: bytes) -> Iterator[str]:
        """The names of all blobs that may start with these bytes, newest first, found without expanding any."""
        last = 1 << 62
        while rows := self.query(_BEGINNINGS, last):
            last = rows[-1][0]
            yield from (
                hash_
                for _, hash_, start, is_delta in rows
                if is_delta or deltas.peek(start, len(mark)) == mark
            )

    def content(self, hash_: str) -> bytes | None:
        """The bytes of that name. None if they are absent, or if what is stored under the name is something else."""
        try:
            return self.load(hash_)
        except (Absent, ValueError):
            return None

    def load(self, hash_: str) -> bytes:
        """Raises Absent for bytes that may yet arrive, and ValueError for wrong ones."""
        layers = self.query(_STORED + "uuid = ?", hash_)
        if layers and layers[0][3] is not None:
            layers = self._layers(hash_)
        if not layers or layers[-1][1] < 0:
            raise Absent(layers[-1][0] if layers else 0)
        if not all(isinstance(layer[2], bytes | None) for layer in layers):
            raise ValueError("not stored by Fossil")
        data = deltas.expand(layers.pop()[2] or b"")
        while layers:
            data = deltas.apply(data, deltas.expand(layers.pop()[2] or b""))
        if not artifacts.is_named(data, hash_):
            raise ValueError("wrong hash")
        return data

    def _layers(self, hash_: str) -> list[Any]:
        """A delta and its sources. Fossil turns old rows into deltas at any time, so one snapshot must cover all."""
        with self._turn:
            self.query("SAVEPOINT layers")
            try:
                layers, seen = self.query(_STORED + "uuid = ?", hash_), set()
                while layers and (source := layers[-1][3]) is not None:
                    if source in seen:
                        raise ValueError("deltas in a circle")
                    seen.add(source)
                    layers += self.query(_STORED + "rid = ?", source) or [(source, -1, None, None)]
                return layers
            finally:
                self.query("RELEASE layers")


def publish(draft: Path, path: Path) -> None:
    """Give a finished repository its name. In WAL mode, no reader can hold up a writer."""
    with closing(Repository(draft)) as repository:
        repository.query("PRAGMA synchronous = OFF")
        repository.query("PRAGMA journal_mode = WAL")
    draft.chmod(0o600)
    files.flush(draft)
    draft.rename(path)
    files.flush(path.parent)
