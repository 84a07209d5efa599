"""A workspace's members, as its administrator manages them.

Administrators set roles and groups in their own workspace. They manage the account itself (its password link
and logins) only if it was made in their workspace and has never joined another.
"""

from dataclasses import dataclass

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from chat_app.desk.access import OWNER, require_owner, require_role
from chat_app.desk.accounts import names
from chat_app.desk.accounts.callers import Callers
from chat_app.desk.errors import Refused
from chat_app.store import accounts, audit, tokens
from chat_app.store.accounts import Account, Membership
from chat_app.store.database import Database
from chat_app.workspace.definitions import ROLES, Person

INVITATION_DAYS = 3


@dataclass(frozen=True)
class Listed:
    """What an administrator learns of an account: nothing of its other workspaces."""

    id: str
    name: str
    email: str | None
    membership: Membership
    given: Membership | None
    """The assigned role and groups. None if they are a member only through SSO claims."""
    claim_admits: bool
    single_sign_on: bool
    disabled: bool
    invited: bool
    manageable: bool


@dataclass
class Members:
    _db: Database
    _callers: Callers

    async def list_in(self, admin: Person, workspace_id: str) -> list[Listed]:
        require_role(admin, workspace_id, "admin")
        return [
            Listed(
                account.id,
                account.name,
                account.email,
                effective,
                account.memberships.get(workspace_id),
                self._callers.claimed_membership(account, workspace_id) is not None,
                account.single_sign_on,
                account.disabled,
                invited=not (account.password_hash or account.single_sign_on),
                manageable=_is_managed_by(account, workspace_id),
            )
            for account in await self._db.read(accounts.candidates, workspace_id)
            if (effective := self._callers.membership_of(account, workspace_id))
        ]

    async def invite(
        self, admin: Person, workspace_id: str, username: str, name: str, email: str, given: Membership
    ) -> str:
        """Makes an account, and gives the secret with which its owner chooses a password."""
        require_role(admin, workspace_id, "admin")
        account = new_account(username, name, email, made_in=workspace_id)

        def make(connection: Connection) -> str:
            add_account(connection, admin, account, {workspace_id: given})
            return issue_invitation(connection, admin, account)

        return await self._db.write(make)

    async def add(self, admin: Person, workspace_id: str, username: str, given: Membership) -> None:
        """Refuses someone who is already a member, by an assigned role or through SSO claims."""
        require_role(admin, workspace_id, "admin")

        def add(connection: Connection) -> None:
            account = _locked_for(connection, admin, workspace_id, username)
            if self._callers.membership_of(account, workspace_id):
                raise Refused("conflict", "accounts.already_member", name=account.id)
            _set(connection, admin, account, workspace_id, given)

        await self._db.write(add)

    async def grant(
        self, person: Person, workspace_id: str, username: str, role: str | None, groups: list[str] | None
    ) -> Membership:
        """For whoever runs the server. What is None stays as it is."""
        require_owner(person)

        def change(connection: Connection) -> Membership:
            account = locked(connection, username)
            before = account.memberships.get(workspace_id)
            # A default role would demote them, or remain after the provider removes theirs. Without the
            # server's role map, a command cannot tell whether the provider gives them a role.
            may_have_one = (
                self._callers.claimed_membership(account, workspace_id)
                or not self._callers.settings.oidc_roles
            )
            if role is None and before is None and account.single_sign_on and may_have_one:
                raise Refused("invalid", "accounts.role_needed", name=account.id)
            before = before or Membership()
            asked = membership(before.role if role is None else role, groups or [])
            given = Membership(asked.role, before.groups if groups is None else asked.groups)
            _set(connection, person, account, workspace_id, given)
            return given

        return await self._db.write(change)

    async def set_membership(
        self, admin: Person, workspace_id: str, username: str, given: Membership | None, *, add: bool = True
    ) -> None:
        """Changes, removes (None) or, if `add`, creates a membership, from their next request on."""
        require_role(admin, workspace_id, "admin")

        def change(connection: Connection) -> None:
            administrators = accounts.lock_administrators(connection, workspace_id)
            account = _locked_for(connection, admin, workspace_id, username)
            if given and not add and not self._callers.membership_of(account, workspace_id):
                raise Refused("conflict", "accounts.no_longer_member", name=account.id)
            if admin is not OWNER and administrators == [account.id] and (not given or given.role != "admin"):
                raise Refused("conflict", "accounts.last_administrator", name=account.name)
            _set(connection, admin, account, workspace_id, given)

        await self._db.write(change)

    async def invite_again(self, admin: Person, workspace_id: str, username: str) -> str:
        """For a forgotten password. The old one works until the link is used."""
        require_role(admin, workspace_id, "admin")

        def renew(connection: Connection) -> str:
            account = _lock_managed(connection, workspace_id, username)
            self._callers.record(connection, account, admin.id, "invited")
            return issue_invitation(connection, admin, account)

        return await self._db.write(renew)

    async def revoke_access(self, admin: Person, workspace_id: str, username: str) -> None:
        require_role(admin, workspace_id, "admin")

        def revoke(connection: Connection) -> None:
            account = _lock_managed(connection, workspace_id, username)
            tokens.revoke_all(connection, account.id, *tokens.KINDS)
            tokens.revoke_invitations_by(connection, account.id)
            self._callers.record(connection, account, admin.id, "access_revoked")

        await self._db.write(revoke)


