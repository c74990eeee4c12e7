import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord import text


@given(st.text(st.characters(max_codepoint=0x2100)))
def test_printable_text_holds_no_control_but_tab_and_newline(written):
    shown = text.printable("\x1b]0;title\x07\x1b[2J\x9b" + written)
    assert not [
        mark for mark in shown if (mark < " " and mark not in "\t\n") or "\x7f" <= mark <= "\x9f"
    ]


def test_ordinary_text_is_left_alone():
    assert text.printable("naïve\t日本語 <b>\n") == "naïve\t日本語 <b>\n"


def test_a_cut_keeps_both_ends_and_says_so():
    assert text.cut("a" * 50 + "b" * 50, 27) == "a" * 10 + text.CUT + "b" * 10
    assert text.cut("short", 27) == "short"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, end):
    assert text.decode(f"naïve{end}日本語{end}".encode(encoding)) == "naïve\n日本語\n"


def test_a_bad_byte_spoils_only_itself():
    assert text.decode("é".encode() + b"\xe9") == "é\ufffd"
