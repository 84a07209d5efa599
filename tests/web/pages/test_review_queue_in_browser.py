from playwright.sync_api import expect

from tests.support.accessibility import assert_accessible
from tests.support.command import frontdesk
from tests.support.help_desk import reply, write_help_desk
from tests.support.model_server import ModelServer
from tests.support.server import Server


def test_a_reviewer_on_a_phone_resolves_an_item_and_reopens_it(home, tmp_path, new_page):
    folder = write_help_desk(tmp_path / "help")
    with ModelServer(reply) as model:
        frontdesk("ask", folder, "Is there a sauna?", "Track my parcel", "Get me a human", env=model.env)
        with Server(home, folder, env=model.env) as server:
            page = new_page(viewport={"width": 360, "height": 740})
            link = page.get_by_role("link", name="Is there a sauna?")
            page.goto(f"{server.url}/review/queue?workspace=help&as=root")
            while not link.is_visible():  # A slow machine may still be sorting.
                expect(page.get_by_text("still being sorted")).to_be_visible()
                page.reload()
            assert_accessible(page)
            link.click()
            expect(page.locator(".fd-marked")).to_be_visible()
            assert_accessible(page)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360

            page.get_by_role("button", name="Mark as resolved").press("Enter")
            expect(page.get_by_role("status")).to_contain_text("Resolved.")
            expect(link).to_have_count(0)
            page.get_by_role("link", name="Resolved 1").click()
            link.click()
            page.get_by_role("button", name="Reopen").click()
            expect(page.get_by_text("Reopened by Ruth")).to_be_visible()
