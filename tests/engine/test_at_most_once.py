import json

import pytest

from chat_app.engine.dispatch import CALL_LIMIT
from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
import asyncio
from decimal import Decimal
from pathlib import Path
from typing import Literal
from pydantic import BaseModel

class Payee(BaseModel):
    name: str
    bank: str = "ours"

def note(text):
    with (Path(__file__).parent / "ran.txt").open("a") as log:
        print(text, file=log)

@tool(writes=True, aliases={"speed": {"fast": ["express"]}})
async def wire(to: Payee, amount: Decimal, speed: Literal["fast", "slow"] = "fast", memo: str | None = None):
    """Wire money."""
    note("wire")
    await asyncio.sleep(0.01)
    raise ConnectionError

@tool(writes=True, says="{item} is ordered.")
def order(item: str) -> str:
    """Order."""
    note(item)
    return "ordered"

@tool(needs_approval=True)
def pay(amount: int) -> str:
    """Pay."""
    note("pay")
    return "paid"

@tool
def look() -> str:
    """Look."""
    return "seen"
'''
WIRE = calls("wire", to={"name": "Kim", "bank": "ours"}, amount=5, speed="fast")


@pytest.fixture
def shop(desk, tmp_path):
    class Shop:
        async def ask(self, guardrails=(), **lines):
            tools = {"tools": ["wire", "order", "pay", "look"]}
            agents = {
                "front": tools | {"collaborators": ["teller", "clerk"], "guardrails": list(guardrails)},
                "teller": tools | {"collaborators": ["clerk"]},
                "clerk": tools,
            }
            self.model = FakeModel(**lines)
            self.chat = await converse(desk, write_workspace(tmp_path / "shop", agents, TOOLS), self.model)
            return await self.chat.ask("Go")

        @property
        def ran(self):
            log = tmp_path / "shop" / "ran.txt"
            return log.read_text().splitlines() if log.exists() else []

    return Shop()


def codes(turn):
    return [step.error and step.error.code for step in steps_of(turn, "tool")]


@pytest.mark.parametrize(
    "again",
    [
        '{"speed": "fast", "amount": 5, "to": {"bank": "ours", "name": "Kim"}}',
        '{ "to":{"name":"\\u004bim"}, "amount":5.00 }',
        '{"to": {"name": "Kim"}, "amount": 5e0, "speed": "Express", "memo": null}',
        '{"to": {"name": "Kim"}, "amount": 5, "speed": null}',
    ],
)
async def test_an_unknown_write_is_not_run_again_however_it_is_spelt(shop, again):
    turn = await shop.ask(front=[WIRE, calls("wire", again), says("Sorry.")])
    assert (codes(turn), shop.ran) == (["tool_failed", "outcome_unknown"], ["wire"])


async def test_a_different_write_still_runs(shop):
    await shop.ask(front=[WIRE, calls("wire", to={"name": "Kim"}, amount=6), says("Sorry.")])
    assert shop.ran == ["wire", "wire"]


async def test_no_agent_repeats_an_unknown_write_and_every_agent_above_it_is_told(shop):
    turn = await shop.ask(
        front=[calls("ask_teller", question="Wire"), calls("ask_clerk", question="Again"), WIRE, says("Hm.")],
        teller=[calls("ask_clerk", question="Wire"), says("All fine.")],
        clerk=[WIRE, says("All fine."), WIRE, says("All fine.")],
    )
    assert (codes(turn), shop.ran) == (["tool_failed", "outcome_unknown", "outcome_unknown"], ["wire"])
    for agent in ("front", "teller"):
        second = [request for request in shop.model.requests if request.agent == agent][1]
        [change] = json.loads(second.messages[-1].text)["changes"]
        assert (change["tool"], "outcome unknown" in change["outcome"]) == ("wire", True)


async def test_specialists_side_by_side_do_not_both_make_an_unknown_write(shop):
    both = calls("ask_teller", question="Wire") + calls("ask_clerk", question="Send")
    await shop.ask(front=[both, says("Hm.")], teller=[WIRE, says("No.")], clerk=[WIRE, says("No.")])
    assert shop.ran == ["wire"]


async def test_identical_writes_in_one_reply_run_once(shop):
    tea = calls("order", item="tea")
    turn = await shop.ask(front=[tea + tea + calls("order", item="jam") + tea, tea, says("Done.")])
    assert codes(turn) == [None, "duplicate_call", None, "duplicate_call", None]
    assert (shop.ran, turn.task_success) == (["tea", "jam", "tea"], True)
    assert sum("identical call" in message.text for message in shop.model.requests[-1].messages) == 2


async def test_identical_reads_in_one_reply_all_run(shop):
    assert codes(await shop.ask(front=[calls("look") + calls("look"), says("Done.")])) == [None, None]


async def test_identical_writes_in_one_reply_open_one_card(shop):
    waiting = await shop.ask(front=[calls("pay", amount=5) + calls("pay", amount=5.0), says("Paid.")])
    assert len(waiting.approvals) == 1
    assert ((await shop.chat.decide(waiting)).answer, shop.ran) == ("Paid.", ["pay"])


async def test_one_question_sent_twice_in_a_reply_writes_once(shop):
    ask, tea = calls("ask_clerk", question="Tea"), calls("order", item="tea")
    turn = await shop.ask(front=[ask + ask, says("Done.")], clerk=[tea, tea, says("Done."), says("Done.")])
    assert (codes(turn), shop.ran) == ([None, "duplicate_call"], ["tea"])


async def test_each_call_past_the_limit_gets_an_error_and_the_turn_is_no_success(shop):
    reply = calls("look")
    for _ in range(CALL_LIMIT + 5):
        reply += calls("look")
    turn = await shop.ask(front=[reply + calls("order", item="tea"), says("Done.")])
    results = [json.loads(m.text) for m in shop.model.requests[-1].messages if m.role == "tool"]
    assert [r.get("error", {}).get("code") for r in results] == [None] * CALL_LIMIT + ["too_many_calls"] * 7
    assert (codes(turn)[CALL_LIMIT:], turn.task_success, shop.ran) == (["too_many_calls"] * 2, False, [])


async def test_a_turn_that_fails_after_a_write_says_what_was_done_and_its_agent_knows(shop):
    turn = await shop.ask(
        front=[calls("ask_clerk", question="Tea"), says("")], clerk=[calls("order", item="tea"), says("")]
    )
    assert (turn.status, turn.answer.splitlines()[0]) == ("failed", "tea is ordered.")
    assert json.loads(shop.model.requests[-1].messages[-1].text)["changes"][0]["outcome"] == "done"


async def test_a_blocked_answer_says_that_a_write_was_done_but_not_its_result(shop):
    blocks = [{"kind": "blocked_terms", "at": "output", "terms": ["heron"]}]
    turn = await shop.ask(blocks, front=[calls("order", item="tea"), says("Heron tea.")])
    assert (turn.status, turn.answer.splitlines()[0]) == ("blocked", "This was done: order")
