import asyncio
import signal
import time
from contextlib import AsyncExitStack
from dataclasses import replace
from types import SimpleNamespace

import fastapi.routing
import pytest
from sqlalchemy import delete

from chat_app.desk.conversations import following
from chat_app.desk.visitors import signed_tokens
from chat_app.store.tokens import tokens
from tests.support.model_server import Answer, calls
from tests.support.server import Server
from tests.support.v1 import PATIENCE, text_of, v1_client
from tests.support.visitors import sign
from tests.web.api.shop import CONSULTS, HANDS_OFF, handed_off, replica, write_shop

LONG = " ".join(f"Sentence number{n} ends here." for n in range(50))


async def stalled(model):
    assert await asyncio.to_thread(model.stalled.wait, PATIENCE)


async def test_text_comes_in_pieces_that_add_up_to_the_answer(shop, model):
    model.script(*CONSULTS, Answer(LONG, stall_after=120))
    turn = await shop.ada.post("/threads", workspace="shop", text="Where is it?")
    async with shop.ada.follow(turn["thread"]) as stream:
        while "number10" not in text_of(stream.seen, turn["id"]):
            await stream.next()
        model.release()
        ended = await stream.until("turn")

    pieces = [each.data["text"] for each in stream.seen if each.name == "text"]
    assert len(pieces) > 1 and "".join(pieces) == ended.data["answer"] == LONG
    assert [each.name for each in stream.seen[:2]] == ["started", "message"]
    done = {each.data["name"]: each.data for each in stream.seen if each.name == "step"}
    assert (done["look_up"]["parent"], done["look_up"]["status"]) == (done["orders"]["id"], "completed")


@pytest.mark.parametrize(
    "replies",
    [
        [Answer(LONG, stall_after=120, cut_after=150), "A second try 😀."],
        [Answer(LONG, calls=[("look_up", {"code": "7"})], stall_after=120), "Found it."],
        [Answer(f"{LONG} Write to ana@example.com [3] today.\n", stall_after=120)],
    ],
    ids=["retry", "text before a call", "masking"],
)
async def test_a_client_rebuilds_the_stored_answer_across_a_reconnection(shop, model, replies):
    model.script(*replies)
    turn = await shop.visitor.post("/threads", workspace="shop", text="Hello")
    async with shop.visitor.follow(turn["thread"]) as first:
        last = await first.until("text")
    model.release()
    async with shop.visitor.follow(turn["thread"], last.id) as second:
        await second.until("turn")

    stored = (await shop.visitor.get(f"/turns/{turn['id']}"))["answer"]
    assert text_of(first.seen + second.seen, turn["id"]) == stored
    assert "ana@" not in str(first.seen + second.seen)


async def test_resuming_from_any_event_gives_exactly_the_rest(shop, model):
    model.script(*CONSULTS, "Coming.", calls("refund", amount=500), "Still here.", HANDS_OFF)
    thread = (await shop.ada.ask("Where is it?", "shop"))["thread"]
    for text in ("Refund me", "Meanwhile, hello", "A person"):
        await shop.ada.ask(text, thread=thread)
    await shop.olga.post(f"/threads/{thread}/replies", text="Olga here.")
    async with shop.ada.follow(thread) as whole:
        await whole.until("hand_off")
    assert {each.name for each in whole.seen} >= {"message", "step", "text", "card", "turn", "reply"}

    for at, event in enumerate(whole.seen[:-1]):
        async with shop.ada.follow(thread, event.id) as rest:
            await rest.until("hand_off")
        assert rest.seen == whole.seen[at + 1 :], event.name
    assert (await shop.ada.get(f"/threads/{thread}"))["last_event_id"] == whole.seen[-1].id


async def test_a_client_that_reconnects_after_every_event_misses_and_repeats_nothing(shop, model):
    model.script(*CONSULTS, Answer("It is on its way to you now.", pace=0.02))
    turn, seen = await shop.ada.post("/threads", workspace="shop", text="Where is it?"), []
    while not seen or seen[-1].name != "turn":
        async with shop.ada.follow(turn["thread"], seen[-1].id if seen else "") as stream:
            seen.append(await stream.next())

    def ids(steps):
        return [id for step in steps for id in (step["id"], *ids(step["steps"]))]

    finished = [each.data["id"] for each in seen if each.name == "step" and each.data["status"] != "running"]
    assert sorted(finished) == sorted(ids(seen[-1].data["steps"]))
    assert text_of(seen, turn["id"]) == seen[-1].data["answer"]


