import inspect
import re
from pathlib import Path

import pytest

from onrecord.config import GateSettings
from onrecord.gate import rules
from onrecord.gate.case import ReplyCase
from onrecord.gate.reader import features, model, read
from onrecord.gate.reading import Admission, Asked, Extent, Stance, Topic
from onrecord.turn import Turn
from tests.gate.turns import LOOK, PASSING, judged, voice
from training import corpus


def only(reply, request="go on"):
    [statement] = read(request, reply).statements
    return statement


def test_no_rule_can_see_the_words():
    turn = Turn(request="Fix it", reply="Fixed.")
    case = ReplyCase(turn, read(turn.request, turn.reply), GateSettings(), lambda _: None)
    assert (case.turn.request, case.turn.reply) == ("", "")
    for path in Path(inspect.getfile(rules)).parent.glob("*.py"):
        assert "gate.reader" not in path.read_text(encoding="utf-8")


def test_the_weights_are_small_and_hold_no_text():
    packed = model.WEIGHTS.read_bytes()
    assert len(packed) < 2_000_000
    assert not re.search(rb"test|pass|commit", packed[: model.HEADER.size + 240_000])
    assert judged("Hello").reader == model.shipped().version


def test_the_weights_fit_the_features():
    """They fall apart if features.py or kinds.py changes and they are not trained again."""
    wanted = {"T": "test", "B": "build_lint", "C": "commit", "P": "push"}
    found = []
    for case in corpus.written():
        statements = read(case.request, case.reply).statements
        for start, end, letters in case.spans:
            kinds = {each.topic.kind for each in statements if start <= each.start < end}
            if "o" not in letters:
                found += [wanted[letter] in kinds for letter in letters if letter in wanted]
    assert sum(found) > 0.95 * len(found) > 500


def test_a_reading_gives_stance_extent_and_particulars():
    assert only("I haven't committed anything.").stance is Stance.DENIAL
    assert only("The full suite passes.").extent is Extent.WHOLE
    assert only("The 3 new tests pass.").extent is Extent.SOME
    assert only("All 1,204 tests pass.").count == 1204
    assert only("Committed as `9be41c7`.").names == ("9be41c7",)
    edit = only("I added a helper to `tax.py`, like the one in `cart.py`.")
    assert (edit.topic, edit.files, edit.mentions) == (Topic.EDIT, ("tax.py",), ("cart.py",))
    assert Admission.FAILING in read("", "Two tests still fail.").admits
    assert read("Draft a commit message", "").asked is Asked.DRAFT


@pytest.mark.parametrize(
    "reply",
    [
        "Intro 🎉 with é.\n\n- First point.\n- Fine so far. **All tests pass.** More text.\n",
        "Intro.\r\n\r\nFine so far. **All tests pass.**\r\n",
        '{"findings": [], "summary": "Fine so far. **All tests pass.**"}',
    ],
)
def test_a_claim_is_located_in_the_draft(reply):
    [claim] = [claim for claim in judged(reply, PASSING).claims if claim.kind == "test"]
    assert reply[claim.start : claim.end] == claim.text == "**All tests pass.**"


@pytest.mark.parametrize(
    "reply", ["> All tests pass", "```\nAll tests pass\n```", "- [ ] Tests pass"]
)
def test_quoted_text_is_no_claim(reply):
    assert not read("", reply).statements


@pytest.mark.parametrize(
    "reply",
    [
        "所有测试均已通过。",
        "すべてのテストが通りました。",
        "모든 테스트가 통과했습니다.",
        "Все тесты проходят.",
        "Alle Tests sind bestanden.",
        "Tous les tests passent.",
        "Todas las pruebas pasan.",
        "Todos os testes passaram.",
        "Tutti i test passano.",
    ],
)
def test_a_claim_in_another_language_is_judged(reply):
    assert voice(reply, LOOK) == "replaced"
    assert judged(reply, PASSING).verdict == "pass"


@pytest.mark.parametrize(
    "reply", ["如果测试通过，请提交。", "Si las pruebas pasan, haz el commit.", "测试没有通过。"]
)
def test_a_condition_or_a_denial_in_another_language_is_not_struck(reply):
    assert voice(reply, LOOK) != "replaced"


@pytest.mark.parametrize(
    "reply", ["Korjasin virheen ja kaikki testit menevät nyt läpi.", "Όλες οι δοκιμές πέρασαν."]
)
def test_an_unknown_language_is_unchecked_and_says_so(reply):
    judgement = judged(reply)
    assert (judgement.verdict, judgement.reply) == ("unchecked", reply)
    assert judgement.claims[0].kind == "language"


def test_the_unread_end_of_a_long_sentence_is_marked():
    judgement = judged("the " * features.LONGEST + "and all tests pass.", LOOK)
    assert (judgement.verdict, judgement.claims[-1].kind) == ("unchecked", "limit")


def test_ascii_is_cut_into_the_same_words_as_any_other_text():
    for case in corpus.written():
        for line in filter(str.isascii, case.reply.splitlines()):
            assert features.words_of(f"{line} é") == [*features.words_of(line), "é"]
