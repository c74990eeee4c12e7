"""Stopping this process for Ctrl-Z, at a moment when it holds nothing that other commands wait for."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_PATIENCE_SECONDS = 20  # longer than anyone waits for the ledger's lock
_changed = threading.Condition()
_busy = 0


@contextmanager
def deferred() -> Iterator[None]:
    """`suspend` waits for the end of this block. For locks that other processes share."""
    global _busy
    with _changed:
        _busy += 1
    try:
        yield
    finally:
        with _changed:
            _busy -= 1
            _changed.notify_all()


def suspend() -> None:
    """Returns after the shell's `fg`. The whole job stops, since the shell may be waiting for `uv run` or the like."""
    with _changed:
        _changed.wait_for(lambda: not _busy, _PATIENCE_SECONDS)
        # Any thread may take the job's signal, so this one has its own, and goes no further. `fg` cancels the spare.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTSTP})
        signal.raise_signal(signal.SIGTSTP)
        os.killpg(0, signal.SIGTSTP)
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
