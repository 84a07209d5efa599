import asyncio
from contextlib import aclosing

import pytest

from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.desk.handoffs import inbox
from tests.support.workspaces import converse


def watching(desk, people):
    async def who():
        return desk.person("firm", people[-1])

    return aclosing(desk.inbox.watch(who, "firm"))


async def test_an_inbox_hears_of_a_hand_off_and_a_message_in_another_process(desk, firm, monkeypatch):
    monkeypatch.setattr(inbox, "_HEARTBEAT_SECONDS", 3600)
    await desk.add_workspace(firm())
    olga = desk.person("firm", "olga")

    async def until_shown(message):
        async for _ in changes:
            opened = await desk.inbox.open_conversation(olga, chat.thread)
            if opened and opened.turns[-1].message == message:
                return

    async with (
        Desk.open(mode=Mode(local=True)) as other,
        watching(desk, ["olga"]) as changes,
        asyncio.timeout(60),
    ):
        await anext(changes)
        chat = await converse(other, firm())
        assert "Nobody is available" not in (await chat.ask("A human")).answer
        await until_shown("A human")
        await chat.ask("Still there?")
        await until_shown("Still there?")


async def test_a_watch_ends_when_the_role_is_lost_and_a_builder_is_no_operator_present(desk, firm):
    await desk.add_workspace(firm())
    async with watching(desk, people := ["bea"]) as changes:
        await anext(changes)
        assert not await desk.hand_offs.anyone_present("firm")
        people.append("ada")
        desk.hub.publish("inbox:firm")
        with pytest.raises(Refused):
            await anext(changes)


async def test_a_conversation_is_unanswered_while_the_person_had_the_last_word(desk, firm):
    chat = await converse(desk, firm())
    olga, seen = desk.person("firm", "olga"), []
    for step in (
        chat.ask("A human"),
        desk.hand_offs.reply(olga, chat.thread, "Hi"),
        chat.ask("Hello"),
    ):
        await step
        seen.append((await desk.inbox.contents(olga, "firm")).unanswered)
    assert seen == [{chat.thread}, set(), {chat.thread}]


@pytest.mark.parametrize("sight", ["agents", "steps"])
async def test_the_summary_tells_what_tools_did_only_to_a_role_that_sees_steps(desk, firm, sight):
    chat = await converse(desk, firm(sees={"operator": sight}))
    await desk.decide(desk.person("firm", "root"), (await chat.ask("A refund")).approvals[0].id, True)
    await chat.ask("A human")
    summary = (await desk.inbox.open_conversation(desk.person("firm", "olga"), chat.thread)).hand_off.summary
    assert "Ada Byron: A refund" in summary
    assert ("88 was refunded" in summary) == (sight == "steps")
