"""Deleting an agent takes it out of service, and nothing out of the record."""

import pytest

from chat_app.desk.studio.releases import Stopped
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.store import audit
from chat_app.workspace.loader import load_workspace
from tests.support.studio import BILLING, Screen, edit, publish, upload
from tests.support.workspaces import converse

SPA = {"name": "Spa", "description": "Massages."}


async def delete(visit, agent_id, **typed):
    return await (await visit(f"/agents/{agent_id}/delete")).press(f"Delete {agent_id.title()}", typed)


def pull(desk, **options):
    return desk.write_back.pull(desk.person("shop", "bea"), "shop", **options)


async def test_a_new_agent_goes_with_its_links_and_its_own_uploads(desk, visit):
    screen = await (await visit("/new")).press("Create agent", SPA)
    await screen.press("Save", files=[("upload", ("oils.md", b"Lavender."))])
    await edit(desk, "spa", knowledge=["spa", "rules"])
    await upload(desk, "rules", "shared.md", b"Shared.")

    asked = await visit("/agents/spa/delete")
    assert all(told in asked.text for told in ("collaborators of: Front", "oils.md", "cannot be undone"))
    assert "shared.md" not in asked.text
    assert "Spa has been deleted" in (await delete(visit, "spa")).soup.get_text()

    state = desk.definitions.of("shop")
    assert "spa" not in state.written and not state.edits and state.status("front") == "published"
    assert [each.name for each in state.documents] == ["shared.md"]
    assert state.drafts.folders_in("knowledge") == ["rules"]
    [entry] = await desk.db.read(audit.recent, "shop", action="delete_agent")
    assert (entry.actor, entry.subject, entry.details["definition"]["name"]) == ("bea", "spa", "Spa")


async def test_its_uploads_can_be_kept(desk, visit):
    await upload(desk, "rules", "more.md", b"More.")
    await delete(visit, "rules", uploads=[])
    assert [each.name for each in desk.definitions.of("shop").documents] == ["more.md"]


async def test_the_entry_agent_is_refused_with_the_way_round(desk, visit):
    assert "must first name another" in (await visit("/agents/front/delete")).text
    forged = {"do": "delete"}
    screen = await visit("/agents/rules/delete")
    screen.soup.main.form["action"] = screen.soup.main.form["action"].replace("rules", "front")
    assert (await screen.press("Delete Rules", forged)).status == 409
    assert "front" in desk.workspaces["shop"].agents


async def test_an_agent_that_a_published_version_consults_is_taken_out_through_the_gate_first(desk, visit):
    await edit(desk, "front", collaborators=["billing", "rules"])
    opened_earlier = await visit("/agents/rules/delete")
    await publish(desk)
    screen = await opened_earlier.press("Delete Rules")
    assert screen.status == 409 and "published version of: Front" in screen.text

    screen = await screen.press("Take it out, and go to Publish")
    assert "will not reach Rules" in screen.text
    screen = await (await screen.press("Run the scenarios")).press("Publish")
    await screen.press("Delete Rules")
    assert "rules" not in desk.workspaces["shop"].agents
    refused = await (await visit("/agents/front/versions")).press("Roll back to version 1")
    assert "needs something that is gone" in refused.text


async def test_what_it_did_still_opens_under_its_name_and_its_paused_turn_ends(desk, folder, visit):
    await publish(desk, "billing")
    await edit(desk, "billing", instructions="Be brief.")
    chat = await converse(desk, folder)
    await chat.ask("Is invoice 88 paid?")
    paused = await chat.ask("Refund invoice 88.")
    await delete(visit, "billing")

    for path, person in (
        (f"/receipt/{chat.thread}", "ana"),
        ("/usage", "adam"),
        ("/inbox", "omar"),
        ("/audit", "adam"),
    ):
        page = Screen(visit.client, await visit.client.get(path, params={"as": person, "by": "agent"}))
        assert page.status == 200 and "Billing" in page.text, path
    versions = await visit("/agents/billing")
    assert "Deleted" in versions.text and "Version 1" in versions.text and "Roll back" not in versions.text
    done = await desk.decide(desk.person("shop", "omar"), paused.approvals[0].id, True)
    assert done.status == "completed" and "refunded" in done.answer
    later = await chat.ask("Is invoice 88 paid?")
    assert (later.status, later.consulted) == ("completed", [])


