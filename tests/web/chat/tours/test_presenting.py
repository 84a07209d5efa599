import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from tests.scenarios.shop import Shop
from tests.support.accessibility import assert_accessible
from tests.support.accounts import ACCOUNTS_ON, add_accounts, sign_in
from tests.support.model_server import MODEL, ModelServer, refuses
from tests.support.server import Server
from tests.support.tours import TourChat

GREETINGS = """
title: <b>Greetings</b>
tour: true
turns:
  - {user: Hello, note: <i>First</i>, expect: {says: [Goodbye]}}
  - {user: Hello again, note: Second}
"""


def test_auto_play_waits_at_the_card_and_a_reload_loses_nothing(demos, new_page):
    tour = TourChat(new_page(reduced_motion="reduce"), demos, "hotel")
    tour.begin()
    tour.press("Auto-play")
    expect(tour.hint).to_contain_text("Your turn")
    tour.press("Pause")
    caption = tour.caption.text_content()
    tour.reload()
    expect(tour.caption).to_have_text(caption)
    expect(tour.answers).to_have_count(4)
    assert_accessible(tour.page, "#tour")

    tour.page.get_by_role("button", name="Approve").click()
    tour.wait_for_step(5)
    expect(tour.answers.last).to_contain_text("HB-2001")
    expect(tour.page.locator("#tour-news")).to_contain_text("Step 5 of 5")

    tour.press("Restart")
    tour.wait_for_step(0)
    expect(tour.answers).to_have_count(0)
    tour.press("Exit")
    expect(tour.page.locator(".tour-invitation")).to_be_visible()
    expect(tour.bar).to_be_hidden()


def test_the_keyboard_drives_it_and_the_audience_may_interrupt(demos, new_page):
    tour = TourChat(new_page(), demos, "hotel")
    tour.page.locator(".tour-invitation").press("Enter")
    tour.wait_for_step(0)
    for number, key in enumerate(["PageDown", "Enter", "ArrowRight"], 1):
        tour.page.keyboard.press(key)
        tour.wait_for_step(number)
    tour.ask("Can I bring my dog?")
    expect(tour.hint).to_contain_text("That question was yours")
    tour.page.fill("#chat-input", "And my cat")
    tour.go_on(4)
    expect(tour.page.locator("#chat-input")).to_have_value("And my cat")
    tour.ask("When is breakfast?")
    expect(tour.hint).to_contain_text("The card closed")
    tour.next.click()
    expect(tour.hint).to_contain_text("Your turn")
    tour.go_on(5)
    assert not tour.has("trouble")


def test_a_move_is_over_only_when_the_socket_has_shown_it(demos, new_page):
    page, held, holding = new_page(), [], threading.Event()

    def relay(socket):
        def deliver(frame):
            held.append((socket, frame)) if holding.is_set() else socket.send(frame)

        socket.connect_to_server().on_message(deliver)

    page.route_web_socket(re.compile("socket.io"), relay)
    tour = TourChat(page, demos, "hotel")
    tour.begin()
    expect(page.locator("#chat-input")).to_be_visible()
    expect(tour.next).to_be_focused()

    holding.set()
    with page.expect_response(lambda reply: "/tour?" in reply.url and not reply.json()["busy"]):
        tour.next.click()
    expect(tour.bar).to_have_attribute("data-at", "1")
    page.evaluate("new Promise(requestAnimationFrame)")
    expect(tour.next).to_have_attribute("aria-disabled", "true")

    while held:
        socket, frame = held.pop(0)
        socket.send(frame)
    holding.clear()
    tour.wait_for_step(1)
    expect(tour.answers).to_have_count(1)


@pytest.fixture(scope="module")
def provider():
    with ModelServer("Good day.") as server:
        yield server


@pytest.fixture(scope="module")
def signed_in(tmp_path_factory, provider):
    """A live shop with accounts, a recorded tour that no longer holds, and one as staff."""
    shop, home = Shop(tmp_path_factory.mktemp("workspaces") / "shop"), tmp_path_factory.mktemp("home")
    shop.edit("workspace.yaml", "title: Shop", f"title: Shop\nmodel: {MODEL}")
    shop.scenario(GREETINGS.replace("Goodbye", "Good"))
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(1) as pool:
        for name, value in (provider.env | {"FRONTDESK_HOME": str(home)}).items():
            patch.setenv(name, value)
        assert pool.submit(asyncio.run, shop.play(source="record")).result().outcome == "passed"
    shop.scenario(GREETINGS)
    shop.scenario("title: For staff\ntour: true\nas: noor\nturns: [{user: Hello}]", "staff")
    people = add_accounts(home, uma={"shop": "user"}, bea={"shop": "builder"})
    with Server(home, shop.folder, env=ACCOUNTS_ON | provider.env) as server:
        server.people = people
        yield server


def test_the_bar_says_who_answers_and_what_went_wrong(signed_in, provider, new_page):
    page = new_page()
    sign_in(page, signed_in, "bea")
    tour = TourChat(page, signed_in, "shop")
    expect(page.locator(".tour-invitation small")).to_have_text(["<b>Greetings</b>", "For staff"])
    page.click("#chat-menu-button")
    page.get_by_role("button", name="Guided tours").click()
    assert_accessible(page, "#tour-list", themes=["light", "dark"])
    page.get_by_role("button", name="Play live").first.click()
    tour.wait_for_step(0)
    expect(tour.bar).to_contain_text("Live: ")

    tour.go_on(1)
    expect(tour.caption).to_have_text("<i>First</i>")
    expect(tour.hint).to_contain_text("did not go as the tour expects")
    expect(page.locator("#tour-details")).to_contain_text("Goodbye")

    provider.script(refuses(401, "No."))
    tour.go_on(2)
    expect(tour.hint).to_have_text("The AI service did not answer this step.")
    assert_accessible(page, "#tour", themes=["light", "dark"])
    tour.press("Let the recording take over")
    expect(tour.bar).to_contain_text("Recording: it took over")
    expect(tour.answers.last).to_contain_text("Good day.")

    signed_in.restart()
    tour.reload()
    expect(tour.caption).to_contain_text("no longer running")
    expect(tour.next).to_be_hidden()


def test_the_server_checks_who_may_begin_and_drive_a_tour(signed_in):
    def post(name, path, **body):
        address = f"{signed_in.url}/chat/shop/{name}{path}"
        with httpx.Client(cookies=signed_in.people[name].cookies, trust_env=False, timeout=60) as client:
            return client.post(address, json=body)

    assert post("uma", "/tours", scenario="staff").status_code == 403
    thread = post("bea", "/tours", scenario="staff", source="offline").json()["go"].rpartition("/")[2]
    command = f"/thread/{thread}/tour"
    assert post("uma", command, do="next", at=0).status_code == 403
    assert post("bea", command, do="next", at=7).json()["at"] == 0
    assert post("bea", command, do="next", at=0).json()["at"] == 1
