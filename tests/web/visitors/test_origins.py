"""What the pages of other sites may call."""

import pytest

from chat_app.store import accounts, tokens
from chat_app.store.accounts import Account, Membership
from chat_app.web.origins import frame_ancestors
from tests.support.visitors import bearer, sign
from tests.web.visitors.conftest import BANK_SITE, SHOP_SITE

ALLOW = "access-control-allow-origin"
pytestmark = pytest.mark.parametrize("local", [False, True], ids=["accounts", "local"])


async def preflight(shop, origin, path="/v1/chat/completions"):
    asked = {"access-control-request-method": "POST", "access-control-request-headers": "authorization"}
    return await shop.http.options(path, headers={"origin": origin} | asked)


async def test_a_listed_page_may_call_with_either_token_but_never_with_cookies(shop):
    allowed = await preflight(shop, SHOP_SITE)

    assert (allowed.status_code, allowed.headers[ALLOW]) == (200, SHOP_SITE)
    assert allowed.headers["access-control-allow-headers"] == "authorization"
    assert "access-control-allow-credentials" not in allowed.headers
    for token in (sign("shop"), await shop.guest(origin=SHOP_SITE)):
        reply = await shop.say(token, origin=SHOP_SITE)
        assert (reply.status_code, reply.headers[ALLOW]) == (200, SHOP_SITE)


async def test_a_listed_page_can_read_why_it_was_refused(shop):
    expired = await shop.say(sign("shop", seconds=-1), origin=SHOP_SITE)
    huge = await shop.say(sign("shop"), "a" * 5_000_000, origin=SHOP_SITE)

    assert (expired.json()["error"]["code"], expired.headers[ALLOW]) == ("token_expired", SHOP_SITE)
    assert (huge.status_code, huge.headers[ALLOW]) == (413, SHOP_SITE)


async def test_other_pages_can_call_nothing(shop):
    others = ["http://shop.example", "https://shop.example:8443", "https://a.shop.example", "null", ""]
    for origin in [*others, "https://shop.example.other.example"]:
        replies = [
            await preflight(shop, origin),
            await shop.say(sign("shop"), origin=origin),
            await shop.http.get("/v1/models", headers=bearer(sign("shop")) | {"origin": origin}),
            await shop.http.post("/v1/guests", json={"workspace": "shop"}, headers={"origin": origin}),
        ]
        assert [reply.status_code for reply in replies] == [400, 403, 403, 403], origin
        assert not any(ALLOW in reply.headers for reply in replies)
    assert not shop.model.requests


async def test_a_page_that_one_workspace_lists_gets_nothing_of_another(shop):
    both = sign(["shop", "bank"])
    turn = await shop.turn(both)
    from_bank = bearer(both) | {"origin": BANK_SITE}
    guest = await shop.http.post("/v1/guests", json={"workspace": "shop"}, headers={"origin": BANK_SITE})
    models = await shop.http.get("/v1/models", headers=from_bank)

    assert guest.status_code == 403
    for token in (sign("shop"), await shop.guest(), both):
        assert (await shop.say(token, origin=BANK_SITE)).status_code == 403
    assert (await shop.http.get(f"/v1/turns/{turn['id']}", headers=from_bank)).status_code == 404
    assert [model["id"] for model in models.json()["data"]] == ["bank"]
    assert frame_ancestors(shop.desk.workspace("shop")) == f"frame-ancestors 'self' {SHOP_SITE}"


async def test_a_listed_page_gets_no_staff_page_no_cookie_and_none_of_the_local_people(shop):
    await shop.desk.db.write(accounts.add, Account("root", "Root"))
    await shop.desk.db.write(accounts.set_membership, "root", "shop", Membership("admin"))
    _, login = await shop.desk.db.write(tokens.issue, "login", "root", 60)
    headers = {"origin": SHOP_SITE, "cookie": f"frontdesk_login={login}; frontdesk_as=guest"}

    for extra in ({}, bearer("unused")):
        reply = await shop.http.get("/v1/models?as=guest", headers=headers | extra)
        assert reply.status_code == 401 and "set-cookie" not in reply.headers
    assert ALLOW not in (await shop.http.get("/privacy?workspace=shop", headers=headers)).headers
    assert ALLOW not in (await preflight(shop, SHOP_SITE, "/privacy/erase")).headers
    assert (await shop.http.post("/privacy/erase?workspace=shop", headers=headers)).status_code == 403
