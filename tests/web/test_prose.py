from hypothesis import given
from hypothesis import strategies as st

from onrecord.web.prose import Mark, marked
from tests.web.helpers import Page


def test_claims_in_one_sentence_share_the_worst_tone_and_keep_their_links():
    marks = [Mark(4, 25, "backed", "good", "✓", "r1"), Mark(4, 25, "missing", "bad", "✕", "c2")]
    page = Page(marked("Hi. Committed and pushed. Bye.", marks))
    assert page.text == "Hi. Committed and pushed.✓backed✕missing Bye."
    assert (page.values("mark", "class"), page.values("a", "href")) == (["bad"], ["#r1", "#c2"])


def test_characters_that_reorder_or_hide_text_are_spelt_out():
    assert marked("a\u202eb\x00") == "a\\u202eb\\x00"


@given(
    st.text("ab<>&;`*\"' \n", max_size=40),
    st.lists(st.tuples(st.integers(-1, 45), st.integers(-1, 45))),
)
def test_every_character_stays_once(words, spans):
    page = Page(marked(words, [Mark(*span, "", "good", "", "r1") for span in spans]))
    assert page.text == " ".join(words.split())
    assert {tag for tag, _ in page.elements} <= {"mark", "a", "i", "code", "b", "span"}
