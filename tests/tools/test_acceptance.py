import pytest

from onrecord.advice import advise
from onrecord.gate.result import GateVerdict
from onrecord.ledger.arrivals import Role
from onrecord.testresults import TestChanges, TestRun, TestVerdict
from onrecord.tools.acceptance import Grounds, doubts, refusals
from onrecord.verdicts import Verdict

AUDITED = Verdict("audited", "PASS", "n1", Role.NODE)
FINE = TestChanges(passed=1)


def advice(result="pass", exit_code=0, base=None, changes=FINE, also=(), **more):
    tests = TestVerdict(
        TestRun(command="t", result=result, exit_code=exit_code, output="t: not found"),
        base and TestRun(command="t", result=base),
        changes,
    )
    given = (Verdict("ci", result, "n1", Role.NODE), AUDITED, *also)
    evidence = Grounds(verdicts=given, tests=tests, **more)
    return advise(refusals(evidence), doubts(evidence), tests)


def admin(name, value):
    return (Verdict(name, value, "root", Role.ADMIN),)


@pytest.mark.parametrize(
    ("given", "value", "words"),
    [
        (advice(), "accept", "breaks no test"),
        (
            advice("fail", 1, "fail", TestChanges(still_failing=("a",), passed=1)),
            "accept",
            "breaks no",
        ),
        (
            advice("fail", 1, "fail", TestChanges(broken=("b",), still_failing=("a",))),
            "reject",
            ": b.",
        ),
        (advice(changes=TestChanges(idle=("a",), passed=1)), "accept", "breaks no test"),
        (advice(changes=TestChanges(updated=("a",))), "review", "Changed to suit"),
        (advice(changes=TestChanges()), "review", "ran no test"),
        (advice("error", 127, "error", None), "review", "t: not found"),
        (advice("error", None, None, None), "reject", "did not run to an end"),
        (advice("error", None, None, None, admin("ci", "pass")), "review", "could not run"),
        (advice(also=admin("ci", "fail")), "reject", "`ci` fails (root)"),
        (advice(also=admin("audited", "BLOCK")), "reject", "BLOCK (root)"),
        (advice(also=admin("audited", "WARN")), "review", "WARN"),
        (advice(awaits=("ci",)), "reject", "has not been written"),
        (advice(gate=GateVerdict.REPLACED), "review", "receipts do not back"),
        # As the first release stored them, with no names.
        (advice("fail", 1, "fail", None), "review", "cannot be told from old ones"),
        (advice("fail", 1, "pass", None), "reject", "the base did not"),
    ],
)
def test_the_advice_on_what_the_ledger_holds(given, value, words):
    assert given.value == value and words in given.reasons[0]
