from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.server import Server


def test_a_manager_loads_the_hotels_month_opens_a_figure_and_removes_it(tmp_path, new_page):
    with Server(tmp_path, "hotel") as server:
        page = new_page(viewport={"width": 360, "height": 740})
        page.goto(f"{server.url}/review/overview?workspace=hotel&as=tomas")
        # The reply comes once every turn of the month has run.
        page.get_by_role("button", name="Load an invented month").click(timeout=180_000)
        expect(page.get_by_text("This month is invented")).to_be_visible()
        expect(page.locator("#resolved .fd-published")).to_have_count(2)
        expect(page.get_by_role("region", name="By week").get_by_role("row")).to_have_count(6)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert_accessible(page)

        page.locator("#ratings .fd-headline a").last.click()
        expect(page.get_by_role("link", name="Is a late check-out possible?")).to_be_visible()
        page.go_back()
        page.get_by_role("button", name="Remove the invented month").click()
        expect(page.get_by_text("There are no conversations to count yet.")).to_be_visible()
