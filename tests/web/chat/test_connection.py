"""A tab's link to its server: its language, repeats, outages, other tabs and revoked logins."""

import json
import re
import signal
import threading
import time
import uuid
from itertools import takewhile

import httpx
import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from chat_app.desk.access import Member
from chat_app.store import accounts, threads, tokens, turns
from chat_app.store.accounts import Membership
from chat_app.text.catalogue import t
from tests.support.accounts import ACCOUNTS_ON, add_accounts, on_store
from tests.support.browser import PHONE, Chat
from tests.support.server import ChatSocket, Server
from tests.support.workspaces import write_workspace
from tests.web.chat.conftest import AGENTS, SETTINGS, TOOLS
from tests.web.chat.test_live import ASKS_BILLING, LOOKS_UP, held

MESSAGES = '[data-step-type="user_message"]'
REVOCATIONS = {
    "signed-out": lambda store, name: tokens.revoke_all(store, name, "login"),
    "disabled": lambda store, name: store.execute(
        update(accounts.accounts).filter_by(id=name).values(disabled=True)
    ),
    "expired": lambda store, name: store.execute(
        update(tokens.tokens).filter_by(account=name).values(expires_at=time.time())
    ),
    "removed": lambda store, name: accounts.set_membership(store, name, "shop", None),
    "demoted": lambda store, name: accounts.set_membership(store, name, "shop", Membership("user")),
}


@pytest.fixture
def go_on():
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture(scope="module")
def office(tmp_path_factory, model):
    """With accounts, and conversations kept for 30 days."""
    home, folder = tmp_path_factory.mktemp("office"), tmp_path_factory.mktemp("workspaces") / "shop"
    write_workspace(folder, AGENTS, TOOLS, {"data/refunds.json": []}, **SETTINGS, keep_days=30)
    names = ("uma", "vic", "wen", "xia", *REVOCATIONS)
    people = add_accounts(home, **{name: {"shop": "builder"} for name in names})
    with Server(home, folder, env=ACCOUNTS_ON | model.env) as server:
        server.people = people
        yield server


def signed_in(page, server, name):
    cookies = server.people[name].cookies.items()
    page.context.add_cookies([{"name": key, "value": value, "url": server.url} for key, value in cookies])
    return Chat(page, server, "shop")


def write(server, change, *arguments, **values):
    """From another process, as a second replica or a command would."""
    return on_store(server.home, lambda desk: desk.db.write(change, *arguments, **values))


def thread_of(chat):
    chat.page.wait_for_url("**/thread/*")
    return chat.page.url.rpartition("/")[2]


def test_the_socket_and_requests_keep_the_pages_language_whatever_they_carry(new_page, shop, model):
    page = new_page(locale="es-AR")
    chat = Chat(page, shop)
    # As if another tab had chosen Chinese. The new conversation's socket and requests carry that cookie.
    page.context.add_cookies([{"name": "frontdesk_language", "value": "zh", "url": shop.url}])
    page.click("#new-chat-button")
    model.script(ASKS_BILLING, LOOKS_UP, "Pagada.", "Sí.")

    chat.ask("¿Pagué?")

    expect(chat.step("Se usó Agente · Billing")).to_be_visible()
    expect(page.locator("#chat-summary")).to_contain_text("conversaciones")
    assert not re.search(r"[\u4e00-\u9fff]", page.locator("#chat-panel").inner_text())


@pytest.mark.parametrize("handshake", ["en-US,en;q=0.9", "zh-CN", "fr", ""])
def test_the_handshakes_language_counts_for_nothing(shop, model, handshake):
    model.script(ASKS_BILLING, "Pagada.", "Sí.")
    with ChatSocket(
        f"{shop.url}/chat/shop/ana", locale="es", headers={"accept-language": handshake}
    ) as socket:
        socket.ask("¿Pagué?")

    assert "Se usó Agente · Billing" in str(socket.events)


def test_a_message_sent_again_on_other_sockets_is_one_turn_in_one_thread(shop, model, go_on):
    model.script(held("Let me see. ", "Done.", go_on))
    address, asked = f"{shop.url}/chat/shop/ben", len(model.requests)
    message = {"message": {"id": str(uuid.uuid4()), "output": "Only once, please"}}

    def send(*sockets):
        for socket in sockets:
            socket.emit("client_message", message)
        for socket in sockets:
            socket.until("window_message", '"sent"')

    with ChatSocket(address) as first, ChatSocket(address) as second, ChatSocket(address) as late:
        send(first, second)
        go_on.set()
        for socket in (first, second):
            socket.until("window_message", '"completed"')
        send(late, first)

    listing = {"pagination": {"first": 50}, "filter": {"search": "Only once"}}
    [thread] = httpx.post(f"{address}/project/threads", json=listing, trust_env=False).json()["data"]
    assert len(write(shop, turns.of_thread, thread["id"])) == 1
    assert len(model.requests) == asked + 1
    assert "Let me see. Done." in str(late.events) and thread["id"] in str(late.events)


