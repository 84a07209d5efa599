import html
import re
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from chat_app.desk.access import OWNER
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.errors import Refused
from chat_app.desk.review.overview import overview as overview_module
from chat_app.desk.review.overview import week_counter
from chat_app.desk.review.overview.overview import Group
from chat_app.desk.review.search.filters import Filter
from chat_app.engine.steps import new_id, walk
from chat_app.store import audit, threads, turns
from chat_app.store.threads import Thread
from chat_app.store.weekly_counts import Counts, weekly_counts
from chat_app.views import overview as views
from chat_app.views.reader import Reader
from chat_app.web.app import create_app
from tests.support.accounts import client_of
from tests.support.turns import consulting_turn
from tests.support.workspaces import converse

QUESTION = "When do you open?"


@pytest.fixture
async def web(desk):
    async with client_of(create_app(desk)) as client:
        yield client


@pytest.fixture
def on_wednesday(monkeypatch):
    """20 May 2026, for the overview alone."""
    noon = datetime(2026, 5, 20, 12, tzinfo=UTC).timestamp()
    monkeypatch.setattr(overview_module, "time", SimpleNamespace(time=lambda: noon))


async def overview(desk, **choices):
    await desk.indexer.catch_up("firm")
    return await desk.overviews.read(OWNER, "firm", **choices)


async def store_at(desk, *moments):
    """A conversation with a turn at each moment, answered by two specialists."""
    times = [
        each if isinstance(each, float) else datetime.fromisoformat(each).timestamp() for each in moments
    ]
    thread = Thread(new_id(), "firm", "noor", "clerk", updated_at=times[-1], turn_count=len(times))

    def add(connection):
        threads.add(connection, thread)
        for number, at in enumerate(times, 1):
            turn = consulting_turn(started_at=at, number=number)
            turn = replace(turn, thread=thread.id, workspace="firm", agent="clerk")
            for position, step in enumerate(walk(turn.steps)):
                step.position = position
                for child in step.steps:
                    child.parent_id = step.id
            turns.add(connection, turn, None)
            turns.save_steps(connection, turn.id, list(walk(turn.steps)))

    await desk.db.write(add)


async def busy_day(desk, folder):
    """Answered, liked, disliked, handed off, failed and only greeted: one conversation of each."""
    asked = {}
    messages = dict.fromkeys(("plain", "up", "down"), QUESTION) | {
        "human": "A human",
        "bad": "break",
        "hi": "Hi",
    }
    for name, message in messages.items():
        chat = await converse(desk, folder, person="bob" if name == "up" else "ada")
        asked[name] = await chat.ask(message)
        if name in ("up", "down"):
            await desk.threads.rate(chat.person, asked[name].id, int(name == "up"))
    return asked


async def test_the_cost_of_every_conversation_is_divided_among_those_resolved(desk, firm):
    asked = await busy_day(desk, firm())
    trial = await desk.start_thread(OWNER, "firm", dry_run=DryRun())
    await desk.ask(OWNER, trial.id, QUESTION)
    total = (await overview(desk)).total
    spent = sum(turn.totals.cost_usd for turn in asked.values())
    assert replace(total.counts, nano_usd=0, real=0) == Counts(
        6, confirmed=1, answered=1, person=1, unresolved=2, no_request=1, up=1, down=1, unrated=4
    )
    assert total.counts.usd == spent > Decimal("0.04")
    assert views.cost(total, Reader()).text == Reader().money(spent / 2)
    assert views.share(total, "resolved", Reader()).text == "33%"


async def test_counts_follow_a_changed_rating_a_deletion_and_an_erasure_at_once(desk, firm):
    asked = await busy_day(desk, firm())
    ada, bob = desk.person("firm", "ada"), desk.person("firm", "bob")
    assert (await overview(desk)).total.counts.resolved == 2
    await desk.threads.rate(ada, asked["down"].id, 1)
    counts = (await overview(desk)).total.counts
    assert (counts.confirmed, counts.up, counts.down) == (2, 2, 0)

    await desk.threads.delete(bob, asked["up"].thread)
    counts = (await overview(desk)).total.counts
    assert (counts.conversations, counts.confirmed) == (5, 1)
    await desk.privacy.erase(ada, "firm")
    assert await desk.db.read(lambda connection: connection.execute(select(weekly_counts)).all()) == []


async def test_retention_takes_conversations_out_and_marks_the_week_that_it_cuts(desk, firm):
    await desk.add_workspace(firm(timezone="UTC"))
    now = time.time()
    for days in (40, 15, 0):
        await store_at(desk, now - days * 86_400)
    assert (await overview(desk)).total.counts.conversations == 3
    await desk.add_workspace(firm(timezone="UTC", keep_days=16))
    await desk.jobs.run_once()
    found = await overview(desk)
    assert found.total.counts.conversations == 2
    assert found.weeks[0].first == datetime.fromtimestamp(now, UTC).date() - timedelta(15)


