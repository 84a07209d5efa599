import pytest

from chat_app.desk.access import OWNER
from chat_app.store import audit
from chat_app.store.accounts import Membership
from chat_app.web.app import create_app
from tests.support.accounts import add_account, client_of
from tests.support.studio import Screen, edit, publish
from tests.support.workspaces import write_workspace


@pytest.fixture
async def sign_in(desk, folder):
    async def sign_in(username, **places):
        account = await add_account(desk, username, **places)
        client = client_of(create_app(desk), account)
        client.follow_redirects = True

        async def visit(path="", **query):
            return Screen(client, await client.get(f"/studio{path}", params={"workspace": "shop", **query}))

        return visit

    return sign_in


async def test_a_builder_edits_tries_and_publishes_under_their_own_name(desk, sign_in):
    visit = await sign_in("noor", shop="builder")
    typed = {"question": "Refund invoice 88.", "try_as": "ana"}
    screen = await (await (await visit("/agents/billing")).press("Send", typed)).press("Approve")
    assert "88 is refunded" in screen.text
    await screen.press("Save", {"instructions": "Be brief."})
    await (await (await visit("/publish", agent="billing")).press("Run the scenarios")).press("Publish")
    assert desk.definitions.of("shop").released["billing"].author == "Noor"
    done = {entry.action for entry in await desk.db.read(audit.recent, "shop") if entry.actor == "noor"}
    assert done == {"edit_agent", "publish"}


async def test_neither_the_address_nor_a_role_elsewhere_makes_a_builder(desk, tmp_path, sign_in):
    await desk.add_workspace(write_workspace(tmp_path / "other", {"clerk": {}}))
    visit = await sign_in("noor", shop="operator", other="admin")
    assert (await visit(workspace="other")).status == 200
    for path in ("", "/agents/billing", "/publish"):
        screen = await visit(path, **{"as": "bea"})
        assert screen.status == 403 and "Bea" not in screen.text


async def test_an_open_form_stops_working_when_the_role_is_taken_away(desk, sign_in):
    screen = await (await sign_in("noor", shop="builder"))("/agents/billing")
    await desk.members.set_membership(OWNER, "shop", "noor", Membership("user"))
    assert (await screen.press("Save", {"name": "Late"})).status == 403
    assert desk.definitions.of("shop").edits == {}


async def test_only_an_administrators_account_overrides_a_failing_scenario(desk, sign_in):
    await publish(desk)
    await edit(desk, "front", collaborators=[])
    for username, role, version in (("noor", "builder", 1), ("root", "admin", 2)):
        visit = await sign_in(username, shop=role)
        review = await (await visit("/publish")).press("Run the scenarios")
        override = {"do": "override", "reason": "Urgent.", "reviewed": review.value("reviewed")}
        await (await visit("/publish")).press("Run the scenarios", override)
        assert desk.workspaces["shop"].agents["front"].version == version
