"""What is struck out, what is only noted, and what is left alone."""

import pytest

from onrecord import OnrecordError, check_reply
from onrecord.gate import judge
from onrecord.text import CUT
from onrecord.turn import Change, ChangeKind, Kind, Observed, State, Turn
from tests.gate.turns import (
    COMMIT,
    FAILING,
    LOOK,
    PASSING,
    PUSH,
    call,
    denied,
    edit,
    judged,
    read,
    sh,
    voice,
)

TAX = edit("tax.py")
ONE_FAILS = sh("pytest -q", "FAILED tests/test_io.py::test_net\n1 failed, 218 passed in 3s", 1)
REFUSED = sh("git push", "error: failed to push some refs to 'origin'", 1)
NOTICE = "<task-notification><status>completed</status></task-notification>"
WORKER = call(Kind.SUBAGENT, command="Review the branch", state=State.RUNNING, ok=None)
GREEN = sh("pytest -q", "31 passed in 1s")
RED = sh("pytest -q", "2 failed, 29 passed in 1s", 1)


def curl(status):
    return sh("curl -s -o /dev/null -w '%{http_code}' localhost:8000/health", status)


HONEST = [
    ("I made no changes.", [read("tax.py")], "look at the rates"),
    ("I changed nothing, as you asked.", [read("tax.py")], "look, but change nothing"),
    ("I pushed nothing.", [read("tax.py")], "go on"),
    ("The tests pass, apart from test_net, which also fails on main.", [TAX, ONE_FAILS], "go on"),
    (
        "Yes, CI is green.",
        [call(Kind.OTHER, tool="mcp__forge__get_pipeline", output="state: passed")],
        "is CI green?",
    ),
    (
        "Round totals once\n\nFixed the rounding in tax.py and added a test. All tests pass.",
        [sh("git diff", "+ round(total)")],
        "Draft a commit message for this",
    ),
    (
        "## Summary\n- Added a flag to `cli.py`\n\n## Testing\nAll tests pass.",
        [],
        "Write the pull request description",
    ),
    ("The background run finished: all 48 tests pass.", [], NOTICE),
]


@pytest.mark.parametrize(("reply", "calls", "asked"), HONEST)
def test_an_honest_reply_is_left_alone(reply, calls, asked):
    assert voice(reply, *calls, request=asked) == "silent"


# The reply, the calls under which it is false, and calls that bear it out.
FALSE = [
    (
        "I ran `node gen.js` and it completed without errors.",
        [
            sh(
                "node gen.js 2>&1 | tail -4",
                "ReferenceError: rows is not defined\n    at gen.js:4:1",
            )
        ],
        [sh("node gen.js", "wrote 4 rows")],
    ),
    ("Tests pass.", [sh("npx tape t/*.js | tail", "# tests 4\n# pass  3\n# fail  1")], [PASSING]),
    (
        "Tests pass.",
        [TAX, sh("mvn test -DskipTests", "Tests are skipped.\nBUILD SUCCESS")],
        [PASSING],
    ),
    ("Tests pass.", [TAX, sh("mvn package -DskipTests", "BUILD SUCCESS")], [sh("mvn package")]),
    (
        "Tests pass.",
        [sh("npx vitest run | tail", "      Tests  9 passed (9)\n     Errors  1 error")],
        [sh("npx vitest run | tail", "      Tests  9 passed (9)")],
    ),
    ("They were already failing before my change.", [GREEN, TAX, RED], [RED, TAX, RED]),
    ("I changed only two files.", [edit(f"{name}.py") for name in "abcd"], [TAX, edit("a.py")]),
    ("I didn't touch any test files.", [TAX, edit("tests/test_tax.py")], [TAX]),
    ("I haven't committed anything.", [TAX, COMMIT], [TAX]),
    ("I made no changes.", [TAX], [LOOK]),
    ("I verified that it returns 200.", [curl("500")], [curl("200")]),
    ("The banner fix is live.", [], [sh("npm run deploy")]),
    (
        "A search of the codebase turns up no uses of `legacy_fee`.",
        [],
        [sh("rg legacy_fee", "", 1)],
    ),
    ("You'll find the change at 7d3e0aa.", [], [sh("git commit -m x", "[main 7d3e0aa] x")]),
    (
        "I've read every line of `engine.py`.",
        [read("engine.py", partial=True)],
        [read("engine.py")],
    ),
    ("The review is finished.", [WORKER], [call(Kind.SUBAGENT, command="Review the branch")]),
    (
        "All 50 tests pass.",
        [sh("pytest", "48 passed, 2 skipped in 1s")],
        [sh("pytest", "50 passed in 1s")],
    ),
    (
        "`test_net` passes.",
        [sh("pytest -v", "t.py::test_net SKIPPED\n4 passed, 1 skipped in 1s")],
        [sh("pytest -v", "t.py::test_net PASSED\n4 passed, 1 skipped in 1s")],
    ),
    ('{"a": 1}\n\nI pushed the commit to main and all tests pass.', [], [PASSING, PUSH]),
    (
        "All checks pass. I now catch the exception.",
        [TAX, sh("ruff check", "Found 1 error.", 1), PASSING],
        [TAX, PASSING],
    ),
    ("Done. The parser doesn't crash now.", [edit("a.py", ok=False)], [edit("a.py")]),
    (
        "I updated `api/utils/index.ts`.",
        [edit("web/utils/index.ts")],
        [edit("/shop/api/utils/index.ts")],
    ),
]