async def test_a_conversation_belongs_to_the_local_week_in_which_it_began(desk, firm, on_wednesday):
    async def weeks():
        found = (await overview(desk)).weeks
        for week in found:
            listed = await desk.search.find(OWNER, "firm", week.group.filter)
            assert len(listed.conversations) == week.group.counts.conversations
        return [(str(week.first), week.partial, week.group.counts.conversations) for week in found]

    await desk.add_workspace(firm(timezone="America/Lima"))
    await store_at(desk, "2026-04-29T12:00Z")
    await store_at(desk, "2026-05-11T02:00Z", "2026-05-19T12:00Z")
    assert await weeks() == [
        ("2026-04-29", True, 1),
        ("2026-05-04", False, 1),
        ("2026-05-11", False, 0),
        ("2026-05-18", True, 0),
    ]
    await desk.add_workspace(firm(timezone="Asia/Tokyo"))
    await store_at(desk, "2026-05-17T16:00Z")
    assert [count for _, _, count in await weeks()] == [1, 0, 1, 1]


async def test_chats_go_on_while_the_weeks_are_counted_again(desk, firm, monkeypatch):
    asked = await busy_day(desk, firm(timezone="America/Lima"))
    await desk.indexer.catch_up("firm")
    folder, write = firm(timezone="Asia/Tokyo"), desk.db.write_unsynced
    await desk.add_workspace(folder)
    deleted = ["bad", "hi"]

    async def write_between_chats(query, *arguments):
        result = await write(query, *arguments)
        if query is week_counter._recount_batch and deleted:
            chat = await converse(desk, folder, person="ada")
            await chat.ask(QUESTION)
            await desk.threads.rate(chat.person, asked["plain"].id, len(deleted) - 1)
            await desk.threads.delete(chat.person, asked[deleted.pop()].thread)
            await desk.indexer.catch_up("firm")
        return result

    monkeypatch.setattr(week_counter, "_BATCH_CONVERSATIONS", 2)
    monkeypatch.setattr(desk.db, "write_unsynced", write_between_chats)
    assert replace((await overview(desk)).total.counts, nano_usd=0, real=0) == Counts(
        6, confirmed=1, answered=2, person=1, unresolved=2, up=1, down=2, unrated=3
    )


async def test_each_rating_has_a_bar_of_its_own(desk, firm):
    await busy_day(desk, firm())
    _, bars = views.chart("ratings", (await overview(desk)).weeks, Reader())[-1]
    assert [(bar.figure.filter.rating, bar.figure.text) for bar in bars] == [("up", "1"), ("down", "1")]


async def test_specialists_and_subjects_come_from_the_steps(desk, firm):
    await (await converse(desk, firm())).ask(QUESTION)
    await store_at(desk, time.time(), time.time())
    found = await overview(desk)
    assert {id: group.counts.conversations for id, group in found.specialists.items()} == {
        "billing": 1,
        "rules": 1,
    }
    assert list(found.subjects) == ["document:rules.pdf", "document:terms.md", "tool:find_invoice"]
    assert (
        found.total.counts.conversations,
        (await overview(desk, agent="rules")).total.counts.conversations,
    ) == (2, 1)


async def test_the_entry_agent_has_a_row_when_others_are_spoken_to_directly(desk, firm):
    for agent in ("clerk", "clerk", "intern"):
        await (await converse(desk, firm(), agent=agent)).ask("Hi")
    rows = (await overview(desk)).specialists
    assert {id: group.counts.conversations for id, group in rows.items()} == {"clerk": 2, "intern": 1}


async def test_versions_rollbacks_and_fixes_are_marked_once_each(desk, firm, web):
    await (await converse(desk, firm(reviewer="admin"))).ask(QUESTION)

    def log(connection):
        audit.record(connection, "firm", "bea", "publish", "clerk", version=2)
        audit.record(connection, "firm", "bea", "rollback", "clerk", version=1, was=2)
        audit.record(connection, "firm", "bea", "publish", "intern", version=3, fix=True)
        audit.record(connection, "firm", "bea", "publish_fix", "intern", version=3)
        audit.record(connection, "firm", "bea", "upload_document", "help/opening-hours.md", fix=True)
        audit.record(connection, "firm", "bea", "publish_fix", "help/opening-hours.md")
        audit.record(connection, "firm", "bea", "edit_agent", "clerk")
        audit.record(connection, "other", "bea", "publish", "clerk", version=9)

    await desk.db.write(log)
    reader = Reader.of(desk.workspace("firm"))
    published = [each for week in (await overview(desk)).weeks for each in week.publications]
    assert sorted(views.publication_text(each, reader) for each in published) == [
        "Clerk: rolled back to version 1.",
        "Clerk: version 2 published.",
        "Intern: fix published.",
        "Opening hours: fix published.",
    ]
    assert (await web.get("/review/overview?as=root")).text.count('class="fd-published"') == 4


