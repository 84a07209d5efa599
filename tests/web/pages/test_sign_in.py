import asyncio
import re
import time

import pytest
from sqlalchemy import select

from chat_app.desk.access import OWNER
from chat_app.desk.accounts import throttle
from chat_app.store import audit, tokens
from chat_app.store.accounts import Membership
from chat_app.store.schema import all_tables
from chat_app.web.app import create_app
from tests.support.accounts import PASSWORD, add_account, client_of
from tests.support.workspaces import write_workspace


@pytest.fixture
async def app(desk, tmp_path):
    await desk.add_workspace(write_workspace(tmp_path / "shop", {"clerk": {}}))
    desk.mode.local = False
    return create_app(desk)


@pytest.fixture
async def ana(desk):
    return await add_account(desk, "ana", shop="user")


async def sign_in(client, username="ana", password=PASSWORD, **fields):
    return await client.post("/sign-in", data={"username": username, "password": password, **fields})


async def is_in(client):
    return (await client.get("/account")).status_code == 200


async def actions(desk):
    return [entry.action for entry in reversed(await desk.db.read(audit.recent, "shop"))]


async def test_a_stranger_is_sent_to_sign_in_and_then_to_where_they_were_going(app, ana):
    client = client_of(app)
    form = await client.get("/tokens?workspace=shop&as=ana", follow_redirects=True)
    wanted = re.search(r'name="next" value="([^"]+)"', form.text)[1].replace("&amp;", "&")

    reply = await sign_in(client, " ＡNA ", next=wanted)

    assert reply.headers["location"] == "/tokens?workspace=shop&as=ana"
    assert (await client.get(wanted)).status_code == 200
    assert re.search(r"HttpOnly.*SameSite=lax", reply.headers["set-cookie"])


@pytest.mark.parametrize("wanted", ["//x.invalid", "/\\x.invalid", "https://x.invalid", "/\t/x.invalid", ""])
async def test_signing_in_never_leads_to_another_site(app, ana, wanted):
    assert (await sign_in(client_of(app), next=wanted)).headers["location"] == "/"


async def test_a_wrong_password_an_unknown_name_and_a_disabled_account_read_alike(app, desk, ana):
    await add_account(desk, "ben", shop="user")
    await desk.installation.set_disabled(OWNER, "ben", True)
    client = client_of(app)
    replies = [
        await sign_in(client, "ana", "wrong"),
        await sign_in(client, "zoe\0"),
        await sign_in(client, "ben"),
    ]

    assert all(reply.status_code == 400 and "do not match an account" in reply.text for reply in replies)
    assert not await is_in(client)


async def test_guesses_sent_at_once_are_throttled_but_the_owner_can_sign_in_elsewhere(app, ana, monkeypatch):
    client = client_of(app)
    replies = await asyncio.gather(*(sign_in(client, password=f"guess {n}") for n in range(12)))

    assert sorted(reply.status_code for reply in replies) == [400] * 5 + [429] * 7
    assert "Try again in 15 minutes" in (await sign_in(client)).text
    assert (await sign_in(client_of(app, client=("127.0.0.2", 1)))).status_code == 303
    monkeypatch.setattr(throttle, "time", lambda: time.time() + throttle.WINDOW_SECONDS)
    assert (await sign_in(client)).status_code == 303


async def test_guesses_from_many_addresses_are_throttled_until_the_password_is_reset(
    app, desk, ana, monkeypatch
):
    monkeypatch.setattr(throttle, "PER_ACCOUNT", 3)
    clients = [client_of(app, client=(f"127.0.0.{n}", 1)) for n in range(1, 5)]

    assert [(await sign_in(each, password="guess")).status_code for each in clients] == [400, 400, 400, 429]
    await desk.installation.set_password(OWNER, "ana", "a new long password")
    assert (await sign_in(clients[-1], password="a new long password")).status_code == 303


async def test_one_address_cannot_try_every_account_and_right_passwords_do_not_count(app, ana, monkeypatch):
    monkeypatch.setattr(throttle, "PER_ADDRESS", 2)
    client = client_of(app)
    names = ["ana", "ana", "ana", "ben", "cy", "di"]

    assert [(await sign_in(client, name)).status_code for name in names] == [303, 303, 303, 400, 400, 429]


async def test_signing_out_ends_the_login_on_the_server_and_all_of_it_is_audited(app, desk, ana):
    client, copy = client_of(app), client_of(app)
    await sign_in(client, password="wrong")
    await sign_in(client)
    copy.cookies.update(client.cookies)
    assert await is_in(copy)

    await client.post("/sign-out")

    assert not await is_in(copy)
    assert (await actions(desk))[-3:] == ["sign_in_failed", "signed_in", "signed_out"]


async def test_a_login_expires(app, ana, monkeypatch):
    client = client_of(app)
    await sign_in(client)
    monkeypatch.setattr(tokens, "time", lambda: time.time() + 15 * 24 * 3600)
    assert not await is_in(client)


