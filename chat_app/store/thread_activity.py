"""What a list of conversations says about each, counted without loading any turn."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from chat_app.engine.turn import NOTICES
from chat_app.store.handoffs import HandOff, handoffs
from chat_app.store.threads import Thread
from chat_app.store.turns import turns


@dataclass
class Activity:
    thread: Thread
    hand_off: HandOff | None
    replies: int = 0
    """Messages from operators."""
    notices: int = 0
    is_waiting: bool = False
    """Whether any of its turns has an open card."""


def activity(connection: Connection, threads: Sequence[Thread]) -> list[Activity]:
    rows = connection.execute(select(handoffs).where(handoffs.c.id.in_([each.hand_off for each in threads])))
    hand_offs = {row.id: HandOff(*row) for row in rows}
    found = {thread.id: Activity(thread, hand_offs.get(thread.hand_off)) for thread in threads}
    groups = turns.c.thread_id, turns.c.person, turns.c.status
    counts = select(*groups, func.count()).where(turns.c.thread_id.in_(found)).group_by(*groups)
    for thread_id, person, status, count in connection.execute(counts):
        each = found[thread_id]
        each.is_waiting |= status == "waiting"
        if person == NOTICES.id:
            each.notices += count
        elif person != each.thread.owner:
            each.replies += count
    return list(found.values())
