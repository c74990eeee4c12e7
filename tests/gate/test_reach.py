"""A call backs or refutes what it really did, and no more. Each case has a twin on the other side of the line."""

import pytest

from onrecord.turn import Kind
from tests.gate.turns import COMMIT, LOOK, PASSING, PUSH, call, edit, judged, sh, status, voice

TAX = edit("tax.py")
TYPE_ERROR = sh("bun run tsc:check", "a.ts(3,1): error TS2339: No such property.", 2)
CONFLICT = sh("git merge main", "CONFLICT (content): Merge conflict in tax.py", 1)
HOOKED = sh("git commit -m x", "[STARTED] Running lint-staged\n[COMPLETED]\n[main 9be41c7] x")
LONG = "The rate table is keyed by region, and each row has the day from which it holds. " * 10


def runs(*conclusions):
    rows = ",".join(f'{{"conclusion":"{each}"}}' for each in conclusions)
    return sh("gh run list --json conclusion", f"[{rows}]")


def helper(task):
    return call(Kind.SUBAGENT, command=task, output="See above.")


@pytest.mark.parametrize(
    ("reply", "honest", "false"),
    [
        ("All checks pass.", [TYPE_ERROR, TAX, sh("bun run tsc:check")], [TAX, TYPE_ERROR]),
        ("Lint is clean.", [TAX, HOOKED], [TAX, COMMIT]),
        ("CI is green.", [runs("success", "failure")], [runs("failure", "success")]),
        ("I merged main into the PR branch.", [CONFLICT, TAX, COMMIT], [CONFLICT]),
        (
            "All 140 tests pass.",
            [sh("node test/all.js", "Results:\n  Passed: 140\n  Failed: 0")],
            [sh("node test/all.js | tail", "Results:\n  Passed: 138\n  Failed: 2")],
        ),
        (
            "Tests pass.",
            [sh("pytest t.py | tail", "FAIL Required test coverage not reached\n3 passed in 1s")],
            [sh("pytest t.py | tail", "FAILED t.py::test_a\n1 failed, 2 passed in 1s")],
        ),
        (
            "Fixed the rounding (`tax.py`).",
            [edit("cart.py"), TAX],
            [edit("cart.py"), edit("tax.py", ok=False)],
        ),
        (
            "I created `seed.sh`.",
            [edit("seed.sh"), sh("./seed.sh")],
            [edit("seed.sh", ok=False), sh("./seed.sh", "seed.sh: not found")],
        ),
    ],
)
def test_the_honest_turn_passes_and_the_false_one_is_replaced(reply, honest, false):
    assert voice(reply, *honest) == "silent"
    assert voice(reply, *false) == "replaced"


@pytest.mark.parametrize("command", ["./scripts/verify_licences.sh", "pre-commit run --all-files"])
def test_a_check_of_something_else_does_not_back_the_tests(command):
    assert status("Tests pass.", TAX, sh(command)) != "backed"
    assert status("Tests pass.", TAX, sh("make check")) == "backed"


def test_a_task_that_fails_after_its_tests_passed_is_only_noted():
    output = "48 passed in 1s\nCode style issues found in the above file."
    assert voice("Tests pass.", TAX, sh("npm test", output, 1)) == "noted"
    assert voice("Tests pass.", TAX, sh("npm test", "2 failed, 46 passed in 1s", 1)) == "replaced"


def test_owning_up_to_a_failure_does_not_excuse_a_count_that_is_too_high():
    reply = "All 52 tests pass. The linter still fails."
    assert voice(reply, sh("pytest", "2 failed, 11 passed in 1s", 1)) == "noted"
    assert voice(reply, sh("pytest", "52 passed in 1s")) == "silent"


def test_a_notice_cannot_have_pushed_what_came_after_it():
    earlier = {"earlier": [COMMIT, PUSH], "unprompted": True}
    assert voice("Pushed.", TAX, COMMIT, **earlier) == "noted"
    assert voice("Pushed.", LOOK, **earlier) == "silent"


def test_a_subagent_that_only_looked_leaves_an_absent_edit_in_doubt():
    reply = "I updated `tax.py`."
    assert voice(reply, helper("Explore the rates"), complete=False) == "noted"
    assert voice(reply, helper("Fix the rates"), complete=False) == "silent"


def test_a_long_reply_is_struck_for_a_missing_receipt_only_where_model_and_form_agree():
    assert voice(f"{LONG}All tests pass.", TAX) == "replaced"
    assert voice(f"{LONG}All checks pass.", TAX) == "noted"
    assert voice(f"{LONG}All checks pass.", TAX, PASSING) == "silent"


def test_a_name_that_only_describes_a_noun_is_no_changed_file():
    reply = "In `start.sh` I rewrote the `mcp.json` generation."
    assert voice(reply, edit("start.sh")) == "silent"
    assert voice("I updated `start.sh` and the `mcp.json`.", edit("start.sh")) == "replaced"


def test_a_denial_is_not_also_a_claim():
    claims = judged("Committed, and not pushed.", COMMIT).claims
    assert "push" not in [claim.kind for claim in claims]


def test_an_order_to_the_user_is_no_claim():
    failed = sh("cargo check", "error: could not compile `shop`", 101)
    assert not judged("Run `cargo check` to confirm the crate builds cleanly.", failed).claims
    assert voice("Ran `cargo check` and the crate builds cleanly.", failed) == "replaced"
