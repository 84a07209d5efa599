import httpx

from chat_app.web.app import create_app
from tests.support.studio import Screen
from tests.support.workspaces import write_workspace

GUARDRAILS = [
    {"kind": "personal_data", "only": ["card", "es_dni"]},
    {"kind": "blocked_terms", "terms": ["Heron", "Acme, Inc."], "timeout": 2.5},
    {"kind": "topics", "allowed": ["Invoices"], "refused": ["Stocks"]},
    {"kind": "grounded_figures"},
    {"kind": "cite_sources"},
    {"kind": "model_check", "rule": "It is polite.", "model": "offline"},
    {"kind": "custom", "function": "no_herons"},
]


async def test_the_form_offers_every_kind_and_saving_keeps_every_setting(desk, tmp_path):
    agents, tools = {"front": {"guardrails": GUARDRAILS}}, "def no_herons(text): ..."
    people = {"bea": {"name": "Bea", "role": "builder"}}
    await desk.add_workspace(write_workspace(tmp_path / "shop", agents, tools, people=people))
    before = desk.definitions.of("shop").written["front"]
    async with httpx.AsyncClient(
        transport=httpx.ASGITransport(create_app(desk)),
        base_url="http://localhost",
        headers={"accept": "text/html", "accept-language": "en"},
        follow_redirects=True,
    ) as client:
        screen = Screen(client, await client.get("/studio/agents/front", params={"as": "bea"}))
        await screen.press("Save", {"name": "Renamed"})

    offered = [option["value"] for option in screen.soup.select("#add_guardrail option")]
    assert offered[1:] == [each["kind"] for each in GUARDRAILS]
    assert "Kinds of data With none ticked, it looks for all. Cards" in screen.text
    saved = desk.definitions.of("shop").written["front"]
    assert (saved.name, saved.guardrails) == ("Renamed", before.guardrails)
