import pytest

from onrecord.witness.report import TestRun
from onrecord.workflows.loop import measure


def read(output, result="fail"):
    return measure.tests_of(TestRun(command="test", result=result, output=output))


def pytest_run(failing, passed):
    names = "".join(f"FAILED tests/test_a.py::{name} - assert 1 == 2\n" for name in failing)
    return read(f"{names}=== {len(failing)} failed, {passed} passed in 0.1s ===\n")


PASSING, SILENT = read("", "pass"), read("no good\n")
UNLOADED = read(
    "____ ERROR collecting tests/test_a.py ____\nERROR tests/test_a.py\n=== 1 error in 0.1s ===\n"
)


@pytest.mark.parametrize(
    ("output", "name"),
    [
        (
            "FAIL: test_a (m.C.test_a)\nRan 2 tests in 0.0s\n\nFAILED (failures=1)\n",
            "test_a (m.C.test_a)",
        ),
        ("FAILED a.py::test_a[x y] - boom\n1 failed, 1 passed in 0.1s\n", "a.py::test_a[x y]"),
        ("--- FAIL: TestA (0.00s)\nFAIL\n", "TestA"),
        ("test m::a ... FAILED\ntest result: FAILED. 1 passed; 1 failed; 0 ignored\n", "m::a"),
        ("not ok 2 - adds\n# pass 1\n# fail 1\n", "adds"),
        ("✖ adds (1.25ms)\nℹ pass 1\nℹ fail 1\n✖ failing tests:\n✖ adds (1.25ms)\n", "adds"),
        ("  ● calc › adds\nTests:       1 failed, 1 passed, 2 total\n", "calc › adds"),
        ("2 examples, 1 failure\nrspec ./a_spec.rb:3 # calc adds\n", "calc adds"),
    ],
)
def test_failures_are_named_and_counted(output, name):
    assert (read(output).failing, read(output).failed) == ((name,), 1)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (pytest_run("ab", 1), pytest_run("a", 2), "mended"),
        (pytest_run("ab", 1), PASSING, "mended"),
        (
            pytest_run("a", 0),
            pytest_run("b", 1),
            "mended",
        ),  # a run that stops at its first failure got further
        (UNLOADED, pytest_run("abc", 0), "mended"),
        (read("3 failed, 1 passed\n"), read("2 failed, 2 passed\n"), "mended"),
        (pytest_run("ab", 1), pytest_run("ab", 1), "same"),
        (pytest_run("a", 1), pytest_run("a", 5), "same"),  # more tests that pass fix nothing
        (pytest_run("a", 1), pytest_run("ab", 1), "same"),  # a new test that fails breaks nothing
        (SILENT, SILENT, "same"),
        (UNLOADED, UNLOADED, "same"),
        (pytest_run("a", 2), pytest_run("ab", 1), "broken"),
        (pytest_run("ab", 1), pytest_run("c", 2), "broken"),  # two fixed do not pay for one broken
        (pytest_run("abc", 1), UNLOADED, "broken"),
        (pytest_run("abc", 1), SILENT, "broken"),
        (read("2 failed, 2 passed\n"), read("3 failed, 1 passed\n"), "broken"),
        (PASSING, SILENT, "broken"),
        (SILENT, read("", "error"), "broken"),
    ],
)
def test_a_change_in_the_tests(before, after, expected):
    seen = (
        "broken"
        if measure.broken(before, after)
        else "mended"
        if measure.mended(before, after)
        else "same"
    )
    assert seen == expected


@pytest.mark.parametrize(
    ("output", "number"),
    [
        ("warming up 3 times\n12.5\n\n", 12.5),
        ("p95: 12ms", 12),
        ("  41 calc2.py", 41),
        ("loss=-1.5e-3", -0.0015),
        ("1,234,567 bytes", 1234567),
        ("\x1b[32m87%\x1b[0m", 87),
        ("1.2 s over 3 runs", None),
        ("1e999", None),
        ("nan", None),
        ("", None),
    ],
)
def test_the_number_is_the_only_one_on_the_last_line(output, number):
    assert measure.number_of(TestRun(command="bench", result="pass", output=output)) == number


def test_a_failing_command_gives_no_number():
    assert measure.number_of(TestRun(command="bench", result="fail", output="0")) is None
