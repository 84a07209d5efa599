"""Accounts for tests, and signing in to them over HTTP or in a browser. Every password is PASSWORD."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import httpx
from argon2 import PasswordHasher

from chat_app.desk.access import OWNER
from chat_app.desk.accounts import members
from chat_app.desk.config import Config, Mode
from chat_app.desk.desk import Desk
from chat_app.store import tokens
from chat_app.store.accounts import Account, Membership
from tests.support.postgres import database_for

PASSWORD = "correct horse battery"
ACCOUNTS_ON = {"FRONTDESK_ACCOUNTS": "1"}


@cache
def _cheap_hash():
    return PasswordHasher(time_cost=1, memory_cost=8, parallelism=1).hash(PASSWORD)


async def add_account(desk, username, **places):
    """`add_account(desk, "noor", hotel="operator staff")`: by workspace, a role and then any groups.

    It turns accounts on. What it gives has `.id`, `.cookies` (a login) and `.headers` (an API key).
    """
    desk.mode.local = False
    given = {id: Membership(words.split()[0], tuple(words.split()[1:])) for id, words in places.items()}
    account = Account(username, username.title(), password_hash=_cheap_hash())
    await desk.db.write(members.add_account, OWNER, account, given)
    _, login = await desk.db.write(tokens.issue, "login", username, 3600)
    key = await desk.installation.make_key(OWNER, username)
    return SimpleNamespace(
        id=username, cookies={"frontdesk_login": login}, key=key, headers={"authorization": f"Bearer {key}"}
    )


def on_store(home, work, env=None):
    """Runs `await work(desk)` on a server's store, from a test that is not async."""
    url = (env or {}).get("FRONTDESK_DATABASE_URL") or database_for(Path(home)) or None

    async def run():
        async with Desk.open(Config(home=Path(home), database_url=url), Mode(local=True)) as desk:
            return await work(desk)

    # Playwright holds this thread's event loop.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, run()).result()


def add_accounts(home, env=None, **people):
    """`add_accounts(home, noor={"hotel": "operator"})`, before `Server(home, env=ACCOUNTS_ON)` starts."""

    async def add(desk):
        return {name: await add_account(desk, name, **places) for name, places in people.items()}

    return on_store(home, add, env)


def client_of(app, who=None, base_url="http://localhost", **options):
    """A browser without a screen, signed in as `who`. Its forms pass the CSRF check."""
    return httpx.AsyncClient(
        transport=httpx.ASGITransport(app, **options),
        base_url=base_url,
        cookies={"frontdesk_csrf": "token", **(who.cookies if who else {})},
        headers={"accept": "text/html", "x-csrf-token": "token"},
    )


def sign_in(page, server, username, password=PASSWORD):
    """Through the form, in a real browser. `Chat(page, server, workspace)` can follow."""
    page.goto(f"{server.url}/sign-in?next=/account")
    page.fill("[name=username]", username)
    page.fill("[name=password]", password)
    page.press("[name=password]", "Enter")
    page.wait_for_url("**/account")