async def test_a_scenario_about_it_does_not_stop_publishing_for_ever(desk, visit):
    assert (
        "These scenarios name it, so publishing will leave them out"
        in (await visit("/agents/billing/delete")).text
    )
    await delete(visit, "billing")
    screen = await (await visit("/publish")).press("Continue")
    assert "left out until a developer edits them: paid" in screen.text
    assert "Front (version 1)" in (await screen.press("Publish")).text


async def test_pull_deletes_its_file_and_its_links_and_a_later_file_counts_again(desk, folder, visit):
    await delete(visit, "billing")
    assert any("deleted in the Studio" in note.problem for note in desk.definitions.of("shop").notes())
    assert await pull(desk) == ["Wrote front.yaml", "Deleted billing.yaml"]
    assert load_workspace(folder).agents["front"].collaborators == []
    assert (
        await pull(desk) == [] and "Restore" not in (await visit()).soup.select_one(".st-deleted").get_text()
    )
    (folder / "billing.yaml").write_text(BILLING)
    assert "billing" in (await desk.definitions.refresh("shop")).written


async def test_pull_stops_for_a_file_that_changed_or_is_consulted_since(desk, folder, visit):
    await delete(visit, "billing")
    (folder / "billing.yaml").write_text(BILLING + "memory: true\n")
    (folder / "extra.yaml").write_text("name: Extra\ndescription: More.\ncollaborators: [billing]\n")
    with pytest.raises(Stopped, match='"extra" consults "billing"'):
        await pull(desk, force=True)
    (folder / "extra.yaml").unlink()
    with pytest.raises(Stopped, match="changed since its agent was deleted"):
        await pull(desk)
    await pull(desk, force=True)
    assert "memory" in (folder / ".billing.yaml.1.bak").read_text() and not (folder / "billing.yaml").exists()


async def test_until_it_is_pulled_it_can_be_restored_from_its_file(desk, visit):
    await edit(desk, "old", archived=False)
    await publish(desk, "rules")
    await delete(visit, "rules")
    await (await visit()).press("Restore")
    assert await publish(desk, "rules") == {"rules": 2}


async def test_a_deleted_agent_that_becomes_the_entry_agent_answers_and_keeps_its_file(desk, folder, visit):
    await delete(visit, "rules")
    settings = folder / "workspace.yaml"
    settings.write_text(settings.read_text().replace('"front"', '"rules"'))
    assert await pull(desk) == [] and "rules" in desk.workspaces["shop"].agents


async def test_a_paused_turn_ends_though_its_agents_uploads_are_gone(desk, folder, visit):
    await upload(desk, "fees", "fees.md", b"A refund takes three days.", new=True)
    await edit(desk, "billing", knowledge=["fees"])
    with FakeModel(
        front=[calls("ask_billing", question="Refund 88."), says("Done.")],
        billing=[calls("refund_invoice", number=88), calls("search_docs", query="refund"), says("Refunded.")],
    ) as model:
        paused = await (await converse(desk, folder, model)).ask("Refund invoice 88.")
        await delete(visit, "billing")
        done = await desk.decide(desk.person("shop", "omar"), paused.approvals[0].id, True)
    assert (done.status, done.answer) == ("completed", "Done.")
    assert "three days" not in model.seen_by("billing")


async def test_a_restored_agent_waits_to_be_linked_and_then_has_the_link_in_the_file(desk, folder, visit):
    (folder / "rules.yaml").write_text(
        "name: Rules\ndescription: Returns.\ncollaborators: [{agent: billing, when: Refunds.}]\n"
    )
    await edit(desk, "old", archived=False)
    await edit(desk, "billing", audience=["role:admin"])
    await delete(visit, "billing")
    screen = await (await visit()).press("Restore")
    assert "as its file has it" in screen.text
    assert not desk.definitions.of("shop").is_in_use("billing")
    await (await visit("/agents/billing")).press("Save", {"callers": "rules"})
    assert desk.definitions.of("shop").written["rules"].collaborators[0].when == "Refunds."
