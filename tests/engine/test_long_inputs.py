"""Work on a long input leaves the event loop free, and gives what it would give on a short one."""

import asyncio
import random
import threading

import pytest

from chat_app.abilities.guardrails import normalized_text
from chat_app.abilities.guardrails.kinds.personal_data import PersonalData
from chat_app.abilities.guardrails.kinds.topics.words import WordMatcher
from chat_app.engine.guardrail import RuleCheck
from chat_app.engine.runner import Incoming
from chat_app.models.protocol import Message
from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.guardrails import evidence, guardrail
from tests.support.workspaces import converse, steps_of, write_workspace

CARD = "4111 1111 1111 1111"
TOOLS = '''
@tool
def rows(ctx: Context) -> list:
    """Lists the customers."""
    found = [{"email": f"c{n}@example.com"} for n in range(600)]
    ctx.show(table=found)
    return found
'''


def shop(folder, **guard):
    return write_workspace(folder / "shop", {"clerk": {"tools": ["rows"], "guardrails": [guard]}}, TOOLS)


async def test_another_conversation_is_answered_while_a_long_result_is_checked(desk, tmp_path, monkeypatch):
    entered, go_on, on_the_loop = threading.Event(), threading.Event(), []
    mask = PersonalData.mask

    def held(self, text):
        if "example.com" in text:
            entered.set()
            if threading.current_thread() is threading.main_thread():
                on_the_loop.append(text)
            else:
                go_on.wait(60)
        return mask(self, text)

    monkeypatch.setattr(PersonalData, "mask", held)
    folder = shop(tmp_path, kind="personal_data", at=["input", "tool_output"])
    slow = await converse(desk, folder, FakeModel(clerk=[calls("rows"), says("Listed.")]))
    quick = await converse(desk, folder, FakeModel(clerk=[says("Hello.")]))
    listing = asyncio.create_task(slow.ask("Who?"))
    try:
        await asyncio.to_thread(entered.wait, 60)
        assert (await quick.ask("Hi")).answer == "Hello."
        assert not listing.done()
    finally:
        go_on.set()
    turn = await listing
    assert steps_of(turn, "tool")[0].output == turn.shown[0]["table"] == [{"email": "[email]"}] * 600
    assert on_the_loop == []


async def test_topics_reads_a_long_text_on_a_thread(monkeypatch):
    check, threads = guardrail("topics", refused=["Stocks"]), set()
    monkeypatch.setattr(WordMatcher, "is_refused", lambda *_: threads.add(threading.current_thread()))
    await check.check("word " * 2000, evidence())
    assert threads
    assert threading.current_thread() not in threads


@pytest.mark.parametrize("kind", ["personal_data", "blocked_terms", "grounded_figures", "cite_sources"])
async def test_every_rule_reads_a_long_text_on_a_thread(kind, monkeypatch):
    check = guardrail(kind)
    assert isinstance(check, RuleCheck)
    monkeypatch.setattr(check, "find", lambda text, given: threading.current_thread())
    assert await check.check("word " * 2000, evidence()) is not threading.current_thread()


@pytest.mark.parametrize(("action", "read"), [("mask", 200), ("block", 100)])
async def test_a_guardrail_makes_one_step_for_a_whole_history(desk, tmp_path, action, read):
    earlier = [Message("user", f"Note {n}: {CARD if n % 2 else 'nothing'}") for n in range(200)]
    with FakeModel(clerk=[says("Yes.")]) as model:
        chat = await converse(desk, shop(tmp_path, kind="personal_data", at="input", action=action), model)
        turn = await chat.ask(Incoming("Well?", earlier=earlier))
    assert (turn.answer, len(steps_of(turn, "guardrail"))) == ("Yes.", 1)
    assert len(model.requests[0].messages) == read + 1
    assert CARD not in model.seen_by("clerk")


def test_reading_in_blocks_masks_what_reading_at_once_does(monkeypatch):
    draw = random.Random(17)
    parts = [CARD, "zara@example.com", "Pro\u200bject" + " " * 90 + "Héron", "GB82 WEST 1234 5698 7654 32"]
    parts += ["ﬁne ™", "内部", "tel 612345678", "plain words", "Herons"]
    text = "".join(draw.choice(parts) + draw.choice([". ", ", and ", "\n"]) for _ in range(150))
    checks = [guardrail("personal_data"), guardrail("blocked_terms", terms=["Project Heron"])]
    at_once = [check.mask(text) for check in checks]
    assert text not in at_once
    for size in (37, 101):
        monkeypatch.setattr(normalized_text, "_BLOCK", size)
        assert [check.mask(text) for check in checks] == at_once
