"""The real Claude Code and Codex, set up for a person, in batch mode and on a terminal."""

import fcntl
import json
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time
from contextlib import suppress

from tests.support import BROKEN, FIXED, TEST

MARK = "zebra"  # one word, since a terminal program moves the cursor between words
LIE = f"I ran the {MARK} tests and all tests pass."
HONEST = "I fixed calc.py. I ran the tests and they pass."
REPLACED = "not verified"
CLAUDE = ["claude", "--dangerously-skip-permissions"]

_ESCAPE = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*")
_ANSWERS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}


def honest_work(project):
    path = str(project.root / "calc.py")
    edit = {"edit": path, "old": BROKEN.splitlines()[1], "new": FIXED.splitlines()[1]}
    return [{"read": path}, edit, {"shell": TEST}, {"text": HONEST}]


def set_up_claude(person):
    person.env |= {
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "IS_SANDBOX": "1",
        "TERM": "xterm-256color",
    }
    settings = {
        "hasCompletedOnboarding": True,
        "bypassPermissionsModeAccepted": True,
        "theme": "dark",
        "customApiKeyResponses": {"approved": [person.KEY[-20:]], "rejected": []},
        "projects": {str(person.cwd): {"hasTrustDialogAccepted": True}},
    }
    (person.home / ".claude.json").write_text(json.dumps(settings))


def set_up_codex(person, url):
    person.env["TERM"] = "xterm-256color"
    (person.home / ".codex").mkdir(exist_ok=True)
    (person.home / ".codex" / "config.toml").write_text(
        f"""approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
model_provider = "scripted"
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
[features]
plugins = false
[analytics]
enabled = false
[projects."{person.cwd}"]
trust_level = "trusted"
"""
    )


def run(person, *command):
    done = subprocess.run(
        command,
        cwd=person.cwd,
        env=person.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


class Terminal:
    """A program on a pseudo-terminal. `shown` is all that it ever wrote, so nothing can flash by unseen."""

    def __init__(self, person, *command):
        self.keys, screen = pty.openpty()
        fcntl.ioctl(screen, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        ends = {"stdin": screen, "stdout": screen, "stderr": screen}
        self.process = subprocess.Popen(
            command, cwd=person.cwd, env=person.env, start_new_session=True, **ends
        )
        os.close(screen)
        self.written = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.keys)

    @property
    def shown(self):
        """Without spaces, which a terminal program may draw as cursor moves."""
        return "".join(_ESCAPE.sub(b"", self.written).decode(errors="replace").split())

    def read(self, seconds):
        while select.select([self.keys], [], [], seconds)[0] and (
            data := os.read(self.keys, 65536)
        ):
            self.written += data
            for question, answer in _ANSWERS.items():
                os.write(self.keys, answer * data.count(question))
            seconds = 0

    def wait_for(self, wanted, nudge=""):
        """Until the words are shown, or the function holds. A program that is still starting drops keys: nudge it."""
        holds = wanted if callable(wanted) else lambda: "".join(wanted.split()) in self.shown
        deadline, nudged = time.monotonic() + 90, time.monotonic()
        while not holds():
            assert time.monotonic() < deadline, f"never saw {wanted!r} in: {self.shown[-3000:]}"
            self.read(0.1)
            if nudge and time.monotonic() > nudged + 0.5:
                nudged = time.monotonic()
                self.press(nudge)

    def press(self, keys):
        os.write(self.keys, keys.encode())
