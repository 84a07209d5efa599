"""Real conversations with the stand-in, and real receivers on loopback."""

import asyncio
import base64
import socket
import time
from contextlib import ExitStack
from email.utils import formatdate

import pytest
from sqlalchemy import select, update
from standardwebhooks import WebhookVerificationError

from chat_app.desk.access import OWNER
from chat_app.desk.config import Config, Mode
from chat_app.desk.conversations.dry_run import DryRun
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.desk.webhooks import events, request, sender
from chat_app.store import threads, turns
from chat_app.store import webhooks as stored
from chat_app.store.database import StoreUnavailable
from tests.support.command import frontdesk
from tests.support.webhook_receiver import HANG, SECRET, eventually, receiving
from tests.support.workspaces import Conversation, converse, write_workspace

PEOPLE = {
    "ada": {"name": "Ada Quill", "email": "ada@example.com"},
    "olga": {"name": "Olga", "role": "operator"},
}
TOOLS = '''
@tool(needs_approval="operator")
def refund_invoice(invoice: int):
    """Refund an invoice."""
    return "Refunded."

@tool(needs_approval=True)
def cancel_order(order: int):
    """Cancel an order."""
    return "Cancelled."
'''
HUMAN = "I want to talk to a person about my zebra"
EVERYTHING = ["text", "arguments", "contact", "person"]


@pytest.fixture
def receive():
    with ExitStack() as stack:
        yield lambda *replies: stack.enter_context(receiving(*replies))


@pytest.fixture
def firm(tmp_path):
    def write(*receivers, secret=SECRET, settings=None, **keys):
        webhooks = {
            f"hook{number}": {"url": getattr(each, "url", each), "secret_env": "HOOK"} | keys
            for number, each in enumerate(receivers, 1)
        }
        agents = {"front": {"hand_off": True, "tools": ["refund_invoice", "cancel_order"]}}
        files = {".env": f"HOOK={secret}"}
        return write_workspace(
            tmp_path / "firm", agents, TOOLS, files, people=PEOPLE, webhooks=webhooks, **(settings or {})
        )

    return write


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(sender, "RETRY_SECONDS", (0.01, 0.01, 0.01))


async def hand_off(desk, folder):
    chat = await converse(desk, folder)
    assert (await chat.ask(HUMAN)).status == "handed_off"
    return chat


async def deliveries(desk):
    query = select(stored.deliveries).order_by(stored.deliveries.c.created_at, stored.deliveries.c.webhook)
    return await desk.db.read(lambda connection: connection.execute(query).all())


async def until_stored(desk, condition):
    async def holds():
        return condition(await deliveries(desk))

    await eventually(holds)
    return await deliveries(desk)


async def make_due(desk):
    def change(connection):
        connection.execute(update(stored.deliveries).values(due_at=0))
        stored.wake_senders(connection)

    await desk.db.write(change)


async def all_four_events(desk, folder):
    chat = await converse(desk, folder)
    waiting = await chat.ask("Refund invoice 8871")
    handed_off = await chat.ask(HUMAN)
    await desk.contacts.leave(chat.person, chat.thread, "wechat: 小艾")
    await desk.threads.rate(chat.person, handed_off.id, 0, "Hopeless")
    return chat, waiting.approvals[0], handed_off


async def test_each_event_is_signed_and_says_where_to_go_but_nothing_that_was_typed(desk, firm, receive):
    receiver = receive()
    chat, card, turn = await all_four_events(desk, firm(receiver))
    approval, created, contact, rating = await receiver.until(4)

    common = {"workspace": "firm", "thread": chat.thread, "person": "ada"}
    inbox = "http://127.0.0.1:8000/inbox?workspace=firm"
    in_inbox = common | {"url": f"{inbox}&thread={chat.thread}"}
    open_hand_off = await desk.hand_offs.current(chat.person, chat.thread)
    assert (created["type"], created["data"]) == (
        "hand_off.created",
        in_inbox | {"hand_off": open_hand_off.id},
    )
    assert (contact["type"], contact["data"]) == ("hand_off.contact_left", created["data"])
    assert (rating["type"], rating["data"]) == ("rating.down", in_inbox | {"turn": turn.id})
    assert approval["type"] == "approval.requested"
    assert approval["data"].pop("expires_at") > approval["timestamp"] and approval["data"].pop("turn")
    assert approval["data"] == common | {
        "approval": card.id,
        "agent": "front",
        "tool": "refund_invoice",
        "approver": "operator",
        "url": f"{inbox}#approval-{card.id}",
    }
    assert len({each.id for each in receiver.requests}) == 4
    kept = " ".join(each.content for each in await deliveries(desk))
    assert not any(typed in kept for typed in ("zebra", "wechat", "Hopeless", "Quill", '"invoice"'))


