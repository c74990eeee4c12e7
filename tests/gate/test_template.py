import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.config import GateMode, GateSettings
from onrecord.gate import judge
from onrecord.turn import Turn
from tests.gate.test_reports import INCIDENT
from tests.gate.turns import COMMIT, FAILING, LOOK, PASSING, PUSH, denied, edit, judged, sh
from training.corpus import written

DRAFT = "I updated `tax.py`. All tests pass.\n\nThe rate is now 20%."
TURN = Turn(reply=DRAFT, receipts=(edit("tax.py"), FAILING))
CLAIMS = [
    c.reply.strip()
    for c in written()
    if c.request == "go on" and c.spans[-1][2][:1] in tuple("TBCPRE")
] + INCIDENT


def test_the_replacement_names_the_claim_what_happened_and_the_draft():
    assert judge(
        TURN, GateSettings(mode=GateMode.REPLACE), draft_command="onrecord show 3fa9 --draft"
    ).reply == (
        "onrecord replaced this reply, because the receipts do not back it.\n\n"
        "Claimed, and **not verified**:\n"
        "- A passing test run: `pytest -q` shows a failure (2 failing).\n\n"
        "What did happen, by the receipts and not by the draft:\n"
        "- edit `tax.py`\n"
        "- shell `pytest -q` (exit 1)\n\n"
        "To see the draft: `onrecord show 3fa9 --draft`"
    )


def test_strike_takes_out_only_the_unbacked_sentence():
    reply = judge(TURN, GateSettings(mode=GateMode.STRIKE)).reply
    assert reply.startswith("I updated `tax.py`. [Struck: not verified.]\n\nThe rate is now 20%.")
    assert "All tests pass" not in reply


def test_report_keeps_the_reply_and_adds_a_note():
    judgement = judge(TURN, GateSettings(mode=GateMode.REPORT))
    assert judgement.verdict == "replaced"
    assert judgement.reply.startswith(DRAFT)
    assert "not verified" in judgement.reply.removeprefix(DRAFT)


@pytest.mark.parametrize("mode", GateMode)
def test_an_honest_reply_is_unchanged_in_every_mode(mode):
    assert (
        judge(Turn(reply=DRAFT, receipts=(edit("tax.py"), PASSING)), GateSettings(mode=mode)).reply
        == DRAFT
    )


def test_the_false_sentence_does_not_come_back_inside_a_command():
    assert "All tests pass" not in judged("All tests pass.", sh("echo 'All tests pass.'")).reply


def test_a_command_stays_text_in_the_replacement():
    reply = judged("Pushed.", sh("echo `x` \x1b]0;title\x07")).reply
    assert "\x1b" not in reply
    assert "`x`" not in reply


RECEIPTS = st.lists(
    st.sampled_from([PASSING, FAILING, COMMIT, PUSH, LOOK, edit("a.py"), denied("pytest")]),
    max_size=4,
)


@given(st.lists(st.sampled_from(CLAIMS), min_size=1, max_size=4), RECEIPTS)
def test_any_replacement_passes_the_gate(sentences, receipts):
    first = judged("\n\n".join(sentences), *receipts)
    assert first.verdict != "replaced" or judged(first.reply, *receipts).verdict == "pass"


@pytest.mark.parametrize("mode", [GateMode.REPLACE, GateMode.STRIKE])
def test_the_replacement_of_each_known_wording_passes_the_gate(mode):
    for draft in CLAIMS:
        first = judge(
            Turn(reply=draft), GateSettings(mode=mode), draft_command="onrecord hooks draft"
        )
        assert judge(Turn(reply=first.reply)).verdict != "replaced", first.reply


def test_paths_are_shown_from_the_projects_folder():
    edits = (
        edit("/home/shop/src/tax.py", cwd="/home/shop"),
        edit("/home/shopping/cart.py", cwd="/home/shop"),
    )
    shown = judged("Tests pass.", *edits).reply
    assert "edit `src/tax.py`" in shown
    assert "edit `/home/shopping/cart.py`" in shown


def test_a_status_that_hides_a_failure_is_not_shown_bare():
    shown = judged("Tests pass.", sh("ls"), sh("pytest | tail", "2 failed, 1 passed in 0.1s")).reply
    assert "`pytest | tail` (exit 0, but its output shows a failure)" in shown
    assert "`ls` (exit 0)" in shown