@pytest.mark.parametrize(
    ("counts", "shown"),
    [
        (Counts(), ("—", "")),
        (Counts(2, unresolved=2, real=2, nano_usd=10**9), ("—", "")),
        (Counts(2, answered=2, unpriced=2), (Reader().money(None), "")),
        (Counts(2, answered=2, real=1, unpriced=1, nano_usd=10**9), ("$0.50", "partly unpriced")),
        (Counts(2, answered=1, estimated=1, nano_usd=10**9), ("$1.00", "estimated")),
        (Counts(1, confirmed=1, simulated=1, nano_usd=10**9), ("$1.00", "simulated")),
        (Counts(2, confirmed=2, simulated=1, real=1, nano_usd=10**9), ("$0.50", "partly simulated")),
    ],
)
def test_a_cost_says_how_far_it_can_be_trusted(counts, shown):
    figure = views.cost(Group(counts, Filter()), Reader())
    assert (figure.text, figure.note) == shown


def test_a_share_is_never_rounded_up_to_all():
    shares = [Counts(), Counts(1000, answered=999), Counts(5, answered=5)]
    assert [views.share(Group(each, Filter()), "resolved", Reader()).text for each in shares] == [
        "—",
        "99%",
        "100%",
    ]


async def test_each_kind_of_cost_is_counted_from_real_calls(desk, firm):
    for agent, message in (("clerk", "guess"), ("intern", "Hi"), ("stranger", "Hi"), ("clerk", "Hi")):
        await (await converse(desk, firm(), agent=agent)).ask(message)
    counts = (await overview(desk)).total.counts
    assert (counts.real, counts.estimated, counts.simulated, counts.unpriced) == (1, 1, 1, 1)


async def test_every_figure_opens_a_page_with_exactly_its_conversations(desk, firm, web):
    await busy_day(desk, firm(reviewer="admin"))
    await store_at(desk, time.time() - 14 * 86_400)
    await store_at(desk, time.time() - 70 * 86_400, time.time())
    await desk.indexer.catch_up("firm")
    ids = await desk.db.read(lambda connection: connection.scalars(select(threads.threads.c.id)).all())
    links = set()
    for choice in ("", "&agent=billing"):
        page = (await web.get(f"/review/overview?as=root{choice}")).text
        links |= set(re.findall(r'href="([^"]+)" data-size="(\d+)"', page))
    assert len(links) > 30
    for address, size in links:
        listed = (await web.get(html.unescape(address))).text
        assert sum(f"/review/{id}" in listed for id in ids) == int(size), address


async def test_a_reviewer_is_shown_no_more_than_their_sees_allows(desk, firm, web):
    await desk.add_workspace(firm(reviewer="operator", sees={"operator": "agents"}))
    await store_at(desk, time.time())
    assert (await overview(desk)).total.counts.nano_usd > 0
    found = await desk.overviews.read(desk.person("firm", "olga"), "firm")
    assert (found.total.counts.nano_usd, found.specialists["rules"].counts.nano_usd) == (0, 0)
    assert list(found.subjects) == ["document:rules.pdf", "document:terms.md"]
    page = (await web.get("/review/overview?as=olga")).text
    assert ("Resolved without a person" in page, "Cost" in page, "$" in page) == (True, False, False)
    with pytest.raises(Refused):
        await desk.overviews.read(desk.person("firm", "root"), "firm")


@pytest.mark.parametrize("language", ["en", "es", "zh"])
async def test_the_page_survives_no_data_and_odd_choices(desk, firm, web, language):
    async def get(query=""):
        return await web.get(f"/review/overview?as=root&{query}", headers={"accept-language": language})

    await desk.add_workspace(firm(reviewer="admin"))
    empty = await get()
    assert ("fd-empty" in empty.text, "overview/invented" in empty.text) == (True, False)
    await store_at(desk, time.time() - 400 * 86_400)
    for query in ("", "weeks=52", "invented=yes", "agent=%00<b>", "agent=" + "x" * 5000):
        response = await get(query)
        assert (response.status_code, "\0<b>" in response.text) == (200, False)
    refused = await get("weeks=three")
    assert (refused.status_code, "4, 8, 13" in refused.text) == (400, True)
