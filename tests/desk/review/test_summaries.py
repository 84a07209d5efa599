"""Summaries follow every change to a turn, and go with their conversation."""

import asyncio
import time

import pytest
from sqlalchemy import select, update

from chat_app.desk.access import OWNER
from chat_app.desk.accounts.names import GUEST, VISITOR
from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.desk.review.search.filters import Filter
from chat_app.desk.visitors import merges
from chat_app.store import backups, search_index, stale_turns, summaries, threads, turns
from chat_app.store.guest_merges import Merge
from chat_app.store.schema import all_tables
from chat_app.workspace.definitions import Person
from tests.support.stored_turns import add_conversation, found, search, store
from tests.support.workspaces import converse


class Listener:
    """A follower that keeps a count, as the queue and the figures do."""

    def __init__(self, while_preparing=None):
        self.messages, self.while_preparing = 0, while_preparing

    async def prepare(self, workspace, changes):
        if self.while_preparing:
            await self.while_preparing(changes)

    def apply(self, connection, workspace, changes, prepared):
        self.messages += sum(c.after.messages - (c.before.messages if c.before else 0) for c in changes)

    def remove(self, connection, workspace_id, thread_ids):
        self.messages -= sum(
            each.messages for each in summaries.conversations(connection, thread_ids).values()
        )


def tables_holding(connection, text):
    tables = all_tables().sorted_tables
    return [table.name for table in tables if text in str(connection.execute(select(table)).all())]


async def test_a_chat_only_marks_its_turns_and_the_job_summarises_them(desk, firm):
    chat = await converse(desk, firm())
    await chat.ask("Hello")
    broken = await chat.ask("break it")
    await desk.threads.rate(chat.person, broken.id, 0, "Why?")
    assert await desk.db.read(summaries.of_thread, chat.thread) == []

    assert await desk.indexer.catch_up("firm")

    first, second = await desk.db.read(summaries.of_thread, chat.thread)
    assert (first.outcome, first.person, first.agents, first.nano_usd) == (
        "answered",
        "ada",
        ("clerk",),
        10**7,
    )
    assert (second.outcome, second.cause, second.step_id) == ("failed", "model_failed", broken.steps[-1].id)
    assert (second.rating, second.commented) == (0, True)
    [each] = await search(desk)
    assert (each.summary.messages, each.summary.outcomes, each.summary.unhelpful) == (
        2,
        ("answered", "failed"),
        1,
    )
    assert await desk.db.read(stale_turns.count, "firm") == 0


async def test_the_background_job_needs_no_reader(desk, firm, monkeypatch):
    monkeypatch.setattr("chat_app.desk.review.summaries.indexer._INTERVAL_SECONDS", 0.01)
    chat = await converse(desk, firm())
    desk.in_background(desk.indexer.run_forever())
    await chat.ask("Hello")

    async with asyncio.timeout(60):
        while not (written := await desk.db.read(summaries.of_thread, chat.thread)):
            await asyncio.sleep(0.01)

    assert [each.outcome for each in written] == ["answered"]


async def test_a_rating_that_changes_while_its_turn_is_summarised_is_not_lost(desk, firm):
    chat = await converse(desk, firm())
    turn = await chat.ask("Hello")
    await desk.threads.rate(chat.person, turn.id, 0, "Dreadful")

    async def change_it(_):
        listener.while_preparing = None
        await desk.threads.rate(chat.person, turn.id, 1, "Splendid")

    desk.indexer.follow(listener := Listener(change_it))

    assert await found(desk, rating="up", text="splendid") == [chat.thread]
    assert await found(desk, text="dreadful") == await found(desk, rating="down") == []
    assert listener.messages == 1


async def test_a_conversation_deleted_while_it_is_summarised_does_not_return(desk, firm):
    chat = await converse(desk, firm())
    await chat.ask("Hello")
    desk.indexer.follow(listener := Listener(lambda _: desk.threads.delete(chat.person, chat.thread)))

    assert await found(desk) == []
    assert listener.messages == 0


