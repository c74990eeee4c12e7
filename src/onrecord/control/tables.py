"""The tables that hold the state, and the plain ways in and out of them. Only this package writes SQL for them.

A row's `body` is its whole value as JSON. Its other columns repeat the parts that queries need.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self, TypeVar

import msgspec

from onrecord import suspension
from onrecord.errors import BadInput

T = TypeVar("T")

SCHEMA = """
CREATE TABLE runs(id TEXT PRIMARY KEY, position INT, conversation TEXT, place TEXT, open INT, claimed INT, urgent INT,
    lapses REAL, node TEXT, account TEXT, judges TEXT, family TEXT, body BLOB);
CREATE INDEX runs_open ON runs(claimed, position) WHERE open;
CREATE INDEX runs_urgent ON runs(urgent, lapses) WHERE open AND NOT claimed;
CREATE INDEX runs_conversation ON runs(conversation, position);
CREATE INDEX runs_place ON runs(place, position);
CREATE INDEX runs_account ON runs(account) WHERE open AND claimed;
CREATE INDEX runs_judges ON runs(judges) WHERE judges IS NOT NULL;
CREATE INDEX runs_family ON runs(family) WHERE family IS NOT NULL;
CREATE TABLE conversations(id TEXT PRIMARY KEY, position INT, open INT, thread TEXT, words TEXT, body BLOB);
CREATE INDEX conversations_position ON conversations(position);
CREATE INDEX conversations_open ON conversations(position) WHERE open;
CREATE TABLE turns(position INTEGER PRIMARY KEY, conversation TEXT, judged TEXT, violation INT, body BLOB);
CREATE INDEX turns_conversation ON turns(conversation);
CREATE INDEX turns_judged ON turns(judged) WHERE judged IS NOT NULL;
CREATE INDEX turns_violation ON turns(position) WHERE violation;
CREATE TABLE checkins(hash TEXT PRIMARY KEY, position INT, kind TEXT, git TEXT, branch TEXT, waiting INT, body BLOB);
CREATE INDEX checkins_git ON checkins(git);
CREATE INDEX checkins_branch ON checkins(branch, position);
CREATE INDEX checkins_bases ON checkins(position) WHERE kind = 'base';
CREATE INDEX checkins_waiting ON checkins(position) WHERE waiting;
CREATE TABLE events(position INTEGER PRIMARY KEY, hash TEXT, sender TEXT, kind TEXT, thread TEXT, body BLOB);
CREATE INDEX events_hash ON events(hash);
CREATE INDEX events_sender ON events(sender, position);
CREATE INDEX events_thread ON events(thread, position);
CREATE TABLE notes(position INTEGER PRIMARY KEY, topic TEXT, key TEXT, body BLOB);
CREATE INDEX notes_topic ON notes(topic, key, position);
CREATE TABLE named(kind TEXT, name TEXT, body BLOB, PRIMARY KEY(kind, name));
CREATE TABLE verdicts(checkin TEXT, position INT, name TEXT, value TEXT, sender TEXT, role TEXT);
CREATE INDEX verdicts_checkin ON verdicts(checkin, position);
CREATE TABLE cursor(position INT);
INSERT INTO cursor VALUES(0);
"""
_LOCK_SECONDS = 120


def create(path: Path) -> None:
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(
            f"PRAGMA synchronous = OFF; BEGIN; {SCHEMA} COMMIT; PRAGMA journal_mode = WAL;"
        )


def field(path: str, body: str = "body") -> str:
    """An expression for one part of a row's body, such as `record.runner`."""
    return f"json_extract(CAST({body} AS TEXT), '$.{path}')"


class Tables:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    @classmethod
    def open(cls, path: Path) -> Self:
        db = sqlite3.connect(path, timeout=_LOCK_SECONDS, isolation_level=None)
        db.execute("PRAGMA synchronous = NORMAL")
        return cls(db)

    @contextmanager
    def writing(self) -> Iterator[None]:
        with suspension.deferred(), self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """An error undoes what was written inside, and leaves the rest of the transaction."""
        self.db.execute("SAVEPOINT part")
        try:
            yield
        except Exception:
            if self.db.in_transaction:  # a full disk has undone everything already
                self.db.execute("ROLLBACK TO part")
            raise
        finally:
            if self.db.in_transaction:
                self.db.execute("RELEASE part")

    def position(self) -> int:
        """Of the last arrival that the state has taken in."""
        position: int = self.db.execute("SELECT position FROM cursor").fetchone()[0]
        return position

    def move_to(self, position: int) -> None:
        self.db.execute("UPDATE cursor SET position = ?", (position,))

    def clear(self) -> None:
        listed = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'cursor'"
        for (table,) in self.db.execute(listed).fetchall():
            self.db.execute(f"DELETE FROM {table}")
        self.move_to(0)

    def redactions(self) -> int:
        """How many of the ledger's redactions have left no trace in this file."""
        count: int = self.db.execute("PRAGMA user_version").fetchone()[0]
        return count

    def note_redactions(self, count: int) -> None:
        self.db.execute(f"PRAGMA user_version = {count:d}")

    def compact(self) -> bool:
        """Drop the free pages and the write-ahead log. False if a reader held on to the log."""
        self.db.execute("VACUUM")
        return not self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def select(self, kind: type[T], query: str, *values: object) -> list[T]:
        return list(self.each(kind, query, *values))

    def each(self, kind: type[T], query: str, *values: object) -> Iterator[T]:
        bodies = self.db.execute(f"SELECT body FROM {query}", values).fetchall()
        return (msgspec.json.decode(body, type=kind) for (body,) in bodies)

    def first(self, kind: type[T], query: str, *values: object) -> T | None:
        return next(self.each(kind, query + " LIMIT 1", *values), None)

    def put(self, table: str, body: object, /, **columns: object) -> None:
        columns["body"] = msgspec.json.encode(body)
        marks = ", ".join(f":{name}" for name in columns)
        self.db.execute(f"REPLACE INTO {table}({', '.join(columns)}) VALUES({marks})", columns)

    def expand(self, table: str, column: str, prefix: str, what: str) -> str | None:
        """The one name that begins with a prefix."""
        start = prefix.strip().lower()
        if not (start.isascii() and start.isalnum()):
            return None
        query = (
            f"SELECT DISTINCT {column} FROM {table} WHERE {column} >= ? AND {column} < ? LIMIT 2"
        )
        names = self.db.execute(query, (start, start + "g")).fetchall()
        if len(names) > 1:
            raise BadInput(f"More than one {what} begins with {start!r}.", "Give more of it.")
        return names[0][0] if names else None