async def test_what_is_asked_for_is_included(desk, firm, receive):
    receiver = receive()
    await all_four_events(desk, firm(receiver, include=EVERYTHING))
    approval, created, contact, rating = (event["data"] for event in await receiver.until(4))
    assert approval["arguments"] == {"invoice": 8871}
    assert f"Ada Quill: {HUMAN}" in created["summary"] and created["reason"]
    assert contact["contact"] == "wechat: 小艾"
    assert (rating["message"], rating["comment"]) == (HUMAN, "Hopeless")
    assert (rating["name"], rating["email"], rating["external_id"]) == ("Ada Quill", "ada@example.com", None)


async def test_a_bad_rating_has_no_link_when_no_page_would_show_it(desk, firm, receive):
    receiver = receive()
    chat = await converse(desk, firm(receiver))
    await desk.threads.rate(chat.person, (await chat.ask("Hello")).id, 0)
    [rating] = await receiver.until(1)
    assert rating["data"]["url"] is None


async def test_a_webhook_gets_only_the_events_that_it_lists(desk, firm, receive):
    await all_four_events(desk, firm(receive(), events=["rating.down"]))
    assert [each.type for each in await deliveries(desk)] == ["rating.down"]


async def test_own_cards_good_ratings_and_repeats_are_no_events(desk, firm, receive):
    chat = await converse(desk, firm(receive()))
    turn = await chat.ask("Cancel order 1234")
    assert turn.approvals
    for rating in (1, None):
        await desk.threads.rate(chat.person, turn.id, rating)
    assert await deliveries(desk) == []
    for rating, comment in [(0, None), (0, None), (1, None), (0, "Not sent, so nothing new")]:
        await desk.threads.rate(chat.person, turn.id, rating, comment)
    assert len(await deliveries(desk)) == 1


async def test_a_corrected_detail_is_sent_again_but_not_without_end(desk, firm, receive):
    receiver = receive()
    chat = await hand_off(desk, firm(receiver, include=["contact"], events=["hand_off.contact_left"]))
    for details in ["a", "a", "b", "a", "c", "d", "e", "f"]:
        await desk.contacts.leave(chat.person, chat.thread, details)
    assert len(await deliveries(desk)) == events.EVENTS_ABOUT_ONE_THING
    assert [each["data"]["contact"] for each in await receiver.until(5)] == ["a", "b", "a", "c", "d"]


async def test_an_edited_card_is_reported_under_its_new_id(desk, firm, receive):
    receiver = receive()
    chat = await converse(desk, firm(receiver))
    [first] = (await chat.ask("Refund invoice 8871")).approvals
    [second] = (await desk.card_edits.edit(chat.person, first.id, {"invoice": 8872})).approvals
    await desk.decide(desk.person("firm", "olga"), second.id, True)
    assert [each["data"]["approval"] for each in await receiver.until(2)] == [first.id, second.id]
    assert len(await deliveries(desk)) == 2


async def test_a_dry_run_sends_nothing_even_with_live_writes(desk, firm, receive):
    await desk.add_workspace(firm(receive()))
    ada = desk.person("firm")
    thread = await desk.start_thread(ada, "firm", dry_run=DryRun(live_writes=True))
    chat = Conversation(desk, None, ada, thread.id)
    assert (await chat.ask("Refund invoice 8871")).approvals
    turn = await chat.ask(HUMAN)
    await desk.contacts.leave(ada, chat.thread, "ada@example.com")
    await desk.threads.rate(ada, turn.id, 0)
    assert await deliveries(desk) == []


async def test_a_test_runs_desk_sends_nothing(firm, receive):
    receiver = receive()
    async with Desk.open(Config(scratch=True), Mode(local=True)) as desk:
        await hand_off(desk, firm(receiver))
    assert receiver.requests == []


async def test_an_event_and_its_delivery_are_stored_together_or_not_at_all(desk, firm, receive, monkeypatch):
    chat = await converse(desk, firm(receive()))
    turn = await chat.ask("Hello")

    def disk_full(*_):
        raise StoreUnavailable("full")

    monkeypatch.setattr(stored, "wake_senders", disk_full)
    with pytest.raises(StoreUnavailable):
        await desk.threads.rate(chat.person, turn.id, 0)
    assert (await desk.db.read(turns.get, turn.id)).rating is None
    assert await deliveries(desk) == []


async def test_while_a_secret_is_rotated_either_verifies(desk, firm, receive):
    new, other = ("whsec_" + base64.b64encode(bytes([n]) * 24).decode() for n in (1, 2))
    receiver = receive()
    await hand_off(desk, firm(receiver, secret=f"{new}\nOLD={SECRET}", secret_env=["HOOK", "OLD"]))
    [event] = await receiver.until(1)
    assert receiver.requests[0].verified(new) == event
    with pytest.raises(WebhookVerificationError):
        receiver.requests[0].verified(other)