async def test_two_replicas_count_each_turn_once(desk, firm):
    folder, listener = firm(), Listener()
    await desk.add_workspace(folder)
    await desk.db.write(lambda c: [add_conversation(c, "One", "Two", "Three") for _ in range(60)])
    async with Desk.open(mode=Mode(local=True)) as other:
        await other.add_workspace(folder)
        for replica in (desk, other):
            replica.indexer.follow(listener)
        await asyncio.gather(desk.indexer.catch_up("firm"), other.indexer.catch_up("firm"))

    assert listener.messages == 180
    assert len(await found(desk, text="three")) == 60


async def test_an_unreadable_turn_or_a_failing_follower_stops_nothing_else(desk, firm, caplog):
    await desk.add_workspace(firm())
    damaged, cursed, sound = [await store(desk, word, "Bye") for word in ("One", "Two", "Three")]
    spoil = update(turns.turns).filter_by(thread_id=damaged, number=1).values(body='{"message": "Secret"}')
    await desk.db.write(lambda c: c.execute(spoil))

    async def fail(changes):
        if any(change.after.thread_id == cursed for change in changes):
            raise RuntimeError("A fault.")

    desk.indexer.follow(Listener(fail))

    assert set(await found(desk, text="bye")) == {damaged, sound}
    assert await desk.db.read(stale_turns.count, "firm") == 2
    assert "cannot be summarised" in caplog.text
    assert "Secret" not in caplog.text


async def test_a_page_gets_the_newest_first_and_says_that_a_backlog_remains(desk, firm, monkeypatch):
    monkeypatch.setattr("chat_app.desk.review.summaries.indexer._PAGE_SECONDS", -1)
    await desk.add_workspace(firm())
    ids = await desk.db.write(lambda c: [add_conversation(c, "Hi", at=1000 + n) for n in range(30)])

    first, second = [await desk.search.find(OWNER, "firm", Filter()) for _ in range(2)]

    assert (first.complete, first.conversations[0].thread.id, second.complete) == (False, ids[-1], True)


async def test_tags_can_be_searched_and_outlast_the_next_turn(desk, firm):
    chat = await converse(desk, firm())
    await chat.ask("Hello")
    await desk.indexer.catch_up("firm")
    await desk.db.write(summaries.tag, chat.thread, "subject", ["mine"])
    await chat.ask("Goodbye")
    assert await found(desk, subject="mine", text="goodbye") == [chat.thread]

    await desk.db.write(summaries.tag, chat.thread, "subject", [])
    assert await found(desk, subject="mine") == []


async def test_a_guests_conversations_are_the_visitors_once_they_sign_in(desk, firm):
    await desk.add_workspace(firm())
    guest = Person(id=GUEST + "b" * 16, name="Guest", guest=True)
    ana = Person(id=VISITOR + "a" * 32, name="Ana", external_id="c-17", visitor=True)
    thread = await store(desk, "Hello", "Again", person=guest)
    assert await found(desk, person=guest.id) == [thread]

    await desk.db.write(merges.begin, Merge(guest.id, "firm", ana, 0, time.time()))

    assert (await found(desk, person="c-17"), await found(desk, person=guest.id)) == ([thread], [])
    assert await desk.db.read(tables_holding, guest.id) == ["guest_merges"]


async def test_an_erased_operator_is_in_no_summary_and_their_reply_stays(desk, firm):
    chat = await converse(desk, firm())
    await chat.ask("A human")
    olga = desk.person("firm", "olga")
    await desk.hand_offs.reply(olga, chat.thread, "Kayaks are extra.")
    await desk.indexer.catch_up("firm")

    await desk.privacy.erase(olga, "firm")

    assert await desk.db.read(tables_holding, "olga") == ["audit_log"]
    assert await desk.db.read(tables_holding, "Petrova") == []
    assert await found(desk, text="kayak") == [chat.thread]


async def _erase(desk, chat):
    await desk.privacy.erase(chat.person, "firm")


async def _delete(desk, chat):
    await desk.threads.delete(chat.person, chat.thread)


