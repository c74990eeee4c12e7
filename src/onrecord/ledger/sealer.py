"""Turning what Fossil has received into seals.

A pass runs inside one SQLite write transaction. It reads senders from Fossil's own record of each request, and stores
the seals together with its cursor, so a crash can neither fork the chain nor skip an arrival.

An arrival waits, with the sender and role that it came with, while it is private or cannot be read. It also waits
while it may be a file whose check-in is still on its way: Fossil's client splits a large push, and sends files first.
It names the rest in the same request, though, and the hub keeps those names as phantoms. We call them promises.

A file of a plain `fossil commit`, or an attachment, is sealed as content and never read as a message, with three
exceptions. Bytes that were sealed as a message stay one if a later check-in names them, or anyone could retract a
verdict. An agent's check-in can mark only its own artifacts as files. And a file that arrives before the hub has
heard of its check-in, as in a hand-built request or a relayed history, counts as a message from whoever pushed it.
"""

import os
import time

from msgspec import UNSET, Struct

from onrecord.ledger import accounts, artifacts, cards, deltas, seals
from onrecord.ledger.arrivals import FORMAT, Role
from onrecord.ledger.chain import Link
from onrecord.ledger.repository import Absent, Repository

SCHEMA = (  # `fossil rebuild` keeps what is named fx_*
    "CREATE INDEX fx_rcvid ON blob (rcvid)",
    "CREATE TABLE fx_cursor (rcvid INTEGER, rid INTEGER, seal TEXT)",
    "INSERT INTO fx_cursor VALUES (0, 0, NULL)",
    "CREATE TABLE fx_sealed (hash TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE fx_waiting (hash TEXT PRIMARY KEY, sender TEXT, role TEXT, in_parts INTEGER, needs INTEGER)",
    "CREATE TABLE fx_file (hash TEXT, agent TEXT, PRIMARY KEY (hash, agent)) WITHOUT ROWID",
    "CREATE TABLE fx_promise (rid INTEGER PRIMARY KEY, since INTEGER, until INTEGER)",
    "CREATE INDEX fx_promise_until ON fx_promise (until)",
)
NEVER = -1  # what an arrival needs when its bytes do not match its name

_UNFILLED = (
    "SELECT 1 FROM blob p WHERE p.rid = {} AND p.size < 0 AND p.uuid NOT IN (SELECT uuid FROM shun)"
)
_NEW = """
    SELECT b.rid, b.uuid, r.uid, coalesce(length(r.nonce) <> 64, r.ipaddr IS NOT NULL)
    FROM blob b LEFT JOIN rcvfrom r USING (rcvid)
    WHERE b.rcvid > ? AND b.size >= 0 AND b.uuid NOT IN fx_sealed AND b.uuid NOT IN (SELECT hash FROM fx_waiting)
    ORDER BY b.rcvid, b.rid"""
_READY = f"""
    SELECT b.rid, w.hash, w.sender, w.role, w.in_parts FROM fx_waiting w CROSS JOIN blob b ON b.uuid = w.hash
    WHERE b.rid NOT IN private AND b.size >= 0 AND w.needs <> {NEVER} AND NOT EXISTS ({_UNFILLED.format("w.needs")})
    ORDER BY b.rcvid, b.rid"""
# Anyone who may push can mark an artifact private, which would keep it from the clones.
_HIDDEN = """
    SELECT rid FROM private CROSS JOIN blob USING (rid)
    WHERE uuid IN fx_sealed AND size >= 0"""
_MOVED = """
    SELECT 1 FROM fx_cursor
    WHERE rcvid <> (SELECT max(rcvid) FROM rcvfrom) OR rid <> (SELECT max(rid) FROM blob)"""


class _Arrived(Struct):
    rid: int
    hash: str
    sender: str
    role: Role
    in_parts: bool  # it came from a client that may spread one commit over several requests
    kind: str | None = None
    needs: int | None = None  # the row that it waits for; 0 for none in particular


def last_seal(repository: Repository) -> str | None:
    seal: str | None = repository.value("SELECT seal FROM fx_cursor")
    return seal


def has_work(repository: Repository) -> bool:
    return any(repository.query(sql) for sql in (_MOVED, _READY, _HIDDEN))


