"""What Connect a model says about the address, in Chromium."""

from playwright.sync_api import expect

from tests.support.server import Server
from tests.support.workspaces import write_workspace


def test_only_a_provider_with_a_usual_address_offers_to_leave_it_empty(tmp_path, new_page):
    shop = write_workspace(tmp_path / "shop", {"front": {}})
    with Server(tmp_path / "home", shop, env={"OPENAI_BASE_URL": ""}) as server:
        page = new_page()
        page.goto(f"{server.url}/connect")
        hint = page.locator("#address-hint")

        page.select_option("#provider", "openai-chat")
        expect(hint).to_contain_text("such as http://")
        page.select_option("#provider", "vllm")
        expect(hint).to_contain_text("Leave it empty")
