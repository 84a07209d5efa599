import re
from html import unescape

import pytest

from chat_app.engine.steps import Source
from chat_app.engine.turn import Turn
from chat_app.views.markdown import markdown_html
from chat_app.workspace.definitions import Person

SOURCES = [Source("pets.md", "Pets", "Dogs are welcome."), Source("fees.md", "Fees", "A dog costs 10.")]
TURN = Turn("thread", "inn", Person(name="Ana"), "front", id="t1", sources=SOURCES)


def text_of(html):
    return unescape(re.sub(r"<[^>]*>", "", html)).strip()


@pytest.mark.parametrize(
    "text",
    ["2*3*4 and 2**3 + 4**2", "(a+b)*(c+d)*2", "<img src=x> List<T> & co", "~5 to 6~", "[c]: /pixel.png"],
)
def test_prose_loses_no_character(text):
    assert text_of(markdown_html(text)) == text


@pytest.mark.parametrize("text", ["**Total**5", "a **b**c", "价格是**35**元", "(*soft*)"])
def test_emphasis_beside_a_word_is_still_emphasis(text):
    assert text_of(markdown_html(text)) == text.replace("*", "")


def test_a_list_keeps_its_numbers():
    assert re.findall(r'<li value="(\d+)"', markdown_html("2019. Opened\n2024. Sold")) == ["2019", "2024"]
    assert "value" not in markdown_html("1. One\n1. Two")


def test_an_address_is_a_link_that_opens_in_a_new_tab_but_never_inside_code_or_another_link():
    html = markdown_html(
        "See https://a.example/?x=1&y=2, `https://b.example` or [https://c.example](https://d.example)."
    )

    links = re.findall(r'<a href="([^"]*)"[^>]*target="_blank"', html)
    assert links == ["https://a.example/?x=1&amp;y=2", "https://d.example"] and html.count("<a ") == 2


def test_only_what_an_answer_cites_links_to_a_source():
    html = markdown_html("**Dogs are welcome.**[1] They cost 10 [1, 2]. See `items[1]` and \ufdd01.", TURN)

    assert re.findall(r'href="#source-t1-(\d)">([^<]*)', html) == [("1", "[1]"), ("1", "1"), ("2", "2")]
    assert "\ufdd0" not in html and "<code>items[1]</code>" in html
