"""Whose conversation the widget shows, across pages, tabs, sign-ins and expired tokens."""

import secrets
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from tests.production.programs import wait_for
from tests.support.browser import find_chromium
from tests.support.host_site import Widget
from tests.support.visitors import bearer, sign

RENEWS = "Frontdesk('token', async () => await (await fetch('/token', {cache: 'no-store'})).text() || null);"
REPORT_WHEN_RESTORED = """addEventListener("pageshow", () => {
  const showing = document.querySelector("frontdesk-chat").shadowRoot.querySelectorAll("iframe, [open]");
  fetch(`/restored?showing=${showing.length}`);
})"""
NO_STORAGE = """for (const name of ["localStorage", "sessionStorage"]) {
  Object.defineProperty(window, name, { get() { throw new DOMException("Refused", "SecurityError"); } });
}"""


@pytest.fixture
def ana():
    return secrets.token_hex(4)


def asked(widget):
    return widget.panel.locator(".asked")


def type_draft(widget, text):
    """Waits until the frame has passed it to the loader."""
    widget.page.evaluate("void (typed = new Promise((done) => onmessage = (e) => e.data === 1 && done()))")
    widget.composer.fill(text)
    widget.frame.evaluate("parent.postMessage(1, '*')")
    widget.page.evaluate("typed")


def another_tab(widget, site, path="/other"):
    return Widget(widget.page.context.new_page(), site.url + path)


def threads_of(shop, token):
    return httpx.get(f"{shop.url}/v1/threads?workspace=shop", headers=bearer(token), trust_env=False).json()[
        "data"
    ]


def reply(shop, text):
    with httpx.Client(base_url=f"{shop.url}/v1", headers=shop.noor.headers, trust_env=False) as noor:
        newest = noor.get("/inbox?workspace=shop").json()["hand_offs"][-1]
        noor.post(f"/threads/{newest['thread']}/replies", json={"text": text}).raise_for_status()


def assert_shows_nobody(widget):
    expect(widget.dialog).to_be_hidden()
    expect(widget.open().panel.locator("#welcome")).to_be_visible()
    expect(asked(widget)).to_have_count(0)
    expect(widget.composer).to_have_value("")
    assert "unsent words" not in widget.page.evaluate("try { JSON.stringify(sessionStorage) } catch { '' }")
    widget.close()


def test_the_conversation_the_draft_and_the_open_panel_follow_the_visitor(site, new_page):
    widget = Widget(page := new_page(), site.url).open()
    widget.ask("Hello")
    type_draft(widget, "One more thing")

    page.get_by_role("link", name="Another page").click()
    page.wait_for_url("**/other")

    expect(asked(widget)).to_contain_text(["Hello"])
    expect(widget.composer).to_have_value("One more thing")
    assert page.evaluate("document.activeElement === document.body")
    second = another_tab(widget, site).ready()
    expect(asked(second)).to_contain_text(["Hello"])
    second.ask("Thank you")
    expect(asked(widget)).to_contain_text(["Hello", "Thank you"])


def test_a_reply_is_unread_and_announced_on_every_page_until_it_is_read(shop, site, new_page):
    widget = Widget(page := new_page(), site.url).open()
    widget.ask("I want to talk to a person")
    widget.close()

    reply(shop, "Noor here.")
    expect(widget.launcher).to_have_accessible_name("1 unread reply from Corner Shop")
    page.goto(f"{site.url}/other")
    expect(widget.badge).to_have_text("1")
    reply(shop, "How can I help?")

    expect(page.get_by_role("status")).to_have_text("2 unread replies from Corner Shop")
    expect(page.locator("frontdesk-chat iframe")).to_have_count(0)
    expect(another_tab(widget, site).open().answers.last).to_contain_text("How can I help?")
    expect(widget.badge).to_be_hidden()


def test_a_card_that_staff_decide_is_unread(shop, site, new_page):
    widget = Widget(page := new_page(), site.url).open()
    expect(widget.ask("Refund my payment")).to_have_attribute("data-status", "waiting")
    widget.close()
    page.goto(f"{site.url}/other")

    with httpx.Client(base_url=f"{shop.url}/v1", headers=shop.noor.headers, trust_env=False) as noor:
        (card,) = noor.get("/inbox?workspace=shop").json()["approvals"]
        noor.post(f"/approvals/{card['id']}", json={"decision": "approve"}).raise_for_status()

    expect(widget.badge).to_have_text("1")
    expect(widget.open().answers.last).to_contain_text("It is refunded.")
    expect(widget.badge).to_be_hidden()


