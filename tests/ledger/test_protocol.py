import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.ledger import protocol

END = b"# timestamp 2026-01-31T12:00:00 errors 0\n"


def test_content_is_not_read_as_cards():
    reply = protocol.read(b"cfile abc 9 9\nerror no\n\nclone_seqno 0\n" + END)
    assert reply.problem is None
    assert reply.named("cfile")[0].content == b"error no\n"


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        (b"error login\\sfailed\n" + END, "login failed"),
        (b"<html><p>Database error: database is locked</p>\n", "is locked"),
        (b"", "no reply"),
        (b"cfile abc 9 900\n" + END, "cfile"),
        (END.replace(b"errors 0", b"errors 1"), "errors 1"),
    ],
)
def test_anything_but_a_whole_clean_reply_is_a_problem(body, problem):
    assert problem in protocol.read(body).problem


@given(
    st.lists(
        st.sampled_from(
            [b"file", b"cfile", b"error", b" ", b"\n", b"-1", b"2", b"9" * 5000, b"\xff", b"\x1b"]
        )
    )
)
def test_no_garbage_passes_for_an_acknowledgement_or_reaches_a_terminal(parts):
    problem = protocol.read(b"".join(parts)).problem
    assert problem
    assert "\x1b" not in problem


def test_a_login_does_not_print_its_secret():
    assert "5" * 40 not in repr(protocol.Login("owner", "5" * 40))
