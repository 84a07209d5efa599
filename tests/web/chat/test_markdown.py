from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from playwright.sync_api import expect

from chat_app.web.chat.html import literal
from tests.support.browser import Chat
from tests.support.chinese_bold import BOLD_IN, shown
from tests.support.model_server import MODEL, calls
from tests.support.server import Server
from tests.support.workspaces import write_workspace


def pieces(markdown):
    blocks = MarkdownIt("commonmark").parse(markdown)
    return [token for block in blocks for token in block.children or [block]]


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("ab1 :*_`~#<>[]()!|\\$&;-.", min_size=1).map(str.strip).filter(bool))
def test_literal_text_is_shown_as_it_was_typed(text):
    assert "".join(piece.content for piece in pieces(literal(text))) == text


@pytest.fixture
def chat(new_page, shop):
    return Chat(new_page(permissions=["clipboard-read", "clipboard-write"]), shop)


def copied_by(button):
    button.page.evaluate("navigator.clipboard.writeText('')")
    button.click()
    expect(button.locator(".lucide-check")).to_be_visible()
    return button.page.evaluate("navigator.clipboard.readText()")


def copy_button(answer):
    return answer.locator("div:has(.positive-feedback-off) > button").first


def test_code_is_shown_and_copied_as_written_wherever_it_stands(chat, model):
    random = Random(1)
    bits = ["15:00", "a:b", "<T>", "~/x", "![i](u)", "[1]", "\\:", "&amp;", "*", "_", "::c", " ", "|", "$"]
    places = [
        "```\n{}\n```",
        "~~~python\n{}\n~~~",
        "Indented:\n\n    {}",
        "- a\n  - b\n    - c\n      - d\n        - e\n          ```\n          {}\n          ```",
        "1. Run\n\n       {}",
        "- ```\n  {}\n  ```",
        "> ```\n> {}\n> ```",
        "Inline `{}` code",
        "Inline ````{}```` code",
    ] * 4
    codes = ["x" + "".join(random.choices(bits, k=8)) + "x" for _ in places]
    text = "\n\n---\n\n".join(map(str.format, places, codes))
    model.script(text)

    answer = chat.ask("Show me")

    expect(copy_button(answer)).to_be_visible()
    assert [code.removesuffix("\n") for code in answer.locator("code").all_text_contents()] == codes
    assert copied_by(copy_button(answer)) == text
    assert copied_by(answer.locator(".prose button").first) == codes[0] + "\n"


PLAIN = [
    "Total:USD at 10:30, ~5 to 6~ and :smile: or :a[b]{c}",
    "::leaf",
    ":::note\nInside\n:::",
    "::: warning\nCareful\n:::",
    "<div>\n<img src=x> and List<T> <!-- aside -->",
    "![a](/pixel.png) and ![b][c] and [](/nowhere)",
    "[c]: /pixel.png",
    "[^1]: A note that nothing refers to",
    "2*3*4 and 2**3 + 4**2",
    "ภาษา\u200bไทย",
    "See www.example.com:8080/x, http://localhost:8000/a:b~c or ana@example.com",
]


def test_prose_loses_no_character_and_addresses_lead_where_they_say(chat, model):
    fetched = []
    chat.page.on("request", lambda request: fetched.append(request.url))
    text = "\n\n".join(PLAIN)
    model.script(text)

    answer = chat.ask("Tell me")

    assert copied_by(copy_button(answer)) == text
    assert answer.locator(".prose > *").all_text_contents() == PLAIN
    assert [link.get_attribute("href") for link in answer.locator(".prose a").all()] == [
        "http://www.example.com:8080/x",
        "http://localhost:8000/a:b~c",
        "mailto:ana@example.com",
    ]
    expect(answer.locator(".prose img")).to_have_count(0)
    assert not any("pixel" in url for url in fetched)


def test_markdown_is_still_formatted_and_keeps_its_numbers_and_cells(chat, model):
    model.script("**Bold** (*soft*) ~~gone~~\n\n2019. Opened\n2024. Sold\n\n| a |\n|:-:|\n| 9:00 | extra |")

    answer = chat.ask("Tell me").locator(".prose")

    expect(answer.locator(".font-bold, .italic, del")).to_have_text(["Bold", "soft", "gone"])
    expect(answer.locator("td")).to_have_text(["9:00", "extra"])
    assert [item.get_attribute("value") for item in answer.locator("li").all()] == ["2019", "2024"]


def test_bold_needs_no_space_beside_chinese_and_other_stars_stay(chat, model):
    model.script("\n\n".join(BOLD_IN))

    answer = chat.ask("Tell me").locator(".prose")

    expect(answer.locator("> *")).to_have_text([shown(each) for each in BOLD_IN])
    expect(answer.locator(".font-bold")).to_have_text([bold for each in BOLD_IN.values() for bold in each])


def test_a_citation_or_figure_is_linked_only_where_it_stands_by_itself(chat):
    script = """([output, links]) => {
      const position = { start: { offset: 0 }, end: { offset: output.trim().length } };
      const tree = { children: [{ type: "text", value: output.trim().replaceAll("\\\\", ""), position }] };
      frontdesk.markdownPlugins({}, { output, links })[1].call({ data: () => ({}) })(tree, output.trim());
      return tree.children.map((node) => node.value ?? `<${node.children[0].value}>`).join("");
    }"""

    def linked(text, *cited):
        links = {"citations": [[*span, "#one"] for span in cited], "figures": {"136": {"url": "#sum"}}}
        return chat.page.evaluate(script, [text, links])

    assert linked("It is paid [1], not [2].", (11, 14)) == "It is paid <[1]>, not [2]."
    assert linked("\n😀\\* items[1] is [1] [1, 2]", (17, 20), (22, 23), (25, 26)) == (
        "😀* items[1] is <[1]> [<1>, <2>]"
    )
    assert linked("136 of 1136, 136.5 or A136; 136.") == "<136> of 1136, 136.5 or A136; <136>."
    assert linked("共136元") == "共<136>元"


def test_only_what_the_answer_cites_is_a_link_and_copy_has_no_link(new_page, model, tmp_path):
    rules = {"knowledge/rules/pets.md": "# Pets\n\nDogs are welcome."}
    folder = write_workspace(tmp_path / "inn", {"front": {"knowledge": ["rules"]}}, files=rules, model=MODEL)
    text = "🐕 **Yes**:\n\n- Choose option [1] at 15:00.\n  Dogs are welcome [1].\n\n```sh\nat 15:00 [1]\n```"
    model.script(calls("search_docs", query="dogs welcome"), text)
    with Server(tmp_path / "home", folder, env=model.env) as server:
        chat = Chat(new_page(permissions=["clipboard-read", "clipboard-write"]), server)

        answer = chat.ask("Dogs?")

        [link] = answer.locator(".prose a").all()
        assert link.evaluate("(link) => link.previousSibling.data").endswith("Dogs are welcome ")
        assert copied_by(copy_button(answer)) == text
        link.click()
        expect(chat.page.locator("#chat-source")).to_contain_text("Dogs are welcome.")
