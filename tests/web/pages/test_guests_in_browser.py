"""Two workspaces with accounts, of which the first admits guests."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.accounts import ACCOUNTS_ON, PASSWORD, add_accounts, sign_in
from tests.support.browser import PHONE, Chat
from tests.support.server import Server
from tests.support.workspaces import write_workspace

TOOLS = '''
    @tool(needs_approval="operator", preview=lambda ctx: f"Close the account of {ctx.user.id}", local=True)
    def close_account(ctx: Context):
        """Close the person's account."""

    @tool(says="The balance of {holder} is 5.")
    def find_balance(ctx: Context):
        """Look up the person's balance."""
        return {"holder": ctx.user.id}
'''
RAW_ID, LABEL = r"guest-[0-9a-f]{16}", r"Invitado \w{3}-\w{3}"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("guests")
    clerk = {"clerk": {"hand_off": True, "tools": ["close_account", "find_balance"]}}
    lobby = write_workspace(
        home / "lobby", clerk, TOOLS, title="Lobby", order=1, guests=True, reviewer="admin"
    )
    office = write_workspace(home / "office", {"clerk": {}}, title="Office", order=2)
    add_accounts(home, ada={"lobby": "admin"}, olga={"office": "admin"})
    with Server(home, lobby, office, env=ACCOUNTS_ON) as started:
        yield started


def as_guest(page, server):
    page.goto(server.url)
    page.get_by_role("button", name="Continue as a guest").click()
    page.wait_for_url("**/chat/lobby/guest-*")
    return Chat(page, server)


def test_an_invited_person_lands_in_their_workspace_and_is_told_where_they_are_a_guest(server, new_page):
    admin = new_page()
    sign_in(admin, server, "olga")
    admin.goto(f"{server.url}/people?workspace=office")
    admin.locator("form[action*=invite] [name=username]").fill("ines")
    admin.keyboard.press("Enter")
    link = admin.locator("input[readonly]").input_value()

    page = as_guest(new_page(viewport=PHONE), server).page
    page.goto(link)
    page.fill("[name=password]", PASSWORD)
    page.fill("[name=again]", PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url("**/chat/**")
    assert page.url == Chat(page, server).page.url == f"{server.url}/chat/office/ines"
    expect(page.get_by_text("you are a guest")).to_have_count(0)

    Chat(page, server, "lobby")
    expect(page.get_by_text("You are signed in as ines, but you are a guest")).to_be_visible()
    assert_accessible(page)
    page.goto(f"{server.url}/privacy?workspace=lobby")
    page.get_by_role("link", name="Go to Office").click()
    page.wait_for_url("**/chat/office/ines")


def test_staff_tell_guests_apart_by_the_same_label_on_every_page(server, new_page):
    for _ in range(2):
        guest = as_guest(new_page(), server)
        for message in ("Look up my balance", "Close my account", "I want to talk to a person"):
            guest.ask(message)
    staff = new_page(locale="es")
    sign_in(staff, server, "ada")

    def labels():
        for fold in staff.locator("details:not(.fd-raw)").all():
            fold.evaluate("fold => fold.open = true")
        text = staff.locator("main").inner_text()
        assert not re.search(RAW_ID, text), text
        return set(re.findall(LABEL, text))

    staff.goto(f"{server.url}/inbox")
    staff.locator(".inbox-entry").first.click()
    expect(staff.locator("#conversation h2")).to_have_text(re.compile(LABEL))
    expect(staff.locator("#messages .fd-asked .fd-speaker").first).to_have_text(re.compile(LABEL))
    expect(staff.locator(".inbox-approval .fd-note").first).to_have_text(re.compile(LABEL))
    in_inbox = labels()
    assert len(in_inbox) == 2
    for page in ("audit", "usage?by=person", "review"):
        staff.goto(f"{server.url}/{page}")
        assert labels() == in_inbox
    staff.locator("tbody a").first.click()
    expect(staff.locator(".fd-turn").first).to_be_visible()
    assert len(labels() & in_inbox) == 1
