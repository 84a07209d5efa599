"""A reload, and going back to send a form again, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support.accounts import ACCOUNTS_ON, add_accounts, sign_in
from tests.support.server import Server
from tests.support.workspaces import write_workspace


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    home = tmp_path_factory.mktemp("repeats")
    add_accounts(home, ada={"shop": "admin"})
    with Server(home, str(write_workspace(home / "shop", {"clerk": {}})), env=ACCOUNTS_ON) as started:
        yield started


def test_a_reload_shows_the_same_key_and_makes_no_other(new_page, server):
    page = new_page()
    sign_in(page, server, "ada")
    page.fill("[name=label]", "reports")
    page.press("[name=label]", "Enter")
    key = page.input_value("[name=key]")

    page.reload()

    expect(page.locator("[name=key]")).to_have_value(key)
    page.goto(f"{server.url}/account")
    expect(page.get_by_text("reports", exact=True)).to_have_count(1)


def test_going_back_and_sending_the_same_text_makes_no_second_agent(new_page, server):
    def create(name):
        page.fill("[name=name]", name)
        page.fill("[name=description]", "Invoices.")
        page.press("[name=name]", "Enter")
        page.wait_for_url("**/studio/agents/*")
        return page.url

    page = new_page()
    sign_in(page, server, "ada")
    page.goto(f"{server.url}/studio/new")
    first = create("Billing")

    page.go_back()
    assert create("Billing") == first
    page.go_back()
    assert "/studio/agents/refunds" in create("Refunds")
