import pytest
from msgspec.structs import replace

from onrecord.errors import BadInput, Denied
from onrecord.ledger.arrivals import Role
from onrecord.tools import sending
from onrecord.tools.caller import connect
from onrecord.tools.show import show
from onrecord.workflows import sampling
from tests.support import FIXED
from tests.web.helpers import PASSED, blocked, changed
from tests.web.ledgers import Writer, user


def answers(agreed, disagreed):
    return [True] * agreed + [False] * disagreed


@pytest.mark.parametrize(
    ("older", "newer", "words"),
    [
        ((0, 0), (0, 0), "No verdict has been reviewed"),
        ((9, 0), (0, 10), "too few to show drift"),
        ((10, 0), (7, 3), "No drift is shown, which does not rule it out"),
        ((20, 0), (8, 12), "Agreement has fallen: 20 of 20"),
        ((8, 12), (20, 0), "Agreement has risen"),
    ],
)
def test_drift_is_named_only_when_the_sample_shows_it(older, newer, words):
    assert words in sampling.trend(answers(*older) + answers(*newer))


def test_a_few_agreements_prove_little():
    assert str(sampling.agreement("all", answers(3, 0))) == "3 of 3 (95% interval 44% to 100%)"
    assert str(sampling.agreement("all", answers(50, 50))) == "50 of 100 (95% interval 40% to 60%)"


@pytest.mark.system
def test_only_peoples_latest_answers_count_and_each_verdict_once(inside, project):
    writer = Writer(owner := connect())
    run = changed(writer, project, {"calc.py": FIXED}, report=blocked("calc.py", 2))
    writer.audit(show(owner, run).checkin, "Fix add.", [PASSED, replace(PASSED, summary="Again.")])
    reviewer, verdicts = user(owner, "reviewer", Role.MEMBER), show(owner, run).verdicts
    drawn = sampling.draw(owner, 5)
    assert sampling.draw(owner, 1, skip=1) == drawn[1:2]
    block, first, second = sorted(drawn, key=lambda each: each.witness.verdict)
    assert ([words.text for words in block.turns], block.run) == (["Fix add."], run)
    assert "+    return a + b" in block.diff

    sampling.answer(owner, block.id[:10], agree=False)
    sampling.answer(owner, block.id, agree=True)
    sampling.answer(owner, first.id, agree=True)
    sampling.answer(reviewer, first.id, agree=False, reason="It missed a file.")
    sending.note(writer.node, sampling.TOPIC, second.id, {"agree": True})
    sending.note(reviewer, sampling.TOPIC, second.id, ["not an answer"])
    sending.note(reviewer, sampling.TOPIC, run, {"agree": True})

    drift = sampling.drift(owner)
    assert [(each.label, each.agreed, each.reviewed) for each in drift.by_verdict] == [
        ("BLOCK", 1, 1),
        ("PASS", 0, 1),
    ]
    assert (drift.verdicts, sum(month.reviewed for month in drift.by_month)) == (3, 2)
    assert sampling.draw(owner, 5) == [second]
    assert len(sampling.draw(reviewer, 5)) == 2
    assert show(owner, run).verdicts == verdicts
    with pytest.raises(Denied):
        sampling.answer(writer.node, second.id, agree=True)
    with pytest.raises(BadInput, match="no verdict"):
        sampling.answer(owner, run, agree=True)
    with pytest.raises(BadInput, match="over the limit"):
        sampling.answer(owner, second.id, agree=True, reason="x" * 2001)
