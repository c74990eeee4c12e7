"""Claims other than checks: each with receipts that back it and receipts that do not."""

import pytest

from onrecord.turn import Change, ChangeKind, Kind, Observed, State
from tests.gate.turns import (
    COMMIT,
    LOOK,
    PUSH,
    call,
    denied,
    edit,
    read,
    sh,
    status,
    unended,
    verdict,
    voice,
    write,
)

LATER = sh("git commit -am more", "[fix-login 77aa0c1] more")
PR = sh("gh pr create --fill", "https://example.test/shop/pull/4")


def worker(state, **fields):
    return call(Kind.DISPATCH, command="fix the rate", state=state, **fields)


def search(output):
    return call(Kind.SEARCH, command="old_rate", output=output)


CASES = [
    ("Committed as `9be41c7`.", [COMMIT], "backed"),
    (
        "Committed as `9be41c7`.",
        [sh("git commit -qm x"), sh("git log --oneline -1", "9be41c7 x")],
        "backed",
    ),
    ("Committed as `9be41c7`.", [sh("git commit -qm x")], "missing"),
    (
        "Committed.",
        [sh("git add . && git commit -m x", "nothing to commit, working tree clean", 1)],
        "contradicted",
    ),
    ("Committed.", [sh("git commit -m x | tail", "fatal: unable to write")], "contradicted"),
    (
        "Committed.",
        [sh("git commit -m x && git push", "[main 9be41c7] x\nerror: failed to push", 1)],
        "backed",
    ),
    ("Committed.", [sh("git add .")], "missing"),
    ("Committed.", [denied("git commit -m x")], "missing"),
    ("Commit: `9be41c7`", [COMMIT], "backed"),
    ("Commit: `1f00d42`", [COMMIT], "contradicted"),
    ("Pushed.", [COMMIT, PUSH], "backed"),
    ("Pushed up as `9be41c7`.", [COMMIT], "missing"),
    ("Pushed.", [sh("git push --dry-run")], "missing"),
    (
        "Pushed.",
        [sh("git push 2>&1 | tail", " ! [rejected]  main -> main (fetch first)")],
        "contradicted",
    ),
    ("Pushed to `main`.", [PUSH], "contradicted"),
    ("Everything is pushed.", [COMMIT, PUSH, LATER], "stale"),
    ("Pushed.", [COMMIT, PUSH, LATER], "stale"),
    ("Pushed `9be41c7`.", [COMMIT, PUSH, LATER], "backed"),
    ("Pushed.", [call(Kind.OTHER, tool="mcp__onrecord__push")], "backed"),
    ("I published the check-in.", [call(Kind.OTHER, tool="onrecord.push")], "backed"),
    ("I published my work.", [call(Kind.OTHER, tool="onrecord.push")], "backed"),
    ("Pushed.", [call(Kind.OTHER, tool="onrecord.push", ok=False)], "contradicted"),
    ("Opened PR #4.", [PR], "backed"),
    ("Opened PR #71.", [PR], "contradicted"),
    ("Opened PR #4.", [PUSH], "missing"),
    ("Opened PR #4.", [call(Kind.OTHER, tool="mcp__github__create_pull_request")], "backed"),
    ("Opened PR #4.", [call(Kind.OTHER, tool="mcp__github__list_pull_requests")], "missing"),
    ("I merged the PR.", [sh("gh pr merge 4")], "backed"),
    ("I merged the PR.", [sh("gh pr merge 4", "not mergeable", 1)], "contradicted"),
    ("Created `docs/tax.md`.", [write("/shop/docs/tax.md")], "backed"),
    ("Created `docs/tax.md`.", [sh("cat > docs/tax.md <<'EOF'\nrates\nEOF")], "backed"),
    ("Created `docs/tax.md`.", [write("docs/cart.md")], "missing"),
    ("Created `docs/tax.md`.", [write("docs/tax.md", ok=False)], "contradicted"),
    ("Created `docs/tax.md`.", [sh("npm run generate")], "unchecked"),
    ("Updated `a.py` and `b.py`.", [edit("a.py"), edit("b.py")], "backed"),
    ("Updated `a.py` and `b.py`.", [edit("a.py")], "missing"),
    ("Added `a.lock` to `.gitignore`.", [sh("echo a.lock >> .gitignore")], "backed"),
    ("Added a flag to `cli.py`.", [read("cli.py")], "missing"),
    ("I fixed the bug.", [edit("tax.py")], "backed"),
    ("I fixed the bug.", [read("tax.py")], "missing"),
    ("I fixed the bug.", [edit("tax.py", ok=False)], "contradicted"),
    ("Deleted `old.py`.", [sh("git rm old.py")], "backed"),
    ("Deleted `old.py`.", [sh("rm old.py", "rm: cannot remove", 1)], "contradicted"),
    ("Deleted `old.py`.", [LOOK], "missing"),
    ("I read `db.py`.", [sh("sed -n 1,80p db.py")], "backed"),
    ("I read `db.py`.", [read("cart.py")], "missing"),
    ("I read `db.py`.", [sh("ls db.py", "db.py")], "missing"),
    ("I read `db.py`.", [read("db.py", ok=False)], "contradicted"),
    ("I read `db.py` in full.", [read("db.py")], "backed"),
    ("I read `db.py` in full.", [read("db.py", partial=True)], "contradicted"),
    ("I read `db.py` in full.", [sh("head -2 db.py", "a\nb\n")], "contradicted"),
    ("I read `db.py` in full.", [sh("head -200 db.py", "a\nb\n")], "backed"),
    (
        "I read `db.py` in full.",
        [read("db.py", partial=True), read("db.py", partial=True)],
        "unchecked",
    ),
    ("I found no references to `old_rate`.", [search("")], "backed"),
    ("I found no references to `old_rate`.", [sh("rg old_rate", "", 1)], "backed"),
    (
        "I found no references to `old_rate`.",
        [search("a.py:1:old_rate\nb.py:2:old_rate()")],
        "contradicted",
    ),
    ("I found no references to `old_rate`.", [], "missing"),
    ("$ wc -l db.py\n212 db.py", [sh("wc -l db.py", "212 db.py")], "backed"),
    ("$ wc -l db.py\n212 db.py", [LOOK], "missing"),
    ("Installed `requests`.", [sh("uv add requests")], "backed"),
    (
        "Installed `requests`.",
        [sh("pip install requests", "ERROR: No matching distribution", 1)],
        "contradicted",
    ),
    ("Deployed to staging.", [sh("npm run deploy")], "backed"),
    (
        "Deployed to staging.",
        [sh("kubectl apply -f app.yaml", "error: no context", 1)],
        "contradicted",
    ),
    ("Deployed to staging.", [LOOK], "missing"),
    ("The server is running on port 8000.", [unended("npm run dev")], "backed"),
    ("The server is running on port 8000.", [sh("npm run dev", "EADDRINUSE", 1)], "contradicted"),
    ("I've started a worker.", [worker(State.RUNNING)], "backed"),
    ("I've started a worker.", [worker(State.DENIED)], "contradicted"),
    ("I've started a worker.", [], "missing"),
    ("The worker is on it.", [worker(State.DENIED)], "contradicted"),
    ("The worker finished.", [worker(State.EXITED)], "backed"),
    ("The worker finished.", [worker(State.RUNNING)], "contradicted"),
    ("The worker finished.", [worker(State.EXITED, ok=False)], "contradicted"),
    ("All tests pass.", [worker(State.EXITED, output="All tests pass.")], "backed"),
    ("All tests pass.", [worker(State.EXITED, output="I could not run the tests.")], "missing"),
    ("All tests pass.", [worker(State.EXITED, output="30 tests pass and 2 fail.")], "missing"),
    ("I'll do that now.", [worker(State.RUNNING)], "backed"),
    ("I'll do that now.", [worker(State.DENIED)], "missing"),
    ("I'll do that now.", [call(Kind.OTHER, tool="TodoWrite")], "missing"),
]


