"""A page whose scripts arrive after its text, as on a slow link."""

import pytest
from playwright.sync_api import expect

from tests.support.accounts import ACCOUNTS_ON, add_accounts, sign_in
from tests.support.server import Server
from tests.support.workspaces import write_workspace


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("slow")
    add_accounts(home, ada={"shop": "admin"})
    with Server(home, write_workspace(home / "shop", {"clerk": {}}), env=ACCOUNTS_ON) as started:
        yield started


@pytest.fixture
def page(new_page, server):
    page = new_page(reduced_motion="reduce")
    sign_in(page, server, "ada")
    return page


def held_back(page, script, go):
    """Returns the request for the script, once `go` has brought the page's heading."""
    held = []
    page.route(f"**/public/**/{script}", lambda route: held.append(route))
    go()
    expect(page.locator("h1")).to_be_visible()
    while not held:
        page.wait_for_timeout(20)
    return held[0]


def test_enter_in_try_it_sends_the_message_however_late_its_script_is(page, server):
    address = f"{server.url}/studio/agents/clerk"
    script = held_back(page, "fields.js", lambda: page.goto(address, wait_until="commit"))
    message = page.get_by_label("Your message")
    expect(message).to_be_attached()
    assert not message.is_visible()

    script.continue_()
    message.fill("Hello")
    page.keyboard.press("Enter")

    expect(page.locator("#trial .fd-turn")).to_have_count(1)


def test_a_form_works_when_a_script_never_arrives(page, server):
    script = held_back(page, "forms.js", lambda: page.goto(f"{server.url}/account", wait_until="commit"))
    expect(page.locator("[name=label]")).to_be_attached()
    assert page.get_by_role("button").count() == 0

    script.abort()
    page.fill("[name=label]", "reports")
    page.press("[name=label]", "Enter")

    expect(page.locator("[name=key]")).to_be_focused()


def test_a_stopped_load_leaves_the_form_usable(page, server):
    held_back(page, "forms.js", lambda: page.goto(f"{server.url}/account", wait_until="commit"))
    expect(page.locator("[name=label]")).to_be_attached()

    page.evaluate("window.stop()")

    expect(page.locator("[name=label]")).to_be_visible()


def test_a_mistaken_field_takes_the_focus_once_it_is_shown(page, server):
    page.goto(f"{server.url}/studio/new")
    page.fill("[name=name]", " ")
    page.fill("[name=description]", "Invoices.")
    script = held_back(page, "forms.js", lambda: page.press("[name=name]", "Enter"))
    mistaken = page.locator('[aria-invalid="true"]')
    expect(mistaken).to_be_attached()

    script.continue_()

    expect(mistaken).to_be_focused()
