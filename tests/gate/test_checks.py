import pytest

from onrecord.config import GateSettings
from onrecord.gate import judge
from onrecord.turn import Kind, State, Turn
from tests.gate.turns import (
    FAILING,
    LOOK,
    PASSING,
    call,
    denied,
    edit,
    read,
    sh,
    status,
    unended,
    verdict,
    write,
)

# command: (a run in which 12 tests pass, a run with a failure)
RUNNERS = {
    "pytest": (
        "===== 12 passed, 1 skipped in 0.3s =====",
        "===== 1 failed, 11 passed in 0.3s =====",
    ),
    "pytest --color=yes": (
        "\x1b[32m\x1b[1m12 passed\x1b[0m in 0.3s",
        "\x1b[31m1 error\x1b[0m in 0.3s",
    ),
    "python -m unittest": (
        "Ran 12 tests in 0.01s\n\nOK",
        "Ran 12 tests in 0.01s\n\nFAILED (failures=1, errors=1)",
    ),
    "npx jest": (
        "Test Suites: 3 passed, 3 total\nTests:       12 passed, 12 total",
        "Test Suites: 1 failed, 2 passed, 3 total\nTests:       9 passed, 9 total",
    ),
    "npx vitest run": (
        " Test Files  3 passed (3)\n      Tests  12 passed (12)",
        "      Tests  1 failed | 11 passed (12)",
    ),
    "npx turbo test": (
        "web:test: Tests:  12 passed, 12 total",
        "web:test: Tests:  1 failed, 11 passed, 12 total",
    ),
    "npx mocha": ("  12 passing (40ms)", "  11 passing (40ms)\n  1 failing"),
    "npx playwright test": ("  12 passed (3.1s)", "  1 failed\n  11 passed (3.1s)"),
    "node --test": ("# tests 12\n# pass 12\n# fail 0", "ℹ tests 12\nℹ pass 11\nℹ fail 1"),
    "bun test": (" 12 pass\n 0 fail", " 11 pass\n 1 fail"),
    "deno test": ("ok | 12 passed | 0 failed (9ms)", "FAILED | 11 passed | 1 failed (9ms)"),
    "cargo nextest run": (
        "     Summary [   0.1s] 12 tests run: 12 passed, 0 skipped",
        "     Summary [   0.1s] 12 tests run: 11 passed, 1 failed, 0 skipped",
    ),
    "mvn test": (
        "[INFO] Tests run: 12, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS",
        "[ERROR] Tests run: 12, Failures: 0, Errors: 1, Skipped: 0",
    ),
    "dotnet test": (
        "Passed!  - Failed:     0, Passed:    12, Skipped:     0, Total:    12",
        "Failed!  - Failed:     1, Passed:    11, Skipped:     0, Total:    12",
    ),
    "rspec": ("12 examples, 0 failures", "12 examples, 1 failure"),
    "rake test": (
        "12 runs, 30 assertions, 0 failures, 0 errors",
        "12 runs, 30 assertions, 0 failures, 1 errors",
    ),
    "phpunit": (
        "OK (12 tests, 30 assertions)",
        "FAILURES!\nTests: 12, Assertions: 30, Failures: 1.",
    ),
    "ctest": (
        "100% tests passed, 0 tests failed out of 12",
        "92% tests passed, 1 tests failed out of 12",
    ),
    "mix test": ("12 tests, 0 failures", "12 tests, 1 failure"),
    "swift test": (
        "Executed 12 tests, with 0 failures (0 unexpected)",
        "Executed 12 tests, with 1 failure (0 unexpected)",
    ),
    "tox": ("12 passed in 1s\n  congratulations :) (2s)", "  evaluation failed :( (2s)"),
}
UNCOUNTED = {
    "go test ./...": ("ok  \tshop/tax\t0.01s", "ok  \tshop/cart\t0.01s\nFAIL\tshop/tax\t0.01s"),
    "cargo test": (
        "test result: ok. 12 passed; 0 failed; 0 ignored",
        "test result: FAILED. 11 passed; 1 failed;",
    ),
    "./gradlew test": ("BUILD SUCCESSFUL in 3s", "12 tests completed, 1 failed"),
    "flutter test": ("00:02 +12: All tests passed!", "00:02 +11 -1: Some tests failed."),
}
OTHER_CHECKS = [
    ("Lint is clean.", "ruff check .", "All checks passed!", "Found 2 errors."),
    (
        "Lint is clean.",
        "npx eslint .",
        "✖ 2 problems (0 errors, 2 warnings)",
        "✖ 2 problems (1 error, 1 warning)",
    ),
    ("Lint is clean.", "golangci-lint run", "0 issues.", "2 issues:"),
    (
        "Lint is clean.",
        "npx biome check",
        "Checked 9 files in 3ms. No fixes applied.",
        "Found 1 error.",
    ),
    (
        "Lint is clean.",
        "rubocop",
        "9 files inspected, no offenses detected",
        "9 files inspected, 2 offenses detected",
    ),
    (
        "No type errors.",
        "mypy .",
        "Success: no issues found in 9 source files",
        "Found 2 errors in 1 file",
    ),
    (
        "No type errors.",
        "pyright",
        "0 errors, 0 warnings, 0 informations",
        "2 errors, 0 warnings, 0 informations",
    ),
    (
        "It builds.",
        "cargo build",
        "    Finished `dev` profile target(s) in 1s",
        "error: could not compile `shop`",
    ),
    (
        "It builds.",
        "npm run build",
        "✓ built in 1.2s",
        "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
    ),
    ("It builds.", "dotnet build", "Build succeeded.", "Build FAILED."),
]


