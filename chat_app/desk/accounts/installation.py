"""Account management for whoever runs the server (`frontdesk users`). No web page calls it."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from chat_app.desk.access import require_owner
from chat_app.desk.accounts import members, passwords
from chat_app.desk.accounts.callers import Callers
from chat_app.desk.accounts.logins import Logins
from chat_app.desk.accounts.own_account import OwnAccount
from chat_app.desk.errors import Refused
from chat_app.store import accounts, tokens
from chat_app.store.accounts import Account, Membership
from chat_app.store.database import Database
from chat_app.store.sqlite_scrubber import mark_erased
from chat_app.store.tokens import Token
from chat_app.workspace.definitions import Person


@dataclass
class Installation:
    _db: Database
    _callers: Callers
    _logins: Logins
    _own_account: OwnAccount

    async def add(
        self,
        person: Person,
        username: str,
        password: str | None,
        places: dict[str, Membership],
        name: str = "",
        email: str = "",
    ) -> Account:
        """With no password, the account is usable only through an invitation or an API key."""
        require_owner(person)
        account = members.new_account(username, name, email)
        if password is not None:
            account = replace(account, password_hash=await passwords.hash_new(password, account.id))
        await self._db.write(members.add_account, person, account, places)
        return account

    async def everyone(self, person: Person) -> list[Account]:
        require_owner(person)
        return await self._db.read(accounts.list_all)

    async def find(self, person: Person, username: str) -> Account:
        require_owner(person)
        return await self._db.read(members.locked, username)

    async def set_password(self, person: Person, username: str, password: str) -> None:
        password_hash = await passwords.hash_new(password, (await self._with_password(person, username)).id)

        def change(connection: Connection) -> None:
            account = members.locked(connection, username)
            self._logins.replace_password(connection, account, person.id, password_hash)

        await self._db.write(change)

    async def invite(self, person: Person, username: str) -> str:
        account = await self._with_password(person, username)

        def issue(connection: Connection) -> str:
            self._callers.record(connection, account, person.id, "invited")
            return members.issue_invitation(connection, person, members.locked(connection, account.id))

        return await self._db.write(issue)

    async def sign_out(self, person: Person, username: str) -> None:
        require_owner(person)

        def end(connection: Connection) -> None:
            account = members.locked(connection, username)
            tokens.revoke_all(connection, account.id, "login")
            self._callers.record(connection, account, person.id, "signed_out")

        await self._db.write(end)

    async def set_disabled(self, person: Person, username: str, disabled: bool) -> None:
        require_owner(person)

        def change(connection: Connection) -> None:
            account = members.locked(connection, username)
            accounts.change(connection, account.id, disabled=disabled)
            if disabled:
                tokens.revoke_all(connection, account.id, *tokens.KINDS)
                tokens.revoke_invitations_by(connection, account.id)
            self._callers.record(
                connection, account, person.id, "account_disabled" if disabled else "account_enabled"
            )

        await self._db.write(change)

    async def remove(self, person: Person, username: str) -> None:
        """Only the username stays, so that nobody can take it and inherit its conversations."""
        require_owner(person)

        def erase(connection: Connection) -> None:
            account = members.locked(connection, username)
            self._callers.record(connection, account, person.id, "account_removed")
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

        await self._db.write(erase)

    async def make_key(self, person: Person, username: str, label: str = "") -> str:
        account = await self.find(person, username)
        if account.disabled:
            raise Refused("conflict", "accounts.disabled")
        return await self._db.write(self._own_account.issue_key, account, person.id, label)

    async def keys_of(self, person: Person, username: str) -> list[Token]:
        return await self._db.read(tokens.of_account, "key", (await self.find(person, username)).id)

    async def revoke_key(self, person: Person, username: str, key_id: str) -> None:
        await self._db.write(
            self._own_account.revoke_token, await self.find(person, username), person.id, key_id
        )

    async def _with_password(self, person: Person, username: str) -> Account:
        account = await self.find(person, username)
        if account.single_sign_on:
            raise Refused("invalid", "accounts.has_no_password", name=account.id)
        return account
