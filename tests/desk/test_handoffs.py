import asyncio

import pytest

from chat_app.desk.errors import Refused
from chat_app.scenarios.fake_model import FakeModel, calls, says
from tests.support.workspaces import converse, steps_of, write_workspace

PEOPLE = {"ada": {"name": "Ada"}} | {n: {"name": n.title(), "role": "operator"} for n in ("olga", "omar")}
HOOK = """
from pathlib import Path

def on_hand_off(ctx, reason):
    (Path(__file__).parent / "ticket.txt").write_text(f"{ctx.user.id}: {reason}")
    raise RuntimeError("The ticket system is down.")
"""


@pytest.fixture
def folder(tmp_path):
    masks = [{"kind": "personal_data", "at": "input", "action": "mask"}]
    agents = {
        "front": {"hand_off": True, "collaborators": ["back"], "guardrails": masks},
        "back": {"hand_off": True},
    }
    return write_workspace(tmp_path / "firm", agents, HOOK, people=PEOPLE)


@pytest.fixture
async def chat(desk, folder):
    model = FakeModel(front=[calls("hand_off", reason="Wants a person"), says("Welcome back.")])
    conversation = await converse(desk, folder, model)
    conversation.model = model
    return conversation


async def test_the_assistant_is_silent_until_handed_back_and_then_knows_what_was_said(desk, chat):
    olga = desk.person("firm", "olga")
    assert (await chat.ask("A human, please")).status == "handed_off"
    [waiting] = await desk.hand_offs.open_to(olga, "firm")
    assert (waiting.reason, waiting.summary) == ("Wants a person", "Ada: A human, please")

    await desk.hand_offs.claim(olga, chat.thread)
    silent = await chat.ask("My card is 4242 4242 4242 4242")
    await desk.hand_offs.reply(olga, chat.thread, "I have waived the fee.")
    assert (silent.status, silent.answer, len(chat.model.requests)) == ("handed_off", "", 1)
    assert "4242" not in silent.message
    reply = await chat.until(lambda turn: turn.operator)
    assert (reply.operator, reply.answer) == ("Olga", "I have waived the fee.")

    await desk.hand_offs.hand_back(olga, chat.thread)
    assert (await chat.ask("Thanks")).answer == "Welcome back."
    assert "waived the fee" in chat.model.seen_by("front")
    with pytest.raises(Refused):
        await desk.threads.read_turns(olga, chat.thread)


async def test_one_operator_claims_it_and_the_other_loses_sight_of_it(desk, chat):
    operators = [desk.person("firm", name) for name in ("olga", "omar")]
    await chat.ask("A human, please")
    claims = await asyncio.gather(
        *(desk.hand_offs.claim(o, chat.thread) for o in operators), return_exceptions=True
    )
    [loser] = [operator for operator, result in zip(operators, claims, strict=True) if result]
    assert await desk.hand_offs.open_to(loser, "firm") == []
    for attempt in (
        desk.threads.read_turns(loser, chat.thread),
        desk.hand_offs.reply(loser, chat.thread, "Hi"),
    ):
        with pytest.raises(Refused):
            await attempt


@pytest.mark.parametrize("present", [True, False])
async def test_the_person_is_told_when_nobody_is_there_and_can_take_it_back(desk, chat, present):
    if present:
        await desk.hand_offs.mark_present(desk.person("firm", "olga"), "firm")
    assert ("Nobody is available" in (await chat.ask("A human")).answer) != present
    await desk.hand_offs.take_back(chat.person, chat.thread)
    assert (await chat.ask("Never mind")).answer == "Welcome back."


async def test_the_hand_off_stands_when_its_hook_fails(desk, chat, folder, caplog):
    await chat.ask("A human")
    assert (folder / "ticket.txt").read_text() == "ada: Wants a person"
    assert "ticket system is down" in caplog.text
    assert (await desk.hand_offs.current(chat.person, chat.thread)).state == "waiting"


async def test_a_specialist_cannot_hand_off(desk, folder):
    with FakeModel(
        front=[calls("ask_back", question="?"), says("No.")],
        back=[calls("hand_off", reason="x"), says("No.")],
    ) as model:
        turn = await (await converse(desk, folder, model)).ask("Go")
    assert (turn.status, steps_of(turn, "tool")[0].error.code) == ("completed", "unknown_tool")
