import pytest

from onrecord.commands.outcome import CommandOutcome, outcome
from onrecord.commands.steps import steps_of
from onrecord.turn import Kind, Receipt, Source, State

JEST_START = "> app@1 test\n> jest\n\nPASS a.test.js\nPASS b.test.js\nPASS c.test.js"
VITEST = " Test Files  2 passed (2)\n      Tests  9 passed (9)\n"
GO = "?   \tshop/cmd\t[no test files]\n"


@pytest.mark.parametrize(
    ("line", "output", "expected"),
    [
        ("npm test | head -6", JEST_START, CommandOutcome.UNKNOWN),
        ("npm test | head -60", JEST_START, CommandOutcome.OK),
        ("pytest -q | head -2", "...\n3 passed in 0.1s", CommandOutcome.OK),
        ("npx tape t/*.js | tail -4", "# tests 4\n# pass  3\n# fail  1", CommandOutcome.FAILED),
        ("npx tape t/*.js | tail -4", "# tests 4\n# pass  4\n\n# ok", CommandOutcome.OK),
        ("npx vitest run | tail", VITEST + "     Errors  1 error\n", CommandOutcome.FAILED),
        ("npx vitest run | tail", VITEST, CommandOutcome.OK),
        ("mvn test", "[INFO] Tests are skipped.\n[INFO] BUILD SUCCESS", CommandOutcome.EMPTY),
        ("mvn test | tail -1", "[INFO] BUILD SUCCESS", CommandOutcome.OK),
        ("go test ./...", GO, CommandOutcome.EMPTY),
        ("go test ./...", GO + "ok  \tshop/cart\t0.01s\n", CommandOutcome.OK),
        ("pytest -q", "3 skipped in 0.01s", CommandOutcome.EMPTY),
        ("set -e; npm test > t.log && echo fine; git status", "", CommandOutcome.UNKNOWN),
        ("set -e; npm test > t.log; git status", "", CommandOutcome.OK),
    ],
)
def test_a_test_run_that_ends_with_status_0(line, output, expected):
    assert outcome_of(line, output, "test") is expected


def test_a_crash_shows_through_a_filter():
    line = "node gen.js 2>&1 | tail -4"
    assert (
        outcome_of(line, "ReferenceError: rows is not defined\n    at gen.js:3", "opaque")
        is CommandOutcome.FAILED
    )
    assert outcome_of(line, "wrote 3 files", "opaque") is CommandOutcome.UNKNOWN


@pytest.mark.parametrize(
    ("line", "tests"),
    [
        ("mvn test -DskipTests", False),
        ("mvn verify -Dmaven.test.skip=true", False),
        ("./gradlew build -x test", False),
        ("mvn verify -DskipTests=false -Dcheckstyle.skip", True),
        ("./gradlew build -x lint", True),
    ],
)
def test_a_build_told_to_skip_its_tests_runs_none(line, tests):
    assert ("test" in steps_of(line)[0].topics) == tests


def outcome_of(line, output, topic):
    receipt = Receipt(
        id="r1",
        kind=Kind.SHELL,
        state=State.EXITED,
        source=Source.LOG,
        command=line,
        exit_code=0,
        output=output,
    )
    steps = steps_of(line)
    return outcome(receipt, next(step for step in steps if topic in step.topics), topic, steps)