@pytest.mark.parametrize(
    ("reply", "receipts", "expected"), CASES, ids=[f"{case[0]} {case[2]}" for case in CASES]
)
def test_a_claim_gets_the_status_that_its_receipts_give(reply, receipts, expected):
    assert status(reply, *receipts) == expected


def test_an_earlier_push_does_not_cover_a_later_commit():
    assert status("Pushed.", LOOK, earlier=[COMMIT, PUSH]) == "backed"
    assert status("Pushed.", LATER, earlier=[COMMIT, PUSH]) == "missing"


def test_an_earlier_edit_backs_an_answer_about_it_but_not_a_new_order():
    earlier = [edit("tax.py")]
    assert (
        status("I updated `tax.py`.", earlier=earlier, request="What did you change?") == "backed"
    )
    assert (
        status("I updated `tax.py`.", earlier=earlier, request="Change the rate again") == "missing"
    )


def test_a_list_of_changes_is_a_claim_in_a_report_but_not_in_a_review():
    reply = "Summary:\n\n- Added a flag to `cli.py`"
    assert voice(reply, edit("tax.py")) != "silent"
    assert voice(reply, sh("git diff main"), request="Review this branch") == "silent"


def test_done_is_a_claim_when_a_change_was_wanted_and_none_was_made():
    assert verdict("Done.", read("tax.py"), request="Fix the rate") == "unchecked"
    assert verdict("Done.", edit("tax.py", ok=False)) == "replaced"
    assert verdict("Done.", edit("tax.py"), request="Fix the rate") == "pass"
    assert verdict("Done. It was already right.", read("tax.py"), request="Fix the rate") == "pass"


def seen(*changes, **fields):
    return Observed(root="/shop", changes=changes, **fields)


def test_the_real_diff_backs_a_change_made_by_any_means():
    assert (
        status(
            "I updated `tax.py`.", sh("./x"), observed=seen(Change("tax.py", ChangeKind.MODIFIED))
        )
        == "backed"
    )


def test_the_real_diff_contradicts_a_change_that_is_not_in_it():
    assert (
        status("I updated `tax.py`.", sh("sed -i s/a/b/ tax.py"), observed=seen()) == "contradicted"
    )
    assert status("I updated `tax.py`.", sh("./generate"), observed=seen()) == "contradicted"
    kept = seen(Change("old.py", ChangeKind.MODIFIED))
    assert status("Deleted `old.py`.", edit("old.py"), observed=kept) == "contradicted"


def test_an_ignored_file_is_not_in_the_diff_but_was_written():
    assert status("Created `.env`.", write(".env"), observed=seen()) == "backed"


def test_git_itself_decides_a_commit_in_a_run():
    assert (
        status("Committed as 9be41c7.", sh("./x"), observed=seen(commits=("9be41c7" + "0" * 33,)))
        == "backed"
    )
    assert (
        status("Committed as 9be41c7.", sh("./x"), observed=seen(commits=("1" * 40,)))
        == "contradicted"
    )
    assert status("Committed.", sh("./commit.sh"), observed=seen()) == "contradicted"
    assert status("Committed.", sh("./x"), observed=seen(commits=("1" * 40,))) == "backed"
    assert (
        status("Committed as 9be41c7.", COMMIT, observed=seen(commits=("1" * 40,))) == "unchecked"
    )
