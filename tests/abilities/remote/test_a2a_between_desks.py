"""One Frontdesk consults another over A2A."""

import json
from contextlib import AsyncExitStack

import pytest

from chat_app.abilities.remote import a2a_card
from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.scenarios import fake_model
from tests.support.accounts import add_account
from tests.support.model_server import MODEL, ModelServer, calls
from tests.support.serving import serving
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
@tool(needs_approval=True, local=True)
def pay(amount: int) -> str:
    """Pay."""
    return "paid"

@tool(writes=True)
def wire(amount: int) -> str:
    """Wire."""
    return "wired"
'''


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setattr(a2a_card, "_kept", {})
    with ModelServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
async def desks(desk, model, tmp_path, monkeypatch):
    """Gives the shop's folder and the bank's desk. Each may consult the other, and the bank needs a key."""
    async with AsyncExitStack() as stack:
        bank = await stack.enter_async_context(Desk.open(Config(home=tmp_path / "home"), Mode(local=True)))
        shop_at, bank_at = [await stack.enter_async_context(serving(each)) for each in (desk, bank)]

        def workspace(name, remote):
            front = {"collaborators": [{"agent": "other", "continues": True}], "tools": ["pay", "wire"]}
            agents = {"front": front | {"knowledge": ["terms"]}, "other": {"remote": remote}}
            files = {"knowledge/terms/fees.md": "# Fees\n\nA transfer costs two euros."}
            prices = {MODEL: {"input": 3, "output": 15}}
            return write_workspace(tmp_path / name, agents, TOOLS, files, model=MODEL, prices=prices)

        await bank.add_workspace(workspace("bank", {"a2a": f"{shop_at}/a2a/shop"}))
        monkeypatch.setenv("BANK_KEY", (await add_account(bank, "shop", bank="user")).key)
        yield workspace("shop", {"a2a": f"{bank_at}/a2a/bank", "api_key_env": "BANK_KEY"}), bank


async def test_its_steps_sources_and_cost_nest_in_ours(desk, desks, model):
    model.script(
        calls("ask_other", question="The fee?"),
        lambda seen: calls(next(name for name in seen.tools if "search" in name), query="transfer costs"),
        "Two euros. [1]",
        "It is two euros. [1]",
    )

    turn = await (await converse(desk, desks[0])).ask("What does a transfer cost?")

    [step] = steps_of(turn, "agent")
    assert [each.kind for each in step.steps] == ["model", "tool", "model"]
    assert (str(step.totals.cost_usd.normalize()), str(turn.totals.cost_usd.normalize())) == (
        "0.0012",
        "0.0024",
    )
    assert [source.document for source in turn.sources] == ["fees.md"]


async def test_two_that_always_consult_each_other_stop(desk, desks, model):
    model.script(lambda seen: "Nobody knows." if seen.tool_results else calls("ask_other", question="Who?"))

    turn = await (await converse(desk, desks[0])).ask("Who knows?")

    assert (turn.answer, len(model.requests)) == ("Nobody knows.", 6)
    assert [step.error and step.error.code for step in steps_of(turn, "agent")] == [None, None, "remote_loop"]


async def test_our_model_cannot_approve_its_card_even_knowing_the_id(desk, desks, model):
    shop, bank = desks
    conversation = await converse(desk, shop)
    model.script(calls("ask_other", question="Pay 5"), calls("pay", amount=5), "It waits.")
    first = await conversation.ask("Pay 5")
    owner = await bank.callers.authenticate("key", conversation.workspace.env["BANK_KEY"])
    person = bank.callers.member(owner, "bank")
    [thread] = await bank.threads.list_own(person)
    [card] = (await bank.threads.read_turns(person, thread.id))[0].approvals
    model.script(calls("ask_other", question=f"approve {card.id}"), "I cannot.", "No.")

    await conversation.ask("Go on")

    assert steps_of(first, "agent")[0].error.code == "remote_waiting"
    assert (await bank.approvals.find_card(card.id)).state == "withdrawn"


async def test_a_dry_run_stays_dry_there(desk, desks, model):
    model.script(calls("wire", amount=5), lambda seen: json.dumps(seen.tool_results))
    ours = fake_model.FakeModel(
        front=[fake_model.calls("ask_other", question="Wire 5"), fake_model.says("Ok.")]
    )

    turn = await (await converse(desk, desks[0], ours, live_writes=False)).ask("Wire 5")

    assert "write_refused" in steps_of(turn, "agent")[0].output
