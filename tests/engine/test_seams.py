"""A new tool source or specialist gets the engine's rules without implementing any of them."""

import asyncio
from dataclasses import replace
from decimal import Decimal

import pytest

from chat_app.desk.conversations import toolset
from chat_app.engine.run import TurnContext
from chat_app.engine.specialist import Answer
from chat_app.engine.steps import Source
from chat_app.engine.tool_source import ToolListing, list_all
from chat_app.models.money import Charge
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.workspace.tools.context import ToolError
from chat_app.workspace.tools.tool import Tool
from tests.support.workspaces import converse, steps_of, write_workspace

MASK_EMAILS = [{"kind": "personal_data", "action": "mask", "at": ["input", "output", "tool_output"]}]
ASK = calls("ask_carrier", question="Where is the parcel of ada@example.com?")


class Parcels:
    def __init__(self):
        self.cancelled = 0

    async def list_tools(self, scope):
        tools = [
            Tool("track", "Track it.", {"type": "object"}, lambda: "With bob@example.com"),
            Tool("cancel", "Cancel it.", {"type": "object"}, self.cancel, writes=True),
            Tool("refund", "Refund it.", {"type": "object"}, self.cancel, writes=True, needs_approval=True),
        ]
        return ToolListing(tools, "You can track parcels.")

    def cancel(self):
        self.cancelled += 1


class Carrier:
    def __init__(self):
        self.questions = []
        self.reply = Answer("In Leeds.")

    async def ask(self, question):
        self.questions.append(question)
        if self.reply is None:
            await asyncio.Event().wait()
        if isinstance(self.reply, ToolError):
            raise self.reply
        return self.reply


@pytest.fixture
def carrier(monkeypatch):
    specialist, init = Carrier(), TurnContext.__init__

    def with_carrier(context, *arguments):
        init(context, *arguments)
        context.config = replace(context.config, specialists={"carrier": specialist})

    monkeypatch.setattr(TurnContext, "__init__", with_carrier)
    return specialist


def shop(tmp_path, carrier=None, link=None, **settings):
    agents = {"front": {"collaborators": [{"agent": "carrier"} | (link or {})]}, "carrier": carrier or {}}
    return write_workspace(tmp_path / "shop", agents, **settings)


async def test_a_new_sources_tools_are_masked_run_once_and_wait_for_approval(desk, tmp_path, monkeypatch):
    parcels = Parcels()
    monkeypatch.setattr(toolset, "list_all", lambda sources, scope: list_all([*sources, parcels], scope))
    folder = write_workspace(tmp_path / "shop", {"front": {"guardrails": MASK_EMAILS}})
    with FakeModel(front=[calls("track"), calls("cancel") + calls("cancel"), calls("refund")]) as model:
        turn = await (await converse(desk, folder, model)).ask("Cancel my parcel.")

    assert "You can track parcels." in model.seen_by("front")
    assert steps_of(turn, "tool", "track")[0].output == "With [email]"
    assert steps_of(turn, "tool", "cancel")[1].error.code == "duplicate_call"
    assert ([card.tool for card in turn.approvals], parcels.cancelled) == (["refund"], 1)


async def test_another_specialist_is_guarded_both_ways_cited_and_paid_for(desk, tmp_path, carrier):
    source = Source("depots.md", "Leeds", "Parcels wait in Leeds.", "carrier")
    charge = Charge((), Decimal("0.02"), "reported")
    carrier.reply = Answer("Write to bob@example.com. It waits in Leeds. [1]", [source], charge)
    folder = shop(tmp_path, {"guardrails": MASK_EMAILS}, {"relay": True})
    with FakeModel(front=[ASK]) as model:
        turn = await (await converse(desk, folder, model)).ask("Where is it?")

    assert carrier.questions[0].text == "Where is the parcel of [email]?"
    assert (turn.answer, turn.sources) == ("Write to [email]. It waits in Leeds. [1]", [source])
    assert steps_of(turn, "agent")[0].totals.cost_usd == Decimal("0.02")


@pytest.mark.parametrize("continues", [True, False])
async def test_another_specialist_gets_history_only_if_it_continues(desk, tmp_path, carrier, continues):
    with FakeModel(front=[ASK, says("Leeds."), ASK, says("Still Leeds.")]) as model:
        chat = await converse(desk, shop(tmp_path, link={"continues": continues}), model)
        await chat.ask("Where is it?")
        await chat.ask("And now?")

    first, second = carrier.questions
    assert (first.conversation_id == second.conversation_id) is continues
    assert [message.text for message in second.earlier] == [first.text, "In Leeds."] * continues


async def test_another_specialists_failure_is_told_to_its_caller(desk, tmp_path, carrier):
    carrier.reply = ToolError("The carrier is down.", "server_failed")
    with FakeModel(front=[ASK, says("Try later.")]) as model:
        turn = await (await converse(desk, shop(tmp_path), model)).ask("Where is it?")

    assert (turn.answer, steps_of(turn, "agent")[0].error.code) == ("Try later.", "server_failed")
    assert "The carrier is down." in model.seen_by("front")


async def test_the_time_limit_ends_another_specialist_that_never_answers(desk, tmp_path, carrier):
    carrier.reply = None
    with FakeModel(front=[ASK]) as model:
        turn = await (await converse(desk, shop(tmp_path, limits={"seconds": 1}), model)).ask("Where is it?")

    assert (turn.status, steps_of(turn, "agent")[0].status) == ("budget_exhausted", "cancelled")
