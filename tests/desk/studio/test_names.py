import asyncio

import pytest

from chat_app.desk.errors import Refused
from tests.support.studio import edit, publish
from tests.support.workspaces import write_workspace


def create(desk, bea, name):
    return desk.drafts.create(bea, "shop", {"name": name, "description": "New."})


@pytest.mark.parametrize(
    "name", ["billing", " BÍLLING ", "Bill ing", "Ｂｉｌｌｉｎｇ", "Bill\u200bing", "Bill\u3000ing"]
)
async def test_a_name_is_taken_however_it_is_spelt(desk, bea, name):
    with pytest.raises(Refused, match="already an agent called Billing"):
        await create(desk, bea, name)
    with pytest.raises(Refused, match="already an agent called Billing"):
        await edit(desk, "rules", name=name)
    await edit(desk, "billing", name=name)


async def test_a_name_with_nothing_visible_in_it_is_refused(desk, bea):
    with pytest.raises(Refused, match="cannot be left empty"):
        await create(desk, bea, "\u200b")


async def test_an_archived_agent_keeps_its_name_until_it_is_deleted(desk, bea):
    with pytest.raises(Refused, match="An archived agent is called Old"):
        await create(desk, bea, "old")
    await desk.deletions.delete(bea, "shop", "old", with_uploads=True)
    assert await create(desk, bea, "old") == "old_2"
    with pytest.raises(Refused, match="already an agent called old"):
        await desk.deletions.restore_file(bea, "shop", "old")


async def test_a_name_stays_taken_while_it_is_in_production_and_does_not_come_back_twice(desk, bea):
    await publish(desk, "billing")
    await edit(desk, "billing", name="Accounts")
    with pytest.raises(Refused, match="still know Accounts as Billing"):
        await create(desk, bea, "Billing")
    await publish(desk, "billing")
    await create(desk, bea, "Billing")
    with pytest.raises(Refused, match="already an agent called Billing"):
        await desk.releases.roll_back(bea, "shop", "billing")
    with pytest.raises(Refused, match="already an agent called Billing"):
        await desk.drafts.discard(bea, "shop", desk.definitions.of("shop").written["billing"])


async def test_of_two_builders_who_choose_one_name_at_once_one_is_refused(desk, bea):
    attempts = create(desk, bea, "Spa"), create(desk, bea, "SPA"), edit(desk, "rules", name="spa")
    outcomes = await asyncio.gather(*attempts, return_exceptions=True)
    assert sum(isinstance(each, Refused) for each in outcomes) == 2


async def test_files_that_share_a_name_load_with_a_warning_and_can_be_edited(desk, tmp_path):
    agents = {
        "front": {},
        "one": {"name": "Desk"},
        "two": {"name": "desk"},
        "three": {"name": "Desk", "archived": True},
    }
    folder = write_workspace(tmp_path / "shop", agents, people={"bea": {"name": "Bea", "role": "builder"}})
    warnings = (await desk.add_workspace(folder)).warnings
    assert [(each.file, each.code) for each in warnings] == [
        ("one.yaml", "same_name"),
        ("two.yaml", "same_name"),
    ]
    await edit(desk, "one", instructions="Be brief.")
    assert await publish(desk, "one") == {"one": 1}
    with pytest.raises(Refused, match="Rename one of the two"):
        await desk.drafts.set_archived(desk.person("shop", "bea"), "shop", "three", False)