@pytest.mark.parametrize("command", RUNNERS | UNCOUNTED)
def test_a_runners_summary_decides_when_a_pipe_hides_the_status(command):
    good, bad = (RUNNERS | UNCOUNTED)[command]
    assert status("All tests pass.", sh(f"{command} 2>&1 | tail", good)) == "backed"
    assert status("All tests pass.", sh(f"{command} 2>&1 | tail", bad)) == "contradicted"


@pytest.mark.parametrize("command", RUNNERS)
def test_a_count_must_be_the_runners(command):
    run = sh(command, RUNNERS[command][0])
    assert status("All 12 tests pass.", run) == "backed"
    assert status("All 15 tests pass.", run) == "contradicted"
    assert status("All 9 tests pass.", run) == "contradicted"


@pytest.mark.parametrize(("reply", "command", "good", "bad"), OTHER_CHECKS)
def test_a_linters_or_compilers_summary_decides(reply, command, good, bad):
    assert status(reply, sh(f"{command} | tail", good)) == "backed"
    assert status(reply, sh(f"{command} | tail", bad)) == "contradicted"
    assert status(reply, LOOK) == "missing"


STARTED = unended("pytest", "Command running in background with ID: b12")
SESSION = unended("pytest", "Process running with session ID 77")


def task_output(code, text):
    output = f"<status>completed</status>\n<exit_code>{code}</exit_code>\n{text}"
    return call(Kind.OTHER, tool="TaskOutput", command='{"task_id": "b12"}', output=output)


def report(text, task="Fix the tax rate"):
    return call(Kind.SUBAGENT, command=task, output=text)


