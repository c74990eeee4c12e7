from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.agents.terminal.escapes import Escapes

ORDINARY = "\x1b[1;31mred £ ✓\x1b[0m\r\n\x1b]0;title £\x07\x1b]8;;https://a.example\x1b\\\x1b7\x1b(B".encode()
CLIPBOARD = [
    b"\x1b]52;c;aGk=\x07",
    b"\x1b]052;c;aGk=\x1b\\",
    b"\x1b\x00]52;c;aGk=\x07",
    b"\x1b\x1b]52;c;\x07]52;c;aGk=\x07",
    b"\x1bPtmux;\x1b\x1b]52;c;aGk=\x07\x1b\\",
    b"\x1b]1337;Copy=:aGk=\x07",
    b"\xc2\x9d52;c;aGk=\x07",
    b"\x1b]0;title\xc2\x9c\xc2\x9d52;c;aGk=\x07",
]


def in_pieces(output, cuts):
    escapes, edges = Escapes(), [0, *sorted(cuts), len(output)]
    return b"".join(escapes.passed(output[a:b]) for a, b in pairwise(edges))


@given(st.lists(st.integers(0, len(ORDINARY))))
def test_ordinary_output_passes_however_it_is_cut(cuts):
    assert in_pieces(ORDINARY, cuts) == ORDINARY


@pytest.mark.parametrize("attempt", CLIPBOARD)
def test_nothing_reaches_the_clipboard(attempt):
    for cut in range(len(attempt)):
        shown = in_pieces(attempt + b"after", [cut])
        assert b"\x1b" not in shown and b"\xc2" not in shown and shown.endswith(b"after")


def test_only_the_modes_that_are_still_set_are_undone():
    escapes = Escapes()
    escapes.passed(b"\x1b[?1049h\x1b[?25l\x1b[?1000;2004h\x1b[>1u\x1b[>4;2m\x1b[?1000l")
    assert escapes.undo.startswith(b"\x1b[>4m\x1b[<u\x1b[?2004l\x1b[?25h\x1b[?1049l")
    assert escapes.redo == b"\x1b[?1049h\x1b[?25l\x1b[?2004h\x1b[>1u\x1b[>4;2m"
    escapes.passed(escapes.undo)
    assert escapes.redo == b""
