"""The seals that this reader has checked, listed in a file outside the Fossil repository.

Records have one size, so the head is the last of them and any position is a binary search away. Because the list is
outside the repository, it also shows when the repository has gone back. A lost list is made again from the seals.
"""

import os
import struct
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from onrecord.errors import CheckFailed
from onrecord.ledger import seals

CHAIN = "chain"  # the file's name

_FIELDS = struct.Struct(">QQ32s")
_SIZE = _FIELDS.size + 4  # with a checksum, which a write cut short by a crash or a full disk fails


class Link(Struct, frozen=True):
    last: int  # the seal's last position
    row: int
    hash: str | None


START = Link(0, 0, None)


class Chain:
    """Reading needs no lock. Whoever extends the chain holds the folder's."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._memory = b""  # instead of a file, for a copy that is not ours to write beside
        # The file's state, the number of its records, and its head.
        self._known: tuple[object, int, Link] = (None, 0, START)

    def head(self) -> Link:
        return self._end()[1]

    def after(self, position: int) -> Iterator[Link]:
        count = self._end()[0]
        start = bisect_right(range(count), position, key=lambda index: self._sound(index).last)
        return map(self._sound, range(start, count))

    def extend(self, head: Link, links: Iterable[Link]) -> None:
        """Add what follows `head`. If the file was deleted meanwhile, add nothing: it must be made from the start."""
        fields = [
            _FIELDS.pack(link.last, link.row, bytes.fromhex(link.hash or "")) for link in links
        ]
        records = b"".join(packed + zlib.crc32(packed).to_bytes(4) for packed in fields)
        if self._path is None:
            self._memory += records
        elif records:
            with os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                count, last = self._end()
                if last == head:
                    file.seek(count * _SIZE)
                    file.write(records)

    def clear(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)

    def follow(self, tip: str | None, find: Callable[[str], seals.Seal | None]) -> Link:
        """Move the head to a later seal, and return it."""
        head = self.head()
        self.extend(head, links := between(head, tip, find))
        return links[-1] if links else head

    def _end(self) -> tuple[int, Link]:
        """An idle node asks many times a second, so an unchanged file is not opened."""
        try:
            status = self._path and self._path.stat()
        except FileNotFoundError:
            return 0, START
        size = status.st_size if status else len(self._memory)
        state, known = status and (status.st_ino, size, status.st_mtime_ns), self._known
        if state and state == known[0]:
            return known[1:]
        for count in range(size // _SIZE, 0, -1):
            if link := self._link(count - 1):
                if count * _SIZE == size:
                    self._known = (state, count, link)
                return count, link
        return 0, START

    def _sound(self, index: int) -> Link:
        if link := self._link(index):
            return link
        raise CheckFailed(
            f"The list of seals, {self._path}, is damaged.", "Delete it; it will be made again."
        )

    def _link(self, index: int) -> Link | None:
        record = self._record(index * _SIZE)
        if len(record) < _SIZE or zlib.crc32(record[:-4]).to_bytes(4) != record[-4:]:
            return None
        last, row, digest = _FIELDS.unpack_from(record)
        return Link(last, row, digest.hex())

    def _record(self, at: int) -> bytes:
        if self._path is None:
            return self._memory[at : at + _SIZE]
        try:
            handle = os.open(self._path, os.O_RDONLY)
        except FileNotFoundError:
            return b""
        try:
            return os.pread(handle, _SIZE, at)
        finally:
            os.close(handle)


def between(head: Link, tip: str | None, find: Callable[[str], seals.Seal | None]) -> list[Link]:
    """The links from one seal to a later one, oldest first. `find` gives only seals that the hub signed."""
    links: list[Link] = []
    while tip != head.hash:
        seal = find(tip) if tip else None
        if tip and seal is None:
            raise CheckFailed(
                f"Seal {tip[:12]} is missing from the ledger, or is not the hub's.",
                "Run `onrecord verify`, and restore a backup.",
            )
        if seal is None or seal.first <= head.last:
            raise gone_back(head)
        links.append(Link(seal.last, seal.row, tip))
        tip = seal.previous
    return links[::-1]


def gone_back(head: Link) -> CheckFailed:
    return CheckFailed(
        f"The ledger was rolled back or forked: it has lost position {head.last}, which this machine has seen.",
        "Restore the hub's latest backup. To accept the loss, delete the file `chain` in the hub's folder, "
        "and join each node again in a new folder.",
    )
