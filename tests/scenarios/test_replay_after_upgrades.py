"""A recording outlives changes to Frontdesk, and still notices the author's."""

import json
from unittest.mock import AsyncMock

import pytest

from chat_app.abilities.guardrails.kinds.grounded_figures import GroundedFigures
from chat_app.abilities.knowledge.library import Library
from chat_app.text.catalogue import catalogue
from tests.scenarios.test_replay import RECORDING, record
from tests.support.model_server import Answer, calls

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


def as_format_1(shop, quote="We open at nine and close at five."):
    """The same conversation as the first release recorded it."""
    passage = {"cite": "[1]", "document": "hours.md", "section": "Opening hours"}
    found = {"passages": [passage | {"text": quote}]}
    instructions = [
        "You are Handbook. Opening hours and terms of sale.",
        "",
        "When you use text that carries a mark such as [1], keep the mark after it. Never invent a mark.",
        "",
        "You have documents: look in them with search_docs before you answer.",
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


@pytest.mark.parametrize(
    ("written", "quote"),
    [
        ("We ![door](d.png) [open](https://example.com/a_(b)) at <b>nine</b>.", "We open at nine."),
        ("We open at nine: ask noor@example.com why.", "We open at nine: ask [email] why."),
        ("Project Heron opens at nine.", "███ opens at nine."),
    ],
)
async def test_a_passage_that_the_first_release_read_or_masked_otherwise_is_no_edit(
    shop, recorded, written, quote
):
    shop.write("knowledge/terms/hours.md", f"# Opening hours\n\n{written}\n")
    as_format_1(shop, quote)
    assert (await shop.play(source="replay")).outcome == "passed"
    shop.edit("knowledge/terms/hours.md", "nine", "ten")
    assert "hours.md has changed" in (await shop.play(source="replay")).explanation()


async def test_how_a_specialists_marks_are_passed_on_is_no_part_of_the_key(shop, server, monkeypatch):
    shop.edit(
        "front.yaml",
        "guardrails:\n",
        "guardrails:\n  - {kind: model_check, at: tool_output, rule: Be kind.}\n",
    )
    asks, searches = calls("ask_handbook", question="When?"), calls("search_docs", query="opening hours")
    server.script(asks, searches, "At nine [Source 1].", "PASS", "At nine [1].")
    await record(shop, "turns: [{user: Hello, expect: {cites: hours.md}}]")
    monkeypatch.setattr("chat_app.engine.citations.Citation.written_as", lambda *_: "[Source 1]")
    result = await shop.play(source="replay")
    assert result.outcome == "passed", result.explanation()


async def test_a_reply_that_thinking_cut_off_was_asked_for_again_and_is_not_replayed(shop, server):
    server.script(Answer(finish="length", usage=(100, 4096)), "Good day.")
    await record(shop, "turns: [{user: Hello, expect: {says: Good day}}]")
    assert (await shop.play(source="replay")).outcome == "passed"


def with_tool(shop, name, body):
    shop.edit(
        "tools.py",
        "@tool(writes=True)\ndef wire",
        f'@tool\ndef {name}() -> object:\n    """Mine."""\n    {body}\n\n@tool(writes=True)\ndef wire',
    )
    shop.edit("billing.yaml", "tools: [", f"tools: [{name}, ")


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("search_docs", 'return {"said": "before"}'),
        ("read_file", 'return {"said": "before"}'),
        ("ask_bank", 'return {"said": "before"}'),
        ("check_day", 'raise ToolError("before", "invalid_day")'),
        ("ledger", 'return [*range(500), "before", *range(500, 50_000)]'),
    ],
)
async def test_a_change_to_what_the_authors_tool_gives_fails(shop, server, name, body):
    with_tool(shop, name, body)
    server.script(calls(name), "Done.")
    await record(shop, "agent: billing\nturns: [{user: Try}]")
    assert (await shop.play(source="replay")).outcome == "passed"
    shop.edit("tools.py", '"before"', '"afterwards"')
    assert "afterwards" in (await shop.play(source="replay")).explanation()


@pytest.mark.parametrize("tokens", [300, 100_000])
async def test_where_a_long_result_is_cut_may_change(shop, server, monkeypatch, tokens):
    with_tool(shop, "ledger", 'return ["paid"] * 2000')
    server.script(calls("ledger"), "Done.")
    monkeypatch.setattr("chat_app.engine.long_results._MOST_TOKENS", 1000)
    await record(shop, "agent: billing\nturns: [{user: Try}]")
    monkeypatch.setattr("chat_app.engine.long_results._MOST_TOKENS", tokens)
    result = await shop.play(source="replay")
    assert result.outcome == "passed", result.explanation()


async def test_another_reason_for_a_rejection_fails(shop, server):
    server.script(calls("refund", number=88), "Sorry.")
    turns = "agent: billing\nturns: [{user: Refund}, {decide: reject, reason: Too late}]"
    await record(shop, turns)
    assert "Too soon" in (await shop.play(turns.replace("late", "soon"), source="replay")).explanation()


async def test_a_guardrail_may_come_to_pass_an_answer_but_may_not_be_removed(shop, server, monkeypatch):
    guardrail = "  - {kind: grounded_figures}\n"
    shop.edit("front.yaml", "guardrails:\n", f"guardrails:\n{guardrail}")
    server.script("It costs $12.", "Please ask us for the price.")
    await record(shop, "turns: [{user: How much}]")
    assert len(server.requests) == 2
    monkeypatch.setattr(GroundedFigures, "check", AsyncMock(return_value=None))
    result = await shop.play(source="replay")
    assert (result.outcome, result.turns[0].answer) == ("passed", "It costs $12.")
    shop.edit("front.yaml", guardrail, "")
    assert "it was not made" in (await shop.play(source="replay")).explanation()
