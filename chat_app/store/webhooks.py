"""Webhook deliveries, stored with their events and deleted with their conversations."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from time import time
from typing import Any, Literal

from sqlalchemy import (
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
    update,
)

from chat_app.store import signals
from chat_app.store.base import metadata, upsert

TOPIC = "webhooks"
KEPT_DAYS = 30
_EVERY_PROCESS = ""  # An origin that matches no process, so that the sender receives the signal too.

deliveries = Table(
    "webhook_deliveries",
    metadata,
    Column("id", Text, primary_key=True),
    Column("thread_id", Text, ForeignKey("threads.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("workspace", Text, nullable=False),
    Column("webhook", Text, nullable=False),
    Column("type", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("content", Text, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
    Column("state", Text, nullable=False),
    Column("due_at", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("error", Text),
    Index(None, "state", "workspace", "webhook", "due_at"),
)
receivers = Table(
    "webhook_receivers",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("webhook", Text, primary_key=True),
    Column("paused_until", Double, nullable=False),
    Column("gone_address", Text),
)


@dataclass(frozen=True)
class Delivery:
    id: str
    thread_id: str
    workspace: str
    webhook: str
    type: str
    subject: str
    """The id of the hand-off, card or turn that it is about."""
    content: str
    created_at: float = field(default_factory=time)
    state: Literal["pending", "delivered", "failed", "withdrawn"] = "pending"
    due_at: float = 0
    """When it may next be sent. During an attempt, when another process may take it over."""
    attempts: int = 0
    error: str | None = None


@dataclass(frozen=True)
class Receiver:
    """What a receiver has asked of us."""

    workspace: str
    webhook: str
    paused_until: float = 0
    gone_address: str | None = None
    """A hash of the address that answered 410, which may itself be a secret."""


def add(connection: Connection, delivery: Delivery) -> None:
    connection.execute(insert(deliveries), vars(delivery))
    wake_senders(connection)


def wake_senders(connection: Connection) -> None:
    signals.emit(connection, _EVERY_PROCESS, TOPIC)


def about(connection: Connection, thread_id: str, webhook: str, type: str, subject: str) -> list[str]:
    """The content of each earlier delivery about one thing, oldest first."""
    query = select(deliveries.c.content).filter_by(
        thread_id=thread_id, webhook=webhook, type=type, subject=subject
    )
    return list(connection.scalars(query.order_by(deliveries.c.created_at)))


def withdraw(connection: Connection, thread_id: str, type: str) -> None:
    """Deletes the content of a conversation's events of one type, and sends no more of them."""
    theirs = update(deliveries).filter_by(thread_id=thread_id, type=type)
    connection.execute(theirs.where(deliveries.c.state != "delivered").values(state="withdrawn"))
    connection.execute(theirs.values(content=""))


def next_due(connection: Connection, workspaces: Collection[str]) -> dict[tuple[str, str], float]:
    """By workspace and webhook, when there is next something to send."""
    key = deliveries.c.workspace, deliveries.c.webhook
    query = select(*key, func.min(deliveries.c.due_at)).where(
        deliveries.c.state == "pending", deliveries.c.workspace.in_(workspaces)
    )
    return {
        (workspace, webhook): max(due_at, receiver(connection, workspace, webhook).paused_until)
        for workspace, webhook, due_at in connection.execute(query.group_by(*key)).all()
    }


def claim(connection: Connection, workspace: str, webhook: str, seconds: float) -> Delivery | None:
    """The oldest delivery that is due. No other process gets it for `seconds`."""
    now = time()
    if receiver(connection, workspace, webhook).paused_until > now:
        return None
    query = select(deliveries).filter_by(state="pending", workspace=workspace, webhook=webhook)
    query = query.where(deliveries.c.due_at <= now).order_by(deliveries.c.created_at)
    if not (row := connection.execute(query.limit(1).with_for_update()).first()):
        return None
    claimed = replace(Delivery(*row), due_at=now + seconds, attempts=row.attempts + 1)
    change = update(deliveries).filter_by(id=claimed.id)
    connection.execute(change.values(due_at=claimed.due_at, attempts=claimed.attempts, error=None))
    return claimed


def settle(connection: Connection, claimed: Delivery, **values: Any) -> None:
    """Changes nothing if the claim has lapsed and another process has taken it."""
    ours = update(deliveries).filter_by(id=claimed.id, state="pending", due_at=claimed.due_at)
    connection.execute(ours.values(**values))


def receiver(connection: Connection, workspace: str, webhook: str) -> Receiver:
    row = connection.execute(select(receivers).filter_by(workspace=workspace, webhook=webhook)).first()
    return Receiver(*row) if row else Receiver(workspace, webhook)


def save_receiver(connection: Connection, receiver: Receiver) -> None:
    upsert(connection, receivers, [vars(receiver)])


def counts(connection: Connection, workspace: str, webhook: str) -> dict[str, int]:
    """By state."""
    query = select(deliveries.c.state, func.count()).filter_by(workspace=workspace, webhook=webhook)
    return dict(connection.execute(query.group_by(deliveries.c.state)).all())


def failing(connection: Connection, workspace: str, webhook: str, limit: int) -> list[Delivery]:
    """Those whose last attempt failed, newest first."""
    query = select(deliveries).filter_by(workspace=workspace, webhook=webhook)
    query = query.where(deliveries.c.state.in_(("pending", "failed")), deliveries.c.error.is_not(None))
    query = query.order_by(deliveries.c.created_at.desc()).limit(limit)
    return [Delivery(*row) for row in connection.execute(query)]


def requeue(connection: Connection, workspace: str, webhook: str) -> int:
    """Starts the schedule again for those whose last attempt failed. Returns how many."""
    failed = update(deliveries).filter_by(workspace=workspace, webhook=webhook)
    failed = failed.where(deliveries.c.state.in_(("pending", "failed")), deliveries.c.error.is_not(None))
    wake_senders(connection)
    return connection.execute(failed.values(state="pending", due_at=0, attempts=0, error=None)).rowcount


def prune(connection: Connection, now: float) -> None:
    connection.execute(delete(deliveries).where(deliveries.c.created_at < now - KEPT_DAYS * 24 * 3600))
