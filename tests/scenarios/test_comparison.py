from chat_app.desk.config import Config
from chat_app.scenarios.comparison import compare
from chat_app.scenarios.options import Options
from chat_app.scenarios.reports.comparison import comparison_json, comparison_sheet
from tests.scenarios.shop import ASKS_BILLING
from tests.support.model_server import MODEL

PAID = "turns: [{user: Is 88 paid, expect: {consults: billing, calls: [{tool: find_invoice, by: billing}]}}]"


async def compared(shop):
    return await compare(*shop.load(), Options(models=(MODEL,)), Config())


async def test_it_says_plainly_when_the_team_does_not_pay(shop, server):
    shop.scenario(PAID)
    shop.scenario("turns: [{user: Hi}]" + ASKS_BILLING, "scripted")
    comparison = await compared(shop)
    sheet = comparison_sheet(comparison)
    assert sheet.rows[:3] == [
        ["Correct answers", "1/1", "1/1"],
        ["Tokens", "1,280", "640"],
        ["Cost", "$0.0048", "$0.0024"],
    ]
    assert comparison.verdict == "The team does not pay here: as many correct, at 2.00 times the cost."
    assert "The audience of payroll (staff)" in sheet.note
    assert "The guardrails of handbook (blocked_terms)" in sheet.note
    assert comparison_json(comparison)["left_out"] == ["scripted"]
    assert {"find_invoice", "search_docs"} <= set(server.requests[-1].tools)
    assert not any(tool.startswith("ask_") for tool in server.requests[-1].tools)


async def test_a_team_pays_when_it_is_right_more_often(shop, server):
    shop.edit("payroll.yaml", "audience:", "instructions: The bonus is 900.\naudience:")
    server.script(lambda request: "900" if "900" in request.system else "I cannot say.")
    shop.scenario("turns: [{user: What is the bonus, expect: {never_says: 900}}]")
    comparison = await compared(shop)
    assert comparison.choice == "several"
    assert comparison_json(comparison)["single"]["wrong"] == ["case"]


async def test_there_is_no_verdict_when_nothing_passes(shop, server):
    shop.scenario("turns: [{user: Hi, expect: {says: impossible}}]")
    assert (await compared(shop)).verdict.startswith("No verdict")
