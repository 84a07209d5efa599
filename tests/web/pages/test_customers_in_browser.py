"""Staff can tell who a website's customer is, and erase their data."""

import re

import httpx
from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.accounts import ACCOUNTS_ON, add_accounts, sign_in
from tests.support.browser import PHONE
from tests.support.server import Server
from tests.support.visitors import SECRET_FILE, bearer, sign, website
from tests.support.workspaces import write_workspace

NAME = "Ana <b>Ruiz</b>"
ANA = {
    "name": NAME,
    "email": "a" * 50 + "@shop.example",
    "groups": ["gold"],
    "attributes": {"plan": "<i>gold</i>"},
}


def assert_fits_and_is_accessible(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("main b, main i").count() == 0
    assert_accessible(page)


def test_staff_see_who_the_website_vouched_for_and_erase_them_by_its_id(tmp_path, new_page):
    settings = {"guests": True, "reviewer": "admin", "website": website()}
    shop = write_workspace(tmp_path / "shop", {"clerk": {"hand_off": True}}, files=SECRET_FILE, **settings)
    add_accounts(tmp_path, ada={"shop": "admin"})
    asked = {"model": "shop", "messages": [{"role": "user", "content": "I want to talk to a person"}]}
    with Server(tmp_path, shop, env=ACCOUNTS_ON) as server:
        with httpx.Client(base_url=server.url, trust_env=False, timeout=120) as http:
            guest = http.post("/v1/guests", json={"workspace": "shop"}).json()["token"]
            for token in (guest, sign("shop", "c-17", **ANA)):
                http.post("/v1/chat/completions", json=asked, headers=bearer(token)).raise_for_status()
        page = new_page(viewport=PHONE)
        sign_in(page, server, "ada")

        page.goto(f"{server.url}/inbox")
        expect(page.get_by_role("link", name=re.compile(r"Guest \w{3}-\w{3}"))).to_contain_text(
            "Not signed in"
        )
        page.get_by_role("link", name=NAME).click()
        page.get_by_text("What else the website says").click()
        for shown in ("Signed in on the website", "c-17", ANA["email"], "<i>gold</i>"):
            expect(page.locator("#brief")).to_contain_text(shown)
        assert_fits_and_is_accessible(page)

        page.goto(f"{server.url}/review")
        row = page.get_by_role("row", name=f"{NAME} · c-17 Signed in on the website")
        assert_fits_and_is_accessible(page)
        row.get_by_role("link").click()
        expect(page.locator(".fd-facts")).to_contain_text("c-17")

        page.goto(f"{server.url}/privacy")
        page.get_by_label("Id or label").fill("c-71")
        page.keyboard.press("Enter")
        expect(page.get_by_text('Nothing is stored here for the customer id "c-71"')).to_be_visible()
        assert_fits_and_is_accessible(page)
        page.get_by_label("Id or label").fill("c-17")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name=NAME)).to_be_visible()
        assert_fits_and_is_accessible(page)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download their data").click()
        assert download.value.suggested_filename == "customer-data.zip"
        page.get_by_label("I understand").check()
        page.get_by_role("button", name="Erase their data").click()
        expect(page.get_by_text("The customer's data has been erased.")).to_be_visible()

        page.goto(f"{server.url}/inbox")
        expect(page.locator(".inbox-entry")).to_have_count(1)
        page.goto(f"{server.url}/usage?by=person")
        expect(page.get_by_text("All signed-in customers together")).to_be_visible()
        expect(page.locator("main")).not_to_contain_text("visitor:")
