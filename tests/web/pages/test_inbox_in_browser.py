import pytest
from playwright.sync_api import expect

from tests.support.accessibility import violations
from tests.support.browser import Chat
from tests.support.firm import PEOPLE
from tests.support.model_server import MODEL, ModelServer, calls
from tests.support.server import Server
from tests.support.workspaces import write_workspace

TOOLS = '''
@tool(needs_approval="operator", local=True, preview=lambda invoice: f"Refund invoice {invoice}")
def refund(invoice: int) -> str:
    """Refund an invoice."""
    if invoice == 13:
        raise ToolError("That invoice was never paid.")
    return "done"
'''


@pytest.fixture(scope="module")
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture(scope="module")
def server(tmp_path_factory, model):
    agents = {"clerk": {"hand_off": True, "tools": ["refund"]}}
    priced = {"model": MODEL, "prices": {MODEL: {"input": 1, "output": 1}}, "people": PEOPLE}
    folder = write_workspace(tmp_path_factory.mktemp("workspaces") / "firm", agents, TOOLS, **priced)
    with Server(tmp_path_factory.mktemp("home"), folder, env=model.env) as started:
        yield started


@pytest.fixture
def chat(server, new_page):
    return Chat(new_page(), server, "firm", "ada")


@pytest.fixture
def inbox(server, new_page):
    page = new_page()
    page.goto(f"{server.url}/inbox?workspace=firm&as=olga")
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_card_for_staff_outlasts_thanks_and_its_result_comes_last(model, chat, inbox):
    model.script(calls("refund", invoice=88), "You are welcome.", "The money is on its way.")
    chat.ask("Refund 88")
    chat.ask("Thanks!")
    press(inbox, "Approve")
    expect(inbox.locator("#outcome.fd-good")).to_have_text("Approved.")
    expect(chat.answers).to_have_count(3)
    expect(chat.answers.last).to_contain_text("The money is on its way.")
    expect(chat.answers.last).to_be_in_viewport()
    expect(chat.page.locator("#chat-submit")).to_be_visible()


def test_a_customer_withdraws_a_card_for_staff(model, chat, inbox):
    model.script(calls("refund", invoice=89), "Use the card to withdraw it.")
    chat.ask("Refund 89")
    chat.ask("Forget it")
    expect(inbox.locator(".inbox-approval")).to_have_count(1)
    press(chat.page, "Withdraw the request")
    expect(chat.answers.last).to_contain_text("You withdrew this request")
    expect(inbox.locator(".inbox-approval")).to_have_count(0)


def test_an_approved_call_that_fails_is_not_shown_as_a_success(model, chat, inbox):
    model.script(calls("refund", invoice=13), "That did not work.")
    chat.ask("Refund 13")
    press(inbox, "Approve")
    expect(inbox.locator("#outcome.fd-bad")).to_contain_text("That invoice was never paid.")
    expect(chat.page.locator('.chat-card[data-state="failed"]')).to_contain_text("did not succeed")


def test_claiming_twice_and_resending_a_reply_do_each_once_and_a_hand_back_is_told(model, chat, inbox):
    model.script(calls("hand_off", reason="A broken lamp"))
    chat.ask("A person, please")
    inbox.get_by_role("link", name="A broken lamp").click()
    inbox.get_by_role("button", name="Claim", exact=True).dblclick(delay=300)
    expect(inbox.get_by_role("button", name="Reassign")).to_be_visible()
    assert violations(inbox) == []

    def lose_the_response(route):
        route.fetch()
        route.abort()

    inbox.route("**/inbox/hand-offs/*", lose_the_response, times=1)
    inbox.get_by_label("Your reply").fill("Which lamp?")
    press(inbox, "Send")
    expect(inbox.locator("#outcome")).to_contain_text("did not answer")
    expect(chat.page.locator(".step").get_by_text("Which lamp?")).to_be_visible()
    chat.send("The green one")
    expect(inbox.locator("#messages")).to_contain_text("The green one")
    inbox.reload()
    press(inbox, "Send")
    expect(inbox.locator("#outcome")).to_have_text("Sent.")

    press(inbox, "Hand back to the assistant")
    expect(chat.answers.last).to_contain_text("handed this conversation back")
    expect(chat.page.locator('[value$="/take-back"]')).to_have_count(0)
    expect(chat.page.locator(".step").get_by_text("Which lamp?")).to_have_count(1)
