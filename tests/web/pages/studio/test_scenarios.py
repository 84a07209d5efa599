"""Scenarios that are made, run and deleted in the browser."""

import pytest

from chat_app.desk.studio.releases import Stopped
from chat_app.scenarios.fix_scenarios import for_answer, for_example
from chat_app.scenarios.gate import failures, try_out
from chat_app.views.reader import Reader
from tests.support.studio import edit, publish, upload

QUESTION = "Can I return a toaster?"
ANSWER = "**Yes.** You may return a toaster within 14 days."


async def ask(desk, message, person="bea", agent=None):
    who = desk.person("shop", person)
    thread = await desk.start_thread(who, "shop", agent=agent)
    return await desk.ask(who, thread.id, message)


async def gate_failures(desk):
    team = desk.workspace("shop")
    return failures(await try_out(desk, desk.person("shop", "bea"), team, Reader.of(team, "en")))


@pytest.fixture
async def fixed(desk, folder):
    """An answer in a document, with the scenario that keeps it."""
    await edit(desk, "front", collaborators=["billing", "rules"])
    await upload(desk, "rules", "toasters.md", f"# Toasters\n\n{ANSWER}".encode())
    after = await ask(desk, QUESTION)
    text = for_answer(desk.workspace("shop"), "Toasters", [QUESTION], after, ANSWER, after)
    assert (
        await desk.stored_scenarios.save(desk.person("shop", "bea"), "shop", "Toasters", text) == "toasters"
    )


async def test_a_fixs_scenario_fails_when_its_answer_is_removed_though_another_is_quoted(desk, visit, fixed):
    assert "All 2 scenarios pass." in (await (await visit("/scenarios")).press("Run the scenarios")).text

    warned = await (await visit("/agents/rules")).press("Remove: toasters.md")
    assert "The scenario “Toasters” relies on toasters.md" in warned.text
    assert await gate_failures(desk) == []
    assert "expect it to fail" in (await warned.press("Remove it anyway")).text
    await upload(desk, "rules", "other.md", b"# Can I return a toaster?\n\nAsk us how to return a toaster.")

    assert (await ask(desk, QUESTION)).sources
    ran = await (await visit("/scenarios/show", name="toasters")).press("Run it")
    assert "1 scenario does not pass." in ran.text and "removed or rewritten" in ran.text
    with pytest.raises(Stopped, match="Toasters"):
        await publish(desk, "rules", gate=lambda _: gate_failures(desk))


@pytest.mark.parametrize(("days", "warns"), [(14, False), (7, True)])
async def test_replacing_a_document_names_the_scenario_only_if_its_words_are_gone(visit, fixed, days, warns):
    content = f"# Toasters\n\nYes. You may return a toaster within {days} days.\n\nKeep the box."
    page = await visit("/agents/rules")

    done = await page.press("Upload", {"upload_to": "rules"}, {"upload": ("toasters.md", content)})

    assert ("The scenario “Toasters” relied on" in done.text) == warns


async def test_a_short_answer_is_tied_to_its_document(desk, visit, fixed):
    after, bea = await ask(desk, QUESTION), desk.person("shop", "bea")
    text = for_answer(desk.workspace("shop"), "Yes", [QUESTION], after, "You may return", after)
    await desk.stored_scenarios.save(bea, "shop", "Yes", text)

    await desk.documents.remove(bea, "shop", "rules", "toasters.md")

    ran = await (await visit("/scenarios/show", name="yes")).press("Run it")
    assert "The document “toasters.md” is no longer there." in ran.text


async def test_a_trial_that_missed_the_fix_makes_no_scenario(desk, folder):
    turn, team = await ask(desk, "Is invoice 88 paid?"), desk.workspace("shop")

    assert for_answer(team, "x", [turn.message], turn, ANSWER, turn) is None
    assert for_example(team, "x", [turn.message], turn, "rules", turn) is None
    assert "- billing" in for_example(team, "x", [turn.message], turn, "billing", turn)


async def test_a_conversation_is_read_masked_before_it_is_stored_and_can_be_deleted(desk, visit):
    turn = await ask(desk, "Is invoice 88 paid? Bea here, bea.k@corp.test")

    preview = await visit("/scenarios/new", thread=turn.thread)
    assert "Bea" not in preview.value("text") and "corp.test" not in preview.value("text")
    assert not desk.workspace("shop").stored_scenarios

    saved = await preview.press("Save the scenario")
    assert "That Billing would be consulted." in saved.text
    assert "The scenario passes." in (await saved.press("Run it")).text
    await preview.press("Save the scenario")
    [name] = desk.workspace("shop").stored_scenarios

    assert "Only an administrator can delete" in saved.text
    as_admin = await visit("/scenarios/show", "adam", name=name)
    assert "Made in the browser" not in (await as_admin.press("Delete this scenario")).text
    log = await desk.audit_log.entries(desk.person("shop", "adam"), "shop")
    assert [(each.action, each.subject) for each in log if "scenario" in each.action] == [
        ("delete_scenario", name),
        ("save_scenario", name),
    ]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("turns: [{user: </textarea>, expect: {consults: biling}}]", 'Did you mean "billing"'),
        ("turns: [{user: Hi, expect: {never_cites: retruns.md}}]", 'Did you mean "returns.md"'),
        ("customer: {goal: Pay.}\nexpect: {calls: find_invoice}", "needs a file"),
    ],
)
async def test_a_text_with_a_mistake_is_shown_again_and_not_stored(desk, visit, text, told):
    preview = await visit("/scenarios/new", thread=(await ask(desk, "Hello")).thread)

    refused = await preview.press("Save the scenario", {"text": text})

    assert (refused.status, refused.value("text")) == (400, text)
    assert told in refused.text
    assert not desk.workspace("shop").stored_scenarios


async def test_a_broken_file_hides_no_other_scenario_and_cannot_be_deleted(visit, folder):
    (folder / "scenarios" / "broken.yaml").write_text("turns: [{user: Hi, expect: {consults: nobody}}]")

    ran = await (await visit("/scenarios")).press("Run the scenarios")

    assert "broken Cannot be run" in ran.text and "Invoice 88 is paid Passes" in ran.text
    assert "Delete this scenario" not in (await visit("/scenarios/show", name="broken")).text
    assert (await visit("/scenarios/show", name="../workspace")).status == 404


async def test_a_conversations_scenario_can_be_downloaded_without_being_stored(desk, visit):
    preview = await visit("/scenarios/new", thread=(await ask(desk, "Is invoice 88 paid?")).thread)
    form = {"csrf": visit.client.cookies["frontdesk_csrf"], "text": preview.value("text"), "do": "download"}

    got = await visit.client.post("/studio/scenarios/new", params={"as": "bea"}, data=form)

    assert "is-invoice-88-paid.yaml" in got.headers["content-disposition"]
    assert "find_invoice" in got.text and not desk.workspace("shop").stored_scenarios
