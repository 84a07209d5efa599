"""One builder's save beside another's, and saves that are refused."""

import pytest

from tests.support.studio import edit, upload

RETURNS = [("upload", ("returns.md", b"No returns."))]


def agent(desk, agent_id):
    return desk.definitions.of("shop").written[agent_id]


async def test_a_second_save_keeps_the_rows_that_the_first_one_added(desk, visit):
    await edit(desk, "rules", examples=["Old?"], guardrails=[{"kind": "blocked_terms", "terms": ["Kite"]}])
    bea, adam = await visit("/agents/rules"), await visit("/agents/rules", "adam")
    for screen, who, tool, link, kind in (
        (bea, "Bea", "find_invoice", "billing", "personal_data"),
        (adam, "Adam", "refund_invoice", "front", "grounded_figures"),
    ):
        typed = {"examples": f"Old?\n{who}?", "tools": tool, "guardrails.0.terms": f"Kite\n{who}"}
        last = await screen.press("Save", typed | {"add_collaborator": link, "add_guardrail": kind})
    assert last.status == 409 and "You both changed" not in last.text
    await last.press("Save")
    saved = agent(desk, "rules")
    assert (saved.examples, saved.tools) == (["Old?", "Bea?", "Adam?"], ["find_invoice", "refund_invoice"])
    assert [link.agent for link in saved.collaborators] == ["billing", "front"]
    assert [each.kind for each in saved.guardrails] == ["blocked_terms", "personal_data", "grounded_figures"]
    assert saved.guardrails[0].terms == ["Kite", "Bea", "Adam"]


async def test_a_row_that_one_removed_and_the_other_changed_stays_and_is_pointed_out(desk, visit):
    screen = await (await visit("/agents/front")).press("Remove: Billing")
    await edit(desk, "front", collaborators=[{"agent": "billing", "when": "Money."}])
    screen = await screen.press("Save")
    assert "You both changed the same thing in: Collaborator agents" in screen.text
    assert screen.value("collaborators.0.when") == "Money."


@pytest.mark.parametrize("button", ["Save", "Publish first, then save"])
@pytest.mark.parametrize("cause", ["overtaken", "mistake", "unreadable", "name"])
async def test_a_refused_save_changes_nothing(desk, visit, button, cause):
    await edit(desk, "front", collaborators=["billing", "rules"])
    screen = await visit("/agents/rules")
    if cause == "overtaken":
        await edit(desk, "rules", instructions="Theirs.")
    before = desk.definitions.of("shop")
    typed = {"name": {"mistake": " ", "name": "billing"}.get(cause, "Mine")}
    screen = await screen.press(
        button, typed, RETURNS + [("upload", ("a.pdf", b"A"))] * (cause == "unreadable")
    )
    after = await desk.definitions.refresh("shop")
    assert screen.status >= 400 and "choose them again: returns.md" in screen.text
    assert (after.edits, after.documents, after.released) == (before.edits, (), {})


async def test_a_document_that_someone_has_just_uploaded_is_not_replaced_unseen(desk, visit):
    screen = await visit("/agents/rules")
    await upload(desk, "rules", "returns.md", b"Sixty days.")
    screen = await screen.press("Upload", files=RETURNS)
    assert "Someone uploaded another returns.md" in screen.error("upload")
    assert "Sixty days." in (await visit("/document", base="rules", name="returns.md")).text
    await screen.press("Upload", files=RETURNS)
    assert "No returns." in (await visit("/document", base="rules", name="returns.md")).text


async def test_a_list_typed_on_one_line_is_several_items_and_is_shown_as_it_was_read(desk, visit):
    await edit(desk, "billing", collaborators=["rules"])
    screen = await (await visit("/agents/billing")).press(
        "Add: Guardrails", {"add_guardrail": "blocked_terms"}
    )
    typed = {
        "guardrails.0.terms": 'Falcon, Merlin\n"Acme, Inc."\n猎鹰，灰背隼',
        "new_group": "staff; board",
        "collaborators.0.keywords": "invoice,refund",
        "examples": "Hello, is 88 paid?",
    }
    await (await screen.press("Save", typed)).press("Save")
    saved = agent(desk, "billing")
    assert saved.guardrails[0].terms == ["Falcon", "Merlin", "Acme, Inc.", "猎鹰", "灰背隼"]
    assert (saved.audience, saved.collaborators[0].keywords) == (["staff", "board"], ["invoice", "refund"])
    assert saved.examples == ["Hello, is 88 paid?"]
