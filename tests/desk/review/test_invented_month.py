import asyncio
import html
import re
import time
from urllib.parse import parse_qsl, urlsplit

import pytest
from sqlalchemy import func, select

from chat_app.desk.access import OWNER
from chat_app.desk.errors import Refused
from chat_app.desk.review.search.filters import Filter
from chat_app.scenarios.invented_month import load_invented_month
from chat_app.store import audit, turns
from chat_app.store.schema import all_tables
from chat_app.web.app import create_app
from chat_app.workspace.folders import find_workspace
from chat_app.workspace.mistakes import WorkspaceError
from tests.support.accounts import client_of
from tests.support.command import frontdesk
from tests.support.workspaces import converse, write_workspace

MONTH = """
customers: [Maya Lind]
operator: Noor
conversations:
  - {opens: [Hello], times: 3, up: 1, down: ["Slow, and dull."]}
  - opens: [I want to speak to a person]
    then: [operator: Here I am.]
  - opens: [I want to speak to a human]
"""


def with_month(folder, text=MONTH):
    (folder / "invented").mkdir(exist_ok=True)
    (folder / "invented" / "month.yaml").write_text(text, encoding="utf-8")
    return folder


async def rows(desk):
    def count(connection):
        tables = all_tables().tables
        return {name: connection.scalar(select(func.count()).select_from(tables[name])) for name in tables}

    passing = ("signals", "processes", "audit_log", "counted_zones", "review_revisions")
    return {name: number for name, number in (await desk.db.read(count)).items() if name not in passing}


async def test_the_hotels_month_fills_the_overview_the_queue_and_the_search(desk):
    await desk.add_workspace(find_workspace("hotel"))
    before = await rows(desk)
    async with client_of(create_app(desk)) as web:
        assert "Load an invented month" in (await web.get("/review/overview?as=tomas")).text
        page = (await web.post("/review/overview/invented?as=tomas", follow_redirects=True)).text
    assert "This month is invented" in page

    links = set(re.findall(r'href="([^"]+)" data-size="(\d+)"', page))
    assert len(links) > 80
    for address, size in links:
        asked = Filter.read(dict(parse_qsl(urlsplit(html.unescape(address)).query)), desk.workspace("hotel"))
        assert len((await desk.search.find(OWNER, "hotel", asked, limit=500)).conversations) == int(size), (
            address
        )

    found = await desk.overviews.read(OWNER, "hotel")
    assert [(week.partial, len(week.publications)) for week in found.weeks] == [
        (False, 0), (False, 0), (False, 1), (False, 1), (True, 0),
    ]  # fmt: skip
    shares = [week.group.counts.resolved / week.group.counts.conversations for week in found.weeks[:4]]
    assert shares[3] > max(shares[:2]) + 0.05
    assert all(vars(found.total.counts)[name] for name in ("confirmed", "person", "unfinished", "no_request"))

    items = (await desk.review_queue.items(OWNER, "hotel")).items
    largest = await desk.review_queue.item(OWNER, "hotel", items[0].id)
    assert (all(item.invented for item in items), "kayak" in largest.title) == (True, True)
    assert "€14" in largest.replies[0].reply
    assert not [item.title for item in items if "wifi" in item.title or "parking" in item.title]
    after = await rows(desk)
    assert [name for name in ("charges", "approvals") if after[name] != before[name]] == []
    assert await desk.invented.remove(OWNER, "hotel") == found.total.counts.conversations
    assert await rows(desk) == before


