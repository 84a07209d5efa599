"""Each of the Studio's forms, sent twice at once and then once more."""

import asyncio

import pytest
from sqlalchemy import select

from chat_app.store import audit
from tests.support.studio import edit, publish

NOTE = [("upload", ("note.md", b"Kettles boil."))]


async def actions(desk):
    return await desk.db.read(lambda connection: list(connection.scalars(select(audit.audit_log.c.action))))


async def press_thrice(screen, *press):
    replies = [*await asyncio.gather(screen.press(*press), screen.press(*press)), await screen.press(*press)]
    assert [reply.status for reply in replies] == [200] * 3
    return replies[-1]


@pytest.mark.parametrize(
    ("path", "press", "action"),
    [
        ("/new", ("Create agent", {"name": "Tours", "description": "Walks.", "callers": []}), "edit_agent"),
        ("/agents/rules", ("Duplicate",), "edit_agent"),
        ("/agents/rules", ("Save", {"add_guardrail": "personal_data"}), "edit_agent"),
        ("/agents/billing", ("Publish first, then save",), "publish"),
        ("/agents/billing", ("Upload", {}, NOTE), "upload_document"),
        ("/agents/rules", ("Remove: returns.md",), "remove_document"),
        ("/agents/rules", ("Archive",), "edit_agent"),
        ("/agents/old", ("Restore",), "edit_agent"),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else "",
)
async def test_a_repeated_form_does_its_work_once(desk, visit, path, press, action):
    await press_thrice(await visit(path), *press)
    assert await actions(desk) == [action]


async def test_publishing_and_rolling_back_happen_once(desk, visit):
    await publish(desk, "billing")
    await edit(desk, "billing", memory=True)
    await press_thrice(await (await visit("/publish", agent="billing")).press("Run the scenarios"), "Publish")
    await press_thrice(await visit("/agents/billing/versions"), "Roll back to version 1")
    assert sorted(await actions(desk)) == ["edit_agent", "publish", "publish", "rollback"]


async def test_a_trials_question_is_asked_once_and_can_be_asked_again_on_purpose(desk, visit):
    question = {"question": "Is invoice 88 paid?"}
    screen = await press_thrice(await visit("/agents/billing"), "Send", question)
    assert len(desk.dry_runs) == len(screen.soup.select(".fd-turn")) == 1
    assert len((await screen.press("Send", question)).soup.select(".fd-turn")) == 2


async def test_the_same_change_from_two_tabs_is_one_change(desk, visit):
    for screen in [await visit("/agents/billing") for _ in range(2)]:
        assert "Saved" in (await screen.press("Save", {"name": "Accounts"})).text
    assert await actions(desk) == ["edit_agent"]
