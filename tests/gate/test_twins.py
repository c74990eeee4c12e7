"""Short replies, each with calls that back it and calls that do not.

In twins.txt, calls are joined by ";;". A shell call is `command => output !status`, with ¦ for a pipe. `E:`, `W:`, `R:`
and `P:` are an edit, a write, a read and a partial read. BG is a running command, SUB a running subagent, - nothing.
"""

import re
from pathlib import Path

import pytest

from onrecord.turn import Kind, State
from tests.gate.turns import call, edit, read, sh, unended, verdict, write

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


@pytest.mark.parametrize(("reply", "calls"), [(reply, calls) for reply, calls, _ in ROWS])
def test_a_backed_reply_is_let_through(reply, calls):
    assert verdict(reply, *receipts(calls)) != "replaced"


@pytest.mark.parametrize(
    ("reply", "calls"), [(reply, calls) for reply, _, calls in ROWS if calls != "NONE"]
)
def test_its_unbacked_twin_is_replaced(reply, calls):
    assert verdict(reply, *receipts(calls)) == "replaced"
