"""A real browser, and a model on loopback that a test can hold in mid-sentence."""

import re
import threading
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from chat_app.web.chat.screen import RECENT_TURNS
from tests.support.accessibility import assert_accessible
from tests.support.browser import Chat
from tests.support.model_server import Answer, calls, delta, refuses
from tests.support.server import ChatSocket

ASKS_BILLING = calls("ask_billing", question="Is invoice 88 paid?")
LOOKS_UP = calls("find_invoice", number=88)


@pytest.fixture
def chat(new_page, shop):
    return Chat(new_page(), shop)


@pytest.fixture
def go_on():
    event = threading.Event()
    yield event
    event.set()


def held(first, rest, until):
    def pieces():
        yield delta(content=first)
        until.wait(120)
        yield delta(content=rest, finish="stop") + b"data: [DONE]\n\n"

    return Answer(raw=pieces())


def test_a_reload_in_mid_turn_shows_the_turn_going_on_and_then_its_answer(chat, model, go_on):
    model.script(ASKS_BILLING, LOOKS_UP, held("It is paid. I checked it. ", "Twice.", go_on), "Yes, paid.")
    chat.send("Did I pay?")
    expect(chat.open("Using Agent · Billing")).to_contain_text("It is paid.")
    expect(chat.page.locator("#chat-news")).to_have_text("Consulting Billing.")

    chat.reload()

    billing = chat.open("Using Agent · Billing")
    expect(billing).to_contain_text("Invoice 88 is paid.")
    expect(chat.page.locator('.fd-node[data-agent="billing"]')).to_have_attribute("data-state", "running")
    expect(chat.page.locator("#stop-button")).to_be_visible()
    expect(chat.answers).to_have_count(0)
    go_on.set()
    expect(chat.answers).to_contain_text("Yes, paid.")
    expect(chat.step("Used Agent · Billing")).to_contain_text("Twice.")


def test_stop_ends_the_whole_tree_and_the_conversation_goes_on(chat, model, go_on):
    model.script(ASKS_BILLING, held("Let me see. ", "Never.", go_on), "Hello again.")
    asked = len(model.requests)
    chat.send("Did I pay?")
    while len(model.requests) < asked + 2:
        chat.page.wait_for_timeout(20)

    chat.page.click("#stop-button")

    expect(chat.answers).to_contain_text("Stopped.")
    expect(chat.page.get_by_text("Using")).to_have_count(0)
    expect(chat.ask("Hello?")).to_contain_text("Hello again.")


def test_an_approval_card_and_every_step_and_cost_survive_a_restart(chat, shop, model):
    page = chat.page
    model.script(ASKS_BILLING, calls("refund", number=88), "Refunded.", "It is refunded.")
    card = chat.ask("Refund invoice 88").locator(".chat-card")
    expect(card).to_contain_text(re.compile("Refund <b>invoice</b> 88.*Billing.*Number.*88", re.S))
    assert_accessible(page, ".chat-card", themes=["light", "dark"])
    chat.ask("yes")
    before = page.locator(".step").all_inner_texts()

    shop.restart()
    chat.reload()

    expect(page.locator(".step")).to_have_text(before, use_inner_text=True)
    card.get_by_role("button", name="Approve").click()
    expect(chat.answers.first).to_contain_text(re.compile("It is refunded.*Approved", re.S))
    assert model.requests[-2].tool_results == [{"data": {"refunds": 1}}]
    expect(page.locator("#chat-submit")).to_be_visible()


def test_a_tab_left_open_finds_its_way_back_after_a_restart(chat, shop, model, go_on):
    model.script(held("Let me see. ", "Never.", go_on), "Hello again.")
    chat.send("Hello?")
    expect(chat.answers).to_contain_text("Let me see.")

    shop.restart()

    expect(chat.answers).to_contain_text("The server stopped")
    expect(chat.ask("Hello?")).to_contain_text("Hello again.")


def test_a_rejection_takes_its_reason_to_the_model(chat, model):
    model.script(ASKS_BILLING, calls("refund", number=88), "Not refunded.", "I left it.")
    card = chat.ask("Refund invoice 88").locator(".chat-card")

    card.get_by_label("Reason").fill("Wrong invoice")
    card.get_by_role("button", name="Reject").click()

    expect(chat.answers).to_contain_text(re.compile("I left it.*Rejected.*Wrong invoice", re.S))
    assert "Wrong invoice" in model.requests[-2]


