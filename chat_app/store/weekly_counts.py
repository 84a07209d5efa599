"""The overview's counts, by the week in which conversations began. Reading them reads no conversation."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import date
from decimal import Decimal
from functools import cache
from importlib import import_module
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Date,
    Executable,
    Table,
    Text,
    bindparam,
    delete,
    func,
    select,
)

from chat_app.store.base import metadata, upsert
from chat_app.store.invented import INVENTED
from chat_app.store.spending import NANO
from chat_app.store.threads import threads
from chat_app.store.turns import turns

ALL = ""
"""In place of an agent or a subject."""


@dataclass(frozen=True)
class Counts:
    """Numbers of conversations, and their cost."""

    conversations: int = 0
    # By resolution.
    confirmed: int = 0
    answered: int = 0
    person: int = 0
    unresolved: int = 0
    unfinished: int = 0
    no_request: int = 0
    # By rating. One with both thumbs is in `up` and in `down`.
    up: int = 0
    down: int = 0
    unrated: int = 0
    # With a model call of each kind.
    real: int = 0
    estimated: int = 0
    simulated: int = 0
    unpriced: int = 0
    nano_usd: int = 0

    @property
    def resolved(self) -> int:
        return self.confirmed + self.answered

    @property
    def usd(self) -> Decimal:
        return self.nano_usd * NANO


class Key(NamedTuple):
    invented: bool
    week: date
    """Its Monday."""
    agent: str
    subject: str


class Progress(NamedTuple):
    zone: str
    counted_through: str | None = None
    """During a recount, conversations with a greater id are not counted yet."""


_NAMES = [each.name for each in fields(Counts)]
weekly_counts = Table(
    "weekly_counts",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("invented", Boolean, primary_key=True),
    Column("week", Date, primary_key=True),
    Column("agent", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    *(Column(name, BigInteger, nullable=False) for name in _NAMES),
)
# The time zone that a workspace's weeks were counted in.
counted_zones = Table(
    "counted_zones",
    metadata,
    Column("workspace", Text, primary_key=True),
    Column("zone", Text, nullable=False),
    Column("counted_through", Text),
)
_DROP_IF_EMPTY = delete(weekly_counts).where(
    weekly_counts.c.conversations <= 0, *(key == bindparam(key.name) for key in weekly_counts.primary_key)
)


def add(connection: Connection, workspace: str, changes: Mapping[Key, Counter[str]]) -> None:
    """Amounts may be negative. A row that counts no conversation is deleted, with its subject."""
    rows: list[dict[str, Any]] = [
        {"workspace": workspace, **key._asdict(), **{name: change[name] for name in _NAMES}}
        for key, change in changes.items()
        if any(change.values())
    ]
    if rows:
        connection.execute(_increment(connection.dialect.name), rows)
    if fewer := [row for row in rows if row["conversations"] < 0]:
        connection.execute(_DROP_IF_EMPTY, fewer)


@cache
def _increment(dialect: str) -> Executable:
    statement = import_module(f"sqlalchemy.dialects.{dialect}").insert(weekly_counts)
    sums = {name: weekly_counts.c[name] + statement.excluded[name] for name in _NAMES}
    key = list(weekly_counts.primary_key)
    result: Executable = statement.on_conflict_do_update(index_elements=key, set_=sums)
    return result


def progress(connection: Connection, workspace: str) -> Progress | None:
    row = connection.execute(select(counted_zones).filter_by(workspace=workspace)).first()
    return Progress(row.zone, row.counted_through) if row else None


def set_progress(connection: Connection, workspace: str, progress: Progress) -> None:
    upsert(connection, counted_zones, [{"workspace": workspace, **progress._asdict()}])


def start_again(connection: Connection, workspace: str, zone: str) -> None:
    connection.execute(delete(weekly_counts).filter_by(workspace=workspace))
    set_progress(connection, workspace, Progress(zone, counted_through=""))


def first_week(connection: Connection, workspace: str, invented: bool) -> date | None:
    query = select(weekly_counts.c.week).filter_by(workspace=workspace, invented=invented)
    week: date | None = connection.scalar(query.order_by(weekly_counts.c.week).limit(1))
    return week


def first_real_turn(connection: Connection, workspace: str) -> float | None:
    query = select(turns.c.started_at).join(threads, threads.c.id == turns.c.thread_id)
    query = query.where(turns.c.workspace == workspace)
    query = query.where(~threads.c.dry_run, ~threads.c.owner.startswith(INVENTED))
    at: float | None = connection.scalar(query.order_by(turns.c.started_at).limit(1))
    return at


def sums(
    connection: Connection,
    workspace: str,
    invented: bool,
    weeks: tuple[date, date],
    by: Literal["week", "agent", "subject"],
    agent: str = ALL,
    limit: int | None = None,
    hidden: str | None = None,
) -> dict[str, Counts]:
    """From the first of `weeks` to the last, largest first. A week's key is its Monday, as ISO text.

    Subjects that begin with `hidden` are left out.
    """
    table = weekly_counts.c
    query = select(table[by], *(func.sum(table[name]) for name in _NAMES)).where(
        table.workspace == workspace,
        table.invented == invented,
        table.week.between(*weeks),
        table.agent != ALL if by == "agent" else table.agent == agent,
        table.subject != ALL if by == "subject" else table.subject == ALL,
    )
    if hidden:
        query = query.where(~table.subject.startswith(hidden))
    query = query.group_by(table[by]).order_by(func.sum(table.conversations).desc(), table[by]).limit(limit)
    return {str(key): Counts(*map(int, found)) for key, *found in connection.execute(query)}
