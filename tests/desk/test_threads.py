import asyncio
import json
from contextlib import aclosing

import pytest

from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.desk.hub import Subscription
from chat_app.engine.steps import walk
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.store import audit, turns
from tests.support.workspaces import converse, steps_of, write_workspace

TOOLS = '''
@tool(says="Looked it up.")
def find(code: str) -> str:
    """Find."""
    return "raw-result"
'''
PEOPLE = {
    "ada": {"name": "Ada"},
    "bob": {"name": "Bob"},
    "root": {"name": "Root", "role": "admin"},
    "bea": {"name": "Bea", "role": "builder"},
}
AGENTS = {"front": {"collaborators": ["back"], "instructions": "Hidden orders."}, "back": {"tools": ["find"]}}


@pytest.fixture
def firm(tmp_path):
    return lambda name="firm", **keys: write_workspace(tmp_path / name, AGENTS, TOOLS, people=PEOPLE, **keys)


def script(wait=None):
    return FakeModel(
        front=[calls("ask_back", question="raw-question"), says("All done.").but(repeats=True)],
        back=[calls("find", code="raw-argument"), says("Inner answer").but(wait=wait)],
    )


def specialist_is_writing(turn):
    return any(step.output == "Inner answer" for step in steps_of(turn, "agent"))


async def test_a_conversation_reads_the_same_after_a_restart(firm):
    async with Desk.open(mode=Mode(local=True)) as desk:
        chat = await converse(desk, firm(), script())
        turn = await chat.ask("Go")
    async with Desk.open(mode=Mode(local=True)) as desk:
        await desk.open_workspace("firm")
        [stored] = await desk.threads.read_turns(chat.person, chat.thread)
    assert (stored.steps, stored.to_json()) == (turn.steps, turn.to_json())


async def test_a_watcher_gets_turns_in_order_when_news_of_a_later_one_comes_first(desk, firm):
    chat = await converse(desk, firm(), script())
    await chat.ask("One")
    changes = Subscription()  # Fed by hand, in place of signals from other processes.
    thread = await desk.threads.get(chat.person, chat.thread)
    async with aclosing(desk.feed.batches(chat.person, thread, changes, None, None)) as batches:
        await anext(batches)
        await chat.ask("Two")
        changes.put((await chat.ask("Three")).id, None)
        changed = (await anext(batches)).turns
    assert [turn.message for turn in changed] == ["Two", "Three"]


async def test_a_watcher_sees_only_stored_steps_and_a_specialists_words_stay_in_its_step(desk, firm):
    release = asyncio.Event()
    chat = await converse(desk, firm(), script(release.wait))
    assert (await chat.send("Go")).message == "Go"
    live = await chat.until(specialist_is_writing)
    stored = await desk.db.read(turns.get, live.id)
    assert (live.status, live.answer) == ("running", "")
    assert [step.id for step in walk(live.steps)] == [step.id for step in walk(stored.steps)]
    with pytest.raises(Refused, match="still being answered"):
        await chat.ask("Another")
    release.set()
    assert (await chat.until(lambda turn: turn.status == "completed")).answer == "All done."


@pytest.mark.parametrize("from_another_process", [False, True])
async def test_stop_stops_the_whole_tree_and_the_conversation_goes_on(desk, firm, from_another_process):
    chat = await converse(desk, firm(), script(asyncio.Event().wait))
    await chat.send("Go")
    await chat.until(specialist_is_writing)
    async with Desk.open(mode=Mode(local=True)) as other:
        await (other if from_another_process else desk).stop(chat.person, chat.thread)
        turn = await chat.until(lambda turn: turn.status != "running")

    assert (turn.status, steps_of(turn, "agent")[0].status) == ("cancelled", "cancelled")
    assert steps_of(turn, "model")[-1].totals.output_tokens > 0
    assert (await chat.ask("Again")).answer == "All done."


async def test_a_watcher_in_another_process_sees_the_turn_end(desk, firm):
    release = asyncio.Event()
    chat = await converse(desk, firm(), script(release.wait))
    async with Desk.open(mode=Mode(local=True)) as other:
        await other.open_workspace("firm")
        updates = other.watch(chat.person, chat.thread)
        await chat.send("Go")
        assert (await anext(updates)).status == "running"
        release.set()
        while (turn := await anext(updates)).status == "running":
            pass
        await updates.aclose()
    assert turn.answer == "All done."