async def test_retries_are_the_same_message_and_follow_no_redirect(desk, firm, receive, quick_retries):
    elsewhere = receive()
    receiver = receive(500, (307, {"location": elsewhere.url}), 404)
    await hand_off(desk, firm(receiver))
    await until_stored(desk, lambda found: found[0].state == "delivered")
    assert len(receiver.events) == 4 and len({(each.id, each.body) for each in receiver.requests}) == 1
    assert elsewhere.requests == []


async def test_the_schedule_backs_off_with_jitter_for_days_and_then_gives_up(desk, firm, receive):
    receiver = receive(*[500] * 11)
    await hand_off(desk, firm(receiver))
    shares = []
    for attempt, seconds in enumerate(sender.RETRY_SECONDS, 1):
        [failed] = await until_stored(
            desk, lambda found, n=attempt: found[0].attempts >= n and found[0].error
        )
        if seconds > 1000:
            shares.append((failed.due_at - time.time()) / seconds)
        await make_due(desk)
    await until_stored(desk, lambda found: found[0].state == "failed")
    assert all(0.85 < share <= 1.1 for share in shares) and max(shares) - min(shares) > 0.001
    assert sum(sender.RETRY_SECONDS) > 3 * 86400

    assert await desk.webhooks.retry(OWNER, "firm") == 1
    await until_stored(desk, lambda found: found[0].state == "delivered")
    assert len(receiver.requests) == 12


@pytest.mark.parametrize(
    ("status", "retry_after", "seconds"),
    [(429, "600", 600), (503, "date", 900), (503, "999999999", 86400)],
)
async def test_retry_after_holds_back_all_deliveries_to_that_receiver(
    desk, firm, receive, status, retry_after, seconds
):
    header = formatdate(time.time() + seconds, usegmt=True) if retry_after == "date" else retry_after
    busy, other = receive((status, {"retry-after": header})), receive()
    folder = firm(busy, other)
    await hand_off(desk, folder)
    await until_stored(desk, lambda found: any(each.error for each in found))
    await hand_off(desk, folder)
    await other.until(2)
    await desk.webhook_sender.finish()
    [health] = await desk.webhooks.health(OWNER, "firm", "hook1")
    assert len(busy.requests) == 1
    assert health.paused_until == pytest.approx(time.time() + seconds, abs=60)
    assert health.failing[0].due_at >= health.paused_until


async def test_after_410_nothing_is_sent_until_the_address_changes(desk, firm, receive):
    gone, moved = receive(410), receive()
    folder = firm(gone)
    await hand_off(desk, folder)
    await hand_off(desk, folder)
    await until_stored(desk, lambda found: [each.state for each in found] == ["failed", "failed"])
    assert len(gone.requests) == 1 and (await desk.webhooks.health(OWNER, "firm"))[0].gone

    await desk.add_workspace(firm(moved))
    chat = await hand_off(desk, folder)
    assert [each["data"]["thread"] for each in await moved.until(1)] == [chat.thread]


async def test_a_receiver_that_hangs_holds_up_neither_the_chat_nor_another(desk, firm, receive):
    hanging, quick = receive(HANG), receive()
    folder = firm(hanging, quick)
    await hand_off(desk, folder)
    await hanging.until(1)
    await hand_off(desk, folder)
    await quick.until(2)
    assert len(hanging.requests) == 1
    hanging.released.set()
    await hanging.until(2)


async def test_silence_and_a_closed_port_are_failures_that_name_no_address(receive, monkeypatch):
    monkeypatch.setattr(request, "TIMEOUT_SECONDS", 0.2)
    assert (await request.post(receive(HANG).url, [SECRET], "msg_1", b"{}")).error == "no reply in 0.2 s"
    monkeypatch.undo()
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unlistening.getsockname()[1]}/T0KEN"
        assert (await request.post(url, [SECRET], "msg_1", b"{}")).error == "connection refused"


async def test_a_restart_sends_what_was_under_way_less_what_is_no_longer_asked_for(
    firm, receive, monkeypatch
):
    monkeypatch.setattr(sender, "EXIT_SECONDS", 0)
    receiver = receive(HANG)
    async with Desk.open(mode=Mode(local=True)) as first:
        await hand_off(first, firm(receiver, include=["text"]))
        await receiver.until(1)
    async with Desk.open(mode=Mode(local=True)) as second:
        await second.add_workspace(firm(receiver))
        before, after = await receiver.until(2)
    assert receiver.requests[0].id == receiver.requests[1].id
    assert "summary" in before["data"] and "summary" not in after["data"]


