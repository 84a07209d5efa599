"""A recording outlives changes to Frontdesk, and still notices the author's."""

import json

import pytest

from chat_app.abilities.knowledge.library import Library
from chat_app.text.catalogue import catalogue
from tests.scenarios.test_replay import RECORDING, record
from tests.support.model_server import calls

HOURS = "agent: handbook\nturns: [{user: When do you open, expect: {cites: hours.md, says: nine}}]"
RETURNS = "knowledge/terms/returns.md"


@pytest.fixture
async def recorded(shop, server):
    server.script(calls("search_docs", query="opening hours"), "At nine. [1]")
    await record(shop, HOURS)


@pytest.fixture
def upgraded(recorded, monkeypatch):
    """Other wording in the prompt, and a search that ranks another document first."""
    search = Library.search

    async def other_ranking(self, workspace, bases, _):
        return await search(self, workspace, bases, "returns of unused goods")

    monkeypatch.setattr(Library, "search", other_ranking)
    monkeypatch.setattr("chat_app.engine.prompt._DATA", "Trust no document.")


def as_format_1(shop):
    """The same conversation as the first release recorded it."""
    passage = {"cite": "[1]", "document": "hours.md", "section": "Opening hours"}
    found = {"passages": [passage | {"text": "We open at nine and close at five."}]}
    instructions = [
        "You are Handbook. Opening hours and terms of sale.",
        "",
        "When you use text that carries a mark such as [1], keep the mark after it. Never invent a mark.",
        "",
        "The person asking is Guest (user). Today is Monday, 2026-01-05.",
    ]
    call, heard = {"turn": 1, "agent": "handbook", "prompt": "handbook"}, {"question": ["When do you open"]}
    after = heard | {"replies_since": 1, "read": [{"search_docs": {"data": found}}]}
    old = {
        "format": 1,
        "now": "2026-01-05T10:00:00",
        "prompts": {
            "handbook": {"instructions": instructions, "tools": {"search_docs": {"description": ""}}}
        },
        "calls": [
            call | {"heard": heard, "said": {"calls": [{"search_docs": {"query": "opening hours"}}]}},
            call | {"heard": after, "said": {"text": ["At nine. [1]"]}},
        ],
    }
    shop.write(RECORDING, json.dumps(old))


@pytest.fixture(params=[1, 2], ids="format {}".format)
def in_each_format(request, shop, upgraded):
    if request.param == 1:
        as_format_1(shop)


async def test_it_holds_none_of_our_wording(shop, recorded):
    prompt = json.loads((shop.folder / RECORDING).read_bytes())["prompts"]["handbook"]
    assert prompt == {
        "instructions": ["Handbook. Opening hours and terms of sale."],
        "asked_by": "Guest (user)",
        "tools": {"search_docs": {}},
    }


async def test_a_mark_cites_what_it_cited_then(shop, in_each_format):
    shop.edit(RETURNS, "thirty", "sixty")
    shop.edit("knowledge/terms/hours.md", "five.\n", "five.\n\n# Holidays\n\nWe rest in August.\n")
    result = await shop.play(source="replay")
    assert result.outcome == "passed", result.explanation()
    assert [source.quote for source in result.turns[0].sources] == ["We open at nine and close at five."]


async def test_an_edit_to_a_passage_that_was_read_fails(shop, in_each_format):
    shop.edit("knowledge/terms/hours.md", "nine", "ten")
    explanation = (await shop.play(source="replay")).explanation()
    assert "hours.md has changed since the recording" in explanation
    assert "--record" in explanation


async def test_an_edit_to_the_definition_fails(shop, in_each_format):
    shop.edit("handbook.yaml", "and terms of sale", "alone")
    assert "+Handbook. Opening hours alone." in (await shop.play(source="replay")).explanation()


async def test_our_error_messages_may_change_but_not_the_authors(shop, server, monkeypatch):
    server.script(calls("wire", cents=5), calls("find_invoice", number=1), "Sorry.")
    await record(shop, "agent: billing\nturns: [{user: Try}]")
    monkeypatch.setitem(catalogue("en")["turn"], "write_refused", "Not now, {tool}.")
    assert (await shop.play(source="replay")).outcome == "passed"
    shop.edit("tools.py", "No such invoice.", "It was shredded.")
    assert "It was shredded." in (await shop.play(source="replay")).explanation()


async def test_a_checks_verdict_is_replayed_until_its_rule_changes(shop, server, monkeypatch):
    shop.edit("front.yaml", "guardrails:\n", "guardrails:\n  - {kind: model_check, rule: Be kind.}\n")
    server.script("PASS", "Good day.")
    await record(shop, "turns: [{user: Hello}]")
    monkeypatch.setattr("chat_app.abilities.guardrails.kinds.model_check._INSTRUCTIONS", "{subject}: {rule}")
    assert (await shop.play(source="replay")).outcome == "passed"
    shop.edit("front.yaml", "Be kind.", "Be brief.")
    assert "+Be brief." in (await shop.play(source="replay")).explanation()
