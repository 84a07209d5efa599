"""The ledger, reservations and rate-limit counts. The ledger holds no text, and outlives conversations.

So that a shared cap need not add up a month of charges for each call, `tally` carries their amounts into
running totals. Each charge records how much of it has been carried, and a sum is the totals plus whatever has
not been. It is therefore exact whenever `tally` last ran, and however a charge has been corrected since.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from functools import cache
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
    Select,
    Table,
    Text,
    bindparam,
    delete,
    false,
    func,
    insert,
    literal_column,
    select,
    text,
    update,
)

from chat_app.engine.steps import ModelStep, Step
from chat_app.engine.turn import Turn
from chat_app.store.base import metadata, upsert
from chat_app.store.turns import turns

NANO = Decimal("1e-9")
"""Sums are taken in billionths of a dollar, which both databases add exactly. Steps keep every digit."""
_LONGEST_PERIOD = 32 * 86_400
_NAMES = ("workspace", "person")
_MARKS = ("guest", "visitor", "network")
_TALLY_SECONDS = 900
"""In every time zone, a day begins on a quarter of an hour."""
_TALLY_BATCH = 2000
_GROUPS = {("workspace",): "everyone", ("workspace", "guest"): "guests", ("workspace", "visitor"): "visitors"}
"""The column of `tallies` for the spenders who are chosen by those conditions."""
_AMOUNT = "coalesce(nano_usd, assumed_nano_usd, 0)"
# With <>, PostgreSQL would expect nearly every row to match, and pass over the index.
_IS_UNTALLIED = text(f"CASE WHEN tallied = {_AMOUNT} THEN 0 ELSE 1 END = 1")
_HAS_NETWORK = text("network IS NOT NULL")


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
    Column("tallied", BigInteger, nullable=False, server_default="0"),  # How much of it is in `tallies`.
    Index(
        "ix_charges_untallied", "workspace", "at", sqlite_where=_IS_UNTALLIED, postgresql_where=_IS_UNTALLIED
    ),
    Index(
        "ix_charges_network",
        *("network", "workspace", "at", "nano_usd", "assumed_nano_usd"),
        sqlite_where=_HAS_NETWORK,
        postgresql_where=_HAS_NETWORK,
    ),
)
# Billionths of a dollar, for each quarter of an hour.
tallies = Table(
    "tallies",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("at", Double, primary_key=True),
    *(Column(group, BigInteger, nullable=False) for group in ("everyone", "guests", "visitors")),
    sqlite_with_rowid=False,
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
        return [(named if name in _NAMES else marked).c[name] == v for name, v in self.conditions().items()]

    def conditions(self) -> dict[str, Any]:
        """Values, by column."""
        wanted = {
            "person": self.person,
            "guest": self.guests,
            "visitor": self.visitors,
            "network": self.network,
        }
        return {"workspace": self.workspace} | {name: value for name, value in wanted.items() if value}


@dataclass(frozen=True)
class Standing:
    """What counts towards a cap, at one instant."""

    spent: Decimal
    """Estimated, simulated and assumed amounts too."""
    reserved: Decimal
    untallied: int
    """How many of the charges `tally` would save adding up."""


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
    # What decides where a charge is tallied never changes.
    upsert(connection, charges, rows, fixed=("person", "at", *_MARKS))


def standing(connection: Connection, who: Spenders, since: float, *, but_step: str = "") -> Standing:
    """`but_step` leaves that step's reservation out."""
    conditions = who.conditions()
    group = _GROUPS.get(tuple(conditions)) if since % _TALLY_SECONDS == 0 else None
    query = _standing_query(tuple(conditions), group)
    row = connection.execute(query, conditions | {"since": since, "but_step": but_step}).one()
    tallied, rest, untallied, held = (int(value or 0) for value in row)
    return Standing((tallied + rest) * NANO, held * NANO, untallied if group else 0)


@cache
def _standing_query(conditions: tuple[str, ...], group: str | None) -> Select[Any, Any, Any, Any]:
    """One statement, so that a call that settles, or a charge that is tallied, is counted exactly once."""

    def among(named: Table, marked: Table) -> list[ColumnElement[bool]]:
        return [(named if name in _NAMES else marked).c[name] == bindparam(name) for name in conditions]

    since = bindparam("since", type_=Double)
    held = select(func.sum(reservations.c.nano_usd)).where(reservations.c.step_id != bindparam("but_step"))
    # Not a join, which SQLite would begin with all the workspace's turns.
    is_theirs = select(turns.c.id).where(turns.c.id == reservations.c.turn_id, turns.c.process.is_not(None))
    held = held.where(is_theirs.where(*among(turns, reservations)).exists())
    amount: ColumnElement[int] = literal_column(f"{_AMOUNT} - tallied" if group else _AMOUNT)
    rest = select(func.sum(amount).label("nano_usd"), func.count().label("charges"))
    rest = rest.where(*among(charges, charges), charges.c.at >= since)
    tallied: ColumnElement[Any] = literal_column("0")
    if group:
        theirs = select(func.sum(tallies.c[group])).where(tallies.c.workspace == bindparam("workspace"))
        tallied, rest = theirs.where(tallies.c.at >= since).scalar_subquery(), rest.where(_IS_UNTALLIED)
    sums = rest.subquery()
    return select(tallied, sums.c.nano_usd, sums.c.charges, held.scalar_subquery())


def spent(connection: Connection, who: Spenders, since: float) -> Decimal:
    return standing(connection, who, since).spent


def reserved(connection: Connection, who: Spenders) -> Decimal:
    return standing(connection, who, math.inf).reserved


def tally(connection: Connection, workspace: str, since: float) -> None:
    """Carries a batch of charges into the totals. Alone in a transaction, it cannot deadlock."""
    rest = literal_column(f"{_AMOUNT} - tallied", BigInteger)
    due = select(charges.c.step_id, charges.c.at, charges.c.guest, charges.c.visitor, rest)
    due = due.where(charges.c.workspace == workspace, charges.c.at >= since, _IS_UNTALLIED)
    rows = connection.execute(due.limit(_TALLY_BATCH).with_for_update(skip_locked=True)).all()
    if not rows:
        return
    carried = update(charges).where(charges.c.step_id.in_([row.step_id for row in rows]))
    connection.execute(carried.values(tallied=literal_column(_AMOUNT)))
    added: defaultdict[float, Counter[str]] = defaultdict(Counter)
    for _, at, guest, visitor, nano in rows:
        added[at - at % _TALLY_SECONDS].update(everyone=nano, guests=nano * guest, visitors=nano * visitor)
    quarters = sorted(added)  # Every process locks them in one order.
    zeros = dict.fromkeys(_GROUPS.values(), 0)
    upsert(connection, tallies, [{"workspace": workspace, "at": at, **zeros} for at in quarters], keep=True)
    adding = update(tallies).filter_by(workspace=workspace, at=bindparam("quarter"))
    adding = adding.values({group: tallies.c[group] + bindparam(f"more_{group}") for group in zeros})
    more = [{"quarter": at} | {f"more_{group}": added[at][group] for group in zeros} for at in quarters]
    connection.execute(adding, more)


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


_RELEASE = delete(reservations).where(reservations.c.step_id == bindparam("step_id"))


def release(connection: Connection, step_id: str) -> None:
    connection.execute(_RELEASE, {"step_id": step_id})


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
