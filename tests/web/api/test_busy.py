"""What HTTP callers get from a process that has no room for another turn."""

import asyncio
from uuid import uuid4

import httpx
import pytest
from sqlalchemy import func, select

from chat_app.store import threads
from tests.support.load import BEHIND, CALM, controlled
from tests.support.model_server import Answer, calls
from tests.support.visitors import sign
from tests.web.api.shop import handed_off

A2A_MESSAGE = {"message": {"messageId": "m1", "role": "ROLE_USER", "parts": [{"text": "Hello"}]}}
COMPLETION = {"model": "shop", "messages": [{"role": "user", "content": "Hello"}]}
FILES = {"files": ("note.txt", b"A note.")}


def a2a(method):
    return "/a2a/shop", {"json": {"jsonrpc": "2.0", "id": 1, "method": method, "params": A2A_MESSAGE}}


REQUESTS = {
    "completion": ("/v1/chat/completions", {"json": COMPLETION}),
    "streamed completion": ("/v1/chat/completions", {"json": COMPLETION | {"stream": True}}),
    "message": ("/v1/threads", {"data": {"workspace": "shop", "text": "Hello"}, "files": FILES}),
    "widget": ("/widget/shop/messages", {"data": {"id": uuid4().hex, "text": "Hello"}, "files": FILES}),
    "a2a": a2a("SendMessage"),
    "streamed a2a": a2a("SendStreamingMessage"),
}


@pytest.fixture
async def load(shop):
    async with controlled(shop.desk) as load:
        yield load


@pytest.fixture
async def post(shop):
    headers = {"authorization": f"Bearer {sign('shop')}", "a2a-version": "1.0", "idempotency-key": "one"}
    async with httpx.AsyncClient(base_url=shop.address, headers=headers, trust_env=False, timeout=60) as http:
        yield lambda name: asyncio.ensure_future(http.post(REQUESTS[name][0], **REQUESTS[name][1]))


@pytest.mark.parametrize("settings", [{"caps": {"messages_per_minute": 1}}])
@pytest.mark.parametrize("name", REQUESTS)
async def test_busy_comes_before_any_stream_and_leaves_nothing_behind(shop, load, post, name):
    await load.fill()
    refused = post(name)
    await load.until_waiting()
    await load.tick(BEHIND, seconds=0.5)
    await load.arrive(5)  # They are newer, and take what little room there is.
    await load.run(BEHIND, 0.6)

    reply = await refused
    assert (reply.status_code, reply.headers["content-type"]) == (503, "application/json")
    assert 1 <= int(reply.headers["retry-after"]) <= 3 and "busy" in reply.json()["error"]["message"]
    count = select(func.count()).select_from(threads.threads)
    assert await shop.desk.db.read(lambda connection: connection.scalar(count)) == 0

    await load.empty()
    await load.fill()
    again = post(name)
    await load.until_waiting()
    await load.tick(CALM)
    assert (await again).is_success  # So the refusal did not count against the one message a minute.


@pytest.mark.parametrize("name", ["message", "widget", "a2a"])
async def test_a_resend_of_a_stored_message_gets_its_turn(load, post, model, name):
    first = await post(name)
    await load.fill()

    again = await post(name)

    assert first.is_success and again.is_success
    assert load.now == 0 and len(model.requests) <= 1


async def test_decisions_stop_staff_replies_and_readiness_do_not_wait_behind_messages(shop, load, model):
    with_staff = await handed_off(shop, model)
    model.script(calls("refund", amount=5), Answer("One two.", stall_after=1), "Refunded.")
    [card] = (await shop.ada.ask("Refund me", "shop"))["approvals"]
    running = await shop.ada.post("/threads", workspace="shop", text="Count")
    await asyncio.to_thread(model.stalled.wait, 60)
    await load.fill()
    await load.arrive(50)

    assert (await shop.ada.post(f"/approvals/{card['id']}", decision="approve"))["answer"] == "Refunded."
    await shop.ada.post(f"/threads/{running['thread']}/stop")
    assert (await shop.ada.ended(running))["status"] == "cancelled"
    await shop.olga.post(f"/threads/{with_staff}/claim")
    await shop.olga.post(f"/threads/{with_staff}/replies", text="Hello, this is Olga.")
    async with httpx.AsyncClient(trust_env=False) as http:
        assert (await http.get(f"{shop.address}/readyz")).status_code == 200
    assert load.admission.waiting == 50
