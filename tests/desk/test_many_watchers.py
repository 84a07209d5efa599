"""What open chats cost the store, and that sharing queries lets nobody see more."""

import asyncio
import gc
import threading
from contextlib import AsyncExitStack, aclosing, contextmanager

import pytest
from sqlalchemy import event

from chat_app.desk.conversations import following
from chat_app.desk.errors import Refused
from chat_app.desk.shared_reads import SharedReads
from chat_app.engine.turn import Turn
from chat_app.scenarios.fake_model import FakeModel, calls, says
from chat_app.store import accounts, tokens
from chat_app.store.database import StoreUnavailable
from tests.support.accounts import add_account
from tests.support.workspaces import converse, steps_of, write_workspace

PEOPLE = {"ada": {"name": "Ada"}, "bea": {"name": "Bea", "role": "builder"}}


@pytest.fixture
def firm(tmp_path):
    agents = {"front": {"collaborators": ["back"]}, "back": {}}
    return write_workspace(tmp_path / "firm", agents, people=PEOPLE)


@contextmanager
def reads_of(desk, table):
    found = []

    def note(_connection, _cursor, statement, *_):
        if statement.startswith("SELECT") and f"FROM {table} " in statement:
            found.append(statement)

    event.listen(desk.db.engine, "after_cursor_execute", note)
    try:
        yield found
    finally:
        event.remove(desk.db.engine, "after_cursor_execute", note)


async def test_credentials_that_are_checked_together_share_a_query_and_each_gets_its_own_answer(desk, firm):
    await desk.add_workspace(firm)
    ada, gone = await add_account(desk, "ada", firm="operator staff"), await add_account(desk, "gone")
    await desk.db.write(accounts.change, "gone", disabled=True)
    _, guest = await desk.db.write(tokens.issue, "guest", None, 60, "firm")
    _, expired = await desk.db.write(tokens.issue, "key", "ada", -1)
    login = ada.cookies["frontdesk_login"]
    asked = [("key", ada.key), ("guest", guest), ("key", login), ("key", gone.key), ("key", expired)]

    with reads_of(desk, "account_tokens") as reads:
        member, anonymous, *refused = await asyncio.gather(*(desk.callers.authenticate(*a) for a in asked))

    assert len(reads) == 1
    assert member.account == await desk.db.read(accounts.get, "ada")
    assert member.account.memberships == {"firm": accounts.Membership("operator", ("staff",))}
    assert (anonymous.account, anonymous.token.label, refused) == (None, "firm", [None] * 3)


async def test_a_look_up_never_joins_a_query_that_has_begun(desk):
    stored, has_read, may_end = {"key": "valid"}, threading.Event(), threading.Event()

    def query(_connection, keys):
        found = dict(stored)
        has_read.set()
        may_end.wait(60)
        return found

    shared = SharedReads(desk.db, query)
    leaves, early = shared.get("key"), shared.get("key")
    await asyncio.to_thread(has_read.wait, 60)
    stored.clear()
    late = shared.get("key")
    leaves.cancel()
    may_end.set()

    assert (await early, await late) == ("valid", None)


async def test_all_who_share_a_query_hear_that_it_failed(desk):
    def query(_connection, keys):
        raise StoreUnavailable("down")

    shared = SharedReads(desk.db, query)
    answers = await asyncio.gather(*map(shared.get, range(1200)), return_exceptions=True)

    assert {type(answer) for answer in answers} == {StoreUnavailable}


async def test_idle_streams_share_their_checks_keep_no_turns_and_end_when_revoked(desk, firm, monkeypatch):
    monkeypatch.setattr(following, "HEARTBEAT_SECONDS", 0.02)
    chat = await converse(desk, firm, FakeModel(front=[says("Hello.")]))
    await chat.ask("Hi")
    key, streams, beats = (await add_account(desk, "ada", firm="user")).key, 40, 3

    def turns_in_memory():
        gc.collect()
        return sum(type(each) is Turn and each.thread == chat.thread for each in gc.get_objects())

    async def who():
        if not await desk.callers.authenticate("key", key):
            raise Refused("unknown", "accounts.bad_key")
        return chat.person

    async with AsyncExitStack() as stack:
        opened = [
            await stack.enter_async_context(desk.following.thread(chat.person, who, chat.thread))
            for _ in range(streams)
        ]
        assert {len(first.turns) for first in await asyncio.gather(*map(anext, opened))} == {1}
        with reads_of(desk, "account_tokens") as checks, reads_of(desk, "threads") as thread_reads:
            for _ in range(beats):
                await asyncio.gather(*map(anext, opened))
        assert beats <= len(checks) <= streams * beats / 4
        assert len(thread_reads) < streams / 4 and turns_in_memory() < streams / 4

        await desk.db.write(tokens.revoke_all, "ada", "key")
        endings = await asyncio.gather(*map(anext, opened), return_exceptions=True)
    assert {type(each) for each in endings} == {Refused}


async def test_those_who_wait_for_a_person_learn_their_places_from_one_query(desk, tmp_path):
    folder = write_workspace(tmp_path / "shop", {"front": {"hand_off": True}}, people=PEOPLE)
    waiting = []
    for _ in range(3):
        chat = await converse(desk, folder, FakeModel(front=[calls("hand_off", reason="Asked")]), listed=True)
        await chat.ask("A person, please")
        waiting.append(await desk.hand_offs.current(chat.person, chat.thread))

    with reads_of(desk, "handoffs") as reads:
        places = await asyncio.gather(*map(desk.hand_offs.waiting_ahead, waiting))

    assert places == [0, 1, 2]
    assert sum(read.startswith("SELECT handoffs.created_at") for read in reads) == 1


@pytest.mark.parametrize("sees_it", [False, True])
async def test_a_specialists_words_wake_only_those_who_may_see_them(desk, firm, sees_it):
    release = asyncio.Event()
    model = FakeModel(
        front=[calls("ask_back", question="Well?"), says("Done.")],
        back=[says("Inner").but(wait=release.wait)],
    )
    chat = await converse(desk, firm, model, "bea")
    await chat.send("Go")
    turn = await chat.until(lambda turn: any(step.output == "Inner" for step in steps_of(turn, "agent")))
    writer = desk.running.hosts[turn.id].step_writer
    await writer.stored()
    watcher = chat.person.model_copy(update={} if sees_it else {"role": "user", "guest": True})

    async with aclosing(desk.watch(watcher, chat.thread)) as changes:
        await anext(changes)
        writer.streams.update(steps_of(turn, "agent")[0].id, lambda: "Inner, and more")
        change = asyncio.create_task(anext(changes))
        await asyncio.wait([change], timeout=60 if sees_it else 0.5)
        was_woken = change.done()
        release.set()
        shown = await change
    assert was_woken == ("and more" in str(shown)) == sees_it
