"""The chat page and the website's widget, on a server whose one place for a turn is taken."""

import re
import time
from functools import partial
from threading import Event

import httpx
import pytest
from playwright.sync_api import expect

from chat_app.text.catalogue import t
from tests.support.browser import Chat
from tests.support.host_site import HostSite, Widget
from tests.support.model_server import MODEL, ModelServer
from tests.support.server import Server
from tests.support.visitors import SECRET_FILE, sign, website
from tests.support.workspaces import write_workspace
from tests.web.chat.test_live import held

NOTE = {"name": "note.txt", "mimeType": "text/plain", "buffer": b"The lamp is broken."}
MESSAGES = '[data-step-type="user_message"]'
_RECORD = """(line) => {
  window.said = [];
  new MutationObserver(() => said.push(line.textContent)).observe(line, { childList: true });
}"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = tmp_path_factory.mktemp("busy")
    with HostSite() as site, ModelServer() as model:
        agents = {"front": {"files": "read"}}
        prices = {MODEL: {"input": 3, "output": 15}}
        shop = write_workspace(
            home / "shop", agents, files=SECRET_FILE, model=MODEL, prices=prices, website=website(site.url)
        )
        with Server(home, shop, env=model.env | {"FRONTDESK_MAX_TURNS": "1"}) as server:
            site.embed(server.url, "shop")
            site.token = sign("shop")
            yield site, server, model


@pytest.fixture
def make_room(served):
    """Until it is called, someone else's turn runs."""
    _, server, model = served
    go_on = Event()
    with httpx.Client(base_url=f"{server.url}/v1", trust_env=False, timeout=60) as http:
        model.script(held("One ", "two.", go_on), "Got it.")
        count = partial(http.post, "/threads", json={"workspace": "shop", "text": "Count."})
        while (reply := count()).status_code == 503:  # The last test's turn has shown its answer, but runs.
            pass
        turn = reply.json()

        def make_room():
            go_on.set()
            while http.get(f"/turns/{turn['id']}").json()["status"] == "running":
                time.sleep(0.05)

        yield make_room
        make_room()


@pytest.mark.parametrize("language", ["es", "zh"])
def test_the_page_shows_the_wait_and_then_hands_back_text_and_files(new_page, served, make_room, language):
    _, server, model = served
    chat = Chat(new_page(locale=language), server, "shop")
    page = chat.page
    page.locator("#chat-waiting[role=status]").evaluate(_RECORD)
    page.set_input_files("#upload-button-input", NOTE)
    expect(page.locator("#attachments")).to_contain_text("note.txt")

    chat.send("See my note")

    expect(page.locator("#step-notice-busy")).to_contain_text(t("chat.busy", language))
    expect(page.locator("#chat-news")).to_have_text(t("chat.busy", language))
    assert page.evaluate("said") == [t("chat.waiting_for_room", language), ""]
    expect(page.locator("#chat-input")).to_have_value("See my note")
    expect(page.locator("#attachments")).to_contain_text("note.txt")
    expect(page.locator(MESSAGES)).to_have_count(0)

    make_room()
    page.click("#chat-submit")

    expect(chat.answers).to_contain_text("Got it.")
    expect(page.locator(MESSAGES)).to_have_count(1)
    expect(page.locator("#step-notice-busy")).to_have_count(0)
    assert "See my note" in model.requests[-1] and "note.txt" in model.requests[-1]


@pytest.mark.parametrize("leave", ["location.reload()", "document.getElementById('new-chat-button').click()"])
def test_a_waiting_message_is_back_in_the_box_after_leaving(new_page, served, make_room, leave):
    chat = Chat(new_page(), served[1], "shop")
    watch = f"new MutationObserver(() => line.textContent && {leave}).observe(line, {{ childList: true }})"
    chat.page.locator("#chat-waiting").evaluate(f"(line) => {watch}")

    with chat.page.expect_websocket():
        chat.send("Do not lose this")

    expect(chat.page.locator("#chat-input")).to_have_value("Do not lose this")
    expect(chat.page.locator("#chat-waiting")).to_be_empty()


