import pytest

from onrecord.testresults import TestChanges, TestRun, TestVerdict
from onrecord.workflows.loop import measure


def read(output, result="fail", changes=None):
    run = TestRun(command="test", result=result, output=output)
    return measure.tests_of(TestVerdict(run, changes=changes))


def counted(failed, passed):
    return read(f"{failed} failed, {passed} passed\n")


PASSING, SILENT = read("", "pass"), read("no good\n")


def seen(before, after, changes=None):
    if measure.broken(before, after, changes):
        return "broken"
    return "mended" if measure.mended(before, after, changes) else "same"


@pytest.mark.parametrize(
    ("changes", "failed", "expected"),
    [
        (TestChanges(fixed=("a",), still_failing=("b",)), 1, "mended"),
        (TestChanges(still_failing=("a", "b"), idle=("c",)), 2, "same"),
        (TestChanges(fixed=("a", "b"), broken=("c",)), 1, "broken"),  # two do not pay for one
    ],
)
def test_named_tests_are_compared_one_by_one(changes, failed, expected):
    after = read("", changes=changes)
    assert (after.failed, seen(counted(2, 1), after, changes)) == (failed, expected)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (counted(2, 1), PASSING, "mended"),
        (counted(3, 1), counted(2, 2), "mended"),
        (SILENT, counted(3, 0), "mended"),
        (counted(1, 1), counted(1, 5), "same"),  # more tests that pass fix nothing
        (counted(1, 1), counted(2, 1), "same"),  # a test that did not run before
        (SILENT, SILENT, "same"),
        (counted(3, 1), SILENT, "broken"),
        (counted(2, 2), counted(3, 1), "broken"),
        (PASSING, SILENT, "broken"),
        (SILENT, read("", "error"), "broken"),
    ],
)
def test_without_names_they_are_counted(before, after, expected):
    assert seen(before, after) == expected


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
