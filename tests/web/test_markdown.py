from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from onrecord.web import markdown
from tests.web.helpers import Page

PIECES = ["`", "```", "`" * 300, "~~~", "\n", "\r", " ", "\\", "<b>", "[a](b)", "![a](b)", "# ", "|", "*", "a"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_text_leaves_its_span_or_block(words):
    page = Page(MarkdownIt().render(f"- {markdown.span(words)} *after*\n\n{markdown.block(words)}\n\n*end*"))
    assert [tag for tag, _ in page.elements] == ["ul", "li", "code", "em", "pre", "code", "p", "em"]
