import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from chat_app.web.chat.markdown import literal, prose


def pieces(markdown):
    blocks = MarkdownIt("commonmark").parse(markdown)
    return [token for block in blocks for token in block.children or [block]]


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("ab1 :*_`~#<>[]()!|\\$&;-.", min_size=1).map(str.strip).filter(bool))
def test_literal_text_is_shown_as_it_was_typed(text):
    assert "".join(piece.content for piece in pieces(literal(text))) == text


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(["!", "[1]", "[a]", "(http://h/x.png)", "\\", " ", "<img src=x>", "\n\n[a]: /x"])
    )
)
def test_no_answer_holds_an_image_or_html(parts):
    kinds = {piece.type for piece in pieces(prose("".join(parts), {"[1]": "#source"}))}

    assert not kinds & {"image", "html_inline", "html_block"}


@pytest.mark.parametrize(
    ("answer", "sent"),
    [
        ("Total:USD at 10:30", r"Total\:USD at 10\:30"),
        ("~5 to 6~, not ~~7~~", r"\~5 to 6\~, not ~~7~~"),
        ("`a:b` and\n```\nc:d [1]\n```\ne:f", "`a:b` and\n```\nc:d [1]\n```\ne\\:f"),
        ("See http://localhost:8000/a:b", "See http://localhost:8000/a:b"),
        ("| a |\n|:-:|\n| b |", "| a |\n|:-:|\n| b |"),
        ("It is paid [1], not [2].", r"It is paid [\[1\]](#one), not [2]."),
        ("136 of 1136, 136.5 or A136; 136.", "[136](#sum) of 1136, 136.5 or A136; [136](#sum)."),
        ("共136元", "共[136](#sum)元"),
    ],
)
def test_an_answer_keeps_its_markdown_and_loses_no_word(answer, sent):
    assert prose(answer, {"[1]": "#one", "136": "#sum"}) == sent
