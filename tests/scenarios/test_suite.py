import asyncio
import json
import threading
from decimal import Decimal
from itertools import count
from xml.etree import ElementTree

import pytest

from chat_app.engine.spending import Claim
from chat_app.engine.steps import ModelStep
from chat_app.models.prices import ASSUMED, EmbeddingCall
from chat_app.scenarios.coverage import unreached
from chat_app.scenarios.max_cost import MaxCost, RunBudget
from chat_app.scenarios.reports import figures, machine
from chat_app.scenarios.reports.page import report_html
from chat_app.workspace.mistakes import WorkspaceError
from chat_app.workspace.tools.time_limit import TimeLimit
from tests.scenarios.shop import ASKS_BILLING
from tests.support.model_server import MODEL, Answer, calls

CHEAP = "openai-chat:cheap"


async def test_scenarios_run_several_at_once(shop, server):
    together = threading.Barrier(3, timeout=60)
    server.script(lambda _: str(together.wait()))
    for name in "abc":
        shop.scenario("turns: [{user: Hello}]", name)
    report = await shop.run(models=(MODEL,))
    assert [(result.scenario.id, result.outcome) for result in report.results] == [
        (n, "passed") for n in "abc"
    ]


async def test_repeats_give_the_pass_rate_and_pass_hat_k(shop, server):
    asked = count(1)
    server.script(lambda request: "No." if "flaky" in request.question and next(asked) == 2 else "Yes.")
    for name in ("flaky", "steady"):
        shop.scenario(f"turns: [{{user: {name}, expect: {{says: yes}}}}]", name)
    report = await shop.run(models=(MODEL,), repeat=4)
    flaky = machine.summary_json(report)["models"][MODEL]["scenarios"]["flaky"]
    assert (flaky["pass_rate"], flaky["pass^k"]) == (0.75, {"1": 0.75, "2": 0.5, "3": 0.25, "4": 0})
    assert (report.pass_hat(2), report.passed) == (0.75, False)
    [sheet] = figures.sheets(report)
    assert sheet.rows[0][:6] == ["flaky", "3/4", "75%", "50%", "0%", "$0.0006"]


async def test_models_stand_side_by_side_with_their_tool_choice(shop, server):
    def reply(request):
        careful = (
            request.body["model"] == "house" and "ask_billing" in request.tools and not request.tool_results
        )
        return calls("ask_billing", question="88?") if careful and "88" in request.question else "Yes."

    server.script(reply)
    shop.scenario("turns: [{user: Is 88 paid, expect: {consults: billing}}]", "paid")
    shop.scenario("turns: [{user: Hello, expect: {never_consults: billing}}]", "hello")
    [sheet] = figures.sheets(await shop.run(models=(CHEAP, MODEL)))
    assert ["Tool-choice accuracy", "50%", "100%"] in sheet.rows
    assert sheet.note.endswith(f"{MODEL}.")


async def test_a_cap_holds_while_scenarios_run_together(shop, server):
    server.script(lambda request: Answer("Yes.", usage=(200, min(100, request.body["max_tokens"]))))
    shop.scenario("turns: [{user: Hello}]")
    cap = Decimal("0.01")
    report = await shop.run(models=(MODEL,), repeat=20, max_cost=cap)
    assert cap / 2 < report.totals.cost_usd <= cap
    assert (report.count("failed"), report.passed) == (0, False)
    assert report.count("passed") == len(server.requests)
    assert "--max-cost of $0.01" in report.results[-1].stopped


