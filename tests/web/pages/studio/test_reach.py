"""Who consults an agent, in production and in the draft, and publishing drafts together."""

import pytest

from chat_app.scenarios import gate
from tests.support.studio import edit, publish

SPA = {"name": "Spa", "description": "Massages."}


def ticked(screen):
    return [box["value"] for box in screen.soup.select("[name=agent][checked]")]


def consulted(desk, caller="front"):
    return [link.agent for link in desk.workspaces["shop"].agents[caller].collaborators]


async def card(visit, name):
    cards = (await visit()).soup.select(".st-agent")
    return next(each for each in cards if each.h2.get_text() == name)


@pytest.mark.parametrize("published", [False, True])
async def test_a_new_specialist_is_met_only_once_it_is_published_with_its_caller(
    desk, visit, published, monkeypatch
):
    if published:
        await publish(desk, "front")
    screen = await (await visit("/new")).press("Create agent", SPA)
    assert "do not reach it yet" in screen.text and consulted(desk) == ["billing"]
    assert "Consulted only in the draft" in (await card(visit, "Spa")).get_text()

    runs, try_out = [], gate.try_out
    monkeypatch.setattr(gate, "try_out", lambda *given: runs.append(given) or try_out(*given))
    screen = await visit("/publish", agent="spa")
    assert ticked(screen) == ["spa", "front"]
    screen = await (await screen.press("Run the scenarios")).press("Publish")

    assert "Front (version 2), Spa (version 1)" in screen.text and len(runs) == 1
    assert consulted(desk) == ["billing", "spa"] and not (await card(visit, "Spa")).select(".st-reach")


@pytest.mark.parametrize("published", [False, True])
async def test_publishing_the_caller_offers_its_new_specialists_and_no_others(desk, visit, published):
    if published:
        await publish(desk, "front")
    await (await visit("/new")).press("Create agent", SPA | {"callers": []})
    await (await visit("/new")).press(
        "Create agent", {"name": "Oils", "description": "Oils.", "callers": "spa"}
    )
    await edit(desk, "front", collaborators=["billing", "spa"])
    for chosen in ("front", "spa", "oils"):
        assert sorted(ticked(await visit("/publish", agent=chosen))) == ["front", "oils", "spa"]


async def test_unticking_the_caller_is_allowed_and_the_review_says_what_follows(desk, visit):
    await (await visit("/new")).press("Create agent", SPA)
    screen = await (await visit("/publish", agent="spa")).press("Run the scenarios", {"agent": "spa"})
    assert "will not reach Spa" in screen.text and "not being published: Front" in screen.text
    await screen.press("Publish")
    assert "Consulted only in the draft" in (await card(visit, "Spa")).get_text()
    assert ticked(await visit("/publish", agent="spa")) == ["front"]


async def test_an_agent_that_nobody_consults_is_one_click_from_the_publish_page(desk, visit):
    screen = await (await visit()).press("Have Front consult it")
    assert ticked(screen) == ["rules", "front"] and consulted(desk) == ["billing"]
    await (await screen.press("Run the scenarios")).press("Publish")
    assert consulted(desk) == ["billing", "rules"]


async def test_an_agent_that_only_production_consults_is_not_called_unconsulted(desk, visit):
    screen = await (await visit("/agents/billing")).press("Save", {"callers": []})
    assert "still reach it through Front" in screen.text and consulted(desk) == ["billing"]
    text = (await card(visit, "Billing")).get_text()
    assert "only in production" in text and "Nobody consults" not in text
    assert (await card(visit, "Billing")).select_one(".st-reach a")["href"].endswith("as=bea&agent=front")


async def test_the_fix_for_a_deeper_agent_publishes_the_link_that_is_missing_above_it(desk, visit):
    await (await visit("/new")).press("Create agent", SPA | {"callers": "rules"})
    assert "Only Rules can consult it" in (await card(visit, "Spa")).get_text()
    await publish(desk)
    await edit(desk, "front", collaborators=["billing", "rules"])
    assert "agent=front" in (await card(visit, "Spa")).select_one(".st-reach a")["href"]


async def test_saving_leaves_alone_a_link_that_another_builder_made_meanwhile(desk, visit):
    screen = await visit("/agents/rules")
    await edit(desk, "front", collaborators=["billing", {"agent": "rules", "when": "Returns."}])
    await screen.press("Save", {"callers": "billing"})
    drafts = desk.definitions.of("shop").written
    assert drafts["front"].collaborators[1].when == "Returns."
    assert [link.agent for link in drafts["billing"].collaborators] == ["rules"]


async def test_a_caller_whose_model_takes_no_tools_is_refused_and_nothing_is_made(desk, visit):
    await edit(desk, "rules", knowledge=[], model="ollama:llama2")
    screen = await (await visit("/new")).press("Create agent", SPA | {"callers": ["front", "rules"]})
    assert "The model of Rules cannot consult" in screen.text and screen.value("name") == "Spa"
    assert "spa" not in desk.definitions.of("shop").written and not desk.definitions.of("shop").released


async def test_the_button_that_freezes_the_entry_agent_says_so_once(desk, visit):
    screen = await (await visit()).press("Have Front consult it")
    assert "Front was never published, so it has been kept as version 1" in screen.text
    await (await visit("/new")).press("Create agent", SPA | {"callers": []})
    screen = await (await visit("/agents/spa")).press("Have Front consult it")
    assert "The drafts have changed" in screen.text and "kept as version 1" not in screen.text


async def test_a_caller_that_is_ticked_again_gets_its_link_back_as_it_was(desk, visit):
    link = {"agent": "billing", "when": "Money.", "keywords": ["invoice"], "continues": True}
    await edit(desk, "front", collaborators=[link, "rules"])
    await (await visit("/agents/billing")).press("Save", {"callers": []})
    assert desk.definitions.of("shop").status("front") == "moved_on"
    await (await visit("/agents/billing")).press("Save", {"callers": "front"})
    assert desk.definitions.of("shop").status("front") == "published"