def test_a_reply_in_an_earlier_conversation_is_not_missed(shop, site, new_page):
    widget = Widget(new_page(), site.url).open()
    widget.ask("I want to talk to a person")
    widget.panel.locator("#new").click()
    expect(asked(widget)).to_have_count(0)
    widget.ask("Hello")
    widget.close()

    reply(shop, "Sorry for the wait.")

    expect(widget.badge).to_have_text("1")
    expect(widget.open().answers.last).to_contain_text("Sorry for the wait.")
    expect(widget.badge).to_be_hidden()


def test_a_visitor_who_signs_in_keeps_the_conversation_and_has_it_on_another_device(
    shop, site, new_page, ana
):
    widget = Widget(new_page(), site.url).open()
    widget.ask("Hello")
    type_draft(widget, "unsent words")

    with widget.page.expect_response("**/v1/guests/merge"):
        widget.call("token", token := sign("shop", ana))

    expect(asked(widget)).to_contain_text(["Hello"])
    expect(widget.composer).to_have_value("unsent words")
    assert len(threads_of(shop, token)) == 1
    assert token not in widget.page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    site.token = token
    expect(asked(Widget(new_page(), site.url).open())).to_contain_text(["Hello"])


@pytest.mark.parametrize("storage", ["kept", "refused"])
@pytest.mark.parametrize("how", ["signOut", "no token", "another customer"])
def test_nothing_of_the_earlier_customer_shows_in_any_tab(site, new_page, ana, how, storage):
    site.token, page = sign("shop", ana), new_page()
    if storage == "refused":
        page.context.add_init_script(NO_STORAGE)
    first = Widget(page, site.url).open()
    first.ask("Hello")
    type_draft(first, "unsent words")
    second = another_tab(first, site)
    expect(second.launcher).to_be_visible()

    site.token = sign("shop", f"not-{ana}") if how == "another customer" else None
    if how == "signOut":
        second.call("signOut")
    else:
        second.page.reload()

    assert_shows_nobody(first)
    assert_shows_nobody(second)


@pytest.mark.parametrize("headers", [{}, {"etag": '"1"', "vary": "cookie"}], ids=["cached", "revalidated"])
def test_the_back_button_does_not_sign_a_customer_in_again(site, new_page, ana, headers):
    site.token, site.headers = sign("shop", ana), headers
    widget = Widget(page := new_page(), site.url).open()
    widget.ask("Hello")
    type_draft(widget, "unsent words")
    site.token = None
    page.context.add_cookies([{"name": "session", "value": "ended", "url": site.url}])
    page.goto(f"{site.url}/signed-out")
    expect(widget.launcher).to_be_visible()

    page.go_back()

    expect(page.locator("script[data-token]")).to_be_attached()  # From the browser's cache.
    assert_shows_nobody(widget)


def test_the_back_button_signs_a_customer_in_if_the_page_is_fetched_again(site, new_page, ana):
    site.headers["cache-control"], site.files["/sign-in"] = "no-store", site.page(body="")
    widget = Widget(page := new_page(), site.url).open()
    widget.ask("Hello")
    site.token = sign("shop", ana)
    page.goto(f"{site.url}/sign-in")

    with page.expect_response("**/v1/guests/merge") as merged:
        page.go_back()

    assert len(merged.value.json()["threads"]) == 1
    expect(asked(widget)).to_contain_text(["Hello"])


def test_a_page_that_the_browser_kept_alive_shows_nothing_after_a_sign_out(site, browser, ana):
    """Playwright turns the back-forward cache off, so this has a Chromium of its own."""
    path, kind = find_chromium(SimpleNamespace(chromium=browser.browser_type)), browser.browser_type
    site.token = sign("shop", ana)
    with kind.launch(executable_path=path, ignore_default_args=["--disable-back-forward-cache"]) as chromium:
        widget = Widget(page := chromium.new_page(), site.url).open()
        widget.ask("Hello")
        page.evaluate(REPORT_WHEN_RESTORED)
        site.token = None
        page.goto(f"{site.url}/signed-out")
        expect(widget.launcher).to_be_visible()

        page.evaluate("history.back()")

        assert wait_for(lambda: [path for path in site.paths if "restored" in path]) == [
            "/restored?showing=0"
        ]


def test_a_tag_that_replaces_the_first_says_who_is_signed_in_now(site, new_page, ana):
    site.token, site.policy = sign("shop", ana), "script-src {chat}"
    widget = Widget(page := new_page(), site.url).open()
    widget.ask("Hello")

    page.evaluate("""() => {
      const first = document.querySelector("script[data-token]");
      first.replaceWith(Object.assign(document.createElement("script"), { src: first.src }));
    }""")

    assert_shows_nobody(widget)


def test_a_page_without_a_token_does_not_cost_a_customer_their_unread_reply(shop, site, new_page, ana):
    site.token = token = sign("shop", ana)
    widget = Widget(page := new_page(), site.url).open()
    widget.ask("I want to talk to a person")
    widget.close()
    site.token = None
    page.goto(f"{site.url}/blog")
    expect(widget.launcher).to_be_visible()
    reply(shop, "Noor here.")

    widget.call("token", token)

    expect(widget.badge).to_have_text("1")