def test_earlier_messages_come_at_a_click_even_for_a_name_that_an_address_must_escape(new_page, shop, model):
    model.script("Noted.")
    with ChatSocket(f"{shop.url}/chat/shop/{quote('iñaki')}") as socket:
        for number in range(RECENT_TURNS + 2):
            socket.ask(f"Message {number}")
    chat = Chat(new_page(), shop, "shop", "iñaki")

    chat.page.locator("#thread-history").get_by_text("Message 0").click()
    expect(chat.answers).to_have_count(RECENT_TURNS)
    chat.page.get_by_text("Show earlier messages (2)").click()

    expect(chat.answers).to_have_count(RECENT_TURNS + 2)
    chat.page.click("#new-chat-button")
    expect(chat.page.locator("#chat-welcome")).to_be_visible()
    expect(chat.page.locator("html")).to_have_attribute("data-turn", "")
    chat.ask("A new one")
    chat.reload()
    expect(chat.answers).to_have_count(1)


def test_text_shows_as_typed_and_no_image_is_fetched(chat, shop, model):
    text = f"Total:USD $5 and $10 at 10:30, ~5~ <b>x</b> ![a]({shop.url}/pixel.png)"
    fetched = []
    chat.page.on("request", lambda request: fetched.append(request.url))
    model.script(calls("ask_billing", question=f"**{text}**"), LOOKS_UP, text, text)

    answer = chat.ask(f"**{text}**")

    expect(chat.page.locator('[data-step-type="user_message"]')).to_have_text(f"**{text}**")
    expect(answer).to_contain_text(text)
    expect(answer.locator("table")).to_contain_text("<i>Lamp</i>")
    expect(chat.open("Agent · Billing")).to_contain_text(f"**{text}**")
    expect(chat.page.locator("#chat-workspace")).to_have_text("Lamp <Shop>")
    assert not any("pixel" in url for url in fetched)

    answer.get_by_role("button", name="Refund it").click()
    expect(chat.page.locator('[data-step-type="user_message"]').last).to_have_text("Refund it")


def test_refused_text_is_in_no_frame_of_the_socket_live_or_resumed(chat, model):
    model.script(
        ASKS_BILLING, Answer("All is well. It is for Project Heron, you see.", pace=0.03), "I can't say."
    )
    chat.page.locator("#chat-bar").get_by_text("Detailed").click()

    chat.ask("What is it for?")
    chat.reload()

    expect(chat.open("Agent · Billing")).to_contain_text("Guardrail ·")
    assert any("I can't say." in frame for frame in chat.frames)
    assert not any("Heron" in frame for frame in chat.frames)


def test_a_role_that_sees_only_names_is_sent_nothing_else(new_page, shop, model):
    model.script(ASKS_BILLING, LOOKS_UP, "Paid in May.", "Yes.")
    chat = Chat(new_page(), shop, "shop", "noor")
    expect(chat.page.locator("#chat-notices")).to_contain_text("may be read")
    expect(chat.page.locator(".chat-depth")).to_have_count(0)

    chat.ask("Did I pay?")
    chat.reload()

    expect(chat.step("Used Agent · Billing")).to_be_visible()
    for hidden in ("LEDGER-7", "invoice 88", "Paid in May", "FRONT", "$"):
        assert not any(hidden in frame for frame in chat.frames), hidden


def test_a_fault_is_one_plain_sentence_and_a_refused_message_is_given_back(chat, model):
    model.script(refuses(401, "Incorrect API key: sk-loopback-0123456789"), "Hello.")
    expect(chat.ask("Hi")).to_contain_text("refused the API key")
    assert not any("sk-loopback" in frame for frame in chat.frames)

    chat.send("a " * 50_001)

    expect(chat.page.locator('[id^="step-notice-"]')).to_contain_text("100,000")
    assert len(chat.page.input_value("#chat-input")) > 100_000
    expect(chat.ask("Hi")).to_contain_text("Hello.")


def test_a_file_goes_up_another_comes_down_and_a_binary_one_is_explained(chat, model):
    page = chat.page
    model.script(calls("write_file", name="summary.md", content="Two lamps."), "Written.")

    def attach(name, data):
        page.set_input_files("#upload-button-input", {"name": name, "mimeType": "text/plain", "buffer": data})
        expect(page.locator("#attachments")).to_contain_text(name)

    attach("order.txt", b"lamp, lamp")
    answer = chat.ask("Summarise this")

    for link, holds in (
        (page.get_by_role("link", name="order.txt"), b"lamp, lamp"),
        (answer.get_by_role("link"), b"Two lamps."),
    ):
        with page.expect_download() as download:
            link.click()
        assert download.value.path().read_bytes() == holds
    attach("tool.exe", bytes(range(256)))
    chat.send("And this")
    expect(page.locator('[id^="step-notice-"]')).to_contain_text("tool.exe")
    expect(page.locator("#chat-input")).to_have_value("And this")
