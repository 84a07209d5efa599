"""Who did what, and when: sign-ins, role changes, decisions, hand-offs, reviews and publishing."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from time import time
from typing import Any

from sqlalchemy import Column, Connection, Double, Index, Select, Table, Text, insert, select, tuple_

from chat_app.engine.steps import new_id
from chat_app.store.base import metadata, storable

audit_log = Table(
    "audit_log",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("workspace", Text),  # NULL for what concerns the whole installation, such as a sign-in.
    Column("actor", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("details", Text, nullable=False),
    Index(None, "workspace", "at"),
)


@dataclass(frozen=True)
class Entry:
    id: str
    at: float
    workspace: str | None
    actor: str
    action: str
    subject: str
    details: dict[str, Any]


def record(
    connection: Connection,
    workspace: str | None,
    actor: str,
    action: str,
    subject: str = "",
    /,
    **details: Any,
) -> None:
    """Call it in the transaction that does the thing, so that neither happens without the other."""
    entry = Entry(new_id(), time(), workspace, storable(actor), action, storable(subject), details)
    connection.execute(insert(audit_log), vars(entry) | {"details": json.dumps(details)})


def recent(
    connection: Connection, workspace: str | None, before: float | None = None, limit: int = 100
) -> list[Entry]:
    query = select(audit_log).where(audit_log.c.workspace == workspace)
    if before is not None:
        query = query.where(audit_log.c.at < before)
    return _load(connection, query.limit(limit))


def search(
    connection: Connection,
    workspace: str,
    people: Collection[str],
    actor: str,
    action: str,
    before: str,
    limit: int,
) -> list[Entry]:
    """The workspace's entries, and the installation's about its `people`, after the entry `before`."""
    log = audit_log.c
    about_them = log.workspace.is_(None) & (log.actor.in_(people) | log.subject.in_(people))
    chosen = {name: storable(value) for name, value in (("actor", actor), ("action", action)) if value}
    query = select(audit_log).where((log.workspace == workspace) | about_them).filter_by(**chosen)
    if last := connection.execute(select(log.at, log.id).filter_by(id=storable(before))).first():
        query = query.where(tuple_(log.at, log.id) < tuple(last))
    return _load(connection, query.limit(limit))


def by_actor(connection: Connection, workspace: str, actor: str) -> list[Entry]:
    return _load(connection, select(audit_log).filter_by(workspace=workspace, actor=actor))


def _load(connection: Connection, query: Select[Any]) -> list[Entry]:
    rows = connection.execute(query.order_by(audit_log.c.at.desc(), audit_log.c.id.desc())).mappings()
    return [Entry(**dict(row) | {"details": json.loads(row["details"])}) for row in rows]
