"""Ctrl-Z and Ctrl-C in a terminal session, with no agent program."""

import sys

import pytest

from onrecord.agents.terminal.keys import Keys
from tests.terminal.window import Window

RELAYING = """
import os, signal, sys, time, tty
from pathlib import Path
from onrecord.agents.terminal.relay import Relay
from onrecord.ledger import files

relay = Relay()
signal.signal(signal.SIGINT, lambda *_: print("interrupted"))
tty.setraw(relay.inner)
with relay.attached(print):
    with files.locked(Path.cwd()):
        os.write(relay.inner, b"holding")
        time.sleep(float(sys.argv[1]))
    while os.read(relay.inner, 1) != b"\\x03":
        os.write(relay.inner, b"typed")
    os.write(relay.inner, b"leaving")
print("left")
input()
"""


@pytest.mark.parametrize(
    ("pieces", "passed", "suspends"),
    [
        ([b"\x1a"], b"", True),
        ([b"ab\x1b[122;5u"], b"ab", True),
        ([b"z\x1b[122u"], b"z\x1b[122u", False),
        ([b"\x1b[200~a", b"\x1a", b"\x1b[201~"], b"\x1b[200~a\x1a\x1b[201~", False),
        ([b"\x1b[200~a\x1b[2", b"01~", b"\x1a"], b"\x1b[200~a\x1b[201~", True),
    ],
)
def test_ctrl_z_is_taken_from_among_keys_and_left_in_a_paste(pieces, passed, suspends):
    kept, pressed = zip(*map(Keys().sift, pieces), strict=True)
    assert (b"".join(kept), any(pressed)) == (passed, suspends)


@pytest.fixture
def shell(person, tmp_path):
    (tmp_path / "relaying.py").write_text(RELAYING)
    person.env |= {"PS1": "shell$ ", "RELAYING": f"{sys.executable} {tmp_path / 'relaying.py'}"}
    with Window(person, "bash", "--norc", "-i") as window:
        yield window


@pytest.mark.system
def test_ctrl_z_stops_the_whole_job_and_leaves_the_ledger_unlocked(shell):
    shell.press("sh -c '$RELAYING 1; true'\r")
    shell.wait_for("holding")
    shell.press("\x1a")
    shell.wait_for("Stopped")
    shell.press("flock -n . true; echo status $?; fg\r")
    shell.wait_for("status 0", seconds=20)
    shell.wait_for(lambda: shell.is_raw)
    shell.press("a")
    shell.wait_for("typed")


@pytest.mark.system
def test_a_spare_ctrl_c_stops_nothing_and_a_later_one_does(shell):
    shell.press("$RELAYING 0\r")
    shell.wait_for("holding")
    shell.press("\x03")
    shell.wait_for("leaving")
    shell.press("\x03")
    shell.wait_for("left")
    assert not shell.shows("interrupted")
    shell.press("\x03")
    shell.wait_for("interrupted")
