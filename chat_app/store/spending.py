"""What was spent, and what is about to be. It holds no text, and outlives deleted conversations."""

from collections.abc import Sequence
from decimal import ROUND_CEILING, Decimal

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
)

from chat_app.engine.steps import Step
from chat_app.engine.turn import Turn
from chat_app.store.base import metadata, upsert
from chat_app.store.turns import turns

NANO = Decimal("1e-9")
"""Sums are taken in billionths of a dollar, which both databases add exactly. Steps keep every digit."""

charges = Table(
    "charges",
    metadata,
    Column("step_id", Text, primary_key=True),
    Column("turn_id", Text, nullable=False),
    Column("workspace", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("agent", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("status", Text, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("cached_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    Column("nano_usd", BigInteger),  # NULL where unpriced.
    Column("basis", Text, nullable=False),
    Index(None, "workspace", "at", "nano_usd"),
    Index(None, "workspace", "person", "at"),
)
reservations = Table(
    "reservations",
    metadata,
    Column("step_id", Text, primary_key=True),
    Column("turn_id", Text, ForeignKey("turns.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("nano_usd", BigInteger, nullable=False),
)
arrivals = Table(
    "arrivals",
    metadata,
    Column("workspace", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("at", Double, nullable=False),
    Index(None, "workspace", "person", "at"),
)


def _nano(usd: Decimal) -> int:
    return int((usd / NANO).to_integral_value(ROUND_CEILING))


def record(connection: Connection, turn: Turn, ended: Sequence[Step]) -> None:
    """`ended` holds model steps."""
    rows = [
        {
            "step_id": step.id,
            "turn_id": turn.id,
            "workspace": turn.workspace,
            "person": turn.person.id,
            "agent": step.agent,
            "model": step.name,
            "at": step.started_at,
            "seconds": step.seconds,
            "status": step.status,
            "input_tokens": totals.input_tokens,
            "cached_tokens": totals.cached_tokens,
            "output_tokens": totals.output_tokens,
            "nano_usd": None if totals.cost_usd is None else _nano(totals.cost_usd),
            "basis": totals.cost_basis,
        }
        for step, totals in ((step, step.totals) for step in ended)
    ]
    upsert(connection, charges, rows)


def spent(connection: Connection, workspace: str, person: str | None, since: float) -> Decimal:
    query = select(func.sum(charges.c.nano_usd)).where(
        charges.c.workspace == workspace, charges.c.at >= since
    )
    return int(connection.scalar(query.where(charges.c.person == person) if person else query) or 0) * NANO


def reserved(connection: Connection, workspace: str, person: str | None) -> Decimal:
    query = select(func.sum(reservations.c.nano_usd)).join(turns)
    query = query.where(turns.c.workspace == workspace, turns.c.process.is_not(None))
    return int(connection.scalar(query.where(turns.c.person == person) if person else query) or 0) * NANO


def reserve(connection: Connection, turn_id: str, step_id: str, usd: Decimal) -> None:
    upsert(connection, reservations, [{"step_id": step_id, "turn_id": turn_id, "nano_usd": _nano(usd)}])


def release(connection: Connection, step_ids: Sequence[str]) -> None:
    connection.execute(delete(reservations).where(reservations.c.step_id.in_(step_ids)))


def arrive(connection: Connection, workspace: str, person: str, now: float, per_minute: int) -> float | None:
    """Counts a message; or, if the last minute was full, returns when there will be room."""
    theirs = (arrivals.c.workspace == workspace) & (arrivals.c.person == person)
    recent = select(arrivals.c.at).where(theirs, arrivals.c.at > now - 60).order_by(arrivals.c.at.desc())
    if oldest := connection.scalar(recent.offset(per_minute - 1).limit(1)):
        return float(oldest + 60)
    connection.execute(insert(arrivals).values(workspace=workspace, person=person, at=now))
    return None


def prune(connection: Connection, now: float) -> None:
    connection.execute(delete(arrivals).where(arrivals.c.at < now - 60))
    running = select(turns.c.id).where(turns.c.process > "")
    connection.execute(delete(reservations).where(reservations.c.turn_id.not_in(running)))
