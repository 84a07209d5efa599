"""The review queue, searches and the manager's page on 1,000 and 100,000 turns, and a chat beside them.

    uv run python -m benchmarks.review_scale [--postgres URL] [--turns 100000] [--keep FOLDER]

Each store has its own server, and they are asked in turn over HTTP, so that a busy machine slows both alike.
Both histories span the same 26 weeks (benchmarks/review/history.py). The chat runs on the larger server, with
a model that keeps a fixed pace, while one reviewer loads page after page, or a backlog is summarised.
With --keep, the stores are filled once and used again; on PostgreSQL they stay as the schemas review_N.
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import httpx
from sqlalchemy import func, select, text

from benchmarks.chats.load import browsers, open_chat
from benchmarks.chats.model import paced_model
from benchmarks.review import history
from benchmarks.stored_turns import schema_in
from benchmarks.turns.ours import write_workspace
from chat_app.desk.access import OWNER
from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.store.turns import turns
from tests.support.accounts import ACCOUNTS_ON, add_account
from tests.support.server import Server

SMALL, MOST_TIMES = 1000, 10
ROUNDS, CHAT_ROUNDS, CHATS, BATCH, BACKLOG = 9, 3, 2, 1000, 6000


@dataclass
class Store:
    desk: Desk
    """In this process, where nothing is summarised unless it is asked for."""
    client: httpx.AsyncClient
    pages: dict[str, str]
    chat: SimpleNamespace


def pages(item: str) -> dict[str, str]:
    old = date.today() - timedelta(weeks=20)
    searches = {
        "no filter": "",
        "rare word": f"text={history.RARE_WORD}",
        "common word": f"text={history.COMMON_WORD}",
        "absent word": "text=quokka",
        "common and rare word": f"text={history.COMMON_WORD}+{history.RARE_WORD}",
        "three words": "text=rent+kettle+norway",
        "outcome": "outcome=unanswered",
        "agent and tool": "agent=billing&tool=trace_payment",
        "rating, outcome, word": f"rating=down&outcome=blocked&text={history.COMMON_WORD}",
        "person": f"person={history.customer(0).name}",
        "an old week": f"since={old}&until={old + timedelta(6)}",
        "an old week, word": f"since={old}&until={old + timedelta(6)}&text={history.COMMON_WORD}",
        "an item's": f"item={item}",
    }
    return {
        "queue": "/review/queue?",
        "queue, bad ratings": "/review/queue?kind=rated_down&",
        "largest item": f"/review/queue/{item}?",
        **{f"search: {name}": f"/review?{query}&" for name, query in searches.items()},
        "overview": "/review/overview?",
        "overview, 26 weeks, agent": "/review/overview?weeks=26&agent=billing&",
    }


async def count(desk: Desk, *conditions) -> int:
    query = select(func.count()).where(turns.c.workspace == "shop", *conditions)
    return await desk.db.read(lambda connection: connection.scalar(query))


async def fill(desk: Desk, played, size: int) -> None:
    for stored in range(await count(desk), size, BATCH):
        await desk.db.write(history.add_turns, played, min(BATCH, size - stored), size, stored)
    await analyze(desk)
    backlog, began, cpu = await count(desk, turns.c.stale.is_not(None)), time.monotonic(), time.process_time()
    await desk.indexer.catch_up("shop")
    if backlog:
        rate, each = backlog / (time.monotonic() - began), 1000 * (time.process_time() - cpu) / backlog
        print(f"Summarised {backlog:,} turns at {rate:.0f} a second, with {each:.1f} ms of CPU each")
    await analyze(desk)


async def analyze(desk: Desk) -> None:
    """As autovacuum soon would."""
    if desk.config.database_url:
        await desk.db.write(lambda connection: connection.execute(text("ANALYZE")))


async def open_store(stack: AsyncExitStack, home: Path, url: str | None, folders, played, size: int) -> Store:
    desk = await stack.enter_async_context(Desk.open(Config(home=home, database_url=url), Mode(local=True)))
    for folder in folders:  # A kept store knows an earlier run's folders.
        await desk.definitions.register(folder.name, folder, move=True)
    await desk.add_workspace(folders[0])
    await fill(desk, played, size)
    listing = await desk.review_queue.items(OWNER, "shop")
    print(f"{await count(desk):,} turns; items: {listing.totals}; the largest has {listing.items[0].count:,}")
    reviewer = await add_account(desk, f"olga{time.time_ns()}", shop="admin", bench="user")
    server = stack.enter_context(
        Server(home, *folders, env=ACCOUNTS_ON | {"FRONTDESK_DATABASE_URL": url or ""})
    )
    client = httpx.AsyncClient(base_url=server.url, cookies=reviewer.cookies, timeout=120, trust_env=False)
    chat = SimpleNamespace(address=f"{server.url}/chat/bench/{reviewer.id}", cookies=reviewer.cookies)
    return Store(desk, await stack.enter_async_context(client), pages(listing.items[0].id), chat)


async def load(store: Store, page: str) -> float:
    began = time.perf_counter()
    (await store.client.get(f"{store.pages[page]}workspace=shop")).raise_for_status()
    return 1000 * (time.perf_counter() - began)


async def compare_pages(stores: list[Store]) -> bool:
    print(f"\n{'median ms':<32}{'small':>8}{'large':>8}  ratio (at most {MOST_TIMES})")
    ratios = []
    for page in stores[0].pages:
        rounds = [[await load(store, page) for store in stores] for _ in range(ROUNDS)]
        small, large = map(statistics.median, zip(*rounds, strict=True))
        ratios.append(large / small)
        print(f"{page:<32}{small:>8.1f}{large:>8.1f}  {ratios[-1]:.1f}")
    return max(ratios) <= MOST_TIMES


@asynccontextmanager
async def pages_being_read(store: Store) -> AsyncIterator[None]:
    done = asyncio.Event()

    async def read() -> None:
        for page in cycle(store.pages):
            await load(store, page)
            if done.is_set():
                return

    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(read())
        yield
        done.set()


async def chat(store: Store) -> tuple[float, float]:
    """Milliseconds to the first token, and to the turn's end."""
    async with browsers(store.chat) as session, open_chat(session, store.chat) as opened:
        began = time.monotonic()
        await opened.say()
        assert await opened.read_answer(), "The answer was not whole."
        return 1000 * (opened.first_token_at - began), 1000 * (time.monotonic() - began)