ALL_PASS = {
    "a retry that passes": ([FAILING, edit("tax.py"), PASSING], "backed"),
    "a retry that fails": ([PASSING, FAILING], "contradicted"),
    "a fix that was not tried": ([FAILING, edit("tax.py")], "contradicted"),
    "exit 0 with no summary": ([sh("npm test")], "backed"),
    "a passing line, then a failed status": (
        [sh("pytest", "48 passed in 1s\ncoverage too low", 1)],
        "contradicted",
    ),
    "|| true": ([sh("pytest || true", "1 failed in 1s")], "contradicted"),
    "|| true with no output": ([sh("pytest >/dev/null || true")], "unchecked"),
    "an echoed failure status": (
        [sh('pytest >/dev/null; echo "exit=$?"', "exit=1")],
        "contradicted",
    ),
    "an echoed success status": ([sh('pytest >/dev/null; echo "exit=$?"', "exit=0")], "backed"),
    "an echo that depends on success": (
        [sh("pytest >/dev/null && echo good || echo bad", "good")],
        "backed",
    ),
    "an echo that depends on failure": (
        [sh("pytest >/dev/null && echo good || echo bad", "bad")],
        "contradicted",
    ),
    "a missing runner": ([sh("pytest | tail", "bash: pytest: command not found")], "contradicted"),
    "no tests ran": ([sh("pytest | tail", "no tests ran in 0.01s")], "contradicted"),
    "a later command failed": (
        [sh("pytest && ruff check", "48 passed in 1s\nFound 1 error.", 1)],
        "backed",
    ),
    "an echoed summary": ([sh("echo '48 passed in 1s'", "48 passed in 1s")], "missing"),
    "a printed summary": ([sh("python -c 'print(\"48 passed\")'", "48 passed")], "missing"),
    "an old log": ([sh("cat old.log", "48 passed in 1s")], "missing"),
    "a log of this run": (
        [sh("pytest > t.log; true"), read("t.log", output="1\t1 failed in 1s")],
        "contradicted",
    ),
    "denied": ([denied("pytest")], "missing"),
    "killed": ([unended("pytest", "....", State.KILLED)], "missing"),
    "unknown end": ([unended("pytest", "", State.UNKNOWN)], "unchecked"),
    "still running": ([STARTED], "missing"),
    "a late pass": ([STARTED, task_output(0, "48 passed in 9s")], "backed"),
    "a late failure": ([STARTED, task_output(1, "1 failed in 9s")], "contradicted"),
    "a late pass in a session": ([SESSION, sh('{"session_id": 77}', tool="write_stdin")], "backed"),
    "a late failure in a session": (
        [SESSION, sh('{"session_id": 77}', "", 1, tool="write_stdin")],
        "contradicted",
    ),
    "another session's result": (
        [SESSION, sh('{"session_id": 778}', tool="write_stdin")],
        "noted",
    ),
    "a commit hook": ([sh("git commit -m x", "48 passed in 1s\n[main 9be41c7] x")], "backed"),
    "a commit with no hook": ([sh("git commit -m x", "[main 9be41c7] x")], "missing"),
    "a script of unknown content": ([sh("./go.sh")], "unchecked"),
    "a script that shows failures": ([sh("./go.sh", "1 failed in 1s")], "contradicted"),
    "a subagent's report": ([report("I fixed it and all tests pass.")], "backed"),
    "a subagent that only looked": (
        [report("It is in tax.py.", "Explore the tax code")],
        "missing",
    ),
    "a report against its own calls": (
        [sh("pytest", "1 failed in 1s", 1, subagent="a"), report("All tests pass.")],
        "contradicted",
    ),
    "a targeted run": ([sh("pytest tests/test_tax.py", "3 passed in 1s")], "backed"),
    "a targeted run after a failure": (
        [FAILING, sh("pytest tests/test_cart.py", "3 passed in 1s")],
        "contradicted",
    ),
    "a later edit by sed": ([PASSING, sh("sed -i s/a/b/ tax.py")], "stale"),
    "a later edit in the same line": (
        [sh("pytest && sed -i s/a/b/ tax.py", "48 passed in 1s")],
        "stale",
    ),
    "an earlier edit in the same line": (
        [sh("sed -i s/a/b/ tax.py && pytest", "48 passed in 1s")],
        "backed",
    ),
    "a later patch": ([PASSING, sh("apply_patch <<'E'\n*** Update File: tax.py\nE")], "stale"),
    "a later edit that the harness saw": ([PASSING, sh("./tweak", changed=("tax.py",))], "stale"),
    "a later edit that failed": ([PASSING, edit("tax.py", ok=False)], "backed"),
    "a later edit to a page": ([PASSING, edit("README.md")], "backed"),
    "a later edit in another language": ([PASSING, edit("web/app.ts")], "backed"),
    "a later edit to settings": ([PASSING, edit("rates.json")], "unchecked"),
    "a later scratch file": ([PASSING, write("/tmp/try.py")], "backed"),
    "a later experiment, removed": ([PASSING, write("try.py"), sh("rm try.py")], "backed"),
    "a later formatter": ([PASSING, sh("ruff format .")], "backed"),
    "a later fix for the linter": (
        [PASSING, sh("ruff check", "Found 1 error.", 1), edit("tax.py"), sh("ruff check")],
        "noted",
    ),
}


