"""A source in the chat: its chip, its panel and its link."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.browser import PHONE, Chat
from tests.support.model_server import MODEL, calls
from tests.support.server import Server
from tests.support.workspaces import write_workspace

LINK = "https://help.inn.example/en/0042?a=1&b=2"
PETS = """# Pets & "guests" < 10 kg

## Garden rooms

### Dogs

Dogs are welcome in the courtyard.
"""
FILES = {"knowledge/rules/en/0042.md": PETS, "knowledge/rules/dog-fees.txt": "Dogs pay 5 euros a night."}


@pytest.fixture(scope="module")
def inn(browser, tmp_path_factory, model):
    home = tmp_path_factory.mktemp("inn")
    agents, links = {"front": {"knowledge": ["rules"]}}, {"rules": LINK.replace("en/0042", "{path}")}
    folder = write_workspace(home / "inn", agents, files=FILES, model=MODEL, links=links)
    with Server(home / "home", folder, env=model.env) as server:
        yield server


def cite(chat, model, text="Dogs are welcome [1]."):
    model.script(calls("search_docs", query="dogs welcome courtyard"), text)
    answer = chat.ask("Dogs?")
    answer.locator(".prose a").first.click()
    expect(chat.page.locator("#chat-source")).to_be_visible()
    return answer


@pytest.mark.parametrize("options", [{}, {"viewport": PHONE}])
def test_a_source_shows_its_title_and_headings_and_links_to_its_page(inn, new_page, model, options):
    chat = Chat(new_page(**options), inn)

    answer = cite(chat, model)

    expect(answer.locator(".chat-source span")).to_have_text('Pets & "guests" < 10 kg › Garden rooms › Dogs')
    panel = chat.page.locator("#chat-source")
    expect(panel).to_contain_text("Garden rooms › Dogs")
    expect(panel).not_to_contain_text("0042")
    link = panel.get_by_role("link", name="Open the page")
    assert [link.get_attribute(name) for name in ("href", "target", "rel")] == [
        LINK,
        "_blank",
        "noopener noreferrer",
    ]
    assert_accessible(chat.page, "#chat-panel")


def test_every_form_of_mark_can_be_clicked(inn, new_page, model):
    text = "Yes【1†L1-L2】. All of it [1-2]. Go to gate[^1]. Let rooms [1-2] nights.\n\n[^1]: The rules"
    model.script(calls("search_docs", query="dogs"), text)

    answer = Chat(new_page(), inn).ask("Dogs?")

    expect(answer.locator(".prose a")).to_have_text(["[1]", "[1]", "[2]", "[^1]", "[1]"])
    expect(answer.locator(".prose")).to_contain_text("Let rooms [1-2] nights.")
    expect(answer.locator(".prose")).to_contain_text("[1]: The rules")


def test_the_panel_closes_when_the_conversation_changes_or_goes_on(inn, new_page, model):
    chat = Chat(new_page(), inn)
    page, panel = chat.page, chat.page.locator("#chat-source")
    cite(chat, model)
    expect(page).to_have_url(re.compile("/thread/"))
    first = page.url.rpartition("/")[2]

    page.click("#new-chat-button")
    expect(chat.answers).to_have_count(0)
    expect(panel).to_be_hidden()
    expect(page.locator("#chat-summary")).to_be_empty()

    cite(chat, model)
    model.script("You are welcome.")
    chat.ask("Thanks")
    expect(panel).to_be_hidden()

    chat.answers.locator(".prose a").click()
    page.locator(f'#thread-history a[href$="{first}"]').click()
    expect(panel).to_be_hidden()

    chat.answers.locator(".prose a").click()
    expect(panel).to_be_visible()
    page.go_back()
    expect(panel).to_be_hidden()
