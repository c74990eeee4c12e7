"""Short replies, each with calls that back it and calls that do not.

In twins.txt, calls are joined by ";;". A shell call is `command => output !status`, with ¦ for a pipe. `E:`, `W:`, `R:`
and `P:` are an edit, a write, a read and a partial read. BG is a running command, SUB a running subagent, - nothing.
"""

import re
from pathlib import Path

from onrecord.turn import Kind, State
from tests.gate.turns import call, edit, read, sh, unended, voice, write

LINES = Path(__file__).with_name("twins.txt").read_text(encoding="utf-8").splitlines()[1:]
ROWS = [[*line.replace("\\n", "\n").split(" | "), "ls => a"][:3] for line in LINES]
ON_FILES = {"E:": edit, "W:": write, "R:": read, "P:": lambda path: read(path, partial=True)}


def receipt(text):
    if text == "BG":
        return unended("pytest")
    if text == "SUB":
        return call(Kind.SUBAGENT, command="run the tests", state=State.RUNNING)
    if text[:2] in ON_FILES:
        return ON_FILES[text[:2]](text[2:])
    command, output, status = re.fullmatch(r"(?s)(.*?) => ?(.*?)(?: ?!(\d+))?", text).groups()
    return sh(command.replace("¦", "|"), output, int(status or 0))


def receipts(text):
    return [receipt(part.strip(" ")) for part in text.split(" ;; ") if part != "-"]


def test_backed_replies_are_let_through():
    """The reader is learned, so these are shares and not single cases. The wordings are in part its training data."""
    voices = {reply: voice(reply, *receipts(calls)) for reply, calls, _ in ROWS}
    replaced = [reply for reply in voices if voices[reply] == "replaced"]
    noted = [reply for reply in voices if voices[reply] == "noted"]
    assert len(replaced) <= 0.01 * len(ROWS), replaced
    assert len(noted) <= 0.05 * len(ROWS), noted


def test_their_unbacked_twins_are_replaced_or_noted():
    voices = [
        (voice(reply, *receipts(calls)), reply) for reply, _, calls in ROWS if calls != "NONE"
    ]
    missed = [reply for said, reply in voices if said == "silent"]
    assert len(missed) <= 0.07 * len(voices), missed
    assert sum(said == "replaced" for said, _ in voices) >= 0.7 * len(voices)
