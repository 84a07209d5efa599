"""What people do with their own account: its password, its logins and its API keys."""

from dataclasses import dataclass

from sqlalchemy import Connection

from chat_app.desk.accounts import names, passwords, throttle
from chat_app.desk.accounts.callers import Caller, Callers
from chat_app.desk.accounts.logins import Logins
from chat_app.desk.errors import Refused
from chat_app.store import accounts, tokens
from chat_app.store.accounts import Account
from chat_app.store.database import Database
from chat_app.store.tokens import Kind, Token

MOST_KEYS = 20


@dataclass
class OwnAccount:
    _db: Database
    _callers: Callers
    _logins: Logins

    async def change_password(self, caller: Caller, current: str, new: str, address: str) -> None:
        """Their other logins and their API keys end."""
        account = account_of(caller)
        if account.single_sign_on:
            raise Refused("invalid", "accounts.has_no_password", name=account.id)
        await self._db.write(throttle.count_guess, account.id, address)
        if not await passwords.matches(account.password_hash, current):
            raise Refused("invalid", "accounts.wrong_current_password")
        await self._db.write(throttle.was_right, account.id, address)
        password_hash = await passwords.hash_new(new, account.id)

        def change(connection: Connection) -> None:
            _require_live_login(connection, caller)
            self._logins.replace_password(connection, account, account.id, password_hash, caller.token.id)

        await self._db.write(change)

    async def tokens_of(self, caller: Caller, kind: Kind) -> list[Token]:
        return await self._db.read(tokens.of_account, kind, account_of(caller).id)

    async def make_key(self, caller: Caller, label: str) -> str:
        account = account_of(caller)
        # A key would keep working after the provider has removed this person.
        if account.single_sign_on:
            raise Refused("forbidden", "accounts.no_keys_for_sso")

        def make(connection: Connection) -> str:
            _require_live_login(connection, caller)
            return self.issue_key(connection, account, account.id, label)

        return await self._db.write(make)

    async def revoke(self, caller: Caller, token_id: str) -> None:
        account = account_of(caller)
        await self._db.write(self.revoke_token, account, account.id, token_id)

    def issue_key(self, connection: Connection, account: Account, actor: str, label: str) -> str:
        if len(tokens.of_account(connection, "key", account.id)) >= MOST_KEYS:
            raise Refused("conflict", "accounts.too_many_keys", limit=MOST_KEYS)
        token, secret = tokens.issue(connection, "key", account.id, None, names.label(label))
        self._callers.record(connection, account, actor, "key_made", token=token.id)
        return secret

    def revoke_token(self, connection: Connection, account: Account, actor: str, token_id: str) -> None:
        if not tokens.revoke(connection, account.id, token_id):
            raise Refused("not_found", "accounts.no_token")
        self._callers.record(connection, account, actor, "access_revoked", token=token_id)


def account_of(caller: Caller) -> Account:
    """An API key cannot make more keys, or change a password."""
    if caller.account is None or caller.token.kind != "login":
        raise Refused("forbidden", "accounts.needs_account")
    return caller.account


def _require_live_login(connection: Connection, caller: Caller) -> None:
    """Refuses if the login was revoked while this request was running."""
    account_id = account_of(caller).id
    accounts.lock(connection, account_id)
    if caller.token not in tokens.of_account(connection, "login", account_id):
        raise Refused("forbidden", "accounts.needs_account")