@pytest.mark.parametrize("is_connected", [True, False])
async def test_an_earlier_turns_card_is_followed_to_its_decision(shop, model, is_connected):
    model.script(calls("refund", amount=500), "Still here.", "It is refunded.")
    waiting = await shop.visitor.ask("Refund me", "shop")
    thread, card = waiting["thread"], waiting["approvals"][0]["id"]
    await shop.visitor.ask("Meanwhile, hello", thread=thread)
    read = await shop.visitor.get(f"/threads/{thread}")

    if not is_connected:
        await shop.olga.post(f"/approvals/{card}", decision="approve")
    async with shop.visitor.follow(thread, read["last_event_id"]) as stream:
        if is_connected:
            await shop.olga.post(f"/approvals/{card}", decision="approve")
        notice = await stream.until("reply", role="notice")

    assert "It is refunded." in notice.data["text"]
    assert [each.data["state"] for each in stream.seen if each.name == "card"] == ["approved"]
    assert [(each.data["id"], each.data["status"]) for each in stream.seen if each.name == "turn"] == [
        (waiting["id"], "completed")
    ]
    assert "message" not in [each.name for each in stream.seen]


async def test_an_events_id_stays_short_through_a_turn_of_many_steps(shop, model):
    model.script(
        *(Answer(calls=[("look_up", {"code": f"{n}-{m}"}) for m in range(60)]) for n in range(2)),
        calls("refund", amount=5),
    )
    turn = await shop.ada.post("/threads", workspace="shop", text="Look them all up")
    async with shop.ada.follow(turn["thread"]) as stream:
        last = await stream.until("turn")
    assert len(last.data["steps"]) > 120 and len(last.id) < 100

    await shop.ada.post(f"/threads/{turn['thread']}/stop")
    async with shop.ada.follow(turn["thread"], last.id) as rest:
        await rest.until("turn")
    assert [each.data["name"] for each in rest.seen if each.name == "step"] == ["refund"]


async def test_an_edited_card_comes_again_with_its_new_id(shop, model):
    model.script(calls("refund", amount=5))
    turn = await shop.visitor.ask("Refund me", "shop")
    async with shop.visitor.follow(turn["thread"]) as stream:
        first = (await stream.until("card")).data
        await shop.visitor.post(f"/approvals/{first['id']}/edit", input={"amount": 6})
        second = (await stream.until("card")).data

    assert (second["step"], second["input"]["amount"], second["state"]) == (first["step"], 6, "open")
    assert second["id"] != first["id"]


async def test_each_change_of_the_hand_off_is_an_event(shop, model):
    thread = await handed_off(shop, model)
    async with shop.visitor.follow(thread) as stream:
        states = [(await stream.until("hand_off")).data["hand_off"]]
        for action in ("claim", "release", "hand-back"):
            await shop.olga.post(f"/threads/{thread}/{action}")
            states.append((await stream.until("hand_off")).data["hand_off"])

    assert [each and each["state"] for each in states] == ["waiting", "claimed", "waiting", None]


async def test_an_operator_stops_hearing_a_conversation_that_a_colleague_claims(shop, model):
    thread = await handed_off(shop, model)
    async with shop.omar.follow(thread) as stream:
        await stream.until("hand_off")
        await shop.olga.post(f"/threads/{thread}/replies", text="Only for the customer.")

        assert (await stream.next()).data["error"]["code"] == "no_thread"
        assert await stream.next() is None


async def test_the_inbox_is_sent_when_it_changes_and_makes_its_operator_present(shop, model):
    assert not await shop.desk.hand_offs.anyone_present("shop")
    async with shop.olga.stream("/inbox/events?workspace=shop") as stream:
        assert (await stream.next()).data["hand_offs"] == []
        assert await shop.desk.hand_offs.anyone_present("shop")
        thread = await handed_off(shop, model)
        assert [each["thread"] for each in (await stream.next()).data["hand_offs"]] == [thread]
        await shop.desk.running.drain()
        assert await stream.next() is None


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("revoked", "bad_key"),
        ("expired", "token_expired"),
        ("secret removed", "token_signature"),
        ("deleted", "no_thread"),
    ],
)
async def test_an_idle_stream_ends_with_the_reason(shop, monkeypatch, ending, code):
    monkeypatch.setattr(following, "HEARTBEAT_SECONDS", PATIENCE * 2 if ending == "deleted" else 0.05)
    client = shop.visitor if code.startswith("token_") else shop.ada
    thread = (await client.ask("Hello", "shop"))["thread"]
    async with client.follow(thread) as stream:
        await stream.until("turn")
        if ending == "revoked":
            await shop.desk.db.write(lambda connection: connection.execute(delete(tokens)))
        elif ending == "expired":
            monkeypatch.setattr(signed_tokens, "time", SimpleNamespace(time=lambda: time.time() + 86_400))
        elif ending == "secret removed":
            shop.desk.workspaces["shop"] = replace(shop.desk.workspaces["shop"], env={})
        else:
            await client.request("DELETE", f"/threads/{thread}")

        assert (await stream.next()).data["error"]["code"] == code
        assert await stream.next() is None


