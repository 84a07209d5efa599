"""Replicas that reach PostgreSQL through a real PgBouncer."""

import asyncio
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, aclosing

import psycopg
import pytest
from sqlalchemy import text

from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.store.database import CONNECTIONS
from tests.production.pgbouncer import MANUAL, pgbouncer
from tests.production.programs import PATIENCE, start_together, wait_for
from tests.support.model_server import MODEL, Answer, ModelServer
from tests.support.server import ChatSocket, Server
from tests.support.workspaces import converse, write_workspace

REPLICAS = 50
SESSION_STATE = """
    SELECT (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_listening_channels()),
        current_setting('idle_in_transaction_session_timeout')
"""


def test_two_replicas_serve_beside_the_connections_of_48_more(tmp_path):
    folder = write_workspace(tmp_path / "shop", {"clerk": {}}, model=MODEL, people={"ana": "Ana"})
    with ExitStack() as stack:
        pooler, model = stack.enter_context(pgbouncer()), stack.enter_context(ModelServer())
        env = model.env | {"FRONTDESK_DATABASE_URL": pooler.url}
        replicas = [Server(tmp_path / name, folder, env=env | {"PGAPPNAME": name}) for name in "ab"]
        start_together(stack, replicas)
        a, b = (f"{replica.url}/chat/shop/ana" for replica in replicas)

        def chat(address):
            with ChatSocket(address) as tab:
                return [tab.ask("Hello") for _ in range(2)][-1]

        model.script(lambda request: "Hello.")
        with ThreadPoolExecutor(10) as people:
            ended = list(people.map(chat, [a, b] * 5))
        assert {state["status"] for state in ended} == {"completed"}
        held = Counter(client["application_name"] for client in pooler.show("CLIENTS"))
        assert 0 < held["a"] <= CONNECTIONS and 0 < held["b"] <= CONNECTIONS
        assert pooler.server_connections() <= 2 * CONNECTIONS

        # The other replicas' connections all ask for a transaction at once, and wait for the same lock.
        others = [
            stack.enter_context(psycopg.connect(pooler.url, autocommit=True))
            for _ in range((REPLICAS - 2) * CONNECTIONS)
        ]
        with (
            ChatSocket(a, ended[0]["thread"]) as on_a,
            ChatSocket(b, ended[0]["thread"]) as on_b,
            ThreadPoolExecutor(len(others)) as crowd,
        ):
            on_a.until("first_interaction", "opened")
            on_b.until("first_interaction", "opened")
            model.script(Answer("Let me see about that.", stall_after=2))
            with psycopg.connect(pooler.direct_url) as gate:
                gate.execute("SELECT pg_advisory_xact_lock(1)")
                waiting = [crowd.submit(each.execute, "SELECT pg_advisory_xact_lock(1)") for each in others]
                assert wait_for(lambda: pooler.server_connections() == 80 + 1)  # With the gate's.
                assert pooler.show("POOLS")[0]["cl_waiting"] > 0
                on_a.say("Is the green lamp in stock?")
            for each in waiting:
                each.result()

            on_b.until("new_message", "green lamp")
            on_b.emit("stop")
            on_a.until("window_message", '"status": "cancelled"')

        assert pooler.server_connections() <= 80
    assert f"{REPLICAS} replicas × {CONNECTIONS} = {REPLICAS * CONNECTIONS}" in MANUAL.read_text("utf-8")


@pytest.mark.parametrize("settings", [{"pool_mode": "session"}, {"default_pool_size": 1}], ids=str)
async def test_nothing_depends_on_a_session_or_stays_in_one(settings, tmp_path):
    """With a pool of one, both desks' transactions and the last check all run in the same session."""
    folder = write_workspace(tmp_path / "shop", {"clerk": {}})
    with pgbouncer(**settings) as pooler:
        config = Config(database_url=pooler.url)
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
        with psycopg.connect(pooler.url) as stranger:
            assert stranger.execute(SESSION_STATE).fetchone() == (0, 0, "0")
