from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import update

from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.errors import Refused
from chat_app.store.spending import charges
from chat_app.store.turns import turns
from tests.support.model_server import MODEL
from tests.support.workspaces import converse


async def report(desk, by="day", days=7):
    return await desk.usage.report(desk.person("firm", "root"), "firm", by, days)


async def test_each_grouping_tells_who_spent_failed_rated_and_handed_off(desk, firm):
    ada, bob = [await converse(desk, firm(), person=who) for who in ("ada", "bob")]
    await desk.threads.rate(ada.person, (await ada.ask("Hi")).id, 1)
    await desk.threads.rate(bob.person, (await bob.ask("break")).id, 0)
    await ada.ask("A human")
    await ada.ask("Anyone?")
    olga = desk.person("firm", "olga")
    await desk.hand_offs.claim(olga, ada.thread)
    await desk.hand_offs.reply(olga, ada.thread, "Here.")
    await (await converse(desk, firm(), person="bob", agent="intern")).ask("Hello")

    async def counts(by):
        return {
            key: (row.conversations, row.messages, row.failed, row.helpful, row.unhelpful, row.hand_offs)
            for key, row in (await report(desk, by)).rows.items()
        }

    assert await counts("person") == {"ada": (1, 3, 0, 1, 0, 1), "bob": (2, 2, 1, 0, 1, 0)}
    assert await counts("agent") == {"clerk": (2, 3, 1, 1, 1, 1), "intern": (1, 1, 0, 0, 0, 0)}
    assert await counts("model") == {MODEL: (2, 3, 1, 1, 1, 1), "offline": (1, 1, 0, 0, 0, 0)}
    assert list((await counts("day")).values()) == [(0,) * 6] * 6 + [(3, 5, 1, 1, 1, 1)]


async def test_real_estimated_simulated_and_unpriced_calls_are_summed_apart(desk, firm):
    asked = {"real": ("clerk", "Hi"), "estimated": ("clerk", "guess"), "simulated": ("intern", "Hi")}
    expected = {"unpriced": (await (await converse(desk, firm(), agent="stranger")).ask("Hi")).totals}
    for kind, (agent, message) in asked.items():
        expected[kind] = (await (await converse(desk, firm(), agent=agent)).ask(message)).totals
    found = (await report(desk)).total.calls
    assert {kind: (calls.usd, calls.tokens) for kind, calls in found.items()} == {
        kind: (totals.cost_usd or 0, totals.input_tokens + totals.output_tokens)
        for kind, totals in expected.items()
    }
    assert found["real"].usd == Decimal("0.01")


async def test_a_dry_run_is_no_conversation_but_what_it_really_spent_counts(desk, firm):
    await desk.add_workspace(firm())
    thread = await desk.start_thread(desk.person("firm"), "firm", dry_run=DryRun())
    await desk.ask(desk.person("firm"), thread.id, "Hi")
    total = (await report(desk)).total
    assert (total.conversations, total.messages, total.calls["real"].usd) == (0, 0, Decimal("0.01"))


async def test_a_day_ends_at_the_workspaces_midnight_in_summer_and_winter(desk, firm):
    zone = "Pacific/Auckland"
    chat = await converse(desk, firm(timezone=zone))
    await chat.ask("Hi")
    days = (await report(desk, days=365)).days
    for index in (1, 120, 240, 364):
        midnight = datetime.combine(days[index], datetime.min.time(), ZoneInfo(zone)).timestamp()
        for moment, day in ((midnight - 0.5, days[index - 1]), (midnight, days[index])):
            for change in (update(charges).values(at=moment), update(turns).values(started_at=moment)):
                await desk.db.write(lambda connection, change=change: connection.execute(change).rowcount)
            rows = (await report(desk, days=365)).rows
            assert [key for key, row in rows.items() if row.calls or row.messages] == [day.isoformat()]


async def test_each_cap_shows_how_much_is_used_and_who_is_nearest_to_theirs(desk, firm):
    folder = firm(caps={"workspace": {"monthly_usd": 1}, "person": {"daily_usd": "0.5"}})
    for who in ("ada", "bob", "bob"):
        await (await converse(desk, folder, person=who)).ask("Hi")
    found = await desk.usage.cap_use(desk.person("firm", "root"), "firm")
    assert [(use.cap.person, int(use.usd * 100)) for use in found] == [(None, 3), ("bob", 2), ("ada", 1)]


@pytest.mark.parametrize("who", ["ada", "olga", "bea"])
async def test_usage_is_for_administrators(desk, firm, who):
    await desk.add_workspace(firm())
    with pytest.raises(Refused):
        await desk.usage.report(desk.person("firm", who), "firm", "day", 7)
    with pytest.raises(Refused):
        await desk.usage.cap_use(desk.person("firm", who), "firm")
