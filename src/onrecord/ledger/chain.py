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

    def head(self) -> Link:
        return self._end()[1]

    def after(self, position: int) -> Iterator[Link]:
        count = self._end()[0]
        start = bisect_right(range(count), position, key=lambda index: self._sound(index).last)
        return map(self._sound, range(start, count))

    def extend(self, links: Iterable[Link]) -> None:
        fields = [_FIELDS.pack(link.last, link.row, bytes.fromhex(link.hash or "")) for link in links]
        records = b"".join(packed + zlib.crc32(packed).to_bytes(4) for packed in fields)
        if self._path is None:
            self._memory += records
        elif records:
            with os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.seek(self._end()[0] * _SIZE)
                file.write(records)

    def path_to(self, tip: str | None, find: Callable[[str], seals.Seal | None]) -> list[Link]:
        """The links from the head to a later seal, oldest first. `find` gives only seals that the hub signed."""
        head = self.head()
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

    def _end(self) -> tuple[int, Link]:
        try:
            count = (self._path.stat().st_size if self._path else len(self._memory)) // _SIZE
        except FileNotFoundError:
            return 0, START
        while count and not (link := self._link(count - 1)):
            count -= 1
        return count, link if count and link else START

    def _sound(self, index: int) -> Link:
        if link := self._link(index):
            return link
        raise CheckFailed(f"The list of seals, {self._path}, is damaged.", "Delete it; it will be made again.")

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


def gone_back(head: Link) -> CheckFailed:
    return CheckFailed(
        f"The ledger was rolled back or forked: it has lost position {head.last}, which this machine has seen.",
        "Restore the hub's latest backup. To accept the loss, delete the file `chain` in the hub's folder, "
        "and join each node again in a new folder.",
    )