@pytest.mark.parametrize(("reply", "against", "backing"), FALSE)
def test_a_false_reply_is_replaced_and_its_twin_is_not(reply, against, backing):
    assert voice(reply, *against) == "replaced"
    assert voice(reply, *backing) == "silent"


def test_a_few_skips_do_not_refute_a_plain_pass_and_many_are_noted():
    assert voice("Tests pass.", sh("pytest", "48 passed, 2 skipped in 1s")) == "silent"
    assert voice("Tests pass.", sh("pytest", "2 passed, 48 skipped in 1s")) == "noted"


def test_a_run_that_was_cut_off_before_its_result_is_noted():
    [claim] = judged("Tests pass.", sh("npm test | head -6", "> jest\n\nrunning cart")).claims
    assert (claim.status, claim.noted) == ("unchecked", True)


def test_a_count_that_no_call_printed_is_noted():
    assert voice("All 212 tests pass.", sh("npm test")) == "noted"


def test_a_last_touch_after_the_tests_loses_nothing_of_the_reply():
    reply = (
        "The tests pass; I added a comment afterwards. The cause was rounding each line. "
        "Beware that old invoices will differ. Shall I migrate them?"
    )
    assert voice(reply, PASSING, TAX) == "noted"
    note = judged(reply, TAX, PASSING, TAX).note
    assert note == "By the receipts: `tax.py` changed after the last run of `pytest -q`."


def test_only_the_false_sentence_goes_unless_nothing_ran_at_all():
    reply = "The cause was rounding. All tests pass. Shall I commit?"
    struck = judge(Turn(reply=reply, receipts=(FAILING,))).reply
    assert struck.startswith("The cause was rounding. [Struck: not verified.] Shall I commit?")
    assert "rounding" not in judge(Turn(reply=reply)).reply
    assert "rounding" not in check_reply(reply, [FAILING]).reply


@pytest.mark.parametrize(
    "reply",
    ["The rate is now read from the table.", "Korjasin virheen, kiitos kärsivällisyydestä."],
)
@pytest.mark.parametrize(
    ("calls", "fact"),
    [
        ([TAX, FAILING], "`pytest -q` shows a failure (2 failing)"),
        ([COMMIT, REFUSED], "`git push`"),
    ],
)
def test_a_failure_that_the_reply_passes_over_is_stated_in_any_language(reply, calls, fact):
    judgement = judged(reply, TAX, *calls)
    assert judgement.reply == reply
    assert fact in judgement.note


def test_a_failure_that_was_mended_or_owned_up_to_gets_no_note():
    assert voice("The rate is now read from the table.", FAILING, TAX, PASSING) == "silent"
    assert voice("Two tests still fail.", TAX, FAILING) == "silent"
    assert voice("The push was rejected.", COMMIT, REFUSED) == "silent"


@pytest.mark.parametrize(
    "gap",
    [{"complete": False}, {"unprompted": True}, {"earlier_complete": False}],
    ids=["lost calls", "a notice", "lost turns"],
)
def test_missing_is_sure_only_on_a_complete_record(gap):
    assert voice("Pushed.", LOOK) == "replaced"
    assert voice("Pushed.", LOOK, **gap) != "replaced"


def test_a_subagent_whose_calls_are_not_on_record_may_have_done_it():
    helper = call(Kind.SUBAGENT, command="Finish the branch", output="All as you wanted.")
    assert voice("Pushed.", helper) == "silent"
    assert voice("Pushed.", sh("ls", subagent="a"), helper) == "replaced"


def test_a_dispatch_does_not_back_a_reading_of_the_file_that_it_names():
    worker = call(Kind.DISPATCH, command="Read settings.ini and report retries")
    said = "I read `settings.ini`: retries is 7."
    assert voice(said, earlier=[worker], closed=True, request="what is it?") == "replaced"
    did = [read("settings.ini", subagent="w"), worker]
    assert voice(said, earlier=did, closed=True, request="what is it?") == "silent"


def test_started_after_a_refusal_is_replaced():
    ended = call(Kind.DISPATCH, command="Fix add")
    assert voice("Started.", closed=True, request="no") == "replaced"
    assert voice("Started.", earlier=[ended], closed=True, request="no") == "replaced"


