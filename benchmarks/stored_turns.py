"""Opening the conversation list, a conversation and the inbox, with 10,000 and 100,000 turns stored.

    uv run python -m benchmarks.stored_turns [--postgres URL]

One real conversation of ten turns, with an approval and a hand-off, is copied row by row for ten
people. Twenty hand-offs and twenty approvals are open at either size. The two stores are asked in turn,
so that a busy machine slows both alike. With --postgres, each store is a schema that is dropped afterwards.
"""

import argparse
import asyncio
import secrets
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

from sqlalchemy import Connection, create_engine, insert, make_url, select, text

from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.store.database import database_url
from chat_app.store.schema import all_tables

SIZES = (10_000, 100_000)
MOST_TIMES = 2
PEOPLE, OPEN, TURNS, ROUNDS = 10, 20, 10, 40
FILES = {
    "workspace.yaml": "entry: front\npeople: {person0: Ada, olga: {name: Olga, role: admin}}",
    "front.yaml": "name: Front\ndescription: Invoices.\ntools: [find_invoice, refund]\nhand_off: true",
    "tools.py": (
        "from chat_app import tool\n"
        "@tool\n"
        "def find_invoice(number: int) -> dict:\n"
        "    'Look an invoice up, to see if it is paid.'\n"
        "    return {'state': 'paid'}\n"
        "@tool(needs_approval='operator', local=True)\n"
        "def refund(number: int) -> str:\n"
        "    'Refund an invoice.'\n"
        "    return 'Refunded.'\n"
    ),
}
COPIED = ("threads", "turns", "steps", "charges", "approvals", "handoffs", "audit_log")
KEYS = ("id", "thread_id", "turn_id", "step_id")
TIMES = ("updated_at", "started_at", "created_at", "at")


async def converse(desk: Desk, *messages: str):
    thread = await desk.start_thread(desk.person("shop"), "shop")
    return [await desk.ask(desk.person("shop"), thread.id, message) for message in messages][-1]


async def fill(desk: Desk, size: int) -> str:
    """Returns the id of the conversation that was copied."""
    ada, olga = desk.person("shop"), desk.person("shop", "olga")
    waiting = await converse(desk, *["Is invoice 88 paid?"] * (TURNS - 2), "Refund invoice 88")
    await desk.decide(olga, waiting.approvals[0].id, True)
    await desk.ask(ada, waiting.thread, "I want to talk to a person")
    await desk.hand_offs.hand_back(olga, waiting.thread)
    await desk.db.write(copy_rows, size // TURNS - 1)
    for _ in range(OPEN):
        await converse(desk, "Refund invoice 88")
        await converse(desk, "I want to talk to a person")
    found = await desk.inbox.contents(olga, "shop")
    assert len(found.hand_offs) == len(found.requests) == OPEN
    return waiting.thread


def copy_rows(connection: Connection, copies: int) -> None:
    """Each copy is five minutes older than the last. Its bodies still name the original's ids."""
    for table in (all_tables().tables[name] for name in COPIED):
        originals = [dict(row) for row in connection.execute(select(table)).mappings()]
        for first in range(1, copies + 1, 500):
            numbers = range(first, min(first + 500, copies + 1))
            connection.execute(insert(table), [copy_of(row, n) for n in numbers for row in originals])
    if connection.dialect.name == "postgresql":
        connection.execute(text(f"ANALYZE {', '.join(COPIED)}"))  # As autovacuum soon would.


def copy_of(row: dict, number: int) -> dict:
    changed = {name: f"{number:06}{row[name]}" for name in KEYS if name in row}
    changed |= {name: row[name] - 300 * number for name in TIMES if name in row}
    return row | changed | {name: f"person{number % PEOPLE}" for name in ("owner", "person") if name in row}


@contextmanager
def schema_in(server: str | None, kept: str | None = None) -> Iterator[str | None]:
    """A new schema that is dropped afterwards, or the one named `kept`."""
    if server is None:
        yield None
        return
    name, engine = kept or f"benchmark_{secrets.token_hex(4)}", create_engine(database_url(server, Path()))
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text(f"CREATE SCHEMA IF NOT EXISTS {name}"))
        try:
            url = make_url(server).update_query_dict({"options": f"-csearch_path={name}"})
            yield url.render_as_string(hide_password=False)
        finally:
            if not kept:
                connection.execute(text(f"DROP SCHEMA {name} CASCADE"))


async def milliseconds(stores: list[tuple[Desk, str]], opening, rounds: int) -> list[float]:
    taken: list[list[float]] = [[] for _ in stores]
    for _ in range(rounds):
        for times, (desk, thread) in zip(taken, stores, strict=True):
            began = time.perf_counter()
            await opening(desk, thread)
            times.append(1000 * (time.perf_counter() - began))
    return [statistics.median(times) for times in taken]


OPENINGS = {
    "conversation list": lambda desk, _: desk.threads.list_own(desk.person("shop")),
    "a conversation": lambda desk, thread: desk.threads.read_turns(desk.person("shop"), thread),
    "inbox": lambda desk, _: desk.inbox.contents(desk.person("shop", "olga"), "shop"),
}


def month_by_agent(desk: Desk, _: str):
    return desk.usage.report(desk.person("shop", "olga"), "shop", "agent", 30)


async def measure(server: str | None) -> bool:
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()), "shop")
        folder.mkdir()
        for name, content in FILES.items():
            (folder / name).write_text(content, encoding="utf-8")
        stores = []
        for size in SIZES:
            url = stack.enter_context(schema_in(server))
            config = Config(home=folder.parent / str(size), database_url=url, model="offline", scratch=True)
            desk = await stack.enter_async_context(Desk.open(config, Mode(local=True)))
            await desk.add_workspace(folder)
            stores.append((desk, await fill(desk, size)))
        print(f"{'median ms':<20}{SIZES[0]:>10,}{SIZES[1]:>10,}  ratio (at most {MOST_TIMES})")
        ratios = []
        for name, opening in OPENINGS.items():
            small, large = await milliseconds(stores, opening, ROUNDS)
            ratios.append(large / small)
            print(f"{name:<20}{small:>10.1f}{large:>10.1f}  {ratios[-1]:.2f}")
        small, large = await milliseconds(stores, month_by_agent, 3)
        print(f"{'30 days of usage':<20}{small:>10.0f}{large:>10.0f}  (no limit)")
    return max(ratios) <= MOST_TIMES


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL")
    sys.exit(not asyncio.run(measure(parser.parse_args().postgres)))
