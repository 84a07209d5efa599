import pytest

from chat_app.desk.studio.trials import KEPT_PER_BUILDER
from chat_app.web.pages import studio
from chat_app.workspace.folders import demo_folders
from tests.support.studio import edit, publish
from tests.support.workspaces import converse

HOSTILE = '</textarea><script>x</script><b id="mine">{{ 7 * 7 }}'


def agent(desk, agent_id):
    return desk.definitions.of("shop").written[agent_id]


@pytest.mark.parametrize("person", ["ana", "omar"])
async def test_every_address_is_closed_to_those_who_are_not_builders(visit, person):
    token = (await visit("/new")).value("csrf")
    modules = (studio.team, studio.design, studio.documents, studio.publish_page, studio.versions)
    for route in (route for module in modules for route in module.router.routes):
        address = f"{route.path.format(agent_id='billing')}?as={person}"
        response = await visit.client.request(*route.methods, address, data={"csrf": token})
        assert response.status_code == 403, address


async def test_a_form_from_another_site_is_refused(desk, visit):
    screen = await (await visit("/agents/billing")).press("Save", {"name": "Forged", "csrf": "guess"})
    assert screen.status == 403 and agent(desk, "billing").name == "Billing"


@pytest.mark.parametrize("demo", demo_folders(), ids=lambda folder: folder.name)
async def test_saving_an_untouched_form_changes_nothing(desk, visit, demo):
    workspace = await desk.add_workspace(demo)
    builder = next(id for id, each in workspace.settings.people.items() if each.role in ("builder", "admin"))
    for agent_id in workspace.agents:
        screen = await visit(f"/agents/{agent_id}", builder, workspace=demo.name)
        assert not (await screen.press("Add: Guardrails")).soup.find(id="design").has_attr("data-unsaved")
        assert "Saved" in (await screen.press("Save")).text
    assert desk.definitions.of(demo.name).edits == {}


async def test_a_collaborator_is_chosen_from_those_that_can_be_consulted(desk, visit):
    screen = await visit("/agents/front")
    assert [each["value"] for each in screen.soup.select("#add_collaborator option")] == ["", "rules"]
    screen = await screen.press("Add: Collaborator agents", {"add_collaborator": "rules"})
    assert screen.soup.find(id="collaborators.1.when")["placeholder"] == "Returns and warranties."
    screen = await screen.press("Remove: Billing", {"collaborators.1.when": "Kettles."})
    assert [link.agent for link in agent(desk, "front").collaborators] == ["billing"]
    await screen.press("Save")
    assert [(link.agent, link.when) for link in agent(desk, "front").collaborators] == [("rules", "Kettles.")]


async def test_mistakes_stand_beside_their_fields_in_the_readers_language_and_typing_is_kept(desk, visit):
    visit.client.headers["accept-language"] = "es-AR"
    typed = {
        **{"name": " ", "instructions": HOSTILE, "limits.decisions": "2,5", "model": "ollama:llama2"},
        **{"add_guardrail": "blocked_terms", "add_collaborator": "old"},
    }
    screen = await (await visit("/agents/front")).press("Guardar", typed)
    assert screen.status == 400 and desk.definitions.of("shop").edits == {}
    assert screen.error("name") == screen.error("guardrails.0.terms") == "Esto no puede quedar vacío."
    assert "número entero" in screen.error("limits.decisions")
    assert "no puede llamar herramientas" in screen.error("model") and "Old está archivado" in screen.text
    assert (screen.value("instructions"), screen.value("limits.decisions")) == (HOSTILE, "2,5")


async def test_it_warns_of_a_link_too_deep_and_of_overlapping_descriptions(desk, visit):
    await edit(desk, "billing", collaborators=["rules"])
    await edit(desk, "rules", collaborators=["front"])
    assert "Front will never be consulted from here" in (await visit("/agents/rules")).text
    await edit(desk, "front", collaborators=["billing", {"agent": "rules", "when": "Refunds and invoices."}])
    assert "Billing and Rules are described in much the same words" in (await visit("/agents/front")).text


