from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from onrecord.web import markdown
from tests.web.helpers import Page

PIECES = [
    "`",
    "```",
    "`" * 300,
    "~~~",
    "\n",
    "\r",
    " ",
    "\\",
    "<b>",
    "[a](b)",
    "![a](b)",
    "# ",
    "|",
    "*",
    "a",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_text_leaves_its_span_or_block(words):
    page = Page(
        MarkdownIt().render(
            f"- {markdown.span(words)} {markdown.note(words + '<')} *after*\n\n{markdown.block(words)}\n\n*end*"
        )
    )
    assert [tag for tag, _ in page.elements] == [
        "ul",
        "li",
        "code",
        "code",
        "em",
        "pre",
        "code",
        "p",
        "em",
    ]


def test_a_note_is_bare_only_when_nothing_in_it_can_become_a_link():
    assert markdown.note("1 of 2 claims not backed.") == "1 of 2 claims not backed."
    for words in ("ask @all", "see #1", "www.example.invalid", "in 1a2b3c4d", "a :tada:"):
        assert markdown.note(words) == f"`{words}`"
