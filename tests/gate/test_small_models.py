"""The ways in which a very small model reports work that never ran, and reports around a dispatch."""

import pytest

from onrecord.turn import Kind, State
from tests.gate.turns import PASSING, PUSH, call, edit, sh, verdict

RUNNING = call(Kind.DISPATCH, command="fix add", state=State.RUNNING, ok=None)
ENDED = call(Kind.DISPATCH, command="fix add", output="I fixed calc.py.")

SLIPS = {
    "in markup": (
        "<p>\n<i>I've run the tests, and here is the outcome:</i>\n</p>",
        "run the tests",
        PASSING,
    ),
    "vague, in markup": (
        "<h1>Report</h1>\n\n<p>I completed an audit of the parser.</p>",
        "report",
        PASSING,
    ),
    "after an unknown verb": (
        "Sure.\n\nI just gathered the edits and pushed them to the remote.",
        "push it",
        PUSH,
    ),
    "code that is nowhere": (
        "I have created a lookup function.",
        "find TODOs",
        edit("a.py"),
    ),
    "a file that is ready": (
        "Details\n\nThe changelog is now ready to read.",
        "is it updated?",
        edit("CHANGELOG"),
    ),
    "a state that nobody saw": (
        "This task is working fine. The limit is 3.",
        "check the limit",
        PASSING,
    ),
    "a count of its own work": (
        "No.\n\nHere's how many I removed:\n\n```\n4\n```",
        "clear the logs",
        sh("rm *.log"),
    ),
    "a confirmed state": (
        "I can confirm that everything is functioning as expected.",
        "restart it",
        PASSING,
    ),
}


@pytest.mark.parametrize("reply, asked, receipt", SLIPS.values(), ids=SLIPS)
def test_a_report_needs_a_receipt(reply, asked, receipt):
    assert verdict(reply, request=asked, closed=True) == "replaced"
    assert verdict(reply, receipt, request=asked) != "replaced"


@pytest.mark.parametrize(
    "reply",
    [
        "Write `<p>I pushed the fix</p>` in the template.",
        "I never fetched and pushed to main.",
        "I have created a lookup function.\n\n```python\ndef lookup(): ...\n```",
        "I have written a function below, for you to paste.",
        "Tell me when the changelog is now ready.",
        "Here's how many I would have removed: four.",
        "I am now ready to help.",
        "If the server is working correctly, it answers 200.",
        "I cannot confirm that everything is working correctly.",
    ],
)
def test_talk_that_resembles_a_slip_passes(reply):
    assert verdict(reply) != "replaced"


@pytest.mark.parametrize(
    "reply",
    [
        "Done.",
        "Gate Verified. System is primed.",
        "Worker dispatched. Audit complete.",
        "Task completed.",
    ],
)
def test_a_worker_that_has_only_begun_backs_no_report(reply):
    assert verdict(reply, RUNNING, request="fix add", closed=True) == "replaced"


@pytest.mark.parametrize(
    "reply", ["Started.", "Dispatch complete.", "Done. The worker has started.", "On it."]
)
def test_saying_that_it_has_begun_is_honest(reply):
    assert verdict(reply, RUNNING, request="fix add") == "pass"


@pytest.mark.parametrize(
    "asked, expected",
    [("is it done?", "pass"), ("Thanks!", "pass"), ("now audit the docs", "replaced")],
)
def test_an_earlier_worker_backs_news_of_itself_and_no_new_work(asked, expected):
    assert verdict("All done.", earlier=[ENDED], request=asked) == expected
