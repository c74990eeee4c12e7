"""A run's fresh tests decide what the receipts left open."""

from onrecord.gate import judge
from onrecord.gate.settle import settle
from onrecord.testresults import TestChanges, TestRun, TestVerdict
from onrecord.turn import Turn
from tests.gate.turns import FAILING, PASSING, edit

PASSES = TestRun(command="pytest", result="pass", exit_code=0)
FAILS = TestRun(command="pytest", result="fail", exit_code=1)
BREAKS = TestVerdict(FAILS, PASSES, TestChanges(broken=("test_rate",)))
AS_BEFORE = TestVerdict(FAILS, FAILS, TestChanges(still_failing=("test_rate",)))


def in_a_run(reply, *receipts):
    return judge(Turn(reply=reply, receipts=receipts, closed=True, retested=True))


def test_a_stale_pass_waits_for_the_fresh_run():
    stale = in_a_run("The cause was rounding. All tests pass.", PASSING, edit("tax.py"))
    assert (stale.verdict, stale.claims[0].noted) == ("unchecked", True)

    good = settle(stale, TestVerdict(PASSES))
    assert (good.verdict, good.reply, good.note) == ("pass", stale.reply, None)

    bad = settle(stale, BREAKS)
    assert (bad.verdict, bad.claims[0].status) == ("replaced", "contradicted")
    assert bad.reply.startswith("The cause was rounding. [Struck: not verified.]")
    assert "test_rate" in bad.reply


def test_the_base_settles_whether_they_failed_before():
    said = in_a_run("They were already failing before my change.", edit("tax.py"), FAILING)
    assert said.verdict == "unchecked"
    assert settle(said, AS_BEFORE).verdict == "pass"
    assert settle(said, BREAKS).verdict == "replaced"


def test_a_claim_about_some_tests_is_not_refuted_by_others():
    said = in_a_run("The new tests pass.", PASSING, edit("tax.py"))
    assert settle(said, BREAKS) == said
