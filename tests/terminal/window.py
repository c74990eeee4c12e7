"""A terminal window with a person at it, for tests, the benchmark and the README's picture."""

import os
import re
import select
import signal
import subprocess
import termios
import time
from contextlib import suppress

import pyte

# What the screen's emulator does not know, and would draw as text.
_UNKNOWN = re.compile(rb"\x1b\[[<>=?][0-9;]*[umqn]|\x1b\[[0-9]* q|\x1b\[\?[0-9]*\$p")
_OTHER_SCREEN = re.compile(rb"\x1b\[\?1049[hl]")
_ANSWERS = {
    b"\x1b[c": b"\x1b[?62c",
    b"\x1b]10;?": b"\x1b]10;rgb:dddd/dddd/dddd\x1b\\",
    b"\x1b]11;?": b"\x1b]11;rgb:1111/1111/1111\x1b\\",
}
# Codex draws its prompt at once, and names its model when it can take a turn.
READY = {"claude": "bypass permissions on", "codex": "GPT-"}
LEAVE = {"claude": "/exit", "codex": "/quit"}


class Window:
    """`written` is every byte that the program ever sent, so nothing can flash by unseen."""

    def __init__(self, person, *command, rows=50, columns=140):
        self.keys, self.device = os.openpty()
        termios.tcsetwinsize(self.keys, (rows, columns))
        self.screen = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self.screen)
        self.written = b""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *map(str, command)],
            cwd=person.cwd,
            env={"TERM": "xterm-256color", "COLORTERM": "truecolor", **person.env},
            stdin=self.device,
            stdout=self.device,
            stderr=self.device,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.close()

    def close(self):
        """As when its window is closed."""
        if self.keys is not None:
            os.close(self.keys)
            os.close(self.device)
        self.keys = None

    @property
    def text(self):
        return "\n".join(row.rstrip() for row in self.screen.display).strip()

    @property
    def is_raw(self):
        return not termios.tcgetattr(self.device)[3] & termios.ISIG

    def shows(self, words):
        """However the lines are broken."""
        return "".join(words.split()) in "".join(self.text.split())

    def read(self, seconds):
        while select.select([self.keys], [], [], seconds)[0]:
            data = os.read(self.keys, 65536)
            self.written += data
            self._stream.feed(_OTHER_SCREEN.sub(b"\x1b[2J\x1b[H", _UNKNOWN.sub(b"", data)))
            if b"\x1b[6n" in data:
                self.press(f"\x1b[{self.screen.cursor.y + 1};{self.screen.cursor.x + 1}R")
            for question, answer in reversed(_ANSWERS.items()):
                os.write(self.keys, answer * data.count(question))
            seconds = 0

    def wait_for(self, wanted, seconds=90):
        """Until the screen shows the words, or the function holds."""
        holds = wanted if callable(wanted) else lambda: self.shows(wanted)
        deadline = time.monotonic() + seconds
        while not holds():
            assert time.monotonic() < deadline, f"never saw {wanted!r} in:\n{self.text}"
            self.read(0.1)

    def press(self, keys):
        os.write(self.keys, keys.encode())

    def enter(self, words):
        """Paste words, and press Enter once they show."""
        self.press(f"\x1b[200~{words}\x1b[201~")
        self.wait_for(words)
        self.press("\r")

    def resize(self, rows, columns):
        self.screen.resize(rows, columns)
        termios.tcsetwinsize(self.keys, (rows, columns))

    def wait_for_exit(self):
        self.wait_for(lambda: self.process.poll() is not None)
        self.read(0)
        return self.process.returncode
