"""What the inbox shows beside each hand-off."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from chat_app.store.threads import threads
from chat_app.store.turns import turns


def unanswered(connection: Connection, thread_ids: Collection[str]) -> set[str]:
    """Those of the conversations in which the last turn is their owner's."""
    last = (turns.c.thread_id == threads.c.id) & (turns.c.number == threads.c.turn_count)
    query = select(threads.c.id).join(turns, last).where(turns.c.person == threads.c.owner)
    return set(connection.scalars(query.where(threads.c.id.in_(thread_ids))))
