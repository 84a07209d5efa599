"""Real browsers, real nginx, two replicas and PostgreSQL. Each browser's replica is read from nginx's log."""

import re
import secrets
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from tests.production.cluster import Cluster, open_folder
from tests.production.nginx import COOKIE, Nginx
from tests.production.programs import PATIENCE, start_together, wait_for
from tests.support.accounts import add_accounts, sign_in
from tests.support.browser import Chat
from tests.support.model_server import MODEL, Answer, ModelServer, calls
from tests.support.server import Server
from tests.support.workspaces import write_workspace

TOOLS = '''
@tool(needs_approval="operator", local=True)
def refund(ctx: Context, number: int) -> dict:
    """Refund an invoice."""
    ctx.data["refunds"].append(number)
    return {"refunds": ctx.data["refunds"]}
'''
FRONT = {"instructions": "We close at five.", "tools": ["refund"], "hand_off": True, "files": "read"}
PRICED = {"model": MODEL, "prices": {MODEL: {"input": 3, "output": 15}}}
PEOPLE = {
    "ana": {"shop": "user", "kiosk": "user"},
    "noor": {"shop": "operator", "kiosk": "user"},
    "paula": {"shop": "builder"},
}


@pytest.fixture(scope="module")
def site(browser):
    with ExitStack() as stack:
        folder = stack.enter_context(open_folder())
        nginx, model = Nginx(folder), stack.enter_context(ModelServer())
        env = model.env | {
            "FRONTDESK_DATABASE_URL": stack.enter_context(Cluster(folder)).url,
            "FRONTDESK_PUBLIC_URL": nginx.url,
        }
        workspaces = [
            write_workspace(folder / "shop", {"front": FRONT}, TOOLS, {"data/refunds.json": []}, **PRICED),
            write_workspace(folder / "kiosk", {"front": {}}, caps={"workspace": {"daily_usd": 1}}, **PRICED),
        ]
        add_accounts(folder / "command", env, **PEOPLE)
        a, b = (Server(folder / name, *workspaces, env=env) for name in "ab")
        start_together(stack, [a, b])
        stack.enter_context(nginx.before([a, b]))
        yield SimpleNamespace(nginx=nginx, a=a, b=b, model=model)


@pytest.fixture
def visit(site, new_page):
    """Signs someone in, in a browser of their own. The test fails if it did not stay on that replica."""
    pinned = []

    def open_on(replica, username, stays=True):
        page = new_page(user_agent=(agent := f"{username}-{secrets.token_hex(4)}"))
        page.context.add_cookies([site.nginx.cookie_for(replica)])
        sign_in(page, site.nginx, username)
        assert wait_for(lambda: site.nginx.served(agent, replica))
        if stays:
            pinned.append((page, agent, replica, sockets := []))
            page.on("websocket", lambda socket: sockets.append(socket))
        return page

    def assert_stayed(page, agent, replica, sockets):
        page.close()
        if sockets:
            assert wait_for(lambda: any(r["status"] == 101 for r in site.nginx.served(agent, replica)))
        answered = [request for request in site.nginx.requests(agent) if request["replica"]]
        assert {request["replica"] for request in answered} == {f"127.0.0.1:{replica.port}"}

    yield open_on
    for each in pinned:
        assert_stayed(*each)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def inbox_of(page, site):
    page.goto(f"{site.nginx.url}/inbox?workspace=shop")
    expect(page.locator("#connection")).to_contain_text("Live")
    return page


def test_a_request_made_on_one_replica_is_approved_on_the_other(site, visit):
    site.model.script(calls("refund", number=88), "It is refunded.")
    ana, inbox = Chat(visit(site.a, "ana"), site.nginx, "shop"), inbox_of(visit(site.b, "noor"), site)

    expect(ana.ask("Refund invoice 88").locator(".chat-card")).to_have_attribute("data-state", "open")
    press(inbox, "Approve")

    expect(ana.answers).to_contain_text("It is refunded.")
    expect(ana.answers).to_contain_text("Approved · Noor")
    assert site.model.requests[-1].tool_results == [{"data": {"refunds": [88]}}]


