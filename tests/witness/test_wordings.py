"""Each wording must let its good work through, and each plain one must block its faults with a true citation."""

import pytest

from tests.witness.wordings import asks, casual, limits, mixed, shapes, sweeps
from tests.witness.wordings.group import edited, judge

GROUPS = [
    *limits.GROUPS,
    *asks.GROUPS,
    *sweeps.GROUPS,
    *mixed.GROUPS,
    *shapes.GROUPS,
    *casual.GROUPS,
]


@pytest.mark.parametrize(
    "group", GROUPS, ids=lambda group: group.wordings.strip().split("\n")[0][:50]
)
def test_wordings(group):
    for turns, is_read in group.requests():
        good = judge(group.project, turns, group.good)
        assert good.verdict != "BLOCK", (turns, good.findings)
        if not is_read:
            continue
        for edits in group.faulty():
            report = judge(group.project, turns, edits)
            assert report.verdict == "BLOCK", (turns, edits, report.unchecked)
            after = edited(group.project, edits)
            for finding in report.findings:
                assert finding.quote and finding.quote in turns[finding.turn - 1]
                assert finding.line is None or 1 <= finding.line <= len(
                    after[finding.file].splitlines()
                )


@pytest.mark.parametrize(
    ("turn", "edit"),
    [
        (
            "use start-feature and multiple reviews until zero down on comments",
            ("a.py", "REVIEWS = 3", "REVIEWS = 2"),
        ),
        ("make the reviews return 5", ("a.py", "REVIEWS = 3", "REVIEWS = 2")),
        ("change `REVIEWS` to `MAX_REVIEWS`", ("a.py", "REVIEWS", "MAX_REVIEWS")),
    ],
)
def test_what_only_looks_like_a_value_is_not_checked_as_one(turn, edit):
    report = judge({"a.py": "REVIEWS = 3\n"}, turn, [edit])
    assert (report.faults, report.checked) == ((), ())
