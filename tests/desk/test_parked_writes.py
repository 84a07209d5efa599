"""Writes around a card that waits for staff while the conversation goes on."""

import pytest

from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.firm import PEOPLE
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
def record(ctx, what):
    ctx.data["ran"] = [*ctx.data.get("ran", []), what]
    return "ok"

@tool(needs_approval=lambda amount: "operator" if amount > 100 else True, local=True)
def pay(ctx: Context, amount: int) -> str:
    """Pay."""
    return record(ctx, amount)

@tool(local=True)
def order(ctx: Context, item: str) -> str:
    """Order."""
    return record(ctx, item)

@tool(writes=True)
def wire() -> str:
    """Wire."""
    raise ConnectionError

@tool(after="pay")
def receipt() -> str:
    """Receipt."""
    return "here"
'''
BIG, SMALL, LAMP = calls("pay", amount=500), calls("pay", amount=5), calls("order", item="lamp")


@pytest.fixture
def bank(desk, tmp_path):
    class Bank:
        async def play(self, *lines):
            """A first message, a second one, and then staff approve the first's card."""
            agents = {"front": {"tools": ["pay", "order", "receipt", "wire"]}}
            self.model = FakeModel(front=lines)
            folder = write_workspace(tmp_path / "bank", agents, TOOLS, people=PEOPLE)
            self.chat = await converse(desk, folder, self.model)
            first = await self.chat.ask("Go")
            await self.chat.ask("Something else")
            [card] = [each for each in first.approvals if each.approver]
            return await desk.decide(desk.person("bank", "olga"), card.id, True)

        async def ran(self):
            return (await desk.threads.read_data(self.chat.person, self.chat.thread))["ran"]

        @property
        def last_read(self):
            return [message.text for message in self.model.requests[-1].messages]

    return Bank()


async def test_a_write_queued_behind_the_card_is_not_also_run_by_a_later_turn(bank):
    await bank.play(BIG + LAMP, BIG + LAMP, says("Waiting."), says("Done."))
    assert await bank.ran() == [500, "lamp"]


async def test_a_write_queued_behind_a_withdrawn_card_goes_with_it(bank):
    await bank.play(SMALL + LAMP + BIG, says("Fine."), says("Done."))
    assert await bank.ran() == [500]


async def test_the_resumed_turn_opens_no_card_that_a_later_turn_has_open(bank):
    done = await bank.play(BIG, SMALL, SMALL, says("Done."))
    assert (done.approvals, steps_of(done, "tool")[-1].error.code) == ([], "already_waiting")


async def test_the_resumed_turn_is_told_what_later_turns_wrote(bank):
    await bank.play(BIG, LAMP, says("Ordered."), says("Done."))
    assert "lamp" in bank.last_read[-1]


async def test_later_turns_learn_of_every_write_and_may_follow_one(bank):
    await bank.play(BIG + LAMP + calls("wire"), says("Fine."), says("Done."), calls("receipt"), says("Here."))
    assert (await bank.chat.ask("A receipt")).task_success
    [news] = [text for text in bank.last_read if "now stand" in text]
    assert "lamp" in news and "outcome unknown" in news
