"""What many replicas ask of one PostgreSQL through PgBouncer, with the manual's settings.

    uv run python -m benchmarks.replicas [--replicas 50] [--open 20] [--running 4] [--pool-mode transaction]

The replicas are desks in one process, so it reports counts and not speed. Statements and bytes are counted
by PgBouncer, with BEGIN and COMMIT. It starts its own PostgreSQL and PgBouncer.
"""

import argparse
import asyncio
import os
import statistics
import tempfile
import time
from contextlib import AsyncExitStack, aclosing
from pathlib import Path

from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.store import signals
from tests.production.pgbouncer import PgBouncer, pgbouncer
from tests.support.model_server import MODEL, Answer, ModelServer
from tests.support.workspaces import Conversation, converse, write_workspace

SECONDS = 9
DELAY_SAMPLES = 20


def count_heard() -> list[signals.Signal]:
    """Every signal that the database sends to any replica, from now on."""
    heard, listen = [], signals.listen

    async def counting(*arguments):
        async for found in listen(*arguments):
            heard.extend(found or ())
            yield found

    signals.listen = counting
    return heard


async def follow(chat: Conversation) -> None:
    await chat.until(lambda turn: False)


async def report_load(title: str, pooler: PgBouncer, replicas: int) -> None:
    await asyncio.sleep(3)
    [before], began = pooler.show("STATS"), time.monotonic()
    await asyncio.sleep(SECONDS)
    [after], share = pooler.show("STATS"), replicas * (time.monotonic() - began)
    statements, sent = (
        float(after[key] - before[key]) / share for key in ("total_query_count", "total_sent")
    )
    print(f"{title}: {statements:.1f} statements and {sent / 1000:.1f} kB of results a second, per replica")


async def delay_between(chat: Conversation, other: Desk) -> float:
    """The median seconds from a turn's end until a watcher on another replica sees that."""
    delays = []
    async with aclosing(other.watch(chat.person, chat.thread)) as updates:
        await anext(updates)
        for sample in range(DELAY_SAMPLES):
            await asyncio.sleep(sample / DELAY_SAMPLES)  # So that turns end at every point between two polls.
            asked, ended = await chat.ask("Hello"), time.monotonic()
            while (turn := await anext(updates)).id != asked.id or turn.status == "running":
                pass
            delays.append(time.monotonic() - ended)
    return statistics.median(delays)


async def measure(options: argparse.Namespace, home: Path, pooler: PgBouncer, model: ModelServer) -> None:
    folder = write_workspace(home / "shop", {"clerk": {}}, model=MODEL, keep_days=30)
    config, heard = Config(home=home, database_url=pooler.url, embeddings="off"), count_heard()
    async with AsyncExitStack() as stack:
        desks = [
            await stack.enter_async_context(Desk.open(config, Mode(local=True)))
            for _ in range(options.replicas)
        ]
        chats = [[await converse(desk, folder) for _ in range(options.open)] for desk in desks]
        for desk, own in zip(desks, chats, strict=True):
            desk.in_background(desk.indexer.run_forever())
            for chat in own:
                desk.in_background(follow(chat))
        await report_load(f"With {options.open} idle chats each", pooler, len(desks))

        heard.clear()
        for own in chats:
            assert (await own[0].ask("Hello")).status == "completed"
        await asyncio.sleep(2)
        print(f"Signals that a replica hears for each turn anywhere: {len(heard) / len(desks) ** 2:.3f}")
        print(f"A turn's end reaches another replica in {await delay_between(chats[0][0], desks[1]):.2f} s")

        model.script(Answer("Let me see about that.", stall_after=2))
        stack.callback(model.release)
        for own in chats:
            await asyncio.gather(*(chat.send("Hello") for chat in own[: options.running]))
        await report_load(f"With {options.running} of them waiting for the model", pooler, len(desks))
        assert sum(len(desk.running.hosts) for desk in desks) == len(desks) * options.running
        clients, servers = len(pooler.show("CLIENTS")), pooler.server_connections()
        print(f"Connections: {clients} to PgBouncer, {servers} to PostgreSQL")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--replicas", type=int, default=50)
    parser.add_argument("--open", type=int, default=20, help="chats that each replica follows")
    parser.add_argument("--running", type=int, default=4, help="how many of those have a turn running")
    parser.add_argument("--pool-mode", choices=["transaction", "session"], default="transaction")
    options = parser.parse_args()
    if options.replicas < 2 or not 0 < options.running <= options.open:
        parser.error("It needs at least two replicas, and --running from 1 to --open.")
    with (
        tempfile.TemporaryDirectory() as home,
        pgbouncer(pool_mode=options.pool_mode) as pooler,
        ModelServer() as model,
    ):
        os.environ.update(model.env)
        asyncio.run(measure(options, Path(home), pooler, model))


if __name__ == "__main__":
    main()
