"""The ledger, reservations and rate-limit counts. The ledger holds no text, and outlives conversations."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Connection,
    Double,
    ForeignKey,
    Index,
    Table,
    Text,
    delete,
    false,
    func,
    insert,
    select,
)

from chat_app.engine.steps import ModelStep, Step
from chat_app.engine.turn import Turn
from chat_app.store.base import metadata, upsert
from chat_app.store.turns import turns

NANO = Decimal("1e-9")
"""Sums are taken in billionths of a dollar, which both databases add exactly. Steps keep every digit."""
_LONGEST_PERIOD = 32 * 86_400
_MARKS = ("guest", "visitor", "network")


def _public_columns() -> list[Column[Any]]:
    return [Column("visitor", Boolean, nullable=False, server_default=false()), Column("network", Text)]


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
    Column("assumed_nano_usd", BigInteger),  # What an unpriced call counts for towards a cap.
    Column("guest", Boolean, nullable=False, server_default=false()),
    *_public_columns(),
    Index("ix_charges_for_caps", "workspace", "at", "nano_usd", "assumed_nano_usd", *_MARKS),
    Index(None, "workspace", "person", "at"),
)
reservations = Table(
    "reservations",
    metadata,
    Column("step_id", Text, primary_key=True),
    Column("turn_id", Text, ForeignKey("turns.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("nano_usd", BigInteger, nullable=False),
    Column("guest", Boolean, nullable=False, server_default=false()),
    *_public_columns(),
)
# Turns that a cap ended, with the least that their call needed, so that the cap's meter can say so.
refusals = Table(
    "refusals",
    metadata,
    Column("turn_id", Text, ForeignKey("turns.id", ondelete="CASCADE"), primary_key=True),
    Column("at", Double, nullable=False),
    Column("nano_usd", BigInteger, nullable=False),
    Column("guest", Boolean, nullable=False),
    *_public_columns(),
)
# When each recent message came, for the rate limit.
arrivals = Table(
    "arrivals",
    metadata,
    Column("workspace", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("at", Double, nullable=False),
    Index(None, "workspace", "person", "at"),
)


@dataclass(frozen=True)
class Spenders:
    """Everyone in a workspace, or those who meet every condition given."""

    workspace: str
    person: str | None = None
    guests: bool = False
    visitors: bool = False
    network: str | None = None

    def among(self, named: Table, marked: Table) -> list[ColumnElement[bool]]:
        """SQL conditions. `named` has the workspace and person columns, and `marked` the others."""
        wanted = {
            named.c.person: self.person,
            marked.c.guest: self.guests,
            marked.c.visitor: self.visitors,
            marked.c.network: self.network,
        }
        return [named.c.workspace == self.workspace, *(column == v for column, v in wanted.items() if v)]


def _marks(turn: Turn) -> dict[str, Any]:
    """Which shared caps a turn's spending counts towards."""
    guest = turn.person.guest
    return {"guest": guest, "visitor": turn.person.visitor, "network": turn.network if guest else None}


def _nano(usd: Decimal) -> int:
    return int((usd / NANO).to_integral_value(ROUND_CEILING))


def record(connection: Connection, turn: Turn, steps: Iterable[Step], *, dry_run: bool = False) -> None:
    """Enters the model calls among `steps` in the ledger, once each. A dry run's only if they cost money."""
    calls = [step for step in steps if isinstance(step, ModelStep)]
    if dry_run:
        calls = [call for call in calls if call.totals.cost_basis != "simulated" and not call.source]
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
            "assumed_nano_usd": _nano(step.counted_usd) if totals.cost_usd is None else None,
            **_marks(turn),
        }
        for step, totals in ((step, step.totals) for step in calls)
    ]
    # A paused turn is entered again when it ends, perhaps after its guest has signed in.
    upsert(connection, charges, rows, fixed=("person", *_MARKS))


def spent(connection: Connection, who: Spenders, since: float) -> Decimal:
    """All that counts towards a cap: estimated, simulated and assumed amounts too."""
    query = select(func.sum(func.coalesce(charges.c.nano_usd, charges.c.assumed_nano_usd)))
    return (
        int(connection.scalar(query.where(*who.among(charges, charges), charges.c.at >= since)) or 0) * NANO
    )


def reserved(connection: Connection, who: Spenders) -> Decimal:
    query = select(func.sum(reservations.c.nano_usd)).join(turns).where(turns.c.process.is_not(None))
    return int(connection.scalar(query.where(*who.among(turns, reservations))) or 0) * NANO


def reserve(connection: Connection, turn: Turn, step_id: str, usd: Decimal) -> None:
    row = {"step_id": step_id, "turn_id": turn.id, "nano_usd": _nano(usd), **_marks(turn)}
    upsert(connection, reservations, [row])


def refuse(connection: Connection, turn: Turn, usd: Decimal, now: float) -> None:
    row = {"turn_id": turn.id, "at": now, "nano_usd": _nano(usd), **_marks(turn)}
    upsert(connection, refusals, [row])


def last_refused(connection: Connection, who: Spenders, since: float) -> Decimal | None:
    """What the last refused call needed, unless another call has been let through since."""
    query = select(refusals).join(turns).where(*who.among(turns, refusals), refusals.c.at >= since)
    last = connection.execute(query.order_by(refusals.c.at.desc()).limit(1)).first()
    return last.nano_usd * NANO if last and not spent(connection, who, last.at) else None


def release(connection: Connection, step_id: str) -> None:
    connection.execute(delete(reservations).where(reservations.c.step_id == step_id))


def arrive(connection: Connection, workspace: str, limits: Mapping[str, int], now: float) -> float | None:
    """Counts a message for each sender in `limits`; or, if one's minute is full, says when it has room."""
    full_since: list[float] = []
    for who, per_minute in limits.items():
        recent = select(arrivals.c.at).filter_by(workspace=workspace, person=who)
        recent = recent.where(arrivals.c.at > now - 60).order_by(arrivals.c.at.desc())
        full_since += connection.scalars(recent.offset(per_minute - 1).limit(1)).all()
    if full_since:
        return max(full_since) + 60
    connection.execute(
        insert(arrivals), [{"workspace": workspace, "person": who, "at": now} for who in limits]
    )
    return None


def prune(connection: Connection, now: float) -> None:
    connection.execute(delete(arrivals).where(arrivals.c.at < now - 60))
    connection.execute(delete(refusals).where(refusals.c.at < now - _LONGEST_PERIOD))
    running = select(turns.c.id).where(turns.c.process > "")
    connection.execute(delete(reservations).where(reservations.c.turn_id.not_in(running)))
