"""Why a draft may not be published, in the builder's language."""

from tests.support.studio import edit, publish


async def reviewed(visit, agent):
    visit.client.headers["accept-language"] = "es"
    return await (await visit("/publish", agent=agent)).press("Ejecutar los escenarios")


def without_english(screen):
    for report in screen.soup.select('[lang="en"]'):
        report.decompose()
    return " ".join(screen.soup.select_one(".st-reason").get_text(" ").split())


async def test_the_review_says_what_failed_and_keeps_the_developers_report_folded(desk, visit):
    await publish(desk, "front")
    await edit(desk, "front", collaborators=[])
    screen = await reviewed(visit, "front")
    assert (
        "expected: a consultation of billing" in screen.soup.select_one(".st-reason details:not([open])").text
    )
    reason = without_english(screen)
    assert "«Is invoice 88 paid?» Se esperaba Que se consultara a Billing." in reason
    assert "Billing no es colaborador de Front." in reason and "expected" not in reason


async def test_a_broken_scenario_is_explained_in_the_review_and_on_publishing_first(folder, visit):
    (folder / "scenarios/paid.yaml").write_text("turns: [{user: Hi, expect: {cites: gone.md}}]")
    assert "Necesita el documento «gone.md»" in without_english(await reviewed(visit, "front"))
    screen = await (await visit("/agents/front")).press(
        "Publicar primero y guardar", {"instructions": "Hola."}
    )
    assert "Necesita el documento «gone.md»" in screen.text and "no document" not in screen.text


async def test_a_built_in_tool_has_its_title_and_no_english_argument_name(desk, folder, visit):
    (folder / "scenarios/paid.yaml").write_text(
        "turns: [{user: May I return a kettle, expect: {never_calls: [search_docs]}}]"
    )
    await edit(desk, "front", collaborators=[], knowledge=["rules"])
    screen = await reviewed(visit, "front")
    assert "«Buscar en documentos» (May I return a kettle)" in without_english(screen)
    assert "search_docs" not in screen.soup.main.get_text()
