"""The launcher on other people's pages, from a second site under a strict policy."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.accessibility import violations
from tests.support.host_site import HostSite, Widget
from tests.support.visitors import sign

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
LOOK = """(node) => {
  const style = getComputedStyle(node);
  const names = ["color", "background-color", "font", "letter-spacing", "visibility"];
  return [JSON.stringify(node.getBoundingClientRect()), ...names.map((name) => style.getPropertyValue(name))];
}"""


def styled(site, css):
    site.files |= {"/host.css": css, "/": site.page(head='<link rel="stylesheet" href="/host.css">')}


def test_only_the_loader_is_fetched_until_the_panel_opens(site, new_page):
    widget = Widget(new_page(), site.url)
    expect(widget.launcher).to_have_accessible_name("Chat with Corner Shop")
    expect(widget.launcher).to_have_css("background-color", "rgb(255, 230, 0)")
    expect(widget.launcher).to_have_css("color", "rgb(0, 0, 0)")
    widget.page.wait_for_load_state("networkidle")

    assert widget.requests == [f"{site.url}/", f"{site.chat}/widget.js?workspace=shop"]
    assert widget.page.evaluate("localStorage.length + sessionStorage.length") == 0

    expect(widget.open().ask("Hello")).to_have_attribute("data-status", "completed")
    assert widget.errors == []
    assert widget.page.context.cookies() == []


def test_these_tests_do_block_third_party_cookies(site, new_page):
    widget = Widget(new_page(), site.url).open()

    assert widget.frame.evaluate("(document.cookie = 'a=1; SameSite=None; Secure', document.cookie)") == ""


@pytest.mark.parametrize(
    "css",
    [
        "* { all: unset !important }",
        "*, ::before { font: 40px serif !important; color: red; letter-spacing: 9px; content: 'x' }",
        "html { font-size: 6px; direction: rtl } :not(:defined), dialog { display: none !important }",
        "body { transform: scale(0.5); overflow: hidden; height: 50px; --brand: red }",
        "html { zoom: 2 }",
    ],
)
def test_the_hosts_styles_do_not_reach_it(site, new_page, css):
    def look():
        widget = Widget(new_page(), site.url).open()
        return [part.evaluate(LOOK) for part in (widget.launcher, widget.dialog, widget.composer)]

    plain = look()
    styled(site, css)

    assert look() == plain


def test_it_moves_and_restyles_nothing_of_the_hosts(site, new_page):
    styled(site, "body { display: grid; grid-auto-flow: column; gap: 40px }")
    site.files["/without"] = site.files["/"].replace(site.tag(), "")
    without, widget = Widget(new_page(), f"{site.url}/without"), Widget(new_page(), site.url).open()

    for part in ("body", "main", "#help"):
        assert widget.page.locator(part).evaluate(LOOK) == without.page.locator(part).evaluate(LOOK)


def test_by_keyboard_the_focus_goes_in_and_comes_back(site, new_page):
    site.files["/"] = site.page(script="onclick = (event) => event.target.id === 'help' && Frontdesk('open')")
    widget = Widget(page := new_page(), site.url)
    expect(widget.launcher).to_be_visible()
    assert violations(page) == []

    for opener in (widget.launcher, page.locator("#help")):
        opener.press("Enter")
        expect(widget.composer).to_be_focused()
        expect(widget.launcher).to_have_attribute("aria-expanded", "true")
        assert violations(page) == []
        page.keyboard.press("Escape")
        expect(widget.dialog).to_be_hidden()
        expect(opener).to_be_focused()


def test_on_a_phone_it_fills_the_screen_and_does_not_cover_the_next_page(site, new_page):
    widget = Widget(page := new_page(**PHONE), site.url).open()

    assert widget.dialog.bounding_box() == {"x": 0, "y": 0, "width": 360, "height": 740}
    assert widget.dialog.evaluate("(dialog) => dialog.matches(':modal')")
    widget.ask("Hello")
    page.goto(f"{site.url}/other")
    expect(widget.launcher).to_have_attribute("aria-expanded", "false")
    expect(widget.open().panel.locator(".asked")).to_contain_text(["Hello"])
    widget.close()
    expect(widget.launcher).to_be_focused()


def test_on_a_phone_a_page_made_for_desktops_does_not_shrink_it(site, new_page):
    site.files["/"] = site.page().replace('name="viewport"', "")
    widget = Widget(new_page(**PHONE), site.url).open()

    assert widget.page.evaluate("innerWidth") > 900
    assert widget.frame.evaluate("innerWidth") == pytest.approx(360, abs=1)


@pytest.mark.parametrize(
    ("lang", "browsers", "name"),
    [
        ("es-MX", "en-US", "Chat con Corner Shop"),
        ("zh_CN", "en-US", "与Corner Shop聊天"),
        ("fr", "es", "Chat con Corner Shop"),
    ],
)
def test_it_speaks_the_pages_language_or_else_the_browsers(site, new_page, lang, browsers, name):
    site.files["/"] = site.page(lang=lang)
    widget = Widget(new_page(locale=browsers), site.url)

    expect(widget.launcher).to_have_accessible_name(name)
    expect(widget.open().panel.locator("html")).to_have_attribute("lang", "zh" if "zh" in lang else "es")


def test_in_the_head_and_included_twice_there_is_one_launcher(site, new_page):
    site.files["/"] = site.page(head=site.tag().replace(" async", ""), script="Frontdesk('open')")
    widget = Widget(new_page(), site.url).ready()

    expect(widget.launcher).to_have_count(1)
    widget.call("close")
    expect(widget.dialog).to_be_hidden()
    assert widget.errors == []


def test_it_outlives_a_single_page_app_that_replaces_the_body(site, new_page):
    widget = Widget(page := new_page(), site.url).open()
    widget.ask("Hello")

    page.evaluate("document.body.replaceWith(document.createElement('body'))")
    expect(widget.panel.locator(".asked")).to_contain_text(["Hello"])
    page.evaluate("document.documentElement.lang = 'es'")
    expect(widget.launcher).to_have_accessible_name("Cerrar el chat")


def test_data_workspace_names_the_workspace_when_the_address_does_not(site, new_page):
    site.token, site.policy = sign("shop", "ana", name="Ana"), "script-src 'nonce-abc'"
    site.files["/"] = site.page().replace("?workspace=shop", '" data-workspace="shop')
    site.files["/other"] = site.page().replace("?workspace=shop", '" data-workspace="bare')
    other = Widget(new_page(), f"{site.url}/other")
    expect(other.launcher).to_have_count(0)
    assert 'the chat of "bare"' in other.errors[0]

    # As a server with several public workspaces answers an address that names none.
    nameless = httpx.get(f"{site.chat}/widget.js?workspace=x", trust_env=False).text.replace('"x"', '""')
    (page := new_page()).route("**/widget.js", lambda route: route.fulfill(body=nameless))

    expect(Widget(page, site.url).open().panel.locator("#greeting")).to_contain_text("Ana")


def test_a_tag_that_is_a_module_is_told_not_to_be(site, new_page):
    site.files["/"] = site.page(body=site.tag('type="module"'))

    assert 'no type="module"' in Widget(new_page(), site.url).errors[0]


def test_a_site_that_is_not_listed_is_told_how_to_be(shop, new_page):
    with HostSite() as other:
        other.embed(shop.url, "shop")
        widget = Widget(new_page(), other.url)

        expect(widget.launcher).to_have_count(0)
        (said,) = widget.errors
        assert other.url in said
        assert "website.origins" in said


def test_a_frame_that_the_policy_refuses_can_be_closed_and_names_the_directive(site, new_page):
    site.policy = "script-src {chat}; frame-src 'none'"
    widget = Widget(new_page(**PHONE), site.url)

    widget.launcher.click()

    expect(widget.dialog).to_contain_text("The chat did not load")
    assert any(line.startswith("Frontdesk:") and "frame-src" in line for line in widget.errors)
    widget.dialog.get_by_role("button", name="Close the chat").click()
    expect(widget.dialog).to_be_hidden()
