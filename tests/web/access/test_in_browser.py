from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.accounts import PASSWORD, sign_in
from tests.support.browser import PHONE, Chat

THEMES = ("light", "dark")


def test_someone_is_invited_chats_reloads_and_signs_out(site, new_page):
    admin, noor = new_page(), new_page()
    sign_in(admin, site.server, "admin")
    assert_accessible(admin, themes=THEMES)
    admin.get_by_role("link", name="People").click()
    admin.fill("#invite-username", "noor+desk@example.com")
    admin.get_by_role("button", name="Make the invitation").click()
    admin.locator("summary").first.click()
    assert_accessible(admin, themes=THEMES)

    noor.goto(admin.input_value("#link"))
    assert_accessible(noor, themes=THEMES)
    noor.get_by_label("New password").fill(PASSWORD)
    noor.get_by_label("The same again").fill(PASSWORD)
    noor.get_by_role("button", name="Save and sign in").click()
    noor.wait_for_url("**/chat/shop/*")
    chat = Chat(noor, site.server, "shop")
    expect(chat.ask("Good morning")).to_contain_text("Hello.")
    noor.wait_for_url("**/thread/*")
    chat.reload()
    expect(chat.answers).to_contain_text("Hello.")

    other_tab = noor.context.new_page()
    other_tab.goto(f"{site.server.url}/account")
    other_tab.get_by_role("button", name="Sign out").click()
    expect(other_tab.get_by_text("You have signed out.")).to_be_visible()
    chat.send("Still there?")
    expect(noor.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_guest_on_a_phone_gets_in_with_one_tap(site, new_page):
    page = new_page(viewport=PHONE, locale="es-AR")
    page.goto(f"{site.server.url}/chat/shop")
    assert_accessible(page, themes=THEMES)
    page.get_by_role("button", name="Continuar como invitado").click()
    page.wait_for_url("**/chat/shop/guest-*")

    expect(Chat(page, site.server, "shop").ask("Hola")).to_contain_text("Hello.")
