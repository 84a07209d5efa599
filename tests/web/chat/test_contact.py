from playwright.sync_api import expect

from tests.support.browser import Chat
from tests.support.model_server import calls


def test_a_way_to_be_reached_is_kept_while_typed_then_saved_and_removed(new_page, shop, model):
    model.script(calls("hand_off", reason="They asked."))
    chat = Chat(new_page(), shop)
    chat.ask("A person, please")
    card = chat.page.locator("#step-hand-off")
    card.locator(".chat-contact").evaluate("(fold) => (fold.open = true)")
    card.get_by_role("button", name="Save").click()
    expect(card).to_contain_text("Write an email address")
    card.get_by_role("textbox").fill("555 0100")

    chat.ask("It is about a lamp")

    expect(card.get_by_role("textbox")).to_have_value("555 0100")
    card.get_by_role("button", name="Save").click()
    expect(card).to_contain_text("Staff can reach you at: 555 0100")
    card.get_by_text("Change").click()
    card.get_by_role("button", name="Remove").click()
    expect(card).to_contain_text("Leave a way to reach you")
    expect(card).not_to_contain_text("555 0100")
