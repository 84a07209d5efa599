"""Authentication: turns a login or an API key into a person in a workspace."""

from dataclasses import dataclass, replace
from functools import cached_property

from sqlalchemy import Connection

from chat_app.desk.access import Member
from chat_app.desk.accounts import entra, names, role_map
from chat_app.desk.accounts.settings import SignInSettings
from chat_app.desk.shared_reads import SharedReads
from chat_app.desk.workspaces.definitions import Definitions
from chat_app.store import accounts, audit, tokens
from chat_app.store.accounts import Account, Membership
from chat_app.store.database import Database
from chat_app.store.tokens import Kind, Token
from chat_app.text.catalogue import t


@dataclass(frozen=True)
class Caller:
    token: Token
    account: Account | None
    """None for a guest."""


@dataclass
class Callers:
    _db: Database
    _definitions: Definitions

    @cached_property
    def settings(self) -> SignInSettings:
        """Read on first use, so that a bad sign-in variable does not stop unrelated commands."""
        return SignInSettings()

    def member(self, caller: Caller, workspace_id: str) -> Member | None:
        """Who they are in that workspace, or None if it is closed to them."""
        if workspace_id not in self._definitions.workspaces:
            return None
        settings, account = self._definitions.workspaces[workspace_id].settings, caller.account
        membership = account and self.membership_of(account, workspace_id)
        if membership is None and not settings.guests:
            return None
        # The admin who made an account may know its password, so elsewhere it is an anonymous guest.
        if account is None or (membership is None and account.made_in):
            name = t("accounts.guest", settings.language)
            guest = Member(workspace=workspace_id, id=names.GUEST + caller.token.id, name=name, guest=True)
            return guest if caller.token.kind == "login" else None
        has_no_role = membership is None
        membership = membership or Membership()
        return Member(
            workspace=workspace_id,
            id=account.id,
            name=account.name,
            email=account.email,
            role=membership.role,
            groups=list(membership.groups),
            guest=has_no_role,
        )

    @cached_property
    def _tokens(self) -> SharedReads[str, tuple[Token, Account | None]]:
        return SharedReads(self._db, tokens.with_accounts)

    async def authenticate(self, kind: Kind, secret: str) -> Caller | None:
        if not (found := secret and await self._tokens.get(tokens.digest(secret))):
            return None
        token, account = found
        if token.kind != kind or (token.account is not None and (account is None or account.disabled)):
            return None
        is_invited = kind == "invitation" and token.label
        if account and is_invited and not await self._db.read(self._may_invite, token.label, account):
            return None
        return Caller(token, account)

    def membership_of(self, account: Account, workspace_id: str) -> Membership | None:
        """An assigned role wins over one from the SSO provider's claims. Groups from both are combined."""
        if given := account.memberships.get(workspace_id):
            claimed = self._believed_groups(account, workspace_id)
            return Membership(given.role, names.distinct_groups(given.groups + claimed))
        return self.claimed_membership(account, workspace_id)

    def claimed_membership(self, account: Account, workspace_id: str) -> Membership | None:
        if account.claimed_groups is None:
            return None
        settings, claimed = self.settings, self._believed_groups(account, workspace_id)
        account = replace(account, claimed_groups=claimed)
        issuer_host = settings.oidc_issuer.host if settings.oidc_issuer else None
        role = role_map.role_of(settings.oidc_roles.get(workspace_id, {}), account, issuer_host)
        return Membership(role, claimed) if role else None

    def _believed_groups(self, account: Account, workspace_id: str) -> tuple[str, ...]:
        """Where one issuer serves many tenants, anyone can open one and name its groups."""
        is_shared = entra.issuer_template(str(self.settings.oidc_issuer).rstrip("/"))
        is_named = f"tenant:{account.claimed_tenant}".lower() in self.settings.oidc_roles.get(
            workspace_id, {}
        )
        return () if is_shared and not is_named else account.claimed_groups or ()

    def record(
        self, connection: Connection, account: Account, actor: str, action: str, **details: object
    ) -> None:
        """Writes to the audit log of each of the account's workspaces, since admins see only their own."""
        possible = {*account.memberships, *self.settings.oidc_roles}
        theirs: list[str | None] = [each for each in sorted(possible) if self.membership_of(account, each)]
        for workspace in theirs or [None]:
            audit.record(connection, workspace, actor, action, account.id, **details)

    def _may_invite(self, connection: Connection, inviter_id: str, invited: Account) -> bool:
        """Checked when the link is used, since an SSO provider can remove a role without telling us."""
        inviter = accounts.get(connection, inviter_id)
        if inviter is None or inviter.disabled or invited.made_in is None:
            return False
        membership = self.membership_of(inviter, invited.made_in)
        return membership is not None and membership.role == "admin"