def test_a_person_and_an_operator_talk_across_replicas(site, visit):
    site.model.script(calls("hand_off", reason="A broken lamp"), "Glad that it is settled.")
    ana, inbox = Chat(visit(site.a, "ana"), site.nginx, "shop"), inbox_of(visit(site.b, "noor"), site)

    ana.ask("I want to talk to a person")
    inbox.get_by_role("link", name="A broken lamp").click()
    inbox.get_by_label("Your reply").fill("Which lamp is it?")
    press(inbox, "Claim and send")
    expect(ana.page.locator(".step").get_by_text("Which lamp is it?")).to_be_visible()
    ana.send("The green one")
    expect(inbox.locator("#messages")).to_contain_text("The green one")
    press(inbox, "Hand back to the assistant")

    expect(ana.page.locator('[value$="/take-back"]')).to_have_count(0)
    expect(ana.ask("Thank you")).to_contain_text("Glad that it is settled.")
    assert "Which lamp is it?" in site.model.requests[-1]


def test_what_is_published_on_one_replica_answers_on_the_other(site, visit):
    site.model.script(lambda request: re.search(r"We close at \w+", request.system)[0])
    ana, studio = Chat(visit(site.a, "ana"), site.nginx, "shop"), visit(site.b, "paula")
    studio.goto(f"{site.nginx.url}/studio?workspace=shop")
    studio.get_by_role("link", name="Front", exact=True).first.click()
    studio.locator("[name=instructions]").fill("We close at nine.")
    press(studio, "Publish first, then save")
    studio.goto(f"{site.nginx.url}/studio/publish?workspace=shop")
    press(studio, "Continue")
    expect(ana.ask("When do you close?")).to_contain_text("We close at five")

    press(studio, "Publish")

    expect(studio.get_by_text("Published: Front (version 2)")).to_be_visible()
    assert wait_for(lambda: "We close at nine" in ana.ask("And now?").inner_text(), 20)


def test_what_is_spent_on_one_replica_counts_towards_the_cap_on_the_other(site, visit):
    site.model.script("Hello.", Answer("That was dear.", usage=(333_000, 10)))
    ana, noor = (Chat(visit(*seat), site.nginx, "kiosk") for seat in [(site.a, "ana"), (site.b, "noor")])
    expect(noor.ask("Hi")).to_contain_text("Hello.")

    expect(ana.ask("Read all this")).to_contain_text("That was dear.")

    expect(noor.ask("Hi again")).to_contain_text("reached its spending limit")
    assert site.model.requests[-1].question == "Read all this"


def test_a_new_browser_is_given_a_replica_to_stay_on(site):
    with httpx.Client(base_url=site.nginx.url, headers={"user-agent": "new"}, trust_env=False) as client:
        replies = [client.get("/readyz", timeout=PATIENCE) for _ in range(20)]

    assert [COOKIE in reply.cookies for reply in replies] == [True] + [False] * 19
    assert wait_for(lambda: len(site.nginx.requests("new")) == 20)
    assert len({request["replica"] for request in site.nginx.requests("new")}) == 1


def test_killing_a_replica_in_mid_turn_loses_no_conversation(site, visit):
    site.model.script(
        "Noted: the green lamp.", Answer("Let me see about that.", stall_after=2), "Here again."
    )
    ana = Chat(visit(site.a, "ana", stays=False), site.nginx, "shop")
    ana.ask("Mine is the green lamp")
    ana.send("Can it be mended?")
    expect(ana.answers.last).to_contain_text("Let me")

    site.a.kill()

    try:
        expect(ana.page.locator("html")).to_have_attribute("data-status", "failed")
        said = ana.page.locator('[data-step-type="user_message"]')
        expect(said).to_have_text(["Mine is the green lamp", "Can it be mended?"])
        expect(ana.answers.first).to_contain_text("Noted: the green lamp.")
        expect(ana.ask("Are you there?")).to_contain_text("Here again.")
        assert "green lamp" in site.model.requests[-1] and "be mended" in site.model.requests[-1]
    finally:
        site.a.start()

    # Her cookie leads to the first replica again, while her socket stays on the second.
    site.nginx.cookie_for(site.a)
    receipt = {"name": "receipt.txt", "mimeType": "text/plain", "buffer": b"One lamp."}
    with ana.page.expect_response("**/project/file*") as upload:
        ana.page.set_input_files("#upload-button-input", receipt)
    assert upload.value.ok
    ana.ask("Here is my receipt")
    assert "receipt.txt" in site.model.requests[-1].question