def send_unconfirmed(page, server, arrives, text):
    """The page hears nothing more on the socket that it sends on. Returns the chat and the ids sent."""
    ids, deaf, heard = [], [], []

    def relay(socket):
        upstream = socket.connect_to_server()

        def to_server(frame):
            if "client_message" in frame:
                ids.append(re.search(r'"id":"([^"]+)"', frame)[1])
                if not deaf:
                    deaf.append(socket)
                    if not arrives:
                        return
            upstream.send(frame)

        socket.on_message(to_server)
        upstream.on_message(lambda frame: heard.append(frame) if socket in deaf else socket.send(frame))

    page.route_web_socket(re.compile("socket.io"), relay)
    chat = Chat(page, server, "shop")
    chat.send(text)
    while not deaf or (arrives and '"completed"' not in str(heard)):
        page.wait_for_timeout(50)
    return chat, ids


@pytest.mark.parametrize("arrives", [True, False])
@pytest.mark.parametrize("leave", ["reload", "reload later", "new chat"])
def test_an_unconfirmed_message_runs_once_after_leaving(new_page, served, leave, arrives):
    _, server, model = served
    model.script("Got it.")
    page, asked, text = new_page(), len(model.requests), f"Only once: {leave}, {arrives}"
    chat, ids = send_unconfirmed(page, server, arrives, text)

    if leave == "reload later":
        page.add_init_script("const now = Date.now; Date.now = () => now() + 61_000;")
    if leave == "new chat":
        page.evaluate("document.getElementById('new-chat-button').click()")
    else:
        page.reload()
    if leave != "reload":
        expect(page.locator("#chat-input")).to_have_value(text)
        assert len(ids) == 1
        page.click("#chat-submit")

    expect(chat.answers).to_contain_text("Got it.")
    expect(page.locator(MESSAGES)).to_have_text([text])
    expect(page.locator("#chat-input")).to_have_value("")
    expect(page.locator("#thread-history").get_by_text(text)).to_have_count(1)
    assert ids == [ids[0]] * 2 and len(model.requests) == asked + 1


@pytest.mark.parametrize("arrives", [True, False])
def test_a_draft_behind_an_unconfirmed_first_message_outlives_a_reload(new_page, served, arrives):
    _, server, model = served
    model.script("Got it.")
    page = new_page()
    chat, _ = send_unconfirmed(page, server, arrives, "Pay my rent")
    page.fill("#chat-input", "And also")

    page.reload()

    expect(chat.answers).to_contain_text("Got it.")
    expect(page.locator("#chat-input")).to_have_value("And also")


def test_a_draft_behind_a_first_message_stays_when_the_conversation_gets_its_address(new_page, served):
    _, server, model = served
    model.script("Got it.")
    page, held_up = new_page(), []

    def relay(socket):
        upstream = socket.connect_to_server()
        socket.on_message(
            lambda frame: held_up.append((upstream, frame)) if "Pay my" in frame else upstream.send(frame)
        )

    page.route_web_socket(re.compile("socket.io"), relay)
    chat = Chat(page, server, "shop")
    chat.send("Pay my rent")
    expect(page.locator(MESSAGES)).to_have_count(1)
    page.fill("#chat-input", "And")
    while not held_up:
        page.wait_for_timeout(50)

    upstream, frame = held_up[0]
    upstream.send(frame)

    expect(chat.answers).to_contain_text("Got it.")
    expect(page.locator("#chat-input")).to_have_value("And")
    page.keyboard.type(" also")
    expect(page.locator("#chat-input")).to_have_value("And also")


def test_a_stored_message_that_is_sent_again_from_another_chat_opens_its_own(new_page, served):
    _, server, model = served
    model.script("Got it.")
    Chat(new_page(), server, "shop").ask("An older chat")
    page, asked = new_page(), len(model.requests)
    chat, _ = send_unconfirmed(page, server, True, "Stored after all")
    page.locator("#thread-history").get_by_text("An older chat").click()
    expect(page.locator(MESSAGES)).to_have_text(["An older chat"])
    expect(page.locator("#chat-input")).to_have_value("Stored after all")

    page.click("#chat-submit")

    expect(page.locator(MESSAGES)).to_have_text(["Stored after all"])
    expect(page).to_have_url(re.compile("/chat/shop/.+/thread/"))
    expect(chat.answers).to_contain_text("Got it.")
    assert len(model.requests) == asked + 1


