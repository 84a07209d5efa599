"""Logins, API keys, invitations and guest tokens: long random secrets, of which only digests are kept."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from time import time
from typing import Literal

from sqlalchemy import (
    Column,
    Connection,
    Double,
    Executable,
    ForeignKey,
    Table,
    Text,
    bindparam,
    delete,
    insert,
    select,
)

from chat_app.store.accounts import Account, accounts, from_rows, memberships
from chat_app.store.base import metadata, storable

Kind = Literal["login", "key", "invitation", "guest"]
KINDS: tuple[Kind, ...] = ("login", "key", "invitation")
"""Those that an account may have."""
GUEST_PREFIX = "fdg_"
"""Tells a guest token from a key, even after it has ended."""

tokens = Table(
    "account_tokens",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("kind", Text, nullable=False),
    Column("account", Text, ForeignKey("accounts.id", ondelete="CASCADE"), index=True),
    Column("label", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double, index=True),
)
_WITHOUT_DIGEST = [column for column in tokens.columns if column.name != "digest"]
_IS_UNEXPIRED = tokens.c.expires_at.is_(None) | (tokens.c.expires_at > bindparam("now"))
_UNEXPIRED = (
    select(*_WITHOUT_DIGEST)
    .where(tokens.c.kind == bindparam("kind"), _IS_UNEXPIRED)
    .order_by(tokens.c.created_at)
)
_BY_DIGEST = _UNEXPIRED.where(tokens.c.digest == bindparam("digest"))
_BY_ACCOUNT = _UNEXPIRED.where(tokens.c.account == bindparam("account"))
_WITH_ACCOUNTS = (
    select(tokens.c.digest, *_WITHOUT_DIGEST, accounts, memberships)
    .select_from(tokens.outerjoin(accounts).outerjoin(memberships))
    .where(tokens.c.digest.in_(bindparam("digests", expanding=True)), _IS_UNEXPIRED)
)


@dataclass(frozen=True)
class Token:
    id: str
    """Safe to show: it identifies the token but grants no access."""
    kind: Kind
    account: str | None
    """None for a guest."""
    label: str
    """A key's purpose, a login's address, an invitation's administrator, or a guest token's workspace."""
    created_at: float
    expires_at: float | None


def issue(
    connection: Connection, kind: Kind, account: str | None, seconds: float | None, label: str = ""
) -> tuple[Token, str]:
    """Creates a token and returns it with its secret, which cannot be recovered later."""
    now = time()
    token = Token(secrets.token_hex(8), kind, account, storable(label), now, seconds and now + seconds)
    secret = (GUEST_PREFIX if kind == "guest" else "fd_") + f"{token.id}_{secrets.token_hex(32)}"
    connection.execute(delete(tokens).where(tokens.c.expires_at < now))
    connection.execute(insert(tokens), vars(token) | {"digest": digest(secret)})
    return token, secret


def find(connection: Connection, kind: Kind, secret: str) -> Token | None:
    return next(iter(_unexpired(connection, _BY_DIGEST, kind=kind, digest=digest(secret))), None)


def with_accounts(connection: Connection, digests: Sequence[str]) -> dict[str, tuple[Token, Account | None]]:
    """By digest, each unexpired token of any kind, and its account unless it is a guest's."""
    rows = connection.execute(_WITH_ACCOUNTS, {"digests": digests, "now": time()}).all()
    account_starts = len(tokens.columns)
    owners = from_rows(row[account_starts:] for row in rows if row.account)
    return {row.digest: (Token(*row[1:account_starts]), owners.get(row.account)) for row in rows}


def of_account(connection: Connection, kind: Kind, account: str) -> list[Token]:
    return _unexpired(connection, _BY_ACCOUNT, kind=kind, account=account)


def revoke(connection: Connection, account: str | None, token_id: str) -> bool:
    """False if there was no such token."""
    return connection.execute(delete(tokens).filter_by(account=account, id=storable(token_id))).rowcount > 0


def revoke_all(connection: Connection, account: str, *kinds: Kind, but: str = "") -> None:
    theirs = delete(tokens).where(tokens.c.account == account, tokens.c.id != but)
    connection.execute(theirs.where(tokens.c.kind.in_(kinds)))


def revoke_invitations_by(connection: Connection, inviter: str, workspace: str | None = None) -> None:
    """Revokes the invitations that `inviter` made in one workspace, or in all."""
    theirs = delete(tokens).filter_by(kind="invitation", label=inviter)
    made_there = tokens.c.account.in_(select(accounts.c.id).filter_by(made_in=workspace))
    connection.execute(theirs.where(made_there) if workspace else theirs)


def digest(secret: str) -> str:
    """A fast hash is enough, since nobody can guess 256 random bits."""
    return sha256(secret.encode(errors="replace")).hexdigest()


def _unexpired(connection: Connection, query: Executable, **parameters: str) -> list[Token]:
    return [Token(**row) for row in connection.execute(query, {"now": time(), **parameters}).mappings()]
