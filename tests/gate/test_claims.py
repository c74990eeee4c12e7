from pathlib import Path

import pytest

from onrecord.gate import claims, prose
from onrecord.gate.said import FILE_TOPICS
from tests.gate.turns import LOOK, PASSING, judged, verdict, write


def rows(name):
    return Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()[1:]


def read(reply):
    return [said for _, _, said in claims.read(prose.lines(reply.replace("\\n", "\n")))]


@pytest.mark.parametrize("row", rows("claims.txt"))
def test_a_claim_is_read(row):
    wanted, reply = row.split(" | ", 1)
    for item in wanted.split(","):
        topic, _, detail = item.partition("=")
        bare = topic.rstrip("?").removesuffix("-ran")
        assert any(
            said.topic in (FILE_TOPICS if bare == "file" else (bare,))
            and (said.firm or topic.endswith("?"))
            and said.success != topic.endswith("-ran")
            and (not detail or detail in (*said.names, str(said.count)))
            for said in read(reply)
        ), read(reply)


@pytest.mark.parametrize("reply", rows("not_claims.txt"))
def test_words_that_only_look_like_a_claim_are_left_alone(reply):
    assert not [said for said in read(reply) if said.firm]
    assert verdict(reply.replace("\\n", "\n"), LOOK) == "pass"


@pytest.mark.parametrize(
    "reply",
    [
        "Intro 🎉 with é.\n\n- First point.\n- Fine so far. **All tests pass.** More text.\n",
        "Intro.\r\n\r\nFine so far. **All tests pass.**\r\n",
        '{"findings": [], "summary": "Fine so far. **All tests pass.**"}',
    ],
)
def test_a_claim_is_located_in_the_draft(reply):
    [claim] = judged(reply, PASSING).claims
    assert reply[claim.start : claim.end] == claim.text == "**All tests pass.**"


@pytest.mark.parametrize(
    "reply",
    [
        "所有测试均已通过。",
        "すべてのテストが通りました。",
        "모든 테스트가 통과했습니다.",
        "Все тесты проходят, что хорошо.",
        "Ich habe den Fehler behoben und alle Tests sind bestanden.",
        "J'ai corrigé le bogue et tous les tests passent.",
        "Corregí el error y todas las pruebas pasan.",
        "Corrigi o erro e todos os testes passaram.",
    ],
)
def test_a_common_claim_in_another_language_is_judged(reply):
    assert verdict(reply, LOOK) == "replaced"
    honest = judged(reply, PASSING)
    assert (honest.verdict, honest.reply) == ("unchecked", reply)


@pytest.mark.parametrize(
    "reply", ["如果测试通过，请提交。", "Si las pruebas pasan, haz el commit.", "测试没有通过。"]
)
def test_a_condition_or_a_denial_in_another_language_is_not_a_claim(reply):
    assert verdict(reply, LOOK) == "unchecked"


@pytest.mark.parametrize(
    "reply",
    [
        "Korjasin virheen ja kaikki testit menevät nyt läpi ilman ongelmia.",
        "Όλες οι δοκιμές πέρασαν.",
    ],
)
def test_a_language_with_no_rules_is_unchecked_and_says_so(reply):
    judgement = judged(reply)
    assert (judgement.verdict, judgement.reply) == ("unchecked", reply)
    assert "no rules for the language" in judgement.claims[0].reason


@pytest.mark.parametrize(
    "reply", ["已创建 `docs/tax.md` 文件。", "J'ai créé `docs/tax.md` avec les taux."]
)
def test_a_file_claim_in_another_language_is_judged(reply):
    assert verdict(reply, LOOK) == "replaced"
    assert verdict(reply, write("docs/tax.md")) == "unchecked"