@pytest.mark.parametrize("lost", ["the message", "the reply"])
def test_a_first_message_survives_a_socket_that_breaks_as_it_is_sent(new_page, shop, model, lost):
    page, broken, asked = new_page(), [], len(model.requests)
    model.script("Got it.")

    def relay(socket):
        server = socket.connect_to_server()

        def to_server(frame):
            if "client_message" in frame and not broken:
                broken.append(socket)
                if lost == "the message":
                    socket.close()
                    return
            server.send(frame)

        def to_page(frame):
            if socket not in broken:
                socket.send(frame)
            elif '"completed"' in frame:
                socket.close()

        socket.on_message(to_server)
        server.on_message(to_page)

    page.route_web_socket(re.compile("socket.io"), relay)
    chat = Chat(page, shop)

    chat.send("Is this lost?")

    expect(chat.answers).to_contain_text(["Got it."])
    expect(page.locator(MESSAGES)).to_have_text(["Is this lost?"])
    assert broken and len(model.requests) == asked + 1
    assert len(write(shop, turns.of_thread, thread_of(chat))) == 1


def test_a_message_that_a_crash_took_from_its_guardrail_can_be_sent_again(new_page, tmp_path, model, go_on):
    guardrails = [{"kind": "model_check", "at": "input", "rule": "It is polite."}]
    folder = write_workspace(tmp_path / "shop", {"front": {"guardrails": guardrails}}, **SETTINGS)
    model.script(held("PA", "SS", go_on), "PASS", "Got it.")
    asked = len(model.requests)
    with Server(tmp_path / "home", folder, env=model.env) as server:
        chat = Chat(new_page(), server, "shop")
        chat.send("Is this lost?")
        while len(model.requests) == asked:
            chat.page.wait_for_timeout(50)

        server.restart()

        expect(chat.page.locator("#chat-input")).to_have_value("Is this lost?")
        expect(chat.page.get_by_text(t("chat.went_wrong", "en"))).to_be_visible()
        chat.page.click("#chat-submit")
        expect(chat.answers.last).to_contain_text("Got it.")


def test_a_socket_that_is_refused_as_while_the_database_is_away_is_tried_again(new_page, shop, model):
    page, refused = new_page(), []
    model.script("Back again.")

    def relay(socket):
        server = socket.connect_to_server()

        def to_server(frame):
            if frame.startswith("40") and not refused:
                refused.append(frame)
                socket.send('44{"message": "Connection rejected by server"}')
            else:
                server.send(frame)

        socket.on_message(to_server)

    page.route_web_socket(re.compile("socket.io"), relay)

    expect(Chat(page, shop).ask("Hello?")).to_contain_text("Back again.")
    assert refused


def second_half_of_a_double_click(control):
    control.dispatch_event("click", {"detail": 2})


def test_a_double_click_sends_once_and_does_not_hit_stop(new_page, shop, model, go_on):
    chat = Chat(new_page(), shop)
    page, sent = chat.page, []
    model.script(ASKS_BILLING, LOOKS_UP, "Paid.", held("It is paid. ", "In May.", go_on), "Refunded.")

    chat.send("Did I pay?")
    second_half_of_a_double_click(page.locator("#stop-button"))
    go_on.set()
    expect(chat.answers).to_contain_text("In May.")
    page.get_by_role("button", name="Refund it").evaluate("(button) => [button.click(), button.click()]")
    expect(chat.answers.last).to_contain_text("Refunded.")

    expect(page.locator(MESSAGES)).to_have_text(["Did I pay?", "Refund it"])
    expect(page.locator("#chat-input")).to_have_value("")
    page.on("request", lambda request: "/feedback" in request.url and sent.append(request.method))
    page.locator(".positive-feedback-off").last.click()
    page.dblclick("#submit-feedback")
    expect(page.locator(".positive-feedback-on")).to_be_visible()
    second_half_of_a_double_click(page.locator(".positive-feedback-on"))
    chat.reload()
    assert sent == ["PUT"]
    assert [turn.rating for turn in write(shop, turns.of_thread, thread_of(chat))] == [None, 1]


def test_a_starter_or_a_tour_clicked_twice_begins_once(new_page, demos):
    chat = Chat(new_page(), demos, "hotel")
    page, begun = chat.page, []

    page.locator('[id^="starter-"]').first.evaluate("(button) => [button.click(), button.click()]")
    expect(page.locator("html")).to_have_attribute("data-status", "completed")
    expect(page.locator(MESSAGES)).to_have_count(1)
    expect(page.locator('[id^="step-notice-"]')).to_have_count(0)

    page.click("#new-chat-button")
    page.on(
        "request", lambda request: request.method == "POST" and "/tours" in request.url and begun.append(1)
    )
    page.locator(".tour-invitation").evaluate("(button) => setInterval(() => button.click())")
    expect(page.locator('#tour[data-at="0"]')).to_be_visible()
    assert begun == [1]


