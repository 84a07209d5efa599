import asyncio

import pytest

from chat_app.desk.errors import Refused
from chat_app.desk.studio import documents
from chat_app.desk.studio.drafts import EditConflict
from chat_app.desk.studio.overlap import overlaps
from chat_app.workspace.mistakes import WorkspaceError
from tests.support.studio import BILLING, edit, publish, upload


async def test_an_edit_overrides_the_file_without_touching_it_until_it_is_discarded(desk, folder, bea):
    await edit(desk, "billing", name="Accounts")
    assert (folder / "billing.yaml").read_text() == BILLING
    state = desk.definitions.of("shop")
    assert "frontdesk pull shop" in str(state.notes()[0])
    await desk.drafts.discard(bea, "shop", state.written["billing"])
    assert desk.workspaces["shop"].agents["billing"].name == "Billing"


async def test_of_two_saves_from_one_draft_one_is_refused(desk, folder, bea):
    seen = desk.definitions.of("shop").written["billing"]
    saves = (desk.drafts.save(bea, "shop", seen, {"name": name}) for name in ("One", "Two"))
    (refused,) = filter(None, await asyncio.gather(*saves, return_exceptions=True))
    assert isinstance(refused, EditConflict) and refused.author == "Bea"
    assert refused.current == desk.workspaces["shop"].agents["billing"]


@pytest.mark.parametrize("collaborator", ["front", "old", "../bank/loans", "nobody"])
async def test_the_server_refuses_a_collaborator_that_the_list_would_not_offer(desk, folder, collaborator):
    with pytest.raises(WorkspaceError):
        await edit(desk, "front", collaborators=[collaborator])


async def test_a_form_cannot_make_an_agent_read_a_file(desk, folder):
    await edit(desk, "billing", instructions_file="tools.py")
    assert desk.workspaces["shop"].agents["billing"].instructions == ""


async def test_archiving_names_who_uses_the_agent_in_a_draft_or_in_production(desk, folder, bea):
    with pytest.raises(Refused, match="people talk to"):
        await desk.drafts.set_archived(bea, "shop", "front", True)
    await publish(desk, "front")
    await edit(desk, "front", collaborators=[])
    with pytest.raises(Refused, match="consulted by: Front"):
        await desk.drafts.set_archived(bea, "shop", "billing", True)
    await publish(desk, "front")
    await desk.drafts.set_archived(bea, "shop", "billing", True)
    assert desk.workspaces["shop"].agents["billing"].archived


async def test_a_new_agent_gets_a_free_id_whatever_its_name(desk, folder, bea):
    names = ["Billing!", "Grúas & más", "库存", "退货", "Workspace", "../x"]
    made = [await desk.drafts.create(bea, "shop", {"name": name, "description": "D"}) for name in names]
    assert made == ["billing_2", "gruas_mas", "agent", "agent_2", "agent_3", "x"]


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("Invoices, payments and refunds.", "Refunds and payments of an invoice.", True),
        ("Invoices, payments and refunds.", "Payments to staff, and their leave.", False),
        ("Reclamos por siniestros de auto.", "Siniestros y reclamos de autos.", True),
        ("查询图书库存和价格", "图书价格和库存查询", True),
        ("查询图书库存和价格", "退货和保修政策", False),
    ],
)
async def test_descriptions_that_would_confuse_routing_are_noticed(desk, folder, one, other, alike):
    await edit(
        desk, "front", collaborators=[{"agent": "billing", "when": one}, {"agent": "rules", "when": other}]
    )
    drafts = desk.definitions.of("shop").drafts
    assert [len(overlaps(drafts, drafts.agents[id])) for id in ("front", "rules")] == [alike, alike]


@pytest.mark.parametrize(
    ("sent", "name"),
    [
        ("../../tools.md", "tools.md"),
        ("C:\\Docs\\a:b.md", "a_b.md"),
        (".hidden\n.md", "hidden.md"),
        ("nul.md", "_nul.md"),
    ],
)
def test_an_uploaded_name_is_one_plain_file(sent, name):
    assert documents.file_name(sent) == name


async def test_documents_go_only_into_a_base_and_only_if_they_can_be_read(desk, folder, bea):
    for base, name, content in (("..", "a.md", b"A"), ("rules", "tools.py", b"A"), ("rules", "a.pdf", b"A")):
        with pytest.raises(Refused):
            await upload(desk, base, name, content)
    with pytest.raises(Refused):
        await desk.documents.remove(bea, "shop", "rules", "../../tools.py")
    assert not desk.definitions.of("shop").documents
