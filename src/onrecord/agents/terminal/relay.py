"""The user's terminal, and the one that stands for it in the box. Only bytes pass between them."""

import fcntl
import os
import select
import signal
import subprocess
import termios
import threading
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from onrecord import suspension
from onrecord.agents.terminal.escapes import Escapes
from onrecord.agents.terminal.keys import CTRL_C, Keys

_KEYS, _SCREEN = 0, 1
_CHUNK = 65536
_BURST_SECONDS = 1.0  # between the Ctrl-Cs of someone who presses it until the program goes
_REDRAW_SECONDS = 0.1  # for the program to see one size before it gets the other
# Outlives us if we are killed. It is sent the latest way back, and an empty line once we have gone back ourselves.
_GUARDIAN = """saved=$(stty -g <&2); echo
while read -r line; do undo=$line; done
[ -n "$undo" ] || exit
printf %s "$undo" >&2
case $(stty -a <&2) in *-isig*) stty "$saved" <&2; esac"""


class Relay:
    """Made on the main thread, which alone can be told of a new size."""

    def __init__(self) -> None:
        self._outer, self.inner = os.openpty()
        self._usual = termios.tcgetattr(_KEYS)
        termios.tcsetattr(self.inner, termios.TCSANOW, self._usual)
        fcntl.ioctl(self.inner, termios.TIOCEXCL)  # nothing can open it again, as through /proc
        os.set_blocking(self._outer, False)
        self._escapes, self._keys = Escapes(), Keys()
        self._burst_ends = 0.0
        self._typed = b""  # and not yet taken by the program
        self._guarded = b""
        self._resize()
        signal.signal(signal.SIGWINCH, lambda *_: self._resize())

    @contextmanager
    def attached(self, on_hang_up: Callable[[], None]) -> Iterator[None]:
        """Give the terminal to the program, and get it back as it was."""
        self._guardian = subprocess.Popen(
            ["/bin/sh", "-c", _GUARDIAN],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=_SCREEN,
            bufsize=0,
            start_new_session=True,
        )
        over, end = os.pipe()
        thread = threading.Thread(target=self._pump, args=(over, on_hang_up), daemon=True)
        with self._guardian:
            assert self._guardian.stdout
            self._guardian.stdout.readline()
            self._take()
            thread.start()
            try:
                yield
            finally:
                os.close(end)
                thread.join()
                os.close(over)
                with suppress(OSError, termios.error):  # the terminal may have gone
                    self._give_back()

    def _pump(self, over: int, on_hang_up: Callable[[], None]) -> None:
        try:
            while True:
                # A long paste waits here, or the program and we could each block on the other.
                waiting = [self._outer] if self._typed else []
                ready, room, _ = select.select([_KEYS, self._outer, over], waiting, [])
                if self._outer in ready:
                    self._show(self._escapes.passed(os.read(self._outer, _CHUNK)))
                    self._guard(self._escapes.undo)
                elif over in ready:
                    return self._outlast_burst()
                if _KEYS in ready:
                    self._read_keys()
                if self._typed and (room or not waiting):
                    with suppress(BlockingIOError):
                        self._typed = self._typed[os.write(self._outer, self._typed) :]
        except (OSError, EOFError, termios.error):
            on_hang_up()

    def _read_keys(self) -> None:
        if not (keys := os.read(_KEYS, _CHUNK)):
            raise EOFError
        if CTRL_C.search(keys):
            self._burst_ends = time.monotonic() + _BURST_SECONDS
        keys, suspends = self._keys.sift(keys)
        self._typed += keys
        if suspends:
            self._suspend()

    def _outlast_burst(self) -> None:
        """One Ctrl-C more than the program needed must not stop the tests that follow."""
        while (left := self._burst_ends - time.monotonic()) > 0:
            if select.select([_KEYS], [], [], left)[0]:
                self._read_keys()

    def _suspend(self) -> None:
        """In the box there is no shell to go back to, so it is we who stop."""
        self._give_back()
        suspension.suspend()
        self._take()
        self._show(self._escapes.redo)
        rows, columns = termios.tcgetwinsize(_SCREEN)
        termios.tcsetwinsize(self._outer, (rows, max(columns - 1, 1)))
        time.sleep(_REDRAW_SECONDS)
        self._resize()

    def _take(self) -> None:
        self._guard(self._escapes.undo)
        tty.setraw(_KEYS, termios.TCSADRAIN)

    def _give_back(self) -> None:
        self._guard(b"")
        self._show(self._escapes.undo)
        termios.tcsetattr(_KEYS, termios.TCSADRAIN, self._usual)

    def _guard(self, undo: bytes) -> None:
        if undo != self._guarded and self._guardian.stdin:
            self._guarded = undo
            with suppress(BrokenPipeError):
                self._guardian.stdin.write(undo + b"\n")

    def _show(self, output: bytes) -> None:
        while output:
            select.select([], [_SCREEN], [])
            with suppress(BlockingIOError):
                output = output[os.write(_SCREEN, output) :]

    def _resize(self) -> None:
        with suppress(OSError):
            size = fcntl.ioctl(_SCREEN, termios.TIOCGWINSZ, bytes(8))
            fcntl.ioctl(self._outer, termios.TIOCSWINSZ, size)