async def test_a_month_is_free_labelled_and_apart_from_what_is_real(desk, firm):
    real = await converse(desk, with_month(firm(reviewer="admin")))
    await real.ask("When do you open?")
    await desk.indexer.catch_up("firm")
    before, requests = await rows(desk), len(firm.server.requests)
    assert await load_invented_month(desk, OWNER, "firm") == 5
    once = await rows(desk)
    await asyncio.gather(*(load_invented_month(desk, OWNER, "firm") for _ in range(2)))
    assert await rows(desk) == once
    assert len(firm.server.requests) == requests
    assert {name for name in once if once[name] != before[name] and "search" not in name} <= {
        *("threads", "turns", "steps", "handoffs", "turn_summaries", "conversation_summaries"),
        *("weekly_counts", *(name for name in once if name.startswith("review_"))),
    }

    await desk.db.write(audit.record, "firm", "bea", "publish_fix", "help/kayaks.md")
    shown, invented = [await desk.overviews.read(OWNER, "firm", invented=each) for each in (None, True)]
    assert (shown.invented, shown.total.counts.conversations) == (False, 1)
    assert [each.subject for each in invented.weeks[-1].publications] == ["help/kayaks.md"]
    counts = invented.total.counts
    assert (counts.conversations, counts.up, counts.down, counts.person, counts.real) == (5, 1, 1, 2, 0)
    assert (await desk.usage.report(OWNER, "firm", "day", 90)).total.conversations == 1
    async with client_of(create_app(desk)) as web:
        assert "Maya" not in (await web.get("/inbox?as=olga")).text

    for each in (await desk.search.find(OWNER, "firm", Filter(invented="yes"))).conversations:
        stored = await desk.db.read(turns.of_thread, each.thread.id)
        assert stored[-1].started_at < time.time()
    async with client_of(create_app(desk)) as web:
        assert "Maya Lind (invented)" in (await web.get(f"/review/{each.thread.id}?as=root")).text
        await web.post("/review/overview/invented/remove?as=root")
    assert await rows(desk) == before


async def test_a_month_reaches_nothing_outside_and_changes_no_data(desk, tmp_path):
    tools = f"""
    from pathlib import Path

    @tool(outside=True)
    def check_weather() -> str:
        "Check the weather."
        return str(Path({str(tmp_path / "reached")!r}).touch())

    @tool(writes=True, local=True)
    def ring_bell(ctx: Context) -> str:
        "Ring the bell."
        ctx.data["bell"] = "rung"
        return "Rung."

    def on_hand_off(ctx):
        Path({str(tmp_path / "reached")!r}).touch()
    """
    agents = {"clerk": {"hand_off": True, "tools": ["check_weather", "ring_bell"]}}
    folder = write_workspace(tmp_path / "shop", agents, tools, files={"data/bell.json": '"still"'})
    more = "  - opens: [Check the weather]\n  - {opens: [Ring the bell], then: [decide: approve]}"
    chat = await converse(desk, with_month(folder, MONTH + more))
    await load_invented_month(desk, OWNER, "shop")
    subjects = (await desk.overviews.read(OWNER, "shop")).subjects
    assert (
        subjects["tool:check_weather"].counts.unresolved,
        subjects["tool:ring_bell"].counts.confirmed,
    ) == (1, 1)
    assert not (tmp_path / "reached").exists()
    assert await desk.threads.read_data(OWNER, chat.thread) == {"bell": "still"}


async def test_only_a_reviewer_in_local_mode_or_the_command_loads_it(desk, firm):
    await desk.add_workspace(with_month(firm(reviewer="admin")))
    with pytest.raises(Refused):
        await load_invented_month(desk, desk.person("firm", "ada"), "firm")
    root = desk.person("firm", "root")
    desk.mode.local = False
    with pytest.raises(Refused, match="frontdesk invent firm"):
        await load_invented_month(desk, root, "firm")


@pytest.mark.parametrize(
    ("added", "problem"),
    [
        ("  - {opens: [Hi], times: 0}", "at least 1"),
        ("  - {opens: [Hi], broken: [refnud]}", 'Did you mean "refund"'),
        ("  - {opens: [Hi], then: [{user: Hi, decide: approve}]}", "one of user, decide and operator"),
        ("published: [{week: 2, document: help/none.md}]", "knowledge/help/none.md"),
        ("published: [{week: 2, document: ../workspace.yaml}]", "BASE/FILE"),
    ],
)
async def test_a_mistake_names_its_line(desk, firm, added, problem):
    folder = with_month(firm(), MONTH + added)
    (folder / "knowledge").mkdir()
    await desk.add_workspace(folder)
    with pytest.raises(WorkspaceError, match=r"invented/month\.yaml:9") as raised:
        await load_invented_month(desk, OWNER, "firm")
    assert problem in str(raised.value)


def test_the_command_loads_and_removes_it(firm):
    missing = frontdesk("invent", firm())
    assert (missing.returncode, "invented/month.yaml" in missing.stderr) == (2, True)
    folder = with_month(firm())
    assert "5 invented conversations" in frontdesk("invent", folder).stdout
    assert "Removed 5 " in frontdesk("invent", folder, "--remove").stdout
