from types import SimpleNamespace

import pytest

from onrecord.ledger.arrivals import Role
from onrecord.testresults import TestVerdict
from onrecord.tools import review
from onrecord.verdicts import Verdict
from onrecord.witness.report import TestRun


@pytest.mark.parametrize(
    ("result", "exit_code", "base", "said"),
    [
        ("pass", 0, None, ""),
        ("fail", 1, "fail", ""),
        ("error", 127, "error", ""),
        ("fail", 1, "pass", "`ci` fails (n1), and the base did not."),
        ("error", None, None, "Its tests did not run to an end."),
    ],
)
def test_which_test_results_stand_in_the_way(result, exit_code, base, said):
    tests = TestVerdict(
        TestRun(command="t", result=result, exit_code=exit_code),
        base and TestRun(command="t", result=base),
    )
    given = (Verdict("ci", result, "n1", Role.NODE), Verdict("audited", "PASS", "n1", Role.NODE))
    assert (
        "".join(review.objections(SimpleNamespace(verdicts=given, awaits=(), tests=tests))) == said
    )
