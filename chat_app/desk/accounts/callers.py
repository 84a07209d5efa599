"""From a login or an API key to a person in a workspace."""

from dataclasses import dataclass

from sqlalchemy import Connection

from chat_app.desk.access import Member
from chat_app.desk.accounts import names
from chat_app.desk.accounts.settings import settings_of
from chat_app.desk.desk import Desk
from chat_app.store import accounts, accounts_tokens, audit
from chat_app.store.accounts import Account, Membership
from chat_app.store.accounts_tokens import Kind, Token
from chat_app.text.catalogue import t
from chat_app.workspace.definitions import ROLES


@dataclass(frozen=True)
class Caller:
    token: Token
    account: Account | None
    """None for a guest."""

    def member(self, desk: Desk, workspace_id: str) -> Member | None:
        """Who they are in that workspace, or None if it is closed to them."""
        if workspace_id not in desk.workspaces:
            return None
        settings, account = desk.workspaces[workspace_id].settings, self.account
        membership = account and membership_of(desk, account, workspace_id)
        if membership is None and not settings.guests:
            return None
        # An administrator may hold the password of an account that they made, so elsewhere it has no name.
        if account is None or (membership is None and account.made_in):
            name = t("accounts.guest", settings.language)
            guest = Member(workspace=workspace_id, id=names.GUEST + self.token.id, name=name)
            return guest if self.token.kind == "login" else None
        membership = membership or Membership()
        return Member(
            workspace=workspace_id,
            id=account.id,
            name=account.name,
            email=account.email,
            role=membership.role,
            groups=list(membership.groups),
        )


async def recognise(desk: Desk, kind: Kind, secret: str) -> Caller | None:
    def look_up(connection: Connection) -> Caller | None:
        if not (token := accounts_tokens.find(connection, kind, secret)):
            return None
        if token.account is None:
            return Caller(token, None)
        account = accounts.get(connection, token.account)
        return Caller(token, account) if account and not account.disabled else None

    return await desk.db.read(look_up) if secret else None


def membership_of(desk: Desk, account: Account, workspace_id: str) -> Membership | None:
    """A role that was given by hand wins over one that a claimed group gives. Groups add up."""
    if given := account.memberships.get(workspace_id):
        return Membership(given.role, tuple(dict.fromkeys(given.groups + (account.claimed_groups or ()))))
    return claimed_membership(desk, account, workspace_id)


def claimed_membership(desk: Desk, account: Account, workspace_id: str) -> Membership | None:
    if (claimed := account.claimed_groups) is None:
        return None
    mapping = settings_of(desk).oidc_roles.get(workspace_id, {})
    roles = [mapping[group] for group in ("*", *claimed) if group in mapping]
    return Membership(max(roles, key=ROLES.index), claimed) if roles else None


def record(
    connection: Connection, desk: Desk, account: Account, actor: str, action: str, **details: object
) -> None:
    """In the audit log of each of the account's workspaces, so that administrators see only their own."""
    possible = {*account.memberships, *settings_of(desk).oidc_roles}
    theirs: list[str | None] = [each for each in sorted(possible) if membership_of(desk, account, each)]
    for workspace in theirs or [None]:
        audit.record(connection, workspace, actor, action, account.id, **details)