async def _expire(desk, chat):
    await desk.db.write(threads.change, chat.thread, updated_at=0)
    await desk.jobs.run_once()


@pytest.mark.parametrize("remove", [_erase, _delete, _expire])
async def test_a_removed_conversation_leaves_no_word_or_term_in_any_table_or_file(desk, firm, home, remove):
    chat = await converse(desk, firm(keep_days=1))
    desk.indexer.follow(listener := Listener())
    await desk.threads.rate(chat.person, (await chat.ask("Zanzibar")).id, 0, "Zanzibar!")
    kept = []
    for _ in range(3):  # Each batch is a segment of the full-text index.
        kept.insert(0, await store(desk, "Madagascar", person=Person(id="bob", name="Bob")))
        await desk.indexer.catch_up("firm")
    term = search_index.term("firm", "english", "zanzibar")
    assert await desk.db.read(tables_holding, term) == ["search_entries", "turn_summaries"]

    await remove(desk, chat)

    traces = ("Zanzibar", "zanzibar", "Byron", term[3:])  # FTS5 leaves out a shared prefix.
    assert [await desk.db.read(tables_holding, each) for each in traces] == [[]] * len(traces)
    if desk.db.is_sqlite:
        stored = b"".join(path.read_bytes() for path in home.glob("frontdesk.db*"))
        assert [each for each in traces if each.encode() in stored] == []
    assert (await found(desk), await found(desk, text="madagascar"), listener.messages) == (kept, kept, 3)


async def test_old_conversations_go_a_few_at_a_time_so_that_chats_write_between(desk, firm, monkeypatch):
    monkeypatch.setattr("chat_app.desk.background_jobs._EXPIRED_AT_ONCE", 2)
    await desk.add_workspace(firm(keep_days=1))
    for _ in range(5):
        await store(desk, "Hello", updated_at=0)
    kept = await store(desk, "Hello")
    await desk.indexer.catch_up("firm")
    desk.indexer.follow(listener := Listener())
    sizes = []
    listener.remove = lambda connection, workspace_id, thread_ids: sizes.append(len(thread_ids))

    await desk.jobs.run_once()

    assert (sizes, await found(desk)) == ([2, 2, 1], [kept])


async def test_housekeeping_with_nothing_to_delete_does_not_wait_for_the_job(desk, firm, monkeypatch):
    await desk.add_workspace(firm(keep_days=1))
    await store(desk, "Hello")
    locks = []
    monkeypatch.setattr(summaries, "lock", locks.append)

    await desk.jobs.run_once()

    assert locks == []


async def test_a_page_does_not_wait_for_a_batch_that_takes_long(desk, firm, monkeypatch):
    await desk.add_workspace(firm())
    thread, began, may_end = await store(desk, "Hello"), asyncio.Event(), asyncio.Event()

    async def slowly(changes):
        began.set()
        await may_end.wait()

    desk.indexer.follow(Listener(slowly))
    desk.in_background(desk.indexer.catch_up("firm"))
    await began.wait()

    with monkeypatch.context() as patch:
        patch.setattr("chat_app.desk.review.summaries.indexer._LONGEST_PAGE_SECONDS", 0.01)
        async with asyncio.timeout(20):
            assert not (await desk.search.find(OWNER, "firm", Filter())).complete
    may_end.set()
    assert await found(desk) == [thread]


async def test_a_restored_backup_can_be_searched_and_keeps_its_backlog(desk, firm, tmp_path):
    folder = firm()
    await desk.add_workspace(folder)
    summarised = await store(desk, "pool", at=1000)
    await desk.indexer.catch_up("firm")
    marked = await store(desk, "pools")
    backups.back_up(desk.db.url, tmp_path / "backup.db")
    backups.restore(tmp_path / "backup.db", backups._sqlite_url(tmp_path / "new.db"))

    async with Desk.open(Config(database_url=f"sqlite:///{tmp_path}/new.db"), Mode(local=True)) as restored:
        await restored.add_workspace(folder)
        assert await found(restored, text="pool") == [marked, summarised]
