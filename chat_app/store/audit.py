"""Who did what, and when: sign-ins, role changes, decisions, hand-offs, reviews and publishing."""

import json
from dataclasses import dataclass
from time import time
from typing import Any

from sqlalchemy import Column, Connection, Double, Index, Table, Text, insert, select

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
    rows = connection.execute(query.order_by(audit_log.c.at.desc()).limit(limit)).mappings()
    return [Entry(**dict(row) | {"details": json.loads(row["details"])}) for row in rows]
