"""An audience is chosen from what exists, and never locks people out without a word."""

import pytest

from chat_app.desk.errors import Refused
from chat_app.web.app import create_app
from tests.support.accounts import add_account, client_of
from tests.support.studio import Screen, edit, publish


def audience(desk, agent_id):
    return desk.definitions.of("shop").written[agent_id].audience


def offered(screen):
    return [box["value"] for box in screen.soup.select("[name=audience]")]


async def test_a_role_is_a_choice_and_the_page_says_who_is_in_it(desk, visit):
    screen = await visit("/agents/billing")
    assert offered(screen) == ["role:user", "role:operator", "role:builder", "role:admin"]
    screen = await screen.press("Save", {"audience": ["role:operator", "role:admin"]})
    assert "Can use it: Omar and Adam. Cannot use it: Ana and Bea." in screen.text
    assert "Role: Operator, Role: Administrator" in (await visit()).text


async def test_a_new_group_is_named_on_purpose_and_said_to_be_empty(desk, visit):
    await add_account(desk, "noor", shop="user Dirección")
    desk.mode.local = True
    screen = await (await visit("/agents/billing")).press("Add the group", {"new_group": " Night shift "})
    assert "Nobody is in it yet" in screen.text and "Nobody can use it" in screen.text
    assert audience(desk, "billing") == []
    await screen.press("Save", {"new_group": "DIRECCION"})
    assert audience(desk, "billing") == ["Night shift", "Dirección"]


async def test_saving_keeps_an_audience_as_its_file_spells_and_orders_it(desk, visit):
    await edit(desk, "billing", audience=["role:admin", "Zeta"])
    await (await visit("/agents/billing")).press("Save", {"instructions": "Be brief."})
    assert audience(desk, "billing") == ["role:admin", "Zeta"]


@pytest.mark.parametrize("published", [False, True])
async def test_an_audience_on_the_entry_agent_is_saved_only_once_it_is_confirmed(desk, visit, published):
    if published:
        await publish(desk)
    screen = await (await visit("/agents/front")).press("Save", {"audience": ["role:admin", "role:builder"]})
    assert "out of the whole chat: Ana, Omar, and anyone who joins" in screen.text
    confirmed = {"lock_out": screen.soup.select_one("[name=lock_out]")["value"]}
    await screen.press("Save", confirmed | {"audience": "role:admin"})
    assert audience(desk, "front") == []

    screen = await screen.press("Save", confirmed)
    assert sorted(audience(desk, "front")) == ["role:admin", "role:builder"]
    assert ("out of the whole chat: Ana" in (await visit("/publish", agent="front")).text) == published
    wider = ["role:admin", "role:builder", "role:operator"]
    assert (await screen.press("Save", {"audience": wider})).status == 200


async def test_an_audience_that_holds_nobody_is_refused_on_the_entry_agent(desk, visit):
    screen = await (await visit("/agents/front")).press("Save", {"new_group": "vip", "lock_out": "vip"})
    assert "nobody at all could use the chat" in screen.text and audience(desk, "front") == []


async def test_a_person_who_is_locked_out_is_told_why(desk, folder):
    front = desk.definitions.of("shop").written["front"]
    await desk.drafts.save(
        desk.person("shop", "bea"), "shop", front, {"audience": ["role:admin"]}, may_lock_out=True
    )
    with pytest.raises(Refused, match="only for some people"):
        await desk.start_thread(desk.person("shop", "ana"), "shop")


@pytest.mark.parametrize(
    ("role", "told"), [("admin", "Noor."), ("builder", "accounts with the role User (1).")]
)
async def test_with_accounts_it_offers_their_groups_and_the_role_maps(desk, folder, monkeypatch, role, told):
    await add_account(desk, "noor", shop="user Sales")
    await add_account(desk, "far", other="user Secret")
    rules = {"shop": {"group:auditors": "user", "domain:example.com": "user"}}
    monkeypatch.setattr(desk.callers.settings, "oidc_roles", rules)
    await edit(desk, "billing", audience=["sales"])
    client = client_of(create_app(desk), await add_account(desk, "kim", shop=role))
    screen = Screen(client, await client.get("/studio/agents/billing?workspace=shop"))
    assert offered(screen)[:-4] == ["auditors", "sales"]
    assert f"Can use it: {told}" in screen.text and ("Noor" in screen.text) == (role == "admin")


async def test_a_specialist_that_is_open_to_more_people_than_its_caller_is_pointed_out(desk, visit):
    await edit(desk, "billing", audience=["role:operator", "role:admin"], collaborators=["rules"])
    told = "leave them out: Ana and Bea."
    assert told in (await visit("/publish", agent="rules")).text
    screen = await visit("/agents/rules")
    assert told in screen.text
    assert "leave them out" not in (await screen.press("Save", {"audience": "role:admin"})).text


async def test_rolling_back_to_a_narrower_entry_agent_says_whom_it_locks_out(desk, visit):
    for chosen in (["role:admin", "role:builder"], []):
        front = desk.definitions.of("shop").written["front"]
        await desk.drafts.save(
            desk.person("shop", "bea"), "shop", front, {"audience": chosen}, may_lock_out=True
        )
        await publish(desk, "front")
    [button] = (await visit("/agents/front/versions")).soup.select("[data-confirm]")
    assert "out of the whole chat: Ana, Omar" in button["data-confirm"]
