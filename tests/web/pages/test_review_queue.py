"""The review queue's pages, without a browser."""

import re

import pytest

from chat_app.store import audit
from chat_app.web.app import create_app
from tests.support.accounts import client_of
from tests.support.help_desk import write_help_desk

SAUNA = "Is there a <b>sauna</b>?"


@pytest.fixture
async def web(desk):
    async with client_of(create_app(desk)) as client:
        yield client


async def test_an_item_shows_its_step_comment_and_reply_as_text(help_desk, web):
    asked, _ = await help_desk.says(SAUNA, "Get me a human")
    await help_desk.rate(asked, 0, "No <i>help</i>")
    await help_desk.desk.hand_offs.reply(help_desk.person("olga"), asked.thread, "On the <u>roof</u>.")
    item = await help_desk.only_item()

    listed = (await web.get("/review/queue?as=root")).text
    page = (await web.get(f"/review/queue/{item.id}?as=root")).text

    assert "No &lt;i&gt;help" in listed
    assert not re.search("<[biu]>(sauna|help|roof)", listed + page)
    for words in ("No passage found", "On the &lt;u&gt;roof", "Grouped by words", f"{item.id}/fix"):
        assert words in page
    assert "simulated answers" not in page
    assert f'fd-marked" data-key="{item.first.outcome.step_id}"' in page
    assert re.search(rf'/review/{asked.thread}\?[^"]*#turn-1"', page)
    entries = await help_desk.desk.db.read(audit.recent, help_desk.id, actor="root")
    assert [each.action for each in entries] == ["reviewed_item", "reviewed_queue"]


async def test_a_reviewer_who_cannot_build_is_told_who_can_and_sees_no_hidden_step(help_desk, web):
    write_help_desk(help_desk.folder, reviewer="operator", sees={"operator": "agents"})
    await help_desk.says(SAUNA, "Where is my lamp? It has a tracker")

    failure, question = [
        (await web.get(f"/review/queue/{each.id}?as=olga")).text for each in await help_desk.items()
    ]

    assert "can fix this from here" in question
    assert "/fix" not in question
    assert "<h1>A tool failed</h1>" in failure
    assert "whoever maintains the tools" in failure
    assert "P1" not in failure


async def test_closing_from_an_old_page_says_that_it_happened_again(help_desk, web):
    await help_desk.says(SAUNA)
    item = await help_desk.only_item()
    await help_desk.says(SAUNA)
    await help_desk.items()

    form = {"do": "resolve", "seen": item.seen}
    reply = await web.post(f"/review/queue/{item.id}?as=root", data=form, follow_redirects=True)

    assert "It happened again after you opened the page" in reply.text
    assert "Resolved by Ruth" in reply.text


async def test_bad_input_is_refused_and_changes_nothing(help_desk, web):
    await help_desk.says(SAUNA)
    address = f"/review/queue/{(await help_desk.only_item()).id}?as=root"

    for query in ("state=gone", "kind=size", "page=0", "page=x", f"page={10**30}"):
        assert (await web.get(f"/review/queue?as=root&{query}")).status_code == 400
    for form in ({"do": "burn", "seen": "1"}, {"do": "resolve"}, {"do": "dismiss", "seen": "soon"}):
        assert (await web.post(address, data=form)).status_code == 400
    assert (await web.get("/review/queue/none%00?as=root")).status_code == 404
    assert (await help_desk.only_item()).decision is None


async def test_a_resolved_item_leads_to_what_fixed_it(help_desk, web):
    await help_desk.says(SAUNA)
    item, fix = await help_desk.only_item(), {"document": "help/<spa>.md", "scenario": "sauna"}
    await help_desk.desk.review_queue.resolve(help_desk.person("root"), help_desk.id, item.id, fix=fix)

    page = (await web.get(f"/review/queue/{item.id}?as=root")).text

    assert 'base=help&amp;name=%3Cspa%3E.md">help/&lt;spa&gt;.md</a>' in page
    assert 'name=sauna">sauna</a> keeps it fixed' in page