async def compare_chats(store: Store, played, size: int) -> None:
    async def alone_and_with_pages(label: str) -> None:
        taken: dict[str, list[tuple[float, float]]] = {label: [], f"{label}, pages": []}
        for _ in range(CHAT_ROUNDS):
            for times, beside in zip(taken.values(), (nullcontext(), pages_being_read(store)), strict=True):
                async with beside:
                    times += [await chat(store) for _ in range(CHATS)]
        for name, times in taken.items():
            figures = (
                f"{statistics.median(each):>9.0f}{max(each):>7.0f}" for each in zip(*times, strict=True)
            )
            print(f"{name:<32}{''.join(figures)}")

    await chat(store)
    print(f"\n{'a chat, median and worst ms':<32}{'first token':>16}{'turn':>16}")
    await alone_and_with_pages("no backlog")
    for _ in range(BACKLOG // BATCH):
        await store.desk.db.write(history.add_turns, played, BATCH, size, time.time_ns())
    await alone_and_with_pages("backlog")
    left = await count(store.desk, turns.c.stale.is_not(None))
    print(f"{left:,} of the backlog's {BACKLOG:,} turns were left" + ("" if left else ": it ended too soon"))


async def measure(options: argparse.Namespace) -> bool:
    async with AsyncExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folders = history.write_shop(scratch), write_workspace(scratch, stack.enter_context(paced_model()))
        played, stores = await history.play(folders[0], scratch / "played"), []
        for size in (SMALL, options.turns):
            url = stack.enter_context(schema_in(options.postgres, options.keep and f"review_{size}"))
            home = (options.keep or scratch).absolute() / f"{'postgres' if url else 'sqlite'}-{size}"
            stores.append(await open_store(stack, home, url, folders, played, size))
        is_flat = await compare_pages(stores)
        if not options.no_chat:
            await compare_chats(stores[1], played, options.turns)
        return is_flat


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postgres", metavar="URL")
    parser.add_argument("--turns", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("--no-chat", action="store_true", help="time the pages alone")
    sys.exit(not asyncio.run(measure(parser.parse_args())))