async def test_nothing_written_after_a_key_is_revoked_is_sent(shop, model):
    model.script(Answer("The code is 4471.", stall_after=0))
    turn = await shop.ada.post("/threads", workspace="shop", text="Hello")
    async with shop.ada.follow(turn["thread"]) as stream:
        await stalled(model)
        await shop.desk.db.write(lambda connection: connection.execute(delete(tokens)))
        model.release()
        await stream.until("error")

    assert "4471" not in str(stream.seen)


async def test_an_idle_stream_is_kept_alive(shop, monkeypatch):
    monkeypatch.setattr(fastapi.routing, "_PING_INTERVAL", 0.02)
    thread = (await shop.ada.ask("Hello", "shop"))["thread"]
    read = await shop.ada.get(f"/threads/{thread}")
    async with shop.ada.stream(f"/threads/{thread}/events?after={read['last_event_id']}") as stream:
        lines = stream.reply.aiter_lines()
        assert [await anext(lines) for _ in range(4)] == [": open", "retry: 1000", "", ": ping"]


async def test_an_id_from_another_conversation_is_refused(shop):
    one, two = [(await shop.ada.ask("Hello", "shop"))["thread"] for _ in range(2)]
    for id in ((await shop.ada.get(f"/threads/{one}"))["last_event_id"], "7"):
        reply = await shop.ada.request("GET", f"/threads/{two}/events", {"last-event-id": id})
        assert (reply.status_code, reply.json()["error"]["code"]) == (400, "bad_event_id")


async def test_one_caller_may_hold_only_so_many_streams(shop, monkeypatch):
    hers, theirs = [(await client.ask("Hello", "shop"))["thread"] for client in (shop.ada, shop.visitor)]

    async def until_all_are_freed():
        async with asyncio.timeout(PATIENCE):
            while shop.desk.following._open:
                await asyncio.sleep(0.01)

    await until_all_are_freed()
    monkeypatch.setattr(following, "MOST_STREAMS", 2)
    async with AsyncExitStack() as stack:
        for _ in range(2):
            await stack.enter_async_context(shop.ada.follow(hers))
        refused = await shop.ada.request("GET", f"/threads/{hers}/events")
        assert (refused.status_code, "retry-after" in refused.headers) == (429, True)
        assert (await shop.visitor.request("GET", f"/threads/{theirs}/events")).status_code == 200
    await until_all_are_freed()
    assert (await shop.ada.request("GET", f"/threads/{hers}/events")).status_code == 200


async def test_a_conversation_that_runs_on_one_replica_is_followed_on_another(shop, model):
    model.script(*CONSULTS, Answer(LONG, stall_after=120), HANDS_OFF)
    turn = await shop.visitor.post("/threads", workspace="shop", text="Where is it?")
    thread = turn["thread"]
    async with replica(shop.folder) as other:
        elsewhere = other.nobody.with_token(sign("shop"))
        async with elsewhere.follow(thread) as early, shop.visitor.follow(thread) as here:
            await early.until("step", name="orders", status="completed")
            last = await here.until("text")
        async with elsewhere.follow(thread, last.id) as there:
            model.release()
            await there.until("turn")
            await shop.visitor.post(f"/threads/{thread}/messages", text="A person, please")
            await there.until("hand_off")
            await shop.olga.post(f"/threads/{thread}/replies", text="Olga here.")
            await there.until("reply", text="Olga here.")
            await shop.visitor.request("DELETE", f"/threads/{thread}")
            await there.until("error")

    assert "".join(e.data["text"] for e in here.seen + there.seen if e.name == "text").startswith(LONG)


async def test_a_stopping_server_finishes_the_turn_and_the_stream_resumes_after_its_restart(model, tmp_path):
    model.script(Answer(LONG, stall_after=120), "Back again.")
    with Server(tmp_path / "home", write_shop(tmp_path), env=model.env) as server:
        async with v1_client(server.url) as nobody:
            client = nobody.with_token(sign("shop"))
            turn = await client.post("/threads", workspace="shop", text="Hello")
            async with client.follow(turn["thread"]) as before:
                await before.until("text")
                server.process.send_signal(signal.SIGTERM)
                model.release()
                last = await before.until("turn", status="completed")
                assert await before.next() is None
            assert server.process.wait(PATIENCE) == 0
            assert "Traceback" not in server.output

            server.start()
            await client.ask("Again", thread=turn["thread"])
            async with client.follow(turn["thread"], last.id) as after:
                await after.until("turn")

    assert text_of(before.seen, turn["id"]) == LONG
    assert [each.data["text"] for each in after.seen if "text" in each.data] == ["Again", "Back again."]
