"""What the public may spend. One reply costs a cent."""

import asyncio
import re
import time
from contextlib import AsyncExitStack
from decimal import Decimal

import httpx
import pytest
from starlette.requests import HTTPConnection

from chat_app.desk.config import Config, Mode
from chat_app.desk.conversations import following
from chat_app.desk.desk import Desk
from chat_app.store import networks
from chat_app.web import identity
from chat_app.web.app import create_app
from tests.support.serving import serving
from tests.support.visitors import bearer, sign
from tests.web.visitors.conftest import ADMIN, Shop

HOME, CAFE = "203.0.113.7", "198.51.100.9"
TWO_REPLIES = {"daily_usd": 0.02}


def capped(*each):
    return pytest.mark.parametrize("settings", [{"caps": caps} for caps in each])


async def new_guest_says(shop, address):
    via_proxy = {"x-forwarded-for": address}
    return await shop.say(await shop.guest(**via_proxy), **via_proxy)


async def until_refused(say):
    """How many were answered, and the refusal."""
    for answered in range(30):
        if (reply := await say()).status_code != 200:
            assert reply.status_code == 429, reply.text
            return answered, reply.json()["error"]
    raise AssertionError("Nothing was refused.")


@capped({"each_guest": TWO_REPLIES}, {"person": TWO_REPLIES}, {"each_address": TWO_REPLIES})
async def test_a_new_browser_does_not_reset_the_spending_cap(shop):
    answered, refusal = await until_refused(lambda: new_guest_says(shop, HOME))

    assert (answered, refusal["code"]) == (2, "spending_cap") and "on your network" in refusal["message"]
    assert (await new_guest_says(shop, CAFE)).status_code == 200
    assert (await shop.say(sign("shop"), **{"x-forwarded-for": HOME})).status_code == 200


@capped({"messages_per_minute": 2})
async def test_a_new_browser_does_not_reset_the_rate_limit_in_any_replica(shop):
    async with Desk.open(Config(retries=0), Mode()) as desk, serving(desk) as address:
        await desk.open_workspace("shop")
        async with httpx.AsyncClient(base_url=address, trust_env=False, timeout=120) as http:
            replicas = [shop, Shop(desk, http, shop.model)] * 3
            replies = await asyncio.gather(*(new_guest_says(each, HOME) for each in replicas))

    assert sorted(reply.status_code for reply in replies) == [200] * 2 + [429] * 4
    assert all(0 < int(reply.headers["retry-after"]) <= 60 for reply in replies if reply.is_error)


@capped({"messages_per_minute": 1})
async def test_one_subscriber_is_one_address_however_it_is_written(shop):
    pairs = [
        ("2001:db8:1:2::1", "2001:DB8:1:2:ffff:0:0:9"),
        ("2001:db8:1:3::1", "[2001:db8:1:3::2]:4711"),
        (HOME, f"::ffff:{HOME}"),
        (f"{CAFE}:5000", f"192.0.2.55, {CAFE}"),  # A client may prefix what it likes.
    ]
    for first, second in pairs:
        statuses = [(await new_guest_says(shop, address)).status_code for address in (first, second)]
        assert statuses == [200, 429], first


@capped({"messages_per_minute": 1, "address_messages_per_minute": 3, "each_address": {}})
async def test_an_author_can_give_a_shared_address_more(shop):
    assert (await until_refused(lambda: new_guest_says(shop, HOME)))[0] == 3


@capped({"messages_per_minute": 1})
async def test_refused_messages_leave_only_a_few_empty_conversations(shop):
    guest = await shop.guest()
    for _ in range(10):
        await shop.say(guest)

    assert (await shop.desk.privacy.personal_data(await shop.person(guest), "shop")).conversations == 3


@capped({"each_guest": TWO_REPLIES})
async def test_the_full_pages_guests_count_with_the_websites(shop):
    await until_refused(lambda: new_guest_says(shop, HOME))
    app = create_app(shop.desk)
    statuses = []
    for address in (HOME, CAFE):
        cookie = f"frontdesk_login={await shop.desk.logins.as_guest(address)}"
        scope = {"type": "http", "app": app, "path": "/", "query_string": b"", "client": (address, 1)}
        scope["headers"] = [(b"cookie", cookie.encode()), (b"host", b"localhost")]
        guest = (await identity.visitor_of(HTTPConnection(scope))).require("shop")
        thread = await shop.desk.start_thread(guest, "shop")
        statuses.append((await shop.desk.ask(guest, thread.id, "Hello")).status)

    assert statuses == ["budget_exhausted", "completed"]


