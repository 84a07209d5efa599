"""Hand-offs to a human operator, and which operators are online."""

from collections.abc import Collection
from dataclasses import dataclass, field
from time import time
from typing import Any

from sqlalchemy import (
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Select,
    Table,
    Text,
    func,
    insert,
    select,
    update,
)

from chat_app.engine.turn import NOTICES
from chat_app.store.base import metadata, storable, upsert
from chat_app.store.threads import reaches_inboxes, threads
from chat_app.store.turns import turns

handoffs = Table(
    "handoffs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("thread_id", Text, ForeignKey("threads.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("workspace", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("person_name", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("operator", Text),
    Column("operator_name", Text),
    Column("created_at", Double, nullable=False),
    Column("attended_at", Double),
    Column("contact", Text),
    Index(None, "workspace", "state", "created_at"),
)
presence = Table(
    "presence",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("operator", Text, primary_key=True),
    Column("seen_at", Double, nullable=False),
)


@dataclass(frozen=True)
class HandOff:
    id: str
    thread_id: str
    workspace: str
    person: str
    person_name: str
    reason: str
    summary: str
    state: str = "waiting"
    """`waiting`, `claimed`, `handed_back` or `taken_back`."""
    operator: str | None = None
    operator_name: str | None = None
    created_at: float = field(default_factory=time)
    attended_at: float | None = None
    """When its operator last claimed or answered it."""
    contact: str | None = None
    """How the person asked to be reached, as they typed it."""


def add(connection: Connection, hand_off: HandOff) -> None:
    row = {name: storable(v) if isinstance(v, str) else v for name, v in vars(hand_off).items()}
    connection.execute(insert(handoffs), row)


def get(connection: Connection, hand_off_id: str | None) -> HandOff | None:
    row = connection.execute(select(handoffs).where(handoffs.c.id == hand_off_id)).first()
    return HandOff(*row) if row else None


def change(connection: Connection, hand_off_id: str, **values: Any) -> None:
    connection.execute(update(handoffs).where(handoffs.c.id == hand_off_id).values(**values))


def assign(connection: Connection, hand_off_id: str, operator: str | None, name: str | None) -> None:
    """Assigns the hand-off to an operator, or with None puts it back in the queue."""
    holder = {"operator": operator, "operator_name": name and storable(name), "attended_at": time()}
    change(connection, hand_off_id, state="claimed" if operator else "waiting", **holder)


def contacts(connection: Connection, thread_id: str) -> list[str]:
    """The contact details left with each of a conversation's hand-offs, oldest first."""
    query = select(handoffs.c.contact).filter_by(thread_id=thread_id).where(handoffs.c.contact.is_not(None))
    return list(connection.scalars(query.order_by(handoffs.c.created_at)))


def remove_contacts(connection: Connection, thread_id: str) -> bool:
    left = update(handoffs).filter_by(thread_id=thread_id).where(handoffs.c.contact.is_not(None))
    return bool(connection.execute(left.values(contact=None)).rowcount)


def claimed(connection: Connection, workspace: str) -> list[HandOff]:
    query = select(handoffs).filter_by(workspace=workspace, state="claimed")
    return [HandOff(*row) for row in connection.execute(query.join(threads).where(~threads.c.dry_run))]


def still_open(connection: Connection, workspace: str, with_tours: bool, limit: int = 200) -> list[HandOff]:
    query = select(handoffs).where(
        handoffs.c.workspace == workspace, handoffs.c.state.in_(("waiting", "claimed"))
    )
    query = query.join(threads).where(reaches_inboxes(with_tours))
    return [HandOff(*row) for row in connection.execute(query.order_by(handoffs.c.created_at).limit(limit))]


def queue_times(connection: Connection, workspace: str, with_tours: bool) -> list[float]:
    """When each hand-off that waits for an operator began, oldest first."""
    query = select(handoffs.c.created_at).join_from(handoffs, threads).where(reaches_inboxes(with_tours))
    query = query.where(handoffs.c.workspace == workspace, handoffs.c.state == "waiting")
    return list(connection.scalars(query.order_by(handoffs.c.created_at)))


def mark_present(connection: Connection, workspace: str, operator: str) -> None:
    upsert(connection, presence, [{"workspace": workspace, "operator": operator, "seen_at": time()}])


def anyone_present(connection: Connection, workspace: str, since: float, who: str | None = None) -> bool:
    query = select(presence.c.operator).where(presence.c.workspace == workspace, presence.c.seen_at >= since)
    if who:
        query = query.where(presence.c.operator == who)
    return connection.scalar(query.limit(1)) is not None


def unanswered(connection: Connection, thread_ids: Collection[str]) -> set[str]:
    """The conversations in which the customer is waiting for an operator's reply."""
    return {row.thread_id for row in connection.execute(_unanswered(thread_ids))}


def unanswered_since(connection: Connection, thread_id: str) -> float | None:
    row = connection.execute(_unanswered([thread_id])).first()
    return row.since if row else None


def _unanswered(thread_ids: Collection[str]) -> Select[str, float]:
    """By conversation, the time of its owner's first message after the last reply from an operator."""
    replies = turns.alias()
    last_reply = select(func.coalesce(func.max(replies.c.number), 0)).where(
        replies.c.thread_id == threads.c.id,
        replies.c.person != threads.c.owner,
        replies.c.person != NOTICES.id,
    )
    return (
        select(turns.c.thread_id, func.min(turns.c.started_at).label("since"))
        .join(threads, threads.c.id == turns.c.thread_id)
        .where(threads.c.id.in_(thread_ids), turns.c.person == threads.c.owner)
        .where(turns.c.number > last_reply.scalar_subquery())
        .group_by(turns.c.thread_id)
    )
