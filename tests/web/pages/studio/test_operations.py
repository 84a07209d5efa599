"""Giving an API's operations to an agent, and trying them."""

import json

import pytest
from playwright.sync_api import expect

from chat_app.web.pages.studio.operations import SHOWN
from tests.support.accessibility import assert_accessible
from tests.support.server import Server
from tests.support.shop import KEY, running_shop
from tests.support.studio import passes

FILLER = {
    f"/bins{n}": {"get": {"operationId": f"countBin{n}", "summary": f"Count bin {n}"}} for n in range(995)
}
PHOTO = {"/photo": {"put": {"summary": "Put a photo", "requestBody": {"content": {"image/png": {}}}}}}


@pytest.fixture
def shop():
    with running_shop() as running:
        yield running


@pytest.fixture
def files(shop, tmp_path):
    folder = shop.workspace(tmp_path / "shop", tools=["shop.listOrders"])
    description = shop.description
    (folder / "shop.json").write_text(
        json.dumps(description | {"paths": FILLER | description["paths"] | PHOTO})
    )
    settings = json.loads((folder / "workspace.yaml").read_text())
    settings["people"]["bea"] = {"name": "Bea", "role": "builder"}
    (folder / "workspace.yaml").write_text(json.dumps(settings))
    (folder / "support.yaml").write_text(
        "name: Support\ndescription: Orders.\ntools: [shop.listOrders]  # Mine.\n"
    )
    return folder


@pytest.fixture
async def folder(desk, files):
    await desk.add_workspace(files)
    return files


def boxes(screen):
    return {box["value"]: box for box in screen.soup.select('input[name="tools"]')}


async def test_a_thousand_operations_are_searched_and_no_address_or_key_is_shown(visit, shop):
    screen = await visit("/agents/support")
    assert len(boxes(screen)) == 1 + SHOWN and "999 more operations" in screen.text

    screen = await screen.press("Search: API operations", {"operation_query": "ORDER post"})
    assert list(boxes(screen)) == ["shop.listOrders", "shop.cancelOrder", "shop.searchOrders"]
    assert "Cancel an order Makes changes · Asks for approval" in screen.text
    assert "Filled in from who is asking: customer" in screen.text
    assert KEY not in str(screen.soup) and shop.url not in str(screen.soup)

    screen = await screen.press("Search: API operations", {"operation_query": "photo"})
    assert boxes(screen)["shop.put_photo"].has_attr("disabled") and "Its body is image/png" in screen.text
    screen = await screen.press("Save", {"tools": ["shop.put_photo"]})
    assert screen.status == 400


async def test_publishing_and_pulling_keep_the_names(desk, folder, visit):
    screen = await visit("/agents/support")
    forged = {"base_url": "http://127.0.0.1:1", "apis.shop.base_url": "http://127.0.0.1:1"}
    await screen.press("Save", {"tools": ["shop.getOrder", "shop.listOrders"]} | forged)
    bea, before = desk.person("shop", "bea"), desk.workspace("shop").settings
    await desk.releases.publish(bea, "shop", ["support"], passes)
    assert desk.workspace("shop").agents["support"].tools == ["shop.listOrders", "shop.getOrder"]
    assert await desk.write_back.pull(bea, "shop") == ["Wrote support.yaml"]
    assert "tools: [shop.listOrders, shop.getOrder]  # Mine." in (folder / "support.yaml").read_text()
    assert desk.workspace("shop").settings == before


async def test_an_operation_that_left_the_description_says_so_and_can_be_unticked(desk, shop, folder, visit):
    screen = await visit("/agents/support")
    await screen.press("Save", {"tools": ["shop.listOrders", "shop.countBin0"]})
    (folder / "shop.json").write_text(json.dumps(shop.description))

    screen = await visit("/agents/support")
    assert "It is no longer in the API’s description" in screen.text and "tools.py" not in screen.text
    assert not boxes(screen)["shop.countBin0"].has_attr("disabled")
    screen = await screen.press("Save", {"tools": ["shop.listOrders"]})
    assert screen.status == 200 and "shop.countBin0" not in boxes(screen)


async def test_an_unbound_customer_id_is_a_warning(desk, shop, folder, visit):
    settings = folder / "workspace.yaml"
    settings.write_text(settings.read_text().replace('"customer": "user.id"', ""))
    assert "one customer could reach another’s" in (await visit("/agents/support")).text


def test_a_try_reads_as_the_chosen_person_and_never_writes(files, shop, tmp_path, new_page):
    with Server(tmp_path / "home", files) as server:
        page = new_page(viewport={"width": 360, "height": 740})
        page.goto(f"{server.url}/studio/agents/support?as=bea")
        page.get_by_label("Find an operation").fill("order")
        page.keyboard.press("Enter")
        trial = page.locator("#trial")

        page.select_option("#try_as", "ivo")
        page.get_by_role("button", name="Try: Look up an order").click()
        expect(page.get_by_role("checkbox", name="Look up an order")).to_be_checked()
        expect(trial.get_by_label("Order id")).to_be_focused()
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.keyboard.press("Enter")
        expect(trial.get_by_label("Order id")).to_have_attribute("aria-invalid", "true")
        expect(trial.get_by_label("Order id")).to_be_focused()
        page.keyboard.type("B-2001")
        page.keyboard.press("Enter")
        expect(trial).to_contain_text("Copper pan")
        assert [request.query_params["customer"] for request in shop.requests] == ["ivo"]

        page.get_by_role("button", name="Try: Cancel an order").click()
        trial.get_by_label("Reason").wait_for()
        trial.get_by_label("Order id").fill("B-2001")
        trial.get_by_label("Reason").fill("Too heavy")
        page.keyboard.press("Enter")
        trial.get_by_role("button", name="Approve").click()
        expect(trial).to_contain_text("a trial does not send it")
        assert len(shop.requests) == 1 and shop.orders["B-2001"].status == "packed"
