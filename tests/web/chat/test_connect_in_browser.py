"""Connect a model, in Chromium."""

import pytest
from playwright.sync_api import expect

from chat_app.text.catalogue import t
from tests.support.accessibility import assert_accessible
from tests.support.browser import PHONE, PROJECTOR, Chat
from tests.support.provider_server import KEY, ProviderServer
from tests.support.server import Server
from tests.support.workspaces import write_workspace


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("connect")
    with Server(folder / "home", write_workspace(folder / "shop", {"front": {}})) as running:
        yield running


@pytest.mark.parametrize(("language", "viewport"), [("en", PROJECTOR), ("es", PHONE)], ids=["wide", "phone"])
def test_a_newcomer_connects_a_model_and_goes_on_talking(server, new_page, language, viewport):
    def press(name, role="button"):
        page.get_by_role(role, name=t(f"connect.{name}", language), exact=True).last.click()

    def looks_right():
        assert_accessible(page, themes=["light", "dark"])
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert KEY not in page.content()

    page = new_page(locale=language, viewport=viewport)
    chat = Chat(page, server)
    expect(page.locator("#chat-notices a")).to_have_text(t("connect.title", language))
    chat.ask("I am Noor.")
    conversation = page.url
    if viewport is PHONE:
        page.click("#chat-menu-button")
        press("title", "link")
    else:
        page.click("#chat-connect")
    looks_right()

    with ProviderServer(key=KEY) as provider:
        page.select_option("#provider", "vllm")
        page.fill("#address", provider.origin)
        page.fill("#key", "sk-wrong-0123456789")
        press("list")
        expect(page.locator("#key")).to_be_focused()
        looks_right()
        page.fill("#key", KEY)
        press("list")
        page.select_option("#model", "house-large")
        press("check")
        expect(page.locator('[data-status="passed"]')).to_have_count(7)
        looks_right()

        press("back", "link")
        chat.wait_until_ready()
        assert page.url == conversation
        expect(chat.answers).to_have_count(1)
        expect(chat.ask("Who am I?")).to_contain_text("A real model is answering.")
        assert "I am Noor." in provider.requests[-1]
        expect(page.locator("#chat-connect")).to_have_text("house-large")
        expect(page.locator("#chat-bar .chat-badge")).to_have_count(0)

    page.click("#chat-menu-button")
    press("title", "link")
    press("disconnect")
    expect(page.get_by_text(t("connect.disconnected", language))).to_be_visible()
    assert KEY not in server.output + str(chat.frames)
