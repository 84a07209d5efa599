"""Turns that have changed since they were summarised. Each change gives a turn's `stale` a new value."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields

from sqlalchemy import Connection, func, select, update

from chat_app.store.threads import threads
from chat_app.store.turns import turns

_READY = turns.c.stale.is_not(None) & turns.c.process.is_(None)


@dataclass(frozen=True)
class StaleTurn:
    id: str
    thread_id: str
    number: int
    started_at: float
    rating: int | None
    comment: str | None
    rated_at: float | None
    stale: int


def newest(connection: Connection, workspace: str, limit: int, skipped: Collection[str]) -> list[StaleTurn]:
    """About `limit` that are not running, in order. A conversation's come all together, or not at all."""
    latest = select(turns.c.thread_id).where(turns.c.workspace == workspace, _READY)
    latest = latest.where(turns.c.thread_id.not_in(skipped)).order_by(turns.c.stale.desc()).limit(limit)
    if not (thread_ids := set(connection.scalars(latest))):
        return []
    query = select(*(turns.c[each.name] for each in fields(StaleTurn)))
    query = query.where(turns.c.thread_id.in_(thread_ids), _READY)
    return [StaleTurn(*row) for row in connection.execute(query.order_by(turns.c.thread_id, turns.c.number))]


def count(connection: Connection, workspace: str) -> int:
    marked = select(func.count()).where(turns.c.workspace == workspace, turns.c.stale.is_not(None))
    return connection.scalar(marked) or 0


def at_least(connection: Connection, workspace: str, number: int) -> bool:
    """Whether so many are ready, without counting a long backlog."""
    ready = select(turns.c.id).where(turns.c.workspace == workspace, _READY)
    return connection.scalar(ready.offset(number - 1).limit(1)) is not None


def claim(connection: Connection, by_thread: Mapping[str, Collection[StaleTurn]]) -> set[str]:
    """Clears the marks of the conversations whose turns are still as they were read, and returns those.

    Rows that another transaction holds are skipped, since waiting for them could deadlock with a chat.
    """
    free = select(threads.c.id).where(threads.c.id.in_(by_thread)).with_for_update(skip_locked=True)
    ids = [turn.id for thread_id in connection.scalars(free).all() for turn in by_thread[thread_id]]
    query = select(turns.c.id, turns.c.stale).where(turns.c.id.in_(ids)).with_for_update(skip_locked=True)
    marks = {row.id: row.stale for row in connection.execute(query)}
    claimed = {id for id, read in by_thread.items() if all(marks.get(t.id) == t.stale for t in read)}
    cleared = [turn.id for thread_id in claimed for turn in by_thread[thread_id]]
    connection.execute(update(turns).where(turns.c.id.in_(cleared)).values(stale=None))
    return claimed
