"""A program's output as lines of bounded size, read without blocking for long."""

import os
import select
from collections import deque

from onrecord import limits

_CHUNK = 256 * limits.KB
_TAIL = 2 * limits.KB


class Lines:
    def __init__(self, stdout: int, stderr: int) -> None:
        self.skipped = 0  # lines longer than limits.LINE
        self.errors = b""  # the end of stderr
        self._stdout = stdout
        self._open = {stdout, stderr}
        self._poll = select.poll()
        for descriptor in self._open:
            self._poll.register(descriptor, select.POLLIN)
        self._ready: deque[bytes] = deque()
        self._partial = bytearray()
        self._skipping = False

    def next(self, seconds: float) -> bytes | None:
        """The next line, or None if none is whole yet. Raises EOFError after the last."""
        if not self._ready:
            if self._stdout not in self._open:
                self._fill(0)
                raise EOFError
            self._fill(seconds)
        return self._ready.popleft() if self._ready else None

    def _fill(self, seconds: float) -> None:
        for descriptor, _ in self._poll.poll(max(seconds, 0) * 1000):
            try:
                data = os.read(descriptor, _CHUNK)
            except OSError:
                data = b""
            if not data:
                self._open.remove(descriptor)
                self._poll.unregister(descriptor)
            elif descriptor == self._stdout:
                self._take(data)
            else:
                self.errors = (self.errors + data)[-_TAIL:]

    def _take(self, data: bytes) -> None:
        *ends, rest = data.split(b"\n")
        for end in ends:
            self._extend(end)
            if self._partial:
                self._ready.append(bytes(self._partial))
            self._partial, self._skipping = bytearray(), False
        self._extend(rest)

    def _extend(self, data: bytes) -> None:
        if not self._skipping:
            self._partial += data
        if len(self._partial) > limits.LINE:
            self._partial, self._skipping = bytearray(), True
            self.skipped += 1