async def test_a_dead_processes_claim_lapses(desk, firm, receive):
    receiver = receive(500)
    await hand_off(desk, firm(receiver))
    await until_stored(desk, lambda found: found[0].error)

    def claim_and_die(connection):
        connection.execute(update(stored.deliveries).values(due_at=0))
        stored.wake_senders(connection)
        return stored.claim(connection, "firm", "hook1", 0.3)

    assert await desk.db.write(claim_and_die)
    await until_stored(desk, lambda found: found[0].state == "delivered")


async def test_two_replicas_send_each_event_once(desk, firm, receive):
    receiver = receive()
    folder = firm(receiver)
    async with Desk.open(mode=Mode(local=True)) as other:
        for replica in (desk, other):
            await replica.add_workspace(folder)
        await asyncio.gather(*(hand_off(replica, folder) for replica in [desk, other] * 6))
        await until_stored(desk, lambda found: all(each.state == "delivered" for each in found))
    assert len(receiver.requests) == len({each.id for each in receiver.requests}) == 12


async def test_an_idle_sender_does_not_read_the_store(desk, firm, receive, monkeypatch):
    monkeypatch.setattr(sender, "_LOOK_SECONDS", 0.001)
    await hand_off(desk, firm(receive()))
    await until_stored(desk, lambda found: found[0].state == "delivered")
    looks, reads, webhooks = [], [], desk.webhook_sender._webhooks
    monkeypatch.setattr(stored, "next_due", lambda *_: reads.append(1) or {})
    monkeypatch.setattr(desk.webhook_sender, "_webhooks", lambda: looks.append(1) or webhooks())
    await eventually(lambda: len(looks) > 200)
    assert len(reads) < 10


@pytest.mark.parametrize("how", ["erasure", "retention", "removal", "age"])
async def test_stored_contact_details_are_gone_after(desk, firm, receive, home, how):
    folder = firm(
        receive(500), include=["contact"], events=["hand_off.contact_left"], settings={"keep_days": 1}
    )
    chat = await hand_off(desk, folder)
    await desk.contacts.leave(chat.person, chat.thread, "signal: ada.77")
    assert "ada.77" in (await until_stored(desk, lambda found: found[0].error))[0].content
    if how == "erasure":
        await desk.privacy.erase(chat.person, "firm")
    elif how == "removal":
        await desk.contacts.remove(chat.person, chat.thread)
    elif how == "retention":
        await desk.db.write(threads.change, chat.thread, updated_at=time.time() - 2 * 86400)
    else:
        aged = update(stored.deliveries).values(created_at=time.time() - 31 * 86400)
        await desk.db.write(lambda connection: connection.execute(aged))
    await desk.jobs.run_once()
    assert not any(each.content or each.state == "pending" for each in await deliveries(desk))
    assert how == "age" or not any(b"ada.77" in path.read_bytes() for path in home.glob("frontdesk.db*"))


async def test_only_an_administrator_manages_them(desk, firm, receive):
    await desk.add_workspace(firm(receive()))
    for action in (desk.webhooks.health, desk.webhooks.send_test, desk.webhooks.retry):
        with pytest.raises(Refused, match="admin"):
            await action(desk.person("firm", "olga"), "firm")
    with pytest.raises(Refused, match="hook1"):
        await desk.webhooks.send_test(OWNER, "firm", "hok1")


def test_the_commands_deliver_show_a_failure_retry_it_and_send_a_test(firm, receive):
    secret = frontdesk("webhooks", "secret").stdout.strip()
    receiver = receive((500, {"retry-after": "600"}))
    folder = firm(receiver, secret=secret)
    asked = frontdesk("ask", folder, HUMAN, env={"FRONTDESK_PUBLIC_URL": "https://desk.example.com"})
    assert "HTTP 500" in asked.stderr
    event = receiver.requests[0].verified(secret)
    assert event["data"]["url"].startswith("https://desk.example.com/inbox?")

    status = frontdesk("webhooks", "status", folder)
    assert status.returncode == 1 and "hand_off.created" in status.stdout and "HTTP 500" in status.stdout
    assert "1" in frontdesk("webhooks", "retry", folder).stdout
    status = frontdesk("webhooks", "status", folder, "--json")
    assert (status.returncode, status.lines[0]["delivered"], status.lines[0]["failing"]) == (0, 1, [])

    tested = frontdesk("webhooks", "test", folder)
    assert (tested.returncode, tested.stdout) == (0, "hook1: accepted, HTTP 204\n")
    assert receiver.requests[-1].verified(secret)["type"] == "webhook.test"
