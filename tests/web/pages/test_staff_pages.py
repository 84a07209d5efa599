"""The inbox, usage, audit, review and privacy pages, without a browser."""

import csv
import io
import re
from zipfile import ZipFile

import pytest

from chat_app.store import audit
from chat_app.web.app import create_app
from tests.support.accounts import client_of
from tests.support.firm import PEOPLE
from tests.support.workspaces import converse


@pytest.fixture
async def web(desk):
    async with client_of(create_app(desk)) as client:
        yield client


async def text_of(web, address):
    response = await web.get(address)
    assert response.status_code == 200, response.text
    return response.text


async def test_the_inbox_shows_a_hand_off_as_text_until_a_colleague_claims_it(desk, firm, web):
    chat = await converse(desk, firm())
    await chat.ask("A human <script>")
    page = await text_of(web, f"/inbox?as=olga&thread={chat.thread}")
    assert "Wants &lt;b&gt;a person" in page
    assert "Ada Byron: A human &lt;script&gt;" in page
    assert "Pass to a person" in page

    address = f"/inbox/hand-offs/{chat.thread}"
    assert (await web.post(f"{address}?as=omar", data={"do": "reply", "text": " "})).status_code == 400
    assert (await desk.hand_offs.current(chat.person, chat.thread)).state == "waiting"
    assert (await web.post(f"{address}?as=omar", data={"do": "reply", "text": "Hi"})).status_code == 200
    late = await web.post(f"{address}?as=olga", data={"do": "reply", "text": "Hello"})
    assert (late.status_code, "Omar has already claimed" in late.text) == (409, True)
    for who in ("olga", "bea"):
        assert "Ada" not in await text_of(web, f"/inbox?as={who}&thread={chat.thread}")


async def test_a_card_shows_its_exact_arguments_and_is_decided_once(desk, firm, web):
    chat = await converse(desk, firm())
    address = f"/inbox/approvals/{(await chat.ask('A refund')).approvals[0].id}"
    assert "x" * 500 + "&lt;end&gt;" in await text_of(web, "/inbox?as=olga")
    assert address not in await text_of(web, "/inbox?as=bea")
    attempts = [("ada", "approve"), ("olga", ""), ("olga", "reject"), ("omar", "approve")]
    replies = [
        await web.post(f"{address}?as={who}", data={"do": do, "reason": "Too old"}) for who, do in attempts
    ]
    assert [reply.status_code for reply in replies] == [403, 400, 200, 409]
    assert "Too old" in firm.server.requests[-1]


async def test_a_card_that_was_edited_since_the_inbox_was_drawn_is_not_approved(desk, firm, web):
    chat = await converse(desk, firm())
    [old] = (await chat.ask("A refund")).approvals
    [new] = (await desk.card_edits.edit(chat.person, old.id, {"why": "Changed my mind"})).approvals

    stale = await web.post(f"/inbox/approvals/{old.id}?as=olga", data={"do": "approve"})

    assert (stale.status_code, "edited since you saw it" in stale.text) == (409, True)
    page = await text_of(web, "/inbox?as=olga")
    assert f"/inbox/approvals/{new.id}" in page and "Changed my mind" in page


async def test_usage_labels_each_kind_of_amount_and_never_adds_them_up(desk, firm, web):
    for agent, message in (("clerk", "Hi"), ("clerk", "guess"), ("intern", "Hi"), ("stranger", "Hi")):
        await (await converse(desk, firm(), agent=agent)).ask(message)
    for by in ("day", "agent", "model", "person"):
        page = await text_of(web, f"/usage?as=root&by={by}")
        labelled = re.findall(r"(\S+) <small>([\w ]+)", re.search(r'id="cost".*?</ul>', page, re.DOTALL)[0])
        assert [label for _, label in labelled] == ["real", "estimated", "simulated", "unpriced call"]
        assert labelled[0][0].endswith(">$0.01")
    assert (await web.get("/usage?as=root&days=-1")).status_code == 400


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("00123", "'00123"),
        ("Ana;=1+1", "Ana;'=1+1"),
        ('Núñez, "张"', 'Núñez, "张"'),
    ],
)
async def test_text_stays_text_in_the_csv(desk, firm, web, name, cell):
    await (await converse(desk, firm(people=PEOPLE | {"ada": {"name": name}}))).ask("Hi")
    content = (await web.get("/usage.csv?as=root&by=person")).content
    [row] = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    assert (row["person"], row["name"], row["real_usd"], row["simulated_usd"]) == ("ada", cell, "0.01", "0")


async def test_the_audit_log_is_filtered_and_paged_without_losing_an_entry(desk, firm, web, monkeypatch):
    await desk.add_workspace(firm())
    monkeypatch.setattr(audit, "time", lambda: 1e9)
    for number in range(60):
        await desk.db.write(audit.record, "firm", "olga", "claimed", f"subject-{number}")
    await desk.db.write(audit.record, "firm", "bea", "something_new", "subject-new")
    await desk.db.write(audit.record, "other", "olga", "claimed", "subject-elsewhere")
    first = await text_of(web, "/audit?as=root&actor=olga")
    second = await text_of(web, re.search(r'href="([^"]*before=\w+)', first)[1].replace("&amp;", "&"))
    assert sorted(re.findall(r"subject-(\w+)", first + second)) == sorted(map(str, range(60)))
    assert "something_new" in await text_of(web, "/audit?as=root&actor=bea")


async def test_a_reviewer_reads_any_conversation_and_each_reading_is_logged(desk, firm, web):
    chat = await converse(desk, firm(reviewer="operator"))
    await chat.ask("A human")
    assert "Ada Byron" in await text_of(web, "/review?as=olga")
    assert "A human" in await text_of(web, f"/review/{chat.thread}?as=olga")
    assert (await web.get(f"/review/{chat.thread}?as=bob")).status_code == 404
    logged = await desk.db.read(audit.recent, "firm", action="reviewed")
    assert [(entry.actor, entry.subject) for entry in logged] == [("olga", chat.thread)]
    menus = [await text_of(web, f"/privacy?as={who}") for who in ("olga", "root")]
    assert ["/review?" in menu for menu in menus] == [True, False]


async def test_erasing_needs_a_confirmation_and_a_copy_can_be_taken_first(desk, firm, web):
    chat = await converse(desk, firm())
    await chat.ask("Hi")
    assert (await web.post("/privacy/erase?as=ada")).status_code == 400
    with ZipFile(io.BytesIO((await web.get("/privacy/export?as=ada")).content)) as archive:
        assert archive.namelist() == ["me.json", "conversations/1/conversation.json"]
    assert (await web.post("/privacy/erase?as=ada", data={"sure": "on"})).status_code == 303
    assert await desk.threads.list_own(chat.person) == []
