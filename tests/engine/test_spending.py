import asyncio
from decimal import Decimal

import pytest

from chat_app.engine.steps import walk
from chat_app.models.money import Usage
from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
@tool
def ping() -> str:
    """Ping."""
    return "pong"
'''
FOREVER = calls("ping").but(repeats=True)
THREE = calls("ask_a", question="?") + calls("ask_b", question="?") + calls("ask_c", question="?")


@pytest.fixture
def team(desk, tmp_path):
    async def start(model, agent=None, **limits):
        worker = {"tools": ["ping"], "limits": {"decisions": 3, "output_tokens": 1000}}
        agents = {"front": {"collaborators": ["a", "b", "c"], "limits": {"output_tokens": 100}}}
        folder = write_workspace(
            tmp_path / "team", agents | dict.fromkeys("abc", worker), TOOLS, limits=limits
        )
        model.simulated_as = None
        return await converse(desk, folder, model, agent=agent)

    return start


async def test_a_specialist_out_of_decisions_tells_its_caller_and_the_turn_goes_on(team):
    model = FakeModel(front=[calls("ask_a", question="?"), says("Sorry.")], a=[FOREVER])
    turn = await (await team(model)).ask("Go")
    assert (turn.status, turn.answer, turn.task_success) == ("completed", "Sorry.", False)
    assert steps_of(turn, "agent")[0].error.code == "budget_exhausted"
    assert len(model.requests_of("a")) == 3


async def test_the_entry_agent_out_of_decisions_ends_the_turn_and_the_next_starts_afresh(team):
    chat = await team(FakeModel(a=[FOREVER]), agent="a")
    for turn in (await chat.ask("Go"), await chat.ask("Again")):
        assert (turn.status, turn.totals.model_calls) == ("budget_exhausted", 3)


async def test_the_trees_calls_are_counted_together(team):
    model = FakeModel(front=[THREE], a=[FOREVER], b=[FOREVER], c=[FOREVER])
    turn = await (await team(model, model_calls=5)).ask("Go")
    assert (turn.status, len(model.requests)) == ("budget_exhausted", 5)
    assert all(step.status != "running" for step in walk(turn.steps))


async def test_parallel_specialists_cannot_overshoot_together(team):
    dear = [says("Long.").but(usage=Usage(50, 1000))]
    model = FakeModel(front=[THREE], a=dear, b=dear, c=dear)
    turn = await (await team(model, cost_usd="0.04")).ask("Go")
    assert turn.status == "budget_exhausted"
    assert Decimal("0.03") < turn.totals.cost_usd <= Decimal("0.04")


async def test_a_call_that_cannot_reserve_waits_for_its_siblings_to_settle(team):
    cheap = [says("Short.").but(usage=Usage(50, 5))]
    with FakeModel(front=[THREE, says("All.")], a=cheap, b=cheap, c=cheap) as model:
        turn = await (await team(model, cost_usd="0.02")).ask("Go")
    assert turn.task_success


async def test_running_out_of_time_ends_the_tree_and_still_costs_what_was_used(team):
    model = FakeModel(a=[says("Half an ans").but(wait=asyncio.Event().wait)])
    turn = await (await team(model, agent="a", seconds=1.5)).ask("Go")
    assert (turn.status, turn.steps[0].status) == ("budget_exhausted", "cancelled")
    assert turn.totals.cost_basis == "estimated"
    assert turn.totals.cost_usd > 0


async def test_the_parts_add_up_exactly(team):
    with FakeModel(
        front=[calls("ask_a", question="?").but(usage=Usage(101, 7)), says("Ok.").but(usage=Usage(203, 3))],
        a=[says("Yes.").but(usage=Usage(53, 11, cached_tokens=20))],
    ) as model:
        turn = await (await team(model)).ask("Go")

    assert turn.to_json()["totals"] == {
        "model_calls": 3,
        "tool_calls": 0,
        "consultations": 1,
        "input_tokens": 357,
        "cached_tokens": 20,
        "output_tokens": 21,
        "cost_usd": "0.001386",
        "cost_basis": "computed",
    }
    assert sum(step.totals.cost_usd for step in turn.steps) == turn.totals.cost_usd


async def test_an_unknown_price_is_never_zero(team):
    model = FakeModel(front=[says("Hi.").but(usage=Usage(10, 2))])
    model.prices = None
    totals = (await (await team(model)).ask("Go")).totals
    assert (totals.cost_usd, totals.cost_basis, totals.input_tokens) == (None, "unpriced", 10)