def test_signing_out_forgets_an_anonymous_conversation_too(site, new_page):
    widget = Widget(new_page(), site.url).open()
    widget.ask("Hello")

    widget.call("signOut")

    assert_shows_nobody(widget)
    assert "fdg_" not in widget.page.evaluate("JSON.stringify(localStorage)")


def test_a_site_that_clears_its_storage_on_sign_out_leaves_no_draft(site, new_page, ana):
    site.token = sign("shop", ana)
    widget = Widget(page := new_page(), site.url).open()
    type_draft(widget, "unsent words")

    site.token = None
    page.evaluate("localStorage.clear()")
    page.reload()

    assert_shows_nobody(widget)


def test_an_expired_token_is_renewed_and_the_message_sent_once(shop, site, new_page, ana):
    site.renewal, site.files["/"] = sign("shop", ana, seconds=-1), site.page(script=RENEWS)
    widget = Widget(new_page(), site.url).open()
    expect(widget.panel.locator("#problem")).not_to_be_empty()
    site.renewal = sign("shop", ana)

    expect(widget.ask("Hello")).to_have_attribute("data-status", "completed")

    assert [thread["turn_count"] for thread in threads_of(shop, site.renewal)] == [1]


def test_a_message_that_met_an_expired_token_waits_for_the_same_customer(site, new_page, ana):
    site.token = sign("shop", ana, seconds=-1)
    widget = Widget(page := new_page(), site.url).open()
    with page.expect_response(lambda response: response.request.method == "POST" and response.status == 401):
        widget.send("unsent words")
    expect(widget.composer).to_have_value("unsent words")

    site.token = None
    page.goto(f"{site.url}/sign-in")
    expect(widget.open().composer).to_have_value("")
    site.token = sign("shop", ana)
    page.goto(f"{site.url}/welcome-back")

    expect(widget.composer).to_have_value("unsent words")


def test_a_message_waits_for_the_customer_whose_session_on_the_site_has_ended(site, new_page, ana):
    site.renewal, site.files["/"] = sign("shop", ana, seconds=-1), site.page(script=RENEWS)
    widget = Widget(page := new_page(), site.url).open()
    expect(widget.panel.locator("#problem")).not_to_be_empty()
    type_draft(widget, "unsent words")

    with page.expect_event("framedetached"):
        site.renewal = ""
        widget.panel.locator("#message").evaluate("box => void setTimeout(() => box.form.requestSubmit())")

    expect(widget.panel.locator("#problem")).to_contain_text("What you typed is kept")
    expect(widget.composer).to_have_value("")
    type_draft(widget, "x")
    type_draft(widget, "")
    site.renewal = sign("shop", ana)
    page.reload()
    expect(widget.ready().composer).to_have_value("unsent words")
    expect(asked(widget)).to_have_count(0)
    assert not [address for address in widget.requests if address.endswith("/v1/guests")]


def test_while_the_token_function_fails_nobody_is_shown_or_signed_out(site, new_page, ana):
    site.token = sign("shop", ana)
    first = Widget(new_page(), site.url).open()
    first.ask("Hello")
    site.token = None
    site.files["/other"] = site.page(script="Frontdesk('token', () => Promise.reject('down'))")

    second = another_tab(first, site)
    second.launcher.click()

    expect(second.dialog).to_contain_text("The chat did not load")
    assert "the token function failed" in second.errors[0]
    expect(asked(first)).to_contain_text(["Hello"])


def test_a_tab_with_a_token_function_follows_a_sign_in_in_another(site, new_page, ana):
    site.files["/"] = site.files["/other"] = site.page(script=RENEWS)
    first = Widget(new_page(), site.url).open()
    first.ask("Hello")

    site.renewal = sign("shop", ana)
    another_tab(first, site).ready().ask("Thank you")

    expect(asked(first)).to_contain_text(["Hello", "Thank you"])


def test_with_storage_refused_a_visitor_can_still_chat(site, new_page):
    (page := new_page()).context.add_init_script(NO_STORAGE)
    widget = Widget(page, site.url).open()

    widget.ask("Hello")
    widget.close()
    widget.open().ask("Thank you")

    expect(asked(widget)).to_contain_text(["Hello", "Thank you"])
    assert widget.errors == []


def test_what_is_not_a_token_or_a_command_is_named_in_the_console(site, new_page):
    site.token = "None"
    site.files["/"] = site.page(script="Frontdesk('show')")

    widget = Widget(new_page(), site.url).open()

    assert "open, close, token, signOut" in widget.errors[0]
    assert "must be a JWT" in widget.errors[1]