async def test_conversations_are_listed_searched_renamed_and_deleted(desk, firm):
    chats = [await converse(desk, firm(), script()) for _ in range(4)]
    for chat, message in zip(chats, ["One", "100% two", "Three"], strict=False):
        await chat.ask(message)
    ada = chats[0].person

    async def titles(**options):
        return [thread.title for thread in await desk.threads.list_own(ada, **options)]

    assert await titles() == ["Three", "100% two", "One"]
    assert await titles(search="%") == ["100% two"]
    assert await titles(before=chats[2].thread, limit=1) == ["100% two"]
    await desk.threads.rename(ada, chats[0].thread, " First\n")
    await desk.threads.delete(ada, chats[1].thread)
    assert await titles() == ["Three", "First"]


@pytest.mark.parametrize("intruder", [("firm", "bob"), ("firm", "root"), ("other", "ada")])
async def test_nobody_touches_another_persons_conversation(desk, firm, intruder):
    chat = await converse(desk, firm(), script())
    turn = await chat.ask("Go")
    await desk.add_workspace(firm("other"))
    person = desk.person(*intruder)
    for attempt in (
        desk.threads.read_turns(person, chat.thread),
        desk.threads.read_turn(person, turn.id),
        desk.threads.rename(person, chat.thread, "Mine"),
        desk.threads.rate(person, turn.id, 1),
        desk.threads.delete(person, chat.thread),
        anext(desk.watch(person, chat.thread)),
        desk.stop(person, chat.thread),
        desk.ask(person, chat.thread, "Hello"),
    ):
        with pytest.raises(Refused) as refusal:
            await attempt
        assert refusal.value.reason == "not_found"
    assert await desk.threads.list_own(person, "firm") == []


async def test_a_reviewer_reads_but_cannot_write_and_is_logged(desk, firm):
    chat = await converse(desk, firm(reviewer="builder"), script())
    await chat.ask("Go")
    bea = desk.person("firm", "bea")
    assert len(await desk.threads.read_turns(bea, chat.thread)) == 1
    with pytest.raises(Refused):
        await desk.threads.delete(bea, chat.thread)
    [entry] = await desk.db.read(audit.recent, "firm")
    assert (entry.actor, entry.action, entry.subject) == ("bea", "reviewed", chat.thread)


@pytest.mark.parametrize(
    ("sight", "seen"),
    [
        ("agents", {"Back"}),
        ("steps", {"Back", "Looked it up."}),
        ("details", {"Back", "Looked it up.", "raw-", "Inner answer", 'cost_usd": "0.0'}),
    ],
)
async def test_what_a_role_may_not_see_is_in_no_turn_it_is_given(desk, firm, sight, seen):
    desk.mode.local = False
    chat = await converse(desk, firm(sees={"user": sight}), script())
    asked = await chat.ask("Go")
    marks = {"Back", "Looked it up.", "raw-", "Inner answer", 'cost_usd": "0.0', "Hidden orders."}
    for turn in (asked, await chat.until(bool), *await desk.threads.read_turns(chat.person, chat.thread)):
        text = repr(turn) + json.dumps(turn.to_json())
        assert ('"cost_usd"' in text) == (sight == "details")
        assert {mark for mark in marks if mark in text} == seen


@pytest.mark.parametrize(
    ("message", "cause"), [(" \n", "empty"), ("x" * 100_001, "100,000")], ids=["empty", "long"]
)
async def test_a_message_out_of_bounds_is_refused_at_once(desk, firm, message, cause):
    chat = await converse(desk, firm(), FakeModel())
    with pytest.raises(Refused, match=cause):
        await chat.ask(message)
    assert await desk.threads.read_turns(chat.person, chat.thread) == []


async def test_past_capacity_new_turns_are_told_to_try_again_and_running_ones_finish(firm):
    release = asyncio.Event()
    async with Desk.open(Config(max_turns=1), Mode(local=True)) as desk:
        first, second = (
            await converse(desk, firm(), script(release.wait)),
            await converse(desk, firm(), script()),
        )
        await first.send("Go")
        with pytest.raises(Refused, match="busy"):
            await second.ask("Me too")
        release.set()
    async with Desk.open(mode=Mode(local=True)) as desk:
        assert (await desk.db.read(turns.of_thread, first.thread))[0].status == "completed"
