"""An anonymous visitor who signs in keeps what they had."""

import asyncio
import json

import pytest

from chat_app.desk.visitors import merges
from chat_app.store import files, guest_merges
from tests.support.visitors import bearer, sign
from tests.support.workspaces import steps_of
from tests.web.visitors.conftest import OPERATOR

ANA = {"sub": "c-1", "name": "Ana", "attributes": {"plan": "gold"}}


async def test_they_keep_conversations_cards_hand_offs_files_notes_ratings_and_spending(shop):
    guest, ana, desk = await shop.guest(), sign("shop", **ANA), shop.desk
    anonymous, person = await shop.person(guest), await shop.person(ana)
    await shop.turn(ana, "remember")
    noted, booking, refund, handed = [
        await shop.turn(guest, text) for text in ("remember", "book", "refund", "hand_off")
    ]
    await desk.threads.rate(anonymous, noted["id"], 0, "Slow")
    await desk.db.write(files.put, noted["thread"], "a.txt", "upload", b"Mine", "Mine")
    spent = await shop.spending()

    merged = await shop.merge(ana, guest)

    assert set(merged.json()["threads"]) == {turn["thread"] for turn in (noted, booking, refund, handed)}
    assert len(await shop.threads(ana)) == 5
    assert await shop.spending() == {person.id: sum(spent.values())}
    assert [note.text for note in await desk.notes.list_own(person, "shop")] == ["Likes tea."]
    assert (await desk.threads.read_turn(person, noted["id"])).rating == 0
    file = await shop.http.get(f"/v1/threads/{noted['thread']}/files/a.txt", headers=bearer(ana))
    assert file.content == b"Mine"
    inbox = await desk.inbox.contents(OPERATOR, "shop")
    assert [(each.person_name, each.thread_id in inbox.unanswered) for each in inbox.hand_offs] == [
        ("Ana", True)
    ]
    assert [request.asked_by.external_id for request in inbox.requests] == ["c-1"]
    assert await shop.rows_holding(anonymous.id) <= {"guest_merges", "arrivals"}
    assert json.loads((await shop.decide(ana, booking)).json()["answer"])["external_id"] == "c-1"
    done = await desk.decide(OPERATOR, refund["approvals"][0]["id"], True)
    assert steps_of(done, "tool")[0].output["attributes"] == {"plan": "gold"}


@pytest.mark.parametrize("local", [False, True])
async def test_afterwards_the_guest_token_shows_nothing(shop):
    guest, ana = await shop.guest(), sign("shop", **ANA)
    thread = (await shop.turn(guest))["thread"]

    async with shop.http.stream("GET", f"/v1/threads/{thread}/events", headers=bearer(guest)) as events:
        await shop.merge(ana, guest)
        await shop.turn(ana, "SIGNED-IN-WORDS", thread)
        assert b"SIGNED-IN-WORDS" not in await events.aread()
    for path in ("/v1/threads?workspace=shop", f"/v1/threads/{thread}"):
        reply = await shop.http.get(path, headers=bearer(guest))
        assert (reply.status_code, reply.json()["error"]["code"]) == (401, "guest_ended")


async def test_only_one_of_several_merges_takes_the_conversation(shop):
    guest, tokens = await shop.guest(), [sign("shop", f"c-{n % 3}") for n in range(6)]
    thread = (await shop.turn(guest))["thread"]

    replies = await asyncio.gather(*(shop.merge(token, guest) for token in tokens))

    assert sorted(reply.json()["threads"] for reply in replies) == [[]] * 5 + [[thread]]
    assert sorted([await shop.threads(token) for token in tokens[:3]]) == [[], [], [thread]]


async def test_nobody_elses_conversation_can_be_taken(shop):
    guest, bystander, ana, bob = await shop.guest(), await shop.guest(), sign("shop"), sign("shop", "c-2")
    threads = {who: [(await shop.turn(who))["thread"]] for who in (guest, bystander, bob)}

    assert (await shop.merge(ana, bob)).status_code == 400
    assert (await shop.merge(ana, (await shop.person(guest)).id)).status_code == 400
    assert (await shop.merge(ana, guest[:-1])).json() == {"threads": []}
    assert (await shop.merge(bystander, guest)).status_code == 403
    assert (await shop.merge(sign("bank"), guest)).status_code == 403
    assert {who: await shop.threads(who) for who in threads} == threads


@pytest.mark.parametrize("last", ["book", "hand_off"])
async def test_a_merge_does_not_wait_for_a_running_turn_which_follows_when_it_ends(shop, last, monkeypatch):
    guest, ana, desk = await shop.guest(), sign("shop", **ANA), shop.desk
    anonymous, person = await shop.person(guest), await shop.person(ana)
    thread = (await desk.start_thread(anonymous, "shop")).id
    asking = asyncio.create_task(desk.ask(anonymous, thread, f"linger remember {last}"))
    while not shop.model.requests:
        await asyncio.sleep(0.02)

    assert (await shop.merge(ana, guest)).json() == {"threads": [thread]}
    assert await shop.threads(ana) == [thread]
    monkeypatch.setattr(merges, "_IN_FLIGHT_SECONDS", 0)
    await desk.jobs.run_once()
    (desk.workspace("shop").folder / "go").touch()
    await asking

    [turn] = await desk.threads.read_turns(person, thread)
    assert (turn.person.external_id, turn.status) == ("c-1", "waiting" if last == "book" else "handed_off")
    assert len(await desk.notes.list_own(person, "shop")) == 1
    assert list(await shop.spending()) == [person.id]
    await desk.jobs.run_once()
    assert await desk.db.read(guest_merges.unfinished) == []
    assert await shop.rows_holding(anonymous.id) <= {"arrivals"}


async def test_a_message_that_was_on_its_way_during_the_merge_is_kept_too(shop):
    guest, ana = await shop.guest(), sign("shop")
    anonymous = await shop.person(guest)
    await shop.merge(ana, guest)

    thread = (await shop.desk.start_thread(anonymous, "shop")).id
    await shop.desk.ask(anonymous, thread, "Hello")

    assert await shop.threads(ana) == [thread]
