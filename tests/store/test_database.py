import asyncio

import pytest
from sqlalchemy import text

from chat_app.store import processes, workspaces
from chat_app.store.database import make_engine
from tests.support.postgres import needs_postgres


async def test_a_write_that_fails_changes_nothing_and_spares_those_beside_it(db):
    def register(connection, name):
        workspaces.register(connection, name, "folder")
        if name == "7":
            raise ValueError(name)

    names = [str(number) for number in range(20)]
    await asyncio.gather(*(db.write(register, name) for name in names), return_exceptions=True)
    assert [name for name in names if not await db.read(workspaces.folder_of, name)] == ["7"]


@needs_postgres
@pytest.mark.parametrize("use", ["read", "write"])
async def test_a_connection_that_went_stale_is_replaced_unnoticed(db, use):
    pid = await db.read(lambda connection: connection.scalar(text("SELECT pg_backend_pid()")))
    other = make_engine(db.url)
    with other.connect() as connection:
        assert connection.scalar(text("SELECT pg_terminate_backend(:pid, 10000)"), {"pid": pid})
    other.dispose()
    assert await getattr(db, use)(workspaces.folder_of, "nowhere") is None


@needs_postgres
async def test_writes_that_wait_for_a_lock_leave_a_connection_for_reads_and_the_heartbeat(db):
    await db.write(workspaces.register, "shop", "folder")
    frozen = make_engine(db.url)
    with frozen.begin() as connection:
        workspaces.lock(connection, "shop")
        stopped, *waiting = (asyncio.create_task(db.write(workspaces.lock, "shop")) for _ in range(10))
        await asyncio.sleep(0)
        stopped.cancel()  # Its thread still waits.
        await asyncio.wait([stopped])
        await asyncio.sleep(0)
        async with asyncio.timeout(30):
            await db.write_statement(processes.heartbeat, "ours", "shop")
            assert await db.read(processes.is_alive, "ours", trust_silence=True)
    await asyncio.gather(*waiting)
    frozen.dispose()
