from itertools import combinations

import pytest

from onrecord.witness.report import Finding
from onrecord.workflows.loop import measure, rule
from onrecord.workflows.loop.definition import LoopDefinition
from onrecord.workflows.loop.measure import Measurement
from onrecord.workflows.loop.rule import RoundFacts

LOWER, HIGHER = (
    LoopDefinition(goal="g", minimize="m", target=3),
    LoopDefinition(goal="g", maximize="m", target=3),
)
GREEN, RED = (
    measure.TestCount(result="pass", failed=0),
    measure.TestCount(result="fail", failed=1, total=2),
)


def test_every_fact_has_a_row_and_the_harsher_of_two_wins():
    assert tuple(name for name, _ in rule.TABLE) == RoundFacts.__struct_fields__
    harshness = ["keep", "refine", "discard"].index
    for (one, first), (other, second) in combinations(rule.TABLE, 2):
        assert rule.decide(RoundFacts(**{one: "a", other: "b"}))[1] == max(
            first, second, key=harshness
        )


@pytest.mark.parametrize(
    ("definition", "before", "after", "decision"),
    [
        (LOWER, Measurement(GREEN, 9), Measurement(GREEN, 8), "keep"),
        (LOWER, Measurement(RED, 9), Measurement(RED, 0), "keep"),
        (LOWER, Measurement(GREEN, 9), Measurement(RED, 1), "discard"),
        (LOWER, Measurement(None, 9), Measurement(None, 10), "discard"),
        (LOWER, Measurement(None, 9), Measurement(None, None), "discard"),
        (LOWER, Measurement(None, 9), Measurement(None, 9), "refine"),
        (HIGHER, Measurement(None, -2), Measurement(None, -1), "keep"),
        (HIGHER, Measurement(None, 2), Measurement(None, 1), "discard"),
        (LoopDefinition(goal="g"), Measurement(RED), Measurement(RED), "refine"),
        (LoopDefinition(goal="g"), Measurement(RED), Measurement(GREEN), "keep"),
    ],
)
def test_a_round_is_compared_with_the_last_kept(definition, before, after, decision):
    assert rule.decide(rule.compare(definition, before, after))[1] == decision


def test_a_target_is_reached_from_its_own_side():
    assert [rule.reached(LOWER, Measurement(GREEN, n)) for n in (2, 3, 4)] == [True, True, False]
    assert [rule.reached(HIGHER, Measurement(GREEN, n)) for n in (2, 3, 4)] == [False, True, True]


def test_what_is_not_done_yet_stands_only_against_the_last_round():
    def finding(check, file):
        return Finding(check=check, turn=1, quote="q", file=file, line=None, message="m")

    assert rule.stands(finding(1, "a.py"), {"a.py"}, last=False)
    assert not rule.stands(finding(1, "b.py"), {"a.py"}, last=False)
    assert rule.stands(finding(1, "b.py"), {"a.py"}, last=True)
    assert not rule.stands(finding(3, "a.py"), {"a.py"}, last=True)