@capped({"each_guest": TWO_REPLIES})
async def test_signing_in_or_erasing_refunds_nothing(shop):
    first, second = await shop.guest(), await shop.guest()
    card = await shop.turn(first, "book")
    await shop.turn(second)
    await shop.merge(sign("shop"), first)
    assert (await shop.decide(sign("shop"), card)).json()["status"] == "completed"
    await shop.desk.privacy.erase(await shop.person(second), "shop")

    assert (await shop.say(await shop.guest())).status_code == 429
    shared = {use.cap.scope: use.usd for use in await shop.desk.usage.cap_use(ADMIN, "shop")}
    assert [shared[scope] * 100 for scope in ("all_guests", "all_visitors", "each_visitor")] == [2, 1, 2]


async def test_an_address_is_not_stored_and_its_hash_is_lost_after_the_month(shop):
    await new_guest_says(shop, HOME)
    turn_network = await shop.desk.db.read(
        lambda c: c.exec_driver_sql("SELECT network FROM charges").scalar()
    )

    assert re.fullmatch("[0-9a-f]{24}", turn_network) and await shop.rows_holding(HOME) == set()
    await shop.desk.db.write(networks.prune, time.time() + 32 * 86400)
    await new_guest_says(shop, HOME)
    count = "SELECT count(DISTINCT network) FROM charges"
    assert await shop.desk.db.read(lambda c: c.exec_driver_sql(count).scalar()) == 2


async def test_signed_in_visitors_are_bounded_by_default(shop):
    answered, refusal = await until_refused(lambda: shop.say(sign("shop")))
    meters = {use.cap.scope: use.cap.usd for use in await shop.desk.usage.cap_use(ADMIN, "shop")}

    assert (answered, refusal["code"]) == (20, "too_fast")
    assert meters == {"all_guests": 5, "all_visitors": 20, "each_visitor": 2}


@capped({"all_visitors": TWO_REPLIES})
async def test_new_shop_accounts_share_one_cap(shop):
    accounts = (sign("shop", number) for number in range(1, 99))

    assert (await until_refused(lambda: shop.say(next(accounts))))[0] == 2
    assert (await shop.say(await shop.guest())).status_code == 200


@capped({"all_guests": TWO_REPLIES}, {"workspace": {"daily_usd": 0.04}})
async def test_anonymous_traffic_cannot_use_up_what_signed_in_visitors_have(shop):
    addresses = (f"203.0.113.{number}" for number in range(99))

    assert (await until_refused(lambda: new_guest_says(shop, next(addresses))))[0] == 2
    assert (await shop.say(sign("shop"))).status_code == 200
    assert sum((await shop.spending()).values()) == Decimal("0.03")


async def test_a_proxy_that_is_not_trusted_is_reported(shop, monkeypatch, caplog):
    monkeypatch.setenv("FORWARDED_ALLOW_IPS", "192.0.2.1")
    identity._warn_of_untrusted_proxy.cache_clear()
    await new_guest_says(shop, HOME)
    assert "FORWARDED_ALLOW_IPS" not in caplog.text

    async with serving(shop.desk) as address, httpx.AsyncClient(base_url=address, trust_env=False) as http:
        await Shop(shop.desk, http, shop.model).guest(**{"x-forwarded-for": HOME})
    assert "FORWARDED_ALLOW_IPS" in caplog.text


async def uploads(shop, token, address=HOME, kilobytes=600):
    files = {"files": ("scan.png", b"\x89PNG\r\n\x1a\n" + bytes(kilobytes * 1024))}
    headers = bearer(token) | {"x-forwarded-for": address}
    return await shop.http.post("/v1/threads", data={"workspace": "shop"}, files=files, headers=headers)


async def new_guest_uploads(shop, address, **size):
    return await uploads(shop, await shop.guest(), address, **size)


async def stored_files(shop):
    return await shop.desk.db.read(lambda c: c.exec_driver_sql("SELECT count(*) FROM files").scalar())


