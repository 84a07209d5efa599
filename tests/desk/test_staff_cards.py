"""A card for staff stays open while the customer goes on talking."""

import json

import pytest

from chat_app.desk.access import OWNER
from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.store import approvals
from tests.support.command import frontdesk
from tests.support.firm import PEOPLE
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
@tool(needs_approval=lambda amount: "operator" if amount > 100 else True, local=True)
def pay(ctx: Context, amount: int) -> list:
    """Pay."""
    ctx.data["paid"] = [*ctx.data.get("paid", []), amount]
    ctx.state.setdefault("log", []).append(amount)
    return ctx.state["log"]

@tool
def log(ctx: Context) -> list:
    """Log."""
    ctx.state.setdefault("log", []).append("read")
    return ctx.state["log"]
'''
BIG, SMALL = calls("pay", amount=500), calls("pay", amount=5)


@pytest.fixture
def bank(desk, tmp_path):
    class Bank:
        async def open(self, person=None, **lines):
            tools = {"tools": ["pay", "log"]}
            link = {"agent": "teller", "continues": True}
            agents = {"front": tools | {"hand_off": True, "collaborators": [link]}, "teller": tools}
            folder = write_workspace(tmp_path / "bank", agents, TOOLS, people=PEOPLE)
            self.model = FakeModel(**lines)
            self.chat = await converse(desk, folder, self.model, person)
            self.olga = desk.person("bank", "olga")
            return await self.chat.ask("Pay it")

        async def approve(self, turn):
            return await desk.decide(self.olga, next(a.id for a in turn.approvals if a.approver), True)

        async def paid(self):
            return (await desk.threads.read_data(self.chat.person, self.chat.thread)).get("paid", [])

        async def turns(self):
            return await desk.threads.read_turns(self.chat.person, self.chat.thread)

    return Bank()


def assert_every_call_is_answered_at_once(request):
    for index, message in enumerate(request.messages):
        following = request.messages[index + 1 : index + 1 + len(message.calls)]
        assert [each.call_id for each in following] == [call.id for call in message.calls]


async def test_it_survives_thanks_and_its_result_reaches_the_person_and_the_agents(bank, desk):
    ask = calls("ask_teller", question="Pay")
    waiting = await bank.open(
        front=[ask, says("Welcome."), says("It is paid."), ask, says("Yes.")],
        teller=[BIG, says("Paid."), says("Already done.")],
    )
    assert (await bank.chat.ask("Thanks!")).answer == "Welcome."
    assert "waiting_for_approval" in bank.model.seen_by("front")
    assert len(await desk.approvals.requests_for(bank.olga, "bank")) == 1

    done = await bank.approve(waiting)
    assert (done.id, done.answer, done.task_success) == (waiting.id, "It is paid.", True)
    notice = await bank.chat.until(lambda turn: turn.is_notice)
    assert (notice.number, notice.answer.endswith("It is paid."), await bank.paid()) == (3, True, [500])

    await bank.chat.ask("Did it go through?")
    front, teller = (bank.model.requests[index] for index in (-1, -2))
    assert all(any('"outcome": "done"' in m.text for m in each.messages) for each in (front, teller))
    assert "Thanks!" in [message.text for message in front.messages]
    for request in bank.model.requests:
        assert_every_call_is_answered_at_once(request)


async def test_asking_again_opens_no_second_card(bank):
    waiting = await bank.open(front=[BIG, BIG, says("Still waiting."), says("Paid."), BIG])
    again = await bank.chat.ask("Pay it, I said")
    assert (again.approvals, steps_of(again, "tool")[0].error.code) == ([], "already_waiting")
    await bank.approve(waiting)
    assert (await bank.chat.ask("And once more")).status == "waiting"


async def test_the_persons_own_card_beside_it_is_withdrawn(bank):
    waiting = await bank.open(front=[BIG + SMALL, says("Welcome."), says("Half.")])
    await bank.chat.ask("Thanks!")
    with pytest.raises(Refused, match="withdrawn"):
        await bank.chat.decide(waiting, index=1)
    assert ((await bank.approve(waiting)).answer, await bank.paid()) == ("Half.", [500])


async def test_it_can_be_settled_while_a_later_turn_waits_and_they_share_their_state(bank):
    first = await bank.open(
        front=[BIG, calls("log") + SMALL, says("Big paid."), says("Small paid."), says("Bye.")]
    )
    second = await bank.chat.ask("And a small one")
    await bank.approve(first)
    done = await bank.chat.decide(second)
    assert (done.answer, steps_of(done, "tool")[-1].output) == ("Small paid.", ["read", 500, 5])
    await bank.chat.ask("Goodbye")
    assert "Big paid." in "".join(message.text for message in bank.model.requests[-1].messages)
    assert_every_call_is_answered_at_once(bank.model.requests[-1])


async def test_two_of_them_are_settled_one_by_one_with_one_notice(bank):
    waiting = await bank.open(front=[BIG + calls("pay", amount=600), says("Welcome."), says("Both.")])
    await bank.chat.ask("Thanks!")
    assert (await bank.approve(await bank.approve(waiting))).answer == "Both."
    assert [turn.is_notice for turn in await bank.turns()] == [False, False, True]


async def test_it_stays_open_through_a_hand_off(bank, desk):
    waiting = await bank.open(front=[BIG, calls("hand_off", reason="Impatient"), says("Paid.")])
    await bank.chat.ask("A human")
    assert (await bank.approve(waiting)).answer == "Paid."
    assert (await desk.hand_offs.current(bank.chat.person, bank.chat.thread)).state == "waiting"


@pytest.mark.parametrize("code", ["expired", "taken_back"])
async def test_it_can_expire_or_be_withdrawn_without_touching_a_later_card(bank, desk, code):
    first = await bank.open(front=[BIG, SMALL, says("Small paid.")])
    second, [card] = await bank.chat.ask("And a small one"), first.approvals
    if code == "expired":
        overdue = approvals.approvals.update().filter_by(id=card.id).values(expires_at=0)
        await desk.db.write(lambda connection: connection.execute(overdue))
        await desk.jobs.run_once()
    else:
        await desk.approvals.withdraw(bank.chat.person, card.id)
    ended, _, notice = await bank.turns()
    assert (ended.error.code, "was not taken" in notice.answer) == (code, True)
    with pytest.raises(Refused):
        await bank.approve(first)
    assert ((await bank.chat.decide(second)).answer, await bank.paid()) == ("Small paid.", [5])


@pytest.mark.parametrize("asker", ["omar", "root"])
async def test_nobody_decides_their_own_request(bank, desk, asker):
    waiting = await bank.open(asker, front=[BIG, says("Paid.")])
    assert await desk.approvals.requests_for(bank.chat.person, "bank") == []
    with pytest.raises(Refused, match="your own request"):
        await bank.chat.decide(waiting)
    assert (await bank.approve(waiting)).task_success


async def test_the_command_settles_it_in_another_process(firm):
    async with Desk.open(mode=Mode(local=True)) as desk:
        chat = await converse(desk, firm())
        [card] = (await chat.ask("A refund")).approvals
        await chat.ask("Thanks!")
    done = frontdesk("decide", card.id, "approve", "--json")
    assert json.loads(done.stdout)["task_success"], done.stderr
    async with Desk.open(mode=Mode(local=True)) as desk:
        await desk.open_workspace("firm")
        assert (await desk.threads.read_turns(OWNER, chat.thread))[-1].is_notice


async def test_a_refund_approved_at_the_cap_is_reported_as_done(desk, firm):
    chat = await converse(desk, firm(caps={"person": {"daily_usd": 0.05}}))
    [card] = (await chat.ask("A refund")).approvals
    while (await chat.ask("Hello")).status == "completed":
        pass
    done = await desk.decide(desk.person("firm", "olga"), card.id, True)
    assert (done.error.code, done.answer.splitlines()[0]) == ("spending_cap", "Invoice 88 was refunded.")


def withdraws(request=1):
    return calls("withdraw_approval_request", request=request)


def offers_withdrawal(request):
    return any(tool.name == "withdraw_approval_request" for tool in request.tools)


@pytest.mark.parametrize("amount", [600, 500])
async def test_a_correction_in_words_replaces_the_card(bank, desk, amount):
    waiting = await bank.open(front=[BIG, withdraws() + calls("pay", amount=amount), says("Paid.")])

    corrected = await bank.chat.ask("Sorry, I meant another")

    old, new = await bank.turns()
    assert (old.status, old.error.code, old.approvals) == ("cancelled", "withdrawn", [])
    assert [card.input for card in new.approvals] == [{"amount": amount}]
    with pytest.raises(Refused, match="withdrawn"):
        await bank.approve(waiting)
    assert (await bank.approve(corrected)).task_success and await bank.paid() == [amount]
    assert [offers_withdrawal(request) for request in bank.model.requests] == [False, True, False]


async def test_a_second_request_keeps_both_and_either_can_be_dropped(bank):
    first = await bank.open(
        front=[BIG, calls("pay", amount=600), withdraws(7), withdraws(2), says("Dropped."), says("Paid.")]
    )
    await bank.chat.ask("And 600 too")
    assert [len(turn.approvals) for turn in await bank.turns()] == [1, 1]

    dropped = await bank.chat.ask("Never mind the 600")

    assert [step.error and step.error.code for step in steps_of(dropped, "tool")] == ["invalid_request", None]
    assert [len(turn.approvals) for turn in await bank.turns()] == [1, 0, 0]
    await bank.approve(first)
    assert await bank.paid() == [500]


async def test_one_of_a_turns_two_cards_is_withdrawn_and_the_other_still_runs(bank):
    await bank.open(front=[BIG + calls("pay", amount=600), withdraws(1), says("Dropped."), says("Paid.")])

    await bank.chat.ask("Not the 500")

    waiting = (await bank.turns())[0]
    assert [card.input for card in waiting.approvals] == [{"amount": 600}]
    assert (await bank.approve(waiting)).status == "completed" and await bank.paid() == [600]


@pytest.mark.parametrize("by", ["front", "teller"])
async def test_either_agent_can_withdraw_and_the_other_is_told(bank, by):
    ask = calls("ask_teller", question="Pay")
    lines = {"front": [ask, ask, says("Dropped.")], "teller": [BIG, says("Dropped.")]}
    lines[by].insert(1, withdraws())
    await bank.open(**lines)

    await bank.chat.ask("Never mind")

    assert not any(turn.approvals for turn in await bank.turns())
    assert "This request was withdrawn" in bank.model.seen_by("teller" if by == "front" else "front")


async def test_a_withdrawal_holds_even_if_the_turn_then_fails(bank):
    await bank.open(front=[BIG, withdraws()])

    assert (await bank.chat.ask("Never mind")).status == "failed"

    assert not any(turn.approvals for turn in await bank.turns())
