"""Processes that share a store share its housekeeping, and each looks for the others' deaths."""

import asyncio
import time

import pytest
from sqlalchemy import delete, update

from chat_app.desk import background_jobs
from chat_app.desk.config import Mode
from chat_app.desk.desk import Desk
from chat_app.store import processes, turns
from tests.support.workspaces import converse, write_workspace

TABLE = processes.processes


def register(connection, process, **columns):
    processes.heartbeat(connection, process, "shop")
    connection.execute(update(TABLE).filter_by(id=process).values({"host": "elsewhere"} | columns))


async def test_only_dead_processes_and_the_asker_have_their_turns_read(tmp_path, desk):
    chat = await converse(desk, write_workspace(tmp_path / "shop", {"clerk": {}}))
    names = ["asker", "far", "far-and-silent", "near", "near-and-killed", "unregistered"]
    turn_ids = [(await chat.ask("Hello")).id for _ in range(2 * len(names))]

    def check(connection):
        for turn_id, name in zip(turn_ids, names * 2, strict=True):
            connection.execute(update(turns.turns).filter_by(id=turn_id).values(process=name))
        for name in ("asker", "near", "near-and-killed"):
            processes.heartbeat(connection, name, "shop")
        connection.execute(update(TABLE).filter_by(id="near-and-killed").values(pid=2**22 + 1))
        register(connection, "far")
        register(connection, "far-and-silent", seen_at=time.time() - processes.SILENT_SECONDS - 1)
        register(connection, "silent-with-no-turns", seen_at=0)
        found = [
            sorted(processes.to_check_for_orphans(connection, "asker", trust_silence=trust))
            for trust in (True, False)
        ]
        read = turns.running(connection, ["near"])
        connection.execute(update(turns.turns).values(process=None))
        return found, read

    (usually, after_an_outage), read = await desk.db.write(check)

    assert usually == ["asker", "far-and-silent", "near-and-killed", "unregistered"]
    assert after_an_outage == ["asker", "near-and-killed", "unregistered"]
    assert [process for _, _, process in read] == ["near", "near"]


@pytest.mark.parametrize("fate", ["leaves", "falls silent", "serves another workspace"])
async def test_one_process_tidies_and_the_next_takes_over(monkeypatch, fate):
    monkeypatch.setattr(background_jobs, "_INTERVAL_SECONDS", 0.02)
    rounds, is_first = asyncio.Queue(), processes.is_first
    loop, tidied = asyncio.get_running_loop(), asyncio.Event()

    def noted(*arguments):
        loop.call_soon_threadsafe(rounds.put_nowait, first := is_first(*arguments))
        return first

    async def tidy():
        tidied.set()

    async with Desk.open(mode=Mode(local=True)) as desk, asyncio.timeout(120):
        # Its id comes before any other, and it will seem alive for an hour.
        await desk.db.write(register, "!", serves=desk.jobs._serves(), seen_at=time.time() + 3600)
        monkeypatch.setattr(processes, "is_first", noted)
        await rounds.get()
        monkeypatch.setattr(desk.jobs, "_tidy", tidy)
        assert [await rounds.get() for _ in range(3)] == [False] * 3
        assert not tidied.is_set()

        change = {
            "leaves": delete(TABLE),
            "falls silent": update(TABLE).values(seen_at=time.time() - 1),
            "serves another workspace": update(TABLE).values(serves="kiosk"),
        }[fate]
        await desk.db.write(lambda connection: connection.execute(change.filter_by(id="!")))

        await tidied.wait()
