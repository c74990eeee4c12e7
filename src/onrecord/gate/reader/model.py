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
_SCORES = struct.Struct(f"<{WIDTH}i")
_EACH = sum(1 << 32 * label for label in Label)
_SIGNS = _EACH << 31
_REMEMBERED = 100_000


def key_of(feature: str) -> int:
    return crc32(feature.encode("utf-8", "replace"))


class Weights(dict[str, int]):
    """Maps a feature to its weights, and remembers those that it has looked up."""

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

    def __missing__(self, feature: str) -> int:
        """A feature's weights as one integer, with 32 bits for each label, so that one addition sums them all."""
        key, weights = key_of(feature), 0
        at = bisect_left(self._keys, key, 0, len(self._keys) - 1)
        if self._keys[at] == key:
            start = self._first_row + at * WIDTH
            widened = self._packed[start : start + WIDTH].decode("latin-1").encode("utf-32-le")
            weights = int.from_bytes(widened, "little") - ZERO * _EACH
        if len(self) >= _REMEMBERED:
            self.clear()
        self[feature] = weights
        return weights

    def scores(self, features: Iterable[str]) -> list[int]:
        # Starting from the sign bit keeps a negative score from borrowing from its neighbour.
        total = sum(map(self.__getitem__, features), _SIGNS) ^ _SIGNS
        return list(_SCORES.unpack(total.to_bytes(_SCORES.size, "little")))


@cache
def shipped() -> Weights:
    return Weights(WEIGHTS.read_bytes())