async def test_a_save_over_a_newer_change_shows_it_and_then_keeps_both(desk, visit):
    screen = await visit("/agents/billing")
    await edit(desk, "billing", instructions="Theirs.")
    screen = await screen.press("Save", {"name": "Mine"})
    assert screen.status == 409 and "Theirs." in screen.soup.select_one("[role=alert] ins").get_text()
    assert agent(desk, "billing").name == "Billing"
    await screen.press("Save")
    assert (agent(desk, "billing").name, agent(desk, "billing").instructions) == ("Mine", "Theirs.")


async def test_an_agent_never_published_says_that_saving_is_live_and_can_be_published_first(desk, visit):
    screen = await visit("/agents/billing")
    assert "reaches people at once" in screen.text
    screen = await screen.press("Publish first, then save", {"name": "Accounts"})
    assert (
        "People get version 1 until you publish" in screen.text and "not in billing.yaml until" in screen.text
    )
    assert (desk.workspaces["shop"].agents["billing"].name, agent(desk, "billing").name) == (
        "Billing",
        "Accounts",
    )


async def test_documents_are_uploaded_explained_searched_and_removed(visit):
    files = [
        ("upload", ("<i>garantía.TXT", "La garantía de la tostadora dura dos años.".encode("cp1252"))),
        ("upload", ("broken.pdf", b"Not a PDF.")),
    ]
    screen = await (await visit("/agents/rules")).press("Upload", {"instructions": "Typed."}, files)
    assert "_i_garantía.TXT Read as text: 1 passage" in screen.text and "broken.pdf" in screen.error("upload")
    assert screen.value("instructions") == "Typed."
    assert "dura dos años" in (await visit("/document", base="rules", name="_i_garantía.TXT")).text
    assert "dura dos años" in (await screen.press("Search", {"query": "garantía tostadora"})).text
    screen = await screen.press("Remove: returns.md")
    assert "do not cover" in (await screen.press("Search", {"query": "return a kettle"})).text
    screen = await screen.press("Restore: returns.md")
    assert "30 days" in (await screen.press("Search", {"query": "return a kettle"})).text


async def test_a_trial_runs_what_is_typed_shows_every_step_and_changes_nothing_real(desk, folder, visit):
    typed = {"name": "Unsaved", "question": "Refund invoice 88.", "try_as": "ana", "try_agent": "front"}
    screen = await (await visit("/agents/billing")).press("Send", typed)
    assert "Unsaved asks for approval" in screen.text
    screen = await (await screen.press("Approve")).press("Send", {"question": "Is invoice 88 paid?"})
    turns = screen.soup.select(".fd-turn")
    assert "88 is refunded to ana" in turns[1].get_text() and "find_invoice" in turns[1].get_text()
    assert [await desk.threads.list_own(desk.person("shop", id)) for id in ("ana", "bea")] == [[], []]
    real = await converse(desk, folder)
    assert "Invoice 88 is paid" in (await real.ask("Is invoice 88 paid?")).answer
    assert not (await visit("/agents/billing", trial=real.thread)).soup.select(".fd-turn")
    assert not (await visit("/agents/billing", "adam", trial=screen.value("trial"))).soup.select(".fd-turn")


async def test_a_builder_keeps_only_their_latest_trials(desk, visit):
    screen = await visit("/agents/billing")
    for number in range(KEPT_PER_BUILDER + 1):
        screen = await screen.press("Send", {"instructions": f"Take {number}.", "question": "Hello"})
    assert len(desk.dry_runs) == KEPT_PER_BUILDER and len(screen.soup.select(".fd-turn")) == 1


async def test_what_a_builder_types_stays_text_on_every_page(desk, visit):
    await publish(desk)
    await edit(desk, "billing", **dict.fromkeys(("name", "description", "instructions", "audience"), HOSTILE))
    for path in ("", "/agents/billing", "/agents/front", "/agents/billing/versions", "/publish"):
        screen = await visit(path)
        assert HOSTILE in screen.text and not screen.soup.select("#mine, main script"), path
