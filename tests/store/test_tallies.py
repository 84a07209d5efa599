import asyncio
import random
from decimal import Decimal

import pytest
from sqlalchemy import func, insert, select, update

from chat_app.store import spending
from chat_app.store.spending import NANO, Spenders, charges

DAY = 86_400
GROUPS = [Spenders("shop"), Spenders("shop", guests=True), Spenders("shop", visitors=True)]


def some_charges(count):
    chance = random.Random(count)
    rows = []
    for number in range(count):
        kind, priced, nano = chance.choice("gvm"), chance.random() < 0.8, chance.randrange(10**7)
        rows.append(
            {"step_id": f"{number}", "turn_id": "", "agent": "", "model": "", "status": "", "basis": ""}
            | dict.fromkeys(("seconds", "input_tokens", "cached_tokens", "output_tokens"), 0)
            | {"workspace": chance.choice(["shop", "shop", "bank"]), "person": chance.choice("ab")}
            | {"at": chance.choice([DAY - 0.001, DAY, chance.uniform(0, 2 * DAY)])}
            | {"guest": kind == "g", "visitor": kind == "v"}
            | {"nano_usd": nano if priced else None, "assumed_nano_usd": None if priced else nano}
        )
    return rows


def added_up(connection, who, since):
    total = func.sum(func.coalesce(charges.c.nano_usd, charges.c.assumed_nano_usd))
    query = select(total).where(*who.among(charges, charges), charges.c.at >= since)
    return int(connection.scalar(query)) * NANO


async def assert_exact(db):
    for who in [*GROUPS, Spenders("bank"), Spenders("shop", "a"), Spenders("shop", "a", guests=True)]:
        for since in (0, DAY, DAY + 100):
            assert (
                await db.read(spending.spent, who, since) == await db.read(added_up, who, since) > Decimal(0)
            )


async def run(db, *statement):
    await db.write(lambda connection: connection.execute(*statement).close())


async def untallied(db):
    return (await db.read(spending.standing, Spenders("shop"), 0)).untallied


async def test_sums_are_the_same_before_and_after_tallying(desk):
    await run(desk.db, insert(charges), some_charges(300))
    await assert_exact(desk.db)
    await desk.db.write(spending.tally, "shop", DAY)
    await assert_exact(desk.db)
    assert await untallied(desk.db) > 0
    await desk.db.write(spending.tally, "shop", 0)
    await assert_exact(desk.db)
    assert await untallied(desk.db) == 0


@pytest.mark.parametrize("amount", [7, 10**9])
async def test_a_charge_corrected_after_it_was_tallied_counts_at_once(desk, amount):
    await run(desk.db, insert(charges), some_charges(300))
    await desk.db.write(spending.tally, "shop", 0)
    await run(desk.db, update(charges).filter_by(person="a").values(nano_usd=amount))
    await assert_exact(desk.db)
    await desk.db.write(spending.tally, "shop", 0)
    await assert_exact(desk.db)


async def test_tallies_made_at_once_count_each_charge_once(desk, monkeypatch):
    monkeypatch.setattr(spending, "_TALLY_BATCH", 20)
    await run(desk.db, insert(charges), some_charges(300))
    await asyncio.gather(*(desk.db.write(spending.tally, "shop", 0) for _ in range(30)))
    assert await untallied(desk.db) == 0
    await assert_exact(desk.db)
