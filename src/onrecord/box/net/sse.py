"""The one reader of server-sent events."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from msgspec import Struct

from onrecord import limits
from onrecord.box.net.wire import NotHttp

LONGEST_EVENT = 64 * limits.MB


class LineSource(Protocol):
    def readline(self, limit: int, /) -> bytes: ...


class ServerEvent(Struct, frozen=True):
    raw: bytes  # as it came, with its comments and its blank line, to pass on unchanged
    name: str = ""
    data_lines: tuple[bytes, ...] = ()  # none for a keep-alive

    @property
    def data(self) -> bytes:
        return b"\n".join(self.data_lines)


def events(source: LineSource, first_line: bytes = b"") -> Iterator[ServerEvent]:
    """Each event as soon as it is whole. `first_line` is one that was already read from the source.

    If the stream ends within an event, that is given too, but a line that was cut off is only in `raw`.
    """
    lines: list[bytes] = []
    size, line = 0, first_line or source.readline(LONGEST_EVENT)
    while line:
        lines.append(line)
        size += len(line)
        if size >= LONGEST_EVENT:
            raise NotHttp(f"an event is over {LONGEST_EVENT // limits.MB} MB")
        if line in (b"\n", b"\r\n"):
            yield _event(lines)
            lines, size = [], 0
        line = source.readline(LONGEST_EVENT)
    if lines:
        yield _event(lines)


def _event(lines: Iterable[bytes]) -> ServerEvent:
    raw, name, data = b"".join(lines), "", []
    *whole_lines, _cut_off = raw.split(b"\n")
    for line in whole_lines:
        field, _, value = line.removesuffix(b"\r").partition(b":")
        if field == b"data":
            data.append(value.removeprefix(b" "))
        elif field == b"event":
            name = value.strip().decode(errors="replace")
    return ServerEvent(raw, name, tuple(data))
