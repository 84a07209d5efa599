"""Signals between processes, each of which is a hub here."""

import asyncio
from contextlib import ExitStack, aclosing

import pytest
from sqlalchemy import event, func, select

from chat_app.desk.hub import Hub
from chat_app.store import signals
from chat_app.store.topic_filter import TopicFilter


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(signals, "_POLL_SECONDS", 0.01)


@pytest.fixture
def db(desk):
    return desk.db


@pytest.fixture
def postgres(db):
    if db.is_sqlite:
        pytest.skip("Set TEST_POSTGRES_URL.")
    return db


async def started(db, topics):
    """Each `anext` of it is one poll."""
    polls = signals.listen(db, "me", topics if isinstance(topics, TopicFilter) else TopicFilter(topics))
    assert await anext(polls) is None
    return polls


def emit_all(connection, topics):
    for topic in topics:
        signals.emit(connection, "other", topic, "key")


async def test_a_process_hears_others_once_and_never_itself(db):
    polls = await started(db, ["news"])

    for origin in ("other", signals.NO_PROCESS, "me"):
        await db.write(signals.emit, origin, "news", f"from {origin}")

    assert await anext(polls) == [("news", "from other"), ("news", "from ")]
    assert await anext(polls) == []


async def test_a_transactions_signals_take_one_statement(db):
    polls, statements = await started(db, "abc"), []

    def emit(connection):
        event.listen(connection, "before_cursor_execute", lambda *call: statements.append(call[2]))
        emit_all(connection, "abcab")

    await db.write(emit)

    assert sum("INSERT INTO signals" in statement for statement in statements) == 1
    assert await anext(polls) == [(topic, "key") for topic in "abc"]


async def test_a_failed_transaction_signals_nothing(db):
    polls = await started(db, "ab")

    def fail(connection):
        emit_all(connection, "a")
        raise ValueError

    with pytest.raises(ValueError):
        await db.write(fail)
    await db.write(emit_all, "b")

    assert await anext(polls) == [("b", "key")]


async def test_a_signal_that_commits_after_a_later_one_is_heard(postgres):
    polls = await started(postgres, ["slow", "quick"])

    with postgres.engine.begin() as slow:
        emit_all(slow, ["slow"])
        assert slow.scalar(select(func.count()).where(signals.signals.c.topic == "slow")) == 1
        await postgres.write(emit_all, ["quick"])
        assert await anext(polls) == [("quick", "key")]
        assert await anext(polls) == []

    assert await anext(polls) == [("slow", "key")]
    assert await anext(polls) == []


async def test_postgres_sends_a_process_its_own_topics_and_hardly_any_others(postgres):
    ours, theirs = ([f"thread:{whose}{n}" for n in range(5000)] for whose in ("ours", "theirs"))
    topics = TopicFilter(listened := set())
    for topic in ours:
        listened.add(topic)
        topics.add(topic)
    polls = await started(postgres, topics)

    await postgres.write(emit_all, ours + theirs)

    heard = {topic for topic, _ in await anext(polls)}
    assert heard >= listened
    assert len(heard - listened) < 100
    assert len(topics.bits()) < 20_000


async def test_a_topic_added_during_a_poll_misses_nothing(db, monkeypatch):
    topics = TopicFilter(listened := {"old"})
    polls, read = await started(db, topics), db.read

    async def subscribe_then_read(query, *args, **options):
        if asyncio.current_task() is this_task and "new" not in listened:
            listened.add("new")
            topics.add("new")
            await db.write(emit_all, ["old", "new"])
        return await read(query, *args, **options)

    this_task = asyncio.current_task()
    monkeypatch.setattr(db, "read", subscribe_then_read)

    assert await anext(polls) + await anext(polls) + await anext(polls) == [("old", "key"), ("new", "key")]


async def test_a_process_that_slept_until_signals_were_pruned_is_told_so(db, monkeypatch):
    async with aclosing(await started(db, ["news"])) as polls:
        await db.write(emit_all, ["news"])
        later = signals.time() + 61
        await db.write(signals.prune, later)
        monkeypatch.setattr(signals, "time", lambda: later)

        assert [await anext(polls) for _ in range(3)] == [[], None, []]


async def test_a_hub_keeps_hearing_a_topic_while_others_come_and_go(desk):
    hub = Hub("me")
    with ExitStack() as stack:
        changes = stack.enter_context(hub.subscribe("kept"))
        desk.in_background(hub.relay(desk.db))
        assert await changes.next(60) == {"": None}
        for n in range(1000):
            with hub.subscribe(f"passing-{n}"):
                pass
        latest = stack.enter_context(hub.subscribe("latest"))

        await desk.db.write(emit_all, ["kept", "latest"])

        assert await changes.next(60) == await latest.next(60) == {"key": None}
