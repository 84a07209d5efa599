import pytest
from playwright.sync_api import expect

from chat_app.views.reader import Reader
from chat_app.views.receipt import receipt
from tests.support.accessibility import assert_accessible, violations
from tests.support.browser import PHONE
from tests.support.turns import consulting_turn, workspace

FITS = "document.documentElement.scrollWidth <= innerWidth"
BROKEN_AMOUNTS = """[...document.querySelectorAll(".fd-amounts td, .fd-offers td")].filter((cell) => {
  const range = document.createRange();
  range.selectNodeContents(cell);
  return new Set([...range.getClientRects()].map((box) => box.top)).size > 1;
}).map((cell) => cell.textContent)"""


@pytest.mark.parametrize("path", ["/tokens", "/estimate", "/estimate?shared=x", "/receipt/none"])
def test_each_page_is_accessible_in_every_theme_and_fits_a_phone(demos, new_page, path):
    page = new_page(viewport=PHONE)
    page.goto(demos.url + path)
    assert page.evaluate(FITS)
    assert_accessible(page)


def test_tokens_are_counted_as_a_person_types(demos, new_page):
    page = new_page()
    page.goto(f"{demos.url}/tokens")
    page.get_by_label("Your text").fill("one <i> two")
    expect(page.locator(".fd-pieces")).to_have_text("one <i> two")
    expect(page.get_by_role("status")).to_contain_text("About 5 tokens")
    expect(page.locator("#counted h2").first).to_contain_text("approximate")


def test_reading_preferences_are_set_by_keyboard_and_kept_on_the_next_page(demos, new_page):
    page = new_page()
    page.goto(f"{demos.url}/tokens")
    page.get_by_role("button", name="Reading").press("Enter")
    page.get_by_label("Cream background").press("Space")
    assert violations(page) == []
    page.get_by_label("Language").select_option("zh")
    expect(page.locator("h1")).to_have_text("什么是词元？")
    page.goto(f"{demos.url}/estimate")
    expect(page.locator("html[data-cream]")).to_have_attribute("lang", "zh")


@pytest.mark.parametrize("depth", ["simple", "detailed"])
def test_a_receipt_is_accessible_and_fits_a_phone_with_no_network(new_page, depth):
    page = new_page(viewport=PHONE, offline=True)
    turns = [consulting_turn(), consulting_turn(number=2)]
    page.set_content(receipt(turns, workspace(), Reader.of(workspace(), "es", depth)))
    assert page.evaluate(FITS)
    assert page.evaluate(BROKEN_AMOUNTS) == []
    assert violations(page) == []
