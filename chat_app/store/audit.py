"""The audit log: sign-ins, role changes, decisions, hand-offs, reviews and publishing."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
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
    Index(None, "workspace", "action", "at"),
)
# The subject of these actions is an agent, which may have the same id as a person.
_AGENT_ACTIONS = ("edit_agent", "discard_edit", "delete_agent", "restore_agent", "publish", "rollback")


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
    """Call it in the action's own transaction, so that both are committed or neither is."""
    entry = Entry(new_id(), time(), workspace, storable(actor), action, storable(subject), details)
    connection.execute(insert(audit_log), vars(entry) | {"details": json.dumps(details)})


def recent(
    connection: Connection,
    /,
    workspace: str | None,
    before: str = "",
    limit: int = 100,
    **filters: str,
) -> list[Entry]:
    """A page of entries older than the entry `before`, newest first. Empty `filters` are ignored."""
    log = audit_log.c
    chosen = {name: storable(value) for name, value in filters.items() if value}
    query = select(audit_log).filter_by(workspace=workspace, **chosen)
    if last := connection.execute(select(log.at, log.id).filter_by(id=storable(before))).first():
        query = query.where(tuple_(log.at, log.id) < tuple(last))
    return _load(connection, query.limit(limit))


def of_actions(
    connection: Connection, workspace: str, actions: Collection[str], since: float, limit: int
) -> list[Entry]:
    """Newest first."""
    # One query for each, since SQLite would otherwise read the whole period by the index of times.
    recently = select(audit_log).where(audit_log.c.workspace == workspace, audit_log.c.at >= since)
    found = (_load(connection, recently.filter_by(action=action).limit(limit)) for action in actions)
    return sorted(chain(*found), key=lambda entry: -entry.at)[:limit]


def about(connection: Connection, workspace: str, person: str) -> list[Entry]:
    """The entries in which the person is the actor or the subject."""
    log = audit_log.c
    is_subject = (log.subject == person) & log.action.not_in(_AGENT_ACTIONS)
    return _load(
        connection, select(audit_log).where(log.workspace == workspace, (log.actor == person) | is_subject)
    )


def _load(connection: Connection, query: Select[Any]) -> list[Entry]:
    rows = connection.execute(query.order_by(audit_log.c.at.desc(), audit_log.c.id.desc())).mappings()
    return [Entry(**dict(row) | {"details": json.loads(row["details"])}) for row in rows]