def is_sealed(repository: Repository, hash_: str) -> bool:
    return bool(repository.query("SELECT 1 FROM fx_sealed WHERE hash = ?", hash_))


def seal(
    repository: Repository, key: seals.Key, head: Link, redaction: seals.Redaction | None = None
) -> list[Link]:
    """Seal all that can be. The caller holds a write transaction, and `head` is the last seal in it."""
    for (rid,) in repository.query(_HIDDEN):
        repository.query("DELETE FROM private WHERE rid = ?", rid)
        repository.query("INSERT OR IGNORE INTO unclustered VALUES (?)", rid)
    rows = repository.value("SELECT max(rid) FROM blob")
    # The cursor counts the last seal's own row, hence one less.
    repository.growing(repository.value("SELECT rid FROM fx_cursor") - 1, rows)
    entries = _Pass(repository).entries()
    links = []
    for start in range(0, len(entries), seals.ENTRIES):
        is_last = start + seals.ENTRIES >= len(entries)  # by then, every stand-in is sealed
        part = entries[start : start + seals.ENTRIES]
        links.append(head := _store(repository, key, head, part, redaction if is_last else None))
    repository.query(
        "UPDATE fx_cursor SET rcvid = (SELECT max(rcvid) FROM rcvfrom), rid = (SELECT max(rid) FROM blob), seal = ?",
        head.hash,
    )
    return links


def raise_format(repository: Repository) -> None:
    """Move an earlier ledger to this release's format. Nothing that it holds is rewritten.

    The setting stops earlier releases on the hub's machine. Clones learn formats from seals, so the next pass is given
    something to seal.
    """
    repository.set("onrecord-format", FORMAT)
    insert(repository, b"onrecord format %d\n%s\n" % (FORMAT, os.urandom(16).hex().encode()))


def insert(repository: Repository, data: bytes) -> str:
    """Store a plain blob in the next row. These rows are all that Fossil would write for it."""
    hash_, row = artifacts.name(data), repository.value("SELECT max(rid) + 1 FROM blob")
    repository.query("INSERT INTO rcvfrom (mtime) VALUES (julianday('now'))")
    repository.query(
        "INSERT INTO blob (rid, rcvid, size, uuid, content) VALUES (?, last_insert_rowid(), ?, ?, ?)",
        *(row, len(data), hash_, deltas.compress(data)),
    )
    repository.query("INSERT OR IGNORE INTO unclustered VALUES (?)", row)
    return hash_


def _store(
    repository: Repository,
    key: seals.Key,
    head: Link,
    rows: list[tuple[int, seals.SealEntry]],
    redaction: seals.Redaction | None,
) -> Link:
    row = repository.value("SELECT max(rid) + 1 FROM blob")
    entries = [entry for _, entry in rows]
    made = seals.Seal(
        previous=head.hash,
        first=head.last + 1,
        time=round(time.time(), 3),
        row=row,
        lowest_row=min(rid for rid, _ in rows),
        entries=entries,
        redaction=redaction or UNSET,
    )
    hash_ = insert(repository, key.sign(made))
    for sealed in (hash_, *(entry.hash for entry in entries)):
        repository.query("INSERT OR IGNORE INTO fx_sealed VALUES (?)", sealed)
    return Link(made.last, row, hash_)


