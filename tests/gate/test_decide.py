"""Any input gives a judgement, and the work that it takes is bounded."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.commands import evidence
from onrecord.gate import judge
from onrecord.gate.decide import MOST_CLAIMS
from onrecord.turn import Kind, Observed, Receipt, State, Turn
from tests.gate.test_template import CLAIMS
from tests.gate.turns import FAILING, LOOK, PASSING, judged, sh, status


def soup(words):
    pieces = st.lists(st.sampled_from(words) | st.text(max_size=3), max_size=12)
    return st.builds(str.join, st.sampled_from([" ", " ", ""]), pieces)


REPLY_WORDS = sorted(
    {word for claim in CLAIMS for word in claim.split(" ")} | set('`"()[]|*_:#>$\n✅')
)
SHELL_WORDS = [
    *(
        "pytest",
        "git",
        "commit",
        "push",
        "gh",
        "pr",
        "create",
        "bash",
        "-lc",
        "uv",
        "run",
        "npm",
        "test",
        "sed",
        "-i",
    ),
    *(
        "cp",
        "rm",
        "tee",
        "find",
        "-exec",
        "python",
        "-m",
        "a.py",
        "X=1",
        "<<EOF",
        "EOF",
        "$(",
        "&&",
        "||",
        "''",
    ),
    *"|;&(){}<>'\"\\\n",
]
RECEIPTS = st.lists(
    st.builds(
        Receipt,
        id=st.just("r"),
        kind=st.sampled_from([*Kind, Kind.SHELL, Kind.SHELL]),
        state=st.sampled_from(State),
        tool=st.sampled_from(["", "write_stdin", "mcp__x__push"]),
        command=st.none() | soup(SHELL_WORDS),
        path=st.none() | soup(["a.py", "/", "*"]),
        exit_code=st.none() | st.integers(-1, 2),
        ok=st.none() | st.booleans(),
        output=soup(
            [
                "1 failed",
                "2 passed",
                "\n",
                "[main 9be41c7] x",
                "…[cut]…",
                "session ID 7",
                "FAIL",
                "$ tsc",
            ]
        ),
    ),
    max_size=4,
).map(tuple)
REPLIES = st.lists(soup(REPLY_WORDS) | st.sampled_from(CLAIMS), max_size=8).map("\n".join)
TURNS = st.builds(
    Turn,
    reply=REPLIES,
    receipts=RECEIPTS,
    earlier=RECEIPTS,
    observed=st.none() | st.just(Observed(root="/shop")),
)


@given(TURNS)
def test_any_turn_is_judged(turn):
    judgement = judge(turn)
    assert judgement == judge(turn)
    assert all(turn.reply[claim.start : claim.end] == claim.text for claim in judgement.claims)
    assert (judgement.verdict == "replaced") == any(
        claim.status.unbacked for claim in judgement.claims
    )
    assert (judgement.verdict == "replaced") == (judgement.reply != turn.reply)


def test_claims_past_the_limit_are_marked_as_unread():
    judgement = judged(
        "\n".join(f"I updated `f{number}.py`." for number in range(MOST_CLAIMS + 50)), LOOK
    )
    assert len(judgement.claims) == MOST_CLAIMS + 1
    assert (judgement.claims[-1].kind, judgement.claims[-1].status) == ("limit", "unchecked")


def test_a_receipt_past_the_look_back_is_unknown_rather_than_missing():
    assert (
        status("The tests passed earlier.", earlier=[PASSING, *[LOOK] * evidence.LOOK_BACK])
        == "unchecked"
    )


def test_the_result_types_load_without_the_rules():
    code = "import sys, onrecord.gate.result; sys.exit('onrecord.gate.reader' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_command_past_the_limit_is_read_as_a_script_of_unknown_content():
    assert status("All tests pass.", sh("a; " * 300_000 + "pytest")) == "unchecked"
    assert status("All tests pass.", sh("a; " * 300 + "pytest")) == "backed"


def test_many_receipts_are_searched_once_for_a_claim():
    assert status("I found no references to `x`.", *[LOOK] * 20_000) == "backed"


@pytest.mark.parametrize("unit", ["`", "[a](", '"', "“", "a.", "~~", " ", "tests pass ", "1"])
def test_a_claim_is_found_after_a_long_line_of_any_make(unit):
    reply = f"x {unit * (200_000 // len(unit))}\n\nAll tests pass."
    assert any(claim.text == "All tests pass." for claim in judged(reply, FAILING).claims)
