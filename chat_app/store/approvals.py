"""An index of the approval cards in steps: by id, by who must decide, and by expiry."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Column, Connection, Double, ForeignKey, Index, Table, Text, select

from chat_app.engine.steps import Step, ToolStep
from chat_app.engine.turn import Turn
from chat_app.store.base import metadata, storable, upsert
from chat_app.store.threads import reaches_inboxes, threads

approvals = Table(
    "approvals",
    metadata,
    Column("id", Text, primary_key=True),
    Column("turn_id", Text, ForeignKey("turns.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("thread_id", Text, nullable=False),
    Column("workspace", Text, nullable=False),
    Column("approver", Text),
    Column("state", Text, nullable=False),
    Column("expires_at", Double, nullable=False),
    Index(None, "state", "expires_at"),
)


@dataclass(frozen=True)
class Card:
    id: str
    turn_id: str
    thread_id: str
    workspace: str
    approver: str | None
    state: str
    """A card's state, or `edited` for an id that it had before an edit."""
    expires_at: float


def index(connection: Connection, turn: Turn, changed: Sequence[Step]) -> bool:
    """Indexes the changed steps' cards. Returns whether any needs a staff role, and so shows in an inbox."""
    cards = []
    for step in changed:
        if isinstance(step, ToolStep) and (card := step.approval):
            states = dict.fromkeys(step.approval_ids, "edited") | {step.approval_id: card.state}
            cards += [
                Card(id, turn.id, turn.thread, turn.workspace, card.approver, state, card.expires_at)
                for id, state in states.items()
            ]
    upsert(connection, approvals, [vars(card) for card in cards])
    return any(card.approver for card in cards)


def get(connection: Connection, approval_id: str) -> Card | None:
    row = connection.execute(select(approvals).where(approvals.c.id == storable(approval_id))).first()
    return Card(*row) if row else None


def open_for(
    connection: Connection, workspace: str, roles: Collection[str], with_tours: bool, limit: int = 200
) -> list[Card]:
    query = select(approvals).where(
        approvals.c.state == "open", approvals.c.workspace == workspace, approvals.c.approver.in_(roles)
    )
    query = query.join(threads, threads.c.id == approvals.c.thread_id).where(reaches_inboxes(with_tours))
    return [Card(*row) for row in connection.execute(query.order_by(approvals.c.expires_at).limit(limit))]


def overdue(connection: Connection, now: float) -> list[Card]:
    query = select(approvals).where(approvals.c.state == "open", approvals.c.expires_at <= now)
    return [Card(*row) for row in connection.execute(query)]