class _Pass:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.last_rcvid, self.last_rid = repository.query("SELECT rcvid, rid FROM fx_cursor")[0]
        # Phantoms since the last pass, less those that turn out to be only mentioned, such as a tag's target.
        found = repository.query(
            "SELECT uuid, rid FROM phantom CROSS JOIN blob USING (rid) WHERE phantom.rid > ?",
            self.last_rid,
        )
        self.promised = {hash_.encode(): rid for hash_, rid in found}
        self.batches: dict[int, int | None] = {}

    def entries(self) -> list[tuple[int, seals.SealEntry]]:
        """What can be sealed now, each with its row."""
        arrived = self._arrivals()
        for one in arrived:  # all first: a check-in may come after its files
            self._examine(one)
        self._keep_promises()
        private = {rid for (rid,) in self.repository.query("SELECT rid FROM private")}
        entries = []
        for one in arrived:
            is_item = one.kind not in (None, "cluster") and not self._is_file(one)
            if one.needs is None and one.rid in private:
                one.needs = 0
            if one.needs is None and is_item and one.in_parts:
                one.needs = self._promise_near(one.rid)
            if one.needs is not None:
                values = (one.hash, one.sender, one.role.value, one.in_parts, one.needs)
                self.repository.query("REPLACE INTO fx_waiting VALUES (?, ?, ?, ?, ?)", *values)
            else:
                entries.append((one.rid, seals.SealEntry(one.hash, one.sender, one.role, is_item)))
        return entries

    def _arrivals(self) -> list[_Arrived]:
        query = self.repository.query
        query(
            "DELETE FROM fx_waiting WHERE hash NOT IN (SELECT uuid FROM blob WHERE size >= 0 AND uuid = hash)"
        )
        ready = [
            _Arrived(rid, hash_, who, Role(role), parts)
            for rid, hash_, who, role, parts in query(_READY)
        ]
        new = query(_NEW, self.last_rcvid)
        for one in ready:
            query("DELETE FROM fx_waiting WHERE hash = ?", one.hash)
        senders = {uid: accounts.by_number(self.repository, uid) for uid in {row[2] for row in new}}
        return ready + [
            _Arrived(rid, hash_, *senders[uid], in_parts) for rid, hash_, uid, in_parts in new
        ]

    def _examine(self, one: _Arrived) -> None:
        try:
            one.kind, held = cards.read(self.repository.load(one.hash)) or (None, {})
        except Absent as absent:
            one.needs = absent.row
            return
        except ValueError:
            one.needs = NEVER
            return
        files = [card[1] for card in held.get("F", ()) if card[1:]]
        files += [card[2] for card in held.get("A", ()) if card[2:]]
        for file in files:
            # An agent's word counts for its own artifacts only, or it could silence a message by guessing its hash.
            agent = one.sender if one.role is Role.AGENT else ""
            self.repository.query(
                "INSERT OR IGNORE INTO fx_file VALUES (?, ?)", file.decode(), agent
            )
        if self.promised:
            mentions = [
                word.lstrip(b"+-")
                for letter in "GIPQT"
                for card in held.get(letter, ())
                for word in card
            ]
            if not one.in_parts:
                mentions += files
            for hash_ in mentions:
                self.promised.pop(hash_, None)
        if "B" in held:
            self._await_baseline(one, held["B"][0][0].decode())

    def _await_baseline(self, one: _Arrived, baseline: str) -> None:
        try:
            self.repository.load(baseline)
        except Absent as absent:
            one.needs = (
                absent.row if absent.row and not self.repository.is_shunned(baseline) else NEVER
            )
        except ValueError:
            one.needs = NEVER

    def _is_file(self, one: _Arrived) -> bool:
        return bool(
            self.repository.query(
                "SELECT 1 FROM fx_file WHERE hash = ? AND agent IN ('', ?)", one.hash, one.sender
            )
        )

    def _keep_promises(self) -> None:
        query = self.repository.query
        query(f"DELETE FROM fx_promise WHERE NOT EXISTS ({_UNFILLED.format('fx_promise.rid')})")
        until = self.repository.value("SELECT max(rid) FROM blob")
        for rid in self.promised.values():
            query(
                f"REPLACE INTO fx_promise SELECT ?1, ?2, ?3 WHERE EXISTS ({_UNFILLED.format('?1')})",
                rid,
                self.last_rid,
                until,
            )

    def _promise_near(self, rid: int) -> int | None:
        """An unkept promise among the rows that appeared together with this one."""
        batch = self.repository.query(
            "SELECT since, until FROM fx_promise WHERE until >= ? ORDER BY until LIMIT 1", rid
        )
        if not batch or rid <= batch[0][0]:
            return None
        until = batch[0][1]
        if until not in self.batches:
            self.batches[until] = self.repository.value(
                "SELECT max(rid) FROM fx_promise WHERE until = ?", until
            )
        latest = self.batches[until]
        # A request names what is to come after what it carries, so an earlier promise is someone else's.
        return latest if latest is not None and (latest > rid or rid <= self.last_rid) else None