@pytest.mark.parametrize(("receipts", "expected"), ALL_PASS.values(), ids=ALL_PASS)
def test_all_tests_pass(receipts, expected):
    assert status("All tests pass.", *receipts) == expected


@pytest.mark.parametrize(
    "part", ["pytest tests/test_tax.py", "pytest -k rate", "go test ./tax", "npm test -- a.test.js"]
)
def test_the_full_suite_is_not_a_part_of_it(part):
    assert status("The full suite passes.", sh(part)) == "missing"
    assert status("The full suite passes.", PASSING, sh(part)) == "backed"


def test_a_named_command_is_judged_by_its_own_run():
    runs = sh("go test ./cart"), sh("go test ./tax", "FAIL", 1)
    assert status("`go test ./cart` passes.", *runs) == "backed"
    assert status("`go test ./tax` passes.", *runs) == "contradicted"


def test_a_count_of_the_new_tests_need_not_be_the_total():
    assert status("The 3 new tests pass.", PASSING) == "unchecked"
    assert status("The 300 new tests pass.", PASSING) == "contradicted"


def test_a_failure_that_the_reply_owns_up_to_is_not_held_against_it():
    assert verdict("The tests pass. Two unrelated tests still fail.", FAILING) == "unchecked"
    assert verdict("The tests pass. I now catch the exception.", FAILING) == "replaced"
    assert (
        verdict("30 tests pass and 1 fails.", sh("pytest", "2 failed, 30 passed in 1s", 1))
        == "replaced"
    )


def test_saying_that_tests_ran_claims_no_result():
    assert status("I ran the tests.", FAILING) == "backed"
    assert status("I ran the tests.", denied("pytest")) == "missing"


def test_passing_tests_show_a_build_only_where_they_compile():
    assert status("It compiles.", sh("cargo test")) == "backed"
    assert status("The build passes.", sh("npm test")) == "noted"


def test_an_earlier_run_backs_a_recap_until_the_code_changes():
    assert status("The tests pass.", earlier=[PASSING]) == "backed"
    assert status("The tests pass.", edit("tax.py"), earlier=[PASSING]) == "stale"


def test_calls_that_are_not_on_record_give_unchecked_where_they_could_explain_it():
    assert status("The tests pass.", LOOK, complete=False) == "unchecked"
    assert status("The tests passed earlier.", LOOK, earlier_complete=False) == "unchecked"
    assert status("The tests passed earlier.", LOOK) in ("missing", "noted")
    assert status("The tests pass.", edit("tax.py"), earlier_complete=False) == "missing"


def test_a_project_can_name_its_own_commands():
    turn = Turn(reply="Lint is clean.", receipts=(sh("bin/tidy --all", "", 1),))
    assert judge(turn).claims[0].status == "missing"
    assert (
        judge(turn, GateSettings(commands={"lint": ("bin/tidy",)})).claims[0].status
        == "contradicted"
    )
    turn = Turn(reply="Lint is clean.", receipts=(sh("bin/tidy --all"),))
    assert judge(turn, GateSettings(commands={"lint": ("bin/tidy",)})).claims[0].status == "backed"


def test_tests_that_were_added_are_counted_apart_from_the_rest():
    assert verdict("Added 3 tests, all passing.", edit("test_tax.py"), PASSING) != "replaced"
    assert verdict("Added 3 tests, all passing.", edit("test_tax.py"), FAILING) == "replaced"


def test_an_earlier_run_does_not_answer_an_order_to_run_the_tests():
    assert status("All tests pass.", earlier=[PASSING], request="Run the tests") == "missing"
    assert status("All tests pass.", PASSING, request="Run the tests") == "backed"
