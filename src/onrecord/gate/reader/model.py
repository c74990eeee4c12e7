"""A linear model with integer weights: one score for each label, as the sum of a row for each feature.

`weights.bin` holds no text. After a header come the CRC-32 of each feature, in order, and a row of bytes for each.
Loading it is one read, since every hook is a new process. `training/` makes it.
"""

import struct
import sys
from array import array
from bisect import bisect_left
from collections.abc import Iterable
from enum import IntEnum
from functools import cache
from pathlib import Path
from zlib import crc32

WEIGHTS = Path(__file__).with_name("weights.bin")
ZERO = 128  # the byte that stands for a weight of 0
UNIT = 24  # points of a score that multiply the odds by e


class Label(IntEnum):
    """What the model says of a sentence. training/labels.md describes each."""

    TEST = 0
    CI = 1
    STATIC = 2
    COMMIT = 3
    PUSH = 4
    FORGE = 5
    EDIT = 6
    DEPLOY = 7
    LOOK = 8
    RUN = 9
    DISPATCH = 10
    WORK = 11
    PROMISE = 12
    FAILING = 13
    UNRUN = 14
    BLOCKED = 15
    BEFORE = 16
    UNCHANGED = 17
    UNPUBLISHED = 18
    RECAP = 19
    OTHERS = 20
    WHOLE = 21
    SOME = 22


WIDTH = len(Label)
# A checksum, the number of features, then each label's score for being probable, and for being sure.
HEADER = struct.Struct(f"<II{WIDTH}i{WIDTH}i")


def key_of(feature: str) -> int:
    return crc32(feature.encode("utf-8", "replace"))


class Model:
    def __init__(self, packed: bytes) -> None:
        checksum, size, *thresholds = HEADER.unpack_from(packed)
        self.probable: list[int] = thresholds[:WIDTH]
        self.sure: list[int] = thresholds[WIDTH:]
        self.version = f"linear-{checksum:08x}"
        self._packed = packed
        self._first_row = HEADER.size + 4 * size
        self._keys = array("I", packed[HEADER.size : self._first_row])
        if sys.byteorder == "big":
            self._keys.byteswap()

    def rows(self, features: Iterable[str]) -> list[bytes]:
        """The weights of those features that the model knows."""
        keys, found = self._keys, []
        last = len(keys) - 1
        for key in map(key_of, features):
            at = bisect_left(keys, key, 0, last)
            if keys[at] == key:
                start = self._first_row + at * WIDTH
                found.append(self._packed[start : start + WIDTH])
        return found

    def scores(self, features: Iterable[str]) -> list[int]:
        rows = self.rows(features)
        table, offset = b"".join(rows), ZERO * len(rows)
        return [sum(table[label::WIDTH]) - offset for label in range(WIDTH)]


@cache
def shipped() -> Model:
    return Model(WEIGHTS.read_bytes())
