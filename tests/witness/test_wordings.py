"""Each wording must block its faults, with a true citation, and let its good work through."""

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


@pytest.mark.parametrize("group", GROUPS, ids=lambda group: group.requests()[0][0][:50])
def test_wordings(group):
    for turns in group.requests():
        good = judge(group.project, turns, group.good)
        assert good.verdict != "BLOCK", (turns, good.findings)
        for edits in group.faulty():
            report = judge(group.project, turns, edits)
            assert report.verdict == "BLOCK", (turns, edits, report.unchecked)
            after = edited(group.project, edits)
            for finding in report.findings:
                assert finding.quote and finding.quote in turns[finding.turn - 1]
                assert finding.line is None or 1 <= finding.line <= len(
                    after[finding.file].splitlines()
                )
