from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.browser import PHONE
from tests.support.server import Server
from tests.support.studio import write_shop

WIDE_TABLE = "Route," + ",".join(f"Fare_for_zone_{n}" for n in range(12)) + "\nSkye" + ",15" * 12


def test_a_wide_table_is_found_and_read_on_a_phone_and_indexing_is_followed(new_page, tmp_path):
    with Server(tmp_path / "home", write_shop(tmp_path)) as server:
        page = new_page(viewport=PHONE)
        page.goto(f"{server.url}/studio/agents/rules?as=bea")
        file = {"name": "fares.csv", "mimeType": "text/csv", "buffer": WIDE_TABLE.encode()}
        page.get_by_label("Add documents").set_input_files(file)

        # As if the page had been drawn while the base was busy.
        page.locator(".st-index").evaluate("""(shown) => {
          shown.dataset.poll = "/studio/index-state?base=rules&as=bea";
          shown.textContent = "Busy";
        }""")
        expect(page.locator(".st-index")).to_contain_text("words alone")

        page.get_by_role("button", name="Upload", exact=True).click()
        expect(page.get_by_role("link", name="fares.csv")).to_be_visible()
        page.get_by_label("What would a question find?").fill("Skye")
        page.keyboard.press("Enter")
        found = page.locator(".st-passages a")
        expect(found).to_contain_text("Fares")
        assert_accessible(page, "#piece-knowledge")

        page.goto(server.url + found.get_attribute("href"))
        expect(page.get_by_role("columnheader")).to_have_count(13)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert_accessible(page)
