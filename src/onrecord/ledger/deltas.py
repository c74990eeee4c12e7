"""Fossil's two encodings of stored bytes: zlib behind a length, and deltas against another artifact.

Anyone who may push chooses these bytes, so both decoders stop at the size announced and raise only ValueError.
"""

import re
import zlib

from onrecord import limits

LARGEST = limits.BUNDLE + limits.MB

_DIGITS = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz~"
_NUMBER = rb"([0-9A-Z_a-z~]{1,6})"
_STEP = _NUMBER + rb"(?:([:;])|@" + _NUMBER + rb",)"


def compress(data: bytes) -> bytes:
    return len(data).to_bytes(4) + zlib.compress(data)


def expand(stored: bytes) -> bytes:
    size = int.from_bytes(stored[:4])
    if size > LARGEST:
        raise ValueError("too large")
    if len(stored) <= 4 and not size:
        return b""
    try:
        data = zlib.decompressobj().decompress(memoryview(stored)[4:], size + 1)
    except zlib.error as error:
        raise ValueError("not compressed data") from error
    if len(data) != size:
        raise ValueError("wrong size")
    return data


def peek(start: bytes, count: int) -> bytes:
    """The first bytes of what `expand` would give, from the first few hundred stored."""
    try:
        return zlib.decompressobj().decompress(start[4:], count)
    except zlib.error:
        return b""


def apply(source: bytes, delta: bytes) -> bytes:
    """The delta's own checksum is not checked: callers check the result's hash, which is stronger."""
    header = re.match(_NUMBER + b"\n", delta)
    if not header or (size := _number(header[1])) > LARGEST:
        raise ValueError("bad size")
    result, at, steps = bytearray(), header.end(), re.compile(_STEP)
    while step := steps.match(delta, at):
        count, at = _number(step[1]), step.end()
        if step[2] == b";":
            if len(result) == size:
                return bytes(result)
            break
        if step[2]:
            origin, start, at = delta, at, at + count
        else:
            origin, start = source, _number(step[3])
        if start + count > len(origin) or len(result) + count > size:
            break
        result += origin[start : start + count]
    raise ValueError("malformed delta")


def _number(digits: bytes) -> int:
    value = 0
    for digit in digits:
        value = value * 64 + _DIGITS.index(digit)
    return value
