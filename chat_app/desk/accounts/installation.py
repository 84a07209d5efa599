"""What only whoever runs the server may do with accounts. No page leads here."""

from dataclasses import replace

from sqlalchemy import Connection

from chat_app.desk.access import OWNER
from chat_app.desk.accounts import callers, logins, members, own_account, passwords
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.store import accounts, tokens
from chat_app.store.accounts import Account, Membership
from chat_app.store.sqlite_scrubber import mark_erased
from chat_app.store.tokens import Token


async def add(
    desk: Desk,
    username: str,
    password: str | None,
    places: dict[str, Membership],
    name: str = "",
    email: str = "",
) -> Account:
    """With no password, it opens only by an invitation or an API key."""
    account = members.new_account(username, name, email)
    if password is not None:
        account = replace(account, password_hash=await passwords.hash_new(password, account.id))
    await desk.db.write(members.add_account, OWNER, account, places)
    return account


async def find(desk: Desk, username: str) -> Account:
    return await desk.db.read(members.locked, username)


async def set_password(desk: Desk, username: str, password: str) -> None:
    password_hash = await passwords.hash_new(password, (await _with_password(desk, username)).id)

    def change(connection: Connection) -> None:
        account = members.locked(connection, username)
        logins.replace_password(connection, desk, account, OWNER.id, password_hash)

    await desk.db.write(change)


async def invite(desk: Desk, username: str) -> str:
    account = await _with_password(desk, username)

    def issue(connection: Connection) -> str:
        callers.record(connection, desk, account, OWNER.id, "invited")
        return members.issue_invitation(connection, OWNER, members.locked(connection, account.id))

    return await desk.db.write(issue)


async def sign_out(desk: Desk, username: str) -> None:
    def end(connection: Connection) -> None:
        account = members.locked(connection, username)
        tokens.revoke_all(connection, account.id, "login")
        callers.record(connection, desk, account, OWNER.id, "signed_out")

    await desk.db.write(end)


async def set_disabled(desk: Desk, username: str, disabled: bool) -> None:
    def change(connection: Connection) -> None:
        account = members.locked(connection, username)
        accounts.change(connection, account.id, disabled=disabled)
        if disabled:
            tokens.revoke_all(connection, account.id, *tokens.KINDS)
            tokens.revoke_invitations_by(connection, account.id)
        callers.record(
            connection, desk, account, OWNER.id, "account_disabled" if disabled else "account_enabled"
        )

    await desk.db.write(change)


async def remove(desk: Desk, username: str) -> None:
    """Only the username stays, so that nobody can take it and inherit its conversations."""

    def erase(connection: Connection) -> None:
        account = members.locked(connection, username)
        callers.record(connection, desk, account, OWNER.id, "account_removed")
        tokens.revoke_all(connection, account.id, *tokens.KINDS)
        tokens.revoke_invitations_by(connection, account.id)
        for workspace_id in account.memberships:
            accounts.set_membership(connection, account.id, workspace_id, None)
        blank = dict.fromkeys(("email", "password_hash", "made_in", "claimed_domain", "claimed_tenant"))
        claimed = "[]" if account.single_sign_on else None
        accounts.change(
            connection, account.id, name=account.id, disabled=True, claimed_groups=claimed, **blank
        )
        mark_erased(connection)

    await desk.db.write(erase)


async def make_key(desk: Desk, username: str, label: str = "") -> str:
    account = await find(desk, username)
    if account.disabled:
        raise Refused("conflict", "accounts.disabled")
    return await desk.db.write(own_account.issue_key, desk, account, OWNER.id, label)


async def keys_of(desk: Desk, username: str) -> list[Token]:
    return await desk.db.read(tokens.of_account, "key", (await find(desk, username)).id)


async def revoke_key(desk: Desk, username: str, key_id: str) -> None:
    await desk.db.write(own_account.revoke_token, desk, await find(desk, username), OWNER.id, key_id)


async def _with_password(desk: Desk, username: str) -> Account:
    account = await find(desk, username)
    if account.single_sign_on:
        raise Refused("invalid", "accounts.has_no_password", name=account.id)
    return account
