"""Signing in by password, invitation or SSO, or as a guest. Each returns the new login's secret."""

from dataclasses import dataclass

from sqlalchemy import Connection

from chat_app.desk.accounts import names, passwords, throttle
from chat_app.desk.accounts.callers import Caller, Callers
from chat_app.desk.errors import Refused
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.store import accounts, tokens
from chat_app.store.accounts import Account
from chat_app.store.database import Database

_HOUR = 3600


@dataclass
class Logins:
    _db: Database
    _definitions: Definitions
    _callers: Callers

    async def require_any_account(self) -> None:
        """Refuses if nobody at all could sign in."""
        settings = self._callers.settings
        provider_admits = bool(settings.oidc_issuer and settings.oidc_roles)
        if not (provider_admits or await self._db.read(accounts.any_enabled)):
            raise Refused("invalid", "accounts.none_yet")

    async def with_password(self, typed_name: str, password: str, address: str) -> str:
        username = names.username(typed_name)
        await self._db.write(throttle.count_guess, username, address)
        known = await self._db.read(accounts.get, username)
        is_right = await passwords.matches(known.password_hash if known else None, password)

        def sign_in(connection: Connection) -> str | None:
            if not (known and (account := accounts.lock(connection, username))):
                return None
            if not is_right or account.disabled or account.password_hash != known.password_hash:
                self._callers.record(connection, account, account.id, "sign_in_failed", address=address)
                return None
            throttle.was_right(connection, username, address)
            return self._log_in(connection, account, "password", address)

        if not (secret := await self._db.write(sign_in)):
            raise Refused("invalid", "accounts.wrong_password")
        return secret

    async def invited(self, invitation: str) -> Caller:
        if not (caller := await self._callers.authenticate("invitation", invitation)):
            raise Refused("not_found", "accounts.stale_invitation")
        return caller

    async def with_invitation(self, invitation: str, password: str, address: str) -> str:
        token = (await self.invited(invitation)).token
        password_hash = await passwords.hash_new(password, token.account or "")

        def accept(connection: Connection) -> str:
            account = accounts.lock(connection, token.account or "")
            if not (account and tokens.revoke(connection, account.id, token.id)):
                raise Refused("not_found", "accounts.stale_invitation")
            self.replace_password(connection, account, account.id, password_hash)
            return self._log_in(connection, account, "invitation", address)

        return await self._db.write(accept)

    async def with_provider(
        self,
        issuer: str,
        subject: str,
        name: str,
        email: str | None,
        groups: list[str],
        address: str,
        *,
        domain: str = "",
        tenant: str = "",
    ) -> str:
        """The account is identified by issuer and subject alone, since a name or an email can be forged."""
        account_id = names.SINGLE_SIGN_ON + tokens.digest(f"{issuer} {subject}")[:24]
        claimed = Account(
            account_id,
            names.tidy(name)[: names.LONGEST] or account_id,
            email and names.tidy(email),
            claimed_groups=names.distinct_groups(sorted(groups)),
            claimed_domain=names.tidy(domain) or None,
            claimed_tenant=names.tidy(tenant) or None,
        )

        def sign_in(connection: Connection) -> str:
            before = accounts.lock(connection, account_id)
            if before and before.disabled:
                raise Refused("forbidden", "accounts.disabled")
            accounts.add_or_refresh(connection, claimed)
            account = accounts.get(connection, account_id) or claimed
            if before and before.claimed_groups != account.claimed_groups:
                self._callers.record(connection, before, account_id, "groups_claimed", groups=groups)
            return self._log_in(connection, account, "sso", address)

        return await self._db.write(sign_in)

    async def as_guest(self, address: str) -> str:
        if not any(workspace.settings.guests for workspace in self._definitions.workspaces.values()):
            raise Refused("forbidden", "accounts.no_guests")

        def sign_in(connection: Connection) -> str:
            throttle.count_guest(connection, address)
            return tokens.issue(connection, "login", None, self._callers.settings.login_hours * _HOUR)[1]

        return await self._db.write(sign_in)

    async def sign_out(self, caller: Caller) -> None:
        def end(connection: Connection) -> None:
            if tokens.revoke(connection, caller.token.account, caller.token.id) and caller.account:
                self._callers.record(connection, caller.account, caller.account.id, "signed_out")

        await self._db.write(end)

    def replace_password(
        self, connection: Connection, account: Account, actor: str, password_hash: str, keep_login: str = ""
    ) -> None:
        """Also revokes the account's logins, invitations and API keys."""
        accounts.change(connection, account.id, password_hash=password_hash)
        tokens.revoke_all(connection, account.id, *tokens.KINDS, but=keep_login)
        throttle.unlock(connection, account.id)
        self._callers.record(connection, account, actor, "password_changed")

    def _log_in(self, connection: Connection, account: Account, method: str, address: str) -> str:
        settings = self._callers.settings
        hours = settings.oidc_login_hours if account.single_sign_on else settings.login_hours
        self._callers.record(connection, account, account.id, "signed_in", method=method, address=address)
        return tokens.issue(connection, "login", account.id, hours * _HOUR, address)[1]
