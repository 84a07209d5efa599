import json

from tests.support.studio import BILLING, edit, publish
from tests.support.workspaces import converse


async def test_the_team_shows_links_tools_versions_and_recent_cost(desk, folder, visit):
    await publish(desk, "billing")
    await (await converse(desk, folder)).ask("Is invoice 88 paid?")
    screen = await visit()
    cards = {
        card.h2.get_text(): " ".join(card.get_text(" ").split()) for card in screen.soup.select(".st-agent")
    }
    assert list(cards) == ["Front", "Billing", "Rules"]
    assert screen.soup.select('.fd-edge[data-from="front"][data-agent="billing"]')
    assert all(
        told in cards["Billing"] for told in ("Version 1", "find_invoice", "Everyone", "$0.00", "simulated")
    )
    assert all(
        told in cards["Rules"]
        for told in ("Nobody consults it", "in production or in the draft", "Knowledge rules", "Not used")
    )


async def test_it_says_when_a_draft_has_moved_on_and_when_a_file_is_broken(desk, folder, visit):
    await publish(desk, "billing")
    (folder / "billing.yaml").write_text(BILLING + "memory: true\n")
    assert "latest changes to Billing" in (await visit()).text
    (folder / "billing.yaml").write_text(BILLING + "memori: true\n")
    assert 'billing.yaml:5: "memori"' in (await visit()).text


async def test_agents_are_created_duplicated_archived_and_restored(desk, visit):
    screen = await (await visit("/new")).press("Create agent", {"name": "Tours"})
    assert screen.error("description") and screen.value("name") == "Tours"
    screen = await screen.press("Create agent", {"description": "Guided walks."})
    screen = await (await screen.press("Duplicate")).press("Archive")
    assert desk.workspaces["shop"].agents["copy_of_tours"].archived
    await (await visit("/agents/copy_of_tours")).press("Restore")
    assert not desk.workspaces["shop"].agents["copy_of_tours"].archived
    assert "consulted by: Front" in (await (await visit("/agents/billing")).press("Archive")).text


async def test_publishing_sets_the_scenarios_side_by_side_and_a_failure_stops_a_builder(desk, visit):
    await publish(desk)
    await edit(desk, "front", collaborators=[])
    screen = await (await visit("/publish")).press("Run the scenarios")
    assert "Billing" in screen.soup.select_one(".st-changes del").get_text()
    rows = {
        row.th.get_text(): [cell.get_text().strip() for cell in row("td")]
        for row in screen.soup.select("tbody tr")
    }
    assert (rows["Result"], rows["Consulted"]) == (["Passes", "Fails"], ["Billing", "—"])
    assert rows["Tools"] == ["find_invoice", "—"] and "Only an administrator" in screen.text
    forged = {"do": "publish", "reviewed": screen.value("reviewed")}
    assert (await (await visit("/publish")).press("Run the scenarios", forged)).status == 409
    assert desk.workspaces["shop"].agents["front"].version == 1

    screen = await (await visit("/publish", "adam")).press("Run the scenarios")
    assert "Front (version 2)" in (await screen.press("Publish all the same", {"reason": "Closing."})).text
    screen = await visit("/agents/front/versions")
    assert "Published over a failing scenario: Closing." in screen.text
    await screen.press("Roll back to version 1")
    assert desk.workspaces["shop"].agents["front"].version == 1


async def test_a_draft_is_published_though_production_cannot_run_its_scenario(desk, folder, visit):
    await publish(desk)
    await edit(desk, "front", memory=True)
    move = {"user": "Hello.", "expect": {"never_calls": ["remember"], "rubric": "It is polite."}}
    (folder / "scenarios" / "hello.yaml").write_text(json.dumps({"title": "Hello", "turns": [move]}))
    screen = await (await visit("/publish")).press("Run the scenarios")
    assert "nothing to compare with" in screen.text and "1 rubric was not checked" in screen.text
    assert "Front (version 2)" in (await screen.press("Publish")).text
