import asyncio

import pytest

from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
from pathlib import Path

def note(text):
    with (Path(__file__).parent / "ran.txt").open("a") as log:
        print(text, file=log)

@tool(
    needs_approval=lambda ctx, amount: "operator" if amount > 100 else amount > 1,
    preview=lambda ctx, amount: f"Pay {amount} for {ctx.user.name}",
)
def pay(ctx: Context, amount: int) -> str:
    """Pay."""
    note(f"pay {amount} as {ctx.user.id}")
    return "paid"

@tool(after="pay")
def thank() -> str:
    """Thank."""
    note("thank")
    return "thanked"

@tool
def look() -> str:
    """Look."""
    note("look")
    return "seen"
'''
PEOPLE = {"ada": {"name": "Ada"}, "bob": {"name": "Bob"}, "olga": {"name": "Olga", "role": "operator"}}


@pytest.fixture
def bank(desk, tmp_path):
    class Bank:
        folder = tmp_path / "bank"

        async def ask(self, reply, **settings):
            agents = {"front": {"collaborators": ["teller"]}, "teller": {"tools": ["pay", "look", "thank"]}}
            write_workspace(self.folder, agents, TOOLS, people=PEOPLE, **settings)
            self.model = FakeModel(
                front=[calls("ask_teller", question="Pay"), says("Settled.").but(repeats=True)],
                teller=[reply, says("Over.")],
            )
            self.chat = await converse(desk, self.folder, self.model)
            return await self.chat.ask("Pay it")

        @property
        def ran(self):
            log = self.folder / "ran.txt"
            return log.read_text().splitlines() if log.exists() else []

    return Bank()


async def test_a_specialists_card_surfaces_and_approving_runs_exactly_that_call(bank):
    waiting = await bank.ask(calls("pay", amount=5) + calls("look"))
    assert (waiting.status, waiting.task_success, bank.ran) == ("waiting", False, ["look"])
    [card] = waiting.approvals
    assert (card.agent, card.tool, card.input, card.preview) == (
        "teller",
        "pay",
        {"amount": 5},
        "Pay 5 for Ada",
    )

    done = await bank.chat.decide(waiting)
    assert (done.id, done.answer, done.task_success, done.approvals) == (waiting.id, "Settled.", True, [])
    assert bank.ran == ["look", "pay 5 as ada"]
    assert done.totals.model_calls == len(bank.model.requests) == 4


@pytest.mark.parametrize(("approve", "ran"), [(True, ["pay 5 as ada", "thank"]), (False, [])])
async def test_a_call_that_comes_after_a_waiting_one_waits_with_it(bank, approve, ran):
    waiting = await bank.ask(calls("pay", amount=5) + calls("thank"))
    assert (len(waiting.approvals), bank.ran) == (1, [])
    assert (await bank.chat.decide(waiting, approve)).task_success == approve
    assert bank.ran == ran


async def test_a_write_keeps_its_place_behind_one_that_waits(bank):
    waiting = await bank.ask(calls("pay", amount=5) + calls("pay", amount=1) + calls("look"))
    assert (len(waiting.approvals), bank.ran) == (1, ["look"])
    await bank.chat.decide(waiting)
    assert bank.ran == ["look", "pay 5 as ada", "pay 1 as ada"]


async def test_a_call_that_needs_no_approval_just_runs(bank):
    assert (await bank.ask(calls("pay", amount=1))).task_success


async def test_each_card_is_settled_at_once_and_the_turn_waits_for_the_last(bank):
    waiting = await bank.ask(calls("pay", amount=5) + calls("pay", amount=6))
    half = await bank.chat.decide(waiting, index=1)
    assert (half.status, [card.input for card in half.approvals]) == ("waiting", [{"amount": 5}])
    assert bank.ran == ["pay 6 as ada"]

    done = await bank.chat.decide(half, approve=False, reason="Too much")
    assert (done.status, done.task_success, bank.ran) == ("completed", False, ["pay 6 as ada"])
    assert steps_of(done, "tool")[0].error.code == "rejected"
    assert "Too much" in bank.model.seen_by("teller")


async def test_of_many_clicks_in_many_processes_one_counts(bank, desk):
    waiting = await bank.ask(calls("pay", amount=5))
    async with Desk.open(mode=Mode(local=True)) as other:
        await other.add_workspace(bank.folder)
        other.dry_runs.update(desk.dry_runs)
        clicks = [each.decide(bank.chat.person, waiting.approvals[0].id, True) for each in (desk, other) * 4]
        results = await asyncio.gather(*clicks, return_exceptions=True)

    assert sorted(type(each).__name__ for each in results) == ["Refused"] * 7 + ["Turn"]
    assert bank.ran == ["pay 5 as ada"]


async def test_two_cards_decided_at_the_same_moment_both_run(bank):
    waiting = await bank.ask(calls("pay", amount=5) + calls("pay", amount=6))
    turns = await asyncio.gather(bank.chat.decide(waiting), bank.chat.decide(waiting, index=1))
    assert sorted(turn.status for turn in turns) == ["completed", "waiting"]
    assert sorted(bank.ran) == ["pay 5 as ada", "pay 6 as ada"]


@pytest.mark.parametrize("words", ["yes", "Yes, please go ahead!", "Sí, dale", "好的，确认", "OK"])
async def test_a_typed_yes_approves_nothing_and_the_card_stays(bank, words):
    waiting = await bank.ask(calls("pay", amount=5))
    pointer = await bank.chat.ask(words)
    assert (pointer.status, pointer.approvals, bank.ran) == ("waiting", waiting.approvals, [])
    assert "card" in pointer.answer
    assert (await bank.chat.decide(waiting)).task_success


@pytest.mark.parametrize("words", ["What time is it?", "yes but make it 7", "no", "不好"])
async def test_moving_on_withdraws_the_card(bank, desk, words):
    waiting = await bank.ask(calls("pay", amount=5))
    assert (await bank.chat.ask(words)).status == "completed"
    with pytest.raises(Refused, match="withdrawn"):
        await bank.chat.decide(waiting)
    first, _ = await desk.threads.read_turns(bank.chat.person, bank.chat.thread)
    assert (first.status, first.approvals, bank.ran) == ("cancelled", [], [])
    assert [message.role for message in bank.model.requests[-1].messages[:3]] == ["user", "assistant", "tool"]


@pytest.mark.parametrize("swept", [True, False])
async def test_a_card_expires(bank, desk, swept):
    waiting = await bank.ask(calls("pay", amount=5), approval_hours=1e-9)
    if swept:
        await desk.jobs.run_once()
    with pytest.raises(Refused, match="expired"):
        await bank.chat.decide(waiting)
    assert (await bank.chat.until(lambda turn: True)).error.code == "expired"
    assert bank.ran == []


@pytest.mark.parametrize(("amount", "shown"), [(5, {"amount": 5}), (500, {})])
async def test_a_role_that_sees_no_arguments_sees_only_those_that_it_must_approve(bank, amount, shown):
    waiting = await bank.ask(calls("pay", amount=amount), sees={"user": "steps"})
    assert [turn.approvals[0].input for turn in (waiting, await bank.chat.ask("yes"))] == [shown] * 2


async def test_only_the_person_who_asked_decides_their_card(bank, desk):
    [card] = (await bank.ask(calls("pay", amount=5))).approvals
    for other in ("bob", "olga"):
        with pytest.raises(Refused, match="no approval"):
            await desk.decide(desk.person("bank", other), card.id, True)


async def test_a_roles_card_goes_to_its_inbox_and_runs_as_the_person_who_asked(bank, desk):
    waiting = await bank.ask(calls("pay", amount=500))
    olga = desk.person("bank", "olga")
    with pytest.raises(Refused, match="operator"):
        await bank.chat.decide(waiting)
    assert await desk.approvals.requests_for(bank.chat.person, "bank") == []

    [request] = await desk.approvals.requests_for(olga, "bank")
    await desk.decide(olga, request.approval.id, True)
    assert (request.asked_by.name, bank.ran) == ("Ada", ["pay 500 as ada"])
    assert await desk.approvals.requests_for(olga, "bank") == []