@capped({"daily_megabytes": 1})
async def test_a_new_browser_does_not_reset_what_may_be_uploaded_in_a_day(shop):
    replies = [await new_guest_uploads(shop, address) for address in (HOME, HOME, CAFE)]

    assert [reply.status_code for reply in replies] == [202, 429, 202]
    assert replies[1].json()["error"]["code"] == "sent_too_much" and "1 MB" in replies[1].text
    assert await stored_files(shop) == 2
    assert (await new_guest_uploads(shop, HOME, kilobytes=400)).status_code == 202
    assert [(await uploads(shop, sign("shop"))).status_code for _ in range(2)] == [202, 429]


@capped({"daily_megabytes": 1})
async def test_many_addresses_share_one_days_uploads_and_can_still_ask(shop):
    replies = [await new_guest_uploads(shop, f"203.0.113.{n}", kilobytes=1000) for n in range(11)]

    assert [reply.status_code for reply in replies] == [202] * 10 + [429]
    assert (await new_guest_says(shop, CAFE)).status_code == 200
    assert (await uploads(shop, sign("shop"))).status_code == 202


@capped({"daily_megabytes": 1})
async def test_a_long_history_counts_towards_the_days_megabytes(shop):
    messages = [{"role": "user", "content": "好" * 70_000}] * 6
    body = {"model": "shop", "messages": messages}
    reply = await shop.http.post("/v1/chat/completions", json=body, headers=bearer(await shop.guest()))

    assert (reply.status_code, reply.json()["error"]["code"]) == (429, "sent_too_much")


@capped({"messages_per_minute": 1})
@pytest.mark.parametrize("what", ["upload", "export", "erase", "contact", "note"])
async def test_costly_requests_that_are_not_messages_have_a_rate_limit_too(shop, what):
    headers = bearer(guest := await shop.guest())
    thread = (await shop.turn(guest, "remember hand_off"))["thread"]
    [note] = (await shop.http.get("/v1/notes?workspace=shop", headers=headers)).json()["data"]

    def request(n):
        return {
            "upload": ("POST", f"threads/{thread}/messages", {"files": {"files": (f"{n}.txt", b"Hi")}}),
            "export": ("GET", "privacy/export", {}),
            "erase": ("POST", "privacy/erase", {}),
            "contact": ("POST", f"threads/{thread}/contact", {"json": {"details": f"Room {n}"}}),
            "note": ("PATCH", f"notes/{note['id']}", {"json": {"text": f"Room {n}"}}),
        }[what]

    for method, path, body in map(request, range(3)):
        reply = await shop.http.request(method, f"/v1/{path}?workspace=shop", headers=headers, **body)

    assert reply.status_code == 429 and await stored_files(shop) <= 2


@capped({"messages_per_minute": 1})
async def test_a_customers_rate_limit_does_not_stop_an_administrator_erasing_them(shop):
    await until_refused(
        lambda: shop.http.get("/v1/privacy/export?workspace=shop", headers=bearer(sign("shop")))
    )
    await shop.desk.customer_data.erase(ADMIN, customer := await shop.person(sign("shop")))

    assert "audit_log" not in await shop.rows_holding(customer.id)


async def test_a_new_guest_at_the_same_address_gets_no_more_streams(shop, monkeypatch):
    monkeypatch.setattr(following, "MOST_STREAMS_FROM_AN_ADDRESS", 1)
    statuses = []
    async with AsyncExitStack() as streams:
        for address in (HOME, HOME, CAFE):
            via_proxy = {"x-forwarded-for": address}
            token = await shop.guest(**via_proxy)
            events = f"/v1/threads/{(await shop.turn(token, **via_proxy))['thread']}/events"
            opening = shop.http.stream("GET", events, headers=bearer(token) | via_proxy)
            statuses.append((await streams.enter_async_context(opening)).status_code)
    assert statuses == [200, 429, 200]


async def test_a_customer_cannot_hide_a_conversation_as_a_dry_run(shop):
    for token in (sign("shop"), await shop.guest()):
        refused = await shop.say(token, **{"frontdesk-dry-run": "true"})
        assert (refused.status_code, "API key" in refused.text) == (403, True)
    assert not shop.model.requests