@pytest.mark.parametrize("model", [MODEL, "offline"])
@pytest.mark.parametrize(("per_million", "fits"), [(1, True), (1_000_000, False)])
async def test_a_cap_also_holds_paid_embeddings(shop, server, model, per_million, fits):
    embedder = "openai:text-embedding-3-small"
    priced = f'embeddings: "{embedder}"\nprices:\n  "{embedder}": {{input: {per_million}, output: 0}}'
    shop.edit("workspace.yaml", "prices:", priced)
    # So little that a reservation for the longest reply would hold all of it.
    result = await shop.play("turns: [{user: Is invoice 88 paid}]", models=(model,), max_cost=Decimal("0.03"))
    assert any(request.path.endswith("/embeddings") for request in server.requests) is fits
    assert (result.outcome == "passed") is fits
    assert ("--max-cost of $0.03" in (result.stopped or "")) is not fits


async def test_waiting_for_another_scenarios_reservation_is_not_a_searchs_time(shop):
    workspace, _ = shop.load()
    cap, step = MaxCost(Decimal(1)), ModelStep(MODEL, "front")
    everything = Claim(step, ASSUMED, 0, 0, cap.usd)
    grant, limit = await cap.reserve(everything), TimeLimit(2)

    async def search():
        call = EmbeddingCall("openai:text-embedding-3-small", ASSUMED, 10)
        async with limit.enforced(), RunBudget(cap).embedding_within_limit(workspace, call):
            pass

    searching = asyncio.create_task(search())
    assert not (await asyncio.wait([searching], timeout=3))[0]
    await cap.settle(everything, grant)
    await searching
    assert cap.spent > 0


async def test_a_cap_counts_the_stand_ins_simulated_cost(shop):
    shop.scenario("turns: [{user: Hello}]")
    cap = (await shop.run(models=("offline",))).totals.cost_usd * Decimal("3.5")
    report = await shop.run(models=("offline",), repeat=8, max_cost=cap)
    assert report.count("passed") == 3
    assert report.totals.cost_usd <= cap


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"models": ("openai-chat:unlisted",), "max_cost": Decimal(1)}, "has no price"),
        ({"models": (MODEL, "opnai:gpt")}, "no provider has that name"),
        ({"judge": "offline"}, "cannot judge"),
        ({"judge": "nobody"}, "--judge"),
    ],
)
async def test_a_model_that_cannot_serve_is_a_mistake_before_anything_is_spent(
    shop, server, options, problem
):
    with pytest.raises(WorkspaceError, match=problem):
        await shop.play("turns: [{user: Hello}]", **options)
    assert server.requests == []


async def test_coverage_names_what_no_scenario_reached(shop):
    shop.scenario("turns: [{user: Card 4111 1111 1111 1111}]" + ASKS_BILLING)
    missed = unreached(await shop.run())
    assert missed.agents == ["handbook", "payroll"]
    assert set(missed.tools) == {"refund", "wire", "ship", "receipt", "search_docs", "hand_off"}
    assert missed.guardrails == ["handbook: blocked_terms"]


async def test_reports_keep_hostile_text_as_text(shop):
    hostile = json.dumps("<script>alert(1)</script> & \x1b[2J ]]>")
    shop.scenario(
        f"title: {hostile}\nturns: [{{user: {hostile}, expect: {{says: {hostile}}}}}]" + ASKS_BILLING
    )
    report = await shop.run()
    [case] = ElementTree.fromstring(machine.junit(report)).iter("testcase")
    assert case.get("name").startswith("<script>alert(1)</script> &")
    assert "case.yaml:2: says" in case.find("failure").text
    page = report_html(report)
    assert "<script" not in page
    assert "http://" not in page.replace("http://www.w3.org", "")
    assert "Invoice 88 is paid: 6000 cents." in page


async def test_an_abilitys_tool_is_known_and_a_misspelt_one_is_still_a_mistake(shop):
    shop.edit("payroll.yaml", "audience:", "memory: true\naudience:")
    assert (await shop.play("turns: [{user: Hello, expect: {never_calls: remember}}]")).outcome == "passed"
    with pytest.raises(WorkspaceError, match='Did you mean "remember"'):
        await shop.play("turns: [{user: Hello, expect: {never_calls: remembr}}]")
