import asyncio
from decimal import Decimal

import pytest

from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.desk.spending import limits
from chat_app.store import spending
from chat_app.store import threads as stored
from tests.support.model_server import MODEL, Answer, ModelServer
from tests.support.workspaces import converse, write_workspace

PEOPLE = {"ada": {"name": "Ada"}, "bob": {"name": "Bob"}}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Each answer costs exactly a cent."""
    with ModelServer(Answer("Hi.", usage=(10, 100, 0), delay=0.05)) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        agents = {"clerk": {"limits": {"output_tokens": 100}}}
        priced = {"model": MODEL, "prices": {MODEL: {"input": 0, "output": 100}}, "people": PEOPLE}
        yield lambda **settings: write_workspace(tmp_path / "shop", agents, **priced, **settings)


@pytest.mark.parametrize("period", ["daily_usd", "monthly_usd"])
async def test_a_cap_holds_under_parallel_turns_in_two_processes(desk, shop, period):
    folder = shop(caps={"workspace": {period: "0.03"}})
    async with Desk.open(mode=Mode(local=True)) as other:
        chats = [
            await converse(each, folder, person=who) for each in (desk, other) for who in ["ada", "bob"] * 2
        ]
        turns = await asyncio.gather(*(chat.ask("Hi") for chat in chats))

    assert sum(turn.totals.cost_usd for turn in turns) == Decimal("0.03")
    refused = [turn for turn in turns if turn.status == "budget_exhausted"]
    assert len(refused) == 5
    assert "It lifts on" in refused[0].answer


async def test_a_cap_is_as_exact_once_its_charges_are_in_running_totals(desk, shop, monkeypatch):
    monkeypatch.setattr(limits, "_MOST_UNTALLIED", 0)
    folder = shop(caps={"workspace": {"monthly_usd": "0.03"}})
    statuses = [(await (await converse(desk, folder)).ask("Hi")).status for _ in range(4)]

    assert statuses == ["completed"] * 3 + ["budget_exhausted"]
    assert (await desk.db.read(spending.standing, spending.Spenders("shop"), 0)).untallied == 1


async def test_a_persons_cap_is_their_own_and_deleting_a_conversation_does_not_lift_it(desk, shop):
    folder = shop(caps={"person": {"daily_usd": "0.01"}})
    chat = await converse(desk, folder)
    await chat.ask("Hi")
    await desk.threads.delete(chat.person, chat.thread)
    statuses = [(await (await converse(desk, folder, person=who)).ask("Hi")).status for who in PEOPLE]
    assert statuses == ["budget_exhausted", "completed"]


async def test_the_rate_limit_holds_under_parallel_turns_and_says_when_it_lifts(desk, shop):
    folder = shop(caps={"messages_per_minute": 2})
    chats = [await converse(desk, folder) for _ in range(5)]
    results = await asyncio.gather(*(chat.ask("Hi") for chat in chats), return_exceptions=True)
    refusals = [each for each in results if isinstance(each, Refused)]
    assert len(refusals) == 3
    assert 0 < refusals[0].values["seconds"] <= 60


async def test_conversations_are_kept_only_as_long_as_the_workspace_says(desk, shop):
    folder = shop(keep_days=30)
    old, new = await converse(desk, folder), await converse(desk, folder)
    for chat in (old, new):
        await chat.ask("Hi")
    await desk.db.write(stored.change, old.thread, updated_at=1.0)
    await desk.jobs.run_once()
    assert [thread.id for thread in await desk.threads.list_own(old.person)] == [new.thread]
