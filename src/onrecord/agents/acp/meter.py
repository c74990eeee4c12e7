"""What passes between an agent and its model, seen in the proxy: the protocol omits retries and tokens."""

import queue
import re
from collections.abc import Callable, Iterable, Iterator

from onrecord import limits
from onrecord.agents.endpoint import TOKEN_COUNTS

_TOTALS = ("total_tokens", "totalTokenCount")
# What the model itself writes cannot match: within a JSON string, a quote has a backslash before it.
_COUNT = re.compile(rf'"({"|".join((*_TOTALS, *TOKEN_COUNTS))})": *(\d{{1,12}})\D'.encode())
_OVERLAP = 64  # bytes, which hold a count that lies across two pieces


class Meter:
    """The proxy's threads fill the queues, and the runner's own thread empties them."""

    def __init__(self, on_request: Callable[[bytes], None] | None = None) -> None:
        self.statuses: queue.SimpleQueue[int | str] = queue.SimpleQueue()
        self.tokens: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._on_request = on_request

    def request(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        body = bytearray()
        for piece in pieces:
            if self._on_request and len(body) < limits.LINE:
                body += piece
            yield piece
        if self._on_request:
            self._on_request(bytes(body))

    def response(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """Each count is queued before the agent has it. Streams repeat their counts as they grow."""
        counts: dict[str, int] = {}
        counted, tail = 0, b""
        for piece in pieces:
            seen = tail + piece
            counts |= {name.decode(): int(number) for name, number in _COUNT.findall(seen)}
            parts = sum(counts.get(name, 0) for name in TOKEN_COUNTS)
            total = max(counts.get(name, 0) for name in _TOTALS) or parts
            if total > counted:
                self.tokens.put(total - counted)
            counted, tail = max(total, counted), seen[-_OVERLAP:]
            yield piece
