"""Two processes' desks that reach PostgreSQL through a real PgBouncer."""

import asyncio
import subprocess
from contextlib import aclosing, contextmanager

import psycopg
import pytest
from sqlalchemy import make_url, text

from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from tests.production.cluster import Cluster, open_folder
from tests.production.programs import PATIENCE, find, free_port, wait_for
from tests.support.workspaces import converse, write_workspace

SETTINGS = """
[databases]
postgres = host=127.0.0.1 port={server} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = {mode}
"""


def answers(url):
    try:
        psycopg.connect(url, connect_timeout=5).close()
    except psycopg.OperationalError:
        return False
    return True


@contextmanager
def pgbouncer(mode):
    program, port = find("pgbouncer"), free_port()
    with open_folder() as folder, Cluster(folder) as postgres:
        settings = folder / "pgbouncer.ini"
        settings.write_text(SETTINGS.format(server=make_url(postgres.url).port, port=port, mode=mode))
        with subprocess.Popen([program, "-q", settings], **postgres.owner) as process:
            try:
                url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
                assert wait_for(lambda: answers(url))
                yield url
            finally:
                process.kill()


@pytest.mark.parametrize("mode", ["session", "transaction"])
async def test_turns_are_stored_and_reach_another_replica(mode, tmp_path):
    folder = write_workspace(tmp_path / "shop", {"clerk": {}})
    with pgbouncer(mode) as url:
        config = Config(database_url=url)
        async with Desk.open(config, Mode(local=True)) as one, Desk.open(config, Mode(local=True)) as other:
            chat = await converse(one, folder)
            await other.add_workspace(folder)
            for _ in range(8):  # psycopg would prepare a statement at its sixth use.
                assert (await chat.ask("Hello")).status == "completed"
            async with asyncio.timeout(PATIENCE), aclosing(other.watch(chat.person, chat.thread)) as updates:
                await anext(updates)
                await chat.ask("Goodbye")
                async for turn in updates:
                    if (turn.message, turn.status) == ("Goodbye", "completed"):
                        break
            show = text("SHOW idle_in_transaction_session_timeout")
            assert await one.db.write(lambda connection: connection.scalar(show)) == "1min"
