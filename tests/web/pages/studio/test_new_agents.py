"""A new agent shares nothing and answers nobody until a builder says so."""

import pytest

from chat_app.desk.api import open_team
from tests.support.studio import edit, publish, upload

SALARIES = [("upload", ("salaries.md", b"Ana earns 90 coins."))]


async def create(visit, name):
    typed = {"name": name, "description": "For staff.", "callers": []}
    return await (await visit("/new")).press("Create agent", typed)


def bases(desk, agent_id):
    return desk.definitions.of("shop").written[agent_id].knowledge


def uploaded_to(desk):
    return [edit.base for edit in desk.definitions.of("shop").documents if edit.name == "salaries.md"]


async def ask(visit, agent, person="ana", **more):
    body = {
        "model": "shop",
        "messages": [{"role": "user", "content": "Hi"}],
        "frontdesk": {"agent": agent, **more},
    }
    return await visit.client.post("/v1/chat/completions", params={"as": person}, json=body)


@pytest.mark.parametrize("button", ["Upload", "Save"])
@pytest.mark.parametrize("holder", ["files", "other spelling", "uploads", "archived agent", "old version"])
async def test_a_first_upload_goes_into_a_base_that_nothing_else_has(desk, folder, visit, holder, button):
    base = folder / "knowledge" / ("Póliza" if holder == "other spelling" else "poliza")
    if holder == "uploads":
        await upload(desk, "poliza", "a.md", b"Public.", new=True)
    elif holder == "archived agent":
        await edit(desk, "old", knowledge=["poliza"])
    else:
        base.mkdir()
    if holder == "old version":
        for knowledge in (["poliza"], []):
            await edit(desk, "billing", knowledge=knowledge)
            await publish(desk, "billing")
        base.rmdir()
    screen = await (await create(visit, "POLIZA")).press(button, files=SALARIES)
    await screen.press("Save", files=[("upload", ("more.md", b"More."))])
    assert bases(desk, "poliza") == uploaded_to(desk) == ["poliza_2"]


async def test_an_upload_goes_into_a_shared_base_only_if_it_is_chosen_by_name(desk, visit):
    screen = await (await visit("/agents/rules")).press("Duplicate")
    assert screen.soup.select_one("#upload_to option[value=rules]").get_text() == "rules (also read by Rules)"
    screen = await screen.press("Save", files=SALARIES)
    assert (uploaded_to(desk), bases(desk, "copy_of_rules")) == (
        ["copy_of_rules"],
        ["rules", "copy_of_rules"],
    )
    await screen.press("Upload", {"upload_to": "rules"}, SALARIES)
    assert uploaded_to(desk) == ["copy_of_rules", "rules"]


async def test_a_name_that_is_in_use_is_refused_and_copies_are_numbered(desk, visit):
    assert "already an agent called Billing" in (await create(visit, " BÍLLING ")).error("name")
    for _ in range(2):
        await (await visit("/agents/billing")).press("Duplicate")
    assert list(desk.definitions.of("shop").edits) == ["copy_of_billing", "copy_of_billing_2"]


async def test_an_agent_answers_only_once_it_is_consulted_or_published(desk, visit):
    await create(visit, "Payroll")
    await edit(desk, "payroll", collaborators=["rules"])
    for hidden in ("payroll", "rules", "nobody"):
        refusal = await ask(visit, hidden)
        assert refusal.status_code == 404
        assert refusal.json()["error"]["message"].endswith("You can talk to: billing, front.")
    await edit(desk, "front", collaborators=["payroll"])
    thread = (await ask(visit, "payroll")).json()["frontdesk"]["thread"]
    await edit(desk, "front", collaborators=[])
    assert (await ask(visit, None, thread=thread)).status_code == 404
    await publish(desk, "payroll")
    assert [(await ask(visit, each)).status_code for each in ("payroll", "rules")] == [200, 200]


async def test_an_unpublished_specialist_of_a_staff_agent_does_not_answer_a_customer(desk, visit):
    await edit(desk, "billing", audience=["staff"], collaborators=["rules"])
    assert (await ask(visit, "rules")).status_code == 404


async def test_an_author_still_reaches_an_agent_that_is_not_in_service(folder, visit, tmp_path):
    tried = await (await visit("/agents/rules")).press("Send", {"question": "Can I return a kettle?"})
    assert "30 days" in tried.soup.select_one(".fd-turn").get_text()
    async with open_team(folder, home=tmp_path / "own") as team:
        assert "30 days" in (await team.ask("Can I return a kettle?", agent="rules")).answer


async def test_a_new_agent_says_that_it_is_not_in_use_and_cannot_be_published_empty_by_saving(visit):
    screen = await create(visit, "Spa")
    assert "Not in use yet" in screen.text and "Publish first" not in screen.text
    assert "Nobody meets this agent" in (await screen.press("Save", {"instructions": "Be calm."})).text