@pytest.mark.parametrize("used_up", [False, True])
def test_a_refused_message_returns_above_a_draft_and_keeps_an_id_that_is_free(new_page, served, used_up):
    _, server, model = served
    model.script("Got it.")
    page = new_page()
    chat, ids = send_unconfirmed(page, server, False, "Pay my rent")
    page.fill("#chat-input", "And also")

    refusal = {"unsent": ids[0]} | ({"used_up": ids[0]} if used_up else {})
    page.evaluate("(frontdesk) => postMessage({ frontdesk })", refusal)

    expect(page.locator("#chat-input")).to_have_value("Pay my rent\nAnd also")
    page.reload()
    expect(page.locator("#chat-input")).to_have_value("Pay my rent\nAnd also")
    chat.ask("Pay my rent")
    assert (ids[1] != ids[0]) == used_up


def test_a_message_that_was_handed_back_outlives_a_reload(new_page, served, make_room):
    chat = Chat(new_page(), served[1], "shop")
    chat.send("Do not lose this")
    expect(chat.page.locator("#chat-news")).to_have_text(t("chat.busy", "en"))

    chat.reload()

    expect(chat.page.locator("#chat-input")).to_have_value("Do not lose this")


def test_a_message_that_was_handed_back_follows_the_person_between_chats(new_page, served, make_room):
    chat = Chat(new_page(), served[1], "shop")
    page = chat.page
    chat.send("Do not lose this")
    expect(page.locator("#chat-news")).to_have_text(t("chat.busy", "en"))

    for control in (page.locator("#thread-history a").first, page.locator("#new-chat-button")):
        with page.expect_websocket():
            control.click()
        expect(page.get_by_text(t("chat.left_behind", "en")).last).to_be_visible()
        expect(page.locator("#chat-input")).to_have_value("Do not lose this")

    page.fill("#chat-input", "")
    page.locator("#thread-history a").first.click()
    expect(page.locator(MESSAGES)).to_have_count(1)
    expect(page.locator("#chat-input")).to_have_value("")


def test_a_reload_that_loses_a_waiting_messages_file_says_so(new_page, served, make_room):
    chat = Chat(new_page(), served[1], "shop")
    page = chat.page
    page.set_input_files("#upload-button-input", NOTE)
    expect(page.locator("#attachments")).to_contain_text("note.txt")
    watch = (
        "new MutationObserver(() => line.textContent && location.reload()).observe(line, {childList: true})"
    )
    page.locator("#chat-waiting").evaluate(f"(line) => {watch}")

    with page.expect_websocket():
        chat.send("See my note")

    expect(page.get_by_text(t("chat.attach_again", "en"))).to_be_visible()
    expect(page.locator("#chat-input")).to_have_value("See my note")


def test_the_widget_shows_the_wait_and_sends_by_itself_or_hands_back(new_page, served, make_room):
    site, _, model = served
    widget = Widget(new_page(), site.url).open()
    note = widget.panel.locator("#outbox [role=status]")
    widget.frame.evaluate("() => { window.now = 0; Date.now = () => now; }")
    widget.panel.locator("#files").set_input_files(NOTE)

    widget.send("See my note")
    expect(note).to_have_text(t("chat.waiting_for_room", "en"))
    widget.frame.evaluate("now = 80_000")
    for _ in range(2):
        widget.frame.page.wait_for_event("response", lambda response: "/messages" in response.url)
    expect(note).to_have_text(t("chat.waiting_for_room", "en"))
    widget.frame.evaluate("now = 91_000")

    expect(widget.panel.locator("#problem")).to_contain_text(t("desk.busy", "en"))
    expect(widget.composer).to_have_value("See my note")
    expect(widget.panel.locator("#attached")).to_contain_text("note.txt")

    widget.panel.locator("#send").click()
    expect(note).to_have_text(t("chat.waiting_for_room", "en"))
    make_room()

    expect(widget.answers).to_have_text("Got it.")
    assert "See my note" in model.requests[-1] and "note.txt" in model.requests[-1]
