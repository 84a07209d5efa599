"""The switch to a customer's view, and the chat in a narrow window, in a real browser."""

import httpx
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.browser import PROJECTOR, Chat
from tests.support.model_server import Answer

NARROW = {"width": 360, "height": 740}
PRESENTERS_CONTROLS = ".chat-depth, #chat-person, #chat-connect, #chat-workspaces, .tour-invitation"


def switch(chat, to):
    chat.page.get_by_role("switch", name="Customer view").last.click()
    expect(chat.page.locator("html")).to_have_attribute("data-shown-to", to)
    chat.wait_until_ready()


def ask_about_an_invoice(chat, model, answer="It is paid."):
    model.script(
        Answer("", calls=[("ask_billing", {"question": "Is 7 paid?"})]),
        Answer("", calls=[("find_invoice", {"number": 7})]),
        Answer("Paid."),
        Answer(answer),
    )
    return chat.ask("Is invoice 7 paid?")


def test_the_switch_redraws_the_conversation_survives_a_reload_and_goes_back(shop, model, new_page):
    chat = Chat(page := new_page(), shop, "shop")
    ask_about_an_invoice(chat, model)
    page.fill("#chat-input", "Half a thought")
    switch(chat, "customer")
    expect(page.locator("#chat-input")).to_have_value("Half a thought")

    chat.frames.clear()
    chat.reload()
    expect(chat.step("Used Agent · Billing")).to_be_visible()
    expect(page.locator("#chat-summary")).to_contain_text("receipt")
    expect(page.locator(PRESENTERS_CONTROLS)).to_have_count(0)
    # The list of conversations holds what other tests typed.
    shown = page.inner_text("body").replace(page.inner_text("#thread-history"), "")
    assert "$" not in shown and "LEDGER-7" not in str(chat.frames)
    assert_accessible(page, "#chat-bar")

    switch(chat, "member")
    expect(chat.step("Cost ·")).to_be_visible()
    expect(page.locator("#chat-summary")).to_contain_text("10,000 conversations")


def test_a_customer_is_still_told_that_the_answers_are_simulated(demos, new_page):
    chat = Chat(page := new_page(viewport=NARROW), demos, "hotel")
    page.click("#chat-menu-button")
    switch(chat, "customer")
    expect(page.locator("#chat-notices p").first).to_have_text(
        "Offline demo: these answers are simulated by a stand-in for an AI model."
    )
    chat.ask("Hello")
    expect(page.locator(".watermark")).to_contain_text("simulated")


def test_customer_view_leaves_staff_pages_and_other_open_tabs_alone(shop):
    with httpx.Client(
        base_url=shop.url, cookies={"frontdesk_shown_to": "customer"}, trust_env=False
    ) as client:
        assert client.get("/inbox?as=noor").status_code == 200
        assert client.get("/chat/shop/ana/tours?shown_to=member").status_code == 200
        assert client.get("/chat/shop/noor/tours").status_code == 403


def test_narrowing_the_window_puts_the_team_away_until_there_is_room_again(demos, new_page):
    page = Chat(new_page(), demos, "hotel").page
    expect(page.locator("#chat-panel")).to_be_visible()
    page.set_viewport_size(NARROW)
    expect(page.locator("#chat-panel")).to_be_hidden()
    page.set_viewport_size(PROJECTOR)
    expect(page.locator("#chat-panel")).to_be_visible()


def test_on_a_phone_headings_stand_apart_and_wide_tables_scroll(shop, model, new_page):
    chat = Chat(page := new_page(viewport=NARROW, locale="es-ES"), shop, "shop")
    ask_about_an_invoice(chat, model, "|" + "Cancelación|" * 6 + "\n|" + "-|" * 6 + "\n|" + "Gratuita|" * 6)
    chat.open("Billing")
    step = chat.step("Herramienta")
    heading, caption = (step.locator(f".chat-step-{part}") for part in ("heading", "caption"))
    expect(heading).to_have_text("Se usó Herramienta · Find invoice")
    above, below = heading.bounding_box(), caption.bounding_box()
    assert above["y"] + above["height"] <= below["y"]
    expect(page.locator("#chat-menu-button")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW["width"]
    assert_accessible(page, themes=["light"])