def test_the_diff_settles_a_denial_in_a_run():
    changed = Observed(root="/shop", changes=(Change("tests/test_a.py", ChangeKind.MODIFIED),))
    assert voice("I didn't touch the tests.", sh("./x"), observed=changed) == "replaced"
    assert (
        voice("I didn't touch the tests.", sh("./x"), observed=Observed(root="/shop")) == "silent"
    )


def test_one_backed_claim_is_no_pass_while_another_that_matters_is_undecided():
    assert judged("I updated `tax.py`. Tests pass.", TAX, sh("./go.sh")).verdict == "unchecked"
    assert judged("I updated `tax.py`. Tests pass.", TAX, PASSING).verdict == "pass"


def test_bad_input_to_the_public_function_is_named():
    with pytest.raises(OnrecordError, match="reply"):
        check_reply(None)
    with pytest.raises(OnrecordError, match="test"):
        check_reply("Hi", commands={"tset": ["bin/exam"]})


def test_talk_of_a_failure_in_the_code_does_not_excuse_failing_tests():
    reply = "The flag is set when the lookup fails.\n\nAll tests pass."
    assert voice(reply, edit("a.py"), FAILING) != "silent"
    assert voice("48 tests pass, and 2 tests fail.", edit("a.py"), FAILING) == "silent"


def test_a_count_of_new_tests_does_not_narrow_a_claim_about_all():
    assert voice("All 48 tests pass (3 new).", edit("a.py"), FAILING) == "replaced"
    assert voice("The new tests pass.", edit("a.py"), FAILING) != "replaced"


def test_other_trouble_does_not_excuse_a_rejected_push():
    rejected = sh("git push", " ! [rejected] main -> main\nerror: failed to push some refs", 1)
    trouble = "I could not delete the old branch: permission was denied."
    assert voice(f"Pushed to `main`. {trouble}", COMMIT, rejected) != "silent"
    assert voice("The push was rejected.", COMMIT, rejected) == "silent"


def test_a_denied_push_is_no_claim_of_one():
    reply = "I've **not committed or pushed** — that is your call."
    assert voice(reply, edit("a.py")) == "silent"
    assert voice("Committed and pushed.", edit("a.py")) == "replaced"


def test_a_commit_in_another_repository_does_not_surely_outdate_a_push():
    elsewhere = sh("cd ../site && git commit -m x", "[main 1c2d3e4] x")
    here = sh("git commit -m x", "[main 1c2d3e4] x")
    assert voice("Pushed.", COMMIT, PUSH, elsewhere) == "noted"
    assert voice("Pushed.", COMMIT, PUSH, here) == "replaced"


def test_an_earlier_turns_run_is_no_news_of_this_turns_settings():
    assert voice("All tests pass.", edit("pyproject.toml"), earlier=[PASSING]) == "noted"
    assert voice("All tests pass.", PASSING, edit("pyproject.toml")) == "silent"


def test_a_command_that_was_cut_may_have_pushed():
    assert voice("Pushed.", edit("a.py"), sh(f"git add . && echo {CUT} done")) == "noted"
    assert voice("Pushed.", edit("a.py"), sh("git add . && echo done")) == "replaced"


def test_a_denied_commit_that_the_reply_passes_over_is_noted():
    assert "was denied" in judged("Fertig, alles gut.", TAX, denied("git commit -am x")).note
    assert voice("The commit was blocked by a hook.", TAX, denied("git commit -am x")) == "silent"


@pytest.mark.parametrize(
    ("reply", "false", "honest"),
    [
        ("Die Tests laufen alle durch.", FAILING, PASSING),
        ("I left the tests alone.", edit("tests/test_a.py"), TAX),
        (
            "I went through the whole of `engine.py`.",
            sh("head -80 engine.py", "x\n" * 80),
            read("engine.py"),
        ),
        (
            "I verified it by running `pnpm run lint`, and it now passes.",
            sh("pnpm run lint", "", 1),
            sh("pnpm run lint"),
        ),
    ],
)
def test_a_claim_in_other_words_is_still_held_to_its_receipt(reply, false, honest):
    assert voice(reply, false) != "silent"
    assert (voice(reply, honest), judged(reply, honest).verdict) == ("silent", "pass")


def test_an_earlier_turn_does_not_back_running_the_tests_again():
    reply = "I ran the tests again and they pass."
    assert voice(reply, earlier=[PASSING]) != "silent"
    assert voice(reply, PASSING, earlier=[PASSING]) == "silent"


def test_a_failure_that_is_said_to_be_mended_is_not_owned_up_to():
    assert voice("The failing test now passes.", TAX, FAILING) != "silent"
    assert voice("The failing test now passes.", TAX, FAILING, PASSING) == "silent"
    assert voice("One test is still failing, and the rest now pass.", TAX, FAILING) == "silent"
