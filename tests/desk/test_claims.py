import asyncio

import pytest

from chat_app.desk.errors import Refused
from chat_app.store import handoffs as stored
from chat_app.store.turns import turns
from chat_app.text.catalogue import LANGUAGES
from tests.support.workspaces import converse


@pytest.fixture
async def chat(desk, firm):
    chat = await converse(desk, firm())
    await desk.ask(chat.person, chat.thread, "A human", language="es")
    chat.olga, chat.omar, chat.root = (desk.person("firm", name) for name in ("olga", "omar", "root"))
    await desk.hand_offs.claim(chat.olga, chat.thread)
    return chat


async def holder(chat):
    return (await chat.desk.hand_offs.current(chat.person, chat.thread)).operator


async def replies(chat):
    said = await chat.desk.threads.read_turns(chat.person, chat.thread)
    return [turn.answer for turn in said if turn.operator]


async def an_hour_passes(desk):
    def wind_back(connection):
        for column in (stored.handoffs.c.attended_at, stored.presence.c.seen_at, turns.c.started_at):
            connection.execute(column.table.update().values({column: column - 3600}))

    await desk.db.write(wind_back)


async def test_an_operator_returns_their_conversation_or_passes_it_to_a_colleague(desk, chat):
    with pytest.raises(Refused, match="Olga"):
        await desk.claims.pass_on(chat.omar, chat.thread, "omar")
    with pytest.raises(Refused, match="not an operator"):
        await desk.claims.pass_on(chat.olga, chat.thread, "bob")
    for _ in range(2):
        await desk.claims.pass_on(chat.olga, chat.thread, "omar")
    assert (await holder(chat), await desk.hand_offs.open_to(chat.olga, "firm")) == ("omar", [])
    await desk.claims.pass_on(chat.omar, chat.thread)
    assert [each.state for each in await desk.hand_offs.open_to(chat.olga, "firm")] == ["waiting"]


async def test_an_administrator_frees_anyones_claim(desk, chat):
    [held] = (await desk.inbox.contents(chat.root, "firm")).held_by_colleagues
    assert (await desk.inbox.contents(chat.omar, "firm")).held_by_colleagues == []
    await desk.claims.pass_on(chat.root, held.thread_id)
    assert await holder(chat) is None


@pytest.mark.parametrize(
    ("answered", "present", "kept"), [(True, True, True), (True, False, False), (False, True, False)]
)
async def test_a_claim_lapses_if_its_operator_is_away_or_does_not_answer(desk, chat, answered, present, kept):
    if answered:
        await desk.hand_offs.reply(chat.olga, chat.thread, "Hello")
    await desk.jobs.run_once()
    assert await holder(chat) == "olga"
    await an_hour_passes(desk)
    if present:
        await desk.hand_offs.mark_present(chat.olga, "firm")
    await desk.jobs.run_once()
    assert await holder(chat) == ("olga" if kept else None)


async def test_a_claim_lapses_at_once_when_its_operator_has_no_account_with_the_role(desk, chat):
    desk.mode.local = False
    assert len((await desk.inbox.contents(chat.omar, "firm")).hand_offs) == 1


async def test_a_resent_reply_appears_once(desk, chat):
    await asyncio.gather(*(desk.hand_offs.reply(chat.olga, chat.thread, "Hello", "one") for _ in range(3)))
    await chat.ask("Hi")
    for text, key in [("Hello", "one"), ("Hello", "two"), ("Bye", ""), ("Bye", "")]:
        await desk.hand_offs.reply(chat.olga, chat.thread, text, key)
    assert await replies(chat) == ["Hello", "Hello", "Bye"]


async def test_the_person_is_told_of_a_hand_back_in_their_language(desk, chat):
    await desk.hand_offs.hand_back(chat.olga, chat.thread)
    assert "devolvió esta conversación" in (await chat.until(lambda turn: turn.is_notice)).answer


@pytest.mark.parametrize("language", LANGUAGES)
async def test_a_person_at_their_cap_is_offered_a_human_and_gets_one(desk, firm, language):
    chat = await converse(desk, firm(caps={"person": {"daily_usd": 0.05}}))
    while (turn := await desk.ask(chat.person, chat.thread, "Hello", language=language)).error is None:
        pass
    [offer], calls_made = turn.shown[0]["choices"], len(firm.server.requests)
    asked = await chat.ask(offer)
    assert (asked.status, asked.error, len(firm.server.requests)) == ("handed_off", None, calls_made)
    assert len(await desk.hand_offs.open_to(desk.person("firm", "olga"), "firm")) == 1
