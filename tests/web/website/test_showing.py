"""The hotel's pretend website, and the Studio's page for the tag."""

from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible, violations
from tests.support.accounts import sign_in
from tests.support.browser import Chat
from tests.support.host_site import Widget


def test_one_click_from_the_chat_a_guest_signs_in_and_finds_her_own_invoice(demos, new_page):
    page = Chat(new_page(), demos, "hotel").page
    page.get_by_role("link", name="Website", exact=True).click()
    expect(page.get_by_text("This is a pretend website.")).to_be_visible()
    widget = Widget(page, page.url)
    page.get_by_role("button", name="Ask the concierge").click()
    expect(widget.ready().ask("Is invoice 1051 paid?")).to_contain_text("no invoice 1051 in your name")

    panel = widget.dialog.bounding_box()
    for control in page.locator("#pretend button, #pretend a, nav a").all():
        box = control.bounding_box()
        assert box["x"] + box["width"] <= panel["x"], f"The panel covers {control.inner_text()}"
    page.get_by_role("button", name="Sign in as Priya Nair").click()

    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    expect(widget.answers).to_have_count(1)
    expect(widget.ask("Is invoice 1051 paid?")).to_contain_text("three nights in the Courtyard")
    expect(widget.ask("Is invoice 1042 paid?")).to_contain_text("no invoice 1042 in your name")


def test_every_pretend_page_is_accessible_and_fits_a_phone(demos, new_page):
    page = new_page(viewport={"width": 360, "height": 740})
    for name in ("", "rooms.html", "dining.html", "stay.html"):
        expect(Widget(page, f"{demos.url}/website/hotel/{name}").launcher).to_be_visible()
        assert violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_studio_gives_a_tag_that_works_where_it_is_pasted(shop, site, new_page):
    sign_in(page := new_page(permissions=["clipboard-read", "clipboard-write"]), shop, "paula")
    page.goto(f"{shop.url}/studio?workspace=shop")
    page.get_by_role("link", name="Put it on your website").click()
    expect(page.locator("[data-need] .st-state")).to_have_text(["Set"] * 3)

    page.get_by_role("button", name="Copy").click()

    expect(page.locator("#copied")).to_have_text("Copied.")
    site.policy = "script-src {chat}"
    site.files["/"] = site.page(body=page.evaluate("navigator.clipboard.readText()"))
    expect(Widget(new_page(), site.url).launcher).to_have_accessible_name("Chat with Corner Shop")


def test_the_studio_says_what_is_missing_and_previews_it_all_the_same(shop, new_page):
    sign_in(page := new_page(), shop, "paula")
    page.goto(f"{shop.url}/studio/website?workspace=bare")
    preview = page.frame_locator("iframe")

    expect(page.locator("[data-need] .st-state")).to_have_text(["Not set"] * 3)
    assert_accessible(page)
    preview.locator("#launcher").click()
    expect(preview.frame_locator("iframe").locator("#problem")).to_contain_text("ign in")
