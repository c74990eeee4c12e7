"""A log's lines as UTF-8, however the file was saved, in bounded memory."""

import errno
import io
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from onrecord import limits, text

TOO_LONG = b"<too long>\n"  # stands for a line past limits.LINE
_BUFFER = 256 * limits.KB
_ZSTD = b"\x28\xb5\x2f\xfd"


def lines_of(path: Path, start: int = 0) -> Iterator[bytes]:
    """From the first whole line at or after byte `start`. Only a half-written last line lacks its line end.

    A file that is compressed, or not UTF-8, is read from its beginning.
    """
    with path.open("rb", buffering=_BUFFER) as file:
        assert isinstance(file, io.BufferedReader)
        head = file.peek(_BUFFER)
        yield from _unpacked(file) if head.startswith(_ZSTD) else _split(file, head, start)


def _unpacked(file: IO[bytes]) -> Iterator[bytes]:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        with zstd.ZstdFile(file) as unpacked:
            yield from _split(cast(IO[bytes], unpacked), unpacked.peek(_BUFFER), 0)
    except (zstd.ZstdError, EOFError) as error:
        raise OSError(errno.EIO, "its compressed data is damaged or cut short") from error


def _split(file: IO[bytes], head: bytes, start: int) -> Iterator[bytes]:
    encoding = json.detect_encoding(head)
    if not encoding.startswith("utf-8") or (b"\n" not in head and b"\r" in head):
        yield from _recoded(io.TextIOWrapper(file, encoding, "replace"))
        return
    if start:
        file.seek(start - 1)
        file.readline(limits.LINE)
    elif encoding == "utf-8-sig":
        file.read(3)
    read, limit = file.readline, limits.LINE
    while line := read(limit):
        if len(line) == limit and not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                line = read(_BUFFER)
            line = TOO_LONG
        yield line


def _recoded(file: io.TextIOWrapper) -> Iterator[bytes]:
    while line := file.readline(limits.LINE):
        if len(line) == limits.LINE and not line.endswith("\n"):
            while line and not line.endswith("\n"):
                line = file.readline(_BUFFER)
            yield TOO_LONG
        else:
            yield line.encode("utf-8", "replace")


def mended(line: bytes) -> bytes | None:
    """A line that strict JSON refuses, as strict JSON; None if it is damaged.

    JavaScript writes half of a surrogate pair when it cuts a string; editors leave stray marks.
    """
    try:
        value = json.loads(
            text.decode(line.strip(b"\0")).lstrip("\ufeff"),
            strict=False,
            parse_constant=lambda _: None,
        )
        return json.dumps(value, ensure_ascii=False, allow_nan=False).encode("utf-8", "replace")
    except (ValueError, RecursionError):
        return None


def is_blank(line: bytes) -> bool:
    return not line.strip(b" \t\r\n\0\x1a\xef\xbb\xbf\xc2\xa0")