def membership(role: str, groups: list[str]) -> Membership:
    for known in ROLES:
        if known == names.username(role):
            return Membership(known, names.groups(groups))
    raise Refused("invalid", "accounts.bad_role", role=role[: names.LONGEST], roles=", ".join(ROLES))


def new_account(username: str, name: str, email: str, made_in: str | None = None) -> Account:
    account_id = names.new_username(username)
    return Account(account_id, names.label(name) or account_id, names.email(email), made_in=made_in)


def add_account(connection: Connection, by: Person, account: Account, places: dict[str, Membership]) -> None:
    try:
        accounts.add(connection, account)
    except IntegrityError:
        raise Refused("conflict", "accounts.taken", name=account.id) from None
    for workspace_id, given in places.items():
        audit.record(connection, workspace_id, by.id, "account_made", account.id)
        _set(connection, by, account, workspace_id, given)


def issue_invitation(connection: Connection, by: Person, account: Account) -> str:
    if account.disabled:
        raise Refused("conflict", "accounts.disabled")
    tokens.revoke_all(connection, account.id, "invitation")
    inviter = "" if by is OWNER else by.id
    return tokens.issue(connection, "invitation", account.id, INVITATION_DAYS * 24 * 3600, inviter)[1]


def locked(connection: Connection, username: str) -> Account:
    if not (account := accounts.lock(connection, names.username(username))):
        raise Refused("not_found", "accounts.no_account", name=names.username(username)[: names.LONGEST])
    return account


def _locked_for(connection: Connection, admin: Person, workspace_id: str, username: str) -> Account:
    account = locked(connection, username)
    if admin is not OWNER and account.made_in not in (None, workspace_id):
        raise Refused("forbidden", "accounts.made_elsewhere", name=account.id)
    return account


def _set(
    connection: Connection, by: Person, account: Account, workspace_id: str, given: Membership | None
) -> None:
    before = account.memberships.get(workspace_id)
    if given == before:
        return
    accounts.set_membership(connection, account.id, workspace_id, given)
    if before is None and account.made_in not in (None, workspace_id):
        # Its first admin can no longer manage it, and any invitation link that they hold is revoked.
        accounts.change(connection, account.id, made_in=None)
        tokens.revoke_all(connection, account.id, "invitation")
    if given is None:
        tokens.revoke_all(connection, account.id, "invitation")
    if before and before.role == "admin" and not (given and given.role == "admin"):
        tokens.revoke_invitations_by(connection, account.id, workspace_id)
    details = {"role": given and given.role, "groups": given and given.groups, "was": before and before.role}
    audit.record(connection, workspace_id, by.id, "role_changed", account.id, **details)


def _is_managed_by(account: Account, workspace_id: str) -> bool:
    return account.made_in == workspace_id and workspace_id in account.memberships


def _lock_managed(connection: Connection, workspace_id: str, username: str) -> Account:
    account = accounts.lock(connection, names.username(username))
    if not (account and _is_managed_by(account, workspace_id)):
        raise Refused("forbidden", "accounts.not_yours_to_manage")
    return account