async def test_the_store_holds_no_password_login_or_key(app, desk):
    await desk.installation.add(OWNER, "ana", PASSWORD, {"shop": Membership()})
    client = client_of(app)
    await sign_in(client, PASSWORD, "typed into the wrong field")
    await sign_in(client)
    secrets = [PASSWORD, client.cookies["frontdesk_login"], await desk.installation.make_key(OWNER, "ana")]

    tables = all_tables().sorted_tables
    stored = await desk.db.read(lambda connection: str([connection.execute(select(t)).all() for t in tables]))

    assert "$argon2id$" in stored
    assert not any(secret[-20:] in stored for secret in secrets)


async def test_changing_a_password_needs_the_old_one_and_ends_everything_else(app, ana):
    here, elsewhere = client_of(app, ana), client_of(app)
    await sign_in(elsewhere)

    async def change(current, password, again=None):
        fields = {"current": current, "password": password, "again": again or password}
        return await here.post("/account/password", data=fields)

    assert "not your current password" in (await change("wrong", "mañana por la tarde")).text
    assert "from 10 to 256" in (await change(PASSWORD, "short")).text
    assert "differ" in (await change(PASSWORD, "mañana por la tarde", "other")).text
    assert await is_in(elsewhere)
    await change(PASSWORD, "mañana por la tarde")

    assert await is_in(here) and not await is_in(elsewhere)
    assert (await here.get("/v1/models", headers=ana.headers)).status_code == 401
    assert (await sign_in(elsewhere, password="man\u0303ana por la tarde")).status_code == 303


async def test_a_key_is_shown_once_opens_only_the_api_and_only_its_owner_revokes_it(app, desk, ana):
    client, program = client_of(app, ana), client_of(app)
    key, key_id = re.search(r"fd_(\w+?)_\w+", (await client.post("/account/keys")).text).group(0, 1)
    program.headers["authorization"] = f"Bearer {key}"
    program.cookies["frontdesk_login"] = key

    assert key not in (await client.get("/account")).text
    assert not await is_in(program)
    assert (await client.get("/v1/models")).status_code == 401
    ben = client_of(app, await add_account(desk, "ben", shop="admin"))
    assert (await ben.post("/account/revoke", data={"token": key_id})).status_code == 404
    assert [model["id"] for model in (await program.get("/v1/models")).json()["data"]] == ["shop"]

    await client.post("/account/revoke", data={"token": key_id})
    assert (await program.get("/v1/models")).status_code == 401


async def test_guests_enter_only_where_they_are_admitted(app, desk, tmp_path, monkeypatch):
    monkeypatch.setattr(throttle, "GUESTS_PER_ADDRESS", 1)
    guest = client_of(app)
    assert (await guest.post("/sign-in/guest")).status_code == 403
    await desk.add_workspace(write_workspace(tmp_path / "lobby", {"clerk": {}}, guests=True))

    await guest.post("/sign-in/guest")

    assert (await guest.get("/tokens?workspace=lobby")).status_code == 200
    assert (await guest.get("/tokens?workspace=shop")).headers["location"].startswith("/sign-in")
    assert (await client_of(app).post("/sign-in/guest")).status_code == 429


async def test_behind_https_the_cookie_is_secure_and_bound_to_the_host(desk, monkeypatch):
    monkeypatch.setenv("FRONTDESK_PUBLIC_URL", "https://localhost")
    await add_account(desk, "ana", shop="user")

    cookie = (await sign_in(client_of(create_app(desk)))).headers["set-cookie"]

    assert cookie.startswith("__Host-frontdesk_login=") and "Secure" in cookie


async def test_in_local_mode_there_is_nothing_to_sign_in_to(desk):
    reply = await client_of(create_app(desk)).get("/sign-in")
    assert reply.status_code == 404 and "--accounts" in reply.text


@pytest.mark.parametrize(
    ("wanted", "landed"),
    [
        ("", "/"),
        ("/chat/lobby", "/"),
        ("/chat/lobby/guest-0123456789abcdef/thread/1", "/"),
        ("/chat/shop/guest-0123456789abcdef/thread/1", "/chat/shop"),
        ("/chat/no-such-place", "/"),
        ("/chat/lobby/ana/thread/1", "/chat/lobby/ana/thread/1"),
        ("/privacy?workspace=lobby", "/privacy?workspace=lobby"),
    ],
)
async def test_a_member_who_was_a_guest_lands_in_their_own_workspace(
    app, desk, ana, tmp_path, wanted, landed
):
    await desk.add_workspace(write_workspace(tmp_path / "lobby", {"clerk": {}}, guests=True, order=0))
    client = client_of(app)
    await client.post("/sign-in/guest")
    assert 'href="/chat/lobby/guest-' in (await client.get("/privacy")).text

    assert (await sign_in(client, next=wanted)).headers["location"] == landed

    own, other = (await client.get("/privacy")).text, (await client.get("/privacy?workspace=lobby")).text
    assert 'href="/chat/shop/ana"' in own and "you are a guest" not in own
    assert "You are signed in as Ana, but you are a guest" in other
