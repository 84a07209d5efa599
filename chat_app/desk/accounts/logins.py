"""The ways in: a password, an invitation, a provider's word, or as a guest. Each gives a login's secret."""

from sqlalchemy import Connection

from chat_app.desk.accounts import callers, names, passwords, throttle
from chat_app.desk.accounts.callers import Caller
from chat_app.desk.accounts.settings import settings_of
from chat_app.desk.desk import Desk
from chat_app.desk.errors import Refused
from chat_app.store import accounts, tokens
from chat_app.store.accounts import Account

_HOUR = 3600


async def with_password(desk: Desk, typed_name: str, password: str, address: str) -> str:
    username = names.username(typed_name)
    await desk.db.write(throttle.count_guess, username, address)
    known = await desk.db.read(accounts.get, username)
    is_right = await passwords.matches(known.password_hash if known else None, password)

    def let_in(connection: Connection) -> str | None:
        if not (known and (account := accounts.lock(connection, username))):
            return None
        if not is_right or account.disabled or account.password_hash != known.password_hash:
            callers.record(connection, desk, account, account.id, "sign_in_failed", address=address)
            return None
        throttle.was_right(connection, username, address)
        return _log_in(connection, desk, account, "password", address)

    if not (secret := await desk.db.write(let_in)):
        raise Refused("invalid", "accounts.wrong_password")
    return secret


async def invited(desk: Desk, invitation: str) -> Caller:
    if not (caller := await callers.recognise(desk, "invitation", invitation)):
        raise Refused("not_found", "accounts.stale_invitation")
    return caller


async def with_invitation(desk: Desk, invitation: str, password: str, address: str) -> str:
    token = (await invited(desk, invitation)).token
    password_hash = await passwords.hash_new(password, token.account or "")

    def accept(connection: Connection) -> str:
        account = accounts.lock(connection, token.account or "")
        if not (account and tokens.revoke(connection, account.id, token.id)):
            raise Refused("not_found", "accounts.stale_invitation")
        replace_password(connection, desk, account, account.id, password_hash)
        return _log_in(connection, desk, account, "invitation", address)

    return await desk.db.write(accept)


async def with_provider(
    desk: Desk,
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
    """The account is named by the issuer and the subject alone: a name or an address proves nothing."""
    account_id = names.SINGLE_SIGN_ON + tokens.digest(f"{issuer} {subject}")[:24]
    claimed = Account(
        account_id,
        names.tidy(name)[: names.LONGEST] or account_id,
        email and names.tidy(email),
        claimed_groups=names.distinct_groups(sorted(groups)),
        claimed_domain=names.tidy(domain) or None,
        claimed_tenant=names.tidy(tenant) or None,
    )

    def let_in(connection: Connection) -> str:
        before = accounts.lock(connection, account_id)
        if before and before.disabled:
            raise Refused("forbidden", "accounts.disabled")
        accounts.add_or_refresh(connection, claimed)
        account = accounts.get(connection, account_id) or claimed
        if before and before.claimed_groups != account.claimed_groups:
            callers.record(connection, desk, before, account_id, "groups_claimed", groups=groups)
        return _log_in(connection, desk, account, "sso", address)

    return await desk.db.write(let_in)


async def as_guest(desk: Desk, address: str) -> str:
    if not any(workspace.settings.guests for workspace in desk.workspaces.values()):
        raise Refused("forbidden", "accounts.no_guests")

    def let_in(connection: Connection) -> str:
        throttle.count_guest(connection, address)
        return tokens.issue(connection, "login", None, settings_of(desk).login_hours * _HOUR)[1]

    return await desk.db.write(let_in)


async def sign_out(desk: Desk, caller: Caller) -> None:
    def end(connection: Connection) -> None:
        if tokens.revoke(connection, caller.token.account, caller.token.id) and caller.account:
            callers.record(connection, desk, caller.account, caller.account.id, "signed_out")

    await desk.db.write(end)


def replace_password(
    connection: Connection, desk: Desk, account: Account, actor: str, password_hash: str, keep_login: str = ""
) -> None:
    """Whatever was opened with the old one closes, API keys too."""
    accounts.change(connection, account.id, password_hash=password_hash)
    tokens.revoke_all(connection, account.id, *tokens.KINDS, but=keep_login)
    throttle.unlock(connection, account.id)
    callers.record(connection, desk, account, actor, "password_changed")


def _log_in(connection: Connection, desk: Desk, account: Account, method: str, address: str) -> str:
    settings = settings_of(desk)
    hours = settings.oidc_login_hours if account.single_sign_on else settings.login_hours
    callers.record(connection, desk, account, account.id, "signed_in", method=method, address=address)
    return tokens.issue(connection, "login", account.id, hours * _HOUR, address)[1]
