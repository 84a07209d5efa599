"""The reviewer's list of conversations, its search form, and one conversation."""

import html
import re

import pytest
from playwright.sync_api import expect

from chat_app.web.app import create_app
from tests.support.accessibility import assert_accessible
from tests.support.accounts import client_of
from tests.support.browser import PHONE
from tests.support.command import frontdesk
from tests.support.server import Server
from tests.support.stored_turns import add_conversation, store
from tests.support.workspaces import write_workspace

MARKUP = "<b>Sauna</b> & co"


@pytest.fixture
async def web(desk, firm):
    await desk.add_workspace(firm(reviewer="operator", sees={"operator": "agents"}))
    async with client_of(create_app(desk)) as client:
        yield client


async def test_a_result_links_to_its_turn_and_customers_text_stays_text(desk, web):
    thread = await store(
        desk, "Hello", {"message": MARKUP, "status": "failed", "rating": 0, "comment": "<i>Bad"}
    )

    listed = (await web.get("/review", params={"as": "olga", "text": '"><b>saunas'})).text
    opened = (await web.get(f"/review/{thread}?as=olga")).text

    assert re.search(f'href="/review/{thread}[^"]*#turn-2"', listed)
    assert "<mark>Sauna</mark>" in listed
    assert re.search(r'id="turn-2".*Failed.*Not helpful.*&lt;i&gt;Bad', opened, re.DOTALL)
    assert "&lt;i&gt;Bad" in listed
    assert not re.search("<[bi]>", listed + opened)
    assert 'name="tool"' not in listed


async def test_older_keeps_the_filters_and_a_chip_takes_its_own_off(desk, web):
    ids = await desk.db.write(lambda c: [add_conversation(c, word) for word in ("pool", "gym") * 30])
    await desk.indexer.catch_up("firm")

    first = (await web.get("/review?as=olga&text=pool&real=1")).text
    second = (await web.get(html.unescape(re.search(r'href="([^"]*before=[^"]*)', first)[1]))).text

    assert sorted(re.findall(r'href="/review/(\w{24})', first + second)) == sorted(ids[::2])
    assert re.search(r'class="fd-chip" href="[^"]*as=olga&amp;text=pool"', first)
    assert '<input type="hidden" name="real" value="1">' in first


async def test_a_bad_search_is_explained_and_stays_in_the_form(web):
    refused = await web.get("/review?as=olga&text=pool&since=soon")
    assert refused.status_code == 400
    assert all(each in refused.text for each in ("is not a date", 'value="soon"', 'value="pool"'))
    assert (await web.get("/review?as=ada&since=soon")).status_code == 403


def test_a_reviewer_searches_on_a_phone(tmp_path, home, new_page):
    people = {"ruth": {"name": "Ruth", "role": "admin"}}
    pool = {"knowledge/rules/pool.md": "# Pool\n\nThe pool opens at seven."}
    shop = write_workspace(
        tmp_path / "shop", {"clerk": {"knowledge": ["rules"]}}, files=pool, people=people, reviewer="admin"
    )
    frontdesk("ask", shop, "When does the pool open?", "Is there a helipad nearby?")
    with Server(home, shop) as server:
        page = new_page(viewport=PHONE)
        page.goto(f"{server.url}/review")
        page.get_by_label("Outcome").select_option("Unanswered")
        page.get_by_label("Search conversations").fill("helipads")
        page.keyboard.press("Enter")

        expect(page.locator("tbody mark")).to_have_text("helipad")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert_accessible(page)
        page.locator("tbody a").click()
        expect(page.locator(".fd-verdict").last).to_contain_text("Unanswered")
        assert_accessible(page)
