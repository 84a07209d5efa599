"""Usage statistics: spending and conversation counts, grouped by day, agent, model or person."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Select, Subquery, case, func, literal, select

from chat_app.store.handoffs import handoffs
from chat_app.store.invented import INVENTED
from chat_app.store.spending import NANO, Spenders, charges
from chat_app.store.threads import threads
from chat_app.store.turns import turns

Grouping = Literal["day", "agent", "model", "person"]
Kind = Literal["real", "estimated", "simulated", "unpriced"]
"""A cost's basis, with `reported` and `computed` together as `real`."""
KINDS: tuple[Kind, ...] = ("real", "estimated", "simulated", "unpriced")


@dataclass(frozen=True)
class CallTotals:
    """Model calls of one kind."""

    count: int = 0
    failed: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    nano_usd: int = 0
    assumed_nano_usd: int = 0

    @property
    def counted_usd(self) -> Decimal:
        """The amount that counts towards a spending cap, which includes assumed prices."""
        return (self.nano_usd + self.assumed_nano_usd) * NANO

    @property
    def usd(self) -> Decimal:
        return self.nano_usd * NANO

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass
class UsageStats:
    calls: dict[Kind, CallTotals] = field(default_factory=dict)
    conversations: int = 0
    messages: int = 0
    failed: int = 0
    helpful: int = 0
    unhelpful: int = 0
    hand_offs: int = 0
    seconds: float | None = None
    """The mean working time of an answer."""


def figures(
    connection: Connection, workspace: str, edges: Sequence[float], by: Grouping
) -> dict[str, UsageStats]:
    """Statistics by group. `edges` are the period's day boundaries; a day's key is its index, as text.

    A message counts for every agent and model that worked on it.
    """
    found = spending(connection, workspace, edges, by)
    for key, *counts in connection.execute(_message_totals(_user_messages(workspace, edges, by))):
        row = found[key] = UsageStats(found.get(key, UsageStats()).calls, *counts)
        # Rounded, since the databases add floats in different orders.
        row.seconds = row.seconds and round(row.seconds, 3)
    return found


def spending(
    connection: Connection,
    workspace: str,
    edges: Sequence[float],
    by: Grouping,
    whose: Spenders | None = None,
) -> dict[str, UsageStats]:
    """Like `figures`, but fills in only the model calls."""
    found: defaultdict[str, UsageStats] = defaultdict(UsageStats)
    for key, kind, *sums in connection.execute(_call_totals(whose or Spenders(workspace), edges, by)):
        found[key].calls[kind] = CallTotals(*(int(each or 0) for each in sums))
    return dict(found)


def _call_totals(whose: Spenders, edges: Sequence[float], by: Grouping) -> Select[*tuple[Any, ...]]:
    key = _day_index(charges.c.at, edges) if by == "day" else charges.c[by]
    kind = case((charges.c.basis.in_(("reported", "computed")), "real"), else_=charges.c.basis)
    theirs = whose.among(charges, charges)
    within = (*theirs, charges.c.at >= edges[0], charges.c.at < edges[-1])
    rows = select(key.label("key"), kind.label("kind"), charges).where(*within).subquery().c
    amounts = (
        rows.input_tokens,
        rows.cached_tokens,
        rows.output_tokens,
        rows.nano_usd,
        rows.assumed_nano_usd,
    )
    sums = (func.count(), _count(rows.status == "failed"), *map(func.sum, amounts))
    return select(rows.key, rows.kind, *sums).group_by(rows.key, rows.kind)


def _user_messages(workspace: str, edges: Sequence[float], by: Grouping) -> Subquery:
    """One row for each user message and group key. Dry runs, invented ones and replies are left out."""
    # Not a join, for which SQLite reads every hand-off again for each turn.
    opened_hand_off = turns.c.id.in_(_hand_off_turns(workspace, edges[0]))
    facts = (turns.c.id, turns.c.thread_id, turns.c.status, turns.c.seconds, turns.c.rating)
    query = select(*facts, opened_hand_off.label("handed_off"))
    query = query.join(threads, threads.c.id == turns.c.thread_id)
    query = query.where(turns.c.workspace == workspace, turns.c.person == threads.c.owner, ~threads.c.dry_run)
    query = query.where(~threads.c.owner.startswith(INVENTED))
    query = query.where(turns.c.started_at >= edges[0], turns.c.started_at < edges[-1])
    if by in ("day", "person"):
        key = _day_index(turns.c.started_at, edges) if by == "day" else turns.c.person
        return query.add_columns(key.label("key")).subquery()
    charged = select(charges.c.turn_id, charges.c[by].label("key")).distinct()
    keys = charged.where(charges.c.workspace == workspace, charges.c.at >= edges[0]).subquery()
    return query.join(keys, keys.c.turn_id == turns.c.id).add_columns(keys.c.key).subquery()


def _hand_off_turns(workspace: str, since: float) -> Select[str]:
    """The turn that opened each hand-off: the last to have begun before it."""
    earlier = turns.alias()
    opener = select(earlier.c.id).where(
        earlier.c.thread_id == handoffs.c.thread_id, earlier.c.started_at <= handoffs.c.created_at
    )
    last = opener.order_by(earlier.c.number.desc()).limit(1).scalar_subquery()
    theirs = (handoffs.c.workspace == workspace, handoffs.c.created_at >= since)
    return select(last).where(*theirs)


def _message_totals(messages: Subquery) -> Select[*tuple[Any, ...]]:
    rows = messages.c
    answered = rows.status.not_in(("running", "handed_off")) | rows.handed_off
    return select(
        rows.key,
        func.count(rows.thread_id.distinct()),
        func.count(),
        _count(rows.status.in_(("failed", "budget_exhausted"))),
        _count(rows.rating == 1),
        _count(rows.rating == 0),
        _count(rows.handed_off),
        func.avg(case((answered, rows.seconds))),
    ).group_by(rows.key)


def _count(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


def _day_index(at: ColumnElement[float], edges: Sequence[float], first: int = 0) -> ColumnElement[str]:
    """A binary search, since SQLite knows no time zones and a day is not always 24 hours."""
    if len(edges) <= 2:
        return literal(str(first))
    middle = len(edges) // 2
    earlier, later = (
        _day_index(at, edges[: middle + 1], first),
        _day_index(at, edges[middle:], first + middle),
    )
    return case((at < edges[middle], earlier), else_=later)
