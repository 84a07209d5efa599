"""What publishing costs, with a real model behind the scenarios."""

from decimal import Decimal

import pytest

from chat_app.desk.errors import Refused
from chat_app.scenarios import gate
from chat_app.views.reader import Reader
from tests.support.model_server import MODEL, Answer, ModelServer, refuses
from tests.support.studio import edit, publish, write_shop

HELLO = {"title": "Hello", "turns": [{"user": "Hello.", "expect": {"says": ["hello"]}}]}
# A reply costs 20 tokens, or $0.002, and reserves 4,096, or $0.4096. Near a cap, 256 or $0.0256 will do.
PRICES = {MODEL: {"input": 0, "output": 100}}


@pytest.fixture
def server(monkeypatch):
    with ModelServer("Hello.") as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def caps():
    return {}


@pytest.fixture
async def folder(desk, tmp_path, server, caps):
    scenarios = {f"hello{number}": HELLO for number in range(3)}
    folder = write_shop(tmp_path, scenarios, model=MODEL, prices=PRICES, caps=caps)
    await desk.add_workspace(folder)
    return folder


async def spent(desk):
    report = await desk.usage.report(desk.person("shop", "adam"), "shop", "person", 7)
    return {
        who: {kind: (calls.count, calls.usd) for kind, calls in row.calls.items()}
        for who, row in report.rows.items()
    }


async def failures(desk, person="bea"):
    return gate.failures(
        await gate.try_out(desk, desk.person("shop", person), desk.workspace("shop"), Reader())
    )


async def test_both_sides_of_a_review_are_the_builders_spending_and_publishing_adds_none(desk, visit):
    await publish(desk)
    await edit(desk, "front", instructions="Be brief.")
    screen = await (await visit("/publish")).press("Run the scenarios")
    assert "Front (version 2)" in (await screen.press("Publish")).text
    assert await spent(desk) == {"bea": {"real": (6, Decimal("0.012"))}}


@pytest.mark.parametrize("caps", [{"workspace": {"daily_usd": 0.5}}, {"person": {"daily_usd": 0.04}}])
async def test_calls_take_turns_where_a_cap_has_room_for_one_at_a_time(desk, folder):
    assert await failures(desk) == []
    assert await spent(desk) == {"bea": {"real": (3, Decimal("0.006"))}}


@pytest.mark.parametrize("caps", [{"person": {"daily_usd": 0.027}}, {"workspace": {"monthly_usd": 0.027}}])
async def test_a_cap_stops_the_scenarios_and_so_the_publishing(desk, visit, server):
    screen = await (await visit("/publish")).press("Run the scenarios")
    assert "spending limit" in screen.text and "It lifts on" in screen.text
    forged = {"do": "publish", "reviewed": screen.value("reviewed")}
    assert (await (await visit("/publish")).press("Run the scenarios", forged)).status == 409
    assert len(server.requests) == 1 and desk.definitions.of("shop").released == {}


async def test_a_refused_call_costs_nothing_and_an_uncounted_one_is_estimated(desk, visit, server):
    server.script(refuses(401), Answer("Hello.", usage=None))
    assert len(await failures(desk)) == 1
    calls = (await spent(desk))["bea"]
    assert calls["real"] == (1, 0) and calls["estimated"][0] == 2 and 0 < calls["estimated"][1] < 0.01
    assert "(estimated)" in (await visit()).text


@pytest.mark.parametrize("caps", [{"workspace": {"daily_usd": 0}}])
async def test_the_stand_in_is_free_whatever_the_cap(desk, folder):
    await edit(desk, "front", model="offline")
    assert await failures(desk) == []
    assert await spent(desk) == {}


async def test_only_a_builder_can_spend_on_scenarios(desk, folder, server):
    with pytest.raises(Refused):
        await failures(desk, "omar")
    assert server.requests == []


async def test_a_reply_too_long_for_a_turns_budget_is_flagged_beside_its_field(desk, visit):
    await edit(desk, "front", limits={"output_tokens": 8000})
    opened = (await visit("/agents/front")).soup.select_one("#piece-model details[open]")
    assert "cut short or refused" in opened.get_text()
