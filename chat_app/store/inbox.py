"""Which handed-off conversations wait for a reply."""

from collections.abc import Collection

from sqlalchemy import Connection, Select, func, select

from chat_app.engine.turn import NOTICES
from chat_app.store.threads import threads
from chat_app.store.turns import turns


def unanswered(connection: Connection, thread_ids: Collection[str]) -> set[str]:
    """Those of the conversations in which their owner had the last word."""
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
