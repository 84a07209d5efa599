"""What people do with their own account: its password, its logins and its API keys."""

from sqlalchemy import Connection

from chat_app.desk.accounts import callers, logins, names, passwords, throttle
from chat_app.desk.accounts.callers import Caller
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.store import accounts, tokens
from chat_app.store.accounts import Account
from chat_app.store.tokens import Kind, Token

MOST_KEYS = 20


def account_of(caller: Caller) -> Account:
    """An API key cannot make more keys, or change a password."""
    if caller.account is None or caller.token.kind != "login":
        raise Refused("forbidden", "accounts.needs_account")
    return caller.account


async def change_password(desk: Desk, caller: Caller, current: str, new: str, address: str) -> None:
    """Their other logins and their API keys end."""
    account = account_of(caller)
    if account.single_sign_on:
        raise Refused("invalid", "accounts.has_no_password", name=account.id)
    await desk.db.write(throttle.count_guess, account.id, address)
    if not await passwords.matches(account.password_hash, current):
        raise Refused("invalid", "accounts.wrong_current_password")
    await desk.db.write(throttle.was_right, account.id, address)
    password_hash = await passwords.hash_new(new, account.id)

    def change(connection: Connection) -> None:
        _hold_login(connection, caller)
        logins.replace_password(connection, desk, account, account.id, password_hash, caller.token.id)

    await desk.db.write(change)


async def tokens_of(desk: Desk, caller: Caller, kind: Kind) -> list[Token]:
    return await desk.db.read(tokens.of_account, kind, account_of(caller).id)


async def make_key(desk: Desk, caller: Caller, label: str) -> str:
    account = account_of(caller)
    # A key would outlive the provider's word that this person still works here.
    if account.single_sign_on:
        raise Refused("forbidden", "accounts.no_keys_for_sso")

    def make(connection: Connection) -> str:
        _hold_login(connection, caller)
        return issue_key(connection, desk, account, account.id, label)

    return await desk.db.write(make)


async def revoke(desk: Desk, caller: Caller, token_id: str) -> None:
    account = account_of(caller)
    await desk.db.write(revoke_token, desk, account, account.id, token_id)


def issue_key(connection: Connection, desk: Desk, account: Account, actor: str, label: str) -> str:
    if len(tokens.of_account(connection, "key", account.id)) >= MOST_KEYS:
        raise Refused("conflict", "accounts.too_many_keys", limit=MOST_KEYS)
    token, secret = tokens.issue(connection, "key", account.id, None, names.label(label))
    callers.record(connection, desk, account, actor, "key_made", token=token.id)
    return secret


def revoke_token(connection: Connection, desk: Desk, account: Account, actor: str, token_id: str) -> None:
    if not tokens.revoke(connection, account.id, token_id):
        raise Refused("not_found", "accounts.no_token")
    callers.record(connection, desk, account, actor, "access_revoked", token=token_id)


def _hold_login(connection: Connection, caller: Caller) -> None:
    """A request that was under way when its login was revoked must not open another door."""
    account_id = account_of(caller).id
    accounts.lock(connection, account_id)
    if caller.token not in tokens.of_account(connection, "login", account_id):
        raise Refused("forbidden", "accounts.needs_account")
