"""Accounts, and their role and groups in each workspace."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from time import time
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Connection,
    Double,
    Executable,
    ForeignKey,
    Select,
    Table,
    Text,
    bindparam,
    delete,
    insert,
    select,
    update,
)

from chat_app.store.base import metadata, storable, upsert
from chat_app.workspace.definitions import Role

accounts = Table(
    "accounts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("email", Text),
    Column("password_hash", Text),
    Column("claimed_groups", Text),
    Column("made_in", Text),
    Column("disabled", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("claimed_domain", Text),
    Column("claimed_tenant", Text),
)
memberships = Table(
    "memberships",
    metadata,
    Column("account", Text, ForeignKey("accounts.id", ondelete="CASCADE"), primary_key=True),
    Column("workspace", Text, primary_key=True, index=True),
    Column("role", Text, nullable=False),
    Column("groups", Text, nullable=False),
)
_COLUMN_NAMES = accounts.columns.keys()
_ALL = select(accounts, memberships).select_from(accounts.outerjoin(memberships)).order_by(accounts.c.id)
_BY_ID = _ALL.where(accounts.c.id == bindparam("id"))


@dataclass(frozen=True)
class Membership:
    role: Role = "user"
    groups: tuple[str, ...] = ()


@dataclass(frozen=True)
class Account:
    id: str
    """The sign-in name, and `ctx.user.id`. Never reused for another person."""
    name: str
    email: str | None = None
    password_hash: str | None = field(default=None, repr=False)
    claimed_groups: tuple[str, ...] | None = None
    """The identity provider's claim at the last single sign-on. None for a password account."""
    claimed_domain: str | None = None
    claimed_tenant: str | None = None
    made_in: str | None = None
    """The workspace whose administrator created the account, and so may know its password."""
    disabled: bool = False
    created_at: float = field(default_factory=time)
    memberships: dict[str, Membership] = field(default_factory=dict)

    @property
    def single_sign_on(self) -> bool:
        return self.claimed_groups is not None


def add(connection: Connection, account: Account) -> None:
    """Raises IntegrityError if the id is taken."""
    connection.execute(insert(accounts), _row(account))


def add_or_refresh(connection: Connection, account: Account) -> None:
    """Adds a single sign-on account, or updates an existing one from the provider's claims."""
    row = _row(account)
    upsert(connection, accounts, [row], keep=True)
    claimed = ("name", "email", "claimed_groups", "claimed_domain", "claimed_tenant")
    change(connection, account.id, **{name: row[name] for name in claimed})


def change(connection: Connection, account_id: str, **values: object) -> None:
    connection.execute(update(accounts).where(accounts.c.id == account_id).values(values))


def get(connection: Connection, account_id: str) -> Account | None:
    return next(iter(_load(connection, _BY_ID, id=storable(account_id))), None)


def lock(connection: Connection, account_id: str) -> Account | None:
    """Locks the account's password, logins and memberships until the transaction ends."""
    connection.execute(select(accounts.c.id).where(accounts.c.id == storable(account_id)).with_for_update())
    return get(connection, account_id)


def list_all(connection: Connection) -> list[Account]:
    return _load(connection, _ALL)


def candidates(connection: Connection, workspace: str) -> list[Account]:
    """The workspace's members, and every single sign-on account, whose claims may grant access."""
    members = select(memberships.c.account).where(memberships.c.workspace == workspace)
    return _load(connection, _ALL.where(accounts.c.id.in_(members) | accounts.c.claimed_groups.is_not(None)))


def names_among(connection: Connection, ids: Select[Any]) -> dict[str, str]:
    rows = connection.execute(select(accounts.c.id, accounts.c.name).where(accounts.c.id.in_(ids)))
    return {row.id: row.name for row in rows if row.name}


def any_enabled(connection: Connection) -> bool:
    return connection.scalar(select(accounts.c.id).where(~accounts.c.disabled).limit(1)) is not None


def lock_administrators(connection: Connection, workspace: str) -> list[str]:
    theirs = (memberships.c.workspace == workspace) & (memberships.c.role == "admin")
    query = select(memberships.c.account).where(theirs).order_by(memberships.c.account)
    return list(connection.scalars(query.with_for_update()))


def set_membership(
    connection: Connection, account_id: str, workspace: str, membership: Membership | None
) -> None:
    key = {"account": account_id, "workspace": workspace}
    if membership is None:
        connection.execute(delete(memberships).filter_by(**key))
    else:
        upsert(
            connection,
            memberships,
            [key | {"role": membership.role, "groups": json.dumps(membership.groups)}],
        )


def _row(account: Account) -> dict[str, Any]:
    row = {column.name: getattr(account, column.name) for column in accounts.columns}
    return row | {"claimed_groups": json.dumps(account.claimed_groups) if account.single_sign_on else None}


def _load(connection: Connection, query: Executable, **parameters: str) -> list[Account]:
    return list(from_rows(connection.execute(query, parameters)).values())


def from_rows(rows: Iterable[Sequence[Any]]) -> dict[str, Account]:
    """By id. Each row holds the columns of `accounts`, and then those of one membership or of none."""
    found: dict[str, Account] = {}
    for *columns, _, workspace, role, groups in rows:
        if not (account := found.get(columns[0])):
            values = dict(zip(_COLUMN_NAMES, columns, strict=True))
            claimed = values["claimed_groups"] and tuple(json.loads(values["claimed_groups"]))
            values["claimed_groups"] = claimed
            account = found[columns[0]] = Account(**values)
        if workspace:
            account.memberships[workspace] = Membership(role, tuple(json.loads(groups)))
    return found
