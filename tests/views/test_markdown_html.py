import re
from html import unescape

import pytest

from chat_app.engine.steps import Source
from chat_app.engine.turn import Turn
from chat_app.views.markdown import markdown_html
from chat_app.workspace.definitions import Person
from tests.support.chinese_bold import BOLD_IN, shown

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


@pytest.mark.parametrize(
    "text", ["**Total**5", "a **b**c", "价格是**35**元", "(*soft*)", "这是**“重点”**，请**注意：**不要迟到"]
)
def test_emphasis_beside_a_word_is_still_emphasis(text):
    assert text_of(markdown_html(text)) == text.replace("*", "")


@pytest.mark.parametrize(("text", "bold"), BOLD_IN.items())
def test_bold_needs_no_space_beside_chinese_and_other_stars_stay(text, bold):
    html = markdown_html(text)
    assert (text_of(html), re.findall("<strong>(.*?)</strong>", html)) == (shown(text), bold)


def test_a_list_keeps_its_numbers():
    assert re.findall(r'<li value="(\d+)"', markdown_html("2019. Opened\n2024. Sold")) == ["2019", "2024"]
    assert "value" not in markdown_html("1. One\n1. Two")


def test_an_address_is_a_link_that_opens_in_a_new_tab_but_never_inside_code_or_another_link():
    html = markdown_html(
        "See https://a.example/?x=1&y=2, `https://b.example` or [https://c.example](https://d.example)."
    )

    links = re.findall(r'<a href="([^"]*)"[^>]*target="_blank"', html)
    assert links == ["https://a.example/?x=1&amp;y=2", "https://d.example"] and html.count("<a ") == 2


@pytest.mark.parametrize(
    ("text", "links"),
    [
        ("请看https://a.example/北京。然后再来", ["https://a.example/北京"]),
        ("请写信到help@a.example或访问www.a.example。", ["mailto:help@a.example", "https://www.a.example"]),
        ("(https://a.example/北京)", ["https://a.example/北京"]),
    ],
)
def test_an_address_in_chinese_is_linked_without_the_words_around_it(text, links):
    html = markdown_html(text)

    assert re.findall(r'href="([^"]*)"', html) == links and text_of(html) == text


def test_an_image_is_a_link_to_it():
    html = markdown_html("![The <b> map](https://a.example/map.png) [![Logo](/logo.png)](https://a.example)")

    assert text_of(html) == "The <b> map Logo" and html.count("<a ") == 2 and "<img" not in html


@pytest.mark.parametrize("prefix", ["", "> "])
def test_a_table_keeps_the_cells_past_its_heading(prefix):
    rows = ["| Room | Price |", "|-|-|", r"| Twin | 90 | a \| b | **c** |", "Suite | 120 | d", "| Cot |"]

    html = markdown_html("\n".join(prefix + row for row in rows))

    cells = [text_of(cell) for cell in re.findall("<td>(.*)</td>", html)]
    assert cells == ["Twin", "90", "a | b", "c", "Suite", "120", "d", "Cot", ""]


def test_only_what_an_answer_cites_links_to_a_source():
    html = markdown_html("**Dogs are welcome.**[1] They cost 10 [1, 2]. See `items[1]` and \ufdd01.", TURN)

    assert re.findall(r'href="#source-t1-(\d)">([^<]*)', html) == [("1", "[1]"), ("1", "1"), ("2", "2")]
    assert "\ufdd0" not in html and "<code>items[1]</code>" in html