@pytest.mark.parametrize("mode", ["local", "accounts"])
def test_sigterm_in_mid_turn_keeps_the_address_and_the_tab_recovers(request, new_page, model, go_on, mode):
    server = request.getfixturevalue("shop" if mode == "local" else "office")
    chat = Chat(new_page(), server) if mode == "local" else signed_in(new_page(), server, "uma")
    page = chat.page
    model.script("An older one.", held("Let me see. ", "Done.", go_on), "Hello again.")
    chat.ask(f"Older {mode}")
    page.click("#new-chat-button")
    expect(page.locator("html")).to_have_attribute("data-turn", "")
    chat.send("Hello?")
    expect(chat.answers).to_contain_text("Let me see.")
    address = f"/thread/{thread_of(chat)}"

    server.process.send_signal(signal.SIGTERM)
    go_on.set()
    assert server.process.wait(120) == 0
    try:
        expect(chat.answers).to_contain_text("Done.")
        # Chainlit asks who is signed in when the tab is looked at, and opens a socket for each conversation.
        with page.expect_event("requestfailed", lambda failed: "/user" in failed.url):
            page.evaluate("setInterval(() => dispatchEvent(new Event('focus')), 500)")
        page.locator("#thread-history").get_by_text(f"Older {mode}").click()
        expect(chat.answers).to_have_count(0)
        with page.expect_websocket():
            page.go_back()
        assert page.url.endswith(address)
    finally:
        server.start()

    expect(chat.answers).to_contain_text("Let me see. Done.")
    expect(page.locator("html")).to_have_attribute("data-status", "completed")
    expect(chat.ask("Still there?")).to_contain_text("Hello again.")
    assert page.url.endswith(address)


def test_every_tab_hears_of_a_rename_and_a_deletion(new_page, office, model):
    model.script("Noted.")
    here = signed_in(new_page(), office, "vic")
    here.ask("First words")
    thread_of(here)
    there, idle = (Chat(here.page.context.new_page(), office, "shop") for _ in range(2))
    there.page.locator("#thread-history").get_by_text("First words").click()
    expect(there.answers).to_have_count(1)

    def choose(action):
        here.page.locator("#thread-history a").hover()
        here.page.click("#thread-options")
        here.page.click(f"#{action}-thread")

    choose("rename")
    here.page.get_by_role("dialog").get_by_role("textbox").fill("Lamps")
    here.page.get_by_role("button", name="Confirm").click()
    for chat in (there, idle):
        expect(chat.page.locator("#thread-history a")).to_contain_text(["Lamps"])
    there.page.set_viewport_size(PHONE)

    choose("delete")
    here.page.get_by_role("button", name="Confirm").click()
    for chat in (here, there, idle):
        expect(chat.page).to_have_url(re.compile("/chat/shop/vic/?$"))
        expect(chat.page.locator("#chat-welcome")).to_be_visible()
        expect(chat.page.get_by_text(re.compile("Lamps|First words"))).to_have_count(0)
    idle.page.click("#search-chats-button")
    expect(idle.page.get_by_role("dialog")).not_to_contain_text("First words")
    expect(here.page.locator("html")).to_have_attribute("data-turn", "")
    expect(here.ask("Afresh")).to_contain_text("Noted.")


@pytest.mark.parametrize(("name", "cause"), [("wen", "erasure"), ("xia", "retention")])
def test_a_tab_drops_what_another_process_has_erased_or_let_expire(new_page, office, model, name, cause):
    model.script("Noted.")
    chat = signed_in(new_page(), office, name)
    chat.ask("Private words")
    expect(chat.page.locator("#thread-history")).to_contain_text("Private words")

    async def erase(desk):
        await desk.open_workspace("shop")
        await desk.privacy.erase(Member(workspace="shop", id=name, name=name), "shop")

    if cause == "erasure":
        on_store(office.home, erase)
    else:
        write(office, threads.change, thread_of(chat), updated_at=0)

    expect(chat.page.locator("#chat-welcome")).to_be_visible()
    expect(chat.page.get_by_text("Private words")).to_have_count(0)
    assert "/thread/" not in chat.page.url


@pytest.mark.parametrize("name", REVOCATIONS)
def test_a_revoked_login_gets_no_more_of_a_running_answer(new_page, office, model, go_on, name):
    model.script(held("Let me see. ", "AFTERWARDS.", go_on))
    chat = signed_in(new_page(), office, name)
    page = chat.page
    chat.send("Hello?")
    expect(chat.answers).to_contain_text("Let me see.")
    thread = thread_of(chat)
    write(office, REVOCATIONS[name], name)

    with page.expect_event("load"):
        go_on.set()

    # A request that gets 401 may make the page leave before it is told to reload.
    before_reloading = takewhile(lambda frame: frame != "42" + json.dumps(["reload", {}]), chat.frames)
    assert not any("AFTERWARDS" in frame for frame in before_reloading)
    if name == "demoted":
        expect(chat.answers).to_contain_text("AFTERWARDS.")
    else:
        assert re.search("/account$" if name == "removed" else f"/sign-in.*{thread}", page.url)
        assert not any("AFTERWARDS" in frame for frame in chat.frames)
