"""A command of the user's that prints a key. It runs outside the box, and again when its key has aged."""

import subprocess
import threading
import time
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from onrecord import text
from onrecord.agents.endpoint import checked_key
from onrecord.errors import Unavailable

LIFETIME = 300.0  # seconds, in both programs unless their settings say otherwise
_PATIENCE = 120  # seconds; it may wait for a password manager

_printed: dict[object, tuple[str, float]] = {}  # a command -> its key, and when that was printed
_lock = threading.Lock()


class KeyCommand(Struct, frozen=True, kw_only=True):
    setting: str  # the one that names it
    command: str | tuple[str, ...]  # a line for the shell, or a program and its arguments
    folder: Path
    env: Mapping[str, str]
    lifetime: float = LIFETIME

    def key(self) -> str:
        with _lock:
            which = (self.command, self.folder)
            known = _printed.get(which)
            if known is None or time.monotonic() - known[1] > self.lifetime:
                known = _printed[which] = self._run(), time.monotonic()
            return known[0]

    def _run(self) -> str:
        try:
            done = subprocess.run(
                self.command,
                shell=isinstance(self.command, str),
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_PATIENCE,
            )
        except subprocess.TimeoutExpired:
            raise self._failure(f"did not end within {_PATIENCE} seconds") from None
        except (OSError, ValueError) as error:
            raise self._failure(f"cannot be started ({error})") from None
        key = text.decode(done.stdout).strip()
        if done.returncode or not key:  # what it said is left out, since that may hold the key
            raise self._failure(f"gave no key, and ended with status {done.returncode}")
        return checked_key(f"What {self.setting} printed", key)

    def _failure(self, what: str) -> Unavailable:
        return Unavailable(f"The command in {self.setting} {what}.", "Run it yourself to see why.")
