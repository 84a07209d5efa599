"""Who did what, and when: sign-ins, role changes, decisions, hand-offs, reviews and publishing."""

import json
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
# An agent may have the same id as a person.
_ABOUT_AGENTS = ("edit_agent", "discard_edit", "publish", "rollback")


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
    connection: Connection,
    /,
    workspace: str | None,
    before: str = "",
    limit: int = 100,
    **having: str,
) -> list[Entry]:
    """Newest first, from just after the entry `before`; `having` names columns, and an empty one is any."""
    log = audit_log.c
    chosen = {name: storable(value) for name, value in having.items() if value}
    query = select(audit_log).filter_by(workspace=workspace, **chosen)
    if last := connection.execute(select(log.at, log.id).filter_by(id=storable(before))).first():
        query = query.where(tuple_(log.at, log.id) < tuple(last))
    return _load(connection, query.limit(limit))


def about(connection: Connection, workspace: str, person: str) -> list[Entry]:
    """What they did, and what was done to their account."""
    log = audit_log.c
    done_to_them = (log.subject == person) & log.action.not_in(_ABOUT_AGENTS)
    return _load(
        connection, select(audit_log).where(log.workspace == workspace, (log.actor == person) | done_to_them)
    )


def _load(connection: Connection, query: Select[Any]) -> list[Entry]:
    rows = connection.execute(query.order_by(audit_log.c.at.desc(), audit_log.c.id.desc())).mappings()
    return [Entry(**dict(row) | {"details": json.loads(row["details"])}) for row in rows]
